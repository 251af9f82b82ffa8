"""The hook's entry point, which answers one event."""

from agentboundary.capture.claude_code.history import has_receipt
from agentboundary.capture.claude_code.payload import HookOutput, batch_calls, read_event, text
from agentboundary.capture.options import Options


def answer_event(payload: bytes, options: Options) -> HookOutput:
    """Handles the event, and returns the JSON to print for Claude Code, if any."""
    event = read_event(payload)
    name = text(event, "hook_event_name")
    if name == "PostToolBatch" and all(has_receipt(options.ledger, event, c) for c in batch_calls(event)):
        return None
    # Most batch events return above, and this import would more than double their time.
    from agentboundary.capture.claude_code.calls import track_event

    return track_event(name, event, options)
