"""Resource reads and prompts are judged like tool calls."""

from tests.capture.evidence import arguments, story
from tests.capture.wire import call, request, result


def read(number, uri, **params):
    return request(number, "resources/read", uri=uri, **params)


def prompt(number, name, **params):
    return request(number, "prompts/get", name=name, **params)


def test_a_policy_for_everything_covers_them(proxy):
    wire = proxy(("allow", "mcp.*"), ("deny", "*"))
    assert wire.refused(read(1, "file:///a"))["error"]["code"] == 1403
    assert wire.refused(prompt(2, "review"))["error"]["code"] == 1403
    wire.close()
    assert story(wire.ledger) == [
        ("resources/read", "deny", "blocked", "policy-denied"),
        ("review", "deny", "blocked", "policy-denied"),
    ]


def test_a_policy_that_names_resources_decides_on_every_read(proxy):
    public = {"when": "arguments.uri.startsWith('file:///public/')"}
    wire = proxy(("allow", "mcp-resource.files.read", public), options=["--name", "files"])
    wire.ask(read(1, "file:///public/a"))
    wire.answer(result(1, contents=[]))
    assert wire.refused(read(2, "file:///secret"))["error"]["code"] == 1403
    assert "segment" in wire.refused(read(3, "file:///public/%2e%2E/secret"))["error"]["message"]
    assert wire.refused(read(4, "file:///public/a", URI="file:///secret"))["error"]["code"] == -32600
    assert wire.refused(request(5, "Resources/Read", uri="file:///secret"))["error"]["code"] == -32600
    wire.close()
    assert story(wire.ledger)[:2] == [
        ("resources/read", "allow", "success", None),
        ("resources/read", "deny", "blocked", "policy-denied"),
    ]
    assert arguments(wire.ledger)[0] == {"uri": "file:///public/a"}


def test_what_no_policy_matches_is_denied(proxy):
    wire = proxy(("allow", "mcp.*"))
    assert "no policy matches mcp-resource.read" in wire.refused(read(1, "a:b"))["error"]["message"]
    assert "no policy matches mcp-prompt.review" in wire.refused(prompt(2, "review"))["error"]["message"]


def test_a_tool_call_cannot_continue_a_prompt_of_the_same_name(proxy):
    wire = proxy(("allow", "mcp-prompt.*"))
    wire.ask(prompt(1, "drop"))
    wire.answer(result(1, resultType="input_required", requestState="s"))
    assert wire.refused(call(2, "drop", requestState="s"))["result"]["isError"]
    wire.ask(prompt(3, "drop", requestState="s"))
    wire.answer(result(3, messages=[]))
    wire.close()
    assert [row[2] for row in story(wire.ledger)] == ["blocked", "success"]


def test_an_id_stays_taken_until_every_request_under_it_is_answered(proxy):
    wire = proxy(("allow", "*"))
    wire.ask(request(1, "ping"))
    wire.ask(request(1, "ping"))
    wire.answer(result(1))
    assert wire.refused(read(1, "a:b"))["error"]["code"] == -32600
    wire.answer(result(1))
    wire.ask(read(1, "a:b"))
