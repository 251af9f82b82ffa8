"""Calls that a trace shows as paused. Each is pending unless another record shows that it went on."""

from collections.abc import Iterator
from math import inf

from agentboundary.adapters.joins import JoinTable, OverflowList
from agentboundary.adapters.model import Action
from agentboundary.adapters.summary import Summary
from agentboundary.adapters.vendors.values import epoch_seconds


class PausedCalls:
    """A call is named by its id where it has one, and else by what it does, which a later call may repeat."""

    def __init__(self) -> None:
        self._paused: OverflowList[tuple[str, Action]] = OverflowList(tuple[str, Action])
        self._ends: JoinTable[float] = JoinTable(float, max)

    def pause(self, call: str, action: Action) -> None:
        self._paused.append((call, action))

    def end(self, call: str, action: Action, has_id: bool) -> None:
        self._ends.add(call, inf if has_id else epoch_seconds(action.time))

    def unfinished(self, summary: Summary) -> Iterator[Action]:
        """Yields the calls that never went on, and counts the records of the others as imported."""
        pending: dict[str, Action] = {}
        for call, action in self._paused:
            end = self._ends.get(call)
            if end is not None and end >= epoch_seconds(action.time):
                summary.imported += action.records
            elif action.status == "running":  # each may have run, and may yet need its own receipt
                yield action
            elif pending.setdefault(call, action) is not action:
                pending[call].records += action.records
        yield from pending.values()
