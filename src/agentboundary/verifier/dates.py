"""Notes the times in a ledger that cannot all be true. A receipt is looked at only where the date changes."""

from typing import NamedTuple

from msgspec import UNSET

from agentboundary.receipt.provenance import OBSERVED
from agentboundary.receipt.times import SECOND, instant
from agentboundary.verifier.findings import Place, Tally
from agentboundary.verifier.shapes import Fields, Shape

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
    def of(cls, origin: int, place: Place, shape: Shape, fields: Fields) -> "DateChange":
        is_late = _delay(shape, fields) or _appended_at(fields)[:10] > fields.issued_at[:10]
        return cls(origin, place, fields.receipt_id, fields.issued_at, not is_late)


class ReceiptTimes(NamedTuple):
    """The times of consecutive leaves, as columns. An invalid receipt has an empty id and time."""

    places: list[Place]
    receipt_ids: list[str]
    issued_at: list[str]
    """For an approved action, which is issued when it is let through, the time when it ended."""
    delayed: dict[int, str]
    """By position in the columns: `translated` or `interrupted`, for those appended long after their time."""

    def add(self, place: Place, shape: Shape | None, fields: Fields) -> None:
        if shape and (delay := _delay(shape, fields)):
            self.delayed[len(self.places)] = delay
        self.places.append(place)
        self.receipt_ids.append(fields.receipt_id if shape else "")
        self.issued_at.append(_appended_at(fields) if shape else "")


def _appended_at(fields: Fields) -> str:
    time: str = fields.issued_at if fields.approval is UNSET else fields.execution.completed_at
    return time


def _delay(shape: Shape, fields: Fields) -> str | None:
    provenance = shape.example.get("provenance", {})
    if provenance.get("receipt_id", OBSERVED) != OBSERVED:
        return "translated"
    if fields.execution.status == "success":  # somebody saw that, whatever else it claims
        return None
    is_unreported = provenance.get("issued_at", OBSERVED) != OBSERVED
    return "interrupted" if is_unreported or fields.execution.error_code == "interrupted" else None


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
