"""An agent of the OpenAI Agents SDK pauses for the approval of a large refund. The model is a fake."""

from pathlib import Path

from agents import Agent, Runner, function_tool, set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message, function_call

from agentboundary import Boundary
from agentboundary.integrations.openai_agents import guard, waiting_for


@function_tool
def refund(charge: str, amount: int) -> str:
    """Refunds a charge."""
    return f"Refunded {amount} of {charge}."


set_tracing_disabled(True)
call = function_call("refund", {"charge": "ch_1", "amount": 900}, call_id="call_1")
model = ScriptedModel([[call], [assistant_message("Done.")]])

with Boundary("evidence", policies=Path(__file__).with_name("policies.yaml")) as boundary:
    agent = guard(Agent(name="Support", model=model, tools=[refund]), boundary)

    state = Runner.run_sync(agent, "Refund ch_1.").to_state()
    for item in state.get_interruptions():
        if waiting := waiting_for(boundary, item):
            boundary.answer(waiting.key, waiting.request.approve("user:alice"))
        state.approve(item)
    print(Runner.run_sync(agent, state).final_output)
