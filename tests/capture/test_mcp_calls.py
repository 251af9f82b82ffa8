import json
import signal
import sys
import time

import pytest

from agentboundary import Boundary
from tests.capture.evidence import SAMPLES, arguments, receipts, story, waiting
from tests.capture.wire import MODERN, call, notification, request, result
from tests.runtime.approvers import approve_waiting, deny_waiting

HELD = ("require-approval", "mcp.pay")
REST = ("allow", "mcp.*")
UNKNOWN = ("allow", "failure", "outcome-unknown")


@pytest.mark.parametrize("revision", ["2025-11-25", "2026-07-28"])
def test_recorded_traffic_passes_unchanged_and_each_call_is_recorded_once(proxy, revision):
    wire = proxy()
    for record in map(json.loads, (SAMPLES / f"stdio-{revision}.jsonl").read_bytes().splitlines()):
        (wire.ask if record["from"] == "client" else wire.answer)(record["message"])
    assert len(receipts(wire.ledger)) == 3  # before the client has left
    wire.close()
    assert story(wire.ledger) == [
        ("get_item", "allow", "success", None),
        ("delete_item", "allow", "success", None),
        ("get_item", "allow", "failure", "tool-error"),
    ]
    first = receipts(wire.ledger)[0]
    assert first["policy"]["name"] == "agentboundary.observe-only"
    assert (first["tool"]["capability"], first["target"]["system"]) == ("mcp.get_item", "demo")
    assert first["provenance"]["target.environment"] == "synthesized"


def test_odd_but_harmless_lines_pass_byte_for_byte(proxy):
    wire = proxy()
    text = '{ "id":1,"method":"tools/call","params":{"name":"x","arguments":{"t":"\u2028","n":9007199254740993}}}'
    wire.ask(text.encode() + b"\r\n")
    wire.ask(b"\n")
    wire.answer(b"a stray log line \xff\n")
    wire.answer(b'{"id":1,"result":{"content":[{"type":"text","text":"cut \\ud83d"}]}}\n')
    wire.ask({"id": 2, "method": "tools/call", "params": {"name": "bare"}})
    wire.answer({"id": 2, "error": {"code": -32602, "message": "Unknown tool"}})
    wire.close()
    assert story(wire.ledger) == [
        ("x", "allow", "success", None),
        ("bare", "allow", "failure", "rpc-error:-32602"),
    ]
    assert arguments(wire.ledger) == [{"t": "\u2028", "n": "9007199254740993"}, {}]


def test_responses_are_matched_by_id_and_direction(proxy):
    wire = proxy()
    for number, tool in ((1, "number"), ("3", "text"), (2, "respelt"), (2**60 + 1, "rounded")):
        wire.ask(call(number, tool))
    for twin in (request("1", "ping"), request(3, "ping"), call("2", "twin")):
        refusal = wire.refused(twin)
        assert (refusal["id"], refusal["error"]["code"]) == (twin["id"], -32600)
    wire.answer(request(1, "roots/list"))
    wire.ask(result(1, isError=True))
    for response in (result("3", isError=True), result(1), result("2"), result(2**60)):
        wire.answer(response)
    wire.close()
    assert [(tool, status) for tool, _, status, _ in story(wire.ledger)[3:]] == [
        ("text", "failure"),
        ("number", "success"),
        ("respelt", "success"),
        ("rounded", "success"),
    ]


def test_a_denial_takes_the_form_that_the_caller_expects(proxy):
    wire = proxy(("allow", "mcp.other"))
    older, newer = wire.refused(call(1, "drop"))["result"], wire.refused(call(2, "drop", **MODERN))["result"]
    assert older["isError"]
    assert "no policy matches mcp.drop" in older["content"][0]["text"]
    assert newer == older | {"resultType": "complete"}
    assert "no policy matches" in wire.refused(call(3, "drop", task={}))["error"]["message"]
    wire.close()
    assert story(wire.ledger) == [("drop", "deny", "blocked", "policy-denied")] * 3


def test_observing_with_policies_blocks_nothing_and_says_what_they_would_do(proxy):
    wire = proxy(("deny", "*"), options=["--observe"])
    wire.ask(call(1, "drop"))
    wire.answer(result(1))
    assert "mcp.drop is only observed, but policy p0 version 1 says deny" in wire.close()
    assert story(wire.ledger) == [("drop", "allow", "success", None)]


def test_each_call_of_a_batch_is_judged(proxy):
    wire = proxy(("deny", "mcp.drop"), HELD, REST)
    wire.ask([call(1, "a"), request(2, "ping")])
    wire.answer([result(2), result(1)])
    [denial] = wire.refused([call(3, "drop"), call(4, "pay"), call(5, "b"), notification("initialized")])
    assert (denial["id"], denial["result"]["isError"]) == (3, True)
    assert wire.server_gets() == [call(5, "b"), notification("initialized")]
    wire.answer([result(5)])
    approve_waiting(*waiting(), "user:lead")
    assert wire.server_gets() == [call(4, "pay")]
    wire.answer([result(4)])
    wire.close()
    assert [(tool, status) for tool, _, status, _ in story(wire.ledger)] == [
        ("a", "success"),
        ("drop", "blocked"),
        ("b", "success"),
        ("pay", "success"),
    ]


def test_a_waiting_call_can_be_refused_cancelled_or_left(proxy):
    wire = proxy(HELD, REST)
    wire.client_sends(call(1, "pay"))
    deny_waiting(*waiting(), "not today")
    assert "not today" in wire.client_gets()["result"]["content"][0]["text"]
    wire.client_sends(call(2, "pay"))
    wire.ask(notification("cancelled", requestId=2))
    wire.client_sends(call(3, "pay"))
    wire.answer(result(3))  # the server cannot end a call that it never got
    wire.close()
    assert [error for *_, error in story(wire.ledger)] == ["approval-refused", "cancelled", "cancelled"]
    waiting(0)


def test_an_unanswered_approval_times_out(proxy):
    wire = proxy(HELD, options=["--approval-timeout", "0.1"])
    assert "nobody answered" in wire.refused(call(1, "pay"))["result"]["content"][0]["text"]
    wire.close()
    assert story(wire.ledger) == [("pay", "require-approval", "blocked", "approval-timeout")]


def test_the_number_of_waiting_calls_is_limited(proxy):
    wire = proxy(HELD, REST)
    for number in range(200):
        wire.client_sends(call(number, "pay"))
    assert "already waiting" in wire.refused(call(200, "pay"))["result"]["content"][0]["text"]
    wire.ask(call(201, "read"))
    wire.close()
    assert len(story(wire.ledger)) == 202


def test_a_cancelled_call_has_an_unknown_outcome_and_one_receipt(proxy):
    wire = proxy()
    wire.ask(call(1, "slow"))
    wire.ask(notification("cancelled", requestId=1))
    wire.answer(result(1))
    wire.close()
    assert story(wire.ledger) == [("slow", *UNKNOWN)]
    assert receipts(wire.ledger)[0]["provenance"]["execution.status"] == "synthesized"


def approved(wire, message):
    wire.client_sends(message)
    approve_waiting(*waiting(), "user:lead")
    assert wire.server_gets() == message


def test_an_approval_covers_the_rounds_of_its_own_call_only(proxy):
    wire = proxy(HELD)
    approved(wire, call(1, "pay", {"amount": 1}))
    wire.answer(result(1, resultType="input_required", requestState="s1"))
    wire.client_sends(call(2, "pay", {"amount": 999}, requestState="s1"))
    wire.client_sends(call(3, "pay", {"amount": 1}, requestState="guessed"))
    waiting(2)
    wire.ask(call(4, "pay", {"amount": 1}, requestState="s1"))
    wire.answer(result(4, resultType="input_required", inputRequests={"q": {}}))
    wire.ask(call(5, "pay", {"amount": 1}, inputResponses={"q": {}}))
    wire.answer(result(5, resultType="complete"))
    wire.client_sends(call(6, "pay", {"amount": 1}, requestState="s1"))
    waiting(3)
    wire.close()
    assert [status for _, _, status, _ in story(wire.ledger)] == ["success", "blocked", "blocked", "blocked"]


def test_a_round_after_its_approval_expired_needs_a_new_one(proxy):
    wire = proxy((*HELD, {"approval_max_age_seconds": 2}))
    approved(wire, call(1, "pay"))
    wire.answer(result(1, resultType="input_required", requestState="s"))
    time.sleep(2.1)
    wire.client_sends(call(2, "pay", requestState="s"))
    waiting()
    wire.close()
    assert [error for *_, error in story(wire.ledger)] == ["outcome-unknown", "cancelled"]


def test_tasks_of_the_older_family(proxy):
    wire = proxy()
    for number, tool in enumerate(["fetched", "erred", "failed", "cancelled", "unfetched", "unfinished"]):
        wire.ask(call(number, tool, task={"ttl": 1000}))
        wire.answer(result(number, task={"taskId": tool, "status": "working"}))
    assert receipts(wire.ledger) == []
    wire.ask(request(10, "tasks/result", taskId="fetched"))
    wire.answer(result(10, content=[]))
    wire.answer(notification("tasks/status", taskId="erred", status="completed"))
    wire.ask(request(11, "tasks/result", taskId="erred"))
    wire.answer(result(11, isError=True))
    wire.ask(request(12, "tasks/list"))
    listed = [{"taskId": "failed", "status": "failed"}, {"taskId": "unfetched", "status": "completed"}]
    wire.answer(result(12, tasks=listed))
    wire.ask(request(13, "tasks/cancel", taskId="cancelled"))
    wire.answer(result(13, taskId="cancelled", status="cancelled"))
    wire.ask(request(14, "tasks/result", taskId="fetched"))
    wire.answer(result(14, content=[]))
    wire.close()
    assert story(wire.ledger) == [
        ("fetched", "allow", "success", None),
        ("erred", "allow", "failure", "tool-error"),
        ("failed", "allow", "failure", "task-failed"),
        ("cancelled", *UNKNOWN),
        ("unfetched", "allow", "success", None),
        ("unfinished", *UNKNOWN),
    ]
    assert receipts(wire.ledger)[4]["provenance"]["execution.status"] == "inferred"


def test_tasks_of_the_newer_family(proxy):
    wire = proxy()
    for number, tool in enumerate(["polled", "pushed", "failed"]):
        wire.ask(call(number, tool, **MODERN))
        wire.answer(result(number, resultType="task", taskId=tool, status="working"))
    wire.ask(request(10, "tasks/cancel", taskId="polled"))
    wire.answer(result(10, resultType="complete"))  # only an acknowledgement: the task may still finish
    wire.ask(request(11, "tasks/get", taskId="polled"))
    wire.answer(
        result(11, resultType="complete", taskId="polled", status="completed", result={"content": []})
    )
    wire.answer(notification("tasks", taskId="pushed", status="completed", result={"isError": True}))
    wire.answer(notification("tasks", taskId="failed", status="failed", error={"code": -32603}))
    wire.close()
    assert [error for *_, error in story(wire.ledger)] == [None, "tool-error", "rpc-error:-32603"]


@pytest.mark.parametrize("ending", ["server exits", "SIGTERM", "SIGKILL"])
def test_open_calls_get_receipts_however_the_proxy_ends(proxy, ending):
    wire = proxy(HELD, REST)
    wire.ask(call(1, "running"))
    wire.client_sends(call(2, "pay"))
    waiting()
    if ending == "server exits":
        wire.process.stdin.close()
        wire.server_output.close()
    else:
        wire.process.send_signal(getattr(signal, ending))
    assert wire.process.wait() == {"server exits": 0, "SIGTERM": 143, "SIGKILL": -9}[ending]
    Boundary(wire.ledger).close()  # the next writer finishes what a killed one left
    assert sorted(row[:3] for row in story(wire.ledger)) == [
        ("pay", "require-approval", "blocked"),
        ("running", "allow", "failure"),
    ]


def test_no_call_runs_once_the_ledger_cannot_be_written(proxy):
    wire = proxy()
    wire.ask(call(1, "first"))
    wire.answer(result(1))
    wire.ledger.rename(wire.ledger.with_name("moved"))
    assert "cannot write the ledger" in wire.refused(call(2, "second"))["result"]["content"][0]["text"]
    wire.ask(request(3, "ping"))


def test_the_servers_status_and_errors_come_through(cli, tmp_path):
    server = [sys.executable, "-c", "import sys; print('oops', file=sys.stderr); sys.exit(7)"]
    done = cli("mcp", "--observe", "--ledger", tmp_path / "ledger", *server, input="")
    assert (done.returncode, done.stdout, done.stderr) == (7, "", "oops\n")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--", "true"], "give --policies"),
        (["--policies", "absent.yaml", "--", "true"], "absent.yaml"),
        (["--observe", "--", "no-such-server"], "cannot start the server no-such-server"),
    ],
)
def test_bad_usage(cli, options, message):
    done = cli("mcp", *options, input="")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
