"""Checks a receipt's approval or refusal: who answered, when, and whether they signed."""

from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct

from agentboundary.errors import InputError
from agentboundary.policy.actions import IMPLICIT_DENY, Policy
from agentboundary.policy.approvals import CheckedVote, Fault, Roster, check_votes, signature_objections
from agentboundary.receipt.approvals import APPROVE, REFUSE, Answers, read_answers, vote_in_words
from agentboundary.receipt.times import SECOND, instant
from agentboundary.text import printable
from agentboundary.verifier.decisions import DecisionCheck
from agentboundary.verifier.findings import Place, Tally
from agentboundary.verifier.rules import span_in_words

Backing = Literal["claimed", "signed", "pinned"]

_STRENGTH = {"claimed": 0, "signed": 1, "pinned": 2}
_CODES = {
    Fault.REFUSED: "APPROVAL_REFUSED",
    Fault.BAD_SIGNATURE: "APPROVAL_SIGNATURE_INVALID",
    Fault.UNLISTED: "LEVEL_4_UNAUTHORIZED_APPROVER",
    Fault.UNSIGNED: "APPROVAL_UNSIGNED",
    Fault.BY_ACTOR: "APPROVAL_BY_ACTOR",
    Fault.TOO_FEW: "APPROVAL_TOO_FEW",
}


class SeenVote(Struct, gc=False):
    """Who answered what, and what stands behind that (SIG-11)."""

    approver: str
    answer: str
    backing: Backing

    def __str__(self) -> str:
        return vote_in_words(self.approver, self.answer, self.backing != "claimed")


class ApprovalCheck:
    """Checks the approvals in one ledger, or in all bare files."""

    def __init__(self, tally: Tally, decisions: DecisionCheck, auditors: Roster | None = None) -> None:
        self._tally, self._decisions, self._auditors = tally, decisions, auditors or None

    def check(self, receipt: dict[str, Any], place: Place) -> list[SeenVote]:
        """Checks a valid receipt that has an `approval`, counts it, and returns its votes."""
        try:
            answers = read_answers(receipt["approval"])
        except InputError as error:
            self._fail("APPROVAL_MALFORMED", receipt, place, f"Its approval cannot be read: {error}.")
            return []
        named = receipt["policy"]
        claim = named["name"], named["version"], receipt["tool"]["capability"], named["decision"]
        policy = self._decisions.assess(claim).policy or IMPLICIT_DENY  # which asks nothing of an approval
        votes, has_run = check_votes(answers, receipt), receipt["execution"]["status"] != "blocked"
        if has_run:
            for fault, reason in policy.approval.objections(votes, receipt["actor"], self._auditors):
                self._fail(_CODES[fault], receipt, place, f"It ran, although {reason}.")
            self._check_ages(receipt, place, policy, answers)
        else:
            for fault, reason in signature_objections(votes):
                self._fail(_CODES[fault], receipt, place, f"It records an answer, but {reason}.")
        is_its_own = self._check_subject(receipt, place, answers) if has_run or answers.origin else True
        seen = [
            SeenVote(
                one.approver, one.vote["answer"], self._backing(one, policy) if is_its_own else "claimed"
            )
            for one in votes
        ]
        self._count(seen)
        return seen

    def _check_subject(self, receipt: dict[str, Any], place: Place, answers: Answers) -> bool:
        """Checks that the approval was given for this action (ERR-15, SIG-2)."""
        if answers.action not in (None, (receipt["receipt_id"].lower(), receipt["arguments_hash"])):
            other = "another receipt or other arguments"
        elif (origin := self._decisions.ledger_origin) and answers.origin not in (None, origin):
            other = f"another ledger, '{printable(answers.origin or '', 120)}'"
        else:
            return True
        message = f"The approval names {other}, so it was not given for this action."
        self._fail("LEVEL_4_APPROVAL_MISMATCH", receipt, place, message)
        return False

    def _check_ages(self, receipt: dict[str, Any], place: Place, policy: Policy, answers: Answers) -> None:
        """Checks that each vote came before its use, and not too long before (ERR-5, ERR-7, ERR-16)."""
        times = sorted([instant(vote["time"]) for vote in answers.votes])
        used = completed = instant(receipt["execution"]["completed_at"])
        if answers.action:
            used = min(completed, instant(receipt["issued_at"]))
        event = "ended" if used == completed else "was let through"
        age, longest = used - times[0], policy.approval_max_age_seconds
        if completed <= times[-1] or used < times[-1]:
            message = f"The approval is not dated before the action {event}, so it did not authorize it."
            self._fail("LEVEL_4_APPROVAL_AFTER_EXECUTION", receipt, place, message)
        elif longest is not None and age / SECOND > longest:
            message = (
                f"The approval was {span_in_words(age)} old when the action {event}; "
                f"the policy allows {longest} s."
            )
            self._fail("LEVEL_4_STALE_APPROVAL", receipt, place, message)

    def _backing(self, vote: CheckedVote, policy: Policy) -> Backing:
        auditors, roster = self._auditors, policy.approval.roster
        if vote.key is None or roster.has_keys_of(vote.approver) > roster.has_signer_of(vote):
            return "claimed"
        if auditors and auditors.has_signer_of(vote):
            return "pinned"
        if not roster.has_signer_of(vote) or (auditors and auditors.objection_to(vote)):
            return "claimed"
        return "pinned" if self._decisions.are_users_own else "signed"

    def _count(self, votes: Sequence[SeenVote]) -> None:
        answer, weakest = APPROVE, votes[0].backing
        for vote in votes:
            answer = REFUSE if vote.answer == REFUSE else answer
            weakest = vote.backing if _STRENGTH[vote.backing] < _STRENGTH[weakest] else weakest
        self._tally.answers[answer, weakest] += 1

    def _fail(self, code: str, receipt: dict[str, Any], place: Place, message: str) -> None:
        self._tally.add(code, place, message, receipt["receipt_id"])
