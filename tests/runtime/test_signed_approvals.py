"""What the runtime does with signed, unsigned and several answers from a callback."""

import asyncio
import json

import pytest
from cryptography.hazmat.primitives.serialization import load_ssh_private_key
from msgspec.structs import replace

from agentboundary import ActionBlocked, Boundary, InputError, verify
from agentboundary.capture.options import Options
from agentboundary.capture.tracker import CallTracker, ToolCall
from agentboundary.receipt.approvals import read_answers
from agentboundary.runtime.approval_request import ApprovalRequest
from agentboundary.runtime.model import ApprovalGranted
from tests.ledger.support import assert_verified, endings, receipts_in
from tests.runtime.approvers import (
    AGENT,
    ANA,
    BEN,
    SecurityKey,
    SoftPasskey,
    key_file,
    on_device,
    public_key,
    refund,
    refunds,
    signed_by,
)
from tests.runtime.test_honest_writer import Clock


def error_code(ledger, policies, approver, **options):
    """Tries one refund. Whatever happens, the ledger must verify and say whether it ran."""
    ran = []
    with Boundary(ledger, policies, approver=approver, **{"actor": AGENT} | options) as boundary:
        try:
            refund(boundary, lambda cents: ran.append(cents))
        except ActionBlocked as error:
            assert error.reason
    assert_verified(ledger)
    status, code = endings(ledger)[-1]
    assert (status, bool(ran)) == (("blocked", False) if code else ("success", True))
    return code


@pytest.mark.parametrize(
    "kind", [("ed25519", 256), ("ecdsa", 256), ("ecdsa", 384), ("ecdsa", 521), ("rsa", 2048)]
)
def test_each_kind_of_ssh_key_signs(tmp_path, kind):
    def approve(request):
        return request.sign(
            request.approve({"id": ANA, "role": "lead"}, "ünï", ticket="7"), key_file(ANA, *kind)
        )

    assert error_code(tmp_path, refunds({ANA: [public_key(BEN), public_key(ANA, *kind)]}), approve) is None
    assert verify(tmp_path).approvals == (1, 0, 0)
    assert read_answers(receipts_in(tmp_path)[0]["approval"]).votes[0]["facts"] == {
        "note": "ünï",
        "ticket": "7",
    }


@pytest.mark.parametrize("device", [SecurityKey(), SecurityKey("ecdsa"), SoftPasskey()])
@pytest.mark.parametrize(
    ("flags", "code"), [(1, None), (5, None), (0, "approval-bad-signature"), (4, "approval-bad-signature")]
)
def test_a_device_signs_only_with_a_person_present(tmp_path, device, flags, code):
    policies = refunds({ANA: [device.public]})
    assert error_code(tmp_path, policies, lambda r: on_device(r, ANA, device, flags=flags)) == code


def signed_for(**other):
    """An approver who was shown something else, and whose signature is then attached to the real request."""

    def approve(request):
        shown = ApprovalRequest.from_json(request.to_json() | other)
        answer = signed_by(shown, ANA)
        vote = shown.votes_in(answer)[0]
        return request.granted_by([vote])

    return approve


def refusal_turned(request):
    vote = request.sign(request.refuse("no", ANA), key_file(ANA)).vote
    return request.granted_by([vote | {"answer": "approve"}])


EMPTY = {
    "arguments": {},
    "arguments_hash": "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a",
}
WRONG = [
    (lambda r: r.approve(ANA), "approval-unsigned"),
    (lambda r: signed_by(r, ANA, AGENT), "approval-unsigned"),
    (lambda r: signed_by(r, ANA, BEN), "approval-unsigned"),
    (lambda r: signed_by(r, AGENT), "approval-unauthorized"),
    (lambda r: r.with_signature(r.approve(ANA), "AAAA"), "approval-bad-signature"),
    (lambda r: r.with_signature(r.approve(ANA), {"key": "x"}), "approval-error"),
    (lambda r: r.granted_by([r.refuse("no", ANA).vote]), "approval-refused"),
    (lambda r: signed_by(replace(r, origin="elsewhere"), ANA), "approval-mismatch"),
    (refusal_turned, "approval-bad-signature"),
    (signed_for(**EMPTY), "approval-bad-signature"),
    (signed_for(id="00000000-0000-8000-8000-000000000000"), "approval-bad-signature"),
    (signed_for(origin="elsewhere"), "approval-bad-signature"),
    (signed_for(actor={"type": "human", "id": BEN}), "approval-bad-signature"),
    (signed_for(tool={"name": "dict", "capability": "pay.lookup"}), "approval-bad-signature"),
    (signed_for(target={"system": "pay.example", "environment": "dev"}), "approval-bad-signature"),
    (signed_for(decision="escalate"), "approval-bad-signature"),
]


@pytest.mark.parametrize(("approver", "code"), [*WRONG, (signed_for(), None)])
def test_an_approver_with_a_key_must_sign_this_very_action(tmp_path, approver, code):
    assert error_code(tmp_path, refunds(), approver) == code
    assert ("approval" in receipts_in(tmp_path)[0]) == (code is None)


@pytest.mark.parametrize(
    ("approver", "code"),
    [
        (lambda r: [signed_by(r, ANA), signed_by(r, BEN)], None),
        (lambda r: signed_by(r, ANA), "approval-too-few"),
        (lambda r: [signed_by(r, ANA), None], "approval-too-few"),
        (lambda r: [signed_by(r, ANA), signed_by(r, ANA)], "approval-too-few"),
        (lambda r: [signed_by(r, ANA), r.approve(BEN)], "approval-unsigned"),
        (lambda r: [signed_by(r, ANA), r.refuse("no", BEN)], "approval-refused"),
        (lambda r: [signed_by(r, ANA), replace(r, id="other").approve(BEN)], "approval-reused"),
        (lambda r: [signed_by(r, ANA), True], "approval-error"),
        (lambda r: [], "approval-timeout"),
    ],
)
def test_two_approvers(tmp_path, approver, code):
    assert error_code(tmp_path, refunds(approvals_required=2), approver) == code


@pytest.mark.parametrize(("second", "code"), [(BEN, None), ("User:Ana ", "approval-too-few")])
def test_two_approvers_without_keys_differ_by_more_than_spelling(tmp_path, second, code):
    policies = refunds({}, approvals_required=2)
    assert error_code(tmp_path, policies, lambda r: (r.approve(ANA), r.approve(second))) == code


def test_one_key_is_one_person_in_whatever_form(tmp_path):
    file = key_file(ANA, "ecdsa")
    passkey = SoftPasskey(load_ssh_private_key(file.read_bytes(), None))
    policies = refunds({ANA: [public_key(ANA, "ecdsa")], BEN: [passkey.public]}, approvals_required=2)

    def approve(request):
        return [request.sign(request.approve(ANA), file), on_device(request, BEN, passkey)]

    assert error_code(tmp_path, policies, approve) == "approval-too-few"


@pytest.mark.parametrize(
    ("actor", "more", "code"),
    [
        (ANA, {}, None),
        (ANA, {"self_approval": False}, "approval-by-actor"),
        ("USER:ANA", {"self_approval": False}, "approval-by-actor"),
        ("user:alias", {"self_approval": False}, "approval-by-actor"),
        (BEN, {"self_approval": False}, None),
    ],
)
def test_approving_ones_own_action(tmp_path, actor, more, code):
    policies = refunds({ANA: [public_key(ANA)], "user:alias": [public_key(ANA)]}, **more)
    assert error_code(tmp_path, policies, lambda r: signed_by(r, ANA), actor=actor) == code


@pytest.mark.parametrize(
    ("gap", "back", "code"), [(60, 0, None), (61, 0, "approval-stale"), (5, 1, "approval-future-dated")]
)
def test_each_of_two_approvals_must_be_in_time(tmp_path, gap, back, code):
    clock = Clock()

    def approve(request):
        first = signed_by(request, ANA)
        clock.step(gap)
        second = signed_by(request, BEN)
        clock.step(-back)
        return [first, second]

    policies = refunds(approvals_required=2, approval_max_age_seconds=60)
    assert error_code(tmp_path, policies, approve, clock=clock) == code


def test_an_async_callback_has_a_request_signed_elsewhere(tmp_path):
    async def ask(request):
        there = ApprovalRequest.from_json(json.loads(json.dumps(request.to_json())))
        return request.answer_from_json(json.loads(json.dumps(there.answer_to_json(signed_by(there, ANA)))))

    with Boundary(tmp_path, refunds(), approver=ask) as boundary:
        arguments = {"big": 2**60, "round": 1e20, "text": "é"}
        assert asyncio.run(boundary.acall("pay.refund", dict, arguments, system="s")) == arguments
    assert verify(tmp_path).approvals.signed == 1


@pytest.mark.parametrize(
    ("refuser", "who", "counts"),
    [
        (lambda r: r.sign(r.refuse("too much", ANA), key_file(ANA)), ANA, (1, 0, 0)),
        (lambda r: r.sign(r.refuse("too much", ANA), key_file(AGENT)), ANA, (0, 0, 1)),
        (lambda r: r.with_signature(r.refuse("too much", ANA), "AAAA"), ANA, (0, 0, 1)),
        (lambda r: r.refuse("too much", AGENT), AGENT, (0, 0, 1)),
        (lambda r: r.refuse("too much"), "unknown", (0, 0, 1)),
    ],
)
def test_any_refusal_stands_and_records_who_and_why(tmp_path, refuser, who, counts):
    assert error_code(tmp_path, refunds(), refuser) == "approval-refused"
    [receipt], report = receipts_in(tmp_path), verify(tmp_path)
    [vote] = read_answers(receipt["approval"]).votes
    assert (vote["answer"], vote["approver"], vote["facts"]) == ("refuse", {"id": who}, {"note": "too much"})
    assert receipt["provenance"]["approval.approver.id"] == (
        "synthesized" if who == "unknown" else "observed"
    )
    assert (report.refusals, report.approvals) == (counts, (0, 0, 0))


def test_a_malformed_refusal_still_blocks(tmp_path):
    assert error_code(tmp_path, refunds(), lambda r: r.refuse("no", {"name": ANA})) == "approval-refused"


@pytest.mark.parametrize("is_signed", [True, False])
def test_a_stored_approval_is_checked_again_when_its_action_is_resumed(tmp_path, is_signed):
    with Boundary(tmp_path, refunds(), approver=lambda r: signed_by(r, ANA)) as maker:
        attempt = maker.begin(maker.describe("pay.refund", {}, system="s"))
        if not is_signed:  # as anyone with the ledger's key could store it
            claimed = ApprovalGranted({"id": ANA}, attempt.approval.approved_at)
            attempt.shared.admitted = replace(attempt, approval=claimed)
        maker.detach(attempt, "key")
    with Boundary(tmp_path, refunds(), approver=lambda r: signed_by(r, BEN)) as worker, worker.resume("key"):
        pass
    assert receipts_in(tmp_path)[0]["approval"]["approver"]["id"] == (ANA if is_signed else BEN)
    assert_verified(tmp_path)


@pytest.mark.parametrize(
    ("more", "verb"), [({}, "ask"), ({"approvals_required": 2}, "deny"), ({"self_approval": False}, "deny")]
)
def test_a_hosts_prompt_does_not_stand_for_a_named_person(tmp_path, more, verb):
    (file := tmp_path / "policies.json").write_text(json.dumps({"policies": refunds({}, **more)}))
    tracker = CallTracker(Options(tmp_path / "ledger", file, False, None, None, 0), "dev")
    call = ToolCall("pay.refund", {}, None, "host", {})
    assert tracker.start_detached("key", call, host_can_ask=True).verb == verb


def test_a_policy_that_could_never_be_met_is_refused(tmp_path):
    with pytest.raises(InputError, match="requires 3 approvals, and lists only 2 approvers"):
        Boundary(tmp_path, refunds(approvals_required=3))
