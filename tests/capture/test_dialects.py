"""What differs between the agents, and what an event from elsewhere is not trusted with."""

import json

import pytest

from agentboundary.capture.hooks.alone import answer_alone
from agentboundary.capture.hooks.events import answer_event, end_open_calls
from agentboundary.capture.hooks.source import EventSource
from agentboundary.capture.options import Options
from agentboundary.capture.tracker import CallTracker
from tests.capture.evidence import answer, arguments, receipts, story, write_policies

ANYTHING = ("allow", "*")


@pytest.fixture
def ledger(tmp_path):
    return tmp_path / "ledger"


@pytest.fixture
def under(tmp_path, ledger):
    return lambda *entries: Options(ledger, write_policies(tmp_path, *entries), False, None, None, 0)


def event(name, tool="Bash", given=None, **more):
    return {"hook_event_name": name, "session_id": "s", "tool_name": tool, "tool_input": given or {}} | more


@pytest.mark.parametrize(
    ("agent", "tool", "entries", "capability", "decision"),
    [
        ("codex", "mcp__s__a_b_c", [("deny", "mcp.s.a.b_c"), ANYTHING], "mcp.s.a.b_c", "deny"),
        ("codex", "mcp__s__a_b", [("deny", "mcp.*.a.*"), ANYTHING], "mcp.s.a.b", "deny"),
        ("codex", "mcp__s__a_b", [("deny", "mcp.s.a_b"), ("allow", "mcp.s.a.b")], "mcp.s.a_b", "deny"),
        (
            "codex",
            "mcp__s__a_b",
            [("allow", "mcp.s.a.b"), ("deny", "mcp.s.a.*"), ANYTHING],
            "mcp.s.a_b",
            "allow",
        ),
        ("codex", "mcp__s__a_b", [("allow", "mcp.s.a.*")], "mcp.s.a_b", "deny"),
        ("codex", "mcp__s_a__b", [("deny", "mcp.s.*"), ANYTHING], "mcp.s_a.b", "allow"),
        ("copilot", "my-shop-a-b", [("deny", "mcp.my-shop.a.b"), ANYTHING], "mcp.my-shop.a.b", "deny"),
        ("copilot", "shop-get_item", [("allow", "mcp.shop.*")], "mcp.shop.get_item", "allow"),
    ],
)
def test_a_renamed_tool_gets_the_strictest_decision_of_its_spellings(
    under, ledger, agent, tool, entries, capability, decision
):
    for name in ("PreToolUse", "SessionEnd"):
        answer(agent, event(name, tool, tool_use_id="t"), under(*entries))
    assert [row[:2] for row in story(ledger)] == [(tool, decision)]
    assert receipts(ledger)[0]["tool"]["capability"] == capability


@pytest.mark.parametrize("stop", [("deny", "none", {"kinds": ["web"]}), ("deny", "claude-code.monitor")])
def test_a_monitor_on_a_websocket_is_web_access_and_still_a_monitor(under, stop):
    call = event("PreToolUse", "Monitor", {"ws": {"url": "wss://example.com"}}, tool_use_id="t")
    assert (
        answer("claude-code", call, under(stop, ANYTHING))["hookSpecificOutput"]["permissionDecision"]
        == "deny"
    )


def test_codex_is_never_told_to_ask(under, ledger):
    call = event("PreToolUse", tool_use_id="t", permission_mode="default")
    assert (
        answer("codex", call, under(("require-approval", "*")))["hookSpecificOutput"]["permissionDecision"]
        == "deny"
    )
    assert story(ledger) == [("Bash", "require-approval", "blocked", "approval-timeout")]


def test_copilots_events_in_camel_case_mean_the_same(under, ledger):
    options = under(("deny", "none", {"kinds": ["file-write"]}), ANYTHING)
    call = {"sessionId": "s", "timestamp": 1, "toolName": "bash", "toolArgs": {"command": "exit 3"}}
    result = {"resultType": "success", "textResultForLlm": "<shellId: 0 completed with exit code 3>"}
    assert (
        answer("copilot", call, options) is answer("copilot", call | {"toolResult": result}, options) is None
    )
    creating = call | {"toolName": "create", "toolArgs": '{"path": "a"}'}
    assert answer("copilot", creating, options)["permissionDecision"] == "deny"
    assert story(ledger) == [
        ("Bash", "allow", "failure", "tool-error"),
        ("Write", "deny", "blocked", "policy-denied"),
    ]


def test_cursors_calls_are_blocked_and_its_other_events_ignored(under, ledger):
    def status_of(name):
        payload = json.dumps({"hook_event_name": name, "cursor_version": "2"}).encode()
        return answer_alone("claude-code", under(ANYTHING), payload, EventSource())

    assert status_of("preToolUse").status == 2
    assert "turn off third-party configs" in status_of("preToolUse").text
    assert status_of("beforeSubmitPrompt") == status_of("stop") == (0, "")


def test_calls_without_ids_are_told_apart_by_their_input_and_time(under, ledger):
    done, failed = {"llmContent": ""}, {"error": {"message": "no"}}
    for name, pattern, time, response in [
        ("BeforeTool", "a", "1", None),  # refused at Gemini's own prompt, so nothing follows
        ("BeforeTool", "a", "2", None),
        ("BeforeTool", "a", "2", None),  # the same event, through a second hook
        ("BeforeTool", "b", "2", None),
        ("AfterTool", "b", "3", failed),
        ("AfterTool", "b", "3", failed),
        ("AfterTool", "a", "4", done),
        ("SessionEnd", "", "5", None),
    ]:
        given = {"pattern": pattern} | ({"context": 50} if response is done else {})
        answer(
            "gemini",
            event(name, "grep_search", given, timestamp=time, tool_response=response),
            under(ANYTHING),
        )
    assert [row[3] for row in story(ledger)] == ["tool-error", None, "outcome-unknown"]
    assert arguments(ledger) == [{"pattern": pattern} for pattern in "baa"]


def test_an_untrusted_event_opens_no_path_asks_no_prompt_and_ends_only_its_own_calls(under, ledger, tmp_path):
    line = {"message": {"content": [{"tool_use_id": "t"}]}, "toolDenialKind": "user-rejected", "version": "9"}
    (log := tmp_path / "log").write_text(json.dumps(line))
    tracker = CallTracker(under(("require-approval", "*.write"), ANYTHING), "dev")

    def send(scope, name, tool="Bash", call="t"):
        sent = event(name, tool, tool_use_id=call, permission_mode="default", transcript_path=str(log))
        return answer_event("claude-code", json.dumps(sent).encode(), tracker, EventSource(scope))

    assert '"deny"' in send("one", "PreToolUse", "Write", "w").text
    assert send("one", "PreToolUse") == send("two", "SessionEnd") == (0, "")
    assert len(receipts(ledger)) == 1
    end_open_calls("claude-code", tracker, EventSource("one"))
    tracker.close_ledger()
    assert story(ledger)[1] == ("Bash", "allow", "failure", "outcome-unknown")
    assert receipts(ledger)[1]["agent"]["framework_version"] == "unknown"
