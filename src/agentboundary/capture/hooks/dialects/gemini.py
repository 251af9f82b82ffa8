"""Gemini CLI. Its events have no call id, and a command's exit status is only in the text for the model."""

from collections.abc import Mapping
from typing import Any, ClassVar

from agentboundary.agent_results import gemini_proposed_input, gemini_report_ending
from agentboundary.capture.hooks.dialects.base import SEEMS_FAILED, SEEMS_SUCCEEDED, Dialect, HookStep
from agentboundary.capture.hooks.history import Transcript
from agentboundary.capture.hooks.payload import Event, optional_text, text
from agentboundary.capture.spellings import Spelling
from agentboundary.receipt.capabilities import mcp_capability
from agentboundary.runtime.endings import SUCCEEDED, TOOL_ERROR, UNKNOWN, Outcome

_OUTCOMES = {"success": SEEMS_SUCCEEDED, "failure": SEEMS_FAILED}


class GeminiDialect(Dialect):
    agent, program, package = "gemini", "gemini", "@google/gemini-cli"
    has_call_ids = False
    steps: ClassVar = {
        "SessionStart": HookStep.SESSION_START,
        "BeforeTool": HookStep.BEFORE,
        "AfterTool": HookStep.AFTER,
        "SessionEnd": HookStep.SESSION_END,
    }

    def spelling(self, event: Event) -> Spelling:
        server, tool = self.server(event), optional_text(event.get("mcp_context"), "tool_name")
        return Spelling(mcp_capability(server, tool)) if server and tool else super().spelling(event)

    def server(self, event: Event) -> str | None:
        return optional_text(event.get("mcp_context"), "server_name")

    def verdict(self, verb: str, reason: str) -> dict[str, Any]:
        return {"decision": verb, "reason": reason}

    def is_restated(self, event: Event, given: Any, earlier: Any) -> bool:
        return bool(earlier == gemini_proposed_input(text(event, "tool_name"), given))

    def outcome(self, event: Event, transcript: Transcript) -> Outcome:
        response = event.get("tool_response")
        if not isinstance(response, dict):
            return UNKNOWN
        if response.get("error"):
            return TOOL_ERROR
        if text(event, "tool_name") != "run_shell_command":
            return SUCCEEDED
        return _OUTCOMES.get(gemini_report_ending(str(response.get("llmContent"))), UNKNOWN)

    def model(self, event: Event, transcript: Transcript) -> str | None:
        return next(filter(None, (optional_text(line, "model") for line in transcript.latest("model"))), None)

    def model_in(self, environment: Mapping[str, str]) -> str | None:
        return environment.get("GEMINI_MODEL")


DIALECT = GeminiDialect()
