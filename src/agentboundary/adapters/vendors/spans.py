"""A span, whichever form it was exported in, and the values of its attributes."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

import msgspec

Attributes = Mapping[str, Any]
"""Most values stay as JSON text or protobuf messages until asked for, since few ever are and some are long."""
SpanTime = datetime | int | str | tuple[int, int] | None
"""A number counts nanoseconds, and a pair is of seconds and nanoseconds."""
SpanStatus = Literal["unset", "ok", "error"]

TRACE_DIGITS, SPAN_DIGITS = 32, 16
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
STATUSES: dict[object, SpanStatus] = {
    **dict.fromkeys((1, "STATUS_CODE_OK", "OK", "Ok", "ok", "StatusCode.OK"), "ok"),
    **dict.fromkeys((2, "STATUS_CODE_ERROR", "ERROR", "Error", "error", "StatusCode.ERROR"), "error"),
}


class SpanOrigin(msgspec.Struct, gc=False):
    """The service and the library that wrote a span."""

    service: str | None = None
    environment: str | None = None
    library: str | None = None
    version: str | None = None


class SpanEvent(msgspec.Struct, gc=False):
    name: str
    nanoseconds: int
    attributes: Attributes


class Span(msgspec.Struct, gc=False):
    trace: str
    id: str
    """The trace's id, a slash and the span's id, in hexadecimal. So is `parent`, which is empty in a root."""
    parent: str
    name: str
    start: SpanTime
    """As written, since only a tool span's is needed."""
    end_nanoseconds: int
    status: SpanStatus
    attributes: Attributes
    written_events: Any
    read_events: Callable[[Any, tuple[str, ...]], list[SpanEvent]]
    origin: SpanOrigin
    former_id: str = ""
    """What named the span in the receipts of earlier releases, if `id` did not."""

    def events(self, names: tuple[str, ...]) -> list[SpanEvent]:
        """Decodes the events that have these names. The others may hold whole conversations."""
        return self.read_events(self.written_events, names) if self.written_events else []


class Pair(msgspec.Struct, gc=False):
    key: str
    value: msgspec.Raw = msgspec.Raw(b"null")


class _Array(msgspec.Struct):
    values: "list[_Value]" = []


class _Pairs(msgspec.Struct):
    values: list[Pair] = []


class _Value(msgspec.Struct, gc=False):
    """OTLP's `AnyValue`."""

    stringValue: str | None = None
    boolValue: bool | None = None
    intValue: str | int | None = None
    doubleValue: float | str | None = None
    bytesValue: str | None = None
    arrayValue: _Array | None = None
    kvlistValue: _Pairs | None = None


_decode = msgspec.json.Decoder(_Value | str | bool | int | float | list[Any] | None).decode


def nanoseconds(time: SpanTime) -> int:
    if isinstance(time, datetime):
        return ((time if time.tzinfo else time.replace(tzinfo=UTC)) - _EPOCH) // _MICROSECOND * 1000
    return time[0] * 10**9 + time[1] if isinstance(time, tuple) else int(time or 0)


def origin_of(resource: Attributes, library: str | None = None, version: str | None = None) -> SpanOrigin:
    """A malformed resource does not make its spans unusable."""
    try:
        environment = first_text(resource, ("deployment.environment.name", "deployment.environment"))
        return SpanOrigin(text(resource, "service.name"), environment, library, version)
    except (msgspec.DecodeError, UnicodeError):
        return SpanOrigin(None, None, library, version)


def text(attributes: Attributes, key: str) -> str | None:
    """Returns an attribute's value if that is text."""
    raw = attributes.get(key)
    if raw is None:
        return None
    if type(raw) is msgspec.Raw:
        found = _decode(raw)
        return found.stringValue if type(found) is _Value else found if type(found) is str else None
    return raw if type(raw) is str else getattr(raw, "string_value", None) or None


def first_text(attributes: Attributes, keys: tuple[str, ...]) -> str | None:
    for key in keys:
        if key in attributes:
            return text(attributes, key)
    return None


def value(attributes: Attributes, keys: tuple[str, ...]) -> Any:
    """Returns the value of the first of these attributes that is there."""
    for key in keys:
        if (raw := attributes.get(key)) is not None:
            if type(raw) is not msgspec.Raw:
                return _from_message(raw) if hasattr(raw, "WhichOneof") else raw
            found = _decode(raw)
            return (type(found) is _Value and found.stringValue) or _from_json(found)
    return None


def _from_json(found: Any) -> Any:
    if type(found) is not _Value:
        return found
    if found.stringValue is not None:
        return found.stringValue
    if found.arrayValue:
        return [_from_json(item) for item in found.arrayValue.values]
    if found.kvlistValue:
        return {pair.key: _from_json(_decode(pair.value)) for pair in found.kvlistValue.values}
    if found.intValue is not None:
        return int(found.intValue)
    return next((v for v in (found.boolValue, found.doubleValue, found.bytesValue) if v is not None), None)


def _from_message(message: Any) -> Any:
    kind = message.WhichOneof("value")
    if kind == "array_value":
        return [_from_message(item) for item in message.array_value.values]
    if kind == "kvlist_value":
        return {pair.key: _from_message(pair.value) for pair in message.kvlist_value.values}
    return kind and getattr(message, kind)
