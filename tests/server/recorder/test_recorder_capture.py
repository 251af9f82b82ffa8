"""The MCP proxy and agents' hooks, on a recorder."""

import asyncio
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from mcp import Client, StdioServerParameters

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


def test_hook_events(recorder, cli):
    def send(name, call, tool="get_item", key="a", owner="agent:other", **options):
        event = {
            "hook_event_name": name,
            "session_id": "s",
            "tool_use_id": call,
            "permission_mode": "default",
        }
        event |= {"tool_name": f"mcp__store__{tool}", "tool_input": {"key": key}, "tool_response": {}}
        if options.pop("through_command", False):
            token = {"AGENTBOUNDARY_TOKEN": CLIENTS[owner]}
            words = "hook", "claude-code", "--recorder", recorder.url
            return cli(*words, input=json.dumps(event), env=os.environ | token)
        with recorder.http(CLIENTS[owner]) as http:
            return http.post("/v1/hooks/claude-code", json=event, **options)

    assert send("PreToolUse", "1", key="canary").text == ""
    denied = json.loads(send("PreToolUse", "2", "clear", through_command=True).stdout)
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
    with pytest.raises(httpx.ReadTimeout):
        send("PreToolUse", "4", key="b", timeout=0.5)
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
