"""Calls that a trace shows as paused. Each is pending unless another record shows that it went on."""

from collections.abc import Iterator
from math import inf

from agentboundary.adapters.joins import OverflowList
from agentboundary.adapters.model import Action
from agentboundary.adapters.summary import Summary
from agentboundary.adapters.vendors.values import epoch_seconds


class PausedCalls:
    """A call is named by its id where it has one, and else by what it does, which a later call may repeat."""

    def __init__(self) -> None:
        self._paused: OverflowList[tuple[str, Action]] = OverflowList(tuple[str, Action])
        self._ends: OverflowList[tuple[str, float]] = OverflowList(tuple[str, float])

    def pause(self, call: str, action: Action) -> None:
        self._paused.append((call, action))

    def end(self, call: str, action: Action, has_id: bool) -> None:
        self._ends.append((call, inf if has_id else epoch_seconds(action.time)))

    def unfinished(self, summary: Summary) -> Iterator[Action]:
        """Yields the calls that never went on, and counts the records of the others as imported."""
        last_ends = {call: -inf for call, _ in self._paused}
        for call, end in self._ends if last_ends else ():
            if end > last_ends.get(call, inf):
                last_ends[call] = end
        pending: dict[str, Action] = {}
        for call, action in self._paused:
            if last_ends[call] >= epoch_seconds(action.time):
                summary.imported += action.records
            elif action.status == "running":  # each may have run, and may yet need its own receipt
                yield action
            elif pending.setdefault(call, action) is not action:
                pending[call].records += action.records
        yield from pending.values()
