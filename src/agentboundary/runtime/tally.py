"""Collects the votes on a waiting action, one answer at a time."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, Self

from msgspec import Struct

from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.policy.approvals import CheckedVote, signature_objections
from agentboundary.receipt.approvals import APPROVE, REFUSE, Vote, make_vote, named_action
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.times import format_time
from agentboundary.runtime.approval_checks import TOO_FEW, obstacles
from agentboundary.runtime.approval_request import ApprovalRequest
from agentboundary.runtime.model import ApprovalGranted, ApprovalRefused
from agentboundary.text import printable


class NotWaiting(InputError):
    """No such action waits for an answer."""

    @classmethod
    def with_id(cls, request_id: str) -> Self:
        return cls(
            f"no action with id {printable(request_id, 60)} is waiting: it was answered or has "
            "ended. `agentboundary approvals list` shows those that are"
        )


class Waiting(Struct, frozen=True):
    """An action that waits for people, with the votes that it has so far."""

    request: ApprovalRequest
    expires_at: str
    votes: Sequence[Vote] = ()
    key: str | None = None
    """The key that it was submitted under. An action whose process waits for it has none."""
    ledger: str = ""
    """The ledger's folder."""

    @property
    def id(self) -> str:
        return self.request.id

    @property
    def needed(self) -> int:
        """How many more approvals it needs."""
        return still_needed(self.request, self.votes)

    def admits(self, approver: str) -> bool:
        """Whether the policy lets that person approve it."""
        return self.request.policy.approval.admits(approver, self.request.action.actor["id"])

    def may_be_answered_by(self, approver: str) -> bool:
        """Whether the policy lets that person approve it, and they have not yet. It checks no signature."""
        request = self.request
        person = CheckedVote(make_vote(APPROVE, {"id": approver}, request.requested_at, {}), approver)
        given = (CheckedVote(vote, vote["approver"]["id"]) for vote in self.votes)
        return self.admits(approver) and not any(map(person.is_by_same_person_as, given))

    def to_json(self) -> dict[str, Any]:
        """Returns it as `approvals list --json` prints it."""
        roster = self.request.policy.approval.roster
        so_far = [
            {"id": one.approver, "time": one.vote["time"], "signed": roster.has_signer_of(one)}
            for one in self.request.checked(list(self.votes))
        ]
        state = {"ledger": self.ledger, "expires_at": self.expires_at, "approved_by": so_far}
        submitted = {} if self.key is None else {"key": self.key, "votes": list(self.votes)}
        return self.request.to_json() | state | submitted

    @classmethod
    def from_json(cls, members: dict[str, Any]) -> Self:
        request, votes = ApprovalRequest.from_json(members), members.get("votes", ())
        return cls(request, members["expires_at"], votes, members.get("key"), members["ledger"])

    def votes_with(self, shown: ApprovalRequest, answer: ApprovalGranted | ApprovalRefused) -> list[Vote]:
        """Returns the votes once the answer to `shown` is among them. Raises InputError if it cannot count."""
        request = self.request
        if canonical_json(request.to_json(), 1) != canonical_json(shown.to_json(), 1):
            raise InputError(f"request {request.id} changed after it was shown, and was not answered")
        added = shown.votes_in(answer)
        if not request.origin and any("signature" in vote for vote in added):
            raise InputError(f"{request.id} waits in an earlier release, which takes no signed answer")
        if isinstance(answer, ApprovalRefused):
            if objection := next(signature_objections(request.checked(added)), None):
                raise InputError(objection.reason)
            return added
        if reasons := _problems(shown, answer):
            raise InputError(reasons[0])
        if named_action(answer.context) != (request.id, request.arguments_hash):
            raise InputError("the approval names no action; make it with request.approve()")
        votes = usable_votes(shown, self.votes) + added
        for first, second in combinations(request.checked(votes), 2):
            if first.is_by_same_person_as(second):
                raise InputError(
                    f"{printable(first.approver, 80)} has already approved. "
                    "The next approval must be by another person, with another key"
                )
        return votes


class ApprovalPending(AgentBoundaryError):
    """The action is stored, and has not run. Submit it again under the same key once it has been answered."""

    def __init__(self, waiting: Waiting) -> None:
        super().__init__(waiting)
        self.waiting, self.request = waiting, waiting.request
        self.receipt_id, self.key, self.expires_at = waiting.id, waiting.key, waiting.expires_at

    def __str__(self) -> str:
        return f"{self.request.capability} waits for approval ({self.receipt_id})"


def still_needed(request: ApprovalRequest, votes: Sequence[Vote]) -> int:
    """How many more approvals the action needs. One refusal settles it."""
    is_refused = any(vote["answer"] == REFUSE for vote in votes)
    return 0 if is_refused else max(0, request.policy.approval.required - len(votes))


def usable_votes(request: ApprovalRequest, votes: Sequence[Vote]) -> list[Vote]:
    """Leaves out the approvals that no longer count, such as stale ones, so that they are asked for again."""
    return [vote for vote in votes if not _problems(request, request.granted_by([vote]))]


def _problems(request: ApprovalRequest, approval: ApprovalGranted) -> list[str]:
    found = obstacles(request, approval, format_time(request.clock()))
    return [reason for error_code, reason in found if error_code != TOO_FEW]
