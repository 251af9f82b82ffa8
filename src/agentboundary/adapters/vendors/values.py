"""Small readings of foreign values that several adapters need."""

from datetime import UTC, datetime, timedelta

import msgspec

ABSENT = msgspec.Raw()
"""The default of a member that is kept as JSON text."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def json_text(raw: msgspec.Raw) -> bytes | None:
    """A copy, so that holding it does not hold the whole page. None for an absent member or null."""
    text = bytes(raw)
    return text if text and text != b"null" else None


def text_of(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def from_epoch(microseconds: float) -> datetime:
    return _EPOCH + timedelta(0, 0, microseconds)
