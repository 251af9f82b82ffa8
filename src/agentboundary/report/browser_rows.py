"""A receipt's row and votes in the form that the browser's views take, which web/evidence.js describes."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec

from agentboundary.query.members import Members
from agentboundary.query.rows import Row, shortened
from agentboundary.receipt.approvals import APPROVE, read_answers
from agentboundary.receipt.parsing import DECODE_ERRORS, decode_leniently
from agentboundary.report.spool import INVALID, SpooledReceipt, milliseconds
from agentboundary.verifier.approvals import SeenVote

_BACKINGS = {
    "claimed": "Not signed: this is the recorder's word",
    "signed": "Signed, with a key that only the ledger's own policies name",
    "pinned": "Signed, with a key that you trust",
}


class BrowserRow(msgspec.Struct, array_like=True, gc=False):
    key: str
    id: str
    mark: str
    outcome: str
    time: int | None = None
    capability: str = ""
    what: str = ""
    actor: str = ""
    on_behalf_of: str = ""
    decision: str = ""
    policy: str = ""
    error: str = ""
    approvers: list[str] = []
    answer: str = ""
    approved_at: int | None = None
    target: str = ""
    also: str = ""
    """Further text that a search finds."""
    late_outcome: str = ""
    result: str = ""
    is_action: bool = True
    """False for a copy or a ledger's own record, which only a finding leads to."""


def valid_row(key: str, mark: str, entry: SpooledReceipt, row: Row) -> BrowserRow:
    ayes = [vote for vote in entry.votes if vote.answer == APPROVE]
    return BrowserRow(
        key,
        row.receipt_id,
        mark,
        row.outcome,
        entry.time,
        row.capability,
        shortened(row.what),
        row.actor,
        shortened(row.on_behalf_of),
        row.decision,
        shortened(row.policy if row.policy_version == "unknown" else f"{row.policy} v{row.policy_version}"),
        "" if row.late_outcome else shortened(row.error_code),
        [vote.approver for vote in ayes],
        shortened(_answer(entry.votes)) if entry.votes else "",
        max(map(milliseconds, row.approved_at.split(", "))) if ayes else None,
        shortened(row.system),
        " ".join(filter(None, (row.resource * (row.resource != row.what), row.note, row.trace_id))),
        shortened(row.late_outcome),
        row.result,
    )


def invalid_row(key: str, mark: str, entry: SpooledReceipt, text: bytes) -> BrowserRow:
    """Takes from a record that is no valid receipt only what helps to recognize it."""
    row = BrowserRow(key, entry.receipt_id, mark, INVALID)
    with suppress(*DECODE_ERRORS):
        match decode_leniently(text):
            case {"tool": {"capability": str(capability)}, "actor": {"id": str(actor)}}:
                row.capability, row.actor = shortened(capability), shortened(actor)
    return row


def votes_of(receipt: Members, checked: Sequence[SeenVote]) -> list[dict[str, Any]]:
    """Each vote, with what the verifier found to stand behind it."""
    votes = read_answers(receipt.approval).votes if checked and receipt.approval else []
    return [
        {name: member for name, member in vote.items() if name != "signature"}
        | {"time": milliseconds(vote["time"]), "backing": _BACKINGS[seen.backing]}
        for vote, seen in zip(votes, checked, strict=True)
    ]


def _answer(votes: Sequence[SeenVote]) -> str:
    """Ids come last, so that their text cannot change the rest."""
    backing = "Not signed" if any(vote.backing == "claimed" for vote in votes) else "Signed"
    refusers = ", ".join(vote.approver for vote in votes if vote.answer != APPROVE)
    return f"Refused ({backing.lower()}) by {refusers}" if refusers else backing
