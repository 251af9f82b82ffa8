"""Chooses the receipts that a page holds, and sums up those that it does not."""

from collections import Counter
from collections.abc import Collection
from typing import Any

from agentboundary.report.spool import DECISIVE, ROUTINE, UNUSUAL, Period, Spool, SpooledReceipt

MOST_RECEIPTS = 100_000

_MOST_SPANS = 4096
_SPAN_SECONDS = (1, 60, 3600, 86400, 365 * 86400, 3650 * 86400)


class ChosenReceipts:
    """Holds all that findings name, then denials and approvals, failures and the rest, the latest of each first."""

    def __init__(self, spool: Spool, named: Collection[int], most: int = MOST_RECEIPTS) -> None:
        self.numbers = set(named)
        self.arguments_hashes: set[tuple[str, str]] = set()
        """The id and arguments hash of each chosen receipt, if arguments are wanted."""
        self._absent_period, self._absent_times = Period(), list[int | None]()
        self._absent_ranks = Counter[int]()
        self._spans, self._span_seconds = Counter[int](), 1

        surplus = spool.ranks - Counter(
            one.rank for _, one, _ in spool.receipts(named) if one.role == "action"
        )
        room = max(most - len(named), 0)
        for rank in (DECISIVE, UNUSUAL, ROUTINE):
            kept = min(room, surplus[rank])
            room, surplus[rank] = room - kept, surplus[rank] - kept
        for number, entry in enumerate(spool.entries()):
            if entry.role == "action":
                if surplus[entry.rank] and number not in named:
                    surplus[entry.rank] -= 1
                    self._leave_out(entry)
                else:
                    self.numbers.add(number)
            if spool.has_arguments and number in self.numbers:
                self.arguments_hashes.add((entry.receipt_id, entry.arguments_hash))

    @property
    def absent(self) -> dict[str, Any]:
        """What a page can say of the receipts that it does not hold."""
        ranks = self._absent_ranks
        return self._absent_period.including(self._absent_times)._asdict() | {
            "total": ranks.total(),
            "routine": ranks[ROUTINE],
            "unusual": ranks[UNUSUAL],
            "decisive": ranks[DECISIVE],
            "seconds": self._span_seconds,
            "spans": [(span * self._span_seconds * 1000, count) for span, count in self._spans.items()],
        }

    def _leave_out(self, entry: SpooledReceipt) -> None:
        self._absent_ranks[entry.rank] += 1
        self._absent_times.append(entry.time)
        if len(self._absent_times) > _MOST_SPANS:
            self._absent_period, self._absent_times = self._absent_period.including(self._absent_times), []
        if entry.time is None:
            return
        self._spans[entry.time // 1000 // self._span_seconds] += 1
        if len(self._spans) > _MOST_SPANS:
            coarser, spans = _SPAN_SECONDS[_SPAN_SECONDS.index(self._span_seconds) + 1], Counter[int]()
            for span, count in self._spans.items():
                spans[span * self._span_seconds // coarser] += count
            self._spans, self._span_seconds = spans, coarser
