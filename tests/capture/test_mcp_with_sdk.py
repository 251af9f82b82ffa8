"""The real `mcp` client talks to a real server through the proxy."""

import asyncio
import os
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

from tests.capture.evidence import arguments, receipts, story, waiting, write_policies
from tests.runtime.approvers import approve_waiting


async def confirm(context, params):
    return ElicitResult(action="accept", content={"confirm": True})


@pytest.mark.parametrize(("mode", "revision"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_a_whole_session(tmp_path, mode, revision):
    ledger = tmp_path / "ledger"
    policies = write_policies(
        tmp_path,
        ("deny", "mcp.store.clear"),
        ("require-approval", "mcp.store.delete_item"),
        ("allow", "mcp.store.*"),
    )
    proxy = ["-m", "agentboundary", "mcp", "--name", "store", "--policies", policies, "--ledger", ledger]
    proxy += ["--", sys.executable, Path(__file__).with_name("store_server.py")]
    target = StdioServerParameters(command=sys.executable, args=list(map(str, proxy)), env=dict(os.environ))

    async def session():
        async with Client(target, mode=mode, elicitation_callback=confirm) as client:
            assert client.protocol_version == revision
            assert len((await client.list_tools()).tools) == 4

            denied = await client.call_tool("clear")
            assert denied.is_error
            assert "policy p0 version 1 says deny" in denied.content[0].text

            deletion = asyncio.create_task(client.call_tool("delete_item", {"key": "a"}))
            [request] = await asyncio.to_thread(waiting)
            assert (await client.call_tool("get_item", {"key": "a"})).content[0].text == "apple"
            approve_waiting(request, "user:lead")
            assert (await deletion).content[0].text == "apple"

            assert (await client.call_tool("get_item", {"key": "a"})).is_error
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(client.call_tool("slow"), 0.3)

    asyncio.run(session())
    assert story(ledger) == [
        ("clear", "deny", "blocked", "policy-denied"),
        ("get_item", "allow", "success", None),
        ("delete_item", "require-approval", "success", None),
        ("get_item", "allow", "failure", "tool-error"),
        ("slow", "allow", "failure", "outcome-unknown"),
    ]
    deletion = receipts(ledger)[2]
    assert deletion["approval"]["approver"] == {"id": "user:lead"}
    assert deletion["tool"] == {
        "name": "delete_item",
        "capability": "mcp.store.delete_item",
        "version": "1.0",
    }
    assert deletion["agent"]["framework"] == "mcp"
    assert deletion["provenance"]["agent.model"] == "synthesized"
    assert arguments(ledger)[2] == {"key": "a"}
