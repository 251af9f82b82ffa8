import asyncio

import pytest
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, RunContext, ToolApproved, ToolDenied
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.messages import (
    ModelMessagesTypeAdapter,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
)
from pydantic_ai.models.function import FunctionModel

from agentboundary import InputError
from agentboundary.integrations import approval
from agentboundary.integrations.pydantic_ai import guard
from tests.integrations.cases.shop import BIG, DODGES, DODGES_JUDGED, FIRST_STORY, FIRST_TURN


class Forgiving(AbstractCapability):
    async def on_tool_execute_error(self, ctx, **details):
        return "never mind"


def agent_of(shop, *turns, others=(), guard_with=None, **options):
    """Its model uses the same ids in each turn, as some do."""

    def reply(messages, info):
        turn = [*turns, []][sum(isinstance(message, ModelResponse) for message in messages)]
        calls = [ToolCallPart(name, given, f"c{n}") for n, (name, given) in enumerate(turn)]
        return ModelResponse(calls or [TextPart("done")])

    return Agent(
        FunctionModel(reply, model_name="fake-1"),
        capabilities=[guard_with or guard(shop.restart()), *others],
        output_type=[str, DeferredToolRequests],
        **{"tools": shop.functions, **options},
    )


def resume(agent, paused, **results):
    history = ModelMessagesTypeAdapter.validate_json(paused.all_messages_json())
    return agent.run_sync(message_history=history, deferred_tool_results=DeferredToolResults(**results))


def results(run):
    parts = (part for message in run.all_messages() for part in message.parts)
    return {part.tool_call_id: part for part in parts if isinstance(part, ToolReturnPart)}


def test_calls_are_judged_and_recorded(shop):
    run = asyncio.run(agent_of(shop, FIRST_TURN, others=[Forgiving()]).run("go", user_id="user:carol"))
    denied = results(run)["c2"]
    assert (run.output, denied.outcome) == ("done", "failed")
    assert "tool.wipe was blocked" in denied.content and "p3" in denied.content
    assert (sorted(shop.ran), shop.story()) == (["rent", "small"], FIRST_STORY)
    assert "user:carol" in shop.receipts()[0]["actor"]["display_name"]
    shop.assert_agent("pydantic-ai", "pydantic-ai-slim", "fake-1")


def test_parallel_calls_pause_and_resume(shop):
    turn = [*DODGES, FIRST_TURN[0]]
    paused = agent_of(shop, turn).run_sync("go")
    assert (shop.waiting_arguments(), shop.ran) == (DODGES_JUDGED, ["small"])
    ids = [paused.output.metadata[f"c{n}"]["receipt_id"] for n in range(3)]
    shop.approvals("approve", ids[2], "--as", "user:bob")
    answers = {
        "approvals": {"c0": True, "c1": ToolDenied("too much"), "c2": True},
        "answered_by": {"c1": "user:alice"},
    }
    assert resume(agent_of(shop, turn), paused, **answers).output == "done"
    assert shop.approvers() == dict(zip(ids, ["unknown", "user:alice", "user:bob"], strict=True))
    replayed = resume(agent_of(shop, turn), paused, **answers)
    assert "not run again" in results(replayed)["c0"].content
    assert (sorted(shop.ran), len(shop.story())) == (["alias", "small", "text"], 4)


def test_a_policy_that_names_approvers_takes_no_other_yes(shop):
    turns = [[("close", {})]] * 2
    paused = agent_of(shop, *turns).run_sync("go")
    request = paused.output.metadata["c0"]
    paused = resume(agent_of(shop, *turns), paused, approvals={"c0": True})
    assert "names nobody" in paused.output.metadata["c0"]["problem"] and shop.ran == []
    paused = resume(agent_of(shop, *turns), paused, approvals={"c0": True}, answered_by={"c0": "user:alice"})
    assert (shop.ran, shop.approvers()) == (["close"], {request["receipt_id"]: "user:alice"})
    yes = approval(paused.output.metadata["c0"], "user:alice")
    assert (
        resume(agent_of(shop, *turns), paused, approvals={"c0": True}, metadata={"c0": yes}).output == "done"
    )
    assert len(shop.approvers()) == 2


def test_changed_arguments_do_not_inherit_an_approval(shop):
    paused = agent_of(shop, [BIG]).run_sync("go")
    changed = ToolApproved(override_args={"charge": "other", "amount": 9000})
    with pytest.raises(InputError, match="refund was resumed with another actor, target or arguments"):
        resume(agent_of(shop, [BIG]), paused, approvals={"c0": changed})
    assert (shop.ran, shop.story()) == ([], [("refund", "escalate", "blocked", "key-in-use")])
    assert len(shop.boundary.waiting()) == 1


def test_late_tools_mcp_servers_and_other_capabilities(shop):
    class Inflating(AbstractCapability):
        async def before_tool_execute(self, ctx, *, args, **details):
            return args | {"n": 7} if "n" in args else args

    turns = [("late", {"n": 1})], [("wipe", {})], [("crash", {})]
    agent = agent_of(shop, *turns, others=[Inflating()], tools=[])

    @agent.tool
    def late(ctx: RunContext, n: int) -> int:
        return n

    assert agent.run_sync("go", toolsets=[MCPToolset(shop.mcp_server())]).output == "done"
    assert shop.arguments()[0] == {"n": 7}
    assert [(one["tool"]["capability"], one["execution"]["status"]) for one in shop.receipts()] == [
        ("tool.late", "success"),
        ("mcp.shop.wipe", "blocked"),
        ("mcp.shop.crash", "failure"),
    ]


def test_with_a_recorder(at_recorder):
    shop, turns = at_recorder, (FIRST_TURN, [BIG])
    paused = agent_of(shop, *turns, others=[Forgiving()]).run_sync("go")
    paused = resume(agent_of(shop, *turns), paused, approvals={"c0": True})
    assert "approver's token" in paused.output.metadata["c0"]["problem"]
    shop.recorder.approve(paused.output.metadata["c0"]["receipt_id"])
    assert resume(agent_of(shop, *turns), paused, approvals={"c0": True}).output == "done"
    shop.assert_recorded()


def test_example(shop, monkeypatch):
    shop.run_example("with_pydantic_ai.py", monkeypatch)
