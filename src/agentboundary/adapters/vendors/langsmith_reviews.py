"""LangChain's human-in-the-loop reviews.

The question ends one trace. The answer opens another on the same thread, and names no call.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from agentboundary.adapters.joins import JoinTable
from agentboundary.adapters.model import Action, Approval, NotUnderstood
from agentboundary.adapters.summary import Summary
from agentboundary.adapters.vendors.langsmith_runs import Run, parse_run_time, shown
from agentboundary.adapters.vendors.pauses import PausedCalls
from agentboundary.adapters.vendors.values import ABSENT, json_text

MIDDLEWARE = "HumanInTheLoopMiddleware"
_PER_CALL = "GraphInterrupt((Interrupt(value={'type': 'tool_approval'"


class _ToolCall(msgspec.Struct, gc=False):
    id: str | None = None
    name: str | None = None
    args: msgspec.Raw = ABSENT


class _Marks(msgspec.Struct, gc=False):
    lc_data: Any = None


class _Message(msgspec.Struct, gc=False):
    tool_calls: list[_ToolCall] | None = None
    tool_call_id: str | None = None
    additional_kwargs: _Marks | None = None


class _Request(msgspec.Struct):
    tool_call: _ToolCall


class _Resume(msgspec.Struct):
    resume: Any = None


class _State(msgspec.Struct, gc=False):
    """The inputs or outputs of one of the middleware's runs."""

    messages: list[msgspec.Raw] | None = None
    hitl_edited_tool_calls: dict[str, msgspec.Raw] | None = None
    request: _Request | None = None


class _RootInputs(msgspec.Struct):
    input: _Resume | None = None


class _Answer(NamedTuple):
    time: datetime | None
    calls: int
    """How many calls the model proposed at once or, for a resumed trace, how many were answered."""
    kind: str = ""


class CallRef(NamedTuple):
    thread: str
    trace: str
    id: str | None

    @property
    def name(self) -> str:
        return f"{self.thread}/{self.id}"


_read_state = msgspec.json.Decoder(_State).decode
_read_message = msgspec.json.Decoder(_Message).decode
_read_root = msgspec.json.Decoder(_RootInputs).decode


class Reviews:
    def __init__(self) -> None:
        self._paused = PausedCalls()
        self._answers: JoinTable[_Answer] = JoinTable(_Answer)
        self._resumes: JoinTable[_Answer] = JoinTable(_Answer)
        self._asked: JoinTable[bool] = JoinTable(bool)
        self._roots: JoinTable[bool] = JoinTable(bool, max)
        """Whether each trace may be an answer."""

    def read_root(self, run: Run) -> None:
        inputs = shown(run.inputs)
        self._roots.add(run.trace, may_answer := not inputs or b'"resume"' in inputs)
        if not (inputs and may_answer):
            return
        try:
            given = _read_root(inputs).input
        except msgspec.ValidationError:
            return  # the program's own inputs
        if given and given.resume is not None:
            answer = _Answer(parse_run_time(run.start_time), _count_decisions(given.resume))
            self._resumes.add(run.trace, answer)

    def read_step(self, run: Run, thread: str) -> list[tuple[Action, CallRef]]:
        """Returns the calls that were turned down, which have no run of their own."""
        if run.is_paused:
            if not shown(run.inputs):
                raise NotUnderstood(
                    "this review's inputs are hidden, so the calls that it asks about are too"
                )
            records = 1
            for asked in _asked_about(run):
                self.wait(CallRef(thread, run.trace, asked.id), _refusal(run, asked, records))
                records = 0
            return []
        outputs = json_text(run.outputs) or b"{}"
        if (run.name or "").endswith("after_model"):
            state = _read_state(outputs)
            messages, edited = list(map(_read_message, state.messages or ())), state.hitl_edited_tool_calls
            calls = [call for message in messages for call in message.tool_calls or ()]
        else:
            request = _read_state(run.inputs or b"{}").request
            messages, edited, calls = [_read_message(outputs)], None, [request.tool_call] if request else []
        kinds = {message.tool_call_id: _decision(message) for message in messages}
        refused: list[tuple[Action, CallRef]] = []
        for call in calls:
            kind = kinds.get(call.id) or ("edit" if edited and call.id in edited else "")
            answer = _Answer(parse_run_time(run.start_time), len(calls), kind)
            self._answers.add(f"{run.trace}/{call.id}", answer)
            if kind in ("reject", "respond"):
                action = _refusal(run, call, records=0 if refused else 1)
                action.error_code = "answered-by-reviewer" if kind == "respond" else None
                refused.append((action, CallRef(thread, run.trace, call.id)))
        return refused

    def wait(self, call: CallRef, action: Action) -> None:
        action.status = "waiting"
        if action.decision:
            self._asked.add(call.name, True)
        self._paused.pause(call.name, action)

    def is_settled(self, action: Action, call: CallRef) -> bool:
        """Whether no further run can change the call's review: its trace is no answer, or all of it was read."""
        if action.status == "blocked" or self._roots.near(call.trace) is False:
            return True
        answer = self._answers.near(f"{call.trace}/{call.id}")
        return bool(answer and self._resumes.near(call.trace) and self._asked.near(call.name))

    def end(self, action: Action, call: CallRef) -> None:
        self._paused.end(call.name, action, has_id=call.id != action.tool)

    def settle(self, action: Action, call: CallRef) -> None:
        """Adds the review, if there was one, to a call that has ended."""
        answer = self._answers.get(f"{call.trace}/{call.id}") if self._answers else None
        resume = self._resumes.get(call.trace) if self._resumes else None
        if action.status == "blocked" or not (answer or resume):
            return
        was_asked = self._asked.get(call.name)
        if answer and (answer.kind or answer.calls == 1 or (resume and resume.calls == answer.calls)):
            was_asked = True
        if was_asked:
            action.decision, action.policy = "require-approval", MIDDLEWARE
            action.infer("policy.decision", "policy.name", "approval.approved_at")
            if not answer or answer.kind in ("", "edit"):
                time = resume.time if resume else answer and answer.time
                action.approval = Approval(time=time, reason="edited" if answer and answer.kind else None)

    def unanswered(self, summary: Summary) -> Iterator[Action]:
        return self._paused.unfinished(summary)


def is_review(run: Run) -> bool:
    """Whether this run of the middleware asks or answers. Most let a call pass."""
    mark = b'"tool_calls"' if (run.name or "").endswith("after_model") else b"hitl_interrupt_decision"
    return run.is_paused or mark in bytes(run.outputs)


def _asked_about(run: Run) -> list[_ToolCall]:
    """Finds the calls that an interrupt asks about. It is stored as a Python repr, without call ids."""
    error, state = run.error or "", _read_state(json_text(run.inputs) or b"{}")
    if state.request:
        return [state.request.tool_call] if error.startswith(_PER_CALL) else []
    proposals = (_read_message(message).tool_calls for message in reversed(state.messages or ()))
    calls = next(filter(None, proposals), [])
    if len(calls) == 1:
        return calls
    named = [call for call in calls if f"'action_name': {call.name!r}" in error]
    if len(named) == error.count("'action_name': "):
        return named
    # A condition let some calls of a tool through, so only their arguments tell them apart.
    return [c for c in named if f"{c.name!r}, 'args': {msgspec.json.decode(c.args or b'{}')!r}" in error]


def _refusal(run: Run, call: _ToolCall, records: int) -> Action:
    return Action(
        f"{run.trace}/{call.id}",
        call.name,
        "blocked",
        parse_run_time(run.end_time),
        json_text(call.args),
        "require-approval",
        policy=MIDDLEWARE,
        inferred=("policy.decision", "policy.name", "execution.status", "execution.error_code"),
        records=records,
    )


def _decision(message: _Message) -> str | None:
    marks = message.additional_kwargs.lc_data if message.additional_kwargs else None
    decision = marks.get("decision") if isinstance(marks, dict) else None
    return decision if decision in ("reject", "respond") else None


def _count_decisions(resume: Any) -> int:
    decisions = resume.get("decisions") if isinstance(resume, dict) else None
    return len(decisions) if isinstance(decisions, list) else 0
