import json

import pyarrow.parquet
import pytest

from agentboundary.errors import InputError
from tests.adapters.support import records, sample

LANGSMITH = "langsmith"


def runs(name="runs.jsonl"):
    return records(sample(LANGSMITH, name))


def test_the_sample(load):
    result = load(LANGSMITH, runs(), ledger="one")
    assert result.calls == [
        ("lookup_order", "allow", "success", None, None),
        ("refund", "require-approval", "success", None, "unknown"),
        ("refund", "require-approval", "blocked", "approval-refused", None),
        ("crash", "allow", "failure", "ValueError", None),
    ]
    assert result.arguments[2] == {"order_id": "o_2", "amount": 99000}
    assert result.receipts[1]["approval"]["approved_at"] == "2027-01-02T16:13:37.658649Z"
    for name in ("query-v1.json", "query-v2.json"):
        assert load(LANGSMITH, sample(LANGSMITH, name), ledger="one").summary.new_receipts == 0


def test_times_without_a_zone_are_utc_and_inferred(load):
    receipt = load(LANGSMITH, runs("query-v1.json")).receipts[0]
    assert receipt["execution"]["completed_at"] == "2027-01-02T16:13:37.654079Z"
    assert receipt["provenance"]["execution.completed_at"] == "inferred"


def test_only_the_calls_that_were_asked_about_get_an_approval(load):
    result = load(LANGSMITH, runs("parallel-decisions.jsonl"))
    assert list(zip(result.calls, result.arguments, strict=True)) == [
        (("refund", "require-approval", "blocked", "approval-refused", None), {"amount": 30}),
        (("refund", "require-approval", "blocked", "answered-by-reviewer", None), {"amount": 40}),
        (("lookup", "allow", "failure", None, None), {"order": str(2**63 + 1)}),
        (("refund", "require-approval", "success", None, "unknown"), {"amount": 90}),
        (("refund", "require-approval", "success", None, "unknown"), {"amount": 20}),
    ]
    assert {receipt["agent"]["model"] for receipt in result.receipts} == {"demo-model"}


def test_two_models_in_a_thread_leave_the_model_unknown(load):
    log = runs("parallel-decisions.jsonl")
    log[2]["extra"]["metadata"]["ls_model_name"] = "another"
    assert {receipt["agent"]["model"] for receipt in load(LANGSMITH, log).receipts} == {"unknown"}


def test_a_rejected_call_that_ran_shows(load):
    log = runs()
    log[-1]["extra"]["tool_call_id"] = "call_s2"
    assert load(LANGSMITH, log).failures == ["LEVEL_4_ESCALATE_EXECUTED"]


def test_starts_and_ends_that_were_uploaded_apart(load):
    ending = ("end_time", "outputs", "error")
    post = [{key: value for key, value in run.items() if key not in ending} for run in runs()]
    patch = [{key: run[key] for key in ("id", *ending) if key in run} for run in runs()]
    assert load(LANGSMITH, [{"post": post}]).summary.pending_calls == 3
    result = load(LANGSMITH, [{"post": post}, {"patch": patch}])
    assert (result.by_id, result.problems) == (load(LANGSMITH, runs()).by_id, [])


def test_v2_states(load):
    run = runs("query-v2.json")[0]
    log = [run | {"id": state, "status": state} for state in ("PENDING", "INTERRUPTED", "CANCELLED")]
    log[1]["extra"] = {"tool_call_id": "other"}
    result = load(LANGSMITH, log)
    assert (result.calls[0][2:4], result.summary.pending_calls) == (("failure", "outcome-unknown"), 2)


def test_a_page_of_bare_ids_says_what_to_select(load):
    result = load(LANGSMITH, [{"items": [{"id": "r1"}], "next_cursor": None}])
    assert "selects" in result.summary.problems[0].reason


def test_a_run_that_shows_no_outcome_is_no_success(load):
    run = {"id": "r", "name": "pay", "run_type": "tool", "end_time": 1796115600123}
    result = load(LANGSMITH, [run])
    assert result.calls == [("pay", "allow", "failure", "outcome-unknown", None)]
    assert result.receipts[0]["issued_at"] == "2026-12-01T09:00:00.123000Z"


def test_gateway_runs_in_each_spelling(load):
    flat = runs("gateway.json")
    prefixed = json.loads(
        json.dumps(flat).replace('"gateway.request.', '"langsmith.metadata.gateway.request.')
    )
    nested = json.loads(json.dumps(flat))
    for run in nested:
        metadata = run["extra"]["metadata"]
        names = [name for name in metadata if name.startswith("gateway.")]
        metadata["gateway"] = {name.removeprefix("gateway."): metadata.pop(name) for name in names}
    for log in (flat, prefixed, nested):
        result = load(LANGSMITH, log)
        assert [
            (r["policy"]["name"], *call[1:4]) for r, call in zip(result.receipts, result.calls, strict=True)
        ] == [
            ("monthly-cap", "allow", "success", None),
            ("burst-limit", "deny", "blocked", "rate_limit"),
            ("unknown", "allow", "failure", "upstream_error"),
        ]


def test_a_question_whose_inputs_are_hidden_is_not_understood(load):
    result = load(LANGSMITH, [run | {"inputs": {}} for run in runs()])
    assert {problem.kind for problem in result.summary.problems} == {"not-understood"}
    assert set(result.arguments[:2]) == {None}


def test_the_command_lines_export_without_full_shows_no_outcome(load):
    kept = ("run_id", "trace_id", "name", "run_type", "parent_run_id", "start_time", "end_time")
    page = {"run_count": 26, "runs": [{key: run[key] for key in kept} for run in runs("command-line.jsonl")]}
    assert {call[3] for call in load(LANGSMITH, [page]).calls} == {"outcome-unknown"}


def test_parquet_with_other_column_types_under_a_name_that_looks_like_a_pattern(load, tmp_path):
    source, file = sample(LANGSMITH, "bulk-export.parquet"), tmp_path / "run_type=llm" / "part[1]*.parquet"
    table = pyarrow.parquet.read_table(source)
    times = table["end_time"].cast(pyarrow.timestamp("ns", "UTC"))
    table = table.drop_columns("end_time").append_column("end_time", times)
    table = table.append_column(
        "parent_run_ids", [[[p] if p else [] for p in table["parent_run_id"].to_pylist()]]
    )
    file.parent.mkdir()
    pyarrow.parquet.write_table(table, file)
    result, expected = load(LANGSMITH, file), load(LANGSMITH, runs())
    assert [r["execution"] for r in result.receipts] == [r["execution"] for r in expected.receipts]


def test_damaged_parquet_is_named(load):
    with pytest.raises(InputError, match="jsonl: the Parquet data cannot be read"):
        load(LANGSMITH, sample(LANGSMITH, "bulk-export.parquet").read_bytes()[:-100])


@pytest.mark.parametrize(
    "outputs",
    [
        {"choices": [{"message": {"tool_calls": [{"function": {"name": "pay"}}]}}]},
        {"generations": [[{"message": {"kwargs": {"tool_calls": [{"name": "pay"}]}}}]]},
        {"content": [{"type": "tool_use", "name": "pay"}]},
    ],
)
def test_a_tool_that_only_a_model_run_shows_does_not_vanish(load, outputs):
    model = {"id": "m", "name": "model", "run_type": "llm", "status": "success", "outputs": outputs}
    tool = {"id": "t", "name": "pay", "run_type": "Tool", "status": "success"}
    assert load("langsmith", [model]).summary.not_understood == 1
    summary = load("langsmith", [model | {"runs": [tool]}]).summary
    assert (summary.new_receipts, summary.exit_status) == (1, 0)
