"""The session logs of Claude Code, Codex and Gemini CLI."""

import json
import os
import time

import pytest

from adapters.record_sessions import script
from agentboundary import verify
from agentboundary.errors import InputError
from tests.adapters.support import Imported, records, sample
from tests.capture.test_real_agents import ADMIN_DELETE, add_store
from tests.real_agents import Stage, shell
from tests.scripted_model import Call

AGENTS = ["claude-code", "codex", "gemini"]
SUCCESS, FAILURE, UNKNOWN = ("success", None), ("failure", None), ("failure", "outcome-unknown")
DENIED, REFUSED = ("blocked", "policy-denied"), ("blocked", "approval-refused")
INVALID = ("blocked", "invalid-input")
POLICIES = """\
policies:
  - {name: no-rm, version: 1, rule: deny, kinds: [shell], when: "command.startsWith('rm ')"}
  - {name: rest, version: 1, rule: allow, capabilities: ["*"]}
"""


def endings(result):
    return [call[2:4] for call in result.calls]


def session(agent):
    return records(sample(agent, "session.jsonl"))


@pytest.mark.parametrize("agent", AGENTS)
def test_a_real_agents_own_logs_are_found_and_add_only_what_its_hook_missed(agent, tmp_path):
    (policies := tmp_path / "policies.yaml").write_text(POLICIES)
    with Stage(tmp_path, agent) as stage:
        calls = script(agent, stage.project)
        calls += [shell(agent, "cat notes")]  # equal calls are two calls
        calls += [Call(ADMIN_DELETE[agent])]
        add_store(stage)
        if agent == "gemini":
            calls += [Call("read_file", {"file_path": "notes"}), Call("grep_search", {"pattern": "one"})]
        stage.play(calls)
        hook = ["hook", agent, "--install", "--policies", policies, "--ledger", tmp_path / "hooked"]
        assert stage.run(["agentboundary", *hook]).returncode == 0
        stage.run_agent()
        for ledger in ("alone", "hooked", "hooked"):
            done = stage.run(["agentboundary", "import", "--from", agent, "--ledger", tmp_path / ledger])
            assert done.returncode == 0, done.stdout + done.stderr
    background = UNKNOWN if agent == "gemini" else FAILURE
    expected = [SUCCESS, SUCCESS, FAILURE, DENIED, INVALID, background] + [SUCCESS] * (len(calls) - 7)
    expected += [DENIED if agent == "codex" else SUCCESS]  # it asks before an MCP call, and nobody is there
    assert sorted(endings(Imported(None, tmp_path / "alone")), key=str) == sorted(expected, key=str)
    report = verify(tmp_path / "hooked")
    assert (report.verdict, report.receipts) == ("verified", len(calls))


@pytest.mark.parametrize("agent", AGENTS)
def test_a_log_imported_after_every_line_gives_the_receipts_of_the_whole(load, agent):
    log = session(agent)
    for size in range(3, len(log) + 1):
        grown = load(agent, log[:size], ledger="grown")
    assert grown.receipts == load(agent, log).receipts


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_background_command_is_pending_until_its_session_has_long_been_silent(load, tmp_path, agent):
    log = tmp_path / "session.jsonl"
    lines = [json.dumps(line) for line in session(agent)]
    log.write_text(
        "\n".join(line for line in lines if "exit code 3" not in line and '"exit_code": 3' not in line)
    )
    fresh = load(agent, log, ledger="ledger")
    assert (len(fresh.calls), fresh.summary.pending_calls) == (6, 1)
    os.utime(log, (0, time.time() - 8 * 86_400))
    assert endings(load(agent, log, ledger="ledger"))[6:] == [UNKNOWN]


def claude_call(number, words, is_error=True, tool="Bash", **members):
    line = {"sessionId": "s", "timestamp": "2026-09-01T10:00:00Z"}
    use = {"type": "tool_use", "id": f"c{number}", "name": tool, "input": {}}
    result = {"type": "tool_result", "tool_use_id": f"c{number}", "content": words, "is_error": is_error}
    return [
        line | {"type": "assistant", "message": {"id": f"m{number}", "content": [use]}},
        line | {"type": "user", "message": {"content": [result]}, **members},
    ]


@pytest.mark.parametrize(
    ("words", "ending"),
    [
        ("PreToolUse:Bash hook error: [/opt/guard]: not here", DENIED),
        ([{"type": "text", "text": "This command requires approval"}], DENIED),
        ("<tool_use_error>Blocked: wait another way</tool_use_error>", DENIED),
        ("<tool_use_error>InputValidationError: a member is missing</tool_use_error>", INVALID),
        ("[Request interrupted by user for tool use]", UNKNOWN),
        ("Exit code 1\nThis command requires approval", FAILURE),
    ],
)
def test_claude_code_calls_that_were_stopped_with_no_decision_on_the_line(load, words, ending):
    result = load("claude-code", claude_call(1, words) + claude_call(2, words, tool="mcp__shop__pay"))
    assert endings(result) == [ending, FAILURE if ending == FAILURE else UNKNOWN]
    assert (result.receipts[0]["provenance"]["execution.status"] == "observed") == (ending == FAILURE)


def test_claude_code_work_that_is_not_over_is_no_success(load):
    log = [
        *claude_call(1, "Command running in background with ID: b1. Output is", False),
        *claude_call(2, "", False, toolUseResult={"interrupted": True}),
        *claude_call(3, "Workflow launched", False, "Workflow"),
    ]
    assert (endings(result := load("claude-code", log)), result.summary.pending_calls) == ([UNKNOWN], 2)
    news = "<task-notification>\n<task-id>b1</task-id>\n<status>completed</status>"
    log += [{"type": "user", "sessionId": "s", "message": {"content": news}}]
    log += [{"type": "system", "session_id": "s", "subtype": "task_notification", "tool_use_id": "c3"}]
    assert endings(load("claude-code", log)) == [UNKNOWN, SUCCESS, UNKNOWN]


def test_claude_code_tools_that_the_api_ran(load):
    use, _ = claude_call(1, "", tool="web_search")
    error = {"type": "web_search_tool_result_error"}
    use["message"]["content"][0]["type"] = "server_tool_use"
    use["message"]["content"] += [{"type": "web_search_tool_result", "tool_use_id": "c1", "content": error}]
    assert endings(load("claude-code", [use])) == [FAILURE]


def test_whole_records_that_share_a_line_are_read_and_parts_of_a_stub_are_not(load):
    a, b, c, d = ([json.dumps(line).encode() for line in claude_call(n, "ok", False)] for n in range(4))
    lines = [a[0] + a[1], b'{"type":"note","te' + b[0], b[1], b"\0" * 40 + c[0], c[1], b'{"input":' + d[0]]
    result = load("claude-code", b"\n".join(lines))
    assert (endings(result), result.summary.pending_calls) == ([SUCCESS] * 3, 0)
    assert result.problems == [("rejected", 2), ("rejected", 4), ("rejected", 6)]


def codex_log(*payloads):
    kinds = ("event_msg" if p["type"].endswith(("_end", "_completed")) else "response_item" for p in payloads)
    lines = [
        {"timestamp": "2026-09-01T10:00:00Z", "type": k, "payload": p}
        for k, p in zip(kinds, payloads, strict=True)
    ]
    return session("codex")[:1] + lines


def codex_call(call_id, output, name="exec_command", **arguments):
    return (
        {"type": "function_call", "call_id": call_id, "name": name, "arguments": json.dumps(arguments)},
        {"type": "function_call_output", "call_id": call_id, "output": output},
    )


@pytest.mark.parametrize(
    ("output", "ending"),
    [
        ("Command: ls\nChunk ID: 1\nWall time: 0 seconds\nProcess exited with code 2\nOutput:\n", FAILURE),
        ("Exit code: 0\nWall time: 0 seconds\nOutput:\nExit code: 1\n", SUCCESS),
        ('{"output":"","metadata":{"exit_code":1}}', FAILURE),
        ("exec command rejected by user", REFUSED),
        ("aborted by user after 2.0s", UNKNOWN),
        ("anything else", UNKNOWN),
    ],
)
def test_codex_outcomes_that_only_the_output_tells(load, output, ending):
    result = load("codex", codex_log(*codex_call("a", output), *codex_call("b", output, "mcp__shop__pay")))
    assert endings(result) == [ending, UNKNOWN]
    assert "observed" not in {receipt["provenance"]["execution.status"] for receipt in result.receipts}


def test_codex_polls_inner_calls_and_unknown_calls(load):
    report = "Wall time: 1 seconds\nProcess {}\nOutput:\n".format
    paid = {"type": "McpToolCall", "id": "d", "server": "shop", "tool": "pay", "arguments": {"cents": 1}}
    log = codex_log(
        *codex_call("a", report("running with session ID 7")),
        *codex_call("b", report("exited with code 1"), "write_stdin", session_id=7),
        {"type": "web_search_call", "status": "completed", "action": {"query": "x"}},
        {"type": "item_completed", "item": paid | {"status": "completed", "result": {"isError": True}}},
        {"type": "teleport_call", "call_id": "e"},
    )
    result = load("codex", log)
    assert [(call[0], call[2]) for call in result.calls] == [
        ("exec_command", "failure"),
        ("write_stdin", "success"),
        ("web_search", "success"),
        ("mcp__shop__pay", "failure"),
    ]
    assert (result.problems, result.summary.exit_status) == ([("not-understood", 8)], 3)


def test_a_codex_fork_repeats_no_call(load):
    log = session("codex")
    meta = {"id": "fork", "forked_from_id": log[0]["payload"]["id"]}
    assert len(load("codex", log, [log[0] | {"payload": meta}, *log]).calls) == 7


def test_a_gemini_session_as_one_document_and_calls_that_it_does_not_list(load):
    header, *log = session("gemini")
    messages = list({line["id"]: line for line in log if "id" in line}.values())
    document = json.dumps(header | {"messages": messages}, indent=2).encode()
    assert load("gemini", document).receipts == load("gemini", session("gemini")).receipts
    unlisted = load("gemini", [header, *(line for line in messages if "toolCalls" not in line)]).summary
    assert (unlisted.not_understood, unlisted.exit_status) == (7, 3)


def test_a_subagents_calls_in_progress_lines_count_once_and_its_own_file_wins(load):
    calls = claude_call(1, "ok", False) + claude_call(2, "Exit code 1")
    parent = [
        {"type": "progress", "sessionId": "s", "data": {"agentId": "a", "message": line}} for line in calls
    ]
    alone = load("claude-code", parent)
    assert (endings(alone), alone.receipts[0]["actor"]["id"]) == ([SUCCESS, FAILURE], "s/a")
    own = claude_call(1, "", False, toolUseResult={"interrupted": True})
    both = load("claude-code", parent, [line | {"agentId": "a"} for line in own])
    assert (endings(both), both.by_id.keys()) == ([UNKNOWN, FAILURE], alone.by_id.keys())
    assert (both.summary.known_calls, both.problems) == (0, [])


@pytest.mark.parametrize(
    "members",
    [
        {"type": "assistant", "message": {"parts": [{"functionCall": {"name": "read_file"}}]}},
        {"type": "function_call", "name": "read_file"},
        {"type": "tool_call", "toolName": "Shell"},
    ],
)
def test_the_calls_of_agents_that_imitate_claude_code_do_not_vanish(load, members):
    line = {"sessionId": "s", "timestamp": "2026-09-01T10:00:00Z", **members}
    with pytest.raises(InputError, match="not a log in a form that is read"):
        load(None, [line])
    assert load("claude-code", [*claude_call(1, "ok", False), line]).summary.exit_status == 3


def test_codex_forks_repeat_no_call_that_lacks_an_id_and_keep_their_own_actor(load):
    def meta(name, parent=None):
        return {"type": "session_meta", "payload": {"id": name, "forked_from_id": parent}}

    search = {"type": "web_search_call", "status": "completed", "action": {"query": "x"}}
    turn = {"type": "turn_context", "payload": {"turn_id": "0" * 32}}
    first = [meta("a"), turn, *codex_log(search, search, *codex_call("c1", "Plan updated"))[1:]]
    copied = [line | {"timestamp": "2026-09-02T10:00:00Z"} for line in first]
    fork = [meta("c", "b"), meta("b", "a"), *copied, *codex_log(*codex_call("c2", "Plan updated"))[1:]]
    assert [receipt["actor"]["id"] for receipt in load("codex", first, fork).receipts] == ["a", "a", "a", "c"]


def test_the_calls_in_the_output_of_codex_exec_are_not_understood(load):
    items = [{"id": "item_0", "type": "command_execution"}, {"id": "item_1", "type": "agent_message"}]
    log = [{"type": "thread.started", "thread_id": "t"}]
    summary = load(None, log + [{"type": "item.completed", "item": item} for item in items]).summary
    assert (summary.not_understood, summary.exit_status) == (1, 3)
    assert "codex exec --json" in summary.problems[0].reason


def gemini_message(number, status, **response):
    call = {"id": "call_0", "name": "run_shell_command", "args": {}, "status": status}
    call |= {
        "timestamp": f"2026-09-01T10:00:0{number}Z",
        "result": {"functionResponse": {"response": response}},
    }
    return {"id": f"m{number}", "type": "gemini", "toolCalls": [call]}


def test_gemini_calls_that_share_an_id_and_how_each_ended(load):
    report = "Command: ls\nOutput: a\nError: (none)\nExit Code: {}\nSignal: {}\nProcess Group PGID: 7".format
    log = [
        gemini_message(1, "success", output=report(0, 0)),
        gemini_message(2, "success", output=report(0, 9)),
        gemini_message(3, "success", output=report(2, 0)),
        gemini_message(4, "error", error="Tool result blocked: it holds a secret"),
    ]
    assert endings(load("gemini", session("gemini")[:1] + log + log)) == [SUCCESS, FAILURE, FAILURE, UNKNOWN]


@pytest.mark.parametrize(
    ("agent", "line"),
    [
        ("gemini", {"id": "m", "type": "gemini", "content": [{"functionCall": {"name": "teleport"}}]}),
        ("gemini", {"$patch": {"updates": [{"id": "m", "toolCalls": [{"id": "unlisted"}]}]}}),
        ("gemini", {"type": "tool_use", "tool_name": "teleport"}),
        ("codex", {"type": "event_msg", "payload": {"type": "exec_command_begin", "call_id": "alone"}}),
    ],
)
def test_a_call_that_is_only_mentioned_is_not_understood(load, agent, line):
    result = load(agent, log := [*session(agent), line])
    assert (len(result.calls), result.problems) == (7, [("not-understood", len(log))])
