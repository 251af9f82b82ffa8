"""Checks one receipt that is already in memory."""

from collections.abc import Iterable, Mapping
from typing import Any

from agentboundary.errors import InputError
from agentboundary.policy.actions import PolicySource, load_policies
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.hashes import compute_receipt_hash, sha256_hex
from agentboundary.receipt.parsing import parse_arguments
from agentboundary.receipt.schema import validate_receipt
from agentboundary.verifier import rules
from agentboundary.verifier.approvals import ApprovalCheck
from agentboundary.verifier.decisions import DecisionCheck
from agentboundary.verifier.findings import Finding, Tally, level_of, severity_of
from agentboundary.verifier.private import opened_arguments

_NO_PRIOR_IDS = (4, "id replay: prior_receipt_ids was not supplied")
_NO_PRIOR_HASHES = (4, "chain link: prior_receipt_hashes was not supplied")


def check_conformance(
    receipt: Any,
    level: int = 4,
    *,
    arguments: Any = None,
    openings: Mapping[str, Any] | None = None,
    policies: PolicySource | None = None,
    prior_receipt_ids: Iterable[str] | None = None,
    prior_receipt_hashes: Mapping[str, str] | None = None,
    minimum_completeness: float | None = None,
) -> list[Finding]:
    """Checks Levels 1 to `level`, and returns the findings. An empty list means that every check ran and passed.

    A check that lacks its context gives a `NOT_CHECKED` finding of severity `info`. `policies` is a
    store: only the one that the receipt names is evaluated. `arguments` is the recorded form, and `openings`
    opens what is sealed in it.
    """
    check_options(level, minimum_completeness)
    tally = Tally()
    if validate_receipt(receipt):
        rules.report_invalid(tally, receipt, 0)
    else:
        if compute_receipt_hash(receipt) != receipt["receipt_hash"]:
            rules.report_edited_receipt(tally, 0, receipt["receipt_id"])
        _check_policy_and_arguments(tally, receipt, arguments, openings, policies, minimum_completeness)
        _check_history(tally, receipt, prior_receipt_ids, prior_receipt_hashes)
    failures = [
        Finding(code, "fail", sighting.message, receipt_id=sighting.receipt_id)
        for code in sorted(tally.sightings, key=level_of)
        for sighting in tally.sightings[code]
        if level_of(code) <= level and severity_of(code) == "fail"
    ]
    return failures + [
        Finding("NOT_CHECKED", "info", what) for needed, what in +tally.unchecked if needed <= level
    ]


def check_options(level: int | None, minimum_completeness: float | None) -> None:
    if level not in (None, 1, 2, 3, 4):
        raise InputError(f"the level must be 1, 2, 3 or 4, not {level!r}")
    if minimum_completeness is not None and not 0 <= minimum_completeness <= 1:
        raise InputError(f"the minimum completeness must be from 0 to 1, not {minimum_completeness!r}")


def _check_policy_and_arguments(
    tally: Tally,
    receipt: dict[str, Any],
    arguments: Any,
    openings: Mapping[str, Any] | None,
    policies: PolicySource | None,
    minimum: float | None,
) -> None:
    decisions = DecisionCheck(None if policies is None else load_policies(policies))
    claim = rules.ReceiptRules(tally, decisions, minimum).check(receipt, 0)
    times = receipt["issued_at"], receipt["execution"]["completed_at"]
    rules.check_delay(tally, 0, receipt["receipt_id"], *times)
    if "approval" in receipt:
        ApprovalCheck(tally, decisions).check(receipt, 0)
    if arguments is None:
        tally.unchecked[rules.NO_ARGUMENTS] += 1
    elif sha256_hex(canonical := canonical_json(arguments)) != receipt["arguments_hash"]:
        rules.report_other_arguments(tally, 0, receipt["receipt_id"])
    else:
        lines = [(0, canonical_json(openings and dict(openings), envelopes=1))]
        opened = opened_arguments(tally, receipt["receipt_id"], parse_arguments(canonical), lines)
        if claim:
            decisions.confirm(tally, 0, receipt["receipt_id"], claim, opened)
        return
    if claim:
        decisions.count_no_arguments(tally, 1)


def _check_history(
    tally: Tally, receipt: dict[str, Any], ids: Iterable[str] | None, hashes: Mapping[str, str] | None
) -> None:
    receipt_id = receipt["receipt_id"]
    known = {prior_id.lower(): prior_hash for prior_id, prior_hash in (hashes or {}).items()}
    if ids is None:
        tally.unchecked[_NO_PRIOR_IDS] += 1
    elif receipt_id.lower() in map(str.lower, ids):
        rules.report_replayed_id(tally, 0, receipt_id)
    if link := receipt.get("prior_receipt"):
        prior_id = link["receipt_id"].lower()
        if hashes is None:
            tally.unchecked[_NO_PRIOR_HASHES] += 1
        elif known.get(prior_id) != link["receipt_hash"]:
            rules.report_broken_link(tally, 0, receipt_id, prior_id, prior_id in known)
