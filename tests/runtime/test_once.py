"""No public call runs a body that was not allowed, or runs it twice."""

import asyncio
import contextlib
import functools
import multiprocessing
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from agentboundary import ActionBlocked, AgentBoundaryError, Boundary, InputError, verify
from agentboundary.ledger.errors import AlreadyRecorded, KeyTaken
from agentboundary.ledger.writer import Ledger
from agentboundary.policy.actions import make_policy
from agentboundary.runtime import Outcome
from agentboundary.runtime.waiting_room import WaitingRoom
from tests.ledger.support import POLICIES, assert_verified, die, endings, exit_code, fork, receipts_in, refund
from tests.runtime.approvers import approve_waiting

ALLOWED, DENIED, GATED, UNKNOWN = "stripe.refund", "db.drop", "k8s.deploy", "no.policy"
SUCCESS = ("success", None)


def yes(request):
    return request.approve("user:release-manager")


def no(request):
    return request.refuse()


@pytest.fixture
def ledger(tmp_path):
    """Whatever a test does with it must leave a ledger that verifies, with no action open."""
    yield tmp_path / "ledger"
    assert Boundary(tmp_path / "ledger").detached() == {}
    assert_verified(tmp_path / "ledger")


def judged(boundary, capability=ALLOWED):
    return boundary.judge(boundary.describe(capability, {}, system="s"))


def begun(boundary, capability=ALLOWED):
    return boundary.begin(boundary.describe(capability, {}, system="s"))


def resumed(boundary, capability=ALLOWED):
    boundary.detach(judged(boundary, capability), "key")
    return boundary.resume("key")


def enter(attempt, body=lambda: None):
    with attempt:
        body()


def enter_async(attempt, body=lambda: None):
    async def run():
        async with attempt:
            body()

    asyncio.run(run())


@pytest.mark.parametrize("run", [enter, enter_async])
@pytest.mark.parametrize("get", [judged, resumed])
@pytest.mark.parametrize(
    ("capability", "code"),
    [(DENIED, "policy-denied"), (UNKNOWN, "policy-denied"), (GATED, "approval-refused")],
)
def test_a_block_does_not_run_without_permission(ledger, run, get, capability, code):
    attempt = get(Boundary(ledger, POLICIES, approver=no), capability)
    with pytest.raises(ActionBlocked):
        run(attempt, pytest.fail)
    with pytest.raises(AlreadyRecorded):
        run(attempt, pytest.fail)
    assert endings(ledger) == [("blocked", code)]


@pytest.mark.parametrize("run", [enter, enter_async])
@pytest.mark.parametrize("get", [judged, begun, resumed])
@pytest.mark.parametrize("capability", [ALLOWED, GATED])
def test_a_block_runs_once(ledger, run, get, capability):
    boundary = Boundary(ledger, POLICIES, approver=yes)
    attempt = get(boundary, capability)

    def body():
        with pytest.raises(InputError, match="runs only once"):
            enter(attempt, pytest.fail)
        with pytest.raises(InputError, match="runs only once"):
            boundary.detach(attempt, "again")
        attempt.finish(result_ref="done")

    run(attempt, body)
    with pytest.raises(AlreadyRecorded):
        run(attempt, pytest.fail)
    with pytest.raises(AlreadyRecorded):
        boundary.detach(attempt, "again")
    [receipt] = receipts_in(ledger)
    assert (receipt["execution"]["result_ref"], "approval" in receipt) == ("done", capability == GATED)


@pytest.mark.parametrize("get", [judged, resumed])
@pytest.mark.parametrize("capability", [DENIED, GATED])
def test_an_attempt_without_permission_can_only_be_finished_as_blocked(ledger, get, capability):
    attempt = get(Boundary(ledger, POLICIES), capability)
    for status in ("success", "failure"):
        with pytest.raises(InputError, match="neither allowed nor approved"):
            attempt.finish(status)
    attempt.finish("blocked", error_code="withdrawn")
    assert endings(ledger) == [("blocked", "withdrawn")]


def race(work, workers=6):
    """Returns how many threads got through the work."""
    start = threading.Barrier(workers)

    def run(_):
        start.wait()
        with contextlib.suppress(AgentBoundaryError):
            return work() is not False

    with ThreadPoolExecutor(workers) as pool:
        return sum(map(bool, pool.map(run, range(workers))))


@pytest.mark.parametrize("get", [judged, begun, resumed])
def test_threads_that_share_an_attempt_run_and_finish_it_once(ledger, get):
    boundary, ran = Boundary(ledger, POLICIES, approver=yes), []
    shared = get(boundary, GATED)
    assert race(lambda: enter(shared, lambda: ran.append(1))) == len(ran) == 1
    assert race(get(boundary).finish) == 1
    assert endings(ledger) == [SUCCESS] * 2


def test_of_many_workers_one_resumes_each_key(ledger, tmp_path):
    boundary, keys = Boundary(ledger, POLICIES), [f"job/{number}" for number in range(12)]
    for key in keys:
        boundary.detach(judged(boundary, GATED), key)

    def work():
        worker = Boundary(ledger, POLICIES, approver=yes)
        for key in keys:
            if attempt := worker.resume(key):
                with attempt, open(tmp_path / "ran", "a") as ran:
                    ran.write(key + "\n")

    assert list(map(exit_code, [fork(lambda: race(work, 3)) for _ in range(3)])) == [0] * 3
    assert sorted((tmp_path / "ran").read_text().split()) == sorted(keys)
    assert endings(ledger) == [SUCCESS] * len(keys)


@pytest.mark.parametrize(
    ("capability", "work", "status"),
    [
        (ALLOWED, lambda attempt: enter(attempt, die), "failure"),
        (GATED, lambda attempt: enter(attempt, die), "failure"),
        (GATED, lambda _: die(), "blocked"),
        (DENIED, lambda _: die(), "blocked"),
    ],
)
def test_a_crash_after_resuming_leaves_a_receipt_and_nothing_to_resume(ledger, capability, work, status):
    exit_code(fork(lambda: work(resumed(Boundary(ledger, POLICIES, approver=yes), capability))))
    assert Boundary(ledger, POLICIES).resume("key") is None
    assert endings(ledger) == [(status, "interrupted")]


def test_a_detached_attempt_is_no_longer_its_makers(ledger):
    boundary = Boundary(ledger, POLICIES)
    attempt = begun(boundary)
    boundary.detach(attempt, "key")
    for use in (
        attempt.finish,
        lambda: enter(attempt, pytest.fail),
        lambda: boundary.detach(attempt, "other"),
    ):
        with pytest.raises(InputError, match="was detached"):
            use()
    boundary.detach(boundary.resume("key"), "later")
    enter(boundary.resume("later"))
    assert [receipt["receipt_id"] for receipt in receipts_in(ledger)] == [attempt.id]


def test_a_key_that_is_taken_leaves_both_attempts_as_they_were(ledger):
    boundary = Boundary(ledger, POLICIES)
    first, second = judged(boundary), judged(boundary)
    boundary.detach(first, "key")
    with pytest.raises(KeyTaken):
        boundary.detach(second, "key")
    enter(second)
    enter(boundary.resume("key"))
    assert [receipt["receipt_id"] for receipt in receipts_in(ledger)] == [second.id, first.id]


@pytest.mark.parametrize(
    ("before", "after", "ending"),
    [
        ("allow", "allow", SUCCESS),
        ("allow", "deny", ("blocked", "policy-denied")),
        ("deny", "allow", ("blocked", "policy-denied")),
        ("allow", "require-approval", ("blocked", "approval-refused")),
        ("require-approval", "allow", ("blocked", "approval-refused")),
    ],
)
@pytest.mark.parametrize("is_restated", [False, True])
def test_the_stricter_of_the_old_and_the_new_policy_decides_on_a_resumed_action(
    ledger, before, after, ending, is_restated
):
    old = Boundary(ledger, [POLICIES[0] | {"rule": before}])
    old.detach(judged(old), "key")
    new = Boundary(ledger, [POLICIES[0] | {"rule": after, "version": "2"}], approver=no)
    with contextlib.suppress(ActionBlocked):
        enter(new.resume("key", new.describe(ALLOWED, {}, system="s") if is_restated else None))
    assert endings(ledger) == [ending]


def test_an_action_is_resumed_under_a_policy_of_its_own(ledger):
    boundary, policy = Boundary(ledger), make_policy(POLICIES[0])
    boundary.detach(boundary.judge(boundary.describe(ALLOWED, {}, system="s"), policy), "key")
    enter(boundary.resume("key", policy=policy))
    assert endings(ledger) == [SUCCESS]


@pytest.mark.parametrize(
    ("arguments", "system", "version", "ending"),
    [
        ({}, "s", "1", SUCCESS),
        ({"n": 1}, "s", "1", ("blocked", "approval-refused")),
        ({}, "another", "1", ("blocked", "approval-refused")),
        ({}, "s", "2", ("blocked", "approval-refused")),
    ],
)
def test_an_approval_outlives_detaching_only_if_nothing_changed(ledger, arguments, system, version, ending):
    first = Boundary(ledger, POLICIES, approver=yes)
    first.detach(begun(first, GATED), "key")
    second = Boundary(ledger, [POLICIES[2] | {"version": version}], approver=no)
    with contextlib.suppress(ActionBlocked):
        enter(second.resume("key", second.describe(GATED, arguments, system=system)))
    assert endings(ledger) == [ending]


@pytest.mark.parametrize("context", [None, "fine", '{"receipt_id":"another","arguments_hash":"00"}'])
def test_an_approval_whose_context_was_replaced_is_refused(ledger, context):
    boundary = Boundary(ledger, POLICIES, approver=lambda request: replace(yes(request), context=context))
    with pytest.raises(ActionBlocked):
        begun(boundary, GATED)
    assert endings(ledger) == [("blocked", "approval-mismatch")]


def test_an_action_that_was_given_up_for_dead_while_it_waited_does_not_run(ledger):
    def late(request):
        shutil.rmtree(ledger / "writers")
        exit_code(fork(lambda: Boundary(ledger)))
        return yes(request)

    with pytest.raises(AlreadyRecorded):
        Boundary(ledger, POLICIES, approver=late).call(GATED, pytest.fail, {}, system="s")
    assert endings(ledger) == [("blocked", "interrupted")]


def test_an_action_that_is_withdrawn_while_it_waits_does_not_run(ledger):
    boundary = Boundary(ledger, POLICIES, approver=lambda request: attempt.finish("blocked") and yes(request))
    attempt = judged(boundary, GATED)
    with pytest.raises(AlreadyRecorded):
        enter(attempt, pytest.fail)
    assert endings(ledger) == [("blocked", None)]


def test_finishing_again_after_ctrl_c_writes_no_second_receipt(ledger, monkeypatch):
    attempt, record = judged(Boundary(ledger, POLICIES)), Ledger.record

    def interrupted(*arguments, **options):
        record(*arguments, **options)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Ledger, "record", interrupted)
        attempt.finish()
    with pytest.raises(AlreadyRecorded):
        attempt.finish()
    assert endings(ledger) == [SUCCESS]


def test_work_that_would_follow_its_receipt_is_refused(ledger):
    def rows():
        yield pytest.fail()

    class Rows:
        def __call__(self):
            yield pytest.fail()

    async def later():
        pytest.fail()

    async def forgets_to_await():
        return later()

    boundary = Boundary(ledger, POLICIES)
    for function in (Rows(), functools.wraps(rows)(lambda: rows())):
        with pytest.raises(InputError, match="generator"):
            refund(boundary, function)
    with pytest.raises(InputError, match="coroutine"):
        asyncio.run(boundary.acall(ALLOWED, forgets_to_await, {}, system="s"))
    assert endings(ledger) == [("failure", "InputError")] * 2


@pytest.mark.parametrize("capability", [DENIED, GATED])
def test_what_ran_elsewhere_without_permission_is_recorded_and_fails_verification(tmp_path, capability):
    boundary = Boundary(tmp_path, POLICIES)
    boundary.record([(boundary.describe(capability, {}, system="s"), Outcome())])
    assert [finding.code for finding in verify(tmp_path).findings] == ["LEVEL_4_DENY_EXECUTED"]


@pytest.mark.parametrize("leaving", [None, SystemExit, ValueError])
@pytest.mark.parametrize("get", [judged, begun, resumed])
def test_a_forked_child_leaves_the_block_and_the_boundary_without_a_receipt(ledger, get, leaving):
    parent = os.getpid()
    try:
        with Boundary(ledger, POLICIES) as boundary, get(boundary) as attempt:
            if child := os.fork():
                assert (exit_code(child), receipts_in(ledger)) == (0, [])
                assert verify(ledger).receipts == Boundary(ledger).ledger.size == 0
                attempt.finish(result_ref="parent")
            elif leaving:
                raise leaving
    finally:
        if os.getpid() != parent:
            os._exit(0)
    assert [receipt["execution"]["result_ref"] for receipt in receipts_in(ledger)] == ["parent"]


@pytest.mark.parametrize("get", [judged, begun, resumed])
def test_a_forked_child_cannot_use_its_parents_attempt_but_has_its_own(ledger, get):
    boundary = Boundary(ledger, POLICIES)
    attempt = get(boundary)

    def child():
        for use in (attempt.finish, lambda: enter(attempt, die), lambda: boundary.detach(attempt, "stolen")):
            with pytest.raises(InputError, match="forked"):
                use()
        refund(boundary)
        boundary.close()

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    assert (process.exitcode, attempt.finish("failure")) == (0, receipts_in(ledger)[1])


def test_a_forked_child_does_not_complete_its_parents_batch(ledger):
    boundary = Boundary(ledger, POLICIES)
    attempt = judged(boundary)
    boundary.ledger.write_intents([attempt.intent()])
    assert exit_code(fork(lambda: boundary.ledger.complete_intents([attempt.intent()]))) == 0
    boundary.ledger.complete_intents([attempt.entry(Outcome())])
    assert endings(ledger) == [SUCCESS]


def test_a_forked_child_that_unwinds_leaves_its_parent_waiting_for_approval(ledger):
    boundary = Boundary(ledger, POLICIES, approval_timeout=60)

    async def run():
        call = boundary.acall(GATED, dict, {}, system="s")
        task = asyncio.ensure_future(call)
        await asyncio.sleep(0)
        assert exit_code(fork(call.close)) == 0  # while its intent is being written
        while not WaitingRoom().waiting():
            await asyncio.sleep(0.001)
        assert exit_code(fork(call.close)) == 0
        [listing] = WaitingRoom().waiting()
        approve_waiting(listing["id"], "user:release-manager")
        await task

    asyncio.run(run())
    assert endings(ledger) == [SUCCESS]
