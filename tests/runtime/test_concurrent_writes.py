"""Actions that are under way together share their fsyncs, and each still has its own fate."""

import asyncio
import errno
import os
import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from agentboundary import ActionBlocked, Boundary, InputError
from agentboundary.ledger.errors import LedgerError
from tests.ledger.support import POLICIES, assert_verified, endings, exit_code, fork, receipts_in, refund


@pytest.fixture
def boundary(tmp_path):
    with Boundary(tmp_path / "ledger", POLICIES) as boundary:
        refund(boundary)
        yield boundary


class Disk:
    """Counts fsyncs, and can hold them up or make one fail."""

    def __init__(self, monkeypatch):
        self.syncs, self.fails_at, self.threads = 0, None, set()
        self.is_free, self.is_reached = threading.Event(), threading.Event()
        self.is_free.set()
        self._sync = os.fdatasync
        monkeypatch.setattr(os, "fdatasync", self)

    def __call__(self, descriptor):
        self.syncs += 1
        self.threads.add(threading.current_thread())
        self.is_reached.set()
        assert self.is_free.wait(30)
        if self.syncs == self.fails_at:
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        self._sync(descriptor)


@pytest.fixture
def disk(boundary, monkeypatch):
    return Disk(monkeypatch)


def act(boundary, function=dict, capability="stripe.refund", **arguments):
    return boundary.acall(capability, function, arguments, system="payments")


def together(calls):
    async def run():
        return await asyncio.gather(*calls, return_exceptions=True)

    return asyncio.run(run())


def test_tasks_share_their_fsyncs_and_none_is_on_the_event_loop(boundary, disk):
    results = together(
        act(boundary, capability="db.drop" if number % 4 else "stripe.refund", number=number)
        for number in range(200)
    )
    assert disk.syncs < 200 and threading.current_thread() not in disk.threads
    assert results[::4] == [{"number": number} for number in range(0, 200, 4)]
    blocked = [result.receipt for result in results if isinstance(result, ActionBlocked)]
    stored = receipts_in(boundary.path)
    assert len(blocked) == 150 and all(receipt in stored for receipt in blocked)
    assert_verified(boundary.path, 201)


def test_threads_share_their_fsyncs(boundary, disk):
    gate = threading.Barrier(32)

    def work(number):
        gate.wait()
        refund(boundary, lambda **_: gate.wait(), number=number)

    with ThreadPoolExecutor(32) as pool:
        list(pool.map(work, range(128)))
    assert disk.syncs < 2 * 128
    assert_verified(boundary.path, 129)


def test_a_body_waits_for_its_intent_and_a_caller_for_its_receipt(boundary, disk):
    steps = []

    def body():
        steps.append("ran")
        disk.is_reached.clear()
        disk.is_free.clear()

    async def run():
        disk.is_free.clear()
        task = asyncio.create_task(act(boundary, body))
        for expected in ([], ["ran"]):
            while steps != expected or not disk.is_reached.is_set():
                await asyncio.sleep(0.001)
            await asyncio.sleep(0.02)
            assert (steps, task.done()) == (expected, False)
            disk.is_free.set()
        await task

    asyncio.run(run())
    assert_verified(boundary.path, 2)


def test_one_bad_action_does_not_fail_its_group(boundary):
    async def bad():
        async with boundary.judge(boundary.describe("stripe.refund", {}, system="s")) as attempt:
            with pytest.raises(InputError):
                await asyncio.to_thread(attempt.finish, "no such status")

    assert together(bad() if number % 5 == 0 else act(boundary) for number in range(50)).count({}) == 40
    assert_verified(boundary.path, 51)


@pytest.mark.parametrize("step", range(1, 7))
def test_after_a_failed_fsync_each_action_that_ran_has_one_receipt(boundary, disk, step):
    disk.fails_at, ran = step, []
    results = together(act(boundary, lambda number: ran.append(number), number=n) for n in range(40))
    assert all(result is None or isinstance(result, LedgerError) for result in results)
    disk.fails_at = None
    refund(boundary)
    assert endings(boundary.path) == [("success", None)] * (len(ran) + 2)
    assert_verified(boundary.path)


def test_a_task_that_is_cancelled_at_any_moment_has_the_right_receipt(boundary):
    chance, ran = random.Random(16), []

    async def cancelled_after(turns):
        task = asyncio.create_task(act(boundary, lambda: ran.append(turns)))
        await asyncio.sleep(0)
        for _ in range(turns):
            await asyncio.sleep(chance.choice([0, 0.0005]))
        while not task.done():  # again and again, as AnyIO does
            task.cancel()
            await asyncio.sleep(0)
        with suppress(asyncio.CancelledError):
            task.result()

    assert together(cancelled_after(chance.randrange(12)) for _ in range(120)) == [None] * 120
    expected = Counter({("success", None): len(ran) + 1, ("blocked", "cancelled"): 120 - len(ran)})
    assert Counter(endings(boundary.path)) == expected
    assert_verified(boundary.path)


def test_a_forked_child_has_a_queue_of_its_own(boundary):
    together([act(boundary)])

    def child():
        assert together(act(boundary) for _ in range(5)) == [{}] * 5

    assert exit_code(fork(child)) == 0
    assert_verified(boundary.path, 7)


def test_an_async_action_needs_no_asyncio_loop(boundary):
    with pytest.raises(StopIteration):
        act(boundary).send(None)
    assert_verified(boundary.path, 2)
