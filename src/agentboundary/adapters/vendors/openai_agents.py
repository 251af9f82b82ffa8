"""Traces of the OpenAI Agents SDK, as its tracing exports them."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

import msgspec

from agentboundary.adapters.joins import Backlog, JoinTable, SoleValues
from agentboundary.adapters.model import Action, Adapter, NotUnderstood, Rejected
from agentboundary.adapters.stray_calls import is_call_type
from agentboundary.adapters.summary import Summary
from agentboundary.adapters.vendors.pauses import PausedCalls
from agentboundary.adapters.vendors.tool_requests import ToolRequests, requested_tools
from agentboundary.adapters.vendors.tool_results import reports_error
from agentboundary.adapters.vendors.values import ABSENT, epoch_seconds, json_text, text_of

_MODEL_CALLS = ("generation", "response")
_OTHER_TYPES = {
    "agent",
    "task",
    "guardrail",
    "mcp_tools",
    "speech",
    "speech_group",
    "transcription",
}
_INPUT_GUARDRAIL = "Tool input ("


class _Data(msgspec.Struct, gc=False):
    type: str = ""
    name: str | None = None
    input: msgspec.Raw = ABSENT
    output: msgspec.Raw = ABSENT
    model: Any = None
    triggered: Any = None
    mcp_data: dict[str, Any] | None = None


class _Error(msgspec.Struct):
    message: str = ""
    data: dict[str, Any] | None = None


class _Item(msgspec.Struct, gc=False):
    """A trace, a span, or an upload of them."""

    object: str = ""
    id: str = ""
    trace_id: str = ""
    parent_id: str | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    span_data: _Data | None = None
    error: _Error | None = None
    data: list[msgspec.Raw] | None = None


class _Call(msgspec.Struct, array_like=True, gc=False):
    action: Action
    trace: str
    span: str
    parent: str


class OpenAiAgents(Adapter):
    record_type = _Item

    def __init__(self, summary: Summary, source_key: bytes | None = None) -> None:
        super().__init__(summary, source_key)
        self._held: Backlog[_Call] = Backlog(_Call, self._is_complete)
        self._paused = PausedCalls()
        self._turn_parents: JoinTable[str] = JoinTable(str)
        self._agents: JoinTable[str] = JoinTable(str)
        self._last_turns: JoinTable[float] = JoinTable(float, max)
        """When each agent last turned to the model."""
        self._models = SoleValues()
        self._guardrails: JoinTable[str] = JoinTable(str, min)
        self._requests = ToolRequests()

    def recognises(self, item: _Item) -> bool:
        return item.object == "trace.span" or (item.object == "trace" and item.id.startswith("trace_"))

    def unpack(self, item: _Item) -> list[msgspec.Raw] | None:
        return item.data

    def read(self, item: _Item) -> Iterable[Action]:
        if item.object == "trace":
            return ()
        data, parent = item.span_data, item.parent_id or ""
        if not (data and item.id):
            raise Rejected("it is not a span: it lacks an id or span_data")
        is_turn = data.type == "turn" or (data.type == "custom" and data.name == "turn")
        if data.type == "function":
            self._read_function(item, data)
        elif is_turn or data.type in _MODEL_CALLS:
            if is_turn:
                self._turn_parents.add(item.id, parent)
            self._models.offer(parent, text_of(data.model))
            self._last_turns.add(parent, epoch_seconds(item.started_at))
            if data.output and self._requests.may_name_another(data.output):
                self._requests.add_unless_excused(requested_tools(data.output), self.place, parent)
        elif data.type == "handoff":  # the model asks for it as for a tool, under any name
            self._requests.excuse(parent)
        elif data.type == "agent":
            self._agents.add(item.id, data.name or "")
        elif data.type == "guardrail" and data.triggered and (data.name or "").startswith(_INPUT_GUARDRAIL):
            self._guardrails.add(parent, (data.name or "").removeprefix(_INPUT_GUARDRAIL).removesuffix(")"))
        elif data.type == "custom" and not is_call_type(data.name or ""):
            self.pass_over()
        elif data.type not in _OTHER_TYPES:
            raise NotUnderstood(f"this span has the unknown type {data.type!r:.100}, and may be a tool call")
        due = self._held.tick()
        return [action for call in due if (action := self._release(call, is_final=False))] if due else ()

    def finish(self) -> Iterator[Action]:
        yield from filter(None, (self._release(call, is_final=True) for call in self._held.rest()))
        yield from self._paused.unfinished(self.summary)
        self._requests.report(self.summary)

    def _read_function(self, item: _Item, data: _Data) -> None:
        action = Action(f"{item.trace_id}/{item.id}", data.name, "running", item.ended_at, _arguments(data))
        self._requests.traced.add(data.name)
        self.strays.add_known(None, data.name)
        action.mcp_server = text_of((data.mcp_data or {}).get("server"))
        if error := item.error:
            _read_error(action, error)
        elif (output := json_text(data.output)) and output != b'""':  # the JavaScript SDK's "no output"
            is_error = b"rror" in output and reports_error(str(msgspec.json.decode(output)))
            action.status = "failure" if is_error else "success"
            action.infer("execution.status")
        self._held.hold(_Call(action, item.trace_id, item.id, item.parent_id or ""))

    def _is_complete(self, call: _Call) -> bool:
        agent = self._turn_parents.near(call.parent) or call.parent
        return call.action.status != "running" and self._agents.near(agent) is not None

    def _release(self, call: _Call, is_final: bool) -> Action | None:
        action, look_up = call.action, JoinTable.get if is_final else JoinTable.near
        agent = look_up(self._turn_parents, call.parent) or call.parent
        action.actor, action.model = look_up(self._agents, agent), look_up(self._models, call.parent)
        action.infer("actor.id", "agent.model")
        if self._guardrails and (guardrail := self._guardrails.get(call.span)):
            action.status, action.decision, action.policy = "blocked", "deny", guardrail
            action.infer("execution.status", "policy.decision")
        name = f"{call.trace}/{action.tool}/{hash(action.arguments)}"
        if action.status == "running":
            # A call that waits for approval looks like one that returned nothing, but its agent stops there.
            if not action.time or (self._last_turns.get(agent) or 0) < epoch_seconds(action.time):
                self._paused.pause(name if action.time else action.key, action)
                return None
            action.status = "unknown"
        if call.parent == agent:  # a resumed call runs outside any turn
            self._paused.end(name, action, has_id=False)
        return action


def _arguments(data: _Data) -> bytes | None:
    """The span holds the text that the model wrote, which may not be JSON."""
    try:
        return bytes(msgspec.json.decode(msgspec.json.decode(data.input, type=str), type=msgspec.Raw))
    except msgspec.DecodeError:
        return None


def _read_error(action: Action, error: _Error) -> None:
    if str((error.data or {}).get("error")).endswith("was manually rejected by user."):
        action.status, action.decision = "blocked", "require-approval"
        action.infer("execution.status", "policy.decision")
    else:
        action.status = "unknown" if error.message.endswith("cancelled") else "failure"
