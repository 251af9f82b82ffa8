"""Gemini CLI's session logs. A message is written again whenever one of its calls moves on."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from agentboundary.adapters.joins import JoinTable, Recent
from agentboundary.adapters.model import Action, Adapter, NotUnderstood, Rejected
from agentboundary.adapters.stray_calls import is_call_type
from agentboundary.adapters.summary import Summary
from agentboundary.adapters.vendors.sessions import agent_home, end_as, left_open
from agentboundary.adapters.vendors.values import ABSENT, json_text, read_time, text_of
from agentboundary.agent_results import GEMINI_ERRORS, Ending, gemini_report_ending

_MESSAGES = (None, "user", "gemini")
_ENDED = ("success", "error", "cancelled")
_UNDER_WAY = ("validating", "scheduled", "awaiting_approval", "executing")


class _Function(msgspec.Struct, gc=False):
    response: dict[str, Any] = {}


class _Part(msgspec.Struct, gc=False):
    functionResponse: _Function | None = None


_Parts = list[_Part | str] | _Part | str | None


class _Call(msgspec.Struct, gc=False):
    id: str | None = None
    name: str | None = None
    args: msgspec.Raw = ABSENT
    status: str | None = None
    timestamp: str | None = None
    result: _Parts = None


class _Record(msgspec.Struct, gc=False):
    """A session's header, a message, or a change to either. Earlier releases put the messages in the header."""

    sessionId: str | None = None
    projectHash: str | None = None
    kind: str | None = None
    messages: list[msgspec.Raw] | None = None
    id: str | None = None
    type: str | None = None
    model: str | None = None
    toolCalls: list[_Call] | None = None
    update: "_Record | None" = msgspec.field(name="$set", default=None)
    patch: msgspec.Raw = msgspec.field(name="$patch", default=ABSENT)
    rewind: Any = msgspec.field(name="$rewindTo", default=None)


class GeminiCli(Adapter):
    record_type = _Record
    side_files = ("logs.json", "checkpoint-*.json", "checkpoints/*", "tool-outputs/*", "tool-outputs/*/*")

    def __init__(self, summary: Summary, source_key: bytes | None = None) -> None:
        super().__init__(summary, source_key)
        self._session: str | None = None
        self._actor: str | None = None
        self._open: dict[str, tuple[Action, str]] = {}
        self._ended: JoinTable[bool] = JoinTable(bool)
        self._first_uses: Recent[str, tuple[str | None, str | None]] = Recent()
        """The message and the time at which each id was first listed."""

    @classmethod
    def own_folders(cls) -> list[Path]:
        projects = agent_home("GEMINI_CLI_HOME", "") / ".gemini/tmp"
        return sorted(projects.glob("*/chats")) or [projects]

    def recognises(self, record: _Record) -> bool:
        return bool((record.sessionId and record.projectHash) or (record.id and record.type == "gemini"))

    def unpack(self, record: _Record) -> list[msgspec.Raw] | None:
        if record.sessionId and record.projectHash:
            # A subagent's log lies in a folder that is named after the session which started it.
            parent = Path(self.place.file).parent.name if record.kind == "subagent" else ""
            self._session = self.strays.scope = record.sessionId
            self._actor = f"{parent}/{self._session}" if len(parent) == len(self._session) else self._session
        return (record.update or record).messages or None

    def read(self, record: _Record) -> list[Action]:
        if not (record.type or record.sessionId or record.update or record.patch or record.rewind):
            raise Rejected("it is not a line of a session log: it has no type")
        if record.toolCalls:
            return self._read_calls(record.toolCalls, record)
        if record.type not in _MESSAGES and is_call_type(record.type or ""):
            raise NotUnderstood(f"it is a line of the unknown type {record.type}")
        self.pass_over()
        return []

    def _read_calls(self, calls: list[_Call], record: _Record) -> list[Action]:
        scope = self._session or record.id
        if not all(call.id and call.status in _ENDED + _UNDER_WAY for call in calls):
            self.summary.cannot_understand(self.place, "a call in it lacks an id or a known status")
            calls, records = [call for call in calls if call.id and call.status in _ENDED], 0
        else:
            records = 1  # the message counts toward its first call
        keys = [(call, self._key(scope, call, record)) for call in calls]
        actions = [(call, self._action(key, call, record)) for call, key in keys if not self._ended.near(key)]
        finished = []
        for call, action in actions:
            self.strays.add_known(call.id, call.name)
            earlier = self._open.pop(action.key, None)
            action.records, records = records + (earlier[0].records if earlier else 0), 0
            if call.status in _ENDED:
                _conclude(action, call)
                self._ended.add(action.key, True)
                finished.append(action)
            else:
                self._open[action.key] = action, self.place.file
        return finished

    def finish(self) -> Iterator[Action]:
        return (left_open(*call) for call in self._open.values())

    def _key(self, scope: str | None, call: _Call, message: _Record) -> str:
        """Names a call. Some gateways number their calls afresh, so a later message may use an id again."""
        first = self._first_uses.get(key := f"{scope}/{call.id}")
        if first is None:
            self._first_uses[key] = message.id, call.timestamp
        elif first[0] != message.id and first[1] != call.timestamp:
            return f"{scope}/{message.id}/{call.id}"
        return key

    def _action(self, key: str, call: _Call, message: _Record) -> Action:
        return Action(
            key,
            call.name,
            "running",
            read_time(call.timestamp),
            json_text(call.args),
            actor=self._actor,
            model=message.model,
            system=None if _is_mcp(call) else "gemini",
            inferred=("target.system",),
        )


def _listed(parts: _Parts) -> list[_Part]:
    return [part for part in (parts if isinstance(parts, list) else [parts]) if isinstance(part, _Part)]


def _is_mcp(call: _Call) -> bool:
    return (call.name or "").startswith("mcp_") or "__" in (call.name or "")


def _conclude(action: Action, call: _Call) -> None:
    response = next((p.functionResponse.response for p in _listed(call.result) if p.functionResponse), {})
    error = text_of(response.get("error"))
    stated: Ending = (
        "success" if call.status == "success" else "failure" if call.status == "error" else "unknown"
    )
    ending = stated
    if error and (stopped := GEMINI_ERRORS.ending(error)):
        ending = "unknown" if _is_mcp(call) and call.status != "cancelled" else stopped
    elif error and stated == "success":
        ending = "failure"
    elif stated == "success" and call.name == "run_shell_command":  # it says so whatever the exit status
        ending = gemini_report_ending(str(response.get("output")))
        action.infer("execution.status")
    if ending != stated:
        action.infer("execution.status")
    end_as(action, ending)
