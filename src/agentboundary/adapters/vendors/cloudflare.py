"""Cloudflare Agents: chat messages, observability events, and the tables of workflow approvals."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from agentboundary.adapters.model import Action, Adapter, Approval, NotUnderstood, Rejected, Status
from agentboundary.adapters.stray_calls import is_call_type
from agentboundary.adapters.summary import Summary
from agentboundary.adapters.vendors.tool_results import reports_error
from agentboundary.adapters.vendors.values import ABSENT, from_epoch, json_text, text_of

_GENERATED_ID = re.compile(r"assistant_([0-9]{13})_")
_EARLIEST_MILLISECONDS = 1e11  # 1973 in milliseconds, and the year 5138 in seconds
_OLD_ANSWERS = {b'"Yes, confirmed."': True, b'"No, denied."': False}
_STATES: dict[str | None, Status] = {
    "input-streaming": "waiting",
    "input-available": "running",
    "approval-requested": "waiting",
    "approval-responded": "waiting",
    "output-available": "success",
    "output-error": "failure",
    "output-denied": "blocked",
}
_WORKFLOW_STATES: dict[str | None, Status] = {
    "complete": "success",
    "errored": "failure",
    "terminated": "unknown",
    "unknown": "unknown",
}


class _Gate(msgspec.Struct, gc=False):
    id: str | None = None
    approved: bool | None = None
    reason: str | None = None
    isAutomatic: bool | None = None


class _Part(msgspec.Struct, gc=False):
    type: str = ""
    toolName: str | None = None
    toolCallId: str | None = None
    state: str | None = None
    input: msgspec.Raw = ABSENT
    output: msgspec.Raw = ABSENT
    preliminary: bool | None = None
    approval: _Gate | None = None


class _Record(msgspec.Struct, gc=False):
    """A message, an event, a row of one of three tables, or a list of rows."""

    id: str | float | None = None
    role: str | None = None
    parts: list[_Part] | None = None
    toolInvocations: list[msgspec.Raw] | None = None
    type: str | None = None
    agent: str | None = None
    name: str | None = None
    payload: dict[str, Any] | None = None
    timestamp: float | None = None
    content: Any = None
    message: Any = None
    workflow_id: str | None = None
    decision: str | None = None
    decided_by: str | None = None
    decided_at: float | None = None
    reason: str | None = None
    workflow_name: str | None = None
    status: str | None = None
    error_name: str | None = None
    completed_at: float | None = None
    results: list[msgspec.Raw] | None = None


class _Answer(NamedTuple):
    time: datetime | None
    approved: bool
    actor: str | None = None
    approver: str | None = None
    reason: str | None = None


class _GatedCall(NamedTuple):
    action: Action
    gate: _Gate
    state: str | None


class CloudflareAgents(Adapter):
    record_type = _Record

    def __init__(self, summary: Summary, source_key: bytes | None = None) -> None:
        super().__init__(summary, source_key)
        self._gated: defaultdict[str, list[_GatedCall]] = defaultdict(list)
        self._answers: defaultdict[str, set[_Answer]] = defaultdict(set)
        self._audit_rows: defaultdict[str, set[_Answer]] = defaultdict(set)
        self._workflow_events: defaultdict[str, set[_Answer]] = defaultdict(set)
        self._workflows: dict[str, _Record] = {}
        self._reported: dict[str, str | None] = {}
        """The tool of each call that an event reports, by the call's id."""

    def recognises(self, record: _Record) -> bool:
        is_event = record.payload is not None and ":" in (record.type or "") and record.timestamp is not None
        is_row = record.workflow_id and (record.decision or record.workflow_name)
        return bool((record.role and record.id and record.parts is not None) or is_event or is_row)

    def unpack(self, record: _Record) -> Iterable[bytes | msgspec.Raw] | None:
        if record.parts is None and record.id:  # a row of the table in which messages are stored
            stored = text_of(record.message) or text_of(record.content)
            if stored and stored.startswith("{"):
                return [stored.encode()]
        return record.results

    def read(self, record: _Record) -> Iterable[Action]:
        if record.toolInvocations:
            raise NotUnderstood("its calls are in toolInvocations, as version 4 of the AI SDK wrote them")
        if record.parts is not None and record.id:
            return self._read_message(str(record.id), record.parts, record.content)
        if record.type and record.payload is not None:
            self._read_event(record, record.payload)
        elif record.workflow_id and record.decision:
            if record.decision not in ("approved", "rejected"):
                raise Rejected("its decision is neither approved nor rejected")
            approved = record.decision == "approved"
            answer = _Answer(_time(record.decided_at), approved, None, record.decided_by, record.reason)
            self._audit_rows[record.workflow_id].add(answer)
        elif record.workflow_id and record.workflow_name:
            known = self._workflows.get(record.workflow_id)
            if not (known and known.status in _WORKFLOW_STATES):
                self._workflows[record.workflow_id] = record
        else:
            raise Rejected("it is not a chat message, an observability event or a workflow row")
        return ()

    def finish(self) -> Iterator[Action]:
        for call_id, parts in self._gated.items():
            answers = list(self._answers.pop(call_id, ()))
            # Some providers use a call id again, and an event does not name its message.
            is_clear = len(answers) == 1 and len({part.action.key for part in parts}) == 1
            parts[0].action.records += len(answers) if is_clear else 0
            for action, gate, state in parts:
                yield _settle(action, gate, state, answers[0] if is_clear else None)
        for call_id, unmatched in self._answers.items():
            yield Action(f"answer/{call_id}", None, "waiting", records=len(unmatched))
        for call_id, tool in self._reported.items():
            if not self.strays.knows(call_id):
                yield Action(f"result/{call_id}", tool, "waiting")  # for the message that holds the call
        for workflow_id in self._audit_rows | self._workflow_events:
            yield from self._workflow_actions(workflow_id)

    def _read_message(self, message_id: str, parts: list[_Part], content: object) -> list[Action]:
        calls = [part for part in parts if _is_call(part)]
        if not calls:
            self.pass_over()
            return []
        if isinstance(content, list):
            self.strays.search(msgspec.json.encode(content), self.place, records=0)
        records = 1  # the message counts toward its first call
        if odd := [part for part in calls if not part.toolCallId or part.state not in _STATES]:
            self.summary.cannot_understand(
                self.place, f"its {odd[0].type} part lacks a toolCallId or a known state"
            )
            calls, records = [part for part in calls if part.toolCallId and part.state in _STATES], 0
        generated = _GENERATED_ID.match(message_id)
        time = _time(int(generated[1])) if generated else None
        ready, uses = [], defaultdict[str | None, dict[object, int]](dict)
        for part in calls:
            # Some providers number their calls afresh in each step. An equal part is a copy.
            alike = uses[part.toolCallId]
            repeat = alike.setdefault((part.type, part.toolName, bytes(part.input)), len(alike))
            action = Action(
                f"{message_id}/{part.toolCallId}" + (f"/{repeat + 1}" if repeat else ""),
                part.toolName or (None if part.type == "dynamic-tool" else part.type.removeprefix("tool-")),
                "running" if part.preliminary else _STATES[part.state],
                time,
                json_text(part.input),
                inferred=("execution.completed_at",),
                records=records,
            )
            records, gate = 0, part.approval
            self.strays.add_known(part.toolCallId, action.tool)
            if action.status == "success" and reports_error(str(part.output, "utf-8", "replace")):
                action.status = "failure"
            answer = _OLD_ANSWERS.get(bytes(part.output)) if len(part.output) < 20 else None
            if not gate and answer is not None:
                gate, action.status = _Gate(approved=answer), "waiting"
            if gate or part.state == "output-denied":
                self._gated[part.toolCallId or ""].append(_GatedCall(action, gate or _Gate(), part.state))
            else:
                ready.append(action)
        return ready

    def _read_event(self, event: _Record, payload: dict[str, Any]) -> None:
        actor = "/".join(filter(None, (event.agent, event.name))) or None
        if event.type == "tool:approval":
            call_id, approved = text_of(payload.get("toolCallId")), payload.get("approved")
            if not call_id or not isinstance(approved, bool):
                raise Rejected("this tool:approval event lacks a toolCallId or an answer")
            self._answers[call_id].add(_Answer(_time(event.timestamp), approved, actor))
        elif call_id := text_of(payload.get("toolCallId")):
            self._reported[call_id] = text_of(payload.get("toolName"))
        elif event.type in ("workflow:approved", "workflow:rejected"):
            if not (workflow_id := text_of(payload.get("workflowId"))):
                raise Rejected(f"this {event.type} event lacks a workflowId")
            approved, reason = event.type == "workflow:approved", text_of(payload.get("reason"))
            self._workflow_events[workflow_id].add(
                _Answer(_time(event.timestamp), approved, actor, None, reason)
            )
        else:
            self.pass_over()

    def _workflow_actions(self, workflow_id: str) -> Iterator[Action]:
        """Yields an action for each decision, pairing table rows with events in order of time."""
        rows, events = (
            sorted(
                source.get(workflow_id, ()), key=lambda answer: (answer.time or from_epoch(0), str(answer))
            )
            for source in (self._audit_rows, self._workflow_events)
        )
        workflow, count = self._workflows.get(workflow_id), max(len(rows), len(events))
        for index in range(count):
            sources = [*rows[index : index + 1], *events[index : index + 1]]
            answer, is_last = sources[0], index == count - 1
            action = Action(
                f"workflow/{workflow_id}/{index + 1}",
                workflow.workflow_name if workflow else None,
                "unknown" if answer.approved else "blocked",
                answer.time,
                decision="require-approval",
                actor=sources[-1].actor,
                resource=workflow_id,
                inferred=("policy.decision", "execution.status", "execution.completed_at"),
                records=len(sources) + bool(workflow and is_last),
            )
            if answer.approved:
                action.approval = Approval(answer.approver, answer.time, answer.reason)
                if workflow and is_last:
                    action.status = _WORKFLOW_STATES.get(workflow.status, "running")
                    action.error_code = workflow.error_name
                    # Whole seconds, which can fall just before the approval: hence still inferred.
                    if workflow.completed_at and 0 < workflow.completed_at < _EARLIEST_MILLISECONDS:
                        action.time = from_epoch(workflow.completed_at * 1e6)
            yield action


def _is_call(part: _Part) -> bool:
    return part.type.startswith("tool-") or part.type == "dynamic-tool" or is_call_type(part.type)


def _settle(action: Action, gate: _Gate, state: str | None, answer: _Answer | None) -> Action:
    approved = answer.approved if answer and gate.approved is None else gate.approved
    if approved is None and state in ("output-error", "output-denied"):
        approved = False  # a denial with a message of its own is stored as an error
    if answer:
        action.actor = answer.actor
    if approved is None:
        return action
    if gate.isAutomatic:
        action.decision = "allow" if approved else "deny"
    else:
        action.decision = "require-approval"
        action.infer("policy.decision")
    time = answer.time if answer and answer.approved == approved else None
    if approved:
        action.approval = None if gate.isAutomatic else Approval(None, time, gate.reason, gate.id)
        if action.status == "waiting":
            action.status = "running"
        elif action.status == "blocked":  # the server's own check overruled the answer
            action.decision = "deny"
    elif action.status != "success":
        action.status, action.time = "blocked", time or action.time
        if state != "output-denied":
            action.infer("execution.status")
    return action


def _time(milliseconds: float | None) -> datetime | None:
    if milliseconds and 0 < milliseconds < _EARLIEST_MILLISECONDS:
        raise Rejected(f"the time {milliseconds:.0f} looks like seconds, and must be in milliseconds")
    return None if milliseconds is None else from_epoch(milliseconds * 1000)
