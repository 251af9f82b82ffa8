"""Claude Code."""

import re
from collections.abc import Mapping
from posixpath import join, normpath
from typing import Any, ClassVar

from agentboundary.agent_results import CLAUDE_CODE_ERRORS, claude_code_ending
from agentboundary.capture.hooks.dialects.base import SEEMS_FAILED, SEEMS_SUCCEEDED, Dialect, HookStep
from agentboundary.capture.hooks.history import Transcript
from agentboundary.capture.hooks.payload import Event, optional_text
from agentboundary.capture.spellings import Spelling
from agentboundary.capture.tracker import Fate
from agentboundary.runtime.endings import DENIED_ELSEWHERE, SUCCEEDED, TOOL_ERROR, UNKNOWN, Outcome, blocked

# In the other modes Claude Code answers its own prompts, so "ask" would be taken for a yes.
_MODES_THAT_PROMPT = ("default", "acceptEdits", "plan")
_FILE_TOOLS = ("Read", "Write", "Edit", "NotebookEdit")
# The members in which Claude Code puts what the person answered.
_FILLED_IN = {"AskUserQuestion": ("answers", "annotations"), "ExitPlanMode": ("plan", "planFilePath")}
_REFUSED = blocked("approval-refused")


class ClaudeCodeDialect(Dialect):
    agent, program, package = "claude-code", "claude", "@anthropic-ai/claude-code"
    steps: ClassVar = {
        "SessionStart": HookStep.SESSION_START,
        "PreToolUse": HookStep.BEFORE,
        "PostToolUse": HookStep.AFTER,
        "PostToolUseFailure": HookStep.AFTER,
        "PermissionDenied": HookStep.REFUSED,
        "PostToolBatch": HookStep.BATCH_END,
        "Stop": HookStep.TURN_END,
        "UserPromptSubmit": HookStep.TURN_END,  # a No at the prompt ends the turn without a Stop
        "SessionEnd": HookStep.SESSION_END,
    }

    def spelling(self, event: Event) -> Spelling:
        match event:
            case {"tool_name": "Monitor", "tool_input": {"ws": _}}:
                return Spelling("claude-code.monitor", also="claude-code.monitor.ws")
        return super().spelling(event)

    def is_restated(self, event: Event, given: Any, earlier: Any) -> bool:
        """A managed hook hears of a call twice: as the model wrote it, and with its path and numbers resolved."""
        if not (isinstance(given, dict) and isinstance(earlier, dict)):
            return False
        tool, folder = event["tool_name"], str(event.get("cwd", ""))
        names = (given.keys() | earlier.keys()).difference(_FILLED_IN.get(tool, ()))
        return all(
            tool in _FILE_TOOLS and _is_same_value(name, given.get(name), earlier.get(name), folder)
            for name in names
            if given.get(name) != earlier.get(name)
        )

    def can_prompt(self, event: Event) -> bool:
        return event.get("permission_mode") in _MODES_THAT_PROMPT

    def outcome(self, event: Event, transcript: Transcript) -> Outcome:
        if event.get("is_interrupt"):
            return UNKNOWN
        if event["hook_event_name"] == "PostToolUseFailure":
            return TOOL_ERROR
        is_over = claude_code_ending(event["tool_name"], event.get("tool_response")) == "success"
        return SUCCEEDED if is_over else UNKNOWN

    def fate(self, call_id: str, transcript: Transcript) -> Fate | None:
        for line in transcript.latest(call_id):
            match line:
                case {"message": {"content": [{"tool_use_id": found} as result]}} if found == call_id:
                    return _fate(line, result)
        return None

    def listed_outcome(self, call: Event) -> Outcome | None:
        words = call.get("tool_response")
        # An MCP server could write these words after it has acted.
        if not isinstance(words, str) or str(call.get("tool_name")).startswith("mcp__"):
            return None
        ending = CLAUDE_CODE_ERRORS.ending(words)
        return _REFUSED if ending == "refused" else DENIED_ELSEWHERE if ending == "denied" else None

    def version(self, transcript: Transcript) -> str | None:
        return next(
            filter(None, (optional_text(line, "version") for line in transcript.latest("version"))), None
        )

    def version_in(self, environment: Mapping[str, str]) -> str | None:
        found = re.match(r"claude-code_(\d+-\d+-\d+)_", environment.get("AI_AGENT", ""))
        return found[1].replace("-", ".") if found else None


def _is_same_value(name: str, one: object, other: object, folder: str) -> bool:
    if name in ("offset", "limit"):
        return str(one) == str(other)
    if not (name in ("file_path", "notebook_path") and isinstance(one, str) and isinstance(other, str)):
        return False
    absolute, written = sorted((one.strip(), other.strip()), key=lambda path: not path.startswith("/"))
    if written.startswith("~/"):  # no event names the home folder
        return absolute.startswith("/") and absolute.endswith(f"/{normpath(written[2:])}")
    return normpath(join(folder, absolute)) == normpath(join(folder, written))


def _fate(line: dict[str, Any], result: dict[str, Any]) -> Fate:
    decision, source = (
        optional_text(line.get("permissionDecision"), name) for name in ("decision", "source")
    )
    by_person = source.startswith("user_") if source else line.get("toolDenialKind") == "user-rejected"
    if decision == "reject" or (decision is None and by_person):
        return Fate(_REFUSED if by_person else DENIED_ELSEWHERE)
    if decision != "accept":
        return Fate(UNKNOWN)
    is_over = claude_code_ending(None, line.get("toolUseResult")) == "success"
    if line.get("toolDenialKind") or line.get("toolCallEnded") or not is_over:
        return Fate(UNKNOWN, by_person)
    return Fate(SEEMS_FAILED if result.get("is_error") else SEEMS_SUCCEEDED, by_person)


DIALECT = ClaudeCodeDialect()
