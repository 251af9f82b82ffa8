"""A call in a record that is otherwise no action does not vanish, and a repeat of a known call raises no alarm."""

import pytest

from tests.adapters.support import records, sample
from tests.adapters.test_agt import chained

SHAPES = [
    {"type": "tool_use", "id": "stray", "name": "teleport", "input": {}},
    {"type": "tool-call", "toolCallId": "stray", "toolName": "teleport", "args": {}},
    {"type": "function_call", "call_id": "stray", "name": "teleport", "arguments": "{}"},
    {"type": "web_search_call", "id": "stray"},
    {"type": "tool_result", "tool_use_id": "stray"},
    {"tool_calls": [{"id": "stray", "function": {"name": "teleport"}}]},
    {"functionCall": {"name": "teleport"}},
    {"toolUse": {"toolUseId": "stray", "name": "teleport"}},
]
HARMLESS = [
    {"type": "text", "text": '{"type": "tool_use", "id": "quoted", "name": "teleport"}'},
    {"tools": [{"type": "function", "function": {"name": "teleport"}}], "tool_calls": []},
    {"properties": {"tool_calls": {"type": "array"}, "function_call": {"name": {"type": "string"}}}},
    {"type": "result", "structured_output": {"steps": SHAPES, "sales_call": {"name": "Acme"}}},
    {"attachment": {"type": "structured_output", "data": {"type": "phone_call", "id": "p"}}},
    {"permission_denials": [{"tool_name": "save", "tool_input": {"example": SHAPES[0]}}]},
    {"request": {"subtype": "can_use_tool", "input": SHAPES[5]}},
    {"tools": [{"name": "save", "inputSchema": {"examples": SHAPES}}]},
    {"finish_reason": "tool_use", "cut": "\ud83d"},
]
HOLDERS = {
    "anthropic-managed-agents": (
        "events.json",
        lambda x: {"id": "e", "type": "agent.message", "content": [x]},
    ),
    "claude-code": ("transcript.jsonl", lambda x: {"type": "system", "sessionId": "s", "kept": [x]}),
    "cloudflare-agents": (
        "messages.json",
        lambda x: {"id": "m", "role": "assistant", "parts": [], "content": [x]},
    ),
    "codex": ("session.jsonl", lambda x: {"type": "compacted", "payload": {"replacement_history": [x]}}),
    "gemini": ("session.jsonl", lambda x: {"id": "m", "type": "gemini", "content": [x]}),
    "microsoft-agt": (
        "stdout-sink.jsonl",
        lambda x: chained(("note", "chat", "success", {"data": {"a": x}}))[0],
    ),
    "openai-agents": (
        "trace.jsonl",
        lambda x: {"object": "trace.span", "id": "s", "span_data": {"type": "custom", "data": x}},
    ),
}


@pytest.mark.parametrize("vendor", HOLDERS)
def test_a_call_in_a_record_that_is_no_action_is_not_understood(load, vendor):
    name, hold = HOLDERS[vendor]
    log = records(sample(vendor, name))
    harmless = HARMLESS[:-1] if vendor == "microsoft-agt" else HARMLESS  # its hash would not fit
    added = [hold(shape) for shape in SHAPES + harmless]
    if vendor == "microsoft-agt":
        added = chained(*(("note", "chat", "success", {"data": entry["data"]}) for entry in added))
    result = load(vendor, log + added)
    assert result.problems == [("not-understood", len(log) + 1 + index) for index in range(len(SHAPES))]
    assert (result.summary.not_understood, result.summary.exit_status) == (len(SHAPES), 3)


@pytest.mark.parametrize("vendor", HOLDERS)
def test_a_repeat_of_a_call_raises_no_alarm_wherever_it_stands(load, vendor):
    name, hold = HOLDERS[vendor]
    log = records(sample(vendor, name))
    receipt = load(vendor, log).receipts[0]
    call_id = receipt["execution"]["result_ref"].replace(":", "/").rpartition("/")[2]
    repeat = hold({"type": "tool_use", "id": call_id, "name": receipt["tool"]["name"], "input": SHAPES[0]})
    assert load(vendor, [log[0], repeat, *log[1:]]).problems == load(vendor, [*log, repeat]).problems == []


@pytest.mark.parametrize(
    ("vendor", "record"),
    [
        ("claude-code", {"type": "assistant", "message": {"content": [SHAPES[0], SHAPES[2]]}}),
        ("claude-code", {"type": "assistant", "message": {"content": "", **SHAPES[5]}}),
        *(
            ("cloudflare-agents", {"id": "m", "role": "assistant", "parts": parts, "content": content})
            for known in [{"type": "tool-pay", "toolCallId": "c", "state": "output-available"}]
            for parts, content in (([known, SHAPES[0]], None), ([known], [SHAPES[1]]))
        ),
    ],
)
def test_a_call_beside_known_parts_of_its_message_is_not_understood(load, vendor, record):
    result = load(vendor, [record])
    assert (result.problems, result.summary.not_an_action) == ([("not-understood", 1)], 0)


def test_langsmith_roots_without_their_runs(load):
    runs = records(sample("langsmith", "runs.jsonl"))
    assert load("langsmith", [run for run in runs if not run.get("parent_run_id")]).summary.exit_status == 3
    asked = {"type": "ai", "tool_calls": [{"name": "teleport", "id": "c"}]}
    root = {"id": "r", "name": "agent", "run_type": "chain", "end_time": "2026-12-01T09:00:00Z"}
    history = root | {"outputs": {"messages": [asked, {"type": "human"}, {"type": "ai"}]}}
    assert load("langsmith", [history]).problems == []


def test_an_openai_agents_trace_without_its_function_spans(load):
    answer = {"type": "generation", "output": [SHAPES[5]]}
    model = {"object": "trace.span", "id": "s1", "parent_id": "turn", "span_data": answer}
    assert load("openai-agents", [model]).problems == [("not-understood", 1)]
    assert (
        load("openai-agents", [model, model | {"id": "s2", "span_data": {"type": "handoff"}}]).problems == []
    )
