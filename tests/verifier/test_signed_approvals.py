"""Someone who holds the ledger's key cannot make an approval that the approver did not sign."""

import json

import pytest

from agentboundary import Boundary, InputError, check_conformance, compute_receipt_hash, verify
from agentboundary.ledger.entries import Entry
from agentboundary.receipt.approvals import VOTES
from agentboundary.receipt.canonical import canonical_json
from tests.ledger.support import receipts_in
from tests.report.pages import contents_of
from tests.runtime.approvers import AGENT, ANA, BEN, public_key, refund, refunds, signed_by


def write(ledger, policies, approver, count=1):
    with Boundary(ledger, policies, approver=approver, actor=AGENT) as boundary:
        for _ in range(count):
            refund(boundary)
    return boundary


def trust_file(folder, boundary, keys=None):
    approvers = [{"id": ANA, "keys": keys or [public_key(ANA)]}]
    members = {"keys": [{"key": boundary.verifier_key, "owner": "Payments"}], "approvers": approvers}
    (file := folder / "trust.json").write_text(json.dumps(members))
    return file


def failures(findings):
    return sorted({finding.code for finding in findings if finding.severity == "fail"})


@pytest.mark.parametrize(
    ("keys", "approver", "without_trust", "codes"),
    [
        ({ANA: [ANA]}, lambda r: signed_by(r, ANA), (1, 0, 0), []),
        ({}, lambda r: signed_by(r, ANA), (0, 0, 1), []),
        ({ANA: []}, lambda r: r.approve(ANA), (0, 0, 1), ["APPROVAL_UNSIGNED"]),
        ({ANA: [AGENT]}, lambda r: signed_by(r, ANA, AGENT), (1, 0, 0), ["APPROVAL_UNSIGNED"]),
        ({}, lambda r: r.approve("user:Ana"), (0, 0, 1), ["LEVEL_4_UNAUTHORIZED_APPROVER"]),
        ({BEN: [AGENT]}, lambda r: signed_by(r, BEN, AGENT), (1, 0, 0), ["LEVEL_4_UNAUTHORIZED_APPROVER"]),
    ],
)
def test_the_auditors_keys_hold_whatever_policy_the_agent_wrote(
    tmp_path, keys, approver, without_trust, codes
):
    policies = refunds({name: list(map(public_key, owners)) for name, owners in keys.items()})
    boundary = write(ledger := tmp_path / "ledger", policies, approver)
    assert (verify(ledger).verdict, verify(ledger).approvals) == ("verified", without_trust)
    report = verify(ledger, trust=trust_file(tmp_path, boundary))
    assert (failures(report.findings), report.approvals) == (codes, (0, 0, 1) if codes else (1, 1, 0))


def test_approved_policies_bring_their_own_keys_and_count(tmp_path):
    write(tmp_path, refunds(), lambda r: signed_by(r, ANA))
    assert verify(tmp_path, policies=refunds()).approvals == (1, 1, 0)
    assert failures(verify(tmp_path, policies=refunds(approvals_required=2)).findings) == ["APPROVAL_TOO_FEW"]


def test_a_bad_key_in_a_trust_file_is_named(tmp_path):
    boundary = write(tmp_path / "ledger", refunds(), lambda r: signed_by(r, ANA))
    with pytest.raises(InputError, match=r"trust.json: approvers\[0\]: key 1 of user:ana: a key is the line"):
        verify(boundary.path, trust=trust_file(tmp_path, boundary, ["ana.pub"]))


def test_a_signed_receipt_does_not_count_in_another_ledger(tmp_path):
    write(tmp_path / "staging", refunds(), lambda r: signed_by(r, ANA))
    with Boundary(tmp_path / "production", refunds()) as other:
        other.ledger.append([Entry(receipts_in(tmp_path / "staging")[0], b'{"cents":95000}')])
    report = verify(other.path)
    assert (failures(report.findings), report.approvals) == (["LEVEL_4_APPROVAL_MISMATCH"], (0, 0, 1))


def test_no_part_of_a_signed_approval_can_change(tmp_path):
    policies = refunds(approvals_required=2)
    write(tmp_path, policies, lambda r: [signed_by(r, ANA, note="one"), signed_by(r, BEN, note="two")])
    [receipt] = receipts_in(tmp_path)

    def codes(context):
        edited = receipt | {"approval": receipt["approval"] | {"context": context}}
        edited["receipt_hash"] = compute_receipt_hash(edited)
        return failures(check_conformance(edited, arguments={"cents": 95000}, policies=policies))

    text = receipt["approval"]["context"]
    assert codes(text) == []
    for at in range(len(text)):
        assert codes(text[:at] + text[at + 1 :]), at
    members = json.loads(text)
    for junk in (None, 1, [], {}, "", [{}], {"id": 1}):
        for name in members[VOTES][1]:
            votes = [members[VOTES][0], members[VOTES][1] | {name: junk}]
            assert codes(canonical_json(members | {VOTES: votes}).decode()), (name, junk)
    assert codes(text.replace('{"note":"two"}', '{"note":"other","note":"two"}')) == ["APPROVAL_MALFORMED"]


def test_reports_tell_signed_from_claimed(tmp_path, cli):
    answers = iter([lambda r: signed_by(r, ANA), lambda r: r.approve(BEN), lambda r: signed_by(r, ANA)])
    write(
        ledger := tmp_path / "ledger",
        refunds({ANA: [public_key(ANA)], BEN: []}),
        lambda r: next(answers)(r),
        3,
    )
    line = (
        "Approvals: 2 signed with keys that only the ledger's own policies name; "
        "1 claimed, on the recorder's word alone."
    )
    assert line in cli("verify", ledger, "--html", tmp_path / "report.html").stdout
    report = json.loads(cli("verify", ledger, "--json").stdout)
    assert report["approvals"] == {"signed": 2, "pinned": 0, "claimed": 1}
    shown = cli("log", ledger).stdout
    assert f"signed approval: {ANA}" in shown and f"claimed approval: {BEN}" in shown
    answers = [(row["approvers"], row["answer"]) for row in contents_of(tmp_path / "report.html").rows]
    assert ([ANA], "Signed") in answers and ([BEN], "Not signed") in answers


def test_a_proof_and_a_bare_log_carry_the_signature(tmp_path, cli):
    boundary = write(ledger := tmp_path / "ledger", refunds(), lambda r: signed_by(r, ANA))
    (proof := tmp_path / "one.tlog-proof").write_text(
        cli("prove", ledger, receipts_in(ledger)[0]["receipt_id"]).stdout
    )
    report = verify(proof, trust=trust_file(tmp_path, boundary))
    assert (report.verdict, report.approvals) == ("verified", (1, 1, 0))
    (log := tmp_path / "bare.jsonl").write_bytes((ledger / "receipts.jsonl").read_bytes())
    assert (verify(log).approvals, verify(log, policies=refunds()).approvals) == ((0, 0, 1), (1, 1, 0))
