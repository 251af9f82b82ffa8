"""Runs the real OpenAI Agents SDK with a scripted model, and prints what its tracing exports.

python record_trace.py [--no-content]
"""

import asyncio
import json
import sys

from agents import (
    Agent,
    RunConfig,
    Runner,
    ToolGuardrailFunctionOutput,
    function_tool,
    set_trace_processors,
    tool_input_guardrail,
)
from agents.testing import ScriptedModel, assistant_message, function_call
from agents.tracing.processor_interface import TracingExporter
from agents.tracing.processors import BatchTraceProcessor


class JsonLines(TracingExporter):
    def export(self, items):
        for item in items:
            print(json.dumps(item.export()))


@function_tool
def lookup(order: str) -> str:
    return "paid"


@function_tool
def crash(order: str) -> str:
    raise ValueError(f"no such order: {order}")


@function_tool
def notify(order: str) -> None:
    pass


@tool_input_guardrail
def never(data):
    return ToolGuardrailFunctionOutput.reject_content("Not allowed.")


@function_tool(tool_input_guardrails=[never])
def close(order: str) -> str:
    return "closed"


@function_tool(needs_approval=True)
def refund(amount: int) -> str:
    return "refunded"


async def main():
    tools = [lookup, crash, notify, close]
    turns = [
        [function_call(tool.name, {"order": "o_1"}, call_id=f"call_{tool.name}") for tool in tools],
        *([function_call("refund", {"amount": n}, call_id=f"call_{n}")] for n in (20, 900, 30)),
        [assistant_message("Done.")],
    ]
    agent = Agent("billing", model=ScriptedModel(turns), tools=[*tools, refund])
    config = RunConfig(trace_include_sensitive_data="--no-content" not in sys.argv)
    result = await Runner.run(agent, "Go.", run_config=config)
    for answer in ("approve", "reject"):
        state = result.to_state()
        getattr(state, answer)(result.interruptions[0])
        result = await Runner.run(agent, state, run_config=config)


processor = BatchTraceProcessor(JsonLines())
set_trace_processors([processor])  # in place of the one that sends traces to OpenAI
asyncio.run(main())
processor.shutdown()
