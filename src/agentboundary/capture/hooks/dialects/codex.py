"""Codex. It runs a call that a hook answers with `ask`, and its events leave out a command's exit status."""

from typing import ClassVar

from agentboundary.agent_results import codex_item_ending, codex_report_ending
from agentboundary.capture.hooks.dialects.base import Dialect, HookStep
from agentboundary.capture.hooks.history import Transcript
from agentboundary.capture.hooks.payload import Event, optional_text, text
from agentboundary.capture.tracker import Fate
from agentboundary.runtime.endings import DENIED_ELSEWHERE, SUCCEEDED, TOOL_ERROR, UNKNOWN, Outcome

_OUTCOMES = {"success": SUCCEEDED, "failure": TOOL_ERROR, "denied": DENIED_ELSEWHERE}


class CodexDialect(Dialect):
    agent, program, package = "codex", "codex", "@openai/codex"
    steps: ClassVar = {
        "SessionStart": HookStep.SESSION_START,
        "PreToolUse": HookStep.BEFORE,
        "PostToolUse": HookStep.AFTER,
        "Stop": HookStep.TURN_END,
        "SessionEnd": HookStep.SESSION_END,
    }

    def outcome(self, event: Event, transcript: Transcript) -> Outcome:
        match event["tool_name"], event.get("tool_response"):
            case "apply_patch", str(report) if ending := codex_report_ending(report):
                return _OUTCOMES.get(ending, UNKNOWN)
            case _, {"content": list(), **result}:
                return TOOL_ERROR if result.get("isError") else SUCCEEDED
            case "Bash", _:
                found = transcript.awaited(lambda: self.fate(text(event, "tool_use_id"), transcript))
            case _:
                found = self.fate(text(event, "tool_use_id"), transcript)
        return found.outcome if found else UNKNOWN

    def fate(self, call_id: str, transcript: Transcript) -> Fate | None:
        for line in transcript.latest(call_id):
            match line:
                case {"payload": {"type": "item_completed", "item": {"id": found, **item}}} if (
                    found == call_id
                ):
                    return Fate(_OUTCOMES.get(codex_item_ending(item), UNKNOWN))
        return None

    def version(self, transcript: Transcript) -> str | None:
        match transcript.first():
            case {"payload": session}:
                return optional_text(session, "cli_version")
        return None


DIALECT = CodexDialect()
