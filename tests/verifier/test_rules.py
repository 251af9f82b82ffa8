"""Each rule, through both `check_conformance` and `verify`, which must agree."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from agentboundary import InputError, check_conformance, compute_arguments_hash, verify
from agentboundary.receipt.canonical import canonical_json
from tests.receipt.samples import (
    APPROVAL,
    ARGUMENTS,
    NOW,
    OMIT,
    POLICY,
    arguments_lines,
    edited,
    json_lines,
    json_values,
    make_full_receipt,
    make_receipt,
    paths_in,
)

LARGE = {"amount_cents": 10_001}
POLICIES = [
    POLICY,
    {"name": "locked", "version": "1", "rule": "deny", "capabilities": ["*"]},
    {"name": "gated", "version": "1", "rule": "require-approval", "capabilities": ["*"]},
    {
        "name": "small",
        "version": "1",
        "rule": "allow",
        "capabilities": ["*"],
        "when": "arguments.amount_cents < 9",
    },
]
DENIED = {"policy.name": "locked", "policy.decision": "deny"}
GATED = {"policy.name": "gated", "policy.decision": "require-approval"}
ESCALATED = {"policy.decision": "escalate", "arguments_hash": compute_arguments_hash(LARGE)}
APPROVED = ESCALATED | {"approval": APPROVAL}
BLOCKED = {"execution.status": "blocked"}


@pytest.mark.parametrize(
    ("changes", "codes"),
    [
        ({}, ""),
        ({"version": "agentboundary/v0.1"}, ""),
        ({"actor": OMIT}, "SCHEMA_INVALID"),
        (GATED, "SCHEMA_INVALID LEVEL_2_APPROVAL_REQUIRED"),
        (GATED | BLOCKED, ""),
        (GATED | {"approval": APPROVAL}, ""),
        ({"arguments_hash": OMIT}, "SCHEMA_INVALID LEVEL_3_ARGUMENTS_HASH_REQUIRED"),
        ({"arguments_hash": "0" * 64}, "LEVEL_3_ARGUMENTS_HASH_MISMATCH"),
        ({"policy.version": "0"}, "LEVEL_4_POLICY_DOWNGRADE"),
        ({"tool.capability": "db.drop"}, "LEVEL_4_POLICY_DECISION_MISMATCH"),
        ({"policy.name": "locked"}, "LEVEL_4_POLICY_DECISION_MISMATCH"),
        ({"policy.name": "small"}, "LEVEL_4_POLICY_DECISION_MISMATCH"),
        (ESCALATED | {"policy.decision": "allow"}, "LEVEL_4_POLICY_DECISION_MISMATCH"),
        ({"policy.name": "implicit.deny", "policy.version": "0"}, "LEVEL_4_POLICY_DECISION_MISMATCH"),
        (DENIED | BLOCKED | {"policy.name": "implicit.deny", "policy.version": "0"}, ""),
        (DENIED | BLOCKED, ""),
        (DENIED, "LEVEL_4_DENY_EXECUTED"),
        (DENIED | {"execution.status": "failure"}, "LEVEL_4_DENY_EXECUTED"),
        (ESCALATED, "LEVEL_4_ESCALATE_EXECUTED"),
        (ESCALATED | BLOCKED, ""),
        (APPROVED, ""),
        (APPROVED | {"approval.approver.id": "user:intern"}, "LEVEL_4_UNAUTHORIZED_APPROVER"),
        (APPROVED | {"approval.approver.id": "user:intern"} | BLOCKED, ""),
        (APPROVED | {"approval.approved_at": "2026-06-15T16:22:08+02:00"}, ""),
        (APPROVED | {"approval.approved_at": "2026-06-15T14:22:07.999999999Z"}, "LEVEL_4_STALE_APPROVAL"),
        (APPROVED | {"issued_at": "2026-06-15T20:00:00Z"}, ""),
        (APPROVED | {"approval.approved_at": NOW}, "LEVEL_4_APPROVAL_AFTER_EXECUTION"),
        (APPROVED | {"approval.approved_at": "2026-06-15T14:23:07.999999999Z"}, ""),
        ({"issued_at": "2026-06-16T14:23:08Z"}, ""),
        ({"issued_at": "2026-06-16T14:23:08.000000001Z"}, "LEVEL_4_COMPLETED_BEFORE_ISSUED"),
        ({"issued_at": "2026-06-15T23:00:00-16:00"}, "LEVEL_4_COMPLETED_BEFORE_ISSUED"),
        ({"provenance": {}, "completeness_score": 0.0}, ""),
        ({"provenance": {"tool.version": "observed"}, "completeness_score": 0}, ""),
        ({"provenance": {}, "completeness_score": 1.0}, "LEVEL_4_COMPLETENESS_SCORE_MISMATCH"),
        ({"provenance": {}, "completeness_score": 1e-7}, "LEVEL_4_COMPLETENESS_SCORE_MISMATCH"),
    ],
)
def test_each_rule_gives_exactly_its_codes(changes, codes, tmp_path):
    receipt = make_receipt(changes)
    arguments = LARGE if receipt.get("arguments_hash") == ESCALATED["arguments_hash"] else ARGUMENTS
    alone = check_conformance(receipt, arguments=arguments, policies=POLICIES, prior_receipt_ids=())
    alone = [finding for finding in alone if not codes or finding.severity == "fail"]
    (tmp_path / "log").write_bytes(json_lines([receipt]))
    (tmp_path / "arguments").write_bytes(arguments_lines([receipt], arguments))
    report = verify(
        tmp_path / "log", arguments=tmp_path / "arguments", policies=[[p] for p in POLICIES] + [[]]
    )

    assert sorted(f.code for f in alone) == sorted(f.code for f in report.findings) == sorted(codes.split())
    assert report.verdict == ("failed" if codes else "consistent")
    assert report.level == min([finding.level - 1 for finding in alone] + [4])


def test_a_minimum_score_cannot_be_dodged_by_stating_none(tmp_path):
    (tmp_path / "log").write_bytes(json_lines([make_receipt()]))
    assert verify(tmp_path / "log", min_completeness=0.1).counts == {
        "LEVEL_4_COMPLETENESS_BELOW_THRESHOLD": 1
    }
    assert verify(tmp_path / "log", min_completeness=0).counts == {}


def test_a_check_without_its_context_is_not_a_pass():
    findings = check_conformance(make_full_receipt())
    assert [(f.code, f.severity) for f in findings] == [("NOT_CHECKED", "info")] * 4
    assert check_conformance(make_full_receipt(), 2) == []
    assert check_conformance(make_full_receipt(), 3, arguments=ARGUMENTS) == []


def test_history_is_compared_in_any_letter_case():
    receipt, prior = make_full_receipt(), make_receipt()

    def failures(**history):
        return [f.code for f in check_conformance(receipt, **history) if f.severity == "fail"]

    assert failures(prior_receipt_ids=[receipt["receipt_id"].upper()]) == ["LEVEL_4_RECEIPT_ID_REPLAY"]
    assert failures(prior_receipt_hashes={prior["receipt_id"].upper(): prior["receipt_hash"]}) == []
    assert failures(prior_receipt_hashes={prior["receipt_id"]: "0" * 64}) == ["LEVEL_4_BROKEN_CHAIN"]
    assert failures(prior_receipt_hashes={}) == ["LEVEL_4_BROKEN_CHAIN"]


def test_a_made_up_policy_version_is_neither_a_pass_nor_an_alarm():
    receipt = make_receipt({"policy.version": "unknown", "provenance": {"policy.version": "synthesized"}})
    findings = check_conformance(receipt, arguments=ARGUMENTS, policies=POLICIES, prior_receipt_ids=())
    assert [finding.code for finding in findings] == ["NOT_CHECKED"]


@pytest.mark.parametrize("options", [{"level": 5}, {"minimum_completeness": float("nan")}])
def test_options_out_of_range_are_refused(options):
    with pytest.raises(InputError):
        check_conformance(make_receipt(), **options)


@settings(max_examples=300)
@given(
    path=st.sampled_from(list(paths_in(make_full_receipt()))), value=st.just(OMIT) | st.text() | json_values
)
def test_any_edit_of_one_field_is_caught(path, value, tmp_path):
    original = make_full_receipt()
    receipt = edited(original, {path: value})
    assume(canonical_json(receipt) != canonical_json(original))
    (tmp_path / "log").write_bytes(json_lines([make_receipt(), receipt]))
    assert verify(tmp_path / "log").verdict == "failed"
    assert any(finding.severity == "fail" for finding in check_conformance(receipt, 3))


def test_upstreams_receipts_verify(external):
    report = verify(external / "upstream/receipts")
    assert (report.verdict, report.receipts, report.findings) == ("consistent", 3, [])
