"""Codex's session logs. A call, the event that ends it and the output for the model each have a line."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from agentboundary.adapters.joins import Recent
from agentboundary.adapters.model import Action, Adapter, NotUnderstood, Rejected, Time
from agentboundary.adapters.summary import Place, Summary
from agentboundary.adapters.vendors.sessions import agent_home, end_as, left_open
from agentboundary.adapters.vendors.tool_results import decode_object
from agentboundary.adapters.vendors.values import is_unique_id, read_time, text_of
from agentboundary.agent_results import CODEX_MESSAGES, Ending, codex_item_ending, codex_report_ending

_LINES = ("session_meta", "response_item", "event_msg", "turn_context")
_CALLS = {"function_call", "custom_tool_call", "local_shell_call", "tool_search_call"}
_HOSTED_CALLS = {"web_search_call", "image_generation_call"}
_ENDS = {
    **dict.fromkeys(("CommandExecution", "exec_command_end"), "exec_command"),
    **dict.fromkeys(("FileChange", "patch_apply_end"), "apply_patch"),
    **dict.fromkeys(("McpToolCall", "mcp_tool_call_end", "DynamicToolCall"), ""),
}
"""The items and events that end a call, with the tool that each is about."""
_EXEC_CHATTER = ("agent_message", "assistant_message", "reasoning", "error")
_EXEC_STREAM = (
    "it is a call in the output of `codex exec --json`, which has no call ids or times; "
    "import the session's log, which `--from codex` finds when no path is given"
)
_PROCESS = re.compile(r"\nProcess running with session ID (\d+)\n")

_Members = dict[str, Any]


class _Item(msgspec.Struct, gc=False):
    """A line or its payload. Early releases wrote payloads as lines. Most members differ by type."""

    type: Any = None
    timestamp: Any = None
    payload: msgspec.Raw = msgspec.Raw()
    record_type: Any = None
    id: Any = None
    call_id: Any = None
    name: Any = None
    namespace: Any = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None
    status: Any = None
    item: Any = None
    instructions: Any = msgspec.UNSET
    session_id: Any = None
    forked_from_id: Any = None
    cli_version: Any = None
    model: Any = None
    turn_id: Any = None
    thread_id: Any = None


class _OpenCall(NamedTuple):
    action: Action
    file: str


_read_payload = msgspec.json.Decoder(_Item).decode


class Codex(Adapter):
    record_type = _Item

    def __init__(self, summary: Summary, source_key: bytes | None = None) -> None:
        super().__init__(summary, source_key)
        self._session = _Item()
        self._actor: str | None = None
        self._model: str | None = None
        self._ancestor: tuple[str, object] | None = None
        """The file being read, and the session whose first line may come next in it as a copy."""
        self._turn: str | None = None
        self._uses: Counter[str] = Counter()
        """How many calls of this turn had each id that is not unique."""
        self._open: dict[str, _OpenCall] = {}
        self._begun: dict[str, Place] = {}
        """Calls that only an event has mentioned so far."""
        self._closed: Recent[str, bool] = Recent()
        self._processes: Recent[str, str] = Recent()
        """The call that started each process which outlived it."""

    @classmethod
    def own_folders(cls) -> list[Path]:
        return [agent_home("CODEX_HOME", ".codex") / name for name in ("sessions", "archived_sessions")]

    def recognises(self, line: _Item) -> bool:
        is_line = line.type in _LINES and line.payload
        starts_exec_stream = line.type == "thread.started" and line.thread_id
        return bool(is_line or starts_exec_stream or _is_early_header(line) or line.record_type == "state")

    def read(self, line: _Item) -> Iterable[Action]:
        if _is_early_header(line):
            self._start_session(line)
            return ()
        if line.record_type:
            return ()
        if not isinstance(line.type, str):
            raise Rejected("it is not a line of a session log: it has no type")
        item = _read_payload(line.payload) if line.payload else line
        if line.type == "session_meta":
            self._start_session(item)
        elif line.type == "turn_context":
            self._model = text_of(item.model)
            if (turn := text_of(item.turn_id)) != self._turn:
                self._turn, self._uses = turn, Counter()
        elif line.type == "event_msg":
            return self._read_event(item, line)
        elif (kind := str(item.type)) in _CALLS or kind in _HOSTED_CALLS:
            return self._read_call(item, line)
        elif kind.endswith("_output") and item.call_id:
            return self._read_output(item, read_time(line.timestamp))
        elif kind.endswith(("_call", "_call_output")) or item.call_id:
            raise NotUnderstood(f"it is a call of the unknown type {kind}")
        elif isinstance(item.item, dict) and item.item.get("type") not in _EXEC_CHATTER:
            raise NotUnderstood(_EXEC_STREAM)
        else:
            self.pass_over()
        return ()

    def finish(self) -> Iterator[Action]:
        for name, place in self._begun.items():
            if name not in self._open:
                self.summary.cannot_understand(place, "it begins a call that is not in the log")
        return (left_open(*call) for call in self._open.values())

    def _start_session(self, meta: _Item) -> None:
        is_copy = meta.id and self._ancestor == (self.place.file, meta.id)
        self._ancestor = self.place.file, meta.forked_from_id
        if is_copy:
            return
        thread, root = text_of(meta.id), text_of(meta.session_id)
        self._session, self._model, self._turn, self._uses = meta, None, None, Counter()
        self._actor = f"{root}/{thread}" if root and root != thread else thread

    def _name(self, call_id: object) -> str:
        return f"{self._actor}/{call_id}"

    def _key(self, call_id: str, item_id: object, line: _Item) -> str:
        """Names a call. A fork copies calls with a new session and new times, so those are the last resort."""
        if is_unique_id(call_id):
            return call_id
        if item_id:
            return f"{item_id}/{call_id}"
        scope = self._turn if self._turn and is_unique_id(self._turn) else self._name(line.timestamp)
        self._uses[key := f"{scope}/{call_id}"] += 1
        return key if self._uses[key] == 1 else f"{self._uses[key]}/{key}"

    def _action(self, call_id: str, item_id: object, tool: str, arguments: Any, line: _Item) -> Action:
        self.strays.add_known(call_id, tool)
        server, separator, _ = tool.removeprefix("mcp__").partition("__")
        return Action(
            self._key(call_id, item_id, line),
            tool or None,
            "running",
            read_time(line.timestamp),
            _arguments(arguments),
            actor=self._actor,
            framework_version=text_of(self._session.cli_version),
            model=self._model,
            system=server if separator and tool.startswith("mcp__") else "codex",
            inferred=("target.system",),
        )

    def _read_call(self, item: _Item, line: _Item) -> list[Action]:
        is_hosted = item.type in _HOSTED_CALLS
        call_id = text_of(item.call_id) or text_of(item.id)
        if not call_id and not is_hosted:
            raise Rejected(f"this {item.type} lacks a call_id")
        tool = text_of(item.name) or item.type.removesuffix("_call")
        if namespace := text_of(item.namespace):
            tool = f"{namespace.removesuffix('__')}__{tool}"
        arguments = item.arguments or item.action or (None if item.input is None else {"input": item.input})
        action = self._action(call_id or tool, item.id, tool, arguments, line)
        if not item.name:
            action.infer("tool.name")
        if is_hosted:
            end_as(action, codex_item_ending({"status": item.status}))
            return [action]
        earlier = self._open.get(name := self._name(call_id))
        if earlier and earlier.action.key == action.key:
            return []
        self._open[name] = _OpenCall(action, self.place.file)
        if earlier:  # some gateways number their calls afresh, so nothing can answer it any more
            earlier.action.status = "unknown"
        return [left_open(*earlier)] if earlier else []

    def _read_event(self, event: _Item, line: _Item) -> list[Action]:
        if event.type == "item_completed" and isinstance(event.item, dict):
            end, call_id = event.item, event.item.get("id")
        elif str(event.type) in _ENDS:
            end, call_id = decode_object(bytes(line.payload)), event.call_id
        else:
            if event.call_id and str(event.type).endswith("_begin"):
                self._begun[self._name(event.call_id)] = self.place
            else:
                self._begun.pop(self._name(event.call_id), None)
                self.pass_over()
            return []
        kind, name = str(end.get("type")), self._name(call_id)
        self._begun.pop(name, None)
        if name in self._open:
            ending = _event_ending(end)
            if ending == "unknown":  # the output may say more
                self._open[name].action.records += 1
                return []
            return [self._close(name, ending, read_time(line.timestamp))]
        if self._closed.get(name):
            self.summary.imported += 1
        elif kind in _ENDS and isinstance(call_id, str):
            return [self._inner_call(call_id, end, line)]
        elif kind in _ENDS or kind.endswith("Call"):
            raise NotUnderstood(f"this {kind} ends a call that is not in the log")
        else:
            self.pass_over()
        return []

    def _inner_call(self, call_id: str, end: _Members, line: _Item) -> Action:
        """Reads a call that has only its end: a script's, or a command that the user typed."""
        tool = _ENDS[end["type"]]
        arguments: Any
        if tool:
            arguments = {name: end[name] for name in ("command", "cwd", "changes") if name in end}
        else:
            invocation = end["invocation"] if isinstance(end.get("invocation"), dict) else end
            server, arguments = invocation.get("server"), invocation.get("arguments")
            tool = (f"mcp__{server}__" if server else "") + str(invocation.get("tool", ""))
        action = self._action(call_id, None, tool, arguments, line)
        action.infer("tool.name", "arguments_hash")
        if end.get("source") == "user_shell":
            action.actor_type = "human"
        end_as(action, _event_ending(end))
        self._closed[self._name(call_id)] = True
        return action

    def _read_output(self, item: _Item, time: Time | None) -> list[Action]:
        name = self._name(item.call_id)
        if name not in self._open:
            if not self._closed.get(name):
                raise Rejected(
                    "it is the output of a call that is not in these files; import the session whole"
                )
            self.summary.imported += 1
            return []
        action, text = self._open[name].action, _output_text(item.output)
        ending = _output_ending(text) if action.system == "codex" else "unknown"
        if item.type == "tool_search_output":
            ending = codex_item_ending({"status": item.status})
        finished = []
        if action.tool == "write_stdin" and codex_report_ending(text):
            # The report is about the process. The call that started it ends when the process does.
            starter = self._processes.get(self._name(decode_object(action.arguments).get("session_id")))
            if starter in self._open and ending != "running":
                finished.append(self._close(starter, ending, time, records=0))
            ending = "success"
        if ending != "running":
            finished.append(self._close(name, ending, time))
        elif process := _PROCESS.search(text):
            self._processes[self._name(process[1])] = name
            action.records += 1
        for closed in finished:
            closed.infer("execution.status")
        return finished

    def _close(self, name: str, ending: Ending, time: Time | None, records: int = 1) -> Action:
        action = self._open.pop(name).action
        self._begun.pop(name, None)
        self._closed[name] = True
        action.time, action.records = time, action.records + records
        end_as(action, ending)
        return action


def _is_early_header(line: _Item) -> bool:
    return line.type is None and line.instructions is not msgspec.UNSET and bool(line.id and line.timestamp)


def _arguments(value: Any) -> bytes | None:
    if isinstance(value, str):
        return value.encode()
    return None if value is None else msgspec.json.encode(value)


def _event_ending(end: _Members) -> Ending:
    match end:
        case {"result": {"Ok": {"isError": True}} | {"isError": True}}:
            return "failure"
        case {"result": {"Ok": _}}:
            return "success"
        case {"status": _}:
            return codex_item_ending(end)
        case {"exit_code": int(code)}:
            return "failure" if code else "success"
        case {"success": bool(worked)}:
            return "success" if worked else "failure"
    return "unknown"


def _output_text(output: Any) -> str:
    match output:
        case str(text) | [{"text": str(text)}, *_] | {"content": str(text)}:
            return text
    return ""


def _output_ending(text: str) -> Ending:
    if text.startswith('{"output":'):
        match decode_object(text):
            case {"metadata": {"exit_code": int(code)}}:
                return "failure" if code else "success"
    return codex_report_ending(text) or CODEX_MESSAGES.ending(text[:2000]) or "unknown"
