import json

from tests.adapters.support import records, sample

CLOUDFLARE = "cloudflare-agents"


def read(name):
    return records(sample(CLOUDFLARE, name))


def test_the_sample(load):
    result = load(CLOUDFLARE, read("messages.json"), read("observability.jsonl"))
    assert result.calls == [
        ("getWeather", "allow", "success", None, None),
        ("getWeather", "allow", "failure", None, None),
        ("processPayment", "require-approval", "success", None, "unknown"),
        ("processPayment", "require-approval", "blocked", "approval-refused", None),
    ]
    paid = result.receipts[2]
    assert paid["approval"]["approved_at"] == "2027-01-02T16:14:27.189000Z"
    assert [paid["provenance"][p] for p in ("approval.approved_at", "execution.completed_at")] == [
        "observed",
        "inferred",
    ]


def test_messages_alone_and_with_ids_that_hold_no_time(load):
    log = [message | {"id": f"m{number}"} for number, message in enumerate(read("messages.json"))]
    result = load(CLOUDFLARE, log)
    assert (len(result.calls), result.failures) == (4, [])
    assert {r["provenance"]["execution.completed_at"] for r in result.receipts} == {"synthesized"}


def test_rows_of_the_message_table_are_the_same_calls(load):
    load(CLOUDFLARE, read("messages.json"), ledger="one")
    rows = [{"id": m["id"], "role": m["role"], "content": json.dumps(m)} for m in read("messages.json")]
    summary = load(CLOUDFLARE, [[{"results": rows}]], ledger="one").summary
    assert (summary.new_receipts, summary.known_calls) == (0, 4)


def test_other_states(load):
    result = load(CLOUDFLARE, read("other-states.json"))
    assert [
        (call[1:3], arguments) for call, arguments in zip(result.calls, result.arguments, strict=True)
    ] == [
        (("allow", "success"), {"q": "invoices"}),
        (("require-approval", "blocked"), {"amount": 1}),
        (("deny", "blocked"), {"amount": 4}),
        (("require-approval", "blocked"), {"amount": 5}),
    ]


def test_an_older_snapshot_leaves_nothing_pending(load):
    older = read("messages.json")
    older[3]["parts"][1].update(state="approval-requested", approval={"id": "a"})
    summary = load(CLOUDFLARE, older, read("messages.json")).summary
    assert (summary.new_receipts, summary.pending_calls, summary.pending) == (4, 0, 0)


def test_a_denied_call_that_ran_shows(load):
    log = read("messages.json")
    log[3]["parts"][1]["approval"]["approved"] = False
    assert load(CLOUDFLARE, log).failures == ["LEVEL_4_ESCALATE_EXECUTED"]


def test_a_call_id_that_is_used_twice_takes_no_events_time(load):
    log = read("messages.json")
    result = load(CLOUDFLARE, [log[3], log[3] | {"id": "other"}], read("observability.jsonl"))
    assert [r["provenance"]["approval.approved_at"] for r in result.receipts] == ["synthesized"] * 2


def test_audit_rows_alone_name_no_tool_and_no_outcome(load):
    assert load(CLOUDFLARE, read("approval_audit.json")).calls == [
        ("unknown", "require-approval", "failure", "outcome-unknown", "reviewer-1"),
        ("unknown", "require-approval", "blocked", "approval-refused", None),
    ]


def test_a_workflows_row_event_and_audit_row_are_one_call(load):
    event = {
        "type": "workflow:approved",
        "payload": {"workflowId": "wf_expense_1"},
        "timestamp": 1796115600120,
    }
    result = load(
        CLOUDFLARE, read("approval_audit.json")[:1], [event], read("workflows.json")[:1], ledger="one"
    )
    assert result.calls == [("EXPENSE_WORKFLOW", "require-approval", "success", None, "reviewer-1")]
    assert (result.summary.imported, result.failures) == (3, [])
    assert load(CLOUDFLARE, [event], ledger="one").summary.new_receipts == 0


def test_a_time_in_seconds_is_not_read_as_1970(load):
    row = read("approval_audit.json")[0] | {"decided_at": 1796115600}
    assert "milliseconds" in load(CLOUDFLARE, [row]).summary.problems[0].reason


def test_an_error_in_an_output_and_calls_that_give_no_receipt_show(load):
    failed = {"type": "tool-pay", "toolCallId": "a", "state": "output-available", "output": {"isError": True}}
    log = [
        {"id": "m1", "role": "assistant", "parts": [{"type": "tool-invocation"}, failed]},
        {"id": "m2", "role": "assistant", "parts": [], "toolInvocations": [{"toolCallId": "b"}]},
        *({"type": "tool:result", "payload": {"toolCallId": call}, "timestamp": 1.8e12} for call in "ac"),
    ]
    result = load(CLOUDFLARE, log)
    assert (result.calls, result.summary.pending_calls) == ([("pay", "allow", "failure", None, None)], 1)
    assert result.problems == [("not-understood", 1), ("not-understood", 2)]


def test_calls_that_share_an_id_in_one_message_or_have_only_an_event_do_not_vanish(load):
    part = {"type": "tool-pay", "toolCallId": "call_0", "state": "output-available"}
    parts = [part | {"input": {"cents": cents}} for cents in (1, 2, 2)]
    event = {"type": "tool:call", "timestamp": 1.8e12, "payload": {"toolCallId": "other"}}
    result = load("cloudflare-agents", [{"id": "m", "role": "assistant", "parts": parts}, event])
    assert (result.arguments, result.summary.pending_calls) == ([{"cents": 1}, {"cents": 2}], 1)
