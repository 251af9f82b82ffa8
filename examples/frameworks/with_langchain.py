"""A LangChain agent pauses for the approval of a large refund. The model is a fake, so no key is needed."""

from pathlib import Path

from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from agentboundary import Boundary
from agentboundary.integrations import approval
from agentboundary.integrations.langchain import guard


class FakeModel(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def refund(charge: str, amount: int) -> str:
    """Refunds a charge."""
    return f"Refunded {amount} of {charge}."


call = {"name": "refund", "args": {"charge": "ch_1", "amount": 900}, "id": "call_1"}
model = FakeModel(messages=iter([AIMessage("", tool_calls=[call]), "Done."]))

with Boundary("evidence", policies=Path(__file__).with_name("policies.yaml")) as boundary:
    agent = guard(create_agent(model, [refund], checkpointer=InMemorySaver()), boundary)

    thread = {"configurable": {"thread_id": "1"}}
    [pause] = agent.invoke({"messages": ["Refund ch_1."]}, thread)["__interrupt__"]
    state = agent.invoke(Command(resume=approval(pause.value, "user:alice")), thread)
    print(state["messages"][-2].text)
