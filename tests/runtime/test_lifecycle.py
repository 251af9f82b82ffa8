from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from agentboundary import ActionBlocked, check_conformance, compute_arguments_hash
from agentboundary.ledger.errors import AlreadyRecorded
from agentboundary.policy.actions import load_policies
from agentboundary.receipt.schema import V0_1
from agentboundary.runtime import Outcome
from agentboundary.runtime.lifecycle import Lifecycle
from agentboundary.runtime.model import ApprovalGranted, ApprovalRefused, ProposedAction
from agentboundary.runtime.recorder import MemoryRecorder
from tests.receipt.samples import NOW, POLICY, make_receipt

MEMBERS = [make_receipt()[name] for name in ("actor", "agent", "tool", "target")]
SMALL = ProposedAction(*MEMBERS, {"amount_cents": 1})
LARGE = ProposedAction(*MEMBERS, {"amount_cents": 50_000})
GOOD = ApprovalGranted({"id": "user:finance-lead"}, "2026-06-15T14:22:08Z")


def lifecycle(answer=None, **options):
    def clock():
        return datetime(2026, 6, 15, 14, 23, 8, tzinfo=UTC)

    core = Lifecycle(load_policies([POLICY]), MemoryRecorder(), clock=clock, **options)

    def run(action, execute):
        try:
            attempt = core.admit(core.judge(action), lambda _: answer)
        except ActionBlocked as blocked:
            return blocked.receipt
        return attempt.end(execute(attempt.action.arguments) or Outcome())

    return SimpleNamespace(run=run)


def failures(receipt, action):
    findings = check_conformance(receipt, arguments=action.arguments, policies=[POLICY])
    return [finding.code for finding in findings if finding.severity == "fail"]


def test_an_allowed_action_runs_and_its_outcome_is_recorded():
    receipt = lifecycle(version=V0_1).run(SMALL, lambda _: Outcome("failure", "log/7", "declined"))
    assert receipt["execution"] == {
        "status": "failure",
        "completed_at": NOW,
        "result_ref": "log/7",
        "error_code": "declined",
    }
    assert (receipt["version"], receipt["issued_at"], failures(receipt, SMALL)) == (V0_1, NOW, [])


@pytest.mark.parametrize("approved_at", ["2026-06-15T14:22:08Z", NOW, "2026-06-15T16:23:00+02:00"])
def test_an_approval_is_good_from_its_own_instant_to_its_limit(approved_at):
    receipt = lifecycle(replace(GOOD, approved_at=approved_at)).run(LARGE, lambda _: None)
    assert (receipt["policy"]["decision"], receipt["execution"]["status"]) == ("escalate", "success")
    assert failures(receipt, LARGE) == []


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (None, "approval-timeout"),
        (ApprovalRefused(), "approval-refused"),
        (replace(GOOD, approved_at="2026-06-15T14:22:07.999Z"), "approval-stale"),
        (replace(GOOD, approved_at="2026-06-15T14:23:08.001Z"), "approval-future-dated"),
        (replace(GOOD, approver={"id": "user:intern"}), "approval-unauthorized"),
        (replace(GOOD, arguments_hash=compute_arguments_hash(SMALL.arguments)), "approval-mismatch"),
        (replace(GOOD, capability="stripe.charge"), "approval-mismatch"),
        (replace(GOOD, action_id="another"), "approval-reused"),
        (replace(GOOD, approved_at="yesterday"), "approval-error"),
        (replace(GOOD, approver={}), "approval-error"),
    ],
)
def test_a_bad_approval_blocks_and_leaves_a_sound_receipt(answer, code):
    receipt = lifecycle(answer).run(LARGE, pytest.fail)
    assert (receipt["execution"]["status"], receipt["execution"]["error_code"]) == ("blocked", code)
    assert "approval" not in receipt
    assert failures(receipt, LARGE) == []


def test_an_approval_works_once():
    runtime = lifecycle(GOOD)
    first, second = runtime.run(LARGE, lambda _: None), runtime.run(LARGE, pytest.fail)
    assert second["execution"]["error_code"] == "approval-reused"
    assert second["prior_receipt"]["receipt_hash"] == first["receipt_hash"]


@pytest.fixture
def core():
    now = datetime(2026, 6, 15, 14, 23, 8, tzinfo=UTC)
    return Lifecycle(load_policies([POLICY]), MemoryRecorder(), clock=lambda: now)


@pytest.mark.parametrize("name", ["id", "action", "arguments_hash", "policy", "decision", "approval"])
def test_an_attempt_cannot_be_assigned_to(core, name):
    with pytest.raises(AttributeError):
        setattr(core.judge(SMALL), name, None)


def test_nothing_that_an_attempt_hands_out_changes_its_receipt(core):
    attempt = core.admit(core.judge(LARGE), lambda _: GOOD)
    action = attempt.action
    for member in (action.actor, action.agent, action.tool, action.target, attempt.approval.approver):
        with pytest.raises(TypeError):
            member["id"] = "someone else"
        with pytest.raises(TypeError):
            member.clear()
    action.arguments.clear()
    attempt.intent().draft["tool"].clear()
    receipt = attempt.finish()
    assert (receipt["tool"], failures(receipt, LARGE)) == (LARGE.tool, [])


def test_attempts_derived_from_one_another_share_one_receipt(core):
    judged = core.judge(LARGE)
    approved = core.admit(judged, lambda _: GOOD)
    same, changed = core.judge(LARGE, replacing=approved), core.judge(SMALL, replacing=approved)
    assert (judged.approval, same.approval, changed.approval) == (None, GOOD, None)
    assert changed.finish()["receipt_id"] == judged.id
    for attempt in (judged, approved, same):
        with pytest.raises(AlreadyRecorded):
            attempt.finish()
