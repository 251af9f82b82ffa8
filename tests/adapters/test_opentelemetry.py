import pytest

from tests.adapters.support import sample

OTEL = "opentelemetry"


def export(*attributes, **members):
    pairs = {
        "gen_ai.operation.name": {"stringValue": "execute_tool"},
        "gen_ai.tool.name": {"stringValue": "pay"},
    }
    span = {
        "traceId": "ab" * 16,
        "spanId": "cd" * 8,
        "endTimeUnixNano": "1796115600123456789",
        "attributes": [{"key": key, "value": value} for key, value in (pairs | dict(attributes)).items()],
        **members,
    }
    return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}


def answer(approved):
    pairs = {
        "gen_ai.tool.call.id": {"stringValue": "c"},
        "pydantic_ai.approval.approved": {"boolValue": approved},
    }
    return {
        "name": "pydantic_ai.approval.decision",
        "attributes": [{"key": k, "value": v} for k, v in pairs.items()],
    }


def test_the_conventions_sample(load):
    result = load(OTEL, sample(OTEL, "util-genai.otlp.jsonl"))
    assert [call[2:4] for call in result.calls] == [
        ("success", None),
        ("success", None),
        ("failure", "TimeoutError"),
    ]
    receipt = result.receipts[1]
    assert (receipt["actor"]["id"], receipt["agent"]["model"]) == ("billing", "demo-model")
    assert receipt["provenance"]["policy.decision"] == "synthesized"
    assert (receipt["target"]["environment"], receipt["provenance"]["target.environment"]) == (
        "prod",
        "inferred",
    )


def test_pydantic_ai_decisions(load):
    result = load(OTEL, sample(OTEL, "pydantic-ai-decisions.otlp.jsonl"))
    assert result.calls == [
        ("lookup", "deny", "blocked", "invalid-input", None),
        ("lookup", "allow", "failure", None, None),
        ("refund", "require-approval", "success", None, "user:finance-lead"),
        ("refund", "require-approval", "blocked", "approval-refused", None),
        ("close", "require-approval", "blocked", "approval-refused", None),
    ]
    assert result.arguments[1:] == [{"order": str(2**63 + 1)}, {"amount": 20}, {"amount": 900}, None]


def test_cloudflares_wrapper_spans_are_not_executions(load):
    assert load(OTEL, sample(OTEL, "cloudflare-approvals.otlp.jsonl")).calls == [
        ("getWeather", "allow", "failure", "RangeError", None),
        ("processPayment", "require-approval", "blocked", "approval-refused", None),
        ("processPayment", "require-approval", "success", None, "unknown"),
    ]


_STRUCTURED = [
    {"key": "n", "value": {"intValue": "7"}},
    {"key": "list", "value": {"arrayValue": {"values": [{"boolValue": False}, {"doubleValue": 0.5}, {}]}}},
]


@pytest.mark.parametrize(
    ("value", "arguments"),
    [
        ({"kvlistValue": {"values": _STRUCTURED}}, {"n": 7, "list": [False, 0.5, None]}),
        ({"stringValue": "{'n': 7}"}, None),
        ({"stringValue": '{"n": "cut sho'}, None),
        ({"stringValue": '{"n": 1, "n": 2}'}, None),
    ],
)
def test_arguments(load, value, arguments):
    result = load(OTEL, [export(("gen_ai.tool.call.arguments", value))])
    assert (result.arguments, result.failures) == ([arguments], [])


def test_outcomes(load):
    assert load(OTEL, [export(status={"code": "STATUS_CODE_ERROR"})]).calls[0][2] == "failure"
    assert (
        load(OTEL, [export(("cloudflare.agents.canceled", {"boolValue": True}))]).calls[0][3]
        == "outcome-unknown"
    )
    assert load(OTEL, [export(endTimeUnixNano="0")]).summary.pending_calls == 1


def test_a_denied_call_that_ran_shows(load):
    call = ("gen_ai.tool.call.id", {"stringValue": "c"})
    agent = export(
        ("gen_ai.operation.name", {"stringValue": "invoke_agent"}), spanId="ef", events=[answer(False)]
    )
    for log in ([export(call, events=[answer(False)])], [export(call), agent]):
        assert load(OTEL, log).failures == ["LEVEL_4_ESCALATE_EXECUTED"]


def test_other_signals_and_spans_are_not_actions(load):
    summary = load(OTEL, [{"resourceLogs": []}, export(attributes=[])]).summary
    assert (summary.records, summary.not_an_action, summary.exit_status) == (2, 2, 0)
