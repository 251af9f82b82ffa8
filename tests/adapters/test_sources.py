"""Folders, recognising the vendor, and what a refusal says."""

import json
import shutil
import tracemalloc

import pytest

from adapters.samples import load_vendors
from agentboundary.adapters import import_logs
from agentboundary.errors import InputError
from tests.adapters.support import records, sample


@pytest.fixture
def folder(tmp_path):
    (inner := tmp_path / "logs/app/s1/subagents").mkdir(parents=True)
    shutil.copy(sample("claude-code", "transcript.jsonl"), tmp_path / "logs/app")
    (inner / "journal.jsonl").write_text('{"type":"started","key":"k1","agentId":"a1"}\n')
    (inner / "agent-a1.meta.json").write_text('{"toolUseId":"toolu_1"}')
    (inner / "empty.jsonl").touch()
    (inner / "notes.md").write_text("tool")
    return tmp_path / "logs"


@pytest.mark.parametrize("vendor", load_vendors(), ids=lambda vendor: vendor.name)
def test_the_vendor_is_recognised_in_every_form(load, vendor):
    for form in (form for each in vendor.samples for form in each.forms):
        assert load(None, *form).summary.adapter == vendor.name


def test_a_folder_is_imported_again_with_its_ledger_inside(folder):
    for new in (6, 0):
        summary = import_logs(None, folder, folder / "evidence")
        assert (summary.new_receipts, summary.exit_status, summary.notices) == (new, 0, {})


def test_other_files_in_a_folder_stop_nothing_and_none_that_may_hold_calls_is_passed_in_silence(load, folder):
    (folder / "package.json").write_text('{"name": "app"}')
    (folder / "calls.jsonl").write_text('{"tool_name": "pay"}')
    (folder / "wide.json").write_text("{}", encoding="utf-16")
    shutil.copy(sample("codex", "session.jsonl"), folder)
    result = load("claude-code", folder)
    assert (len(result.calls), result.problems) == (6, [("not-understood", 1), ("rejected", 1)])
    assert list(result.summary.notices) == [
        "files that are not logs were passed over",
        "logs of codex were passed over; --from codex imports them",
    ]
    with pytest.raises(InputError, match=r"several products: codex \(.*claude-code \("):
        load(None, folder)


def test_a_named_file_that_is_no_log_costs_the_others_nothing(load):
    result = load("claude-code", sample("claude-code", "transcript.jsonl"), [{"name": "app"}])
    assert (len(result.calls), result.summary.exit_status) == (6, 3)


def test_refusals_name_the_forms_that_are_read(load, tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"not a log of codex\. It reads session logs"):
        load("codex", [{"name": "app"}])
    with pytest.raises(InputError, match=r"codex: session logs.*opentelemetry: OTLP"):
        load(None, [{"name": "app"}])
    with pytest.raises(InputError, match="UTF-16"):
        load(None, "{}".encode("utf-16"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    for vendor, words in (("codex", "no logs of codex in .*sessions"), ("langsmith", "name the files")):
        with pytest.raises(InputError, match=words):
            import_logs(vendor, None, tmp_path / "ledger")
    assert not (tmp_path / "ledger").exists()


def test_times_keep_their_digits(load):
    call = {"id": "a", "type": "agent.tool_use", "name": "bash", "evaluated_permission": "ask"}
    answer = {"id": "b", "type": "user.tool_confirmation", "tool_use_id": "a", "result": "allow"}
    result = {"id": "c", "type": "agent.tool_result", "tool_use_id": "a", "is_error": False}
    answer["processed_at"] = "2026-12-01T10:00:00.000000001+01:00"
    result["processed_at"] = "2026-12-01T09:00:00.000000999Z"
    imported = load(None, [call, answer, result, {"id": "d", "type": "agent.new_tool_use"}])
    (receipt,) = imported.receipts
    assert receipt["approval"]["approved_at"] == "2026-12-01T09:00:00.000000001Z"
    assert (receipt["execution"]["completed_at"], imported.failures) == (result["processed_at"], [])
    assert imported.problems == [("not-understood", 4)]

    spans = sample("opentelemetry", "util-genai.otlp.jsonl")
    for receipt in load(None, spans).receipts:
        assert receipt["execution"]["completed_at"][20:-1].ljust(9, "0") + '"' in spans.read_text()


@pytest.mark.parametrize("indent", [None, 2])
def test_a_number_that_json_lacks_costs_only_its_calls_arguments(load, indent):
    page = json.loads(sample("anthropic-managed-agents", "events.json").read_bytes())
    page["data"][2]["input"] = {"limit": float("-inf")}
    page["data"][4]["input"] = {"text": 'a " NaN'}
    result = load(None, json.dumps(page, indent=indent).encode())
    assert (len(result.calls), result.arguments[:2], result.problems) == (5, [None, {"text": 'a " NaN'}], [])


def test_a_large_array_is_not_held_whole(load, tmp_path):
    events = json.loads(sample("anthropic-managed-agents", "events.json").read_bytes())["data"]
    chatter = [
        {"id": f"m{number}", "type": "agent.message", "content": "x" * 20_000} for number in range(2000)
    ]
    (log := tmp_path / "events.json").write_text(json.dumps(events + chatter)[:-9])
    expected = load(None, events).receipts
    tracemalloc.start()
    try:
        result = load("anthropic-managed-agents", log)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (result.receipts, result.problems) == (expected, [("rejected", 1)])
    assert peak < log.stat().st_size / 4


def padded(form):
    """Returns a sample as one object, with 30 MB of records that are no calls before its own."""
    text, numbers = "x" * 20_000, range(1, 1500)
    if form == "gemini":
        header, *lines = records(sample("gemini", "session.jsonl"))
        chatter = [{"id": f"m{number}", "type": "user", "content": text} for number in numbers]
        return {"messages": chatter + [line for line in lines if "id" in line]} | header
    if form == "jaeger":
        export = json.loads(sample("opentelemetry", "strands.jaeger.json").read_bytes())
        spans = export["data"][0]["spans"]
        spans[:0] = [{"traceID": "f" * 32, "spanID": f"{n:016x}", "operationName": text} for n in numbers]
        return export
    pages = records(sample("opentelemetry", "util-genai.otlp.jsonl"))
    groups = [group for page in pages for group in page["resourceSpans"]]
    spans = groups[0]["scopeSpans"][0]["spans"]
    spans[:0] = [{"traceId": "f" * 32, "spanId": f"{number:016x}", "name": text} for number in numbers]
    return {"resourceSpans": groups}


@pytest.mark.parametrize(
    ("form", "indent", "original"),
    [
        ("gemini", 2, ("gemini", "session.jsonl")),
        ("jaeger", 1, ("opentelemetry", "strands.jaeger.json")),
        ("otlp", None, ("opentelemetry", "util-genai.otlp.jsonl")),
    ],
)
def test_a_large_object_is_not_held_whole(load, tmp_path, form, indent, original):
    (log := tmp_path / "export.json").write_text(json.dumps(padded(form), indent=indent))
    expected = load(None, sample(*original)).receipts
    tracemalloc.start()
    try:
        result = load(None, log)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (result.receipts, result.problems) == (expected, [])
    assert peak < log.stat().st_size * 0.6
