"""An action that waits for approval, and the ways to answer it."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Self, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from agentboundary.errors import InputError
from agentboundary.policy.actions import Policy, make_policy
from agentboundary.policy.approvals import CheckedVote, check_votes
from agentboundary.receipt.approvals import (
    APPROVE,
    REFUSE,
    VOTES,
    Answers,
    Vote,
    approval_of,
    make_vote,
    read_answers,
    statement_of,
)
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.hashes import sha256_hex
from agentboundary.receipt.parsing import parse_arguments
from agentboundary.receipt.schema import schema_problems
from agentboundary.receipt.sealing import Sealed
from agentboundary.receipt.times import format_time
from agentboundary.runtime.model import ApprovalGranted, ApprovalRefused, Clock, ProposedAction, utc_now

UNKNOWN_PERSON = "unknown"

_PARTIES = "actor", "agent", "tool", "target"
_Given = TypeVar("_Given", ApprovalGranted, ApprovalRefused)


class ApprovalRequest(Struct, frozen=True):
    """An action that waits for approval. Its id is the one that its receipt will have."""

    id: str
    action: ProposedAction
    arguments_hash: str
    policy: Policy
    decision: str
    requested_at: str
    origin: str = ""
    """That of the ledger which gets the receipt."""
    clock: Clock = utc_now
    sealed: Sealed | None = None
    """The form that `arguments_hash` is the hash of, if it is not `arguments`."""

    @property
    def capability(self) -> str:
        return self.action.tool["capability"]

    @property
    def arguments(self) -> Any:
        return self.action.arguments

    def approve(
        self, approver: str | dict[str, str], note: str | None = None, **facts: str
    ) -> ApprovalGranted:
        """Approves this action alone. The note and any facts go into the receipt."""
        return self.granted_by([self._vote(APPROVE, approver, facts | {"note": note})])

    def refuse(
        self, reason: str = "", approver: str | dict[str, str] | None = None, **facts: str
    ) -> ApprovalRefused:
        """Refuses this action. Who did so, the reason and any facts go into the receipt."""
        if not (reason or approver or facts):
            return ApprovalRefused()
        return _refusal(self._vote(REFUSE, approver or UNKNOWN_PERSON, facts | {"note": reason}))

    # Signatures.

    def statement(self, answer: ApprovalGranted | ApprovalRefused) -> bytes:
        """Returns the bytes that the approver signs, to stand by one answer to this request."""
        return statement_of(self._only_vote(answer), self._as_in_receipt(), self.origin)

    def sign(self, answer: _Given, key_file: str | os.PathLike[str]) -> _Given:
        """Returns the answer, signed through `ssh-keygen` with a private key or one that ssh-agent holds."""
        from agentboundary.runtime.ssh_keygen import sign_with_ssh  # few callers need subprocess

        return self.with_signature(answer, sign_with_ssh(self.statement(answer), key_file))

    def with_signature(self, answer: _Given, signature: str | Mapping[str, str]) -> _Given:
        """Returns the answer with an SSH signature or a passkey's assertion of its statement."""
        from agentboundary.tlog.ssh_signatures import without_armour

        proof = without_armour(signature) if isinstance(signature, str) else dict(signature)
        vote = self._only_vote(answer) | {"signature": proof}
        return replace(answer, vote=vote) if isinstance(answer, ApprovalRefused) else self.granted_by([vote])

    # Requests and answers as JSON, for an approver on another machine.

    def to_json(self) -> dict[str, Any]:
        """Returns the request as docs/schemas/approval-request.json has it."""
        return {
            "id": self.id,
            "origin": self.origin,
            "capability": self.capability,
            "arguments": self.arguments,
            "arguments_hash": self.arguments_hash,
            **{party: dict(getattr(self.action, party)) for party in _PARTIES},
            "policy": self.policy.entry,
            "decision": self.decision,
            "requested_at": self.requested_at,
        } | ({"sealed": self.sealed.to_json()} if self.sealed else {})

    @classmethod
    def from_json(cls, members: Any) -> Self:
        """Reads a request that anyone may have written, so that what is shown of it is what is signed (SIG-6)."""
        if problems := schema_problems("approval-request", members):
            raise InputError(f"not a request for approval: {problems[0]}")
        arguments = parse_arguments(canonical_json(members["arguments"]))
        sealed = Sealed.from_json(members["sealed"]) if "sealed" in members else None
        true = canonical_json(arguments)
        recorded = (sealed and sealed.recorded) or true
        if sha256_hex(recorded) != members["arguments_hash"] or (
            sealed and sealed.true_arguments(members["id"]) != true
        ):
            raise InputError(f"request {members['id']} shows other arguments than it asks approval for")
        action = ProposedAction(**{party: members[party] for party in _PARTIES}, arguments=arguments)
        ruling = make_policy(members["policy"], is_stored=True), members["decision"]
        asked = members["id"], action, members["arguments_hash"]
        return cls(*asked, *ruling, members["requested_at"], members["origin"], sealed=sealed)

    def answer_to_json(self, answer: ApprovalGranted | ApprovalRefused) -> dict[str, Any]:
        """Returns the answer as docs/schemas/votes.json has it."""
        subject = {"receipt_id": self.id, "arguments_hash": self.arguments_hash, "ledger": self.origin}
        return subject | {VOTES: self.votes_in(answer)}

    def answer_from_json(self, members: Any) -> ApprovalGranted | ApprovalRefused:
        """Reads an answer to this request. Its signatures are checked when it is used."""
        if problems := schema_problems("votes", members):
            raise InputError(f"not an answer to a request for approval: {problems[0]}")
        subject = members["receipt_id"], members["arguments_hash"], members["ledger"]
        if subject != (self.id, self.arguments_hash, self.origin):
            raise InputError(f"the answer is not for the action that waits as {self.id}")
        return self.answer_by(members[VOTES])

    # Votes.

    def votes_in(self, answer: ApprovalGranted | ApprovalRefused) -> list[Vote]:
        if isinstance(answer, ApprovalRefused):
            return [answer.vote or self._vote(REFUSE, UNKNOWN_PERSON, {"note": answer.reason})]
        return read_answers(answer.for_receipt()).votes

    def answer_by(self, votes: Sequence[Vote]) -> ApprovalGranted | ApprovalRefused:
        """Returns what the votes come to. One refusal settles it."""
        refusal = next((vote for vote in votes if vote["answer"] == REFUSE), None)
        return _refusal(refusal) if refusal else self.granted_by(votes)

    def granted_by(self, votes: Sequence[Vote]) -> ApprovalGranted:
        approval, limits = self.for_receipt(votes), (self.id, self.capability, self.arguments_hash)
        return ApprovalGranted(approval["approver"], approval["approved_at"], approval["context"], *limits)

    def for_receipt(self, votes: Sequence[Vote]) -> dict[str, Any]:
        return approval_of(votes, self.id, self.arguments_hash, self.origin)

    def checked(self, votes: list[Vote]) -> list[CheckedVote]:
        """Checks each vote's signature against this action."""
        return check_votes(Answers(votes, origin=self.origin), self._as_in_receipt())

    def _as_in_receipt(self) -> dict[str, Any]:
        policy = {"name": self.policy.name, "version": self.policy.version, "decision": self.decision}
        return self.to_json() | {"receipt_id": self.id, "policy": policy}

    def _vote(self, answer: str, approver: str | dict[str, str], facts: Mapping[str, str | None]) -> Vote:
        who = {"id": approver} if isinstance(approver, str) else approver
        return make_vote(answer, who, format_time(self.clock()), facts)

    def _only_vote(self, answer: ApprovalGranted | ApprovalRefused) -> Vote:
        if len(votes := self.votes_in(answer)) > 1 or (
            isinstance(answer, ApprovalRefused) and not answer.vote
        ):
            raise InputError("only the answer of one named approver can be signed")
        return votes[0]


def _refusal(vote: Vote) -> ApprovalRefused:
    return ApprovalRefused(vote.get("facts", {}).get("note", ""), vote=vote)
