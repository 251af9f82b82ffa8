"""Says why an approval cannot be used for a request, and what a refusal leaves in the receipt."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from agentboundary.errors import InputError
from agentboundary.policy.actions import Policy
from agentboundary.policy.approvals import Fault
from agentboundary.receipt.approvals import REFUSE, read_answers
from agentboundary.receipt.provenance import SYNTHESIZED
from agentboundary.receipt.times import SECOND, instant
from agentboundary.runtime import endings
from agentboundary.runtime.approval_request import UNKNOWN_PERSON, ApprovalRequest
from agentboundary.runtime.model import ApprovalGranted, ApprovalRefused

TOO_FEW = "approval-too-few"

_ERROR_CODES = {
    Fault.REFUSED: "approval-refused",
    Fault.BAD_SIGNATURE: "approval-bad-signature",
    Fault.UNLISTED: "approval-unauthorized",
    Fault.UNSIGNED: "approval-unsigned",
    Fault.BY_ACTOR: "approval-by-actor",
    Fault.TOO_FEW: TOO_FEW,
}


class Obstacle(NamedTuple):
    """Why an approval cannot be used, with the `error_code` of the blocked receipt."""

    error_code: str
    reason: str


def obstacles(request: ApprovalRequest, approval: ApprovalGranted, now: str) -> Iterator[Obstacle]:
    """Yields each reason why the action may not run on this approval now."""
    try:
        answers = read_answers(approval.for_receipt())
    except InputError as error:
        yield Obstacle("approval-error", f"the approval is malformed: {error}")
        return
    named_id, named_hash = answers.action or (None, None)
    if approval.capability not in (None, request.capability):
        yield Obstacle("approval-mismatch", f"the approval was given for {approval.capability}")
    if {approval.arguments_hash, named_hash} - {None, request.arguments_hash}:
        yield Obstacle("approval-mismatch", "the approval was given for other arguments")
    if approval.action_id not in (None, request.id) or named_id not in (None, request.id.lower()):
        yield Obstacle("approval-reused", "the approval was given for another action")
    if answers.origin not in (None, request.origin):
        yield Obstacle("approval-mismatch", "the approval was given for another ledger")
    votes = request.checked(answers.votes)
    for fault, reason in request.policy.approval.objections(votes, request.action.actor):
        yield Obstacle(_ERROR_CODES[fault], reason)
    if instant(latest := approval.latest_time) > instant(now):
        yield Obstacle("approval-future-dated", f"the approval is dated {latest}, in the future")
    if stale := staleness(approval, request.policy, now):
        yield stale


def staleness(approval: ApprovalGranted, policy: Policy, now: str) -> Obstacle | None:
    limit = policy.approval_max_age_seconds
    if limit is not None and instant(now) - min(map(instant, approval.times)) > limit * SECOND:
        return Obstacle("approval-stale", f"the approval is more than {limit} seconds old")
    return None


def refused(request: ApprovalRequest, refusal: ApprovalRefused) -> endings.Outcome:
    """Returns the ending of a refused action. What a verifier would fail is left out, and the refusal stands."""
    outcome = endings.blocked(refusal.error_code)
    if (vote := refusal.vote) is None or vote["answer"] != REFUSE:
        return outcome
    try:
        read_answers(request.for_receipt([vote]))
    except InputError:
        return outcome
    if request.checked([vote])[0].error:
        vote = {name: member for name, member in vote.items() if name != "signature"}
    made_up = {"approval.approver.id": SYNTHESIZED} if vote["approver"]["id"] == UNKNOWN_PERSON else {}
    return replace(outcome, provenance=made_up, refusal=request.for_receipt([vote]))
