"""Tool calls in OpenTelemetry traces, with the approval extensions of Pydantic AI and Cloudflare."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from io import BufferedReader
from typing import Any

import msgspec

from agentboundary.adapters.joins import Backlog, JoinTable, SoleValues, may_hold
from agentboundary.adapters.model import Action, Adapter, Approval, NotUnderstood
from agentboundary.adapters.summary import Summary
from agentboundary.adapters.vendors.pauses import PausedCalls
from agentboundary.adapters.vendors.span_conventions import (
    CALL_ID,
    CLOUDFLARE_STEP,
    CONVERSATION_KEYS,
    MCP_LIBRARY,
    MCP_METHOD,
    MODEL_KEYS,
    OPERATION,
    TOOL,
    Convention,
    convention_of,
    read_call,
    runs_nothing,
    tool_in_name,
)
from agentboundary.adapters.vendors.span_signs import Roles, read_signs, requested_in_events, roles_of
from agentboundary.adapters.vendors.span_tree import SpanCall, SpanTree
from agentboundary.adapters.vendors.span_twins import Twins
from agentboundary.adapters.vendors.spans import Attributes, Span, SpanEvent, first_text, text, value
from agentboundary.adapters.vendors.spans_jaeger import JaegerSpan, JaegerTrace
from agentboundary.adapters.vendors.spans_json import JsonRecord, JsonSpans, OtlpSpan, decode_record
from agentboundary.adapters.vendors.spans_protobuf import is_protobuf, protobuf_spans
from agentboundary.adapters.vendors.tool_requests import ToolRequests

_AGENT_KEYS = ("gen_ai.agent.name", "gen_ai.agent.id")
_MODEL, _SERVER = MODEL_KEYS[0], "server.address"
_APPROVAL_STATE = "cloudflare.agents.tool.approval.state"
_AGENT_OPERATION = "invoke_agent"
_DECISION = ("pydantic_ai.approval.decision",)
_NO_OUTCOME = "tool spans show no outcome; have the instrumentation record results to get one"


class OpenTelemetry(Adapter):
    def __init__(self, summary: Summary, source_key: bytes | None = None) -> None:
        super().__init__(summary, source_key)
        self._json = JsonSpans()
        self._tree = SpanTree()
        self._twins = Twins()
        self._held: Backlog[SpanCall] = Backlog(SpanCall, self._is_complete)
        self._paused = PausedCalls()
        self._models = SoleValues()
        """By the span whose children used the model, and by trace."""
        self._last_model_use: object = None
        self._agents = SoleValues()
        self._approvals: JoinTable[Approval] = JoinTable(Approval)
        self._denials: JoinTable[bool] = JoinTable(bool)
        self._paused_arguments: JoinTable[bytes] = JoinTable(bytes)
        self._requests = ToolRequests()
        self._last_trace_with_tools = ""
        self._last_complete_parent: str | None = None
        self._last_context: tuple[str, str | None, str | None] = ("", None, None)
        """A parent, with the model and the agent of the calls below it."""
        self._may_have_mcp = self._may_have_models = self._may_have_agents = True
        self._has_several_files = False

    def prepare(self, files: Sequence[str], final: bool) -> None:
        super().prepare(files, final)
        self._has_several_files = len(files) > 1
        self._may_have_mcp, self._may_have_models, self._may_have_agents = may_hold(
            files, (MCP_METHOD, MCP_LIBRARY), MODEL_KEYS, (_AGENT_OPERATION,)
        )

    def decoder(self) -> Callable[[bytes | msgspec.Raw], JsonRecord | JaegerSpan]:
        return decode_record

    def recognises(self, record: object) -> bool:
        return not isinstance(record, JsonRecord) or record.is_trace_data

    def unpack(self, record: object) -> Iterable[Any] | None:
        return (
            self._json.unpack(record) if type(record) is JsonRecord or type(record) is JaegerTrace else None
        )

    def unpack_binary(self, name: str, file: BufferedReader) -> Iterator[Span] | None:
        return protobuf_spans(name, file) if is_protobuf(file) else None

    def read(self, record: OtlpSpan | JaegerSpan | Span) -> Iterable[Action]:
        span = record if isinstance(record, Span) else self._json.span(record)
        if span is None:
            return ()
        attributes, tool, records = span.attributes, None, 1
        roles, operation = roles_of(tuple(attributes)), text(attributes, OPERATION)
        decisions = span.events(_DECISION) if span.written_events else []
        if _APPROVAL_STATE in attributes:
            self._read_approval_span(span)
        elif roles.conventions and (convention := convention_of(roles.conventions, attributes, operation)):
            tool = self._read_tool_span(span, convention, decisions)
            records = int(tool is None)
        else:
            self._read_context(span, roles, operation)
        self._tree.add(span, tool)
        for event in decisions:
            if _pydantic_answer(event) is False:
                named = {**attributes, **{key: event.attributes.get(key) for key in (TOOL, CALL_ID)}}
                self._refuse(
                    span, named, f"{span.id}/{text(named, CALL_ID)}", event.nanoseconds, span.id, records
                )
                records = 0
        due = self._held.tick()
        return [self._noted(self._described(call, is_final=False)) for call in due] if due else ()

    def finish(self) -> Iterator[Action]:
        self._last_context = ("", None, None)
        for call in self._tree.outermost_mcp_calls(self.summary, self.final):
            yield self._noted(self._described(call, is_final=True))
        yield from map(self._noted, self._twins.joined(self._held_calls()))
        yield from self._paused.unfinished(self.summary)
        self._requests.report(self.summary)

    def _held_calls(self) -> Iterator[tuple[str, Action]]:
        for call in self._held.rest():
            self._tree.absorb(call)
            yield call.span, self._described(call, is_final=True)

    def _noted(self, action: Action) -> Action:
        if action.status == "unknown":
            self.summary.notices[_NO_OUTCOME] += 1
        return action

    def _read_context(self, span: Span, roles: Roles, operation: str | None) -> None:
        sign, requested = read_signs(span, roles, operation, self._requests)
        if sign:
            self._tree.add(span, None)
            raise NotUnderstood(f"this span looks like a tool call in an unknown convention: {sign}"[:300])
        if requested:
            self._requests.add(requested, self.place)
        elif operation == "chat" and span.written_events and not self._requests.is_excused(span.trace):
            self._requests.add_unless_excused(requested_in_events(span), self.place, span.trace)
        is_agent = operation == _AGENT_OPERATION
        model = roles.model and text(span.attributes, roles.model)
        use = (span.id if is_agent else span.parent or span.trace, model)
        if (
            model and model != "unknown" and use != self._last_model_use
        ):  # "unknown" is OpenLLMetry's stand-in
            self._last_model_use = use
            self._models.add(use[0], model)
            self._models.add(span.trace, model)
        if is_agent:
            self._agents.offer(span.id, text(span.attributes, "gen_ai.agent.name"))

    def _read_tool_span(self, span: Span, convention: Convention, decisions: list[SpanEvent]) -> str | None:
        """Returns the tool's name, which is empty for a paused call, or None if the span is no call."""
        attributes = span.attributes
        is_mcp = convention.is_mcp or MCP_METHOD in attributes or span.origin.library == MCP_LIBRARY
        named = first_text(attributes, convention.tool)
        tool = named or tool_in_name(span, is_mcp)
        if runs_nothing(span, tool):
            return None
        if not tool:
            raise NotUnderstood(f"this tool span has no {convention.tool[0]}")
        self._requests.traced.add(tool)
        if span.trace != self._last_trace_with_tools:
            self._last_trace_with_tools = span.trace
            self._requests.excuse(span.trace)
        call = _call(span, attributes, tool, span.id, span.end_nanoseconds, convention.call_id)
        action, call.is_server = call.action, bool(named)
        read_call(action, span, convention)
        name = call.call or _by_content(attributes, action)
        if action.status in ("waiting", "running"):
            # A span that has not ended comes last, so that a later copy of it gives the receipt.
            self._pause(name if action.time else action.key, action)
            return ""
        if action.time:
            self._paused.end(name, action, has_id=bool(call.call))
        for event in list(decisions):
            answer = _pydantic_answer(event)
            if answer is not None and text(event.attributes, CALL_ID) in (None, call.call_id):
                action.decision = "require-approval"
                if answer:
                    approver = text(attributes, "pydantic_ai.approval.answered_by")
                    action.approval = Approval(approver, _time(event.nanoseconds))
                else:
                    decisions.remove(event)
        call.may_be_joined_late = CLOUDFLARE_STEP in attributes
        if is_mcp:
            self._may_have_mcp = True
            self._tree.hold_mcp_call(call)
        else:
            self._twins.add(span, call, convention)
            self._held.hold(call)
        return tool

    def _read_approval_span(self, span: Span) -> None:
        attributes, key, end = span.attributes, span.id, span.end_nanoseconds
        state = text(attributes, _APPROVAL_STATE)
        if state == "approved":
            self._approvals.add(span.parent, Approval(time=_time(end)))
        elif state == "requested":
            call = _call(span, attributes, text(attributes, TOOL), key, end)
            call.action.status = "waiting"
            self._pause(call.call or key, call.action)
        elif state == "denied":
            self._refuse(span, attributes, key, end, span.parent, records=1)
        else:
            raise NotUnderstood(f"this approval span has an unknown {_APPROVAL_STATE}")

    def _pause(self, name: str, action: Action) -> None:
        self._paused.pause(name, action)
        self._requests.traced.add(action.tool)
        if action.arguments and not name.startswith("/"):  # outside a conversation, ids may repeat
            self._paused_arguments.add(name, action.arguments)

    def _refuse(
        self, span: Span, attributes: Attributes, key: str, nanoseconds: int, parent: str, records: int
    ) -> None:
        call = _call(span, attributes, text(attributes, TOOL), key, nanoseconds)
        call.span, call.parent, call.may_be_joined_late = "", parent, True
        call.action.decision, call.action.records = "require-approval", records
        call.action.infer("execution.status")
        self._requests.traced.add(call.action.tool)
        if call.call_id:
            self._denials.add(f"{span.trace}/{call.call_id}", True)
            self._paused.end(call.call, call.action, has_id=True)
        self._held.hold(call)

    def _is_complete(self, call: SpanCall) -> bool:
        """Whether no later span can add to the call. A server's span or a twin may lie anywhere."""
        may_have_twin = self._twins.are_possible or self._has_several_files  # a library may have its own file
        if call.may_be_joined_late or self._may_have_mcp or may_have_twin:
            return False
        if call.parent == self._last_complete_parent:
            return True
        if self._may_have_models and self._models.near(call.trace) is None:
            return bool(call.action.model and self._tree.has_near_parent(call))
        if call.parent and (self._may_have_agents or self._may_have_models):
            if not self._tree.has_near_parent(call):
                return False
            self._last_complete_parent = call.parent
        return True

    def _described(self, call: SpanCall, is_final: bool) -> Action:
        action, look_up = call.action, JoinTable.get if is_final else JoinTable.near
        if action.status == "blocked":
            action.arguments = action.arguments or self._paused_arguments.get(call.call)
        elif self._approvals and (approval := self._approvals.get(call.span)):
            action.approval, action.records = approval, action.records + 1
        elif self._denials and not action.approval and self._denials.get(f"{call.trace}/{call.call_id}"):
            action.decision = "require-approval"  # refused, yet it ran
        if action.decision:
            action.infer("policy.decision")
        place = call.parent or call.trace
        if place != self._last_context[0]:  # calls come beside their siblings
            model = agent = None
            if self._may_have_models:
                model = look_up(self._models, place) or look_up(self._models, call.trace)
            if self._may_have_agents:
                agent = look_up(self._agents, place)
            self._last_context = (place, model, agent)
        _, model, agent = self._last_context
        if agent and "actor.id" in action.inferred:
            action.actor = agent
        if model and not action.model:
            action.model = model
            action.infer("agent.model")
        return action


def _call(
    span: Span,
    attributes: Attributes,
    tool: str | None,
    key: str,
    nanoseconds: int,
    id_keys: tuple[str, ...] = (CALL_ID,),
) -> SpanCall:
    agent, origin = first_text(attributes, _AGENT_KEYS), span.origin
    action = Action(
        key,
        tool,
        "blocked",
        _time(nanoseconds),
        actor=agent or origin.service,
        framework=origin.library,
        framework_version=origin.version,
        model=text(attributes, _MODEL) if _MODEL in attributes else None,
        system=text(attributes, _SERVER) if _SERVER in attributes else None,
        environment=origin.environment,
        inferred=() if agent else ("actor.id",),
    )
    if span.former_id and span.former_id != span.id:
        action.aliases = (key.replace(span.id, span.former_id),)
    call_id = first_text(attributes, id_keys)
    call = f"{first_text(attributes, CONVERSATION_KEYS) or ''}/{call_id}" if call_id else ""
    return SpanCall(action, span.trace, span.id, span.parent, call, call_id)


def _by_content(attributes: Attributes, action: Action) -> str:
    """Names a call that has no id."""
    return f"{first_text(attributes, CONVERSATION_KEYS) or ''}/{action.tool}/{hash(action.arguments)}"


def _pydantic_answer(event: SpanEvent) -> bool | None:
    answer = value(event.attributes, ("pydantic_ai.approval.approved",))
    return answer if isinstance(answer, bool) else None


def _time(nanoseconds: int) -> int | None:
    return nanoseconds if 0 < nanoseconds < 2**63 else None
