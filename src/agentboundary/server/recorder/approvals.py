"""Lists and answers what waits at a recorder. An approver is whoever their token says, and sees only their own."""

from collections.abc import Generator
from typing import Any

from agentboundary.errors import InputError
from agentboundary.receipt.approvals import VOTES
from agentboundary.runtime.approval_request import ApprovalRequest
from agentboundary.runtime.boundary import Boundary, local_backend_of
from agentboundary.runtime.known_ledgers import KnownLedger
from agentboundary.runtime.model import ApprovalGranted, ApprovalRefused
from agentboundary.runtime.remote.messages import AnswerRequest, KeyRequest, fingerprint
from agentboundary.runtime.submissions import Submissions
from agentboundary.runtime.waiting_room import WaitingRoom
from agentboundary.server.callers import Forbidden
from agentboundary.server.recorder.keys import as_shown, submitted_key
from agentboundary.text import printable

VIA = "recorder-token"

Listing = dict[str, Any]
"""A waiting action, as `approvals list --json` prints it."""


class OwnRoom(WaitingRoom):
    """What waits in the recorder's open ledger, and the hooks' calls that wait in its threads."""

    def __init__(self, boundary: Boundary) -> None:
        super().__init__(KnownLedger(boundary.path, None))
        self._submissions = local_backend_of(boundary).submissions

    def _ledgers(self) -> Generator[Submissions, None, None]:
        yield self._submissions


def submitted_by(boundary: Boundary, owner: str) -> list[Listing]:
    return [
        as_shown(one.to_json())
        for one in local_backend_of(boundary).submissions.waiting(prefix=submitted_key(owner, ""))
    ]


def submitted_under(boundary: Boundary, owner: str, request: KeyRequest) -> list[Listing]:
    found = boundary.submitted(submitted_key(owner, request.key))
    return [as_shown(found.to_json())] if found else []


def waiting_for(boundary: Boundary, approver: str) -> list[Listing]:
    """Returns the actions that lack approvals and that this approver may answer."""
    return list(map(as_shown, OwnRoom(boundary).waiting(approver)))


def find_for(boundary: Boundary, approver: str, request_id: str) -> Listing:
    """Returns one action, even if it is approved and has not run yet. Another approver's is not waiting."""
    return as_shown(OwnRoom(boundary).listing(request_id, approver))


def answer_as(boundary: Boundary, approver: str, request_id: str, given: AnswerRequest) -> int:
    """Adds the approver's answer, and returns how many more approvals are needed.

    A signed answer is kept as it is. Of any other, only the stance and the note are.
    """
    request = ApprovalRequest.from_json(find_for(boundary, approver, request_id))
    if given.shown != fingerprint(request):
        raise InputError(f"request {request.id} changed after it was shown, and was not answered")
    request.answer_from_json(given.answer)
    if len(votes := given.answer[VOTES]) != 1 or votes[0]["approver"] != {"id": approver}:
        raise Forbidden(f"this token is {printable(approver, 80)}'s, and answers for nobody else")
    answer: ApprovalGranted | ApprovalRefused = request.answer_by(votes)
    if "signature" not in votes[0]:
        note = str(votes[0].get("facts", {}).get("note", ""))
        is_yes = isinstance(answer, ApprovalGranted)
        answer = (
            request.approve(approver, note, via=VIA) if is_yes else request.refuse(note, approver, via=VIA)
        )
    return OwnRoom(boundary).answer(request, answer)
