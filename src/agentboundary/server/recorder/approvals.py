"""Lists and answers what waits at a recorder. An approver is whoever their token says, and sees only their own."""

from agentboundary.errors import InputError
from agentboundary.receipt.approvals import VOTES
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.hashes import sha256_hex
from agentboundary.runtime.boundary import Boundary
from agentboundary.runtime.model import ApprovalGranted, ApprovalRefused
from agentboundary.runtime.remote.messages import AnswerRequest
from agentboundary.runtime.tally import NotWaiting, Waiting
from agentboundary.server.callers import Forbidden
from agentboundary.server.recorder.keys import as_shown, submitted_key
from agentboundary.text import printable

_VIA = "recorder-token"


def submitted_by(boundary: Boundary, owner: str) -> list[Waiting]:
    prefix = submitted_key(owner, "")
    return [as_shown(one) for one in boundary.waiting() if (one.key or "").startswith(prefix)]


def waiting_for(boundary: Boundary, approver: str) -> list[Waiting]:
    """Returns the actions that lack approvals and that this approver may answer."""
    return list(map(as_shown, boundary.waiting(approver)))


def find_for(boundary: Boundary, approver: str, request_id: str) -> Waiting:
    """Returns one action, even if it is approved and has not run yet. Another approver's is not waiting."""
    waiting = boundary.submissions.find(request_id)
    if not waiting or not waiting.request.policy.approval.admits(
        approver, waiting.request.action.actor["id"]
    ):
        raise NotWaiting.with_id(request_id)
    return as_shown(waiting)


def answer_as(boundary: Boundary, approver: str, request_id: str, given: AnswerRequest) -> int:
    """Adds the approver's answer, and returns how many more approvals are needed.

    A signed answer is kept as it is. Of any other, only the stance and the note are.
    """
    request = find_for(boundary, approver, request_id).request
    if given.shown != sha256_hex(canonical_json(request.to_json(), 1)):
        raise InputError(f"request {request.id} changed after it was shown, and was not answered")
    request.answer_from_json(given.answer)
    if len(votes := given.answer[VOTES]) != 1 or votes[0]["approver"] != {"id": approver}:
        raise Forbidden(f"this token is {printable(approver, 80)}'s, and answers for nobody else")
    answer: ApprovalGranted | ApprovalRefused = request.answer_by(votes)
    if "signature" not in votes[0]:
        note = str(votes[0].get("facts", {}).get("note", ""))
        is_yes = isinstance(answer, ApprovalGranted)
        answer = (
            request.approve(approver, note, via=_VIA) if is_yes else request.refuse(note, approver, via=_VIA)
        )
    return boundary.submissions.answer(request, answer)
