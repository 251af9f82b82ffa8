"""The example service, on three workers and a recorder, under load while they are killed at random."""

import json
import os
import random
import sys
import threading
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import httpx
import psutil

from agentboundary import InputError
from agentboundary.ledger.opening import open_ledger
from agentboundary.runtime.approval_request import ApprovalRequest
from tests.server.recorder.support import CLIENTS, Recorder
from tests.server.support import wait_until

EXAMPLE = Path(__file__).parents[3] / "examples" / "refund-service"
SEED = int(os.environ.get("AGENTBOUNDARY_TEST_SEED", 16))
VICTIMS = ["worker"] * 6 + ["recorder"] * 4 + ["both"]
CUSTOMERS = 24


@contextmanager
def service(recorder):
    """Yields a function that lists the living workers. Uvicorn replaces one that dies."""
    command = [sys.executable, "-m", "uvicorn", "service:app", "--app-dir", EXAMPLE, "--workers", "3"]
    command += ["--uds", recorder.folder / "web", "--no-access-log"]
    settings = {
        "RECORDER_URL": recorder.url,
        "AGENTBOUNDARY_TOKEN": CLIENTS["service:shop"],
        "PAYOUTS": str(recorder.folder / "payouts"),
    }
    with open(log := recorder.folder / "web.log", "w") as file:
        parent = psutil.Popen(command, env=os.environ | settings, stderr=file)

    def workers():
        """Those that have begun to serve."""
        text = log.read_text()
        living = (one for one in parent.children() if one.status() != psutil.STATUS_ZOMBIE)
        return [one for one in living if f"Started server process [{one.pid}]" in text]

    try:
        wait_until(lambda: len(workers()) == 3)
        yield workers
    finally:
        parent.terminate()
        parent.wait(60)
    assert "Traceback" not in log.read_text(), log.read_text()


class Load:
    """Customers who send refunds, and an approver who says yes, no or nothing, by the order's name."""

    def __init__(self, recorder):
        self.recorder, self.ending = recorder, threading.Event()
        self.replies, self.approved = [], set()

    def has_replies(self, count, jobs):
        """Raises what stopped a customer or the approver, which would otherwise look like a stall."""
        for job in filter(Future.done, jobs):
            job.result()
        return len(self.replies) >= count

    def customer(self, number):
        chance = random.Random(f"{SEED} {number}")
        transport = httpx.HTTPTransport(uds=str(self.recorder.folder / "web"))
        with httpx.Client(transport=transport, base_url="http://localhost", timeout=60) as web:
            for serial in count():
                kind = chance.choice(["small"] * 4 + ["yes"] * 4 + ["no", "ignored"])
                # Two customers share each name, so that workers race for one key.
                order = f"{kind}-{number // 2}-{serial}"
                refund = {
                    "order": order,
                    "amount": 20 if kind == "small" else 500,
                    "email": "ann@example.com",
                }
                for _ in range({"ignored": 2}.get(kind, 50)):
                    if self.ending.is_set():
                        return
                    with suppress(httpx.NetworkError, httpx.RemoteProtocolError):
                        reply = web.post("/refunds", json=refund, headers={"connection": "close"})
                        self.replies.append((order, reply.status_code, reply.json().get("receipt_id")))
                        if reply.status_code not in (202, 503):
                            break
                    time.sleep(0.1)

    def approver(self):
        desk = self.recorder.approvals()
        while not self.ending.wait(0.05):
            for request in map(ApprovalRequest.from_json, desk.waiting()):
                with suppress(InputError):  # an answer that is sent again after a kill has counted already
                    if request.arguments["order"].startswith("yes"):
                        self.approved.add(request.id)
                        desk.answer(request, request.approve("user:alice"))
                    elif request.arguments["order"].startswith("no"):
                        desk.answer(request, request.refuse("no", "user:alice"))


def test_every_refund_that_ran_has_one_receipt_and_its_approval():
    chance = random.Random(SEED)
    with Recorder(policies=(EXAMPLE / "policies.yaml").read_text(), limits={"lease_seconds": 2}) as recorder:
        load = Load(recorder)
        with service(recorder) as workers, ThreadPoolExecutor(CUSTOMERS + 1) as threads:
            jobs = [
                threads.submit(load.approver),
                *(threads.submit(load.customer, n) for n in range(CUSTOMERS)),
            ]
            try:
                for victim in [*chance.sample(VICTIMS, len(VICTIMS)), None]:
                    enough = len(load.replies) + chance.randrange(40, 160)
                    wait_until(lambda enough=enough: load.has_replies(enough, jobs), 120)
                    time.sleep(chance.random() / 20)
                    if victim in ("worker", "both"):
                        chance.choice(wait_until(workers)).kill()
                    if victim in ("recorder", "both"):
                        recorder.kill()
                        recorder.start()
            finally:
                load.ending.set()
            for job in jobs:
                job.result()
        wait_until(lambda: recorder.metrics()["agentboundary_open_actions"] == 0)
        recorder.stop()

        report, receipts = recorder.verified(), recorder.receipts()
        payouts = list(map(json.loads, (recorder.folder / "payouts").read_text().splitlines()))
        with open_ledger(recorder.ledger) as reader:
            late = {one.content["receipt_id"]: one.content for one in reader.records if one.kind == "outcome"}

    by_id = {receipt["receipt_id"]: receipt for receipt in receipts}
    ran = {payout["reference"]: payout for payout in payouts}
    assert len(by_id) == len(receipts) == report.receipts
    assert len(ran) == len(payouts) == len({payout["order"] for payout in payouts})
    for receipt_id, payout in ran.items():
        receipt = by_id[receipt_id]
        assert receipt["target"]["resource_id"] == payout["order"]
        assert receipt["actor"]["id"] == "service:shop"
        assert receipt["execution"].get("error_code", "success") in ("success", "interrupted")
        assert receipt["execution"]["status"] != "blocked"
        if payout["amount"] != "20":
            assert receipt_id in load.approved
            assert receipt["approval"]["approver"] == {"id": "user:alice"}
    succeeded = {
        name for name, one in by_id.items() if late.get(name, one["execution"])["status"] == "success"
    }
    assert {receipt_id for _, status, receipt_id in load.replies if status == 200} <= succeeded <= ran.keys()
    assert {status for _, status, _ in load.replies} <= {200, 202, 403, 409, 503}

    # The run met what it is meant to test.
    endings = Counter(one["execution"].get("error_code", one["policy"]["decision"]) for one in receipts)
    assert min(endings[name] for name in ("allow", "escalate", "approval-refused", "interrupted")) > 0, (
        endings
    )
    print(len(load.replies), "replies;", dict(endings), len(late), "late")
