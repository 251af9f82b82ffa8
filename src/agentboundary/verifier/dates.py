"""Notes the times in a ledger that cannot all be true. A receipt is looked at only where the date changes."""

from typing import Any, NamedTuple

from agentboundary.receipt.provenance import OBSERVED
from agentboundary.receipt.times import SECOND, instant
from agentboundary.verifier.findings import Place, Tally

_TOLERANCE = 24 * 3600 * SECOND


class DateChange(NamedTuple):
    """A receipt whose date is not that of the one before."""

    origin: int
    place: Place
    receipt_id: str
    issued_at: str
    is_in_sequence: bool
    """False for a receipt that is appended long after the time that it states, such as an interrupted one."""

    @classmethod
    def of(cls, origin: int, place: Place, receipt: dict[str, Any]) -> "DateChange":
        provenance, execution = receipt.get("provenance", {}), receipt["execution"]
        is_late = (
            any(provenance.get(path, OBSERVED) != OBSERVED for path in ("receipt_id", "issued_at"))
            or execution.get("error_code") == "interrupted"
            or ("approval" in receipt and execution["completed_at"][:10] > receipt["issued_at"][:10])
        )
        return cls(origin, place, receipt["receipt_id"], receipt["issued_at"], not is_late)


class TimeCheck:
    """Takes each ledger's date changes in order."""

    def __init__(self, tally: Tally, now: int) -> None:
        self._tally, self._now = tally, now
        self._previous: dict[int, DateChange] = {}

    def add(self, change: DateChange) -> None:
        moment, date = instant(change.issued_at), change.issued_at[:10]
        if moment - self._now > _TOLERANCE:
            message = f"It is dated {date}, which has not come yet by this machine's clock."
            self._tally.add("TIME_IN_FUTURE", change.place, message, change.receipt_id)
        if change.is_in_sequence:
            before, self._previous[change.origin] = self._previous.get(change.origin), change
            if before and instant(before.issued_at) - moment > _TOLERANCE:
                message = (
                    f"It is dated {date} and follows one dated {before.issued_at[:10]}, so a clock was wrong."
                )
                self._tally.add("TIME_OUT_OF_ORDER", change.place, message, change.receipt_id, before.place)
