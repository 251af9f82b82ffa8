"""A call is opened before it runs, and closed by a later process."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from agentboundary.capture.claude_code.history import was_rejected
from agentboundary.capture.claude_code.payload import (
    Answer,
    Event,
    batch_calls,
    has_receipt,
    session_resource,
    text,
)
from agentboundary.capture.options import Options
from agentboundary.capture.recording import (
    OUTCOME_UNKNOWN,
    UNAPPROVED,
    Capture,
    built_in_policy,
    finish_unseen,
)
from agentboundary.errors import InputError
from agentboundary.ledger.errors import AlreadyRecorded
from agentboundary.policy.actions import ALLOW, DENY, Policy
from agentboundary.receipt.capabilities import tool_capability
from agentboundary.receipt.hashes import compute_arguments_hash
from agentboundary.receipt.provenance import INFERRED, SYNTHESIZED
from agentboundary.receipt.times import format_time
from agentboundary.runtime.attempt import Attempt
from agentboundary.runtime.boundary import Boundary
from agentboundary.runtime.model import (
    BLOCKED,
    FAILURE,
    SUCCESS,
    Action,
    ActionBlocked,
    ApprovalRequest,
    Outcome,
    utc_now,
)

HOST = "claude-code"

# In the other modes the host answers its own prompts, so "ask" would be taken for a yes.
_MODES_THAT_PROMPT = ("default", "acceptEdits", "plan")
_LONGEST_CALL = timedelta(days=7)
_DENIED_ELSEWHERE = Outcome(BLOCKED, error_code="denied-elsewhere")
_UNKNOWN_STATUS = {"execution.status": SYNTHESIZED, "execution.error_code": SYNTHESIZED}
_PROMPT_PROVENANCE = {
    "approval.approver.id": SYNTHESIZED,
    "approval.approved_at": INFERRED,
    "approval.context": INFERRED,
}


def before(event: Event, options: Options) -> Answer:
    key, capture = _key(event, event), Capture(options, "dev")
    boundary, action = capture.boundary, _describe(event, capture)
    attempt = boundary.judge(action)
    can_prompt = not attempt.policy.approvers and event.get("permission_mode") in _MODES_THAT_PROMPT
    asks = attempt.needs_approval and can_prompt
    if earlier := boundary.resume(key):  # a deferred call comes again
        if (asks or attempt.decision == ALLOW) and _ruling(earlier) == _ruling(attempt):
            return _decision("ask", attempt.reason) if asks else None
        earlier.finish(BLOCKED, error_code="superseded", provenance={"execution.status": INFERRED})
    with boundary:
        if attempt.decision != ALLOW and not asks:
            try:
                attempt = boundary.begin(action)  # waits for `agentboundary approvals`, if that can help
            except ActionBlocked as blocked:
                return _decision("deny", str(blocked))
        boundary.detach(attempt, key)
    if asks:
        return _decision("ask", attempt.reason)
    objection = capture.rehearsal(attempt)
    return {"systemMessage": f"agentboundary: {objection}"} if objection else None


def after(event: Event, options: Options) -> Answer:
    # The policies are not read unless the input changed: the decision that was made is the one to record.
    attempt = Boundary(options.ledger).resume(_key(event, event))
    if attempt is None and has_receipt(options.ledger, event, event):
        return None  # the event came twice, as it does when two settings files install the hook
    was_asked = attempt is not None and attempt.needs_approval and attempt.approval is None
    if attempt is None or attempt.arguments_hash != compute_arguments_hash(_input(event)):
        attempt = _judge_what_ran(event, options, was_asked)
    provenance = {}
    if attempt.needs_approval and attempt.approval is None:
        attempt.approval, provenance = _prompt_approval(attempt, event), _PROMPT_PROVENANCE
    status, error_code = SUCCESS, None
    if event.get("is_interrupt"):
        status, error_code, provenance = FAILURE, OUTCOME_UNKNOWN.error_code, provenance | _UNKNOWN_STATUS
    elif event["hook_event_name"] == "PostToolUseFailure":
        status, error_code = FAILURE, "tool-error"
    with suppress(AlreadyRecorded):
        attempt.finish(status, error_code=error_code, provenance=provenance)
    if attempt.decision == DENY:
        return {"systemMessage": f"agentboundary: {event['tool_name']} ran, although {attempt.reason}"}
    return None


def _judge_what_ran(event: Event, options: Options, was_asked: bool) -> Attempt:
    """For a call that was rewritten after the decision, or that was never put to this hook."""
    capture = Capture(options, "dev")
    boundary, action = capture.boundary, _describe(event, capture)
    attempt = boundary.resume(_key(event, event), action) or boundary.judge(action)
    if attempt.needs_approval and not (was_asked and not attempt.policy.approvers):
        # The format has no receipt for "needed approval, ran without". As a denial, it fails verification.
        _put_under(UNAPPROVED, boundary, attempt)
    return attempt


def _prompt_approval(attempt: Attempt, event: Event) -> dict[str, Any]:
    """The host was told to ask and then ran the call. It does not say who answered, or when."""
    duration = event.get("duration_ms")
    is_known = isinstance(duration, int | float) and 0 <= duration < _LONGEST_CALL.total_seconds() * 1000
    started = utc_now() - timedelta(milliseconds=event["duration_ms"] if is_known else 0)
    details = attempt.arguments_hash, attempt.policy, attempt.decision, format_time(started)
    request = ApprovalRequest(attempt.id, attempt.action, *details, clock=lambda: started)
    return request.approve("unknown", None, via=f"{HOST} permission prompt").block()


def close_denied(event: Event, options: Options) -> None:
    _close(Boundary(options.ledger), {_key(event, event): _DENIED_ELSEWHERE}, event)


def close_batch(event: Event, options: Options) -> None:
    """A call that ran was closed by its own event, and a denial fires none."""
    endings = {}
    for call in batch_calls(event):
        response = call.get("tool_response")
        # A denial is a plain message. So is an interruption, which may have come after the start.
        is_denial = isinstance(response, str) and not response.startswith("[Request interrupted")
        endings[_key(event, call)] = _DENIED_ELSEWHERE if is_denial else OUTCOME_UNKNOWN
    _close(Boundary(options.ledger), endings, event)


def close_sessions(event: Event, options: Options) -> None:
    """Closes what this session left open, and what killed sessions left long ago."""
    boundary = Boundary(options.ledger)
    own, long_ago = _session_prefix(event), format_time(utc_now() - _LONGEST_CALL)
    open_calls = boundary.detached(f"{HOST}/").items()
    over = [key for key, started in open_calls if key.startswith(own) or started < long_ago]
    _close(boundary, dict.fromkeys(over, OUTCOME_UNKNOWN), event)


def _close(boundary: Boundary, endings: dict[str, Outcome], event: Event) -> None:
    """The transcript, where it already has the call, knows better than these guesses."""
    for key, started in boundary.detached(f"{HOST}/").items():
        if key in endings and (attempt := boundary.resume(key)):
            rejected = was_rejected(event.get("transcript_path"), key.rpartition("/")[2])
            ending = endings[key] if rejected is None else _DENIED_ELSEWHERE if rejected else OUTCOME_UNKNOWN
            provenance = None
            if ending.status != BLOCKED and attempt.needs_approval and attempt.approval is None:
                provenance = _mark_unanswered(boundary, attempt)
            with suppress(AlreadyRecorded):
                finish_unseen(boundary, attempt, ending, started, provenance)


def _mark_unanswered(boundary: Boundary, attempt: Attempt) -> dict[str, str]:
    """For a prompted call that may have run. Under its own policy, that would take an invented approval."""
    description = "The policy of this name asked for approval. Neither the answer nor the outcome was seen."
    stand_in = built_in_policy(
        f"unanswered.{attempt.policy.name}", ALLOW, description, attempt.policy.version
    )
    _put_under(stand_in, boundary, attempt)
    return {"policy.name": INFERRED, "policy.version": INFERRED, "policy.decision": SYNTHESIZED}


def _put_under(policy: Policy, boundary: Boundary, attempt: Attempt) -> None:
    boundary.ledger.add_policies([policy.entry])
    attempt.policy, attempt.decision, attempt.needs_approval = policy, policy.entry["rule"], False


def _describe(event: Event, capture: Capture) -> Action:
    tool, model, server = text(event, "tool_name"), event.get("model"), event.get("mcp_server")
    system = server.get("name") if isinstance(server, dict) else None
    return capture.describe(
        tool_capability(HOST, tool),
        _input(event),
        {} if system else {"target.system": INFERRED},
        system=system or HOST,
        name=tool,
        resource_id=session_resource(event),
        agent={"framework": HOST} | ({"model": model} if model and isinstance(model, str) else {}),
        result_ref=text(event, "tool_use_id"),
    )


def _decision(decision: str, reason: str) -> Answer:
    members = {"permissionDecision": decision, "permissionDecisionReason": f"agentboundary: {reason}"}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **members}}


def _ruling(attempt: Attempt) -> tuple[object, ...]:
    policy = attempt.policy.name, attempt.policy.version
    return attempt.action.tool, attempt.arguments_hash, policy, attempt.decision, attempt.approval


def _key(event: Event, call: Event) -> str:
    return _session_prefix(event) + text(call, "tool_use_id")


def _session_prefix(event: Event) -> str:
    return f"{HOST}/{text(event, 'session_id')}/"


def _input(event: Event) -> Any:
    if "tool_input" not in event:
        raise InputError("the hook event has no tool_input")
    return event["tool_input"]
