"""What each library's spans say of a call, and how the spans of one MCP call are joined."""

import gzip
import json

import pytest

from agentboundary.adapters import joins
from tests.adapters.support import sample

OTEL = "opentelemetry"
TOOL = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "pay"}
CLIENT = {"mcp.method.name": "tools/call"}
SERVER = TOOL | CLIENT
ADK = TOOL | {"gcp.vertex.agent.tool_call_args": "{}"}
OPENINFERENCE = {"openinference.span.kind": "TOOL", "tool.name": "pay"}
OPENLLMETRY = {"traceloop.span.kind": "tool", "traceloop.entity.name": "pay"}
UNKNOWN = ("failure", "outcome-unknown")


def span(attributes, number=1, parent=0, name="tools/call pay", status=0):
    found = {
        "traceId": "ab" * 16,
        "spanId": f"{number:016}",
        "parentSpanId": f"{parent:016}",
        "name": name,
        "endTimeUnixNano": str((1796115600 + number) * 10**9),
        "status": {"code": status},
        "attributes": [{"key": key, "value": {"stringValue": text}} for key, text in attributes.items()],
    }
    return {"resourceSpans": [{"scopeSpans": [{"spans": [found]}]}]}


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("google-adk", {"lookup": {"order": "o_1"}, "crash": {"order": "o_2"}, "refund": {"amount": 20}}),
        ("strands", {"lookup": {"order": "o_1"}, "crash": {"order": "o_2"}, "refund": {"amount": 20}}),
        ("openllmetry", {"lookup": {"order": "o_1"}, "crash": {"order": "o_2"}}),
        ("openllmetry-0.47", {"lookup": {"order": "o_1"}, "crash": {"order": "o_2"}}),
        ("pydantic-ai-1.0", {"lookup": {"order": "o_1"}, "crash": {"order": "o_2"}}),
        ("vercel-ai", {"lookup": {"order": "o_1"}, "crash": {"order": "o_2"}}),
        ("openinference", {"lookup": None, "crash": None}),  # it writes a sole argument without its name
    ],
)
def test_the_real_libraries(load, name, arguments):
    result = load(OTEL, sample(OTEL, f"{name}.otlp.jsonl"))
    assert {call[0]: given for call, given in zip(result.calls, result.arguments, strict=True)} == arguments
    assert {("lookup", "success"), ("crash", "failure")} <= {(call[0], call[2]) for call in result.calls}


@pytest.mark.parametrize(
    ("attributes", "outcome"),
    [
        (TOOL, UNKNOWN),
        (TOOL | {"gen_ai.tool.call.result": "paid"}, ("success", None)),
        (TOOL | {"gen_ai.tool.call.result": '{"isError": true}'}, ("failure", None)),
        (TOOL | {"gen_ai.tool.call.result": '{"rows": [{"isError": true}]}'}, ("success", None)),
        (OPENINFERENCE, UNKNOWN),
        (OPENINFERENCE | {"output.value": "paid"}, ("success", None)),
        (OPENINFERENCE | {"output.value": "content=[] isError=True"}, ("failure", None)),
        (ADK | {"gcp.vertex.agent.tool_response": '{"status": "error"}'}, ("failure", None)),
        (OPENLLMETRY, UNKNOWN),
        ({"ai.toolCall.name": "pay"}, UNKNOWN),
        ({"gen_ai.tool.name": "pay", "gen_ai.tool.call.id": "c"}, UNKNOWN),
        (ADK | {"gcp.vertex.agent.tool_response": "{}"}, UNKNOWN),
        (ADK | {"gcp.vertex.agent.tool_response": '{"result": "<not specified>"}'}, UNKNOWN),
        (TOOL | {"gen_ai.tool.call.id": "<not specified>"}, UNKNOWN),
    ],
)
def test_a_span_without_a_status_is_never_an_observed_success(load, attributes, outcome):
    result = load(OTEL, [span(attributes)])
    assert [call[2:4] for call in result.calls] == [outcome]
    assert outcome[0] != "success" or result.receipts[0]["provenance"]["execution.status"] == "inferred"


@pytest.mark.parametrize(
    ("attributes", "arguments"),
    [
        (ADK | {"gcp.vertex.agent.tool_response": "{}"}, None),
        (ADK | {"gcp.vertex.agent.tool_response": '{"paid": true}'}, {}),
        (OPENINFERENCE | {"input.value": "20"}, None),
        (OPENINFERENCE | {"input.value": '{"n": 1}'}, {"n": 1}),
        (OPENLLMETRY | {"traceloop.entity.input": '{"args": [], "kwargs": {"n": 1}}'}, {"n": 1}),
        (
            OPENLLMETRY | {"traceloop.entity.input": '{"args": [1], "kwargs": {}}'},
            {"args": [1], "kwargs": {}},
        ),
        (OPENLLMETRY | {"traceloop.entity.input": '{"input_str": "1", "kwargs": {}}'}, None),
    ],
)
def test_a_stand_in_for_arguments_is_not_signed(load, attributes, arguments):
    assert load(OTEL, [span(attributes)]).arguments == [arguments]


@pytest.mark.parametrize(
    ("name", "attributes", "is_suspect"),
    [
        ("pay", {"mlflow.spanType": '"TOOL"'}, True),
        ("pay", {"langfuse.observation.type": "tool"}, True),
        ("pay", {"acme.tool_name": "pay"}, True),
        ("pay", {"gen_ai.operation.name": "tool_call"}, True),
        ("pay", {"gen_ai.operation.name": "execute_tool"}, True),
        ("claude_code.tool", {}, True),
        ("tool_call [pay]", {}, True),
        ("run", {"span.type": "agentic.tool.invocation"}, True),
        ("send_request", {"span.type": "agentic.mcp.invocation"}, True),
        ("pay", {"gen_ai.operation.name": "framework", "spring.ai.kind": "tool_call"}, True),
        ("pay", {"traceloop.span.kind": "task", "tool.name": "pay"}, True),
        ("Function: {name}", {"name": "pay"}, True),
        ("FunctionTool.call", {}, True),
        ("model", {"span.type": "inference", "span.subtype": "tool_call"}, False),
        ("running tools", {"tools": "pay"}, False),
        ("GET /tool", {"code.function.name": "pay"}, False),
        ("model", {"llm.output_messages.0.message.tool_calls.0.tool_call.id": "c"}, False),
        ("tool", {"openinference.span.kind": "CHAIN"}, False),
        ("tools/list", {"mcp.method.name": "tools/list"}, False),
    ],
)
def test_what_looks_like_a_call_does_not_vanish(load, name, attributes, is_suspect):
    summary = load(OTEL, [span(attributes, name=name)]).summary
    assert (summary.new_receipts, summary.not_understood, summary.exit_status) == (
        0,
        is_suspect,
        3 * is_suspect,
    )


def test_a_pause_is_not_hidden_by_an_earlier_call_that_was_alike(load):
    paused = OPENINFERENCE | {"error.type": "GraphInterrupt"}
    assert load(OTEL, [span(OPENINFERENCE, 1), span(paused, 2)]).summary.pending_calls == 1
    summary = load(OTEL, [span(OPENINFERENCE, 3), span(paused, 2)]).summary
    assert (summary.pending_calls, summary.imported) == (0, 2)


def sources(result):
    return sorted(int(receipt["execution"]["result_ref"].rpartition("/")[2]) for receipt in result.receipts)


@pytest.mark.parametrize(
    ("spans", "receipts"),
    [
        ([(TOOL, 1, 0), (CLIENT, 2, 1), ({}, 3, 2), (SERVER, 4, 3)], [1]),
        ([(TOOL | {"gen_ai.tool.name": "mcp__shop__pay"}, 1, 0), (SERVER, 2, 1)], [1]),
        ([(TOOL | {"gen_ai.tool.name": "repay"}, 1, 0), (SERVER, 2, 1)], [1, 2]),
        ([(TOOL, 1, 0), (CLIENT, 2, 1), (SERVER, 3, 2), (CLIENT, 4, 1), (SERVER, 5, 4)], [1, 3]),
        ([(CLIENT, 1, 0), (SERVER, 2, 1)], [2]),
        ([(TOOL, 1, 0), (TOOL, 2, 1)], [1, 2]),
        ([(TOOL | {"error.type": "GraphInterrupt"}, 1, 0), (SERVER, 2, 1)], [2]),
        ([(SERVER, 1, 2), (SERVER, 2, 1)], [1, 2]),
        ([(CLIENT, 1, 0)], []),
    ],
    ids=["chain", "prefix", "other", "twice", "no-agent", "recursion", "paused", "circle", "client-alone"],
)
def test_each_mcp_call_has_one_receipt_whichever_file_comes_first(load, spans, receipts):
    files = [[span(*given, name="tools/call pay" if given[0] else "POST")] for given in spans]
    for order in (files, files[::-1]):
        result = load(OTEL, *order)
        assert (sources(result), result.problems) == (receipts, [])


def test_the_server_shows_a_failure_and_the_arguments_that_the_caller_lacks(load):
    server = span(SERVER | {"gen_ai.tool.call.arguments": json.dumps({"n": 1})}, 2, 1, status=2)
    result = load(OTEL, [span(TOOL), server])
    assert (result.calls[0][2], result.arguments) == ("failure", [{"n": 1}])


@pytest.mark.parametrize("status", [0, 1])
def test_a_servers_failure_is_found_however_late_it_comes(load, monkeypatch, status):
    monkeypatch.setattr(joins, "_REACH", 1)
    others = [span({}, number, name="GET") for number in range(3, 9)]
    result = load(OTEL, [span(TOOL, status=status), *others], [span(SERVER, 2, 1, status=2)])
    assert [call[2] for call in result.calls] == ["failure"]


def test_a_caller_and_a_server_that_are_imported_apart_give_one_receipt(load):
    sides = [[span(TOOL), span(CLIENT, 2, 1)], [span(SERVER, 3, 2, status=1)]]
    for name, (first, second) in {"caller": sides, "server": sides[::-1]}.items():
        load(OTEL, first, ledger=name)
        assert sources(load(OTEL, second, ledger=name)) == [1]


def test_a_server_without_its_callers_is_pending_and_then_keeps_its_outcomes(load):
    server = sample(OTEL, "mcp-server.otlp.jsonl")
    summary = load(OTEL, server).summary
    assert (summary.new_receipts, summary.pending_calls) == (0, 2)
    assert "--final" in next(iter(summary.notices))
    assert sorted(call[2:4] for call in load(OTEL, server, final=True).calls) == [
        UNKNOWN,  # the SDK's server records neither an OK status nor a result
        ("failure", "tool_error"),
    ]


def test_a_tool_that_only_the_spans_name_gives_and_handoffs(load):
    log = [
        span({"gen_ai.operation.name": "execute_tool"}, 1, name="execute_tool pay"),
        span({"openinference.span.kind": "TOOL"}, 2, name="handoff to billing"),
        span({"span.type": "agentic.delegation"}, 3, name="BaseTool.run"),
    ]
    result = load(OTEL, log)
    assert ([call[0] for call in result.calls], result.problems) == (["pay"], [])


def monocle(kind, given, number=1, parent=0):
    found = span(
        {
            "span.type": f"agentic.{kind}.invocation",
            "entity.1.name": "pay",
            "entity.1.type": f"{kind}.server",
        },
        number,
        parent,
    )
    found["resourceSpans"][0]["scopeSpans"][0]["spans"][0]["events"] = [
        {"name": f"data.{name}", "attributes": [{"key": name, "value": {"stringValue": text}}]}
        for name, text in (("input", given), ("output", "paid"))
    ]
    return found


@pytest.mark.parametrize(
    ("given", "arguments"),
    [
        ("{'n': 1, 'now': True}", {"n": 1, "now": True}),
        ('{"n": 1}', {"n": 1}),
        ("[1]", None),
        ("{'n': f()}", None),
        ("{" * 9000, None),
    ],
    ids=["python", "json", "list", "code", "deep"],
)
def test_monocle(load, given, arguments):
    result = load(OTEL, [monocle("mcp", "[]", 2, 1), monocle("tool", given)])
    assert ([call[:3] for call in result.calls], result.arguments) == (
        [("pay", "allow", "success")],
        [arguments],
    )


@pytest.mark.parametrize(
    "answer",
    [
        {"llm.output_messages.0.message.tool_calls.0.tool_call.function.name": "pay"},
        {"gen_ai.completion.0.tool_calls.0.name": "pay"},
        {"gen_ai.output.messages": '[{"parts": [{"type": "tool_call", "name": "pay"}]}]'},
        {"ai.response.toolCalls": '[{"toolName": "pay"}]'},
    ],
)
def test_a_tool_that_only_the_models_span_shows_does_not_vanish(load, answer):
    model = span(answer, 2, name="model")
    summary = load(OTEL, [model]).summary
    assert (summary.not_understood, summary.exit_status) == (1, 3)
    assert load(OTEL, [model, span(TOOL)]).summary.exit_status == 0


@pytest.mark.parametrize(("event", "status"), [("claude_code.tool_result", 3), ("user_prompt", 0)])
def test_a_call_in_the_logs_beside_a_trace_does_not_vanish(load, event, status):
    logs = {"resourceLogs": [{"scopeLogs": [{"logRecords": [{"body": {"stringValue": event}}]}]}]}
    assert load(OTEL, [span(TOOL), logs]).summary.exit_status == status


def test_an_exception_without_a_status_is_no_success(load):
    raised = span(TOOL)
    raised["resourceSpans"][0]["scopeSpans"][0]["spans"][0]["events"] = [{"name": "exception"}]
    assert load(OTEL, [raised]).calls[0][2:4] == UNKNOWN


def test_a_dump_with_its_ids_and_status_at_the_top(load):
    dump = {"trace_id": "ab" * 16, "span_id": f"{1:016}", "name": "pay", "end_time": 1796115601 * 10**9}
    failed = load(OTEL, [dump | {"attributes": TOOL, "status_code": "ERROR"}])
    assert failed.by_id == load(OTEL, [span(TOOL, status=2)]).by_id


def test_a_span_that_was_also_saved_at_its_start_has_the_outcome_of_its_end(load):
    begun = span(TOOL)
    del begun["resourceSpans"][0]["scopeSpans"][0]["spans"][0]["endTimeUnixNano"]
    assert [call[2] for call in load(OTEL, [begun, span(TOOL, status=1)], final=True).calls] == ["success"]
    assert load(OTEL, [begun, span(TOOL, 2)]).summary.pending_calls == 1


def test_gzipped_protobuf(load):
    packed = gzip.compress(sample(OTEL, "strands.pb").read_bytes())
    assert load(OTEL, packed).by_id == load(OTEL, sample(OTEL, "strands.pb")).by_id
    assert load(OTEL, packed[:-4]).summary.exit_status == 3
