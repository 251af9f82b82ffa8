"""Translates each hook event into a step of the call tracker, and its result into the hook's output."""

from collections.abc import Callable
from datetime import timedelta

from agentboundary.capture.claude_code.history import has_receipt, was_rejected
from agentboundary.capture.claude_code.payload import Event, HookOutput, batch_calls, session_resource, text
from agentboundary.capture.options import Options
from agentboundary.capture.tracker import LONGEST_CALL, CallTracker, ToolCall
from agentboundary.errors import InputError
from agentboundary.receipt.capabilities import tool_capability
from agentboundary.runtime.endings import DENIED_ELSEWHERE, SUCCEEDED, TOOL_ERROR, UNKNOWN, Outcome
from agentboundary.runtime.model import utc_now

_HOST = "claude-code"

# In the other modes Claude Code answers its own prompts, so "ask" would be taken for a yes.
_MODES_THAT_PROMPT = ("default", "acceptEdits", "plan")


def track_event(name: str, event: Event, options: Options) -> HookOutput:
    tracker = CallTracker(options, "dev", utc_now)
    match name:
        case "PreToolUse":
            return _start(event, tracker)
        case "PostToolUse" | "PostToolUseFailure":
            return _finish(event, tracker, options)
        case "PostToolBatch":  # the only sign of a call that was denied, since a denial fires no event
            guesses = {_key(event, call): _guess(call) for call in batch_calls(event)}
            _abandon(event, tracker, lambda key, _: guesses.get(key))
        case "PermissionDenied":
            denied = _key(event, event)
            _abandon(event, tracker, lambda key, _: DENIED_ELSEWHERE if key == denied else None)
        case "SessionStart" | "SessionEnd":
            if event.get("source") != "compact":  # calls go on through a compaction
                own = _key_prefix(event)
                _abandon(
                    event, tracker, lambda key, is_old: UNKNOWN if is_old or key.startswith(own) else None
                )
        case _ if "tool_use_id" in event:
            raise InputError(
                f"{name!r:.60} is about a tool call, but is not an event that this release knows"
            )
    return None


def _start(event: Event, tracker: CallTracker) -> HookOutput:
    can_ask = event.get("permission_mode") in _MODES_THAT_PROMPT
    verb, message = tracker.start_detached(_key(event, event), _tool_call(event), host_can_ask=can_ask)
    if verb == "run":  # never answered with "allow", which would skip the user's own prompt
        return {"systemMessage": f"agentboundary: {message}"} if message else None
    members = {"permissionDecision": verb, "permissionDecisionReason": f"agentboundary: {message}"}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **members}}


def _finish(event: Event, tracker: CallTracker, options: Options) -> HookOutput:
    outcome = TOOL_ERROR if event["hook_event_name"] == "PostToolUseFailure" else SUCCEEDED
    duration = event.get("duration_ms")
    if not (isinstance(duration, int | float) and 0 <= duration < LONGEST_CALL.total_seconds() * 1000):
        duration = 0
    reason = tracker.finish_detached(
        _key(event, event),
        _tool_call(event),
        UNKNOWN if event.get("is_interrupt") else outcome,
        prompt=f"{_HOST} permission prompt",
        duration=timedelta(milliseconds=duration),
        # An event comes twice when two settings files install the hook.
        is_recorded=lambda: has_receipt(options.ledger, event, event),
    )
    return (
        {"systemMessage": f"agentboundary: {event['tool_name']} ran, although {reason}"} if reason else None
    )


def _abandon(event: Event, tracker: CallTracker, guess: Callable[[str, bool], Outcome | None]) -> None:
    """Ends the open calls for which there is a guess. The transcript overrules it, if it has the call."""

    def corrected(key: str, is_overdue: bool) -> Outcome | None:
        outcome = guess(key, is_overdue)
        rejected = outcome and was_rejected(event.get("transcript_path"), key.rpartition("/")[2])
        return outcome if rejected is None else DENIED_ELSEWHERE if rejected else UNKNOWN

    tracker.abandon_detached(f"{_HOST}/", corrected)


def _guess(call: Event) -> Outcome:
    """Takes a plain-text response for a denial, unless it reports an interruption of a call that may have run."""
    response = call.get("tool_response")
    is_denial = isinstance(response, str) and not response.startswith("[Request interrupted")
    return DENIED_ELSEWHERE if is_denial else UNKNOWN


def _tool_call(event: Event) -> ToolCall:
    tool, model, server = text(event, "tool_name"), event.get("model"), event.get("mcp_server")
    if "tool_input" not in event:
        raise InputError("the hook event has no tool_input")
    details = {
        "name": tool,
        "resource_id": session_resource(event),
        "agent": {"framework": _HOST} | ({"model": model} if model and isinstance(model, str) else {}),
        "result_ref": text(event, "tool_use_id"),
    }
    system = server.get("name") if isinstance(server, dict) else None
    return ToolCall(tool_capability(_HOST, tool), event["tool_input"], system, _HOST, details)


def _key(event: Event, call: Event) -> str:
    return _key_prefix(event) + text(call, "tool_use_id")


def _key_prefix(event: Event) -> str:
    return f"{_HOST}/{text(event, 'session_id')}/"
