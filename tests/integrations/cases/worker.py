"""A worker that pauses two payments in each framework and is killed, or that resumes what such a worker left.

Of each pair the first is approved at the recorder in between, and the second is rejected in the framework.
"""

import asyncio
import json
import os
import signal
import sqlite3
import sys
from pathlib import Path

import agents
import pydantic_ai
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command

from agentboundary import Boundary, request_context
from agentboundary.integrations import fastmcp, langchain, openai_agents, refusal
from agentboundary.integrations.pydantic_ai import guard as pydantic_guard
from tests.integrations.cases import fastmcp_cases, langchain_cases, openai_agents_cases, pydantic_ai_cases
from tests.integrations.cases.shop import Shop

JUST_OVER = "100.00000000000000000001"  # as a float it is within the limit
OPTIONS = {"tools": {"pay": {"private": ["memo"]}}}


def payments(framework):
    return [
        ("pay", {"order": {"totalDue": total}, "memo": f"canary {framework} {total}"})
        for total in (JUST_OVER, "900")
    ]


def with_langchain(shop, calls, saved):
    saver = SqliteSaver(sqlite3.connect(shop.folder / "threads", check_same_thread=False))
    model = langchain_cases.model(*([] if saved else [calls]))
    agent = langchain_cases.agent_of(model, langchain_cases.tools_of(shop), saver)
    langchain.guard(agent, shop.boundary, **OPTIONS)
    if not saved:
        return {
            one.id: one.value
            for one in agent.invoke(langchain_cases.GO, langchain_cases.THREAD)["__interrupt__"]
        }
    answers = {
        name: refusal(request, "user:bob") if request["arguments"]["order"]["total"] == 900 else True
        for name, request in saved.items()
    }
    return agent.invoke(Command(resume=answers), langchain_cases.THREAD)["messages"][-1].content


def with_openai_agents(shop, calls, saved):
    agent = openai_agents_cases.agent_of(shop, *([] if saved else [calls]))
    openai_agents.guard(agent, shop.boundary, **OPTIONS)
    if not saved:
        return agents.Runner.run_sync(agent, "go").to_state().to_string()
    state = asyncio.run(agents.RunState.from_string(agent, saved))
    for item in state.get_interruptions():
        (state.reject if openai_agents.waiting_for(shop.boundary, item) else state.approve)(item)
    return agents.Runner.run_sync(agent, state).final_output


def with_pydantic_ai(shop, calls, saved):
    agent = pydantic_ai_cases.agent_of(shop, calls, guard_with=pydantic_guard(shop.boundary, **OPTIONS))
    if not saved:
        return agent.run_sync("go").all_messages_json().decode()
    return agent.run_sync(
        message_history=pydantic_ai.ModelMessagesTypeAdapter.validate_json(saved),
        deferred_tool_results=pydantic_ai.DeferredToolResults(approvals={"c0": True, "c1": False}),
    ).output


def with_fastmcp(shop, calls, saved):
    server = fastmcp.guard(shop.mcp_server(), shop.boundary, **OPTIONS)
    if not saved:
        return fastmcp_cases.call(server, *calls)
    paid, declined = fastmcp_cases.call(
        server, *calls, elicitation_handler=fastmcp_cases.answering("decline")
    )
    assert paid == (False, "paid") and "withdrawn" in declined[1], (paid, declined)
    return "done"


FRAMEWORKS = {
    "langgraph": with_langchain,
    "openai-agents": with_openai_agents,
    "pydantic-ai": with_pydantic_ai,
    "fastmcp": with_fastmcp,
}


def work(folder, recorder):
    shop, file = Shop(folder), folder / "paused.json"
    shop.boundary = Boundary(recorder=recorder)
    saved, results = json.loads(file.read_text()) if file.exists() else {}, {}
    for name, run in FRAMEWORKS.items():
        with request_context(on_behalf_of="user:carol", trace_id=name):
            results[name] = run(shop, payments(name), saved.get(name))
    if not saved:
        file.write_text(json.dumps(results))
        os.kill(os.getpid(), signal.SIGKILL)
    print(json.dumps([results, shop.ran]))


if __name__ == "__main__":
    work(Path(sys.argv[1]), sys.argv[2])
