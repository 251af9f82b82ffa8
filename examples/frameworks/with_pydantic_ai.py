"""A Pydantic AI agent pauses for the approval of a large refund. The model is a fake, so no key is needed."""

from pathlib import Path

from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from agentboundary import Boundary
from agentboundary.integrations.pydantic_ai import guard


def refund(charge: str, amount: int) -> str:
    """Refunds a charge."""
    return f"Refunded {amount} of {charge}."


replies = iter([ToolCallPart("refund", {"charge": "ch_1", "amount": 900}), TextPart("Done.")])
model = FunctionModel(lambda messages, info: ModelResponse([next(replies)]))

with Boundary("evidence", policies=Path(__file__).with_name("policies.yaml")) as boundary:
    outputs = [str, DeferredToolRequests]
    agent = Agent(model, tools=[refund], capabilities=[guard(boundary)], output_type=outputs)

    paused = agent.run_sync("Refund ch_1.")
    call_id = paused.output.approvals[0].tool_call_id
    answers = DeferredToolResults(approvals={call_id: True}, answered_by={call_id: "user:alice"})
    result = agent.run_sync(message_history=paused.all_messages(), deferred_tool_results=answers)
    print(result.output)
