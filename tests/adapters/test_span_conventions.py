"""What each library's spans say of a call, and how the spans of one MCP call are joined."""

import json

import pytest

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
        (TOOL, ("success", None)),
        (TOOL | {"gen_ai.tool.call.result": '{"isError": true}'}, ("failure", None)),
        (TOOL | {"gen_ai.tool.call.result": '{"rows": [{"isError": true}]}'}, ("success", None)),
        (OPENINFERENCE, UNKNOWN),
        (OPENINFERENCE | {"output.value": "paid"}, ("success", None)),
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


def test_a_server_without_its_callers_is_noted(load):
    [notice] = load(OTEL, sample(OTEL, "mcp-server.otlp.jsonl")).summary.notices
    assert "would repeat them" in notice
