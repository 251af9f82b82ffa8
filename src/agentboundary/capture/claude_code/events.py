"""Answers one hook event. The agent waits, so one with nothing to do leaves before the slow imports."""

from agentboundary.capture.claude_code.payload import Answer, batch_calls, has_receipt, read_event, text
from agentboundary.capture.options import Options
from agentboundary.errors import InputError


def answer_event(payload: bytes, options: Options) -> Answer:
    """What to print for the host. It is never "allow", which would skip the user's own prompt."""
    event = read_event(payload)
    name = text(event, "hook_event_name")
    if name == "PostToolBatch" and all(has_receipt(options.ledger, event, c) for c in batch_calls(event)):
        return None

    from agentboundary.capture.claude_code import calls

    match name:
        case "PreToolUse":
            return calls.before(event, options)
        case "PostToolUse" | "PostToolUseFailure":
            return calls.after(event, options)
        case "PostToolBatch":
            calls.close_batch(event, options)
        case "PermissionDenied":
            calls.close_denied(event, options)
        case "SessionStart" | "SessionEnd":
            if event.get("source") != "compact":  # calls go on through a compaction
                calls.close_sessions(event, options)
        case _ if "tool_use_id" in event:
            raise InputError(
                f"{name!r:.60} is about a tool call, but is not an event that this release knows"
            )
    return None
