"""Claude Code."""

import json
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
        """A managed hook hears of a call as the model wrote it, and again as the tool has parsed it.

        Parsing adds defaults, drops empty members, reads numbers and flags from text, and resolves a path.
        """
        tool, folder = event["tool_name"], str(event.get("cwd", ""))
        if tool.startswith("mcp__") or not (isinstance(given, dict) and isinstance(earlier, dict)):
            return False
        written, parsed = (given, earlier) if event["hook_event_name"] == "PostToolUse" else (earlier, given)
        return all(
            _is_parsed_as(name, value, parsed[name], folder) if name in parsed else value in ("", None)
            for name, value in written.items()
            if name not in _FILLED_IN.get(tool, ())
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


def _is_parsed_as(name: str, written: object, parsed: object, folder: str) -> bool:
    if written == parsed or not isinstance(written, str):
        return written == parsed
    written = written.strip()
    if not isinstance(parsed, str):
        return written == json.dumps(parsed)
    if name not in ("file_path", "notebook_path", "path"):
        return False
    if written.startswith("~/"):  # no event names the home folder
        return parsed.endswith(f"/{normpath(written[2:])}")
    return normpath(join(folder, written)) == parsed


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
