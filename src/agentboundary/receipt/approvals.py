"""Reads and writes a receipt's `approval`: which action it is for, and who answered what."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct

from agentboundary.errors import InputError
from agentboundary.receipt.canonical import canonical_json, encode_plain
from agentboundary.receipt.parsing import DECODE_ERRORS, decode_leniently
from agentboundary.receipt.schema import schema_problems

APPROVE, REFUSE = "approve", "refuse"
VOTES = "agentboundary.votes"

Vote = dict[str, Any]
"""One person's answer, as docs/schemas/votes.json has it."""


class Answers(Struct, gc=False):
    """What an approval holds. Reading it checks no signature."""

    votes: list[Vote]
    action: tuple[str, str] | None = None
    """The receipt id and arguments hash that it names (ERR-15), in lower case."""
    origin: str | None = None
    """That of the ledger which it names."""


def named_action(context: str | None) -> tuple[str, str] | None:
    """Returns the receipt id and arguments hash that an approval's context names (ERR-15), in lower case."""
    return _action_in(_members_of(context))


def read_answers(approval: Mapping[str, Any]) -> Answers:
    """Reads a valid receipt's approval. Raises InputError if it holds votes that break SIG-1."""
    members = _members_of(context := approval.get("context"))
    action, approver, time = _action_in(members), approval["approver"], approval["approved_at"]
    if not isinstance(votes := members.get(VOTES), list):
        vote = {"answer": APPROVE, "approver": approver, "time": time}
        if action and len(members) > 2:
            del members["receipt_id"], members["arguments_hash"]
            vote["facts"] = members
        return Answers([vote], action)
    if problems := schema_problems("votes", members):
        raise InputError(str(problems[0]))
    if _canonical(members).decode() != context:
        raise InputError("the context is not in canonical form")
    if (votes[0]["approver"], votes[0]["time"]) != (approver, time):
        raise InputError("the first vote has another approver or time than the approval")
    return Answers(votes, action, members["ledger"])


def make_vote(answer: str, approver: Mapping[str, str], time: str, facts: Mapping[str, str | None]) -> Vote:
    """Builds an unsigned vote. Empty facts are left out."""
    vote: Vote = {"answer": answer, "approver": dict(approver), "time": time}
    stated = {name: fact for name, fact in facts.items() if fact}
    return vote | {"facts": stated} if stated else vote


def approval_of(votes: Sequence[Vote], receipt_id: str, arguments_hash: str, origin: str) -> dict[str, Any]:
    """Builds a receipt's `approval`. One unsigned yes needs no list of votes, and gets none."""
    first, context = votes[0], {"receipt_id": receipt_id, "arguments_hash": arguments_hash}
    is_plain = len(votes) == 1 and first["answer"] == APPROVE and "signature" not in first
    members = first.get("facts", {}) if is_plain else {"ledger": origin, VOTES: list(votes)}
    text = canonical_json(members | context).decode()
    return {"approver": first["approver"], "approved_at": first["time"], "context": text}


def statement_of(vote: Vote, receipt: Mapping[str, Any], origin: str) -> bytes:
    """Returns the bytes that the vote's signature is of."""
    return _canonical(
        {
            "actor": receipt["actor"],
            "arguments_hash": receipt["arguments_hash"],
            "ledger": origin,
            "policy": receipt["policy"],
            "receipt_id": receipt["receipt_id"].lower(),
            "target": receipt["target"],
            "tool": receipt["tool"],
            "vote": {name: member for name, member in vote.items() if name != "signature"},
        }
    )


def vote_in_words(approver: str, answer: str, is_signed: bool) -> str:
    """Describes a vote. The id comes last, so that neither its text nor a cut can change the rest."""
    return (
        f"{'signed' if is_signed else 'claimed'} {'approval' if answer == APPROVE else 'refusal'}: {approver}"
    )


def _canonical(value: dict[str, Any]) -> bytes:
    """For a value with no numbers. The fast encoder sorts ASCII names as RFC 8785 does."""
    return text if (text := encode_plain(value)).isascii() else canonical_json(value)


def _members_of(context: str | None) -> dict[str, Any]:
    try:
        found = decode_leniently(context) if isinstance(context, str) and "{" in context else None
    except DECODE_ERRORS:
        return {}
    return found if isinstance(found, dict) else {}


def _action_in(members: dict[str, Any]) -> tuple[str, str] | None:
    receipt_id, arguments_hash = members.get("receipt_id"), members.get("arguments_hash")
    if isinstance(receipt_id, str) and isinstance(arguments_hash, str):
        return receipt_id.lower(), arguments_hash.lower()
    return None
