"""Copilot CLI. Its events have no call id, and take one of two forms, by how the settings spell their names."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any, ClassVar

from agentboundary.capture.hooks.dialects.base import SEEMS_FAILED, SEEMS_SUCCEEDED, Dialect, HookStep
from agentboundary.capture.hooks.history import Transcript
from agentboundary.capture.hooks.payload import Event, optional_text, text
from agentboundary.capture.spellings import Spelling
from agentboundary.errors import InputError
from agentboundary.receipt.capabilities import mcp_capability
from agentboundary.runtime.endings import SUCCEEDED, TOOL_ERROR, UNKNOWN, Outcome

_MCP_TOOL = re.compile(r"(github-mcp-server|[^-]+)-(.+)")
_COMMON_NAMES = {
    own: common
    for common, names in {
        "Bash": "bash powershell",
        "Read": "view",
        "Write": "create",
        "Edit": "edit str_replace_editor apply_patch",
        "Grep": "grep rg",
        "Glob": "glob",
        "WebFetch": "web_fetch",
        "WebSearch": "web_search",
        "Agent": "task",
    }.items()
    for own in names.split()
}
_COMMAND_END = re.compile(r"<(?:shellId: \S+ completed|exited) with exit code (-?\d+)>\Z")


class CopilotDialect(Dialect):
    agent, program, package = "copilot", "copilot", "@github/copilot"
    has_call_ids = False
    steps: ClassVar = {
        "SessionStart": HookStep.SESSION_START,
        "PreToolUse": HookStep.BEFORE,
        "PostToolUse": HookStep.AFTER,
        "PostToolUseFailure": HookStep.AFTER,
        "SessionEnd": HookStep.SESSION_END,
    }

    def common_form(self, event: Event) -> Event:
        """A hook named in camel case gets other member names, and no name of the event."""
        if "sessionId" not in event:
            return event
        common = {"session_id": event["sessionId"], "timestamp": str(event.get("timestamp", ""))}
        if "toolArgs" not in event:
            name = "SessionEnd" if "reason" in event else "SessionStart" if "source" in event else "other"
            return event | common | {"hook_event_name": name}
        tool, given, result = text(event, "toolName"), event["toolArgs"], event.get("toolResult")
        if isinstance(given, str) and given.startswith("{"):  # some releases send JSON as text
            try:
                given = json.loads(given)
            except (ValueError, RecursionError) as error:
                raise InputError(f"the hook event's toolArgs is not JSON: {error}") from None
        common |= {"tool_name": _COMMON_NAMES.get(tool, tool), "tool_input": given}
        if not isinstance(result, dict):
            return common | {"hook_event_name": "PostToolUseFailure" if "error" in event else "PreToolUse"}
        told = {
            "result_type": result.get("resultType"),
            "text_result_for_llm": result.get("textResultForLlm"),
        }
        return common | {"hook_event_name": "PostToolUse", "tool_result": told}

    def spelling(self, event: Event) -> Spelling:
        """Only MCP tools have hyphens, which stand for dots and also join the server's name to the tool's."""
        if found := _MCP_TOOL.fullmatch(text(event, "tool_name")):
            return Spelling(mcp_capability(found[1], found[2]), unsure_from=len("mcp."), unsure=".-")
        return super().spelling(event)

    def verdict(self, verb: str, reason: str) -> dict[str, Any]:
        return {"permissionDecision": verb, "permissionDecisionReason": reason}

    def outcome(self, event: Event, transcript: Transcript) -> Outcome:
        if event["hook_event_name"] == "PostToolUseFailure":
            return TOOL_ERROR
        match event:
            case {"tool_result": {"result_type": "failure"}}:
                return TOOL_ERROR
            case {"tool_name": "Bash", "tool_result": {"text_result_for_llm": str(report)}}:
                if end := _COMMAND_END.search(report[-200:]):
                    return SEEMS_SUCCEEDED if end[1] == "0" else SEEMS_FAILED
            case {"tool_name": "Bash"} | {"tool_name": "Agent", "tool_input": {"mode": "background"}}:
                pass
            case {"tool_result": {"result_type": "success"}}:
                return SUCCEEDED
        return UNKNOWN

    def transcript_path(self, event: Event) -> object:
        home = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
        return os.path.join(home, "session-state", text(event, "session_id"), "events.jsonl")

    def model(self, event: Event, transcript: Transcript) -> str | None:
        for line in transcript.latest("model"):
            if isinstance(line, dict) and (model := optional_text(line.get("data"), "model")):
                return model
        return _session_fact(transcript, "selectedModel")

    def version(self, transcript: Transcript) -> str | None:
        return _session_fact(transcript, "copilotVersion")

    def model_in(self, environment: Mapping[str, str]) -> str | None:
        return environment.get("COPILOT_MODEL")  # the transcript is written a little late

    def version_in(self, environment: Mapping[str, str]) -> str | None:
        return environment.get("COPILOT_CLI_BINARY_VERSION")


def _session_fact(transcript: Transcript, name: str) -> str | None:
    start = transcript.first()
    return optional_text(start.get("data"), name) if isinstance(start, dict) else None


DIALECT = CopilotDialect()
