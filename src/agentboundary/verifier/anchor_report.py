"""What a report says of one ledger's anchors."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from agentboundary.ledger.anchors import Anchor
from agentboundary.receipt.times import SECOND
from agentboundary.text import counted, printable
from agentboundary.verifier.anchor_signatures import Vouchers
from agentboundary.verifier.anchor_times import AnchorTimes, Staircase, duration_text, time_text
from agentboundary.verifier.result import Section

_MOST_UNTRUSTED = 10


class AnchorSummary:
    def __init__(self, quorum: int) -> None:
        self.failures: list[Anchor] = []
        self.longest_wait: int | None = None
        self._quorum = quorum
        self._witnesses: set[str] = set()
        self._authorities: set[str] = set()
        self._untrusted = Counter[str]()
        self._untrusted_size = 0

    def count(self, size: int, vouchers: Vouchers) -> None:
        """Takes an anchor that holds."""
        self._witnesses.update(key.name for key in vouchers.witnesses)
        if vouchers.stamp:
            self._authorities.add(vouchers.stamp.authority)
        if vouchers.untrusted:
            self._untrusted.update(vouchers.untrusted)
            self._untrusted_size = max(self._untrusted_size, size)

    def section(self, times: AnchorTimes, end: int, receipts_within: Callable[[int], int]) -> Section:
        """Describes the leaves below `end`. `receipts_within` counts the receipts among the first so many."""
        total = receipts_within(end)

        def reach(steps: Staircase) -> dict[str, Any]:
            receipts = receipts_within(size := min(steps.size, end))
            time = steps.first_above(size - 1) if receipts else None
            return {"receipts": receipts, "since": None if time is None else time_text(time)}

        def extent(receipts: int, since: str | None = None) -> str:
            which = f"the first {receipts:,} of {counted(total, 'receipt')}" if receipts else "no receipt"
            if receipts == total > 0:
                which = f"all {total:,} receipts here" if total > 1 else "the receipt"
            return f"{which}, since {since}" if since else which

        anchored, witnessed, stamped = reach(times.anchored), reach(times.witnessed), reach(times.stamped)
        wait = self.longest_wait if anchored["receipts"] else None
        untrusted = dict(sorted(self._untrusted.most_common(_MOST_UNTRUSTED)))
        lines = [f"Fixed by parties that you trust: {extent(**anchored)}"]
        if self._witnesses:
            names = ", ".join(sorted(self._witnesses))
            lines.append(f"Cosigned by {names}, with a quorum of {self._quorum}: {extent(**witnessed)}")
        if self._authorities:
            lines.append(f"Stamped by {', '.join(sorted(self._authorities))}: {extent(**stamped)}")
        if wait is not None:
            lines.append(f"Longest wait from a receipt's date to its anchor: {duration_text(wait)}")
        lines += [
            f"Untrusted, and not counted: {who} ({counted(n, 'anchor')})" for who, n in untrusted.items()
        ]
        if untrusted:
            lines.append(
                f"The untrusted anchors claim to cover {extent(receipts_within(self._untrusted_size))}"
            )
        if self.failures:
            last = self.failures[-1]
            cause = printable(f"{last.time}, {last.service}: {last.failure}", 300)
            lines.append(
                f"The writer noted {counted(len(self.failures), 'failure')} to anchor, the last at {cause}"
            )
        data = anchored | {
            "unanchored": total - anchored["receipts"],
            "longest_wait_seconds": None if wait is None else wait // SECOND,
            "witnessed": witnessed | {"by": sorted(self._witnesses), "quorum": self._quorum},
            "stamped": stamped | {"by": sorted(self._authorities)},
            "untrusted": untrusted,
            "failures": len(self.failures),
        }
        return Section("anchors", "Anchors", lines, data)
