"""The JSON forms of traces: OTLP and Tempo's variants of it, Jaeger's, and dumps of the SDKs' spans."""

from base64 import b64decode
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, Generic, TypeVar

import msgspec

from agentboundary.adapters.model import RECORD_ERRORS, NotUnderstood, Rejected
from agentboundary.adapters.vendors.span_signs import logged_call
from agentboundary.adapters.vendors.spans import (
    SPAN_DIGITS,
    STATUSES,
    TRACE_DIGITS,
    Attributes,
    Pair,
    Span,
    SpanEvent,
    SpanOrigin,
    SpanTime,
    nanoseconds,
    origin_of,
)
from agentboundary.adapters.vendors.spans_jaeger import JaegerProcess, JaegerSpan, JaegerTrace, jaeger_span
from agentboundary.adapters.vendors.values import ABSENT

_SMALL_EXPORT_BYTES = 2**22
_NO_IDS = "it is not a span: it lacks a traceId or a spanId"

_S = TypeVar("_S")
_Ids = tuple[str, str, str | None]
"""Those of a trace, a span and its parent."""
_Time = datetime | int | tuple[int, int] | None
_Members = list[Pair] | dict[str, msgspec.Raw] | None


class _Event(msgspec.Struct, gc=False):
    name: str = ""
    timeUnixNano: str | int = 0
    timestamp: _Time = None
    time: _Time = None
    attributes: msgspec.Raw = ABSENT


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


class _Context(msgspec.Struct, gc=False):
    trace_id: str | int | None = None
    span_id: str | int | None = None


class _JavaScriptContext(msgspec.Struct, gc=False):
    traceId: str = ""
    spanId: str = ""


class OtlpSpan(msgspec.Struct, gc=False):
    traceId: str = ""
    spanId: str = ""
    parentSpanId: str | None = None
    name: str = ""
    startTimeUnixNano: str | int = 0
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
    processes: dict[str, JaegerProcess] | None = None
    spans: list[msgspec.Raw] | None = None
    data: list[msgspec.Raw] | None = None
    # The console dump, and dumps of the SDK's objects, whose ids and times are numbers
    context: _Context | None = None
    parent_id: str | None = None
    parent: _Context | None = None
    start_time: _Time = None
    end_time: _Time = None
    resource: _Resource | None = None
    # Dumps with their ids or status at the top, as from Strands' evaluations and Phoenix
    trace_id: str | int | None = None
    span_id: str | int | None = None
    parent_span_id: str | int | None = None
    status_code: str | int | None = None
    # Dumps of the JavaScript SDK's objects
    spanContext: _JavaScriptContext | None = None
    parentSpanContext: _JavaScriptContext | None = None
    startTime: _Time = None
    endTime: _Time = None
    instrumentationScope: _Scope | None = None
    instrumentationLibrary: _Scope | None = None

    @property
    def groups(self) -> _Groups | None:
        if answer := self.trace or self.result:
            return answer.resourceSpans
        return self.batches if self.resourceSpans is None else self.resourceSpans

    @property
    def is_trace_data(self) -> bool:
        if self.span_id:
            return bool(self.trace_id and self.name and self.attributes is not None)
        if self.groups is not None or self.traceID:
            return True
        return bool((self.context and self.context.span_id) or (self.spanContext and self.spanContext.spanId))


class _WholeExport(msgspec.Struct):
    resourceSpans: list[_ResourceSpans[OtlpSpan]]


class _WholeAnswer(msgspec.Struct):
    data: list[JaegerTrace]


_decode_whole_export = msgspec.json.Decoder(_WholeExport).decode
_decode_whole_answer = msgspec.json.Decoder(_WholeAnswer).decode
_decode_jaeger_span = msgspec.json.Decoder(JaegerSpan).decode
_decode_members = msgspec.json.Decoder(_Members).decode
_decode_record = msgspec.json.Decoder(JsonRecord).decode


def decode_record(data: bytes | msgspec.Raw) -> JsonRecord | JaegerSpan:
    """Decodes a small export with its spans in one pass. If one is damaged, they are left as texts."""
    if type(data) is bytes and len(data) < _SMALL_EXPORT_BYTES:
        try:
            if data.startswith(b'{"resourceSpans"'):
                groups: Any = _decode_whole_export(data).resourceSpans
                return JsonRecord(resourceSpans=groups)
            if data.startswith(b'{"data":[{"traceID"'):
                traces: Any = _decode_whole_answer(data).data
                return JsonRecord(data=traces)
        except RECORD_ERRORS:
            pass
    record = _decode_record(data)
    return _decode_jaeger_span(data) if record.traceID and record.spanID else record


class JsonSpans:
    """Opens pages, and remembers what the open one says of the spans in it."""

    def __init__(self) -> None:
        self._origin = SpanOrigin()
        self._processes: dict[str, SpanOrigin] = {}
        self._is_plain_otlp = True

    def unpack(self, page: JsonRecord | JaegerTrace) -> Iterable[Any] | None:
        if isinstance(page, JsonRecord):
            if page.spanId or page.span_id:
                return None
            if (groups := page.groups) is not None:
                self._is_plain_otlp = page.resourceSpans is not None
                return self._spans(groups)
            if page.spans is None:
                return page.data
        self._processes = {key: process.origin for key, process in (page.processes or {}).items()}
        return page.spans

    def _spans(self, groups: _Groups) -> Iterator[msgspec.Raw]:
        for group in groups:
            resource = origin_of(_by_key(group.resource.attributes if group.resource else None))
            for scoped in group.scopeSpans or group.instrumentationLibrarySpans:
                scope = scoped.scope or scoped.instrumentationLibrary or _Scope()
                self._origin = SpanOrigin(resource.service, resource.environment, scope.name, scope.version)
                yield from scoped.spans
        self._origin = SpanOrigin()

    def span(self, record: OtlpSpan | JaegerSpan) -> Span | None:
        """Returns None for logs and metrics."""
        if isinstance(record, JaegerSpan):
            if not (record.traceID and record.spanID):
                raise Rejected(_NO_IDS)
            return jaeger_span(record, self._processes.get(record.processID, self._origin))
        if record.traceId and record.spanId:
            ids = (record.traceId, record.spanId, record.parentSpanId)
            start, end = record.startTimeUnixNano, int(record.endTimeUnixNano)
            if self._is_plain_otlp and len(record.spanId) == SPAN_DIGITS:
                return _span(record, ids, start, end, self._origin)
            span = _span(record, _hexadecimal(*ids), start, end, self._origin)
            if self._is_plain_otlp:
                span.former_id = f"{record.traceId}/{record.spanId}".lower()
            return span
        if not isinstance(record, JsonRecord):
            raise Rejected(_NO_IDS)
        if dumped := _dumped_ids(record):
            scope = record.instrumentationScope or record.instrumentationLibrary or _Scope()
            resource = _by_key(record.resource.attributes if record.resource else None)
            record.status = record.status or _Status(record.status_code or 0)
            began, ended = record.start_time or record.startTime, record.end_time or record.endTime
            origin = origin_of(resource, scope.name, scope.version)
            return _span(record, dumped, began, nanoseconds(ended), origin)
        if event := logged_call(record.resourceLogs):
            raise NotUnderstood(f"these logs have the event {event:.100}, and only spans are read")
        if record.resourceLogs or record.resourceMetrics:
            return None
        raise Rejected(_NO_IDS)


def _dumped_ids(record: JsonRecord) -> _Ids | None:
    if (own := record.spanContext) and own.traceId and own.spanId:
        above = record.parentSpanContext.spanId if record.parentSpanContext else record.parentSpanId
        return _hexadecimal(own.traceId, own.spanId, above)
    if (context := record.context or record).trace_id and context.span_id:
        parent = record.parent.span_id if record.parent else record.parent_id or record.parent_span_id
        return _hexadecimal(context.trace_id, context.span_id, parent)
    return None


def _span(record: OtlpSpan, ids: _Ids, start: SpanTime, end: int, origin: SpanOrigin) -> Span:
    trace, own, parent = ids
    trace, status = trace.lower(), record.status
    return Span(
        trace,
        f"{trace}/{own.lower()}",
        f"{trace}/{parent.lower()}" if parent and parent.strip("0") else "",
        record.name,
        start,
        end,
        STATUSES.get(status.code or status.status_code, "unset") if status else "unset",
        _by_key(record.attributes),
        record.events,
        _events,
        origin,
    )


def _events(events: list[_Event], names: tuple[str, ...]) -> list[SpanEvent]:
    return [
        SpanEvent(
            event.name,
            int(event.timeUnixNano) or nanoseconds(event.timestamp or event.time),
            _by_key(_decode_members(event.attributes or b"null")),
        )
        for event in events
        if event.name in names
    ]


def _hexadecimal(trace: str | int, own: str | int, parent: str | int | None) -> _Ids:
    return _digits(trace, TRACE_DIGITS), _digits(own, SPAN_DIGITS), _digits(parent or 0, SPAN_DIGITS)


def _digits(written: str | int, count: int) -> str:
    """Tempo writes ids in base64, and the console dump after `0x`."""
    if isinstance(written, int):
        return f"{written:0{count}x}"
    return b64decode(written).hex() if written[-1] == "=" else written.removeprefix("0x").zfill(count)


def _by_key(members: _Members) -> Attributes:
    return {pair.key: pair.value for pair in members} if isinstance(members, list) else members or {}
