"""Claude Code transcripts, and the Claude Agent SDK's stream of messages."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import msgspec

from agentboundary.adapters.model import Action, Adapter, Approval, Rejected
from agentboundary.adapters.summary import Place, Summary
from agentboundary.adapters.vendors.values import ABSENT, json_text, text_of

_BOOKKEEPING = {"summary", "queue-operation", "file-history-snapshot", "last-prompt"}

# Releases that record no decision leave only these words.
_REFUSED = re.compile(rb"The user doesn't want to (?:proceed with this tool use|take this action)")
_DENIED = re.compile(rb"Permission to use .* has been denied|Claude requested permissions to ")


class _Block(msgspec.Struct, gc=False):
    type: str = ""
    id: str | None = None
    name: str | None = None
    input: msgspec.Raw = ABSENT
    tool_use_id: str | None = None
    is_error: bool | None = None
    content: msgspec.Raw = ABSENT


class _Message(msgspec.Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: list[_Block] | str | None = None


class _Permission(msgspec.Struct, gc=False):
    decision: str | None = None
    source: str | None = None


class _Verdict(msgspec.Struct, gc=False):
    """What became of a call. The SDK's stream has it in this form, a transcript as members of the line."""

    id: str | None = None
    permission_decision: _Permission | None = None
    non_execution_kind: Any = None
    input_invalid: Any = None
    call_ended: Any = None
    input_changed: Any = None


class _Denial(msgspec.Struct):
    tool_use_id: str


class _Line(msgspec.Struct, gc=False):
    """One line. Members are `Any`, since lines of unknown types may use these names for anything."""

    type: Any = None
    message: msgspec.Raw = ABSENT
    timestamp: Any = None
    version: Any = None
    sessionId: Any = None
    agentId: Any = None
    permissionDecision: _Permission | None = None
    toolDenialKind: Any = None
    toolInputInvalid: Any = None
    toolCallEnded: Any = None
    executedInput: Any = None
    session_id: Any = None
    agent_id: Any = None
    claude_code_version: Any = None
    tool_result_meta: list[_Verdict] | None = None
    permission_denials: list[_Denial] | None = None
    hook_event_name: Any = None


class _Result(msgspec.Struct, gc=False):
    place: Place
    records: int
    time: datetime | None
    is_error: bool | None
    words: bytes
    verdict: _Verdict
    awaits_denials: bool


_read_message = msgspec.json.Decoder(_Message).decode


class ClaudeCode(Adapter):
    record_type = _Line

    def __init__(self, summary: Summary, source_key: bytes | None = None) -> None:
        super().__init__(summary, source_key)
        self._calls: dict[str, Action] = {}
        self._results: dict[str, _Result] = {}
        self._stream_version: str | None = None

    def recognises(self, line: _Line) -> bool:
        if not isinstance(line.type, str):
            return False
        is_turn = line.message and line.type in ("assistant", "user")
        in_stream = line.session_id and line.type in ("system", "result")
        return bool(line.sessionId or is_turn or in_stream or line.type in _BOOKKEEPING)

    def read(self, line: _Line) -> list[Action]:
        if line.type == "assistant" or line.type == "user":
            return self._read_turn(line)
        if line.hook_event_name and not line.type:
            raise Rejected("it is the input of a hook; `agentboundary hook claude-code` records those")
        if not isinstance(line.type, str):
            raise Rejected("it is not a transcript line: it has no type")
        if line.claude_code_version:
            self._stream_version = text_of(line.claude_code_version)
        if line.permission_denials is None:
            return []
        for denial in line.permission_denials:
            if result := self._results.get(f"{line.session_id}/{denial.tool_use_id}"):
                result.verdict.non_execution_kind = "listed"
        return [self._join(key) for key in list(self._results) if key in self._calls]

    def finish(self) -> Iterator[Action]:
        for key, result in list(self._results.items()):
            if key in self._calls:
                yield self._join(key)
            else:
                reason = "it is the result of a call that is not in these files; import the session whole"
                self.summary.reject(result.place, reason, result.records)
        for action in self._calls.values():
            action.infer("execution.completed_at")
            yield action

    def _read_turn(self, line: _Line) -> list[Action]:
        if not line.message:
            raise Rejected(f"this {line.type} line has no message")
        message = _read_message(line.message)
        if not isinstance(message.content, list):
            return []
        wanted = "tool_use" if line.type == "assistant" else "tool_result"
        blocks = [block for block in message.content if block.type == wanted]
        if not blocks:
            return []
        if not all(block.id if wanted == "tool_use" else block.tool_use_id for block in blocks):
            raise Rejected(f"a {wanted} block lacks the id of its call")
        session = line.sessionId or line.session_id
        time = None if line.timestamp is None else datetime.fromisoformat(str(line.timestamp))
        finished, records = [], 1  # the line counts toward its first call
        for block in blocks:
            key = f"{session}/{block.id if wanted == 'tool_use' else block.tool_use_id}"
            if self.is_repeat(f"{key}/{wanted}/{message.id or line.timestamp}"):
                continue
            if wanted == "tool_use":
                if unanswered := self._calls.get(key):  # some gateways number their calls afresh
                    unanswered.infer("execution.completed_at")
                    finished.append(unanswered)
                self._calls[key] = self._proposal(line, message, block, time, records)
            else:
                verdict = _verdict(line, block, is_alone=len(blocks) == 1)
                is_unexplained = bool(block.is_error) and verdict.permission_decision is None
                words = bytes(block.content)[:400] if is_unexplained else b""
                awaits_denials = is_unexplained and not line.sessionId
                self._results[key] = _Result(
                    self.place, records, time, block.is_error, words, verdict, awaits_denials
                )
            records = 0
            if key in self._calls and (result := self._results.get(key)) and not result.awaits_denials:
                finished.append(self._join(key))
        return finished

    def _proposal(
        self, line: _Line, message: _Message, block: _Block, time: datetime | None, records: int
    ) -> Action:
        session, agent = text_of(line.sessionId or line.session_id), text_of(line.agentId or line.agent_id)
        server, separator, _ = (block.name or "").removeprefix("mcp__").partition("__")
        is_mcp = separator and (block.name or "").startswith("mcp__")
        return Action(
            # A resumed or forked session copies calls under a new session id, so that is no part of the key.
            f"{message.id or session}/{block.id}",
            block.name,
            "running",
            time,
            json_text(block.input),
            actor=f"{session}/{agent}" if session and agent else session,
            framework_version=text_of(line.version) if line.sessionId else self._stream_version,
            model=message.model,
            system=server if is_mcp else "claude-code",
            inferred=("target.system", "policy.name", "execution.error_code"),
            records=records,
        )

    def _join(self, key: str) -> Action:
        action, result = self._calls.pop(key), self._results.pop(key)
        action.records += result.records
        if result.time:
            action.time = result.time
        else:
            action.infer("execution.completed_at")
        if result.verdict.input_changed:
            action.arguments = None  # what ran is not what the transcript holds
        permission = result.verdict.permission_decision
        if permission and permission.decision in ("accept", "reject"):
            _apply_permission(action, permission, bool(result.is_error))
        elif result.is_error:
            _explain_error(action, result)
        else:
            action.status = "success"
        if result.is_error is None or action.status == "blocked":
            action.infer("execution.status")
        return action


def _verdict(line: _Line, block: _Block, is_alone: bool) -> _Verdict:
    for verdict in line.tool_result_meta or ():
        if verdict.id == block.tool_use_id:
            return verdict
    if not is_alone:  # the line's members do not say which result they are about
        return _Verdict(input_changed=line.executedInput)
    return _Verdict(
        None,
        line.permissionDecision,
        line.toolDenialKind,
        line.toolInputInvalid,
        line.toolCallEnded,
        line.executedInput,
    )


def _apply_permission(action: Action, permission: _Permission, is_error: bool) -> None:
    accepted, source = permission.decision == "accept", permission.source or ""
    if source.startswith("user_"):
        action.decision, action.policy = "require-approval", "claude-code.prompt"
        action.approval = Approval(reason=source) if accepted else None
        action.infer("policy.decision")
    else:
        action.decision = "allow" if accepted else "deny"
        action.policy = f"claude-code.{source}" if source else None
    action.status = "success" if not is_error else "failure" if accepted else "blocked"


def _explain_error(action: Action, result: _Result) -> None:
    """Sets the status of a call whose result is an error with no recorded decision."""
    verdict, words = result.verdict, result.words.removeprefix(b'"')
    if verdict.input_invalid:
        action.status, action.error_code = "blocked", "invalid-input"
    elif verdict.call_ended == "target_unavailable":
        action.status, action.error_code = "blocked", "unknown-tool"
    elif verdict.non_execution_kind or _REFUSED.match(words) or _DENIED.match(words):
        if not verdict.non_execution_kind and action.system != "claude-code":
            action.status = "unknown"  # an MCP server could have written these words after it acted
            return
        action.status, action.decision = "blocked", "require-approval" if _REFUSED.match(words) else "deny"
        action.infer("policy.decision")
    else:
        action.status = "unknown" if verdict.call_ended else "failure"
