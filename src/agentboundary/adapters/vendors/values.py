"""Converts values in vendors' records, for several adapters."""

import re
from datetime import UTC, datetime, timedelta

import msgspec

from agentboundary.receipt.times import SECOND, instant

ABSENT = msgspec.Raw()
"""The default of a member that is kept as JSON text."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FINE_TIME = re.compile(r"\d{4}-\d\d-\d\d.\d\d:\d\d:\d\d\.\d{7,}(Z|[+-]\d\d:\d\d)")
_SHORTEST_UNIQUE_ID = 24


def json_text(raw: msgspec.Raw) -> bytes | None:
    """Copies the text out of its page, so that the page can be freed. Absent and null give None."""
    text = bytes(raw)
    return text if text and text != b"null" else None


def text_of(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def epoch_seconds(time: datetime | int | None) -> float:
    """Gives a number by which times with and without a zone can be compared. No time is the earliest."""
    if isinstance(time, int):
        return time / 1e9
    return 0.0 if time is None else (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()


def is_unique_id(call_id: str) -> bool:
    """Whether a call's id is long enough to be random. Some gateways number calls afresh in each session."""
    return len(call_id) >= _SHORTEST_UNIQUE_ID


def read_time(text: object) -> datetime | int | None:
    """Reads an ISO 8601 time, as nanoseconds if it has more digits than a `datetime` holds."""
    if text is None:
        return None
    moment = datetime.fromisoformat(text := str(text))
    if len(text) > len("1970-01-01T00:00:00.000000Z") and _FINE_TIME.fullmatch(text):
        return nanoseconds if 0 < (nanoseconds := instant(text) * 10**9 // SECOND) < 2**63 else moment
    return moment


def from_epoch(microseconds: float) -> datetime:
    return _EPOCH + timedelta(0, 0, microseconds)
