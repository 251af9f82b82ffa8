"""The rules of Levels 1 to 4, as pure functions that report to a tally.

Every way of verifying (one receipt, a log, a cluster) calls these and no others.
"""

from datetime import timedelta
from typing import Any

from agentboundary.policy.actions import Policy, PolicySet
from agentboundary.receipt.provenance import OBSERVED, SYNTHESIZED, completeness_score
from agentboundary.receipt.schema import validate_receipt
from agentboundary.receipt.times import SECOND, instant
from agentboundary.text import printable
from agentboundary.verifier.findings import Place, Tally

NO_ARGUMENTS = (3, "arguments hash: the arguments were not supplied")
NO_POLICY = (4, "policy version, decision, approver and approval age: the policies were not supplied")
NO_ARGUMENTS_FOR_POLICY = (
    4,
    "policy decision: it depends on arguments that were not supplied or do not match",
)

_LONGEST_DELAY_TO_ISSUE = 24 * 3600 * SECOND

Claim = tuple[str, str, str, str]
"""A decision that only the arguments can confirm: policy name and version, capability, decision."""


class ReceiptRules:
    """The checks that need one schema-valid receipt and the verifier's own context."""

    def __init__(
        self,
        tally: Tally,
        policies: PolicySet | None,
        minimum_completeness: float | None,
        stored: bool = False,
    ) -> None:
        """`stored` says that the policies are a ledger's own, not the auditor's."""
        self.without_policy = 0
        """The number of receipts whose policy was not at hand."""
        self._tally = tally
        self._has_policies = policies is not None
        self._policies = policies or PolicySet()
        self._minimum = minimum_completeness
        self._stored = stored
        self._judged: dict[Claim, tuple[Policy | None, str | None, Claim | None]] = {}

    def check(self, receipt: dict[str, Any], place: Place) -> Claim | None:
        """Returns what remains to be confirmed with the arguments."""
        named, execution = receipt["policy"], receipt["execution"]
        decision = named["decision"]
        claim = (named["name"], named["version"], receipt["tool"]["capability"], decision)
        policy, mismatch, open_claim = self._judged.get(claim) or self._judge(claim)
        if policy is None:
            if self._has_policies and not self._is_foreign_policy(receipt.get("provenance", {})):
                self._report_downgrade(receipt, place)
            else:
                self.without_policy += 1
        elif mismatch:
            self._fail("LEVEL_4_POLICY_DECISION_MISMATCH", receipt, place, mismatch)

        if (decision != "allow" or "approval" in receipt) and execution["status"] != "blocked":
            self._check_permission(receipt, place, policy)

        issued, completed = receipt["issued_at"], execution["completed_at"]
        # Two times on one UTC date are less than a day apart, which saves parsing nearly all of them.
        if issued != completed and not (issued[:10] == completed[:10] and issued[-1] == completed[-1] == "Z"):
            self._check_delay(receipt, place)

        if self._minimum is not None or "completeness_score" in receipt:
            self._check_score(receipt, place)
        return open_claim

    def _judge(self, claim: Claim) -> tuple[Policy | None, str | None, Claim | None]:
        name, version, capability, decision = claim
        policy = self._policies.get(name, version)
        mismatch = None
        if policy and decision not in (possible := policy.possible_decisions(capability)):
            outcome = f"gives {' or '.join(sorted(possible))}" if possible else "does not cover it"
            mismatch = _decision_mismatch(claim, outcome)
        is_open = policy and policy.reads_arguments and not mismatch
        judged = self._judged[claim] = (policy, mismatch, claim if is_open else None)
        return judged

    def _report_downgrade(self, receipt: dict[str, Any], place: Place) -> None:
        label = _policy_label(receipt["policy"]["name"], receipt["policy"]["version"])
        message = f"It names {label}, which is not among the policies: a withdrawn or unknown one judged it."
        self._fail("LEVEL_4_POLICY_DOWNGRADE", receipt, place, message)

    def _is_foreign_policy(self, provenance: dict[str, str]) -> bool:
        """A made-up version is in no store, and a ledger never saw the policy of a translated receipt."""
        translated = provenance.get("receipt_id", OBSERVED) != OBSERVED
        return provenance.get("policy.version") == SYNTHESIZED or (self._stored and translated)

    def _check_permission(self, receipt: dict[str, Any], place: Place, policy: Policy | None) -> None:
        """For an action that ran."""
        decision, approval = receipt["policy"]["decision"], receipt.get("approval")
        if decision == "deny":
            self._fail("LEVEL_4_DENY_EXECUTED", receipt, place, "The policy denied this action, yet it ran.")
        if approval is None:
            if decision == "escalate":
                message = "The policy sent this action to a person, yet it ran with no approval."
                self._fail("LEVEL_4_ESCALATE_EXECUTED", receipt, place, message)
            return
        approver = approval["approver"]["id"]
        if policy and policy.approvers and approver not in policy.approvers:
            label = _policy_label(policy.name, policy.version)
            message = f"It ran on the approval of {printable(approver, 80)}, whom {label} does not list."
            self._fail("LEVEL_4_UNAUTHORIZED_APPROVER", receipt, place, message)
        age = instant(receipt["execution"]["completed_at"]) - instant(approval["approved_at"])
        longest = policy.approval_max_age_seconds if policy else None
        if age <= 0:
            message = "The approval is not dated before the action's completion, so it did not authorize it."
            self._fail("LEVEL_4_APPROVAL_AFTER_EXECUTION", receipt, place, message)
        elif longest is not None and age / SECOND > longest:
            message = (
                f"The approval was {_span(age)} old when the action ended; the policy allows {longest} s."
            )
            self._fail("LEVEL_4_STALE_APPROVAL", receipt, place, message)

    def _check_delay(self, receipt: dict[str, Any], place: Place) -> None:
        delay = instant(receipt["issued_at"]) - instant(receipt["execution"]["completed_at"])
        if delay > _LONGEST_DELAY_TO_ISSUE:
            message = (
                f"It was issued {_span(delay)} after the action ended, so one of its times may be false."
            )
            self._fail("LEVEL_4_COMPLETED_BEFORE_ISSUED", receipt, place, message)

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


def report_invalid(tally: Tally, value: Any, place: Place) -> None:
    """For a value that the schema rejects. Other rules do not run on it."""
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


def check_claim(
    tally: Tally, place: Place, receipt_id: str, policies: PolicySet, claim: Claim, arguments: Any
) -> None:
    """Judges the arguments again, with the function that emitters use."""
    name, version, capability, decision = claim
    policy = policies.get(name, version)
    assert policy is not None
    actual, reason = policy.judge(capability, arguments)
    if actual != decision:
        outcome = (f"gives {actual}" if actual else "does not match") + (f" ({reason})" if reason else "")
        tally.add("LEVEL_4_POLICY_DECISION_MISMATCH", place, _decision_mismatch(claim, outcome), receipt_id)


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


def _decision_mismatch(claim: Claim, outcome: str) -> str:
    name, version, capability, decision = claim
    return (
        f"It records {decision} for {printable(capability, 80)}, but {_policy_label(name, version)} "
        f"{printable(outcome)}. That policy did not make this decision."
    )


def _policy_label(name: str, version: str) -> str:
    return f"policy {printable(name, 80)} version {printable(version, 40)}"


def _span(duration: int) -> str:
    return (
        str(timedelta(seconds=duration // SECOND))
        if duration >= 3600 * SECOND
        else f"{duration / SECOND:g} s"
    )
