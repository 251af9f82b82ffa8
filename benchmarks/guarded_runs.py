"""Run by `sweep` with the frameworks on its path. Prints the processor time of a tool call, bare and guarded."""

import asyncio
import json
import time
from functools import partial
from uuid import uuid4

from agentboundary import Boundary

CALLS = 100
ARGUMENTS = {"charge": "ch_1", "amount": 5}
POLICIES = [
    {"name": "refunds", "version": "1", "rule": "allow", "capabilities": ["tool.refund", "mcp.shop.*"]}
]


def refund(charge: str, amount: int) -> str:
    """Refunds a charge."""
    return f"Refunded {amount} of {charge}."


def with_langchain(boundary):
    from langchain.agents import create_agent
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage

    from agentboundary.integrations.langchain import guard

    class FakeModel(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    calls = [{"name": "refund", "args": ARGUMENTS, "id": uuid4().hex} for _ in range(CALLS)]
    agent = create_agent(FakeModel(messages=iter([AIMessage("", tool_calls=calls), "Done."])), [refund])
    return partial((guard(agent, boundary) if boundary else agent).invoke, {"messages": ["Refund."]})


def with_openai_agents(boundary):
    from agents import Agent, Runner, function_tool
    from agents.testing import ScriptedModel, assistant_message, function_call

    from agentboundary.integrations.openai_agents import guard

    calls = [function_call("refund", ARGUMENTS, call_id=uuid4().hex) for _ in range(CALLS)]
    model = ScriptedModel([calls, [assistant_message("Done.")]])
    agent = Agent(name="Support", model=model, tools=[function_tool(refund)])
    return partial(Runner.run_sync, guard(agent, boundary) if boundary else agent, "Refund.")


def with_pydantic_ai(boundary):
    from pydantic_ai import Agent
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    from agentboundary.integrations.pydantic_ai import guard

    replies = iter([[ToolCallPart("refund", ARGUMENTS) for _ in range(CALLS)], [TextPart("Done.")]])
    model = FunctionModel(lambda messages, info: ModelResponse(next(replies)))
    agent = Agent(model, tools=[refund], capabilities=[guard(boundary)] if boundary else [])
    return partial(agent.run_sync, "Refund.")


def with_fastmcp(boundary):
    from fastmcp import Client, FastMCP

    from agentboundary.integrations.fastmcp import guard

    server = guard(FastMCP("shop"), boundary) if boundary else FastMCP("shop")
    server.tool(refund)

    async def run():
        async with Client(server) as client:
            await asyncio.gather(*(client.call_tool("refund", ARGUMENTS) for _ in range(CALLS)))

    return lambda: asyncio.run(run())


def seconds_a_call(run):
    start = time.process_time()
    run()
    return (time.process_time() - start) / CALLS


def main():
    times = {}
    for name, prepare in {
        "LangChain": with_langchain,
        "the OpenAI Agents SDK": with_openai_agents,
        "Pydantic AI": with_pydantic_ai,
        "FastMCP": with_fastmcp,
    }.items():
        with Boundary(name, POLICIES) as boundary:
            turns = [[seconds_a_call(prepare(one)) for one in (None, boundary)] for _ in range(3)]
            assert boundary.ledger.size == 3 * CALLS
        times[name] = list(map(min, zip(*turns, strict=True)))
    print(json.dumps(times))


if __name__ == "__main__":
    main()
