"""Lines that a server could read differently from the proxy never reach it."""

from hypothesis import given
from hypothesis import strategies as st

from agentboundary.capture.mcp.messages import ambiguity
from tests.capture.evidence import arguments, story
from tests.capture.wire import call, line, request, result

DROP = b'{"id":1,"method":"tools/call","params":{"name":"drop"}}'
AMBIGUOUS = {
    "repeated method": b'{"id":1,"method":"tools/call","method":"ping","params":{"name":"drop"}}\n',
    "repeated name": b'{"id":1,"method":"tools/call","params":{"name":"drop","n\\u0061me":"read"}}\n',
    "repeated argument": b'{"id":1,"method":"tools/call","params":{"name":"read","arguments":{"a":1,"a":2}}}\n',
    "carriage returns": b'{"x":\r' + DROP + b"\r}\n",
    "two values": b"{}" + DROP + b"\n",
    "half a value": DROP[:8] + b"\n",
    "byte order mark": b"\xef\xbb\xbf" + DROP + b"\n",
    "UTF-16": DROP.decode().encode("utf-16-be") + b"\n",
    "bad UTF-8": DROP.replace(b"drop", b"dr\xffop") + b"\n",
    "NaN": b'{"id":1,"method":"tools/call","params":{"name":"read","arguments":{"a":NaN}}}\n',
    "deep": b"[" * 5000 + DROP + b"]" * 5000 + b"\n",
    "nested batch": b"[[" + DROP + b"]]\n",
    "too long": b" " * 2**26 + DROP + b"\n",
    "method's case": {"id": 1, "Method": "tools/call", "params": {"name": "drop"}},
    "long s": {**call(1, "read"), "param\u017f": {"name": "drop"}},
    "name's case": call(1, "read", NAME="drop"),
    "arguments' case": call(1, "read", Arguments={"all": True}),
    "NUL in the method": request(1, "tools/call\0", name="drop"),
    "method in a list": request(1, ["tools/call"], name="drop"),
    "name in a list": call(1, ["drop"]),
    "padded name": call(1, "drop "),
    "params in a list": {"id": 1, "method": "tools/call", "params": ["drop", {}]},
    "arguments in a string": call(1, "read", '{"all": true}'),
    "no id": {"method": "tools/call", "params": {"name": "read"}},
    "null id": call(None, "read"),
}


def test_each_is_refused_and_recorded_and_the_session_goes_on(proxy):
    wire = proxy()
    for number, (kind, message) in enumerate(AMBIGUOUS.items(), 100):
        answer = wire.refused(message)
        answer = answer[0] if isinstance(answer, list) else answer
        assert answer["error"]["code"] in (-32700, -32600), kind
        wire.ask(request(number, "ping"))
    wire.close()
    assert story(wire.ledger) == [("agentboundary.mcp.message", "deny", "blocked", "unreadable")] * len(
        AMBIGUOUS
    )
    assert "repeated" in arguments(wire.ledger)[0]["reason"]


def test_the_sender_of_a_refused_request_hears_under_its_id(proxy):
    wire = proxy()
    assert wire.refused(AMBIGUOUS["repeated name"])["id"] == 1
    assert wire.refused(call("x", "drop "))["id"] == "x"


def test_another_request_cannot_supply_a_calls_outcome(proxy):
    wire = proxy()
    wire.ask(call(1, "read"))
    assert wire.refused(request(1, "ping"))["id"] is None
    wire.ask(request(2, "ping"))
    assert wire.refused(call(2, "read"))["id"] is None
    wire.answer(result(1, isError=True))
    wire.ask(call(1, "again"))


def test_arguments_that_differ_only_in_case_matter_where_a_policy_reads_them(proxy):
    wire = proxy(("allow", "mcp.pay", {"limit": {"field": "amount", "max": 10}}), ("allow", "*"))
    answer = wire.refused(call(1, "pay", {"amount": 1, "Amount": 999}))
    assert "'Amount' and 'amount'" in answer["result"]["content"][0]["text"]
    wire.ask(line(call(2, "run", {"env": {"http_proxy": "", "HTTP_PROXY": ""}})))


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["tools/call", "x", ""]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["id", "method", "params", "name", "arguments"]), inner)
    ),
)


@given(st.fixed_dictionaries({"method": st.just("tools/call"), "id": JSON, "params": JSON}) | JSON)
def test_a_call_that_is_let_through_has_a_name_and_an_id(message):
    if ambiguity(message) is None and message.get("method") == "tools/call":
        assert type(message["id"]) in (int, str)
        assert message["params"]["name"] in ("tools/call", "x")
