"""Jaeger's JSON, from its query API or the download in its interface."""

from typing import Any

import msgspec

from agentboundary.adapters.joins import holds_any
from agentboundary.adapters.vendors.spans import (
    SPAN_DIGITS,
    STATUSES,
    TRACE_DIGITS,
    Span,
    SpanEvent,
    SpanOrigin,
    first_text,
    origin_of,
)
from agentboundary.adapters.vendors.values import ABSENT

_LIBRARY, _VERSION = ("otel.scope.name", "otel.library.name"), ("otel.scope.version", "otel.library.version")
_NAME_FIELDS = ("event", "message")


class _Tag(msgspec.Struct, gc=False):
    key: str
    value: Any = None


class _Reference(msgspec.Struct, gc=False):
    refType: str = ""
    spanID: str = ""


class _Log(msgspec.Struct, gc=False):
    timestamp: int = 0
    fields: list[_Tag] | None = None


class JaegerProcess(msgspec.Struct, gc=False):
    serviceName: str | None = None
    tags: list[_Tag] | None = None

    @property
    def origin(self) -> SpanOrigin:
        return SpanOrigin(self.serviceName, origin_of(_by_key(self.tags)).environment)


class JaegerSpan(msgspec.Struct, gc=False):
    traceID: str = ""
    spanID: str = ""
    operationName: str = ""
    references: list[_Reference] | None = None
    startTime: int = 0
    """In microseconds, like all of Jaeger's times."""
    duration: int = 0
    tags: list[_Tag] | None = None
    logs: msgspec.Raw = ABSENT
    processID: str = ""


class JaegerTrace(msgspec.Struct, gc=False):
    spans: list[JaegerSpan]
    processes: dict[str, JaegerProcess] | None = None


_decode_logs = msgspec.json.Decoder(list[_Log] | None).decode


def jaeger_span(record: JaegerSpan, process: SpanOrigin) -> Span:
    trace, parent = record.traceID.lower().zfill(TRACE_DIGITS), ""
    tags = _by_key(record.tags)
    for link in record.references or ():
        if link.refType == "CHILD_OF" and link.spanID.strip("0"):
            parent = f"{trace}/{link.spanID.lower().zfill(SPAN_DIGITS)}"
            break
    return Span(
        trace,
        f"{trace}/{record.spanID.lower().zfill(SPAN_DIGITS)}",
        parent,
        record.operationName,
        record.startTime * 1000,
        (record.startTime + record.duration) * 1000,
        "error"
        if tags.get("error") in (True, "true")
        else STATUSES.get(str(tags.get("otel.status_code")), "unset"),
        tags,
        record.logs,
        _events,
        SpanOrigin(
            process.service, process.environment, first_text(tags, _LIBRARY), first_text(tags, _VERSION)
        ),
    )


def _events(logs: msgspec.Raw, names: tuple[str, ...]) -> list[SpanEvent]:
    if not holds_any(bytes(logs), names):
        return []
    events = []
    for log in _decode_logs(logs) or ():
        fields = log.fields or []
        # The event's name may share its key with one of its attributes.
        if named := [tag for tag in fields if tag.key in _NAME_FIELDS and tag.value in names]:
            others = {tag.key: tag.value for tag in fields if tag is not named[0]}
            events.append(SpanEvent(named[0].value, log.timestamp * 1000, others))
    return events


def _by_key(tags: list[_Tag] | None) -> dict[str, Any]:
    return {tag.key: tag.value for tag in tags or ()}
