"""Converts values in vendors' records, for several adapters."""

from datetime import UTC, datetime, timedelta

import msgspec

ABSENT = msgspec.Raw()
"""The default of a member that is kept as JSON text."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def json_text(raw: msgspec.Raw) -> bytes | None:
    """Copies the text out of its page, so that the page can be freed. Absent and null give None."""
    text = bytes(raw)
    return text if text and text != b"null" else None


def text_of(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def epoch_seconds(time: datetime | None) -> float:
    """Gives a number by which times with and without a zone can be compared. No time is the earliest."""
    return 0.0 if time is None else (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()


def from_epoch(microseconds: float) -> datetime:
    return _EPOCH + timedelta(0, 0, microseconds)
