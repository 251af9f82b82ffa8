"""The rules of Levels 1 to 4, as pure functions that report to a tally.

Every way of verifying (one receipt, a log, a cluster) calls these, and those in `approvals`.
"""

from datetime import timedelta
from hashlib import sha256
from typing import Any

from agentboundary.receipt.canonical import encode_plain
from agentboundary.receipt.provenance import completeness_score
from agentboundary.receipt.schema import validate_receipt
from agentboundary.receipt.times import SECOND, instant
from agentboundary.text import printable
from agentboundary.verifier.decisions import Claim, DecisionCheck
from agentboundary.verifier.findings import Place, Tally

NO_ARGUMENTS = (3, "arguments hash: the arguments were not supplied")

_LONGEST_DELAY_TO_ISSUE = 24 * 3600 * SECOND


class ReceiptRules:
    """The checks that need one schema-valid receipt and the verifier's own context."""

    def __init__(self, tally: Tally, decisions: DecisionCheck, minimum_completeness: float | None) -> None:
        self._tally = tally
        self._decisions = decisions
        self._minimum = minimum_completeness

    def check(self, receipt: dict[str, Any], place: Place) -> Claim | None:
        """Checks a receipt. Returns its claim about the decision, if only the arguments can confirm that.

        A log runs this once for each shape and capability, so it may depend on nothing else that `shapes` lets differ.
        """
        named, execution = receipt["policy"], receipt["execution"]
        decision = named["decision"]
        claim = (named["name"], named["version"], receipt["tool"]["capability"], decision)
        _, is_in_doubt, open_claim, _ = self._decisions.assess(claim)
        if is_in_doubt:
            self._decisions.report(self._tally, place, receipt, claim)

        if decision != "allow" and execution["status"] != "blocked":
            self._check_permission(receipt, place)

        if self._minimum is not None or "completeness_score" in receipt:
            self._check_score(receipt, place)
        return open_claim

    def _check_permission(self, receipt: dict[str, Any], place: Place) -> None:
        """Checks that an action which ran was allowed or has an approval, which `ApprovalCheck` checks."""
        decision = receipt["policy"]["decision"]
        if decision == "deny":
            self._fail("LEVEL_4_DENY_EXECUTED", receipt, place, "The policy denied this action, yet it ran.")
        if decision == "escalate" and "approval" not in receipt:
            message = "The policy sent this action to a person, yet it ran with no approval."
            self._fail("LEVEL_4_ESCALATE_EXECUTED", receipt, place, message)

    def _check_score(self, receipt: dict[str, Any], place: Place) -> None:
        score = completeness_score(receipt)
        if (stated := receipt.get("completeness_score", score)) != score:
            message = f"It states a completeness of {stated}, but its provenance earns {score}."
            self._fail("LEVEL_4_COMPLETENESS_SCORE_MISMATCH", receipt, place, message)
        if self._minimum is not None and score < self._minimum:
            message = f"Its completeness is {score}, under {self._minimum}: too little of it was observed."
            self._fail("LEVEL_4_COMPLETENESS_BELOW_THRESHOLD", receipt, place, message)

    def _fail(self, code: str, receipt: dict[str, Any], place: Place, message: str) -> None:
        self._tally.add(code, place, message, receipt["receipt_id"])


def check_delay(tally: Tally, place: Place, receipt_id: str, issued: str, completed: str) -> None:
    """Checks that a receipt was issued within a day of its action's end."""
    # Two times on one UTC date are less than a day apart, which saves parsing nearly all of them.
    if issued[:10] == completed[:10] and issued[-1] == completed[-1] == "Z":
        return
    if (delay := instant(issued) - instant(completed)) > _LONGEST_DELAY_TO_ISSUE:
        message = (
            f"It was issued {span_in_words(delay)} after the action ended, so one of its times may be false."
        )
        tally.add("LEVEL_4_COMPLETED_BEFORE_ISSUED", place, message, receipt_id)


def approval_identity(approval: dict[str, Any]) -> str:
    """A hash that two approvals share if one person gave them at one instant, with one context."""
    parts = approval["approver"]["id"], str(instant(approval["approved_at"])), approval.get("context", "")
    return sha256(encode_plain(parts)).hexdigest()


def report_invalid(tally: Tally, value: Any, place: Place) -> None:
    """Reports a value that the schema rejects. Other rules do not run on it."""
    receipt = value if isinstance(value, dict) else {}
    receipt_id = printable(receipt["receipt_id"], 60) if isinstance(receipt.get("receipt_id"), str) else None
    problems = validate_receipt(value) if tally.wants_message("SCHEMA_INVALID") else []
    more = f"; and {len(problems) - 3} more" if len(problems) > 3 else ""
    tally.add("SCHEMA_INVALID", place, f"Not a valid receipt: {'; '.join(problems[:3])}{more}.", receipt_id)
    if "version" not in receipt and "receipt_id" not in receipt:
        return  # some other JSON, which need not be told what a receipt lacks
    match receipt:
        case {"policy": {"decision": "require-approval"}, "execution": {"status": "success" | "failure"}}:
            if "approval" not in receipt:
                message = "The policy required an approval, yet the action ran without one."
                tally.add("LEVEL_2_APPROVAL_REQUIRED", place, message, receipt_id)
    for subject in ("arguments", "receipt"):
        if f"{subject}_hash" not in receipt:
            message = f"It has no {subject}_hash, so a change to the {subject} would not show."
            tally.add(f"LEVEL_3_{subject.upper()}_HASH_REQUIRED", place, message, receipt_id)


def report_edited_receipt(tally: Tally, place: Place, receipt_id: str) -> None:
    message = "This receipt was edited after it was issued: its content no longer gives its receipt_hash."
    tally.add("LEVEL_3_RECEIPT_HASH_MISMATCH", place, message, receipt_id)


def report_other_arguments(tally: Tally, place: Place, receipt_id: str, record: Place | None = None) -> None:
    message = "The supplied arguments are not those that the policy judged: they give another hash."
    tally.add("LEVEL_3_ARGUMENTS_HASH_MISMATCH", place, message, receipt_id, record)


def report_replayed_id(
    tally: Tally, place: Place, receipt_id: str, first: Place | None = None, is_copy: bool = False
) -> None:
    meaning = "this is a second copy of one receipt" if is_copy else "each attempt must have an id of its own"
    tally.add("LEVEL_4_RECEIPT_ID_REPLAY", place, f"Its id was seen before: {meaning}.", receipt_id, first)


def report_broken_link(
    tally: Tally, place: Place, receipt_id: str, prior_id: str, prior_exists: bool, prior: Place | None = None
) -> None:
    if prior_exists:
        fate = "has another hash than this link records: it was edited and rehashed, or the link was"
    else:
        fate = "is missing: it was deleted, or is in a file that was not supplied"
    tally.add("LEVEL_4_BROKEN_CHAIN", place, f"The receipt before it, {prior_id}, {fate}.", receipt_id, prior)


def span_in_words(duration: int) -> str:
    return (
        str(timedelta(seconds=duration // SECOND))
        if duration >= 3600 * SECOND
        else f"{duration / SECOND:g} s"
    )
