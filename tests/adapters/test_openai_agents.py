from tests.adapters.support import records, sample

OPENAI = "openai-agents"
SPANS = records(sample(OPENAI, "trace.jsonl"))


def function(**data):
    span = next(span for span in SPANS if span.get("span_data", {}).get("name") == "lookup")
    return span | {"span_data": span["span_data"] | data}


def test_the_sample_as_an_upload(load):
    result = load(OPENAI, [{"data": SPANS}])
    assert list(zip(result.calls, result.arguments, strict=True)) == [
        (("close", "deny", "blocked", "policy-denied", None), {"order": "o_1"}),
        (("lookup", "allow", "success", None, None), {"order": "o_1"}),
        (("crash", "allow", "failure", None, None), {"order": "o_1"}),
        (("notify", "allow", "failure", "outcome-unknown", None), {"order": "o_1"}),
        (("refund", "allow", "success", None, None), {"amount": 20}),
    ]
    assert result.receipts[0]["policy"]["name"] == "never"
    assert {receipt["actor"]["id"] for receipt in result.receipts} == {"billing"}


def test_calls_that_never_went_on_are_unknown_in_a_final_log(load):
    result = load(OPENAI, SPANS, final=True)
    assert result.arguments[5:] == [{"amount": 900}, {"amount": 30}]
    assert {call[3] for call in result.calls[5:]} == {"outcome-unknown"}


def test_a_rejection_that_has_a_span(load):
    error = {"message": "No.", "data": {"error": "Tool execution for c1 was manually rejected by user."}}
    assert load(OPENAI, [function() | {"error": error}]).calls[0][1:3] == ("require-approval", "blocked")


def test_an_mcp_tool_that_replies_with_an_error(load):
    [receipt] = load(OPENAI, [function(output='{"isError": true}', mcp_data={"server": "shop"})]).receipts
    assert (receipt["tool"]["capability"], receipt["execution"]["status"]) == ("mcp.shop.lookup", "failure")


def test_an_unknown_type_of_span_is_not_understood(load):
    assert load(OPENAI, [function(type="shell")]).problems == [("not-understood", 1)]


def test_an_empty_output_from_the_javascript_sdk_is_no_success(load):
    data = {"type": "function", "name": "pay", "input": "", "output": ""}
    call = {"object": "trace.span", "id": "s", "ended_at": "2026-12-01T09:00:00Z", "span_data": data}
    assert load("openai-agents", [call], final=True).calls[0][2:4] == ("failure", "outcome-unknown")


def test_a_call_that_has_not_ended_is_not_hidden_by_one_that_is_alike(load):
    begun = {"object": "trace.span", "id": "s", "span_data": {"type": "function", "name": "pay"}}
    done = begun | {"id": "t", "ended_at": "2026-12-01T09:00:00Z", "error": {"message": "Error"}}
    summary = load("openai-agents", [done, begun]).summary
    assert (summary.new_receipts, summary.pending_calls) == (1, 1)
