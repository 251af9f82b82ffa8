"""OpenTelemetry GenAI spans in OTLP/JSON, with the approval extensions of Pydantic AI and Cloudflare."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from agentboundary.adapters.joins import Delay, Recent, SoleValues
from agentboundary.adapters.model import Action, Adapter, Approval, Rejected
from agentboundary.adapters.summary import Summary
from agentboundary.adapters.vendors.values import ABSENT, from_epoch

_TOOL, _CALL_ID = "gen_ai.tool.name", "gen_ai.tool.call.id"
_ERROR, _OK = (2, "STATUS_CODE_ERROR"), (1, "STATUS_CODE_OK")


class _Value(msgspec.Struct, gc=False):
    stringValue: str | None = None
    boolValue: bool | None = None
    intValue: str | int | None = None
    doubleValue: float | str | None = None
    bytesValue: str | None = None
    arrayValue: "_Array | None" = None
    kvlistValue: "_Pairs | None" = None


class _Pair(msgspec.Struct, gc=False):
    key: str
    value: msgspec.Raw = ABSENT
    """Kept as text, since most values are never read and some are long prompts."""


class _Array(msgspec.Struct):
    values: list[_Value] = []


class _Pairs(msgspec.Struct):
    values: list[_Pair] = []


class _Event(msgspec.Struct, gc=False):
    name: str = ""
    timeUnixNano: str | int = 0
    attributes: list[_Pair] = []


class _Status(msgspec.Struct, gc=False):
    code: int | str = 0


class _Resource(msgspec.Struct):
    attributes: list[_Pair] = []


class _Scope(msgspec.Struct):
    name: str | None = None
    version: str | None = None


class _ScopeSpans(msgspec.Struct):
    scope: _Scope | None = None
    spans: list[msgspec.Raw] = []


class _ResourceSpans(msgspec.Struct):
    resource: _Resource | None = None
    scopeSpans: list[_ScopeSpans] = []


class _Span(msgspec.Struct, gc=False):
    """A span, or the export that holds spans."""

    traceId: str = ""
    spanId: str = ""
    parentSpanId: str | None = None
    endTimeUnixNano: str | int = 0
    attributes: list[_Pair] = []
    events: list[_Event] = []
    status: _Status | None = None
    resourceSpans: list[_ResourceSpans] | None = None
    resourceLogs: msgspec.Raw = ABSENT
    resourceMetrics: msgspec.Raw = ABSENT


_read_value = msgspec.json.Decoder(_Value).decode
_check_json = msgspec.json.Decoder(msgspec.Raw).decode

_Attributes = dict[str, msgspec.Raw]
_SpanId = tuple[str, str | None]
_CallId = tuple[str, str | None]
"""A conversation, or "" if the spans name none, and a call in it."""


class _Held(NamedTuple):
    action: Action
    span: _SpanId
    parents: tuple[_SpanId, _SpanId]
    call: _CallId


class OpenTelemetry(Adapter):
    record_type = _Span

    def __init__(self, summary: Summary, source_key: bytes | None = None) -> None:
        super().__init__(summary, source_key)
        self._service: str | None = None
        self._environment: str | None = None
        self._scope = _Scope()
        self._held: Delay[_Held] = Delay()
        self._models: SoleValues[_SpanId] = SoleValues()
        self._agents: Recent[_SpanId, str] = Recent()
        self._approvals: Recent[_SpanId, Approval] = Recent()
        self._deferred: dict[_CallId, Action] = {}
        self._ended: Recent[_CallId, bool] = Recent()
        self._denials: Recent[tuple[str, str | None], Action] = Recent()

    def recognises(self, record: _Span) -> bool:
        return record.resourceSpans is not None

    def unpack(self, export: _Span) -> Iterator[msgspec.Raw] | None:
        return None if export.resourceSpans is None else self._spans(export.resourceSpans)

    def _spans(self, groups: list[_ResourceSpans]) -> Iterator[msgspec.Raw]:
        for group in groups:
            resource = _by_key(group.resource.attributes if group.resource else [])
            self._service = _label(resource, "service.name")
            self._environment = _label(resource, "deployment.environment.name") or _label(
                resource, "deployment.environment"
            )
            for scoped in group.scopeSpans:
                self._scope = scoped.scope or _Scope()
                yield from scoped.spans
        self._service, self._environment, self._scope = None, None, _Scope()

    def read(self, span: _Span) -> Iterable[Action]:
        if not (span.traceId and span.spanId):
            if span.resourceLogs or span.resourceMetrics:
                return ()
            raise Rejected("it is not a span: it lacks a traceId or a spanId")
        attributes, trace = _by_key(span.attributes), span.traceId.lower()
        own, parent = (trace, span.spanId.lower()), (trace, span.parentSpanId and span.parentSpanId.lower())
        operation = _text(attributes, "gen_ai.operation.name")
        refusals = [event for event in span.events if _pydantic_answer(event) is False]
        records = 1
        if state := _text(attributes, "cloudflare.agents.tool.approval.state"):
            self._read_approval_span(span, attributes, state, own, parent)
        elif operation == "execute_tool":
            # Cloudflare wraps each step of an approval in a tool span in which nothing runs.
            if _text(attributes, "cloudflare.agents.operation.name") != "tool.approval":
                self._read_tool_span(span, attributes, own, parent, refusals)
                records = 0
        elif operation == "invoke_agent":
            self._models.offer(own, _text(attributes, "gen_ai.request.model"))
            if agent := _text(attributes, "gen_ai.agent.name"):
                self._agents[own] = agent
        elif operation:
            self._models.offer(parent, _text(attributes, "gen_ai.request.model"))
        for event in refusals:
            call = _by_key(event.attributes)
            named = attributes | {_TOOL: call.get(_TOOL, ABSENT), _CALL_ID: call.get(_CALL_ID, ABSENT)}
            key = f"{_key(own)}/{_text(named, _CALL_ID)}"
            self._refuse(key, named, _time(event.timeUnixNano), own, parent, records)
            records = 0
        return [action for held in self._held.tick() if (action := self._release(held))]

    def finish(self) -> Iterator[Action]:
        yield from filter(None, map(self._release, self._held.rest()))
        yield from self._deferred.values()

    def _action(self, key: str, attributes: _Attributes, time: datetime | None) -> Action:
        agent = _text(attributes, "gen_ai.agent.name") or _text(attributes, "gen_ai.agent.id")
        return Action(
            key,
            _text(attributes, _TOOL),
            "blocked",
            time,
            actor=agent or self._service,
            framework=self._scope.name,
            framework_version=self._scope.version,
            model=_text(attributes, "gen_ai.request.model"),
            system=_text(attributes, "server.address"),
            environment=self._environment,
            inferred=() if agent else ("actor.id",),
        )

    def _read_tool_span(
        self, span: _Span, attributes: _Attributes, own: _SpanId, parent: _SpanId, refusals: list[_Event]
    ) -> None:
        action = self._action(_key(own), attributes, _time(span.endTimeUnixNano))
        _, call_id = call = _call(attributes)
        if not action.tool:
            raise Rejected(f"this execute_tool span has no {_TOOL}")
        _read_arguments(action, attributes)
        if "pydantic_ai.tool.deferral.name" in attributes:  # the tool asked to be called again later
            self._defer(call, action)
            return
        _read_outcome(action, span, attributes)
        for event in span.events:
            answer = _pydantic_answer(event)
            if answer is not None and _text(_by_key(event.attributes), _CALL_ID) in (None, call_id):
                action.decision = "require-approval"
                if answer:
                    approver = _text(attributes, "pydantic_ai.approval.answered_by")
                    action.approval = Approval(approver, _time(event.timeUnixNano))
                else:
                    refusals.remove(event)
        self._held.hold(_Held(action, own, (parent, parent), call))

    def _read_approval_span(
        self, span: _Span, attributes: _Attributes, state: str, own: _SpanId, parent: _SpanId
    ) -> None:
        time, call = _time(span.endTimeUnixNano), _call(attributes)
        if state == "approved":
            self._approvals[parent] = Approval(time=time)
        elif state == "requested":
            self._defer(call, self._action(_key(own), attributes, time))
        elif state == "denied":
            self._refuse(_key(own), attributes, time, parent, parent, records=1)

    def _defer(self, call: _CallId, action: Action) -> None:
        if not self._ended.get(call):
            action.status = "waiting"
            if earlier := self._deferred.get(call):
                action.records += earlier.records
            self._deferred[call] = action

    def _refuse(
        self,
        key: str,
        attributes: _Attributes,
        time: datetime | None,
        own: _SpanId,
        parent: _SpanId,
        records: int,
    ) -> None:
        action, call = self._action(key, attributes, time), _call(attributes)
        action.decision, action.records = "require-approval", records
        action.infer("execution.status")
        (trace, _), (_, call_id) = own, call
        if call_id:
            self._denials[trace, call_id] = action
        self._held.hold(_Held(action, own, (own, parent), call))

    def _release(self, held: _Held) -> Action | None:
        action, span, (near, far), call = held
        (trace, _), (conversation, call_id) = span, call
        if action.status != "blocked":
            if approval := self._approvals.get(span):
                action.approval, action.records = approval, action.records + 1
            elif not action.approval and self._denials.get((trace, call_id)):
                action.decision = "require-approval"  # refused, yet it ran
        if action.decision:
            action.infer("policy.decision")
        if call_id:
            self._ended[call] = True
            if self._deferred and (deferred := self._deferred.pop(call, None)):
                action.records += deferred.records
                if action.status == "blocked" and conversation and not action.arguments:
                    action.arguments = deferred.arguments
        if not action.model:
            action.model = self._models.get(near) or self._models.get(far)
            action.infer("agent.model")
        if "actor.id" in action.inferred:
            action.actor = self._agents.get(near) or action.actor
        return action


def _read_outcome(action: Action, span: _Span, attributes: _Attributes) -> None:
    code = span.status.code if span.status else 0
    action.error_code = _text(attributes, "error.type")
    if _text(attributes, "pydantic_ai.tool.failure_stage") == "validation":
        action.status, action.error_code = "blocked", "invalid-input"
        action.infer("execution.status", "execution.error_code")
    elif code in _ERROR or action.error_code:
        action.status = "failure"
    elif "cloudflare.agents.canceled" in attributes or "cloudflare.agents.span.truncated" in attributes:
        action.status = "unknown"
    elif action.time is None:
        action.status = "running"
    else:
        action.status = "success"
        if code not in _OK:  # the conventions leave the status of a success unset
            action.infer("execution.status")


def _read_arguments(action: Action, attributes: _Attributes) -> None:
    raw = attributes.get("gen_ai.tool.call.arguments")
    if not raw or (value := _plain(_read_value(raw))) is None:
        return
    if isinstance(value, str):
        # Text that is not JSON was cut short or is a language's own notation: the real value is lost.
        with suppress(msgspec.DecodeError):
            action.arguments = bytes(_check_json(value))
    else:
        action.arguments = msgspec.json.encode(value)


def _plain(value: _Value) -> Any:
    if value.stringValue is not None:
        return value.stringValue
    if value.arrayValue:
        return [_plain(item) for item in value.arrayValue.values]
    if value.kvlistValue:
        return {pair.key: _plain(_read_value(pair.value or b"{}")) for pair in value.kvlistValue.values}
    if value.intValue is not None:
        return int(value.intValue)
    return next((v for v in (value.boolValue, value.doubleValue, value.bytesValue) if v is not None), None)


def _by_key(pairs: list[_Pair]) -> _Attributes:
    return {pair.key: pair.value for pair in pairs}


def _text(attributes: _Attributes, key: str) -> str | None:
    raw = attributes.get(key)
    return _read_value(raw).stringValue if raw else None


def _label(resource: _Attributes, key: str) -> str | None:
    """A malformed resource does not make its spans unusable."""
    try:
        return _text(resource, key)
    except (msgspec.DecodeError, UnicodeError):
        return None


def _key(span: _SpanId) -> str:
    return "{}/{}".format(*span)


def _call(attributes: _Attributes) -> _CallId:
    return _text(attributes, "gen_ai.conversation.id") or "", _text(attributes, _CALL_ID)


def _pydantic_answer(event: _Event) -> bool | None:
    if event.name != "pydantic_ai.approval.decision":
        return None
    raw = _by_key(event.attributes).get("pydantic_ai.approval.approved")
    return _read_value(raw).boolValue if raw else None


def _time(nanoseconds: str | int) -> datetime | None:
    count = int(nanoseconds)
    return from_epoch(count // 1000) if count else None
