"""Outages, repeated requests, clients that vanish, and a recorder that is killed."""

import asyncio
import json
import resource
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from agentboundary import Boundary, RecorderUnavailable
from agentboundary.ledger.writer import Ledger
from tests.server.recorder.support import CLIENTS, Recorder, end_request, refund_of, start_request
from tests.server.support import wait_until

INTERRUPTED = [("failure", "interrupted")]
WORKER = """
import sys
from agentboundary import Boundary

boundary = Boundary(recorder=sys.argv[1], token=sys.argv[2])
with boundary.begin(boundary.describe("pay.refund", {"amount": int(sys.argv[3])}, system="bank")) as attempt:
    print(attempt.id, flush=True)
    input()
    attempt.finish(result_ref="re_1")
"""


@pytest.fixture
def recorder(request):
    with Recorder(limits={"lease_seconds": getattr(request, "param", 60)}) as running:
        yield running
        running.verified()


def worker(recorder, amount=1):
    command = [sys.executable, "-c", WORKER, recorder.url, CLIENTS["service:shop"], str(amount)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def post(recorder, route, request):
    with recorder.http() as http:
        return http.post(f"/v1/actions/{route}", json=request).raise_for_status().json()


def test_without_the_recorder_nothing_runs(tmp_path):
    ran = []
    with Boundary(recorder=f"unix:{tmp_path}/none", recorder_timeout=0.1) as boundary:

        @boundary.action("read.file", system="disk")
        async def read():
            ran.append("async")

        for act in (
            lambda: boundary.call("read.file", lambda: ran.append("call"), {}, system="disk", name="read"),
            lambda: asyncio.run(read()),
            lambda: boundary.submit(refund_of(boundary, 1), "key"),
        ):
            with pytest.raises(RecorderUnavailable, match="none is unavailable: No such file"):
                act()
    assert ran == []


def test_each_request_counts_once_however_often_it_comes_and_whenever_the_recorder_is_killed():
    with Recorder() as recorder, ThreadPoolExecutor(4) as threads:

        def repeated(route, requests):
            """Sends each request four times at once, and again after a kill. All replies must agree."""

            def replies():
                return [
                    list(threads.map(lambda one: post(recorder, route, one), [one] * 4)) for one in requests
                ]

            before = replies()
            recorder.kill()
            recorder.start()
            for first, second in zip(before, replies(), strict=True):
                assert len({json.dumps(essence(reply), sort_keys=True) for reply in first + second}) == 1
            return [first[0] for first in before]

        def essence(reply):
            return (
                reply.get("type"),
                reply.get("id"),
                reply.get("receipt"),
                reply.get("waiting", {}).get("id"),
            )

        denied = start_request(action={"tool": {"name": "drop", "capability": "drop.table"}})
        own_refusal = start_request(outcome={"status": "blocked", "error_code": "identity-error"})
        running = [
            start_request(),
            start_request(key="small"),
            start_request(500),
            start_request(500, key="large"),
        ]
        replies = repeated("start", [*running, denied, own_refusal])
        assert [one["type"] for one in replies] == ["admitted"] * 2 + ["pending"] * 2 + ["blocked"] * 2
        for reply in replies[2:4]:
            recorder.approve(reply["waiting"]["id"])
        replies = repeated("start", running)
        assert post(recorder, "start", start_request(500, key="large"))["type"] == "resumed"
        repeated("end", [end_request(*pair) for pair in zip(running, replies, strict=True)])
        assert [post(recorder, "start", one)["type"] for one in running] == ["resumed"] * 4

        assert [recorder.endings(one["id"]) for one in replies] == [[("success", None)]] * 4
        assert recorder.verified().receipts == 6


@pytest.mark.parametrize("recorder", [3], indirect=True)
def test_leases_end_vanished_clients_only_and_a_late_outcome_is_kept(recorder, cli):
    slow, killed, frozen, waiting = workers = [worker(recorder, amount) for amount in (1, 1, 1, 500)]
    try:
        slow_id, killed_id, frozen_id = (one.stdout.readline().strip() for one in workers[:3])
        [request] = wait_until(recorder.approvals().waiting)
        recorder.kill()
        killed.kill()
        waiting.kill()
        frozen.send_signal(signal.SIGSTOP)
        Ledger(recorder.ledger, key_file=next(recorder.folder.glob("config/*/signing*"))).close()
        assert recorder.receipts() == []  # another writer leaves the recorder's actions alone
        recorder.start()
        wait_until(lambda: len(recorder.receipts()) >= 3)
        frozen.send_signal(signal.SIGCONT)
        for one in (slow, frozen):
            one.communicate("\n")
            assert one.returncode == 0
    finally:
        for one in workers:
            one.kill()
            one.communicate()

    assert recorder.endings(slow_id) == [("success", None)]
    assert recorder.endings(killed_id) == recorder.endings(frozen_id) == INTERRUPTED
    assert recorder.endings(request["id"]) == [("blocked", "interrupted")]
    assert recorder.approvals().waiting() == []
    report = json.loads(cli("verify", recorder.ledger, "--key", recorder.key, "--json").stdout)
    [late] = report["ledgers"][0]["late_outcomes"]
    assert (late["receipt_id"], late["status"], late["result_ref"]) == (frozen_id, "success", "re_1")
    assert (report["verdict"], report["receipts"]) == ("verified", 4)
    assert f"{frozen_id} was reported as success re_1" in cli("verify", recorder.ledger).stdout


@pytest.mark.parametrize("recorder", [1], indirect=True)
def test_only_the_first_late_outcome_is_kept_even_after_a_restart(recorder):
    reply = post(recorder, "start", start := start_request(key="k"))
    wait_until(lambda: recorder.endings(reply["id"]))
    for status in ("failure", "success"):
        post(recorder, "end", end_request(start, reply, status))
        recorder.kill()
        recorder.start()
    [ledger] = recorder.verified().to_json()["ledgers"]
    assert [late["status"] for late in ledger["late_outcomes"]] == ["failure"]


@pytest.mark.parametrize("recorder", [1], indirect=True)
def test_an_outcome_that_is_refused_neither_reaches_the_caller_nor_keeps_the_action_open(recorder, caplog):
    with recorder.boundary() as boundary:
        with pytest.raises(Exception, match="its own"), boundary.begin(refund_of(boundary, 1)) as attempt:
            raise type("interrupted", (Exception,), {})("its own")
        assert "was lost" in caplog.text
        assert wait_until(lambda: recorder.endings(attempt.id)) == INTERRUPTED


def test_an_outcome_that_meets_an_outage_is_delivered_later(recorder, caplog):
    with recorder.boundary(recorder_timeout=2) as boundary:
        assert (
            boundary.call("read.file", lambda: recorder.kill() or "done", {}, system="x", name="read")
            == "done"
        )
        assert "delayed" in caplog.text
        recorder.start()
        [receipt] = wait_until(recorder.receipts)
    assert receipt["execution"]["status"] == "success"


def test_a_start_that_was_never_answered_is_withdrawn():
    with Recorder() as recorder, recorder.boundary(recorder_timeout=0.2) as boundary:
        recorder.process.send_signal(signal.SIGSTOP)
        with pytest.raises(RecorderUnavailable):
            boundary.begin(refund_of(boundary, 1))
        recorder.process.send_signal(signal.SIGCONT)
        wait_until(lambda: recorder.metrics().get("agentboundary_requests_total end 200"))
        assert recorder.metrics()["agentboundary_open_actions"] == 0
        assert {one["execution"]["error_code"] for one in recorder.receipts()} <= {"cancelled"}


def test_while_the_ledger_cannot_grow_nothing_runs_and_afterwards_nothing_is_lost(recorder):
    def limit_files(size):
        resource.prlimit(recorder.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with recorder.boundary() as boundary, recorder.http() as http:
        for _ in range(3):
            boundary.begin(refund_of(boundary, 1)).finish()
        running = boundary.begin(refund_of(boundary, 1))
        limit_files((recorder.ledger / "receipts.jsonl").stat().st_size)
        start = start_request()
        assert http.post("/v1/actions/start", json=start).status_code == 503
        with ThreadPoolExecutor() as threads:
            ending = threads.submit(running.finish)
            wait_until(lambda: http.get("/healthz").status_code == 503)
            limit_files(resource.RLIM_INFINITY)
            assert ending.result()["execution"]["status"] == "success"
        post(recorder, "end", end_request(start, post(recorder, "start", start)))
        wait_until(lambda: http.get("/healthz").status_code == 200)
    assert [one["execution"]["status"] for one in recorder.receipts()] == ["success"] * 5


def test_what_a_killed_recorder_of_format_2_left_is_taken_over():
    sample, recorder = Path(__file__).with_name("format-2"), Recorder()
    shutil.copytree(sample / "ledger", recorder.ledger)
    (key := recorder.folder / "config/agentboundary/signing-key").parent.mkdir(parents=True)
    shutil.copy(sample / "test-signing-key", key)
    key.chmod(0o600)
    with recorder:
        for call in json.loads((sample / "open-calls.json").read_text()):
            assert post(recorder, "start", call["request"])["id"] == call["id"]
            post(recorder, "end", end_request(call["request"], call))
            assert recorder.endings(call["id"]) == [("success", None)]
        report = recorder.verified()
    [late] = report.to_json()["ledgers"][0]["late_outcomes"]
    assert (report.receipts, late["result_ref"]) == (3, "re_1")
