import asyncio
import sqlite3
from typing import Annotated

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from langchain.mcp import MCPAdapter
from langchain.tools import ToolRuntime
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolCallId, StructuredTool, Tool, ToolException, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command

from agentboundary import InputError, request_context
from agentboundary.integrations import approval, refusal
from agentboundary.integrations.langchain import guard
from tests.capture.evidence import write_policies
from tests.integrations.cases.shop import BIG, DODGES, DODGES_JUDGED, FIRST_STORY, FIRST_TURN

GO = {"messages": [("user", "go")]}
THREAD = {"configurable": {"thread_id": "1"}}


class Model(GenericFakeChatModel):
    disable_streaming: bool = True

    def bind_tools(self, tools, **options):
        return self


def model(*turns):
    """Uses the same ids in each turn, as some models do."""
    replies = [
        AIMessage(
            "",
            tool_calls=[{"name": name, "args": given, "id": f"c{n}"} for n, (name, given) in enumerate(turn)],
            response_metadata={"model_name": "fake-1"},
        )
        for turn in turns
    ]
    return Model(messages=iter([*replies, "done"]))


def tools_of(shop):
    def in_both_ways(function):
        if not asyncio.iscoroutinefunction(function):
            return tool(function)
        made = tool(function)
        made.func = lambda order, memo: asyncio.run(function(order, memo))
        return made

    return [in_both_ways(function) for function in shop.functions]


def agent_of(llm, tools, saver):
    return create_agent(llm, tools, checkpointer=saver)


def graph_of(llm, tools, saver):
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [llm.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode(tools, handle_tool_errors=True).with_config(tags=["wrapped"]))
    graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    return graph.compile(checkpointer=saver)


def results(state):
    return [(one.status, one.text) for one in state["messages"] if isinstance(one, ToolMessage)]


def by_charge(state):
    return {pause.value["arguments"].get("charge"): pause for pause in state["__interrupt__"]}


@pytest.fixture(params=["sync", "async"])
def invoke(request):
    if request.param == "sync":
        return lambda graph, given, config=THREAD: graph.invoke(given, config)
    return lambda graph, given, config=THREAD: asyncio.run(graph.ainvoke(given, config))


def test_calls_are_judged_and_recorded(shop, invoke):
    graph = guard(graph_of(model(FIRST_TURN), tools_of(shop), InMemorySaver()), shop.restart())
    with request_context(actor="user:carol"):
        state = invoke(graph, GO)
    assert state["messages"][-1].text == "done"
    assert [status for status, _ in results(state)] == ["success", "success", "error", "error"]
    assert "tool.wipe was blocked" in results(state)[2][1] and "p3" in results(state)[2][1]
    assert (sorted(shop.ran), shop.story()) == (["rent", "small"], FIRST_STORY)
    assert {receipt["actor"]["id"] for receipt in shop.receipts()} == {"user:carol"}
    shop.assert_agent("langgraph", "langgraph", "fake-1")


@pytest.mark.parametrize("build", [agent_of, graph_of])
def test_parallel_calls_pause_and_resume_one_by_one(shop, invoke, build):
    saver = InMemorySaver()

    def restarted(*turns):
        return guard(build(model(*turns), tools_of(shop), saver), shop.restart())

    pauses = by_charge(invoke(restarted([FIRST_TURN[0], *DODGES]), GO))
    assert (shop.waiting_arguments(), shop.ran) == (DODGES_JUDGED, ["small"])
    text, default, alias = pauses["text"], pauses["default"], pauses[None]

    yes = approval(text.value, "user:alice")
    state = invoke(restarted(), Command(resume={text.id: yes, default.id: yes, alias.id: True}))
    pauses = by_charge(state)
    assert pauses["default"].value["problem"] == "the answer is for another action"
    assert "not an answer" in pauses[None].value["problem"]
    assert shop.ran == ["small", "text"]

    shop.approvals("approve", alias.value["receipt_id"], "--as", "user:bob")
    no = refusal(default.value, "user:alice", "too much")
    state = invoke(restarted(), Command(resume={pauses["default"].id: no}))
    assert shop.ran == ["small", "text", "alias"]
    assert [status for status, _ in results(state)] == ["success", "success", "error", "success"]
    assert "too much" in results(state)[2][1]
    ids = [pause.value["receipt_id"] for pause in (text, default, alias)]
    assert shop.approvers() == dict(zip(ids, ["user:alice", "user:alice", "user:bob"], strict=True))
    assert len(shop.story()) == 4


def test_an_approval_is_used_once(shop):
    def restarted(*turns):
        saver = SqliteSaver(sqlite3.connect(shop.folder / "graph.db", check_same_thread=False))
        return guard(agent_of(model(*turns), tools_of(shop), saver), shop.restart())

    graph = restarted([("close", {})])
    [pause] = graph.invoke(GO, THREAD)["__interrupt__"]
    paused_at = graph.get_state(THREAD).config
    [again] = restarted().invoke(Command(resume=approval(pause.value, "user:eve")), THREAD)["__interrupt__"]
    assert "user:eve" in again.value["problem"]
    shop.approvals("approve", pause.value["receipt_id"], "--as", "user:alice")
    [later] = restarted([("close", {})]).invoke(None, THREAD)["__interrupt__"]
    assert later.value["receipt_id"] != pause.value["receipt_id"]
    restarted().invoke(None, paused_at)
    assert (shop.ran, shop.approvers()) == (["close"], {pause.value["receipt_id"]: "user:alice"})


def test_a_resume_by_another_actor_loses_nothing(shop):
    agent = guard(agent_of(model([BIG]), tools_of(shop), InMemorySaver()), shop.restart())
    [pause] = agent.invoke(GO, THREAD)["__interrupt__"]
    yes = Command(resume=approval(pause.value, "user:alice"))
    with request_context(actor="user:alice"), pytest.raises(InputError, match="resumed with another actor"):
        agent.invoke(yes, THREAD)
    assert results(agent.invoke(yes, THREAD)) == [("success", "refunded big")]


def test_a_retry_does_not_run_again_on_one_approval(shop):
    @wrap_tool_call
    def twice(request, handler):
        handler(request)
        return handler(request)

    agent = create_agent(model([BIG]), tools_of(shop), middleware=[twice], checkpointer=InMemorySaver())
    [pause] = guard(agent, shop.restart()).invoke(GO, THREAD)["__interrupt__"]
    state = agent.invoke(Command(resume=approval(pause.value, "user:alice")), THREAD)
    assert shop.ran == ["big"] and "not run again" in results(state)[0][1]


def test_without_a_checkpointer_a_call_waits_where_it_is(shop, invoke):
    boundary = shop.restart(approver=lambda request: request.approve("user:alice"))
    state = invoke(guard(graph_of(model([BIG, BIG]), tools_of(shop), None), boundary), GO, None)
    assert results(state) == [("success", "refunded big")] * 2 and len(shop.approvers()) == 2


def test_tools_from_middleware_subgraphs_and_mcp_servers(shop):
    @wrap_tool_call
    async def supply(request, handler):
        if request.tool_call["name"] == "late":
            request = request.override(tool=tool(shop.functions[3]))
        return await handler(request)

    async def run():
        async with MCPAdapter(shop.mcp_server()) as adapter:
            turn = [("late", {}), ("wipe", {}), ("crash", {}), ("refund", {"charge": "a", "amount": 1})]
            inner = create_agent(model(turn), await adapter.list_tools(), middleware=[supply])
            outer = StateGraph(MessagesState).add_node("inner", inner).add_edge(START, "inner").compile()
            await guard(outer, shop.restart()).ainvoke(GO)

    asyncio.run(run())
    assert shop.ran == ["a"]
    assert sorted((one["tool"]["capability"], one["execution"]["status"]) for one in shop.receipts()) == [
        ("mcp.shop.crash", "failure"),
        ("mcp.shop.refund", "success"),
        ("mcp.shop.wipe", "blocked"),
        ("tool.wipe", "blocked"),
    ]


def test_kinds_of_tool(shop, invoke):
    @tool
    def injected(
        n: int, runtime: ToolRuntime, config: RunnableConfig, call: Annotated[str, InjectedToolCallId]
    ):
        """Gets LangChain's objects, and reports an error as its result."""
        assert runtime.state and config["configurable"]
        return ToolMessage("no", tool_call_id=call, status="error")

    def give_up() -> str:
        """Fails, and LangChain turns that into a result."""
        raise ToolException("no")

    class Custom(BaseTool):
        name: str = "custom"
        description: str = "Has a class of its own."

        def _run(self, n: int = 3, run_manager=None):
            return {"id": f"re_{n}"}

    @tool(response_format="content_and_artifact")
    def wipe(pin: str):
        """Is denied."""

    swallowed = StructuredTool.from_function(give_up, handle_tool_error=True)
    tools = [injected, swallowed, Custom(), wipe, Tool("simple", lambda text: text, "Takes text.")]
    turns = [("injected", {"n": "1"})], [("give_up", {})], [("custom", {})], [("simple", {"x": "hi"})]
    options = {"custom": {"capability": "stripe.x", "result_id": "id"}, "wipe": {"private": "pin"}}
    agent = agent_of(model(*turns, [("wipe", {"pin": "1234"})]), tools, None)
    state = invoke(guard(agent, shop.restart(), tools=options), GO, None)
    assert [status for status, _ in results(state)] == ["error", "error", "success", "success", "error"]
    assert shop.arguments()[:4] == [{"n": 1}, {}, {"n": 3}, {"text": "hi"}]
    assert shop.arguments()[4]["pin"].startswith("[sealed:")
    executions = [receipt["execution"] for receipt in shop.receipts()]
    assert [one.get("error_code") for one in executions[:3]] == ["tool-error", "ToolException", None]
    assert (shop.receipts()[2]["tool"]["capability"], executions[2]["result_ref"]) == ("stripe.x", "re_3")


def test_a_thread_id_alone_does_not_make_a_call_pause(shop):
    boundary = shop.restart(approver=lambda request: request.approve("user:alice"))
    guard(graph_of(model([BIG, BIG]), tools_of(shop), None), boundary).invoke(GO, THREAD)
    assert shop.ran == ["big", "big"]


def test_a_sub_agent_pauses_its_caller_for_two_approvers(shop, invoke):
    write_policies(
        shop.folder, ("require-approval", "tool.refund", {"approvals_required": 2}), ("allow", "*")
    )
    inner = guard(agent_of(model([BIG]), tools_of(shop), None), shop.restart())

    @tool
    def delegate() -> str:
        """Asks the other agent."""
        return inner.invoke(GO)["messages"][-1].text

    @tool
    def note(call: Annotated[str, InjectedToolCallId]) -> Command:
        """Changes the state."""
        shop.ran.append("note")
        return Command(update={"messages": [ToolMessage("noted", tool_call_id=call)]})

    outer = graph_of(model([("delegate", {}), ("note", {})]), [delegate, note], InMemorySaver())
    config = THREAD | {"max_concurrency": 1}
    state = invoke(guard(outer, shop.boundary, unguarded=["delegate"]), GO, config)
    for approver, needed in ("user:alice", 2), ("user:alice", 1), ("user:bob", 1):
        [pause] = state["__interrupt__"]
        assert (pause.value["approvals_needed"], shop.ran) == (needed, ["note"])
        state = invoke(outer, Command(resume=approval(pause.value, approver)), config)
    assert (shop.ran, results(state)) == (["note", "big"], [("success", "done"), ("success", "noted")])
    assert len(shop.story()) == 2


def test_streams_are_as_without_a_guard(shop):
    def streamed(graph):
        chunks = list(graph.stream(GO, THREAD, stream_mode=["updates", "messages"]))
        updates = [name for mode, chunk in chunks if mode == "updates" for name in chunk]
        return updates, sum(
            mode == "messages" and isinstance(chunk[0], ToolMessage) for mode, chunk in chunks
        )

    plain, guarded = (graph_of(model(FIRST_TURN[:2]), tools_of(shop), InMemorySaver()) for _ in range(2))
    assert streamed(guard(guarded, shop.restart())) == streamed(plain)


def test_mistakes_are_named(shop):
    agent, boundary = agent_of(model(), tools_of(shop), None), shop.restart()
    with pytest.raises(InputError, match="no ToolNode"):
        guard(StateGraph(MessagesState), boundary)
    with pytest.raises(InputError, match="refund has no option privat;"):
        guard(agent, boundary, tools={"refund": {"privat": ["charge"]}})
    with pytest.raises(InputError, match="has a guard already"):
        guard(guard(agent, boundary), boundary)


def test_with_a_recorder(at_recorder):
    shop = at_recorder
    graph = guard(graph_of(model([*FIRST_TURN, BIG]), tools_of(shop), InMemorySaver()), shop.restart())
    [pause] = graph.invoke(GO, THREAD)["__interrupt__"]
    [pause] = graph.invoke(Command(resume=approval(pause.value, "user:alice")), THREAD)["__interrupt__"]
    assert "approver's token" in pause.value["problem"]
    shop.recorder.approve(pause.value["receipt_id"])
    asyncio.run(graph.ainvoke(None, THREAD))
    shop.assert_recorded()


def test_example(shop, monkeypatch):
    shop.run_example("with_langchain.py", monkeypatch)
