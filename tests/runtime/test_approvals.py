import asyncio
import json
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from agentboundary import ActionBlocked, Boundary
from agentboundary._io.account import login_name
from agentboundary.locations import state_directory
from agentboundary.runtime.model import ApprovalGranted
from agentboundary.runtime.waiting_room import WaitingRoom
from tests.ledger.support import POLICIES, assert_verified, die, endings, exit_code, fill, fork, receipts_in
from tests.runtime.approvers import approve_waiting, deny_waiting, waiting_id

MANAGER = "user:release-manager"


def deploy(boundary, function=dict, **arguments):
    return boundary.call("k8s.deploy", function, arguments, system="k8s")


@pytest.fixture
def in_background(tmp_path):
    """Starts a deployment that waits for the terminal."""
    with Boundary(tmp_path, POLICIES, approval_timeout=60) as boundary, ThreadPoolExecutor() as threads:
        yield lambda **arguments: threads.submit(deploy, boundary, **arguments)
    assert_verified(tmp_path)


def test_approving_from_another_terminal(in_background, cli, tmp_path):
    call, request_id = in_background(service="web\x1b[2J\u202e", notes="n" * 5000), waiting_id()
    shown = cli("approvals", "list").stdout
    assert all(
        text in shown for text in (request_id, "k8s.deploy", r"web\u001b[2J\u202e", "n" * 5000, MANAGER)
    )
    assert (
        json.loads(cli("approvals", "list", "--json").stdout)[0]["arguments"]["service"] == "web\x1b[2J\u202e"
    )

    unlisted = cli("approvals", "approve", request_id)
    assert (unlisted.returncode, MANAGER in unlisted.stderr, call.done()) == (2, True, False)
    assert cli("approvals", "approve", request_id, "--as", MANAGER, "--note", "ticket 7").returncode == 0
    assert call.result(60)["notes"] == "n" * 5000

    [receipt] = receipts_in(tmp_path)
    assert (receipt["receipt_id"], receipt["approval"]["approver"]) == (request_id, {"id": MANAGER})
    assert json.loads(receipt["approval"]["context"]) == {
        "receipt_id": request_id,
        "arguments_hash": receipt["arguments_hash"],
        "note": "ticket 7",
        "os_user": login_name(),
    }
    assert cli("approvals", "approve", request_id, "--as", MANAGER).returncode == 2
    assert not list((state_directory() / "approvals").iterdir())


def test_denying_from_another_terminal(in_background, cli, tmp_path):
    call = in_background()
    assert cli("approvals", "deny", waiting_id(), "--reason", "not on a Friday").returncode == 0
    with pytest.raises(ActionBlocked, match="not on a Friday"):
        call.result(60)
    assert endings(tmp_path) == [("blocked", "approval-refused")]


def test_an_answer_made_without_the_key_or_for_another_action_is_ignored(
    in_background, tmp_path, monkeypatch
):
    folder = state_directory() / "approvals"
    answers = []
    first = in_background()
    with monkeypatch.context() as patches:
        patches.setattr(
            os,
            "replace",
            lambda a, b, real=os.replace, **k: (answers.append((folder / a).read_bytes()), real(a, b, **k)),
        )
        approve_waiting(waiting_id(), MANAGER)
    first.result(60)

    second, first_id = in_background(), receipts_in(tmp_path)[0]["receipt_id"]
    second_id = waiting_id()
    for forgery in (answers[0], answers[0].replace(first_id.encode(), second_id.encode())):
        (folder / f"{second_id}.answer").write_bytes(forgery)
        time.sleep(0.15)
        assert not second.done()
    deny_waiting(second_id)
    assert isinstance(second.exception(60), ActionBlocked)


def test_an_edited_request_is_not_shown(in_background):
    call, request = in_background(service="billing"), state_directory() / f"approvals/{waiting_id()}.request"
    real = request.read_bytes()
    request.write_bytes(real.replace(b"billing", b"staging"))
    assert WaitingRoom().waiting() == []
    request.write_bytes(real)
    approve_waiting(waiting_id(), MANAGER)
    assert call.result(60) == {"service": "billing"}


def test_nobody_answers(tmp_path, capsys):
    with Boundary(tmp_path, POLICIES, approval_timeout=0.05) as boundary, pytest.raises(ActionBlocked):
        deploy(boundary, pytest.fail)
    assert "approvals list" in capsys.readouterr().err
    assert (endings(tmp_path), WaitingRoom().waiting()) == ([("blocked", "approval-timeout")], [])
    assert_verified(tmp_path)


def test_a_process_that_dies_waiting_is_blocked_and_one_that_dies_running_failed(tmp_path):
    waiter = fork(lambda: deploy(Boundary(tmp_path, POLICIES)))
    waiting_id()
    os.kill(waiter, signal.SIGKILL)
    exit_code(waiter)
    assert WaitingRoom().waiting() == []
    exit_code(fork(lambda: deploy(Boundary(tmp_path, POLICIES, approver=lambda r: r.approve(MANAGER)), die)))
    fill(tmp_path, 0)
    assert endings(tmp_path) == [("blocked", "interrupted"), ("failure", "interrupted")]
    assert_verified(tmp_path)


def test_a_waiting_async_action_holds_up_no_other(tmp_path):
    async def main():
        calls = [boundary.acall("k8s.deploy", dict, {"n": n}, system="k8s") for n in range(2)]
        approved, cancelled = map(asyncio.create_task, calls)
        await asyncio.sleep(0)
        await boundary.acall("stripe.refund", dict, {}, system="payments")
        [request] = [request for request in WaitingRoom().waiting() if request["arguments"] == {"n": 0}]
        approve_waiting(request["id"], MANAGER)
        assert await approved == {"n": 0}
        cancelled.cancel()
        await asyncio.wait([cancelled])

    with Boundary(tmp_path, POLICIES) as boundary:
        asyncio.run(main())
    assert endings(tmp_path) == [("success", None), ("success", None), ("blocked", "cancelled")]
    assert WaitingRoom().waiting() == []


async def approve_later(request):
    await asyncio.sleep(0)
    return request.approve(MANAGER)


async def never(request):
    await asyncio.sleep(2)


def broken(request):
    raise TimeoutError("the chat service is down")


CALLBACKS = [
    (lambda request: request.approve({"id": MANAGER, "role": "manager"}, "fine"), None),
    (approve_later, None),
    (lambda request: request.refuse(), "approval-refused"),
    (lambda request: request.approve("user:intern"), "approval-unauthorized"),
    (lambda request: ApprovalGranted({"id": MANAGER}, request.requested_at), "approval-mismatch"),
    (lambda request: True, "approval-error"),
    (broken, "approval-error"),
    (lambda request: threading.Event().wait(2), "approval-timeout"),
    (never, "approval-timeout"),
]


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(("callback", "code"), CALLBACKS)
def test_callbacks(tmp_path, callback, code, is_async):
    ran, timeout = [], 0.05 if code == "approval-timeout" else 60
    call = "k8s.deploy", lambda: ran.append(True), {}
    with Boundary(tmp_path, POLICIES, approver=callback, approval_timeout=timeout) as boundary:
        try:
            asyncio.run(boundary.acall(*call, system="k8s")) if is_async else boundary.call(
                *call, system="k8s"
            )
        except (TimeoutError, ActionBlocked) as error:
            assert isinstance(error, TimeoutError) == (callback is broken)
            ran.append(False)
    assert (ran, endings(tmp_path)) == ([not code], [("blocked" if code else "success", code)])
    assert_verified(tmp_path)


def test_a_callback_cannot_use_one_approval_twice(tmp_path):
    given = []

    def replay(request):
        given.append(request.approve(MANAGER))
        return given[0]

    with Boundary(tmp_path, POLICIES, approver=replay) as boundary:
        deploy(boundary)
        with pytest.raises(ActionBlocked, match="another action"):
            deploy(boundary, pytest.fail)
