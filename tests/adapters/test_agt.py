import json
import tracemalloc
from datetime import UTC, datetime
from hashlib import sha256

import pytest

from agentboundary.adapters.vendors.agt_chain import AuditTree
from tests.adapters.support import records, sample

AGT = "microsoft-agt"
REVIEWER = "did:web:example.com:reviewer-1"
FORMS = ["stdout-sink.jsonl", "file-sink.jsonl", "export.json", "cloudevents.json"]
CALLS = [
    ("read_invoice", "allow", "failure", "outcome-unknown", None),
    ("drop_table", "deny", "blocked", "policy-denied", None),
    ("refund", "require-approval", "failure", "outcome-unknown", REVIEWER),
    ("refund", "require-approval", "failure", "outcome-unknown", REVIEWER),
    ("search_docs", "allow", "success", None, None),
    ("shell", "deny", "blocked", "policy-denied", None),
]


def entries(name="stdout-sink.jsonl"):
    return records(sample(AGT, name))


def chained(*steps, minute="2026-12-01T09:00"):
    """Each step is an event type, an action, an outcome, and further members."""
    log, previous = [], ""
    for number, (event_type, action, outcome, more) in enumerate(steps):
        entry = {
            "entry_id": f"audit_{number}",
            "timestamp": f"{minute}:{number % 60:02}+00:00",
            "event_type": event_type,
            "agent_did": "did:web:example.com",
            "action": action,
            "resource": None,
            "data": more.pop("data", {}),
            "outcome": outcome,
            "previous_hash": previous,
        }
        previous = sha256(json.dumps(entry, sort_keys=True).encode()).hexdigest()
        log.append(entry | more | {"entry_hash": previous})
    return log


@pytest.mark.parametrize("name", FORMS)
def test_the_four_forms(load, name):
    result = load(AGT, sample(AGT, name))
    assert result.calls == CALLS
    assert (result.summary.records, result.summary.imported) == (9, 9)
    assert result.receipts[0]["provenance"]["execution.status"] == "synthesized"
    assert result.receipts[2]["approval"]["approved_at"] == "2027-01-02T16:13:29.575269Z"
    assert result.receipts[3]["arguments_hash"] == "0" * 64  # AGT's own hash is of more than the arguments


def test_the_other_writers(load):
    result = load(AGT, sample(AGT, "other-writers.jsonl"))
    assert [call[:4] for call in result.calls] == [
        ("export", "deny", "blocked", "policy-denied"),
        ("refund", "require-approval", "blocked", "approval-refused"),
        ("refund", "require-approval", "blocked", "approval-refused"),
        ("send_email", "allow", "blocked", "advisory-blocked"),
        ("read_file", "allow", "failure", "outcome-unknown"),
        ("write_file", "deny", "blocked", "policy-denied"),
        ("list_invoices", "allow", "failure", "outcome-unknown"),
        ("charge", "allow", "failure", None),
        ("delete_customer", "deny", "blocked", "policy-denied"),
        ("send_invoice", "allow", "success", None),
        ("fetch", "allow", "failure", "outcome-unknown"),
    ]
    assert result.arguments[5] == {"path": "/etc/hosts"}
    assert result.receipts[5]["target"]["environment"] == "staging"


@pytest.mark.parametrize("name", FORMS)
def test_an_edited_entry_gets_no_receipt(load, name):
    log = entries(name)
    (log[1]["data"] if "cloud" in name else log[1]).update(outcome="allow", policy_decision="allow")
    result = load(AGT, log)
    assert result.problems == [("broken-chain", 2), ("rejected", 2)]
    assert (result.summary.exit_status, result.calls) == (1, CALLS[:1] + CALLS[2:])


@pytest.mark.parametrize("name", FORMS)
def test_a_deleted_or_moved_entry_breaks_the_chain(load, name):
    log = entries(name)
    assert load(AGT, log[:1] + log[2:]).problems == [("broken-chain", 2)]
    assert load(AGT, [log[0], log[2], log[1], *log[3:]]).summary.exit_status == 1


def test_a_forged_branch_breaks_the_chain(load):
    honest = chained(("agent_action", "a", "success", {}), ("agent_action", "b", "success", {}))
    forged = chained(("agent_action", "a", "success", {}), ("agent_action", "c", "success", {}))
    assert load(AGT, honest + forged[1:]).problems == [("broken-chain", 3)]


def test_edits_outside_the_hash_change_nothing_and_are_reported(load):
    log = entries()
    log[1]["policy_decision"], log[4]["approver_did"] = "allow", "did:web:example.com:other"
    result = load(AGT, log)
    assert (result.calls, result.problems) == (CALLS, [("broken-chain", 2), ("broken-chain", 5)])


def test_only_the_file_sink_must_start_its_chain(load):
    assert load(AGT, entries("file-sink.jsonl")[1:]).problems == [("broken-chain", 1)]
    capped = load(AGT, entries()[1:]).summary
    assert (capped.exit_status, len(capped.notices)) == (0, 1)


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("cut", [3, 7])
def test_files_are_joined_in_the_order_of_their_times(load, name, cut):
    result = load(AGT, entries(name)[cut:], entries(name)[:cut])
    assert (result.calls, result.problems) == (CALLS, [])


def test_logs_may_share_a_stream(load):
    mixed = [entry for pair in zip(entries(), entries("other-writers.jsonl"), strict=False) for entry in pair]
    assert load(AGT, mixed).problems == []


def test_an_export_is_held_to_its_count_and_root(load):
    export = json.loads(sample(AGT, "export.json").read_bytes())
    del export["entries"][-1]
    assert load(AGT, [export]).problems == [("broken-chain", 1)]
    cut = load(AGT, [export | {"entry_count": 8}])
    assert (cut.problems, cut.summary.exit_status) == ([("unconfirmed", 1)], 3)


def test_signatures(load):
    assert load(AGT, sample(AGT, "file-sink.jsonl"), source_key=b"sample-key\n").calls == CALLS
    for name, key in (("file-sink.jsonl", b"other"), ("stdout-sink.jsonl", b"sample-key")):
        result = load(AGT, sample(AGT, name), source_key=key)
        assert (result.calls, result.summary.rejected, result.summary.exit_status) == ([], 9, 1)


def test_a_start_or_an_approval_at_the_end_is_pending(load):
    assert load(AGT, entries()[:3]).summary.pending_calls == 1
    assert load(AGT, entries()[:7]).summary.pending_calls == 2  # the start, and the decision just before it
    assert load(AGT, entries()[:7], final=True).calls[-1][2:4] == ("failure", "outcome-unknown")


def test_calls_of_several_threads_wait_for_their_outcomes_while_the_log_grows(load):
    log = chained(
        ("policy_evaluation", "pay", "allow", {}),
        ("tool_invocation", "start", "success", {"data": {"tool": "search"}}),
        ("policy_decision", "mail", "allowed", {}),
        ("agent_action", "mail", "failure", {}),
        ("agent_action", "pay", "success", {}),
        ("tool_invocation", "complete", "success", {"data": {"tool": "search"}}),
        minute=f"{datetime.now(UTC):%Y-%m-%dT%H:%M}",
    )
    for size in range(1, len(log) + 1):
        grown = load(AGT, log[:size], ledger="grown")
    assert [(call[0], *call[2:4]) for call in grown.calls] == [
        ("mail", "failure", None),
        ("pay", "success", None),
        ("search", "success", None),
    ]


@pytest.mark.parametrize("named", [None, "trace_id", "data"])
def test_interleaved_calls_of_one_tool_have_one_receipt_each(load, named):
    def step(kind, outcome, call):
        names = {"trace_id": call, "data": {"arguments": {"to": call}}}
        return kind, "pay", outcome, {named: names[named]} if named else {}

    log = chained(
        *(step("policy_decision", *one) for one in (("allowed", "a"), ("allowed", "b"), ("denied", "c"))),
        step("agent_action", "success", "a"),
        step("agent_action", "failure", "b"),
        minute=f"{datetime.now(UTC):%Y-%m-%dT%H:%M}",
    )
    for size in range(1, len(log) + 1):
        grown = load(AGT, log[:size], ledger="grown")
    assert grown.by_id == load(AGT, log).by_id
    ends = {receipt["execution"]["result_ref"][-1]: receipt for receipt in grown.receipts}
    assert [
        (one["execution"]["status"], one["provenance"]["execution.status"]) for _, one in sorted(ends.items())
    ][:2] == (
        [("success", "observed"), ("failure", "observed")]
        if named
        else [("failure", "inferred"), ("success", "inferred")]
    )
    assert (len(ends), grown.failures) == (3, [])


def test_an_outcome_goes_to_the_allowed_call_and_not_to_one_that_waits(load):
    steps = [
        ("policy_decision", "allowed"),
        ("policy_decision", "require_approval"),
        ("agent_action", "success"),
    ]
    result = load(AGT, chained(*((kind, "pay", outcome, {}) for kind, outcome in steps)))
    assert [call[1:3] for call in result.calls] == [("allow", "success")]
    assert (result.summary.pending_calls, result.failures) == (1, [])


def test_an_evaluation_whose_approval_was_cut_off_keeps_its_approver(load):
    result = load(AGT, entries()[3:])
    assert (result.calls, result.failures) == (CALLS[2:], [])
    assert result.receipts[0]["provenance"]["approval.approved_at"] == "synthesized"


def test_interleaved_approvals_raise_no_alarm(load):
    result = load(
        AGT,
        chained(
            ("approval_decision", "pay", "approved", {"data": {"rule": "r", "approver": "user:a"}}),
            ("approval_decision", "pay", "rejected", {"data": {"rule": "r", "approver": "user:b"}}),
            ("policy_evaluation", "pay", "allow", {"data": {"rule": "r"}}),
            ("policy_evaluation", "pay", "deny", {"data": {"rule": "r"}}),
        ),
    )
    assert ([call[3:] for call in result.calls], result.failures) == (
        [("outcome-unknown", "user:a"), ("approval-refused", None)],
        [],
    )


@pytest.mark.parametrize(
    ("steps", "failures"),
    [
        ([("agent_action", "pay", "success", {"policy_decision": "deny"})], ["LEVEL_4_DENY_EXECUTED"]),
        (
            [
                ("policy_decision", "pay", "denied", {"trace_id": "t"}),
                ("agent_action", "pay", "success", {"trace_id": "t"}),
            ],
            ["LEVEL_4_DENY_EXECUTED"],
        ),
        (
            [("approval_decision", "pay", "rejected", {}), ("policy_evaluation", "pay", "allow", {})],
            ["LEVEL_4_ESCALATE_EXECUTED"],
        ),
        ([("policy_decision", "pay", "denied", {}), ("agent_action", "pay", "success", {})], []),
        ([("policy_evaluation", "pay", "success", {"policy_decision": "deny"})], []),
    ],
)
def test_a_violation_shows_only_where_the_log_shows_it(load, steps, failures):
    assert load(AGT, chained(*steps)).failures == failures


def test_chat_checks_and_decision_boms_are_not_calls(load):
    log = chained(("policy_violation", "deny", "denied", {"data": {"message_preview": "hello"}}))
    summary = load(AGT, [*log, {"decision_id": "d", "agent_id": "a", "outcome": "allow"}]).summary
    assert (summary.not_an_action, summary.exit_status) == (2, 0)


def test_equal_unchained_entries_are_two_calls(load):
    entry = entries("agent-os.jsonl")[2]
    assert len(load(AGT, [entry, entry]).calls) == 2
    assert len(load(AGT, [entry, entry | {"action": "other", "tool_name": "other"}, entry]).calls) == 3


def test_unchained_files_that_overlap_by_one_entry_repeat_no_call(load):
    log = entries("agent-os.jsonl")
    assert load(AGT, log[:1], log).by_id == load(AGT, log).by_id


def test_a_time_in_another_zone_is_no_edit(load):
    for log in (entries(), entries("agent-os.jsonl")):
        first = load(AGT, log)
        log[0]["timestamp"] = log[0]["timestamp"].replace("T16", "T18")[:26] + "+02:00"
        assert load(AGT, log).receipts == first.receipts


def test_an_agent_os_trail_has_a_receipt_for_each_call_and_for_nothing_else(load):
    steps = [
        ("ALLOWED", "allowed", "pay"),
        ("TRANSACTION", "approved", "pay"),
        ("CHECKPOINT", "checkpoint", None),
        ("ALLOWED", "allowed", "pay"),
        ("TRANSACTION", "pending_approval", "pay"),
        ("BLOCKED", "blocked", "approve"),
        ("REVIEW", "pondered", "pay"),
    ]
    trail = [
        {"agent_id": "a", "event_type": kind, "decision": decision, "tool": tool, "timestamp": 1.8e9 + number}
        for number, (kind, decision, tool) in enumerate(steps)
    ]
    result = load(AGT, trail)
    assert [call[:3] for call in result.calls] == [
        ("pay", "allow", "failure"),
        ("approve", "deny", "blocked"),
    ]
    assert (result.summary.pending_calls, result.problems) == (1, [("not-understood", 7)])


def test_nan_keeps_its_entry_and_its_place_in_the_chain(load):
    log = chained(
        ("tool_invocation", "score", "success", {"data": {"arguments": {"risk": float("nan")}}}),
        ("tool_invocation", "pay", "success", {}),
    )
    export = json.dumps({"exported_at": "2026-12-01", "entries": log}, indent=2).encode()
    result = load(AGT, export)
    assert ([call[0] for call in result.calls], result.arguments[0], result.problems) == (
        ["score", "pay"],
        None,
        [],
    )
    assert load(AGT, export.replace(b"NaN", b"Infinity")).summary.exit_status == 1


@pytest.mark.parametrize(
    "minute", ["2020-12-01T09:00", f"{datetime.now(UTC):%Y-%m-%dT%H:%M}"], ids=["old", "new"]
)
def test_a_decision_at_the_end_of_a_log_waits_for_its_outcome(load, minute):
    steps = [("policy_evaluation", "pay", "allow"), ("agent_action", "pay", "success")] * 2
    log = chained(*((*step, {}) for step in steps), minute=minute)
    for size in (1, 3):
        summary = load(AGT, log[:size], ledger="one").summary
        assert (summary.pending_calls, any("--final" in notice for notice in summary.notices)) == (1, True)
    assert [call[2] for call in load(AGT, log, ledger="one").calls] == ["success", "success"]
    assert load(AGT, log[:1], final=True).calls[0][2:4] == ("failure", "outcome-unknown")


def merkle_root(level):
    while len(level) > 1:
        pairs = zip(level[::2], [*level[1::2], "0" * 64], strict=False)
        level = [sha256((left + right).encode()).hexdigest() for left, right in pairs]
    return level[0]


def test_the_root_is_the_same_when_computed_entry_by_entry():
    tree, leaves = AuditTree(), [f"{number:064}" for number in range(1, 70)]
    for size, leaf in enumerate(leaves, 1):
        tree.add(leaf)
        assert tree.root() == merkle_root(leaves[:size])


def test_a_huge_export_is_checked_as_one_and_not_held_whole(load, tmp_path):
    log = chained(*(("note", "chat", "success", {"data": {"text": "x" * 40_000}}) for _ in range(700)))
    root = merkle_root([entry["entry_hash"] for entry in log])
    export = {"entries": log, "exported_at": "now", "entry_count": len(log), "merkle_root": root}
    (file := tmp_path / "export.json").write_text(json.dumps(export, indent=1))
    assert load(AGT, [export | {"merkle_root": "1" * 64}]).problems == [("unconfirmed", 1)]
    assert load(AGT, [export | {"entries": log[:-1]}]).problems == [("broken-chain", 1)]
    tracemalloc.start()
    try:
        summary = load(AGT, file).summary
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (summary.records, summary.problems) == (len(log), [])
    assert peak < file.stat().st_size * 0.6
