"""Turns a receipt and its arguments into the row that people see."""

import re
import shlex
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from agentboundary.errors import InputError
from agentboundary.ledger.late_outcomes import LateOutcome
from agentboundary.policy.kinds import call_variables
from agentboundary.query.members import Members
from agentboundary.receipt.approvals import APPROVE, read_answers, vote_in_words
from agentboundary.receipt.canonical import encode_plain
from agentboundary.receipt.markers import MARKER, MARKER_START
from agentboundary.receipt.notes import (
    ARGUMENT,
    ON_BEHALF_OF,
    RESULT_ERROR,
    RESULT_HASH,
    TRACE_ID,
    split_notes,
)
from agentboundary.receipt.provenance import SYNTHESIZED

OUTCOMES = ("success", "failure", "blocked", "unknown")
LATE_CELLS = ("outcome", "late_outcome", "result", "trace_id", "result_hash", "result_error", "argument")
"""The cells that a late outcome can change. The status and the error code stay the receipt's."""

_END_NOT_SEEN = {("failure", "outcome-unknown"), ("blocked", "outcome-unknown"), ("failure", "interrupted")}
_TELLING_MEMBERS = ("command", "argv", "cmd", "url", "file_path", "notebook_path", "path", "query", "pattern")
_ANY_TELLING = frozenset([*_TELLING_MEMBERS, "dir_path", "paths", "input", "patch"])
_NO_ANSWERS = _NO_NOTES = ("", "", "", "")
_RESULT_NOTES = (TRACE_ID, RESULT_HASH, RESULT_ERROR, ARGUMENT)
_MOST_CHARACTERS = 300
_BRIEF_MEMBERS, _BRIEF_CHARACTERS, _BRIEF_BYTES = 10, 80, 2000


class LateEnding(NamedTuple):
    """An outcome that was reported after its receipt said `interrupted`, and when."""

    outcome: LateOutcome
    time: str


class Row(NamedTuple):
    """Every cell is text, and empty where the receipt has nothing. The order is that of the CSV columns."""

    time: str
    """As the receipt writes it, in any time zone."""
    receipt_id: str
    actor: str
    capability: str
    decision: str
    status: str
    error_code: str
    approver: str
    """Those who said yes. One who refused is only in `answers`."""
    resource: str
    system: str
    environment: str
    tool: str
    policy: str
    policy_version: str
    answers: str
    note: str
    on_behalf_of: str
    trace_id: str
    result: str
    result_hash: str
    result_error: str
    argument: str
    approved_at: str
    """The time of each yes, in the order of `approver`."""
    outcome: str
    """One of OUTCOMES: the status or a late outcome's, but `unknown` where nobody saw how the action ended."""
    late_outcome: str
    """What was reported late, and when."""
    what: str
    """The command, path or address in the arguments, or else the resource, or else the arguments in brief."""


def row_of(receipt: Members, arguments: Any = None, late: LateEnding | None = None) -> Row:
    """The row of a valid receipt. `arguments` are as recorded, with private values sealed, or None."""
    what = what_of(arguments) or receipt.target.resource_id or brief_of(arguments)
    row = Row._make((*receipt_cells(receipt), what))
    if not late:
        return row
    reported = late.outcome
    result, notes = split_notes(reported.result_ref or "")
    ending = " ".join(filter(None, (reported.status, reported.error_code)))
    return row._replace(
        outcome=reported.status,
        late_outcome=f"{ending}, reported at {late.time}",
        result=result or row.result,
        **{name: notes[name] for name in _RESULT_NOTES if name in notes},
    )


def receipt_cells(receipt: Members) -> tuple[Any, ...]:
    """Every cell of the row but the last, which needs the arguments."""
    actor, tool, target, policy = receipt.actor, receipt.tool, receipt.target, receipt.policy
    execution = receipt.execution
    approver, approved_at, answers, note = _answers(receipt.approval) if receipt.approval else _NO_ANSWERS
    result, notes = split_notes(execution.result_ref) if execution.result_ref else ("", None)
    trace_id, result_hash, result_error, argument = (
        map(notes.get, _RESULT_NOTES, _NO_NOTES) if notes else _NO_NOTES
    )
    return (
        receipt.issued_at,
        receipt.receipt_id,
        actor.id,
        tool.capability,
        policy.decision,
        execution.status,
        execution.error_code or "",
        approver,
        target.resource_id or "",
        target.system,
        target.environment,
        tool.name,
        policy.name,
        policy.version,
        answers,
        note,
        actor.display_name and split_notes(actor.display_name)[1].get(ON_BEHALF_OF, ""),
        trace_id,
        result,
        result_hash,
        result_error,
        argument,
        approved_at,
        outcome_of(receipt),
        "",
    )


def outcome_of(receipt: Members) -> str:
    """The schema has no status for an end that nobody saw, so such a receipt says `failure` or makes one up."""
    status, code = receipt.execution.status, receipt.execution.error_code
    is_unseen = (code and (status, code) in _END_NOT_SEEN) or receipt.provenance.status == SYNTHESIZED
    return "unknown" if is_unseen else status


def what_of(arguments: Any) -> str:
    """The command, path or address that the arguments name, shortened."""
    if type(arguments) is not dict or _ANY_TELLING.isdisjoint(arguments):
        return ""
    text = next(filter(None, (_as_words(arguments.get(name)) for name in _TELLING_MEMBERS)), "")
    if not text or text.startswith("*** Begin Patch"):
        tool = "codex.apply_patch" if text else "copilot.edit"
        text = ", ".join(call_variables(tool, arguments).get("paths", ())) or text
    return shortened(without_markers(text))


def brief_of(arguments: Any) -> str:
    """The first members of the arguments. Values are JSON, so none can pose as another member."""
    if type(arguments) is not dict:
        return ""
    if is_cut := len(arguments) > _BRIEF_MEMBERS:
        arguments = dict(islice(arguments.items(), _BRIEF_MEMBERS))
    encoded = _brief_layout(is_cut, *arguments) % (*map(encode_plain, arguments.values()),)
    return shortened(without_markers(encoded[:_BRIEF_BYTES].decode("utf-8", "ignore")), _BRIEF_CHARACTERS)


@lru_cache(maxsize=256)
def _brief_layout(is_cut: bool, *names: str) -> bytes:
    shown = (name.encode() if name.isidentifier() else encode_plain(name) for name in names)
    layout = b", ".join(name.replace(b"%", b"%%") + b": %b" for name in shown)
    return layout + ", …".encode() * is_cut


def shortened(text: str, most: int = _MOST_CHARACTERS) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def without_markers(text: str) -> str:
    """Shortens each marker of a private value to `[sealed]` or `[secret]`."""
    return re.sub(MARKER, r"[\1]", text) if MARKER_START in text else text


def _as_words(value: Any) -> str:
    if type(value) is list and all(type(word) is str for word in value):
        return shlex.join(value)
    return value if type(value) is str else ""


def _answers(approval: dict[str, Any]) -> tuple[str, str, str, str]:
    with suppress(InputError):  # `verify` says what is wrong with them
        votes = read_answers(approval).votes
        ayes = [vote for vote in votes if vote["answer"] == APPROVE]
        return (
            ", ".join(vote["approver"]["id"] for vote in ayes),
            ", ".join(vote["time"] for vote in ayes),
            "; ".join(vote_in_words(v["approver"]["id"], v["answer"], "signature" in v) for v in votes),
            "; ".join(str(vote["facts"]["note"]) for vote in votes if "note" in vote.get("facts", ())),
        )
    return _NO_ANSWERS
