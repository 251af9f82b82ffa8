"""The JSON forms of traces: OTLP and Tempo's variants of it, Jaeger's, and the Python SDK's console dump."""

from base64 import b64decode
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, Generic, TypeVar

import msgspec

from agentboundary.adapters.model import RECORD_ERRORS, NotUnderstood, Rejected
from agentboundary.adapters.vendors.span_signs import logged_call
from agentboundary.adapters.vendors.spans import (
    EVENT_NAMES,
    STATUSES,
    Attributes,
    Pair,
    Span,
    SpanEvent,
    SpanOrigin,
    first_text,
    origin_of,
    text,
    value,
)
from agentboundary.adapters.vendors.values import ABSENT

_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_TRACE_DIGITS, _SPAN_DIGITS = 32, 16
_SMALL_EXPORT_BYTES = 2**22
_NO_IDS = "it is not a span: it lacks a traceId or a spanId"

_S = TypeVar("_S")
_Ids = tuple[str, str, str | None]
"""Those of a trace, a span and its parent."""
_Members = list[Pair] | dict[str, msgspec.Raw] | None


class _Event(msgspec.Struct, gc=False):
    name: str = ""
    timeUnixNano: str | int = 0
    timestamp: datetime | int | None = None
    attributes: msgspec.Raw = ABSENT
    fields: list[Pair] | None = None


class _Status(msgspec.Struct, gc=False):
    code: int | str = 0
    status_code: str = ""


class _Resource(msgspec.Struct):
    attributes: _Members = None


class _Scope(msgspec.Struct):
    name: str | None = None
    version: str | None = None


class _ScopeSpans(msgspec.Struct, Generic[_S]):
    scope: _Scope | None = None
    instrumentationLibrary: _Scope | None = None
    spans: list[_S] = []


class _ResourceSpans(msgspec.Struct, Generic[_S]):
    resource: _Resource | None = None
    scopeSpans: list[_ScopeSpans[_S]] = []
    instrumentationLibrarySpans: list[_ScopeSpans[_S]] = []


_Groups = list[_ResourceSpans[msgspec.Raw]]


class _Answer(msgspec.Struct):
    resourceSpans: _Groups | None = None


class _Reference(msgspec.Struct, gc=False):
    refType: str = ""
    spanID: str = ""


class _Process(msgspec.Struct):
    serviceName: str | None = None
    tags: list[Pair] | None = None


class _Context(msgspec.Struct, gc=False):
    trace_id: str | int | None = None
    span_id: str | int | None = None


class OtlpSpan(msgspec.Struct, gc=False):
    traceId: str = ""
    spanId: str = ""
    parentSpanId: str | None = None
    name: str = ""
    endTimeUnixNano: str | int = 0
    attributes: _Members = None
    events: list[_Event] | None = None
    status: _Status | None = None


class JsonRecord(OtlpSpan):
    """A span or a page of spans, with the members of every form."""

    resourceSpans: _Groups | None = None
    resourceLogs: msgspec.Raw = ABSENT
    resourceMetrics: msgspec.Raw = ABSENT
    # OTLP within the answers of Tempo's first and second API, and of Jaeger's third
    batches: _Groups | None = None
    trace: _Answer | None = None
    result: _Answer | None = None
    # Jaeger
    traceID: str = ""
    spanID: str = ""
    operationName: str = ""
    references: list[_Reference] | None = None
    startTime: int = 0
    duration: int = 0
    tags: list[Pair] | None = None
    logs: list[_Event] | None = None
    processID: str = ""
    processes: dict[str, _Process] | None = None
    spans: list[msgspec.Raw] | None = None
    data: list[msgspec.Raw] | None = None
    # The console dump, and dumps of the SDK's objects, whose ids and times are numbers
    context: _Context | None = None
    parent_id: str | None = None
    parent: _Context | None = None
    end_time: datetime | int | None = None
    resource: _Resource | None = None
    # Dumps with their ids or status at the top, as from Strands' evaluations and Phoenix
    trace_id: str | int | None = None
    span_id: str | int | None = None
    parent_span_id: str | int | None = None
    status_code: str | int | None = None

    @property
    def groups(self) -> _Groups | None:
        if answer := self.trace or self.result:
            return answer.resourceSpans
        return self.batches if self.resourceSpans is None else self.resourceSpans

    @property
    def is_trace_data(self) -> bool:
        if self.span_id:
            return bool(self.trace_id and self.name and self.attributes is not None)
        return self.groups is not None or bool(self.traceID or (self.context and self.context.span_id))


class _WholeExport(msgspec.Struct):
    resourceSpans: list[_ResourceSpans[OtlpSpan]]


_decode_whole_export = msgspec.json.Decoder(_WholeExport).decode
_decode_members = msgspec.json.Decoder(_Members).decode
_decode_record = msgspec.json.Decoder(JsonRecord).decode


def decode_record(data: bytes | msgspec.Raw) -> JsonRecord:
    """Decodes a small export with its spans in one pass. If one is damaged, they are left as texts."""
    if type(data) is bytes and len(data) < _SMALL_EXPORT_BYTES and data.startswith(b'{"resourceSpans"'):
        try:
            groups: Any = _decode_whole_export(data).resourceSpans
            return JsonRecord(resourceSpans=groups)
        except RECORD_ERRORS:
            pass
    return _decode_record(data)


class JsonSpans:
    """Opens pages, and remembers what the open one says of the spans in it."""

    def __init__(self) -> None:
        self._origin = SpanOrigin()
        self._processes: dict[str, SpanOrigin] = {}
        self._is_plain_otlp = True

    def unpack(self, page: JsonRecord) -> Iterable[msgspec.Raw] | None:
        if page.spanId or page.spanID or page.span_id:
            return None
        if (groups := page.groups) is not None:
            self._is_plain_otlp = page.resourceSpans is not None
            return self._spans(groups)
        if page.spans is not None:
            self._processes = {key: _process_origin(found) for key, found in (page.processes or {}).items()}
            return page.spans
        return page.data

    def _spans(self, groups: _Groups) -> Iterator[msgspec.Raw]:
        for group in groups:
            resource = origin_of(_by_key(group.resource.attributes if group.resource else None))
            for scoped in group.scopeSpans or group.instrumentationLibrarySpans:
                scope = scoped.scope or scoped.instrumentationLibrary or _Scope()
                self._origin = SpanOrigin(resource.service, resource.environment, scope.name, scope.version)
                yield from scoped.spans
        self._origin = SpanOrigin()

    def span(self, record: OtlpSpan) -> Span | None:
        """Returns None for logs and metrics."""
        if record.traceId and record.spanId:
            ids, end = (record.traceId, record.spanId, record.parentSpanId), int(record.endTimeUnixNano)
            if self._is_plain_otlp and len(record.spanId) == _SPAN_DIGITS:
                return _span(record, ids, end, self._origin)
            span = _span(record, _hexadecimal(*ids), end, self._origin)
            if self._is_plain_otlp:  # stored receipts are named by the ids as written, even those in base64
                span.key = f"{record.traceId}/{record.spanId}".lower()
            return span
        if not isinstance(record, JsonRecord):
            raise Rejected(_NO_IDS)
        if record.traceID and record.spanID:
            return self._jaeger_span(record)
        if (context := record.context or record).trace_id and context.span_id:
            parent = record.parent.span_id if record.parent else record.parent_id or record.parent_span_id
            ids = _hexadecimal(context.trace_id, context.span_id, parent)
            end = record.end_time if isinstance(record.end_time, int) else _nanoseconds(record.end_time)
            origin = origin_of(_by_key(record.resource.attributes if record.resource else None))
            record.status = record.status or _Status(record.status_code or 0)
            return _span(record, ids, end, origin)
        if event := logged_call(record.resourceLogs):
            raise NotUnderstood(f"these logs have the event {event:.100}, and only spans are read")
        if record.resourceLogs or record.resourceMetrics:
            return None
        raise Rejected(_NO_IDS)

    def _jaeger_span(self, record: JsonRecord) -> Span:
        parent = next((link.spanID for link in record.references or () if link.refType == "CHILD_OF"), None)
        record.name, record.attributes = record.operationName, record.tags
        end = (record.startTime + record.duration) * 1000
        span = _span(record, _hexadecimal(record.traceID, record.spanID, parent), end, self._origin)
        tags, process = span.attributes, self._processes.get(record.processID, self._origin)
        span.origin = SpanOrigin(
            process.service,
            process.environment,
            first_text(tags, ("otel.scope.name", "otel.library.name")),
            first_text(tags, ("otel.scope.version", "otel.library.version")),
        )
        has_failed = "error" in tags and value(tags, ("error",)) in (True, "true")
        span.status = "error" if has_failed else STATUSES.get(text(tags, "otel.status_code"), "unset")
        for log in record.logs or ():
            fields = _by_key(log.fields)
            name = text(fields, "event") or text(fields, "message") or ""
            if name in EVENT_NAMES:
                span.events.append(SpanEvent(name, _nanoseconds(log.timestamp), fields))
        return span


def _span(record: OtlpSpan, ids: _Ids, end: int, origin: SpanOrigin) -> Span:
    trace, own, parent = ids
    trace, status = trace.lower(), record.status
    return Span(
        trace,
        f"{trace}/{own.lower()}",
        f"{trace}/{parent.lower()}" if parent and parent.strip("0") else "",
        record.name,
        end,
        STATUSES.get(status.code or status.status_code, "unset") if status else "unset",
        _by_key(record.attributes),
        [_event(event) for event in record.events if event.name in EVENT_NAMES] if record.events else [],
        origin,
    )


def _event(event: _Event) -> SpanEvent:
    time = int(event.timeUnixNano) or _nanoseconds(event.timestamp)
    return SpanEvent(event.name, time, _by_key(_decode_members(event.attributes or b"null")))


def _hexadecimal(trace: str | int, own: str | int, parent: str | int | None) -> _Ids:
    return _digits(trace, _TRACE_DIGITS), _digits(own, _SPAN_DIGITS), _digits(parent or 0, _SPAN_DIGITS)


def _digits(written: str | int, count: int) -> str:
    """Tempo writes ids in base64, the console dump after `0x`, and Jaeger without leading zeros."""
    if isinstance(written, int):
        return f"{written:0{count}x}"
    return b64decode(written).hex() if written[-1] == "=" else written.removeprefix("0x").zfill(count)


def _nanoseconds(time: datetime | int | None) -> int:
    """Jaeger's numbers count microseconds."""
    if isinstance(time, datetime):
        time = ((time if time.tzinfo else time.replace(tzinfo=UTC)) - _EPOCH) // _MICROSECOND
    return (time or 0) * 1000


def _process_origin(process: _Process) -> SpanOrigin:
    return SpanOrigin(process.serviceName, origin_of(_by_key(process.tags)).environment)


def _by_key(members: _Members) -> Attributes:
    return {pair.key: pair.value for pair in members} if isinstance(members, list) else members or {}
