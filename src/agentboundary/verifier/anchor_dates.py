"""Holds the time that each receipt states against the times between which others saw it added."""

import math
from bisect import bisect_right
from itertools import pairwise

from agentboundary.receipt.times import SECOND, instant
from agentboundary.verifier.anchor_times import AnchorTimes, duration_text, time_text
from agentboundary.verifier.dates import ReceiptTimes
from agentboundary.verifier.findings import Tally
from agentboundary.verifier.trust import Trust

CLOCK_SKEW = 5 * 60 * SECOND
LATENESS = 15 * 60 * SECOND

_LATE = {
    None: ("RECEIPT_LATE", "It was added later, so its date is only its writer's word."),
    "translated": ("IMPORT_LATE", "It was imported later, so its date is the word of its source."),
    "interrupted": ("INTERRUPTED_LATE", "Nobody saw its action end, and it was recorded later."),
}
_CLAIMS_IMPORT = (
    "It says that it was imported. If you expect imports, set allow_late_imports in the trust file."
)


def longest_wait_allowed(trust: Trust) -> float | None:
    """Returns the limit on the wait for an anchor. Without one, deleting anchors would hide backdating."""
    if trust.anchored_within is None and (trust.witnesses or trust.time_authorities):
        return LATENESS // SECOND
    return None if trust.anchored_within == math.inf else trust.anchored_within


class DateCheck:
    """Takes one ledger's receipts in any order."""

    def __init__(self, times: AnchorTimes, trust: Trust) -> None:
        self.tally = Tally(trust.findings_per_code)
        self.longest_wait = 0
        self._times = times
        self._most_wait = None if trust.anchored_within is None else int(trust.anchored_within * SECOND)
        self._began, self._allows_late_imports = trust.anchoring_began, trust.allows_late_imports
        self._sizes = sorted({step.size for step in (*times.anchored.steps, *times.absent.steps)})

    def take(self, first_index: int, receipts: ReceiptTimes) -> None:
        end = first_index + len(receipts.issued_at)
        cuts = self._sizes[bisect_right(self._sizes, first_index) : bisect_right(self._sizes, end - 1)]
        for start, stop in pairwise([first_index, *cuts, end]):
            anchored, absent = self._times.anchored_at(start), self._times.absent_at(start)
            positions = range(start - first_index, stop - first_index)
            if not self._is_plainly_in_time(receipts, positions, anchored, absent):
                for position in positions:
                    self._check(receipts, position, anchored, absent)

    def _is_plainly_in_time(
        self, receipts: ReceiptTimes, positions: range, anchored: int | None, absent: int | None
    ) -> bool:
        """Judges a run by its earliest and latest time alone. Times in UTC sort as text, to within a second."""
        texts = receipts.issued_at[positions.start : positions.stop]
        joined = "".join(texts)
        if not joined.count("T") == joined.count("Z") == len(texts) > 0:
            return False
        if receipts.delayed and not receipts.delayed.keys().isdisjoint(positions):
            return False
        earliest, latest = instant(min(texts)), instant(max(texts))
        if absent is not None and absent - earliest + SECOND > LATENESS:
            return False
        if anchored is not None:
            if latest + SECOND - anchored > CLOCK_SKEW or self._is_overdue(earliest - SECOND, anchored):
                return False
            self.longest_wait = max(self.longest_wait, anchored - earliest)
        return True

    def _check(self, receipts: ReceiptTimes, position: int, anchored: int | None, absent: int | None) -> None:
        if not (text := receipts.issued_at[position]):
            return
        issued, delay = instant(text), receipts.delayed.get(position)
        late_code, consequence = _LATE[delay]

        def report(code: str, message: str) -> None:
            place, receipt_id = receipts.places[position], receipts.receipt_ids[position]
            self.tally.add(code, place, f"It is dated {text}, {message}", receipt_id)

        is_late = absent is not None and absent - issued > LATENESS
        if absent is not None and is_late:
            report(late_code, f"and the ledger was anchored without it at {time_text(absent)}. {consequence}")
        if anchored is None:
            return
        if issued - anchored > CLOCK_SKEW:
            allowance = f"Clocks may differ by {duration_text(CLOCK_SKEW)} at most."
            report(
                "DATED_AFTER_ANCHOR", f"and others had already seen it at {time_text(anchored)}. {allowance}"
            )
        if not delay:
            self.longest_wait = max(self.longest_wait, anchored - issued)
        if not self._is_overdue(issued, anchored):
            return
        wait = (
            f"and was first anchored {duration_text(anchored - issued)} later, "
            f"which is over the limit of {duration_text(self._most_wait or 0)}."
        )
        if not delay:
            report("ANCHOR_OVERDUE", wait)
        elif delay == "translated" and not self._allows_late_imports:
            report("ANCHOR_OVERDUE", f"{wait} {_CLAIMS_IMPORT}")
        elif not is_late:
            report(late_code, f"{wait} {consequence}")

    def _is_overdue(self, issued: int, anchored: int) -> bool:
        since = issued if self._began is None else max(issued, self._began)
        return self._most_wait is not None and anchored - since > self._most_wait
