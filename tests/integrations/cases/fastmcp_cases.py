import asyncio
from datetime import timedelta

import pytest
from fastmcp import Client, Context, FastMCP
from fastmcp.client.elicitation import ElicitResult
from fastmcp.dependencies import Depends
from fastmcp.server import create_proxy
from fastmcp.server.auth.providers.jwt import StaticTokenVerifier
from fastmcp.tools import Tool, ToolResult
from fastmcp.tools.tool_transform import ArgTransform
from fastmcp.utilities.tests import run_server_async

from agentboundary.integrations import repeats
from agentboundary.integrations.fastmcp import guard
from tests.integrations.cases.shop import BIG, DODGES, DODGES_JUDGED, FIRST_STORY, FIRST_TURN


def call(server, *calls, together=False, **options):
    async def run():
        async with Client(server, **options) as client:
            made = [client.call_tool(name, given, raise_on_error=False) for name, given in calls]
            return await asyncio.gather(*made) if together else [await one for one in made]

    return [(result.is_error, result.content[0].text) for result in asyncio.run(run())]


def restarted(shop, **options):
    return guard(shop.mcp_server(), shop.restart(), **options)


def answering(action, questions=None):
    async def handler(message, *details):
        (questions if questions is not None else []).append(message)
        return ElicitResult(action=action, content={} if action == "accept" else None)

    return handler


def test_calls_are_judged_and_recorded(shop):
    results = call(restarted(shop), *FIRST_TURN)
    assert [is_error for is_error, _ in results] == [False, False, True, True]
    assert "mcp.shop.wipe was blocked" in results[2][1] and "p3" in results[2][1]
    assert (shop.ran, shop.story()) == (["small", "rent"], FIRST_STORY)
    shop.assert_agent("fastmcp", "fastmcp", "unknown")


def test_the_same_call_resumes_and_runs_once(shop, monkeypatch):
    results = call(restarted(shop), *DODGES, *DODGES)
    assert (shop.waiting_arguments(), shop.ran) == (DODGES_JUDGED, [])
    text, default, _ = [waiting.id for waiting in shop.boundary.waiting()]
    assert results[0] == results[3] and results[0][0] and text in results[0][1]
    shop.approvals("approve", text, "--as", "user:bob")
    shop.approvals("deny", default, "--as", "user:bob", "--reason", "too much")
    results = call(restarted(shop), *[DODGES[0]] * 3, together=True)
    assert (sorted(is_error for is_error, _ in results), shop.ran) == ([False, True, True], ["text"])
    assert (shop.approvers(), len(shop.boundary.waiting())) == ({text: "user:bob", default: "user:bob"}, 2)
    assert "too much" in call(restarted(shop), DODGES[1])[0][1]
    monkeypatch.setattr(repeats, "REFUSAL_STANDS", timedelta(0))
    assert "waits for approval" in call(restarted(shop), DODGES[1])[0][1]


def test_a_request_that_was_blocked_does_not_block_the_call_for_ever(shop):
    server = restarted(shop)
    call(server, BIG)
    [waiting] = shop.boundary.waiting()
    shop.boundary.use_policies([])
    assert ["was blocked" in text for _, text in call(server, BIG, BIG)] == [True, True]
    assert [receipt["receipt_id"] == waiting.id for receipt in shop.receipts()] == [True, False]
    assert "waits for approval" in call(restarted(shop), BIG)[0][1]

    [waiting] = shop.boundary.waiting()
    shop.boundary.answer(waiting.key, waiting.request.approve("user:bob"))
    shop.boundary.resume(f"submitted:{waiting.key}").finish("blocked", error_code="cancelled")
    assert "waits for approval" in call(restarted(shop), BIG)[0][1]


def test_a_key_does_not_depend_on_a_private_value(shop):
    server = restarted(shop, tools={"refund": {"private": ["charge"]}})
    _, other = call(server, BIG, ("refund", {"charge": "other", "amount": 900}))
    assert other[0] and "another action waits" in other[1]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_client_is_asked_and_approves_only_if_it_may(shop, mode):
    questions = []
    [result] = call(restarted(shop), BIG, elicitation_handler=answering("accept", questions), mode=mode)
    [waiting] = shop.boundary.waiting()
    assert result[0] and shop.ran == [] and waiting.id in questions[0] and '"amount":900' in questions[0]
    server = restarted(shop, client_approves=True)
    results = call(server, BIG, ("close", {}), elicitation_handler=answering("accept"), mode=mode)
    assert [is_error for is_error, _ in results] == [False, True]
    assert (shop.ran, shop.approvers()) == (["big"], {waiting.id: "unknown"})
    assert "declined" in call(server, BIG, elicitation_handler=answering("decline"), mode=mode)[0][1]


def test_late_mounted_proxied_and_transformed_tools(shop):
    server = guard(FastMCP("front"), shop.restart())
    server.mount(shop.mcp_server(), "near")
    server.mount(create_proxy(shop.mcp_server(), name="far"), "far")
    renaming = {"amount": ArgTransform(name="cents")}
    server.add_tool(
        Tool.from_tool(Tool.from_function(shop.functions[0]), name="renamed", transform_args=renaming)
    )

    @server.tool
    def late(n: int, context: Context, database=Depends(object)) -> ToolResult:  # noqa: B008
        return ToolResult("no", is_error=True)

    @server.tool
    def lazy():
        yield 1
        raise KeyError

    calls = ("near_wipe", {}), ("far_wipe", {}), ("far_crash", {}), ("late", {"n": "1"}), ("lazy", {})
    call(server, *calls, ("renamed", {"charge": "a", "cents": 5}))
    assert [(one["tool"]["capability"], one["execution"]["status"]) for one in shop.receipts()] == [
        ("mcp.shop.wipe", "blocked"),
        ("mcp.far.wipe", "blocked"),
        ("mcp.far.crash", "failure"),
        ("mcp.front.late", "failure"),
        ("mcp.front.lazy", "failure"),
        ("mcp.front.refund", "success"),
    ]
    assert (shop.arguments()[3], shop.arguments()[5]) == ({"n": 1}, {"charge": "a", "amount": 5})


def test_one_client_does_not_get_the_approval_of_another(shop):
    tokens = {name: {"client_id": name, "scopes": []} for name in ("first", "second")}
    server = guard(FastMCP("shop", tools=shop.functions, auth=StaticTokenVerifier(tokens)), shop.restart())

    async def run():
        async def is_error(token):
            async with Client(url, auth=token) as client:
                return (await client.call_tool(*BIG, raise_on_error=False)).is_error

        async with run_server_async(server) as url:
            assert await is_error("first")
            shop.approvals("approve", shop.boundary.waiting()[0].id, "--as", "user:bob")
            assert (await is_error("second"), await is_error("first")) == (True, False)

    asyncio.run(run())
    assert [receipt["actor"]["id"] for receipt in shop.receipts()] == ["first"]


def test_with_a_recorder(at_recorder):
    shop = at_recorder
    call(restarted(shop), *FIRST_TURN, BIG)
    shop.recorder.approve(shop.boundary.waiting()[0].id)
    assert [is_error for is_error, _ in call(restarted(shop), BIG, BIG)] == [False, True]
    shop.assert_recorded()


def test_example(shop, monkeypatch):
    shop.run_example("with_fastmcp.py", monkeypatch)
