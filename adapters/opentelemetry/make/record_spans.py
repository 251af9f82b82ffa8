"""Runs a real framework with a scripted model, and saves its spans.

    python record_spans.py FRAMEWORK FOLDER

For each service it writes OTLP/JSON, OTLP protobuf and the SDK's console dump. ../samples.yaml names the packages.
"""

import asyncio
import json
import os
import re
import sys
from pathlib import Path

from google.protobuf.json_format import MessageToJson
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

os.environ.update(
    LANGSMITH_TRACING="false",
    PYDANTIC_AI_NO_BANNER="1",
    TRACELOOP_TELEMETRY="false",
)
TURNS = [[("lookup", {"order": "o_1"}), ("crash", {"order": "o_2"})]]


def lookup(order: str) -> dict:
    """Finds an order."""
    return {"order": order, "state": "paid"}


def crash(order: str) -> dict:
    """Fails."""
    raise ValueError(f"no such order: {order}")


def refund(amount: int) -> dict:
    """Pays money back."""
    return {"refunded": amount}


def numbered(turns):
    """Yields each turn as a list of call id, tool and arguments."""
    for number, turn in enumerate(turns):
        yield [(f"call_{number}_{place}", *call) for place, call in enumerate(turn)]


def pydantic_ai(turns=TURNS, **options):
    from pydantic_ai import Agent, ModelRetry
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    script = numbered(turns)

    def scripted(messages, info):
        calls = [ToolCallPart(name, arguments, key) for key, name, arguments in next(script, [])]
        return ModelResponse(calls or [TextPart("Done.")])

    def crash(order: str) -> dict:
        raise ModelRetry(f"no such order: {order}")

    Agent.instrument_all()
    Agent(FunctionModel(scripted), name="billing", **(options or {"tools": [lookup, crash]})).run_sync("Go.")


def mcp_client():
    """An agent whose tools call a server in another process, which saves its own spans."""
    from mcp import Client, StdioServerParameters
    from pydantic_ai import ModelRetry

    async def call(tools, order):
        arguments = [__file__, "mcp-server", sys.argv[2]]
        async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:
            return [await client.call_tool(tool, {"order": order}) for tool in tools]

    async def lookup(order: str) -> str:
        found, failed = await call(["lookup", "crash"], order)
        if not failed.is_error:
            raise ModelRetry("it should have failed")
        return found.content[0].text

    pydantic_ai([TURNS[0][:1]], tools=[lookup])


def mcp_server():
    from mcp.server.mcpserver import MCPServer

    server = MCPServer("orders", log_level="CRITICAL")
    server.tool()(lookup)
    server.tool()(crash)
    server.run()


def google_adk():
    from google.adk.agents import Agent
    from google.adk.models import BaseLlm, LlmResponse
    from google.adk.runners import InMemoryRunner
    from google.adk.tools import FunctionTool
    from google.genai import types

    script = numbered([*TURNS, [("refund", {"amount": 20})]])

    class Scripted(BaseLlm):
        async def generate_content_async(self, request, stream=False):
            calls = [types.FunctionCall(id=key, name=name, args=args) for key, name, args in next(script, [])]
            parts = [types.Part(function_call=call) for call in calls] or [types.Part(text="Done.")]
            yield LlmResponse(content=types.Content(role="model", parts=parts))

    def crash(order: str) -> dict:
        """Replies as an MCP server does."""
        return {"content": [{"type": "text", "text": "no such order"}], "isError": True}

    async def run():
        tools = [lookup, crash, FunctionTool(refund, require_confirmation=True)]
        runner = InMemoryRunner(Agent(name="billing", model=Scripted(model="demo-model"), tools=tools))
        session = await runner.session_service.create_session(app_name=runner.app_name, user_id="u")

        async def say(part):
            message = types.Content(role="user", parts=[part])
            events = runner.run_async(user_id="u", session_id=session.id, new_message=message)
            return [call async for event in events for call in event.get_function_calls()]

        question = (await say(types.Part(text="Go.")))[-1]
        answer = types.FunctionResponse(id=question.id, name=question.name, response={"confirmed": False})
        await say(types.Part(function_response=answer))

    asyncio.run(run())


def strands():
    from strands import Agent, ToolContext, tool
    from strands.models import Model

    script = numbered([*TURNS, [("refund", {"amount": 20})], [("refund", {"amount": 900})]])

    class Scripted(Model):
        update_config = structured_output = None

        def get_config(self):
            return {"model_id": "demo-model"}

        async def stream(self, *arguments, **options):
            yield {"messageStart": {"role": "assistant"}}
            for key, name, args in (calls := next(script, [])):
                yield {"contentBlockStart": {"start": {"toolUse": {"toolUseId": key, "name": name}}}}
                yield {"contentBlockDelta": {"delta": {"toolUse": {"input": json.dumps(args)}}}}
                yield {"contentBlockStop": {}}
            yield {"messageStop": {"stopReason": "tool_use" if calls else "end_turn"}}

    @tool(context=True)
    def refund(amount: int, tool_context: ToolContext) -> str:
        """Asks a person, and pays money back."""
        return tool_context.interrupt("approve")

    tools = [tool(lookup), tool(crash), refund]
    agent = Agent(Scripted(), tools=tools, name="billing", callback_handler=None)
    [question] = agent("Go.").interrupts
    agent([{"interruptResponse": {"interruptId": question.id, "response": "yes"}}])


def langchain():
    from langchain.agents import create_agent
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.tools import ToolException, tool
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import interrupt

    class Scripted(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    @tool
    def crash(order: str) -> dict:
        """Fails, and tells the model so."""
        raise ToolException(f"no such order: {order}")

    def refund(amount: int) -> str:
        """Asks a person, and pays money back."""
        return interrupt("approve")

    crash.handle_tool_error = True
    replies = [
        AIMessage("", tool_calls=[{"id": key, "name": name, "args": args} for key, name, args in turn])
        for turn in numbered([*TURNS, [("refund", {"amount": 20})]])
    ]
    tools, model = [lookup, crash, refund], Scripted(messages=iter(replies))
    agent = create_agent(model, tools, name="billing", checkpointer=InMemorySaver())
    agent.invoke({"messages": "Go."}, {"configurable": {"thread_id": "t"}})


def openinference():
    from openinference.instrumentation.langchain import LangChainInstrumentor

    LangChainInstrumentor().instrument()
    langchain()


def openllmetry():
    from opentelemetry.instrumentation.langchain import LangchainInstrumentor

    LangchainInstrumentor().instrument()
    langchain()


def save(spans, stem):
    for span in spans:  # a traceback names the folders of the machine that made it
        for event in span.events:
            event._attributes = {k: v for k, v in event.attributes.items() if k != "exception.stacktrace"}
        if span.status.description:
            span.status._description = re.split(r"\s*Traceback", span.status.description)[0]
    try:
        from opentelemetry.exporter.otlp.json.file import FileSpanExporter

        with open(f"{stem}.otlp.jsonl", "w") as file:
            FileSpanExporter(stream=file).export(spans)
    except ImportError:  # it does not work with the older packages; this way writes ids in base64
        Path(f"{stem}.otlp.jsonl").write_text(MessageToJson(encode_spans(spans), indent=None) + "\n")
    Path(f"{stem}.pb").write_bytes(encode_spans(spans).SerializeToString())
    Path(f"{stem}.console.json").write_text("".join(span.to_json() + "\n" for span in spans))


if __name__ == "__main__":
    name, exporter = sys.argv[1], InMemorySpanExporter()
    provider = TracerProvider(resource=Resource({"service.name": name}))
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    trace.set_tracer_provider(provider)
    globals()[name.replace("-", "_")]()
    save(exporter.get_finished_spans(), Path(sys.argv[2], name))
