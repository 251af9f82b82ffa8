"""The MCP proxy and agents' hooks, on a recorder."""

import asyncio
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest
from mcp import Client, StdioServerParameters

from agentboundary import Boundary, verify
from agentboundary.server.config import HookSettings
from agentboundary.server.recorder import hooks
from agentboundary.server.recorder.approvals import waiting_for
from agentboundary.server.recorder.metrics import Metrics
from tests.server.recorder.support import CLIENTS, Recorder
from tests.server.support import wait_until

POLICIES = """
policies:
  - {name: never, version: "1", rule: deny, capabilities: [mcp.store.clear]}
  - {name: asks, version: "1", rule: require-approval, capabilities: [mcp.store.get_item], when: arguments.key == 'b'}
  - {name: rest, version: "1", rule: allow, capabilities: ["mcp.store.*"]}
"""


@pytest.fixture
def recorder():
    with Recorder(policies=POLICIES, hooks={"private": ["key"]}) as running:
        yield running
        running.verified()


def story(recorder):
    return [
        (
            one["tool"]["name"],
            one["policy"]["decision"],
            one["execution"]["status"],
            one["execution"].get("error_code"),
        )
        for one in recorder.receipts()
    ]


def test_a_real_mcp_session(recorder):
    proxy = ["-m", "agentboundary", "mcp", "--name", "store", "--recorder", recorder.url, "--"]
    proxy += ["sh", "-c", 'test -z "$AGENTBOUNDARY_TOKEN" && exec "$@"', "-", sys.executable]
    proxy.append(str(Path(__file__).parents[2] / "capture" / "store_server.py"))
    environment = os.environ | {"AGENTBOUNDARY_TOKEN": CLIENTS["agent:other"]}

    async def session():
        async with Client(
            StdioServerParameters(command=sys.executable, args=proxy, env=environment)
        ) as client:
            assert "policy never version 1 says deny" in (await client.call_tool("clear")).content[0].text
            held = asyncio.create_task(client.call_tool("get_item", {"key": "b"}))
            [request] = await asyncio.to_thread(wait_until, recorder.approvals().waiting)
            assert (await client.call_tool("get_item", {"key": "a"})).content[0].text == "apple"
            recorder.approve(request["id"])
            assert (await held).content[0].text == "banana"
            dropped = asyncio.create_task(client.call_tool("get_item", {"key": "b"}))
            await asyncio.to_thread(wait_until, recorder.approvals().waiting)
            dropped.cancel()
            await asyncio.to_thread(wait_until, lambda: len(recorder.receipts()) == 4)

    asyncio.run(session())
    assert story(recorder) == [
        ("clear", "deny", "blocked", "policy-denied"),
        ("get_item", "allow", "success", None),
        ("get_item", "require-approval", "success", None),
        ("get_item", "require-approval", "blocked", "cancelled"),
    ]
    assert {receipt["actor"]["id"] for receipt in recorder.receipts()} == {"agent:other"}


def test_the_recorder_judges_resources_and_prompts():
    secret = '  - {name: secret, version: "1", rule: deny, capabilities: ["mcp-resource.*"]}\n'
    secret += '  - {name: prompts, version: "1", rule: allow, capabilities: ["mcp-prompt.*"]}\n'
    read = {"jsonrpc": "2.0", "id": 1, "method": "resources/read", "params": {"uri": "file:///secret"}}
    prompt = {"jsonrpc": "2.0", "id": 2, "method": "prompts/get", "params": {"name": "review"}}
    with Recorder(policies=POLICIES + secret) as recorder:
        done = subprocess.run(
            [sys.executable, "-m", "agentboundary", "mcp", "--recorder", recorder.url, "--", "head", "-1"],
            input=f"{json.dumps(read)}\n{json.dumps(prompt)}\n",
            env=os.environ | {"AGENTBOUNDARY_TOKEN": CLIENTS["agent:other"]},
            capture_output=True,
            text=True,
        )
        refusal, passed = map(json.loads, done.stdout.splitlines()[:2])
        assert (refusal["error"]["code"], passed) == (1403, prompt)
        assert story(recorder) == [
            ("resources/read", "deny", "blocked", "policy-denied"),
            ("review", "allow", "failure", "outcome-unknown"),
        ]


def event(name, call, tool="get_item", key="a"):
    members = {"hook_event_name": name, "session_id": "s", "tool_use_id": call, "permission_mode": "default"}
    return json.dumps(
        members | {"tool_name": f"mcp__store__{tool}", "tool_input": {"key": key}, "tool_response": {}}
    )


def test_hook_events(recorder):
    def send(*details, owner="agent:other", **more):
        with recorder.http(CLIENTS[owner]) as http:
            return http.post("/v1/hooks/claude-code", content=event(*details, **more))

    hook = [sys.executable, "-m", "agentboundary", "hook", "claude-code", "--recorder", recorder.url]
    options = {"env": os.environ | {"AGENTBOUNDARY_TOKEN": CLIENTS["agent:other"]}, "text": True}

    assert send("PreToolUse", "1", key="canary").text == ""
    denied = json.loads(subprocess.check_output(hook, input=event("PreToolUse", "2", "clear"), **options))
    assert denied["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert send("SessionEnd", "", owner="service:shop").status_code == 200  # that session is another's
    recorder.kill()
    recorder.start()
    assert send("PostToolUse", "1", key="canary").text == ""
    assert send("Unheard", "1").status_code == 422

    with ThreadPoolExecutor() as threads:  # the agent's own prompt does not count as an approval
        held = threads.submit(send, "PreToolUse", "3", key="b")
        [request] = wait_until(recorder.approvals().waiting)
        recorder.approve(request["id"])
        assert held.result().text == ""
    send("PostToolUse", "3", key="b")
    with subprocess.Popen(hook, stdin=subprocess.PIPE, **options) as waiting:
        waiting.stdin.write(event("PreToolUse", "4", key="b"))
        waiting.stdin.close()
        wait_until(recorder.approvals().waiting)
        waiting.kill()
    wait_until(lambda: len(recorder.receipts()) == 4)

    assert [row[1:] for row in story(recorder)] == [
        ("deny", "blocked", "policy-denied"),
        ("allow", "success", None),
        ("require-approval", "success", None),
        ("require-approval", "blocked", "cancelled"),
    ]
    assert {receipt["actor"]["id"] for receipt in recorder.receipts()} == {"agent:other"}
    stored = json.loads((recorder.ledger / "arguments.jsonl").read_text().splitlines()[1])
    assert (list(stored["openings"].values()), "canary" in str(stored["arguments"])) == (["canary"], False)


def test_a_report_that_a_denied_call_ran_is_kept_and_raises_the_alarm(tmp_path):
    with Recorder(policies=POLICIES) as recorder, recorder.http(CLIENTS["agent:other"]) as http:
        assert recorder.metrics()["agentboundary_breaches_total"] == 0
        assert (
            "ran, although"
            in http.post("/v1/hooks/claude-code", content=event("PostToolUse", "1", "clear")).text
        )
        assert recorder.metrics()["agentboundary_breaches_total"] == 1
        assert "since agent:other reports: mcp__store__clear ran" in recorder.log

        report, [receipt] = verify(recorder.ledger, keys=[recorder.key]), recorder.receipts()
        assert (report.verdict, receipt["actor"]["id"]) == ("failed", "agent:other")
        names = "code", "receipt_id", "message"
        given = {"receipt_hash": receipt["receipt_hash"], "reason": "Looked into."}
        accepted = [{name: getattr(one, name) for name in names} | given for one in report.findings]
        (trust := tmp_path / "trust.yaml").write_text(
            json.dumps({"keys": [{"key": recorder.key, "owner": "Us"}], "accepted": accepted})
        )
        assert verify(recorder.ledger, trust=trust).verdict == "verified"


def test_one_tokens_waiting_hooks_leave_room_for_others(tmp_path, monkeypatch):
    monkeypatch.setattr(hooks, "MAX_WAITING_HOOKS", 4)
    (policies := tmp_path / "policies.yaml").write_text(POLICIES)
    with Boundary(tmp_path / "ledger", policies) as boundary, ThreadPoolExecutor(4) as threads:
        service = hooks.HookService(boundary, HookSettings(), Metrics())

        def ask(owner, call):
            return service.answer(owner, "claude-code", event("PreToolUse", call, key="b").encode(), Event())

        try:
            for count, owner in enumerate(["agent:a", "agent:a", "agent:b"], 1):
                threads.submit(ask, owner, str(count))
                wait_until(lambda count=count: len(waiting_for(boundary, "user:alice")) == count)
                if count == 2:
                    assert "deny" in threads.submit(ask, owner, "further").result(60).text
        finally:
            service.close()
