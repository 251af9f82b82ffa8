"""Approvals that last: an action is submitted, answered and resumed, each by any process."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest

from agentboundary import AlreadyResumed, Boundary, InputError, verify
from agentboundary._io.locks import LockedFolder
from agentboundary.ledger import writer
from agentboundary.ledger.opening import read_receipts
from agentboundary.runtime import submissions
from agentboundary.runtime.boundary import local_backend_of
from agentboundary.runtime.model import ApprovalGranted
from agentboundary.runtime.tally import Waiting

from .approvers import ANA, BEN, refunds, signed_by
from .submitting import MovedClock, action, blocked, endings, pending, wait_for, with_secrets


def test_an_action_waits_across_restarts_and_runs_once(tmp_path):
    with Boundary(tmp_path, refunds({})) as boundary:
        first = pending(boundary)
    with Boundary(tmp_path, refunds({})) as boundary:
        again = pending(boundary)
        assert (again.receipt_id, again.key, again.expires_at) == (
            first.receipt_id,
            "call-1",
            first.expires_at,
        )
        assert [one.request.arguments for one in boundary.waiting()] == [{"cents": 95000}]
        assert boundary.answer("call-1", first.request.approve(ANA)) == 0
        assert boundary.waiting() == []
    with Boundary(tmp_path, refunds({})) as boundary:
        with asyncio.run(boundary.asubmit(action(boundary), "call-1")) as attempt:
            assert attempt.id == first.receipt_id
            with pytest.raises(AlreadyResumed) as meanwhile:
                boundary.submit(action(boundary), "call-1")
        with pytest.raises(AlreadyResumed, match="ended in success") as after:
            boundary.submit(action(boundary), "call-1")
    assert meanwhile.value.receipt is None
    assert after.value.receipt["approval"]["approver"] == {"id": ANA}
    assert endings(tmp_path) == [("success", None)]


def test_a_refusal_is_recorded_at_once_and_reaches_every_replay(tmp_path):
    with Boundary(tmp_path, refunds({})) as boundary:
        boundary.answer("call-1", pending(boundary).request.refuse("refunded last week", BEN))
        assert endings(tmp_path) == [("blocked", "approval-refused")]
        assert {blocked(boundary).reason for _ in range(2)} == {"approval was refused: refunded last week"}
    assert len(endings(tmp_path)) == 1


def test_an_action_is_found_and_withdrawn_by_its_key(tmp_path):
    with Boundary(tmp_path, refunds({})) as boundary:
        first = pending(boundary)
        assert (boundary.submitted("call-1").id, boundary.submitted("other")) == (first.receipt_id, None)
        boundary.answer("call-1", first.request.approve(ANA))
        assert boundary.submitted("call-1").needed == 0
        assert [boundary.withdraw("call-1") for _ in range(2)] == [True, False]
        assert (boundary.submitted("call-1"), blocked(boundary).is_replay) == (None, True)

        pending(boundary, "call-2")
        boundary.use_policies([])
        now, later = blocked(boundary, "call-2"), blocked(boundary, "call-2")
        assert (now.is_replay, later.is_replay, now.receipt) == (False, True, later.receipt)
    assert endings(tmp_path) == [("blocked", "withdrawn"), ("blocked", "policy-denied")]


def test_allowed_and_denied_actions_never_wait(tmp_path):
    with Boundary(tmp_path, refunds({}, rule="allow")) as boundary:
        with boundary.submit(action(boundary), "call-1"):
            pass
        blocked(boundary, "call-2", boundary.describe("pay.out", {}, system="pay.example"))
        assert "cents" in blocked(boundary, "call-3", action(boundary, object())).reason
    assert [status for status, _ in endings(tmp_path)] == ["success", "blocked", "blocked"]


def test_an_action_that_needs_no_approval_also_runs_once_under_its_key(tmp_path):
    def pay(key, **options):
        try:
            with boundary.submit(action(boundary), key, **options):
                return "paid"
        except AlreadyResumed:
            return "not again"

    for paid in 1, 0:
        with Boundary(tmp_path, refunds({}, rule="allow")) as boundary, ThreadPoolExecutor(8) as threads:
            assert list(threads.map(pay, ["call-1"] * 8)).count("paid") == paid
    with Boundary(tmp_path, refunds({}, rule="allow")) as boundary:
        blocked(boundary, "call-1", action(boundary, 1))
        assert [pay("call-2", once=False) for _ in range(2)] == ["paid"] * 2
    assert endings(tmp_path) == [("success", None), ("blocked", "key-in-use"), *[("success", None)] * 2]


@pytest.mark.parametrize("other", [{"cents": 1}, {"actor": "user:cy"}, {"environment": "dev"}])
def test_another_action_never_inherits_a_keys_approval(tmp_path, other):
    with Boundary(tmp_path, refunds({})) as boundary:
        boundary.answer("call-1", (first := pending(boundary)).request.approve(ANA))
        assert "another action waits" in blocked(boundary, "call-1", action(boundary, **other)).reason
        with boundary.submit(action(boundary), "call-1") as attempt:
            assert attempt.id == first.receipt_id
        assert "another action had" in blocked(boundary, "call-1", action(boundary, **other)).reason
    assert endings(tmp_path) == [("blocked", "key-in-use"), ("success", None), ("blocked", "key-in-use")]


def test_two_signed_approvals_gather_across_restarts_and_no_other_answer_counts(tmp_path):
    def opened():
        return Boundary(tmp_path, refunds(approvals_required=2))

    with opened() as boundary:
        request, other = pending(boundary).request, pending(boundary, "call-2").request
        assert boundary.answer("call-1", signed_by(request, ANA)) == 1
    with opened() as boundary:
        for answer, cause in [
            (signed_by(request, ANA), "already approved"),
            (request.approve(BEN), "not signed"),
            (signed_by(request, BEN, owner=ANA), "signed by another"),
            (request.approve("user:cy"), "does not list"),
            (signed_by(other, BEN), "another action"),
            (ApprovalGranted({"id": BEN}, request.requested_at), "not signed"),
            (True, "an answer comes from"),
        ]:
            with pytest.raises(InputError, match=cause):
                boundary.answer("call-1", answer)
        assert pending(boundary).waiting.needed == 1
        listed = {who: [one.key for one in boundary.waiting(who)] for who in (ANA, BEN, "user:cy")}
        assert listed == {ANA: ["call-2"], BEN: ["call-1", "call-2"], "user:cy": []}
        assert boundary.answer("call-1", signed_by(request, BEN)) == 0
    with opened() as boundary, boundary.submit(action(boundary), "call-1"):
        pass
    assert endings(tmp_path) == [("success", None)]
    assert verify(tmp_path).approvals.signed == 1


def test_an_approval_must_name_its_action_and_come_from_someone_else(tmp_path):
    with Boundary(tmp_path, refunds({}, self_approval=False), actor=ANA) as boundary:
        request = pending(boundary).request
        with pytest.raises(InputError, match="names no action"):
            boundary.answer("call-1", ApprovalGranted({"id": BEN}, request.requested_at))
        with pytest.raises(InputError, match="their own action"):
            boundary.answer("call-1", request.approve(ANA))
        assert (len(boundary.waiting(ANA)), len(boundary.waiting(BEN))) == (0, 1)
        with pytest.raises(InputError, match="no action is waiting under the key call-2"):
            boundary.answer("call-2", request.approve(BEN))


def test_an_approval_can_be_overruled_until_a_worker_takes_it(tmp_path):
    with Boundary(tmp_path, refunds({})) as boundary:
        boundary.answer("call-1", (request := pending(boundary).request).approve(ANA))
        boundary.answer("call-1", request.refuse("a mistake", ANA))
        assert blocked(boundary).reason.endswith("a mistake")
        boundary.answer("call-2", (request := pending(boundary, "call-2").request).approve(ANA))
        with boundary.submit(action(boundary), "call-2"), pytest.raises(InputError, match="no action"):
            local_backend_of(boundary).submissions.answer(request, request.refuse("too late", ANA))
    assert endings(tmp_path) == [("blocked", "approval-refused"), ("success", None)]


def test_what_nobody_comes_back_for_gets_its_receipt_when_the_ledger_is_next_opened(tmp_path):
    clock = MovedClock(days=-7)
    with Boundary(tmp_path, refunds({}), clock=clock) as boundary:
        first, second = pending(boundary), pending(boundary, "call-2")
        assert datetime.fromisoformat(first.expires_at) - clock() == pytest.approx(
            timedelta(3), abs=timedelta(hours=1)
        )
        clock.days += 2
        boundary.answer("call-2", second.request.approve(ANA))
    clock.days += 2
    Boundary(tmp_path, clock=clock).close()
    assert endings(tmp_path) == [("blocked", "approval-timeout")]
    with Boundary(tmp_path, refunds({})) as boundary:
        assert endings(tmp_path)[1:] == [("blocked", "approval-unused")]
        assert "nobody answered" in blocked(boundary).reason
        assert blocked(boundary, "call-2").receipt["approval"]["approver"] == {"id": ANA}


def test_a_running_boundary_ends_it_with_no_call_at_all(tmp_path):
    with Boundary(tmp_path, refunds({}), pending_timeout=0.05) as boundary:
        for key in "abc":
            pending(boundary, key)
        wait_for(lambda: len(list(read_receipts(tmp_path))) == 3)
    assert endings(tmp_path) == [("blocked", "approval-timeout")] * 3


def test_a_stale_approval_is_asked_for_again(tmp_path):
    clock = MovedClock(days=-1)
    with Boundary(tmp_path, refunds({}, approval_max_age_seconds=600), clock=clock) as boundary:
        boundary.answer("call-1", (first := pending(boundary)).request.approve(ANA))
        clock.days = 0
        assert len(boundary.waiting()) == 1
        boundary.answer("call-1", pending(boundary).request.approve(ANA))
        with boundary.submit(action(boundary), "call-1") as attempt:
            assert attempt.id == first.receipt_id
    assert endings(tmp_path) == [("success", None)]


@pytest.mark.parametrize("rule", ["allow", "require-approval", "deny"])
def test_policies_that_change_while_it_waits(tmp_path, rule):
    with Boundary(tmp_path, refunds({})) as boundary:
        boundary.answer("call-1", (first := pending(boundary)).request.approve(ANA))
        pending(boundary, "call-2")
    with Boundary(tmp_path, refunds({}, version="2", rule=rule)) as boundary:
        if rule == "deny":
            assert blocked(boundary).receipt["receipt_id"] == first.receipt_id
        else:
            pending(boundary, "call-2")
            if rule == "require-approval":
                boundary.answer("call-1", pending(boundary).request.approve(BEN))
            with boundary.submit(action(boundary), "call-1") as attempt:
                assert (attempt.id, attempt.policy.version) == (
                    first.receipt_id,
                    "1" if rule == "allow" else "2",
                )
            with pytest.raises(AlreadyResumed):
                boundary.submit(action(boundary), "call-1")
    assert endings(tmp_path) == [("blocked", "policy-denied") if rule == "deny" else ("success", None)]


def test_votes_secrets_and_used_keys_survive_a_new_signing_key(tmp_path, cli):
    with Boundary(tmp_path, refunds(approvals_required=2)) as boundary:
        request = pending(boundary, proposed=with_secrets(boundary)).request
        boundary.answer("call-1", signed_by(request, ANA))
        boundary.answer("call-2", pending(boundary, "call-2").request.refuse())
    assert not any(b"hunter2" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert cli("key", "rotate").returncode == 0
    with Boundary(tmp_path, refunds(approvals_required=2)) as boundary:
        blocked(boundary, "call-2")
        assert boundary.answer("call-1", signed_by(request, BEN)) == 0
        with boundary.submit(with_secrets(boundary), "call-1") as attempt:
            assert attempt.action.arguments["password"] == "hunter2-hunter2"
    assert endings(tmp_path) == [("blocked", "approval-refused"), ("success", None)]


@pytest.mark.parametrize("fields", [(), ("--field", "email")])
def test_erasing_its_arguments_ends_it(tmp_path, cli, fields):
    with Boundary(tmp_path, refunds({})) as boundary:
        boundary.answer(
            "call-1", (first := pending(boundary, proposed=with_secrets(boundary))).request.approve(ANA)
        )
    assert cli("erase", tmp_path, first.receipt_id, "--reason", "asked to", *fields).returncode == 0
    [(receipt, _)] = read_receipts(tmp_path)
    assert not any(b"hush" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    with Boundary(tmp_path, refunds({})) as boundary:
        assert blocked(boundary, proposed=with_secrets(boundary)).receipt == receipt
    assert endings(tmp_path) == [("blocked", "arguments-erased")]


def test_the_command_lists_and_answers_with_no_process_alive(tmp_path, cli, monkeypatch):
    ledger, key = tmp_path / "ledger", tmp_path / "keys" / "service"
    with Boundary(ledger, refunds({ANA: [], BEN: []}), key_file=key) as boundary:
        first, second = pending(boundary), pending(boundary, "call-2")
    assert cli("verify", ledger, "--key", boundary.verifier_key).returncode != 1
    listed = json.loads(cli("approvals", "list", "--json").stdout)
    assert [Waiting.from_json(one).key for one in listed] == ["call-1", "call-2"]
    assert "No action" in cli("approvals", "list", "--for", "user:cy").stderr
    assert cli("approvals", "approve", first.receipt_id, "--as", ANA).returncode == 0

    key.rename(moved := key.with_name("moved"))
    lost = cli("approvals", "list")
    assert (lost.returncode, "Not reached" in lost.stderr, "No action" in lost.stderr) == (3, True, False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another account"))
    where = "--ledger", ledger, "--key-file", moved
    assert cli("approvals", "deny", second.receipt_id, "--reason", "twice", *where).returncode == 0
    assert "not a ledger" in cli("approvals", "list", "--ledger", tmp_path / "nothing").stderr
    with Boundary(ledger, refunds({ANA: [], BEN: []}), key_file=moved) as boundary:
        assert blocked(boundary, "call-2").reason.endswith("twice")
        with boundary.submit(action(boundary), "call-1"):
            pending(boundary, "call-3")
    assert cli("export", ledger, tmp_path / "out.zip").returncode == 0
    for evidence in (ledger, tmp_path / "out.zip"):
        assert cli("verify", evidence, "--key", boundary.verifier_key).returncode == 0


def test_a_used_key_stays_used_in_a_long_ledger_and_after_archiving(tmp_path, cli, monkeypatch):
    monkeypatch.setattr(writer, "_BYTES_PER_STEP", 2000)
    ledger = tmp_path / "ledger"
    for days, keys in ((-9, "abc"), (0, "def")):
        with Boundary(ledger, refunds({}), clock=MovedClock(days)) as boundary:
            for key in keys:
                boundary.answer(key, pending(boundary, key).request.approve(ANA))
                boundary.submit(action(boundary), key).finish()
    before = MovedClock(-2)().date().isoformat()
    assert cli("archive", ledger, "--before", before, "--to", tmp_path / "cold").returncode == 0
    with Boundary(ledger, refunds({})) as boundary:
        for key in "fa":
            with pytest.raises(AlreadyResumed) as raised:
                boundary.submit(action(boundary), key)
            assert (raised.value.receipt is None) == (key == "a")


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(submissions, "MAX_WAITING", 2)
    with Boundary(tmp_path, refunds({})) as boundary:
        for key in ("", "k" * 1001, "a\nb", None, "\ud800"):
            with pytest.raises(InputError, match="an action's key"):
                boundary.submit(action(boundary), key)
        pending(boundary, "a"), pending(boundary, "b"), blocked(boundary, "c"), pending(boundary, "a")
    assert endings(tmp_path) == [("blocked", "too-many-waiting")]
    for seconds in (0, -1, float("nan"), float("inf")):
        with pytest.raises(InputError, match="pending_timeout"):
            Boundary(tmp_path, pending_timeout=seconds)


def test_a_cancelled_caller_leaves_no_action_open(tmp_path):
    async def cancel(boundary):
        with LockedFolder(tmp_path):  # holds the submission back
            task = asyncio.create_task(boundary.asubmit(action(boundary), "call-1"))
            await asyncio.sleep(0)
            task.cancel()
            await asyncio.sleep(0)
        await asyncio.wait([task])
        assert task.cancelled()

    with Boundary(tmp_path, refunds({}, rule="allow")) as boundary:
        asyncio.run(cancel(boundary))
        assert endings(tmp_path) == [("blocked", "cancelled")]
