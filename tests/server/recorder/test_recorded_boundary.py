"""A boundary on a recorder behaves as one on its own ledger does."""

import asyncio
import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from functools import partial

import pytest
from pydantic import BaseModel, SecretStr

from agentboundary import (
    ActionBlocked,
    AlreadyResumed,
    ApprovalPending,
    Boundary,
    InputError,
    request_context,
)
from agentboundary.ledger.errors import AlreadyRecorded
from agentboundary.ledger.opening import open_ledger
from agentboundary.policy.actions import IMPLICIT_DENY
from tests.anchoring.support import answering
from tests.runtime.approvers import key_file, public_key
from tests.server.recorder.support import APPROVERS, Recorder, refund_of
from tests.server.support import wait_until


class Card(BaseModel):
    holder: str
    pin: SecretStr


def play(boundary, approve):
    """Does a bit of everything, and returns what the application saw."""
    seen = []

    @boundary.action("pay.refund", system="bank", private=["card.holder"], result_id="id", hash_result=True)
    def refund(amount, card=None):
        if amount == 13:
            raise KeyError
        return {"id": "re_1"}

    @boundary.action("read.file", system="disk")
    async def read(path):
        return path

    def note(work):
        try:
            seen.append(work())
        except (ActionBlocked, ApprovalPending, AlreadyResumed, KeyError) as error:
            seen.append((type(error), getattr(error, "reason", "").split(", and ")[-1]))
            return error

    def resume():
        with boundary.submit(refund_of(boundary, 700), "order-7") as attempt:
            return attempt.decision, attempt.policy.name, attempt.approval.approver["id"]

    with request_context(on_behalf_of="user:zoe", trace_id="t-1"):
        note(lambda: refund(Decimal("9.50"), Card(holder="Zoe Canary", pin="pin-canary")))
    note(lambda: refund(13))
    note(lambda: refund(500))
    note(lambda: refund(1, object()))
    note(lambda: asyncio.run(read("a")))
    note(lambda: boundary.call("drop.table", print, {"end": ""}, system="db"))
    note(
        lambda: boundary.begin(refund_of(boundary, 5)).finish("failure", error_code="no")["execution"][
            "status"
        ]
    )
    note(lambda: [boundary.judge(refund_of(boundary, amount)).awaits_approval for amount in (1, 500)])
    unrecordable = boundary.describe("pay.refund", {"amount": float("nan")}, system="bank")
    for submit in (boundary.submit, lambda *given: asyncio.run(boundary.asubmit(*given))):
        blocked = note(partial(submit, unrecordable, "order-7"))  # which leaves the key free
        assert blocked.receipt["execution"]["error_code"] == "unrecordable-argument"
    pending = note(resume)
    note(lambda: [(one.key, one.request.arguments) for one in boundary.waiting()])
    note(lambda: boundary.submit(refund_of(boundary, 701), "order-7"))
    approve(pending)
    note(resume)
    assert note(resume).receipt["receipt_id"] == pending.receipt_id
    return seen


def comparable(ledger):
    """Returns the receipts, without what differs from one run to the next."""
    with open_ledger(ledger) as reader:
        receipts = list(reader.receipts())
    for receipt in receipts:
        for name in ("receipt_id", "issued_at", "receipt_hash", "prior_receipt"):
            del receipt[name]
        del receipt["execution"]["completed_at"]
        receipt["approval"] = receipt.get("approval", {}).get("approver")
    del receipts[0]["arguments_hash"]  # it is salted
    return receipts


def test_it_gives_the_receipts_and_errors_of_a_local_boundary(tmp_path):
    options = {"actor": "service:shop", "approval_timeout": 0}
    with Recorder() as recorder, recorder.boundary(**options) as remote:
        with Boundary(tmp_path / "local", recorder.policies, **options) as local:
            expected = play(local, lambda one: local.answer(one.key, one.request.approve("user:alice")))
        assert play(remote, lambda pending: recorder.approve(pending.receipt_id)) == expected
        assert comparable(recorder.ledger) == comparable(tmp_path / "local")
        assert recorder.verified().receipts == 11
        assert remote.verifier_key == recorder.key
        stored = b"".join(path.read_bytes() for path in recorder.folder.rglob("*") if path.is_file())
        assert b"pin-canary" not in stored
        first = json.loads((recorder.ledger / "arguments.jsonl").read_text().splitlines()[0])
        assert list(first["openings"].values()) == ["Zoe Canary"]
        assert "Canary" not in json.dumps(first["arguments"])


def test_a_call_waits_for_the_approver_whose_token_answers(recorder, cli):
    def approvals(approver, *words):
        token = {"AGENTBOUNDARY_TOKEN": APPROVERS[approver]}
        return cli("approvals", *words, "--recorder", recorder.url, env=os.environ | token)

    with recorder.boundary() as boundary, ThreadPoolExecutor() as threads:
        yes, no = (threads.submit(boundary.begin, refund_of(boundary, amount)) for amount in (901, 902))
        wait_until(lambda: len(recorder.approvals().waiting()) == 2)
        listed = json.loads(approvals("user:bob", "list", "--json").stdout)
        ids = {one["arguments"]["amount"]: one["id"] for one in listed}
        assert str(recorder.folder) not in json.dumps(listed)
        assert recorder.approvals("user:eve").waiting() == []
        assert "is waiting" in approvals("user:eve", "deny", ids[901]).stderr
        assert "nobody else" in approvals("user:bob", "approve", ids[901], "--as", "user:alice").stderr
        assert "as user:bob" in approvals("user:bob", "approve", ids[901], "--note", "fine").stdout
        approvals("user:alice", "deny", ids[902], "--reason", "too much")
        receipt = yes.result().finish()
        assert (receipt["receipt_id"], receipt["approval"]["approver"]) == (ids[901], {"id": "user:bob"})
        assert "fine" in receipt["approval"]["context"]
        with pytest.raises(ActionBlocked, match="refused: too much") as refused:
            no.result()
        assert refused.value.receipt["receipt_id"] == ids[902]


def test_signed_approvals_the_webhook_and_an_approvals_age(cli, tmp_path):
    entry = {"name": "refunds", "version": "1", "rule": "require-approval", "capabilities": ["pay.*"]}
    approvers = [{"id": "user:alice", "keys": [public_key("alice")]}, {"id": "user:bob"}]
    policies = [
        entry | {"name": "brief", "when": "arguments.amount == 1", "approval_max_age_seconds": 3},
        entry | {"approvers": approvers, "approvals_required": 2},
    ]
    (secret := tmp_path / "secret").write_text("whsec_" + "A" * 32)
    with (
        answering(lambda body: (200, {}, b"")) as chat,
        Recorder(
            "--webhook",
            chat.url,
            "--webhook-secret-file",
            secret,
            policies=json.dumps({"policies": policies}),
        ) as recorder,
        recorder.boundary() as boundary,
    ):

        def submitted(amount):
            with pytest.raises(ApprovalPending) as pending:
                boundary.submit(refund_of(boundary, amount), str(amount))
            return pending.value.receipt_id

        recorder.approve(submitted(1))
        kept, kept_since = boundary.submit(refund_of(boundary, 1), "1"), time.monotonic()

        receipt_id = submitted(2)
        wait_until(lambda: receipt_id in str(chat.requests))
        with pytest.raises(InputError, match="sign"):
            recorder.approve(receipt_id)
        assert recorder.approve(receipt_id, "user:bob") == 1
        words = "approve", receipt_id, "--recorder", recorder.url, "--key", key_file("alice"), "--yes"
        signed = cli("approvals", *words, env=os.environ | {"AGENTBOUNDARY_TOKEN": APPROVERS["user:alice"]})
        assert signed.returncode == 0, signed.stderr
        assert "signature" in boundary.submit(refund_of(boundary, 2), "2").finish()["approval"]["context"]

        wait_until(lambda: time.monotonic() > kept_since + 3)
        with pytest.raises(ActionBlocked, match="too old"), kept:
            pass
        recorder.verified()


def test_of_many_workers_one_gets_an_approval(recorder):
    with recorder.boundary() as boundary, ThreadPoolExecutor(12) as threads:
        action = refund_of(boundary, 800)
        pending = {
            one.exception().receipt_id
            for one in [threads.submit(boundary.submit, action, "k") for _ in range(12)]
        }
        recorder.approve(receipt_id := pending.pop())
        calls = [threads.submit(boundary.submit, action, "k") for _ in range(12)]
        [winner] = [call.result() for call in calls if not isinstance(call.exception(), AlreadyResumed)]
        winner.finish()
        with pytest.raises(AlreadyRecorded):
            winner.finish()
        with pytest.raises(AlreadyRecorded), winner:
            pass
    assert (pending, recorder.endings(receipt_id)) == (set(), [("success", None)])


def test_the_event_loop_runs_while_the_recorder_is_silent(recorder):
    async def main(boundary):
        @boundary.action("read.file", system="disk")
        async def read(path):
            recorder.process.send_signal(signal.SIGSTOP)
            asyncio.get_running_loop().call_later(0.1, recorder.process.send_signal, signal.SIGCONT)
            return path

        # Only the loop can wake the recorder, before the action and again after it.
        await read.__wrapped__("")
        return await read("a")

    with recorder.boundary(recorder_timeout=60) as boundary:
        assert asyncio.run(main(boundary)) == "a"
    assert recorder.receipts()[-1]["execution"]["status"] == "success"


def test_a_cancelled_wait_is_withdrawn(recorder):
    async def main(boundary):
        task = asyncio.create_task(boundary.abegin(refund_of(boundary, 903)))
        [waiting] = await asyncio.to_thread(wait_until, recorder.approvals().waiting)
        task.cancel()
        await asyncio.wait([task])
        return waiting["id"]

    with recorder.boundary() as boundary:
        receipt_id = asyncio.run(main(boundary))
    assert recorder.endings(receipt_id) == [("blocked", "cancelled")]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_workers_share_no_connection_and_no_action(recorder):
    def work(number):
        for _ in range(20):
            receipt = boundary.begin(refund_of(boundary, 1, resource_id=number)).finish()
            assert receipt["target"]["resource_id"] == str(number)
        assert asyncio.run(boundary.acall("read.file", asyncio.sleep, {"delay": 0, "result": 1}, system="x"))

    with recorder.boundary() as boundary:
        work(0)
        with boundary.begin(refund_of(boundary, 2)) as held:
            children = []
            for number in (1, 2):
                if not (child := os.fork()):
                    try:
                        work(number)
                        held.__exit__(KeyError)
                        boundary.close()
                        os._exit(0)
                    finally:
                        os._exit(1)
                children.append(child)
            work(3)
            assert [os.waitpid(child, 0)[1] for child in children] == [0, 0]
    assert recorder.endings(held.id) == [("success", None)]


def test_what_is_the_recorders_is_refused_with_a_reason(recorder):
    with recorder.boundary() as boundary:
        action = refund_of(boundary, 1)
        for misuse in (
            lambda: boundary.begin(action, IMPLICIT_DENY),
            lambda: boundary.submit(action, "k", IMPLICIT_DENY),
            lambda: boundary.answer("k", None),
            lambda: boundary.record([]),
            lambda: boundary.resume("k"),
            lambda: boundary.judge(action).id,
            lambda: Boundary("ledger", recorder=recorder.url),
            lambda: Boundary(recorder=recorder.url, policies=recorder.policies),
            lambda: Boundary(recorder="http://recorder.example"),
            lambda: Boundary(recorder=""),
            lambda: Boundary(),
        ):
            with pytest.raises(InputError, match="recorder"):
                misuse()
        with pytest.raises(InputError, match="environment"):
            boundary.action("read.file", system="disk", environment="moon")(len)
