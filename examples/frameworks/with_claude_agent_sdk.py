"""An agent of the Claude Agent SDK pauses for the approval of a large refund. It needs ANTHROPIC_API_KEY."""

import asyncio
from pathlib import Path

from claude_agent_sdk import ClaudeAgentOptions, ResultMessage, create_sdk_mcp_server, query, tool

from agentboundary import Boundary
from agentboundary.integrations.claude_agent_sdk import guard, waiting_for


@tool("refund", "Refunds a charge.", {"charge": str, "amount": int})
async def refund(arguments):
    return {"content": [{"type": "text", "text": f"Refunded {arguments['amount']}."}]}


async def run(prompt, options):
    messages = [message async for message in query(prompt=prompt, options=options)]
    return next(message for message in reversed(messages) if isinstance(message, ResultMessage))


async def no_prompt():
    return
    yield


servers = {"shop": create_sdk_mcp_server("shop", tools=[refund])}

with Boundary("evidence", policies=Path(__file__).with_name("policies.yaml")) as boundary:
    options = guard(ClaudeAgentOptions(mcp_servers=servers, allowed_tools=["mcp__shop__refund"]), boundary)

    result = asyncio.run(run("Refund 900 of the charge ch_1.", options))
    if result.deferred_tool_use:
        for waiting in waiting_for(boundary, result.session_id):
            boundary.answer(waiting.key, waiting.request.approve("user:alice"))
        options.resume = result.session_id
        result = asyncio.run(run(no_prompt(), options))
    print(result.result)
