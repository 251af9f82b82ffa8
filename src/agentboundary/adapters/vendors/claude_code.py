"""Claude Code transcripts, and the Claude Agent SDK's stream of messages."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

import msgspec

from agentboundary.adapters.joins import JoinTable, OverflowList, Recent
from agentboundary.adapters.model import Action, Adapter, Approval, NotUnderstood, Rejected, Status, Time
from agentboundary.adapters.stray_calls import is_call_type
from agentboundary.adapters.summary import Place, Summary
from agentboundary.adapters.vendors.sessions import agent_home, end_as, left_open
from agentboundary.adapters.vendors.values import ABSENT, json_text, read_time, text_of
from agentboundary.agent_results import CLAUDE_CODE_ERRORS, claude_code_ending

_BOOKKEEPING = {"summary", "queue-operation", "file-history-snapshot", "last-prompt"}
_SESSION_LINES = {"system", "attachment", "progress", "pr-link"}
_WORDS_BYTES = 4096
_TEXT_START = re.compile(rb'"|\[\s*\{(?:\s*"type":\s*"text",)?\s*"text":\s*"')
_IN_BACKGROUND = re.compile(
    r"Command (?:running in|was manually) background.*? with ID: (\w+)|Async agent launched"
)
_SERVER_ERROR = re.compile(rb'\{\s*"type":\s*"\w+_error"')
_NOTIFICATION = re.compile(
    r"<task-notification>\s*<task-id>([^<]*)</task-id>\s*(?:<tool-use-id>([^<]*)</tool-use-id>\s*)?"
    r"(?:<[\w-]+>[^<]*</[\w-]+>\s*)*?<status>(\w+)</status>"
)
_TASK_STATUSES: dict[str, Status] = {"completed": "success", "failed": "failure"}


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
    parts: msgspec.Raw = ABSENT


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


class _Response(TypedDict, total=False):
    """The members of a tool's structured response which show that its work is not over."""

    interrupted: Any
    backgroundTaskId: Any
    isAsync: Any
    timeoutMs: Any


class _Attachment(msgspec.Struct, gc=False):
    prompt: Any = None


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
    toolUseResult: _Response | list[msgspec.Raw] | str | float | bool | None = None
    tool_use_result: _Response | list[msgspec.Raw] | str | float | bool | None = None
    # The end of a task in the background
    content: Any = None
    attachment: _Attachment | None = None
    subtype: Any = None
    tool_use_id: Any = None
    status: Any = None
    # A workflow's journal
    key: Any = None
    # A report of progress
    data: msgspec.Raw = ABSENT
    # Qwen Code's lines, which look much the same
    systemPayload: msgspec.Raw = ABSENT


class _Progress(msgspec.Struct, gc=False):
    """Some releases repeat each of a subagent's lines in the transcript of the session that started it."""

    message: _Line | str | None = None
    agentId: Any = None


class _Result(msgspec.Struct, gc=False):
    place: Place
    records: int
    time: Time | None
    is_error: bool | None
    words: str
    response: object
    verdict: _Verdict
    awaits_denials: bool


class _TaskEnd(NamedTuple):
    status: Status
    time: Time | None


_read_message = msgspec.json.Decoder(_Message).decode
_read_progress = msgspec.json.Decoder(_Progress).decode


class ClaudeCode(Adapter):
    record_type = _Line
    side_files = ("*.meta.json", "sessions-index.json", "tool-results/*", "workflows/*.json")

    def __init__(self, summary: Summary, source_key: bytes | None = None) -> None:
        super().__init__(summary, source_key)
        self._calls: dict[str, Action] = {}
        self._results: dict[str, _Result] = {}
        self._stream_version: str | None = None
        self._tasks: dict[str, tuple[Action, str]] = {}
        """The calls that go on in the background and their files, by the id of the call."""
        self._task_calls: Recent[str, str] = Recent()
        self._task_ends: Recent[str, _TaskEnd] = Recent()
        self._files: dict[str, str] = {}
        self._echoes: ClaudeCode | None = None
        """Reads the lines within reports of progress. They count only where the subagent's own are missing."""
        self._echoed: OverflowList[Action] = OverflowList(Action)
        self._subagent_calls: JoinTable[bool] = JoinTable(bool)

    @classmethod
    def own_folders(cls) -> list[Path]:
        return [agent_home("CLAUDE_CONFIG_DIR", ".claude") / "projects"]

    def recognises(self, line: _Line) -> bool:
        if not isinstance(line.type, str) or line.systemPayload:
            return False
        if line.message:
            return line.type in ("assistant", "user") and b'"content"' in bytes(line.message)
        in_transcript = line.sessionId and (line.type in _SESSION_LINES or line.timestamp is None)
        in_stream = line.session_id and line.type in ("system", "result")
        in_journal = line.key and line.agentId
        return bool(in_transcript or in_stream or in_journal or line.type in _BOOKKEEPING)

    def read(self, line: _Line) -> list[Action]:
        if line.type == "assistant" or line.type == "user":
            return self._read_turn(line)
        if line.hook_event_name and not line.type:
            raise Rejected("it is the input of a hook; `agentboundary hook claude-code` records those")
        if not isinstance(line.type, str):
            raise Rejected("it is not a transcript line: it has no type")
        if line.type == "progress" and self._read_echo(line):
            return []
        if is_call_type(line.type):
            raise NotUnderstood(f"it is a line of the unknown type {line.type}")
        self.pass_over()
        if line.claude_code_version:
            self._stream_version = text_of(line.claude_code_version)
        if line.type == "queue-operation" or line.attachment:
            return self._read_notification(line.attachment.prompt if line.attachment else line.content, line)
        if line.subtype == "task_notification":
            return self._end_task(f"{line.session_id}/{line.tool_use_id}", str(line.status), line)
        if line.permission_denials is None:
            return []
        for denial in line.permission_denials:
            if result := self._results.get(f"{line.session_id}/{denial.tool_use_id}"):
                result.verdict.non_execution_kind = "listed"
        return [action for key in list(self._results) if key in self._calls for action in self._join(key)]

    def finish(self) -> Iterator[Action]:
        for key, result in list(self._results.items()):
            if key in self._calls:
                yield from self._join(key)
            else:
                reason = "it is the result of a call that is not in these files; import the session whole"
                self.summary.reject(result.place, reason, result.records)
        yield from (left_open(action, self._files[key]) for key, action in self._calls.items())
        yield from (left_open(*task) for task in self._tasks.values())
        if self._echoes:
            echoed = chain(self._echoed, self._echoes.finish())
            yield from (action for action in echoed if not self._subagent_calls.get(action.key))

    def _read_echo(self, line: _Line) -> bool:
        """Reads the subagent's line in a report of progress. Returns whether there was one with a call."""
        if b'"tool_use' not in (data := bytes(line.data)):
            return False
        progress = _read_progress(data)
        if not isinstance(inner := progress.message, _Line):
            return False
        inner.sessionId, inner.version, inner.agentId = line.sessionId, line.version, progress.agentId
        inner.timestamp = inner.timestamp or line.timestamp
        echoes = self._echoes = self._echoes or ClaudeCode(self.summary)
        echoes.place, echoes.text, echoes.strays = self.place, self.text, self.strays
        for action in echoes.read(inner):
            self._echoed.append(action)
        return True

    def _read_turn(self, line: _Line) -> list[Action]:
        if not line.message:
            raise Rejected(f"this {line.type} line has no message")
        message = _read_message(line.message)
        if message.parts:
            raise Rejected("its message has parts, which Claude Code does not write")
        content = message.content if isinstance(message.content, list) else ()
        # The tools that the API runs itself have blocks such as `server_tool_use`.
        blocks = [block for block in content if block.type.endswith(("tool_use", "tool_result"))]
        if len(blocks) < len(content):
            others = (block.type for block in content if block not in blocks)
            if odd := next(filter(is_call_type, others), None):
                reason = f"it has a block of the unknown type {odd}"
                self.summary.cannot_understand(self.place, reason, records=0 if blocks else 1)
                if not blocks:
                    return []
        if not blocks:
            self.strays.search(line.message, self.place)
            return self._read_notification(message.content, line) if line.type == "user" else []
        if not all(block.id if block.type.endswith("_use") else block.tool_use_id for block in blocks):
            raise Rejected("a block of a tool call lacks the id of its call")
        session, time = line.sessionId or line.session_id, read_time(line.timestamp)
        finished, records = [], 1  # the line counts toward its first call
        for block in blocks:
            is_call = block.type.endswith("_use")
            key = f"{session}/{block.id if is_call else block.tool_use_id}"
            if self.is_repeat(f"{key}/{block.type}/{message.id or line.timestamp}"):
                continue
            if is_call:
                if unanswered := self._calls.get(key):  # some gateways number their calls afresh
                    finished.append(left_open(unanswered, self._files[key]))
                self._calls[key] = self._proposal(line, message, block, time, records)
                self._files[key] = self.place.file
                self.strays.add_known(block.id, block.name)
                if line.agentId:
                    self._subagent_calls.add(self._calls[key].key, True)
            else:
                self._results[key] = _result(
                    line, block, self.place, records, time, is_alone=len(blocks) == 1
                )
            records = 0
            if key in self._calls and (result := self._results.get(key)) and not result.awaits_denials:
                finished += self._join(key)
        return finished

    def _read_notification(self, text: object, line: _Line) -> list[Action]:
        if not (isinstance(text, str) and (found := _NOTIFICATION.match(text))):
            return []
        session, (task, call, status) = line.sessionId or line.session_id, found.groups()
        key = f"{session}/{call}" if call else self._task_calls.get(task)
        return self._end_task(key, status, line) if key else []

    def _end_task(self, key: str, status: str, line: _Line) -> list[Action]:
        if not self._task_ends.get(key):  # the news is written again when the model reads it
            self._task_ends[key] = _TaskEnd(_TASK_STATUSES.get(status, "unknown"), read_time(line.timestamp))
        return self._settle_task(key)

    def _settle_task(self, key: str) -> list[Action]:
        if key not in self._tasks or not (end := self._task_ends.get(key)):
            return []
        action, _ = self._tasks.pop(key)
        action.status, action.time = end.status, end.time or action.time
        action.infer("execution.status", "execution.completed_at")
        return [action]

    def _proposal(
        self, line: _Line, message: _Message, block: _Block, time: Time | None, records: int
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

    def _join(self, key: str) -> list[Action]:
        action, result, file = self._calls.pop(key), self._results.pop(key), self._files.pop(key)
        action.records += result.records
        if result.time:
            action.time = result.time
        else:
            action.infer("execution.completed_at")
        if result.verdict.input_changed:
            action.arguments = None  # what ran is not what the transcript holds
        permission = result.verdict.permission_decision
        if permission and permission.decision in ("accept", "reject"):
            _apply_permission(action, permission, result)
        elif result.is_error:
            _explain_error(action, result)
        else:
            action.status = "success"
        if result.is_error is None or action.status == "blocked":
            action.infer("execution.status")
        if action.status != "success":
            return [action]
        launch = _IN_BACKGROUND.match(result.words) if action.tool in ("Bash", "Agent", "Task") else None
        if action.system == "claude-code":
            end_as(action, "running" if launch else claude_code_ending(action.tool, result.response))
        if action.status == "success" or action.status == "unknown":
            return [action]
        task = result.response.get("backgroundTaskId") if isinstance(result.response, dict) else None
        self._task_calls[str(task or (launch and launch[1]))] = key
        earlier, self._tasks[key] = self._tasks.get(key), (action, file)
        return ([left_open(*earlier)] if earlier else []) + self._settle_task(key)


def _result(
    line: _Line, block: _Block, place: Place, records: int, time: Time | None, is_alone: bool
) -> _Result:
    verdict, response = _verdict(line, block, is_alone), line.toolUseResult or line.tool_use_result
    start = bytes(memoryview(block.content)[:_WORDS_BYTES]) if block.is_error or not response else b""
    is_error = True if block.type != "tool_result" and _SERVER_ERROR.match(start) else block.is_error
    words = start[found.end() :].decode(errors="replace") if (found := _TEXT_START.match(start)) else ""
    awaits_denials = bool(is_error) and verdict.permission_decision is None and not line.sessionId
    return _Result(
        place, records, time, is_error, words, response if is_alone else None, verdict, awaits_denials
    )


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


def _apply_permission(action: Action, permission: _Permission, result: _Result) -> None:
    accepted, source = permission.decision == "accept", permission.source or ""
    if source.startswith("user_"):
        action.decision, action.policy = "require-approval", "claude-code.prompt"
        action.approval = Approval(reason=source) if accepted else None
        action.infer("policy.decision")
    else:
        action.decision = "allow" if accepted else "deny"
        action.policy = f"claude-code.{source}" if source else None
    action.status = "success" if not result.is_error else "failure" if accepted else "blocked"
    if action.status == "failure" and (result.verdict.call_ended or result.verdict.non_execution_kind):
        action.status = "unknown"  # it was cut off


def _explain_error(action: Action, result: _Result) -> None:
    """Sets the status of a call whose result is an error with no recorded decision."""
    verdict, worded = result.verdict, CLAUDE_CODE_ERRORS.ending(result.words)
    if verdict.input_invalid:
        end_as(action, "invalid-input")
    elif verdict.call_ended == "target_unavailable":
        end_as(action, "unknown-tool")
    elif verdict.non_execution_kind:
        end_as(action, worded if worded in ("refused", "unknown") else "denied")
    elif verdict.call_ended or (worded and action.system != "claude-code"):
        action.status = "unknown"  # an MCP server could have written these words after it acted
    else:
        end_as(action, worded or "failure")
