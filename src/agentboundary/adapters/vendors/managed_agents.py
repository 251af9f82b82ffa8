"""Anthropic Managed Agents: pages of session events, in either order."""

from collections.abc import Iterable, Iterator

import msgspec

from agentboundary.adapters.model import Action, Adapter, Approval, Decision, NotUnderstood, Rejected, Time
from agentboundary.adapters.stray_calls import is_call_type
from agentboundary.adapters.summary import Place, Summary
from agentboundary.adapters.vendors.values import ABSENT, json_text, read_time

_CALLS = {"agent.tool_use", "agent.mcp_tool_use", "agent.custom_tool_use"}
_RESULTS = {"agent.tool_result", "agent.mcp_tool_result", "user.tool_result", "user.custom_tool_result"}
_CONFIRMATION = "user.tool_confirmation"
_DECISIONS: dict[str | None, Decision] = {"allow": "allow", "deny": "deny", "ask": "require-approval"}


class _Permission(msgspec.Struct, gc=False):
    type: str | None = None
    reason_code: str | None = None


class _Evaluation(msgspec.Struct, gc=False):
    type: str | None = None
    evaluated_permission: _Permission | None = None


class _Model(msgspec.Struct):
    id: str | None = None


class _Agent(msgspec.Struct):
    id: str | None = None
    version: int | str | None = None
    model: _Model | str | None = None


class _Event(msgspec.Struct, gc=False):
    """An event, a page of them, or a session object."""

    id: str | None = None
    type: str = ""
    processed_at: str | None = None
    name: str | None = None
    input: msgspec.Raw = ABSENT
    mcp_server_name: str | None = None
    evaluated_permission: str | None = None
    evaluation: _Evaluation | None = None
    tool_use_id: str | None = None
    mcp_tool_use_id: str | None = None
    custom_tool_use_id: str | None = None
    is_error: bool | None = None
    result: msgspec.Raw = ABSENT
    agent: msgspec.Raw = ABSENT
    data: list[msgspec.Raw] | None = None
    next_page: str | msgspec.UnsetType | None = msgspec.UNSET

    @property
    def time(self) -> Time | None:
        return read_time(self.processed_at)


class _Call(msgspec.Struct, gc=False):
    place: Place
    records: int = 0
    action: Action | None = None
    result: _Event | None = None
    confirmation: _Event | None = None
    confirmed: bool = False


class ManagedAgents(Adapter):
    record_type = _Event

    def __init__(self, summary: Summary, source_key: bytes | None = None) -> None:
        super().__init__(summary, source_key)
        self._open: dict[str, _Call] = {}
        self._agent: _Agent | None = None
        self._has_calls = False
        self._has_other_events = False

    def recognises(self, record: _Event) -> bool:
        if record.data is not None:
            return not record.data and record.next_page is not msgspec.UNSET
        is_event = record.type.startswith(("agent.", "user.", "session.", "span."))
        return bool(record.id) and (is_event or (record.type == "session" and bool(record.agent)))

    def unpack(self, record: _Event) -> list[msgspec.Raw] | None:
        return None if record.type else record.data

    def read(self, event: _Event) -> Iterable[Action]:
        if not (event.id and event.type):
            raise Rejected("it is not a session event: it lacks an id or a type")
        read_time(event.processed_at)  # so that a bad time costs only this event
        is_call, is_result = event.type in _CALLS, event.type in _RESULTS
        if not (is_call or is_result):
            if event.type == "session":
                self._read_session(event)
                return ()
            self._has_other_events = True
            if is_call_type(event.type):
                raise NotUnderstood(f"it is an event of the unknown type {event.type}")
            if event.type != _CONFIRMATION:
                self.pass_over()
                return ()
        key = event.id if is_call else event.tool_use_id or event.mcp_tool_use_id or event.custom_tool_use_id
        if not key:
            raise Rejected(f"this {event.type} does not say which call it answers")
        answer = None if is_call or is_result else json_text(event.result)
        if event.type == _CONFIRMATION and answer not in (b'"allow"', b'"deny"'):
            raise Rejected("the result of a confirmation must be allow or deny")
        if self.is_repeat(event.id):
            return ()
        call = self._open.get(key) or self._open.setdefault(key, _Call(self.place))
        call.records += 1
        if is_call:
            call.action = self._proposal(key, event)
        elif is_result:
            call.result = event
        else:
            event.result = ABSENT
            call.confirmation, call.confirmed = event, answer == b'"allow"'
        if call.action and call.result and (call.confirmation or call.action.decision != "require-approval"):
            del self._open[key]
            return (_conclude(call, call.action),)
        return ()

    def finish(self) -> Iterator[Action]:
        for key, call in self._open.items():
            if call.action is None:
                reason = f"it answers call {key}, which is not in these files; import all pages together"
            elif call.result and not self._has_other_events:
                # An export filtered by type is no evidence that nobody was asked.
                reason = (
                    f"call {key} needed a confirmation, and these files hold none; export all event types"
                )
            else:
                yield _conclude(call, call.action)
                continue
            self.summary.reject(call.place, reason, call.records)

    def _read_session(self, session: _Event) -> None:
        if self._has_calls and self._agent is None:
            self.summary.notices["session objects were not used: give each before its own events"] += 1
        elif json_text(session.agent):
            self._agent = msgspec.json.decode(session.agent, type=_Agent)

    def _proposal(self, key: str, event: _Event) -> Action:
        self._has_calls = True
        self.strays.add_known(key, event.name)
        evaluation = event.evaluation or _Evaluation()
        action = Action(
            key,
            event.name,
            "running",
            event.time,
            json_text(event.input),
            _DECISIONS.get(event.evaluated_permission),
            policy=evaluation.type,
            mcp_server=event.mcp_server_name,
        )
        if action.decision == "deny" and evaluation.evaluated_permission:
            action.error_code = evaluation.evaluated_permission.reason_code
        if agent := self._agent:
            action.actor = agent.id
            action.model = agent.model.id if isinstance(agent.model, _Model) else agent.model
            if action.policy and agent.version is not None:
                action.policy_version = str(agent.version)
            action.infer("actor.id", "agent.model", "policy.version")
        return action


def _conclude(call: _Call, action: Action) -> Action:
    result, confirmation = call.result, call.confirmation
    action.records = call.records
    if confirmation:
        if action.decision is None or (action.decision == "allow" and not call.confirmed):
            action.decision = "require-approval"
            action.infer("policy.decision")
        if call.confirmed:
            action.approval = Approval(time=confirmation.time, id=confirmation.id)
    if result and result.processed_at:
        action.time = result.time
    else:
        action.time = (confirmation.time if confirmation else None) or action.time
        action.infer("execution.completed_at")

    forbidden = action.decision == "deny" or (action.decision == "require-approval" and not call.confirmed)
    if not forbidden:
        if result:
            action.status = "failure" if result.is_error else "success"
    elif result and (
        result.is_error is False or (result.is_error is None and result.type.startswith("agent."))
    ):
        action.status = "success"  # the server answers a denial with an error, so this one ran
    elif action.decision == "deny" or confirmation:
        action.status = "blocked"
    elif result:
        action.status, action.error_code = "blocked", "approval-missing"
        action.infer("execution.error_code")
    else:
        action.status = "waiting"
    if action.status == "blocked" or (result and result.is_error is None):
        action.infer("execution.status")
    return action
