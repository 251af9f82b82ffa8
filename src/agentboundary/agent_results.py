"""What coding agents' tool results say of how a call ended. Their hooks and their logs hold the same results."""

import re
from collections.abc import Mapping
from typing import Any, Literal

Ending = Literal[
    "success", "failure", "unknown", "running", "denied", "refused", "invalid-input", "unknown-tool"
]
"""A rule or a hook stopped a call that is `denied`, and a person one that is `refused`."""


class KnownMessages:
    """An agent's own messages, known by how they start. An MCP server could write them after it has acted."""

    def __init__(self, *starts: tuple[Ending, str]) -> None:
        self._starts = starts

    def ending(self, message: str) -> Ending | None:
        return next((ending for ending, start in self._starts if re.match(start, message)), None)


CLAUDE_CODE_ERRORS = KnownMessages(
    ("refused", "The user doesn't want to (proceed with this tool use|take this action)"),
    ("denied", "Permission (to use (?s:.*) has been|for this .* (was|has been)) denied"),
    ("denied", "Permission for this action was not settled"),
    ("denied", r"Claude requested permissions to |PreToolUse:\S+ hook |Hook PreToolUse:\S+ denied"),
    ("denied", "This (Bash )?command (requires approval|contains multiple operations)"),
    ("denied", "<tool_use_error>(Blocked: |.* denied by your permission settings)"),
    ("unknown-tool", "<tool_use_error>Error: No such tool available"),
    ("unknown", r"\[Request interrupted|Interrupted by user|<tool_use_error>(Sibling|Cancelled|.*Streaming)"),
    ("failure", "<tool_use_error>Error calling tool"),
    ("invalid-input", "<tool_use_error>"),
)
CODEX_MESSAGES = KnownMessages(
    ("denied", "(Command|Tool call) blocked by PreToolUse hook|approval policy is .*; reject command"),
    ("refused", r"(exec command|patch) rejected by user|\w+ failed.*Rejected\(\\?\"rejected by user"),
    ("denied", r"patch rejected: |\w+ failed.*Rejected\("),
    ("invalid-input", "failed to parse function arguments|apply_patch verification failed"),
    ("unknown-tool", "unsupported (custom tool )?call: "),
    ("success", "Plan updated$|Script completed\n"),
    ("failure", r"Script failed\n|(exec_command|write_stdin) failed|execution error: "),
)
GEMINI_ERRORS = KnownMessages(
    ("refused", r"\[Operation Cancelled\] Reason: User (denied execution|did not allow)"),
    (
        "denied",
        r'Tool execution (blocked: |(for ".*" )?denied by policy|for ".*" requires user confirmation)',
    ),
    ("unknown", "Agent execution stopped by hook: |Tool result blocked: "),  # it may have run, and worked
    ("invalid-input", r"params(/\S+)? must "),
    ("unknown-tool", 'Tool ".*" not found'),
)

_CODEX_MCP_ERRORS = KnownMessages(
    ("refused", "user (rejected|cancelled) MCP tool call"),
    ("denied", "MCP tool call cancelled(: interactive approval is unavailable| before approval)"),
)
_CODEX_STATUSES: dict[str, Ending] = {"completed": "success", "failed": "failure", "declined": "denied"}
_CODEX_REPORT = re.compile(
    r"Exit code: (-?\d+)\n|(?:Command: (?s:.*?)\n)?(?:Chunk ID: \w+\n)?Wall time: .*\n"
    r"Process (?:exited with code (-?\d+)|running with session ID \d+)\n"
)
_GEMINI_REPORT = re.compile(r"(<untrusted_context[^<>\n]*>\n)?(Output|Command): ")
_GEMINI_REPORT_END = re.compile(
    r"(?P<fault>(\n(Exit Code|Signal): \S+)*)(\nBackground PIDs: ([\d, ]+|\(none\)))?"
    r"\nProcess Group PGID: (\d+|\(none\))(\n</untrusted_context>)?\Z"
)


def claude_code_ending(tool: str | None, response: object) -> Ending:
    """Reads the structured response of a call that reported no error."""
    members = response if isinstance(response, dict) else {}
    if members.get("interrupted"):
        return "unknown"
    goes_on = members.get("backgroundTaskId") or members.get("isAsync") or members.get("timeoutMs")
    return "running" if goes_on or tool in ("Monitor", "Workflow") else "success"


def codex_item_ending(item: Mapping[Any, Any]) -> Ending:
    """Reads a completed item. An MCP call without a result may have been refused, or cut off."""
    if item.get("type") == "McpToolCall" and not item.get("result"):
        match item.get("error"):
            case {"message": str(message)}:
                return _CODEX_MCP_ERRORS.ending(message) or "unknown"
        return "unknown"
    return _CODEX_STATUSES.get(str(item.get("status")), "unknown")


def codex_report_ending(report: str) -> Ending | None:
    """Reads the lines that Codex puts before the output of a command or a patch."""
    if not (found := _CODEX_REPORT.match(report)):
        return None
    code = found[1] or found[2]
    return "running" if code is None else "success" if code == "0" else "failure"


def gemini_proposed_input(tool: str, ran: Any) -> Any:
    """Returns a call's input without what the tool itself may have added while it ran."""
    if tool == "grep_search" and isinstance(ran, dict):  # it adds lines around a few matches
        return {name: value for name, value in ran.items() if name != "context"}
    return ran


def gemini_report_ending(report: str) -> Ending:
    """Reads a command's report. One that was cancelled, timed out or went to the background has other words."""
    if not (_GEMINI_REPORT.match(report) and (end := _GEMINI_REPORT_END.search(report[-1000:]))):
        return "unknown"
    worked = end["fault"] in ("", "\nExit Code: 0\nSignal: (none)", "\nExit Code: 0\nSignal: 0")
    return "success" if worked else "failure"
