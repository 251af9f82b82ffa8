import asyncio
import json
from types import SimpleNamespace

import httpx
import pytest
from agents import (
    Agent,
    ApplyPatchTool,
    CustomTool,
    Handoff,
    LocalShellTool,
    OpenAIChatCompletionsModel,
    RunConfig,
    RunContextWrapper,
    Runner,
    RunState,
    ShellCallOutcome,
    ShellCommandOutput,
    ShellResult,
    ShellTool,
    ToolGuardrailFunctionOutput,
    WebSearchTool,
    function_tool,
    handoff,
    tool_input_guardrail,
)
from agents.mcp import MCPServerStreamableHttp
from agents.testing import ScriptedModel, assistant_message, function_call
from fastmcp.utilities.tests import run_server_async
from openai import AsyncOpenAI
from openai.types.responses import ResponseOutputItem
from pydantic import BaseModel, TypeAdapter

from agentboundary import InputError
from agentboundary.integrations.openai_agents import guard, waiting_for
from tests.integrations.cases.shop import BIG, DODGES, DODGES_JUDGED, FIRST_STORY, FIRST_TURN


def model(*turns, prefix="c"):
    steps = [
        [function_call(name, given, call_id=f"{prefix}{number}-{n}") for n, (name, given) in enumerate(turn)]
        for number, turn in enumerate(turns)
    ]
    scripted = ScriptedModel([*steps, [assistant_message("done")]])
    scripted.model = "fake-1"
    return scripted


def chat_model(*calls):
    """The SDK's own Chat Completions model, on a mock that names every call `call_0`."""
    left = list(calls)

    def reply(request):
        assert b"agentboundary_call" not in request.content
        message = {"role": "assistant", "content": "done"}
        if left:
            name, given = left.pop(0)
            function = {"name": name, "arguments": json.dumps(given)}
            call = {"index": 0, "id": "call_0", "type": "function", "function": function}
            message = {"role": "assistant", "tool_calls": [call]}
        choice = {"index": 0, "message": message, "delta": message, "finish_reason": "stop"}
        body = {"id": "1", "created": 0, "model": "local", "choices": [choice]}
        if json.loads(request.content).get("stream"):
            return httpx.Response(200, text=f"data: {json.dumps(body)}\n\ndata: [DONE]\n\n")
        return httpx.Response(200, json=body)

    web = httpx.AsyncClient(transport=httpx.MockTransport(reply))
    client = AsyncOpenAI(api_key="dummy", base_url="http://localhost/v1", http_client=web)
    return OpenAIChatCompletionsModel("local", client)


def agent_of(shop, *turns, name="Shop", **options):
    tools = [function_tool(function) for function in shop.functions]
    return Agent(name=name, model=model(*turns, prefix=name), **{"tools": tools, **options})


def restored(agent, paused):
    return asyncio.run(RunState.from_string(agent, paused.to_state().to_string()))


def outputs(run):
    return [str(item.output) for item in run.new_items if item.type == "tool_call_output_item"]


@pytest.mark.parametrize("streamed", [False, True])
def test_calls_are_judged_and_recorded(shop, streamed):
    agent = guard(agent_of(shop), shop.restart()).clone()
    config = RunConfig(model=model([*FIRST_TURN, ("refund", {"charge": "bad", "amount": "many"})]))
    config.model.model = "fake-2"

    async def stream():
        run = Runner.run_streamed(agent, "go", run_config=config)
        assert [event async for event in run.stream_events()]
        return run

    run = asyncio.run(stream()) if streamed else Runner.run_sync(agent, "go", run_config=config)
    assert run.final_output == "done"
    assert "tool.wipe was blocked" in outputs(run)[2] and "p3" in outputs(run)[2]
    assert "error" in outputs(run)[4]
    assert (sorted(shop.ran), shop.story()) == (["rent", "small"], FIRST_STORY)
    shop.assert_agent("openai-agents", "openai-agents", "fake-2")


def test_parallel_calls_pause_and_resume(shop):
    paused = Runner.run_sync(guard(agent_of(shop, [*DODGES, FIRST_TURN[0]]), shop.restart()), "go")
    assert (shop.waiting_arguments(), shop.ran) == (DODGES_JUDGED, ["small"])
    ids = [waiting_for(shop.boundary, item).id for item in paused.interruptions]
    shop.approvals("approve", ids[2], "--as", "user:bob")

    def resume():
        agent = guard(agent_of(shop), shop.restart())
        state = restored(agent, paused)
        text, default, alias = state.get_interruptions()
        assert waiting_for(shop.boundary, alias) is None
        state.approve(text)
        state.reject(default, rejection_message="too much")
        state.approve(alias)
        return Runner.run_sync(agent, state)

    assert resume().final_output == "done"
    assert shop.approvers() == dict(zip(ids, ["unknown", "unknown", "user:bob"], strict=True))
    assert sum("not run again" in text for text in outputs(resume())) == 2
    assert (sorted(shop.ran), len(shop.story())) == (["alias", "small", "text"], 4)


@pytest.mark.parametrize("api", ["scripted", "chat", "streamed chat"])
def test_a_model_may_use_one_call_id_in_every_run(shop, api):
    def new_agent(*calls):
        agent = agent_of(shop, *([call] for call in calls))
        if api != "scripted":
            agent.model = chat_model(*calls)
        return guard(agent, shop.restart())

    async def finished(agent, given):
        if api != "streamed chat":
            return await Runner.run(agent, given)
        run = Runner.run_streamed(agent, given)
        assert [event async for event in run.stream_events()]
        return run

    def resumed(paused, answer):
        state = restored(agent := new_agent(), paused)
        answer(state, *state.get_interruptions())
        return outputs(asyncio.run(finished(agent, state)))[-1]

    first, second = (asyncio.run(finished(new_agent(BIG), "go")) for _ in range(2))
    assert len(shop.boundary.waiting()) == 2
    resumed(second, RunState.reject)
    assert resumed(first, RunState.approve) == "refunded big"
    assert "not run again" in resumed(first, RunState.approve)
    assert resumed(asyncio.run(finished(new_agent(BIG), "go")), RunState.approve) == "refunded big"
    asyncio.run(finished(new_agent(FIRST_TURN[0]), "go"))
    assert (shop.ran, shop.boundary.waiting()) == (["big", "big", "small"], [])


def test_a_policy_that_names_approvers_takes_no_other_yes(shop):
    agent = guard(agent_of(shop, [("close", {})]), shop.restart())
    run = Runner.run_sync(agent, "go")
    for is_answered in False, True:
        [item], state = run.interruptions, run.to_state()
        waiting = waiting_for(shop.boundary, item)
        if is_answered:
            assert shop.ran == []
            shop.boundary.answer(waiting.key, waiting.request.approve("user:alice"))
        state.approve(item)
        run = Runner.run_sync(agent, state)
    assert (run.final_output, shop.approvers()) == ("done", {waiting.id: "user:alice"})


def test_always_approve_approves_no_later_call(shop):
    agent = guard(agent_of(shop, [BIG], [BIG]), shop.restart())
    state = Runner.run_sync(agent, "go").to_state()
    [item] = state.get_interruptions()
    shop.approvals("approve", waiting_for(shop.boundary, item).id, "--as", "user:bob")
    state.approve(item, always_approve=True)
    assert "waits for approval" in outputs(Runner.run_sync(agent, state))[-1]
    assert shop.ran == ["big"]


@pytest.mark.parametrize("way", ["hand-off", "handoff()", "tool"])
def test_other_agents_are_guarded_across_a_restart(shop, way):
    def restarted(first_turns, inner_turns):
        front, inner = (
            guard(agent_of(shop, *first_turns, name="Front", tools=[]), shop.restart()),
            agent_of(shop, *inner_turns),
        )
        if way == "tool":
            front.tools.append(inner.as_tool("transfer_to_shop", "Asks the shop."))
        else:
            front.handoffs.append(inner if way == "hand-off" else handoff(inner))
        return front

    transfer = "transfer_to_shop", {"input": "go"} if way == "tool" else {}
    paused = Runner.run_sync(restarted([[transfer]], [[("wipe", {})], [BIG]]), "go")
    agent = restarted([], [])
    state = restored(agent, paused)
    state.approve(*state.get_interruptions())
    assert Runner.run_sync(agent, state).final_output == "done"
    assert shop.story() == [("refund", "escalate", "success", None), FIRST_STORY[-1]]


def test_a_hand_off_that_chooses_its_agent(shop):
    async def choose(context, text):
        return agent_of(shop, [("wipe", {})])

    chooser = Handoff("transfer", "Chooses.", {}, choose, "Shop")
    Runner.run_sync(
        guard(agent_of(shop, [("transfer", {})], name="Front", handoffs=[chooser]), shop.restart()), "go"
    )
    assert shop.story() == FIRST_STORY[-1:]


def test_mcp_servers(shop):
    async def run():
        async with (
            run_server_async(shop.mcp_server()) as url,
            MCPServerStreamableHttp({"url": url}, name="shop") as server,
        ):
            agent = agent_of(shop, [("wipe", {})], [("crash", {})], [BIG], tools=[], mcp_servers=[server])
            state = (await Runner.run(guard(agent, shop.restart()), "go")).to_state()
            state.approve(*state.get_interruptions())
            await Runner.run(agent, state)

    asyncio.run(run())
    assert [(one["tool"]["capability"], one["execution"]["status"]) for one in shop.receipts()] == [
        ("mcp.shop.wipe", "blocked"),
        ("mcp.shop.crash", "failure"),
        ("mcp.shop.refund", "success"),
    ]


def test_a_tool_keeps_its_own_settings(shop):
    class Report(BaseModel):
        count: int

    @tool_input_guardrail
    def never(data):
        return ToolGuardrailFunctionOutput.reject_content("not now")

    @function_tool(needs_approval=True)
    def careful(context: RunContextWrapper, n: int, *, mode: str = "slow") -> str:
        return "ran"

    @function_tool(output_type=Report, allowed_callers=["direct"])
    def wipe() -> Report:
        return Report(count=1)

    @function_tool(timeout=0.01)
    async def slow() -> None:
        await asyncio.Event().wait()

    tools = [careful, wipe, slow, function_tool(shop.functions[0], tool_input_guardrails=[never])]
    turns = [FIRST_TURN[0]], [("wipe", {})], [("slow", {})], [("careful", {"n": "1"})]
    agent = guard(agent_of(shop, *turns, tools=tools), shop.restart())
    state = Runner.run_sync(agent, "go").to_state()
    state.approve(*state.get_interruptions())
    assert Runner.run_sync(agent, state).final_output == "done"
    codes = [receipt["execution"].get("error_code") for receipt in shop.receipts()]
    assert codes == ["cancelled", "policy-denied", "CancelledError", None]
    assert (shop.ran, shop.arguments()[-1]) == ([], {"n": 1, "mode": "slow"})


def test_without_pausing(shop):
    boundary = shop.restart(approver=lambda request: request.approve("user:alice"))
    run = Runner.run_sync(guard(agent_of(shop, [BIG]), boundary, pause=False), "go")
    assert (outputs(run), len(shop.approvers())) == (["refunded big"], 1)


def test_shell_patch_and_custom_tools(shop):
    def execute(request):
        shop.ran.extend(request.data.action.commands)
        return ShellResult([ShellCommandOutput(outcome=ShellCallOutcome("exit", 3))])

    def edit(operation):
        shop.ran.append(operation.path)

    editor = SimpleNamespace(create_file=edit, update_file=edit, delete_file=edit)
    custom = CustomTool("wipe", "Is denied.", lambda context, text: shop.ran.append(text))
    agent = agent_of(shop, tools=[ShellTool(executor=execute), ApplyPatchTool(editor), custom])
    calls = [
        {"type": "shell_call", "action": {"commands": ["false"]}},
        {"type": "apply_patch_call", "operation": {"type": "delete_file", "path": "old.txt"}},
        {"type": "custom_tool_call", "name": "wipe", "input": "all"},
    ]
    made = [
        {"id": f"i{n}", "call_id": f"c{n}", "status": "completed", **call} for n, call in enumerate(calls)
    ]
    steps = [[TypeAdapter(ResponseOutputItem).validate_python(call)] for call in made]
    agent.model = ScriptedModel([*steps, [assistant_message("done")]])
    agent.model.model = "fake-1"
    run = Runner.run_sync(guard(agent, shop.restart()), "go")
    assert "tool.wipe was blocked" in outputs(run)[2] and shop.ran == ["false", "old.txt"]
    assert [ending[2:] for ending in shop.story()] == [
        ("success", None),
        ("failure", "tool-error"),
        ("blocked", "policy-denied"),
    ]
    assert shop.arguments()[0]["commands"] == ["false"] and shop.arguments()[1]["path"] == "old.txt"
    shop.assert_agent("openai-agents", "openai-agents", "fake-1")


def test_a_local_tool_that_cannot_be_guarded_is_refused(shop):
    agent = agent_of(shop, tools=[LocalShellTool(lambda request: ""), WebSearchTool()])
    with pytest.raises(
        InputError, match=r"LocalShellTool, which cannot be guarded.*unguarded=\['local_shell'\]"
    ):
        guard(agent, shop.restart())
    assert (
        Runner.run_sync(guard(agent, shop.boundary, unguarded=["local_shell"]), "go").final_output == "done"
    )


def test_with_a_recorder(at_recorder):
    shop = at_recorder
    agent = guard(agent_of(shop, FIRST_TURN, [BIG]), shop.restart())
    run = Runner.run_sync(agent, "go")
    for is_answered in False, True:
        [item], state = run.interruptions, run.to_state()
        if is_answered:
            shop.recorder.approve(waiting_for(shop.boundary, item).id)
        state.approve(item)  # a recorder takes no yes from its client
        run = Runner.run_sync(agent, state)
    shop.assert_recorded()


def test_example(shop, monkeypatch):
    shop.run_example("with_openai_agents.py", monkeypatch)
