"""A FastMCP server holds back a large refund until it is approved, and the client makes the call again."""

import asyncio
from pathlib import Path

from fastmcp import Client, FastMCP

from agentboundary import Boundary
from agentboundary.integrations.fastmcp import guard

with Boundary("evidence", policies=Path(__file__).with_name("policies.yaml")) as boundary:
    server = guard(FastMCP("shop"), boundary)

    @server.tool
    def refund(charge: str, amount: int) -> str:
        """Refunds a charge."""
        return f"Refunded {amount} of {charge}."

    async def call():
        async with Client(server) as client:
            result = await client.call_tool("refund", {"charge": "ch_1", "amount": 900}, raise_on_error=False)
            print(result.content[0].text)

    asyncio.run(call())
    for waiting in boundary.waiting():
        boundary.answer(waiting.key, waiting.request.approve("user:alice"))
    asyncio.run(call())
