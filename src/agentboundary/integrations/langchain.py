"""Guards the tools of a LangChain agent or a LangGraph graph.

agent = guard(create_agent(model, tools, checkpointer=checkpointer), boundary)
"""

import asyncio
import copy
import functools
from collections.abc import Iterator
from typing import Any, TypeVar, Unpack

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools.base import _get_runnable_config_param
from langgraph._internal._constants import CONFIG_KEY_CALL, CONFIG_KEY_CHECKPOINTER
from langgraph.config import get_config
from langgraph.constants import TAG_HIDDEN
from langgraph.errors import GraphInterrupt
from langgraph.func import task
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import _get_all_injected_args
from langgraph.pregel import Pregel
from langgraph.types import interrupt

from agentboundary.errors import InputError
from agentboundary.integrations.answers import pass_on, shown
from agentboundary.integrations.tools import (
    NOT_RUN,
    FrameworkCall,
    GuardOptions,
    ToolGuard,
    already_guarded,
    named_arguments,
)
from agentboundary.runtime.boundary import Boundary
from agentboundary.runtime.endings import TOOL_ERROR, Outcome
from agentboundary.runtime.tally import ApprovalPending

__all__ = ["guard"]

Graph = TypeVar("Graph")


def guard(graph: Graph, boundary: Boundary, **options: Unpack[GuardOptions]) -> Graph:
    """Guards a ToolNode, or each one in a compiled graph and its subgraphs, in place. Returns it."""
    tools = ToolGuard(boundary, "langgraph", "langgraph", **options)
    if not (nodes := list(_tool_nodes(graph))):
        raise InputError(
            "found no ToolNode to guard. Pass a compiled graph that runs its tools in one, or the node itself"
        )
    if all(map(_is_guarded, nodes)):
        raise already_guarded("this graph")
    for node in nodes:
        if not _is_guarded(node):
            _guard_node(node, tools)
            _separate_calls(node)
    return graph


def _tool_nodes(runnable: Any) -> Iterator[Any]:
    if isinstance(runnable, ToolNode):
        yield runnable
    elif isinstance(runnable, Pregel):
        for node in runnable.nodes.values():
            for inner in (node.bound, *node.subgraphs):
                yield from _tool_nodes(inner)
    elif runnable is not None:  # as made by with_config, with_fallbacks or |
        wrapped = getattr(runnable, "bound", None), getattr(runnable, "runnable", None)
        for inner in (*wrapped, *getattr(runnable, "steps", ()), *getattr(runnable, "fallbacks", ())):
            yield from _tool_nodes(inner)


def _is_guarded(node: Any) -> bool:
    return "_execute_tool_sync" in vars(node)


def _guard_node(node: Any, tools: ToolGuard) -> None:
    """Steps in below all middleware, which can change a call's arguments or supply its tool."""

    def guarding(execute: Any) -> Any:
        def execute_guarded(request: Any, *details: Any) -> Any:
            if request.tool is not None and tools.covers(request.tool.name):
                request = request.override(tool=_GuardedCall(tools, request, node._messages_key).tool())
            return execute(request, *details)

        return execute_guarded

    node._execute_tool_sync = guarding(node._execute_tool_sync)
    node._execute_tool_async = guarding(node._execute_tool_async)


def _separate_calls(node: Any) -> None:
    """Makes each of several calls a task with a stored result. Otherwise a pause in one would replay them all."""

    def alone(state: Any) -> list[Any]:
        calls, input_type = node._parse_input(state)
        parts = [copy.copy(node) for _ in calls]
        for part, call in zip(parts, calls, strict=True):
            part._parse_input = lambda _, call=call: ([call], input_type)
            part._combine_tool_outputs = lambda outputs, _: outputs[0]
        return parts

    def combined(state: Any, started: list[Any]) -> Any:
        errors = [error for future in started if (error := future.exception())]
        if errors and all(isinstance(error, GraphInterrupt) for error in errors):
            raise GraphInterrupt([pause for error in errors for pause in error.args[0]])
        if errors:
            raise next(error for error in errors if not isinstance(error, GraphInterrupt))
        return node._combine_tool_outputs(
            [future.result() for future in started], node._parse_input(state)[1]
        )

    def run(state: Any, config: Any, runtime: Any) -> Any:
        if not _can_pause(runtime) or len(parts := alone(state)) < 2:
            return node._func(state, config, runtime)

        def tool_call(number: int) -> Any:
            return parts[number]._func(state, _config_of_hidden_task(), runtime)

        return combined(state, [task(tool_call)(number) for number in range(len(parts))])

    async def arun(state: Any, config: Any, runtime: Any) -> Any:
        if not _can_pause(runtime) or len(parts := alone(state)) < 2:
            return await node._afunc(state, config, runtime)

        async def tool_call(number: int) -> Any:
            return await parts[number]._afunc(state, _config_of_hidden_task(), runtime)

        started = [task(tool_call)(number) for number in range(len(parts))]
        await asyncio.gather(*started, return_exceptions=True)
        return combined(state, started)

    node.func, node.afunc = run, arun


def _can_pause(runtime: Any) -> bool:
    return bool(
        runtime and runtime.execution_info and get_config()["configurable"].get(CONFIG_KEY_CHECKPOINTER)
    )


def _config_of_hidden_task() -> Any:
    """Keeps the running task out of the graph's stream of updates, whose readers expect only their own nodes."""
    config = get_config()
    own = config["configurable"][CONFIG_KEY_CALL].args[0]().config
    own["tags"] = [*own.get("tags", ()), TAG_HIDDEN]
    return config


class _GuardedCall:
    """One call. It is judged between the tool's own validation and its function."""

    def __init__(self, tools: ToolGuard, request: Any, messages_key: str) -> None:
        self._tools, self._tool, self._id = tools, request.tool, request.tool_call["id"]
        self._model = _model_name(request.state, messages_key)
        self._key = None
        if _can_pause(request.runtime):
            run = request.runtime.execution_info
            self._key = tools.key(run.thread_id, run.task_id, self._id)

    def tool(self) -> Any:
        """Returns a copy of the tool for this call."""
        original, guarded = self._tool, self._tool.model_copy()

        @functools.wraps(original._run)  # LangChain reads from the signature what to inject
        def run(*args: Any, **kwargs: Any) -> Any:
            call, problem = self._call(original._run, args, kwargs), None
            try:
                while True:
                    try:
                        attempt = self._tools.admit(call, self._key)
                        break
                    except ApprovalPending as pending:
                        value = interrupt(shown(pending.waiting, problem))
                        problem = pass_on(self._tools.boundary, pending.waiting, value)
                return self._tools.run(attempt, lambda: original._run(*args, **kwargs), _failure)
            except NOT_RUN as error:
                return self._error(error)

        @functools.wraps(original._arun)
        async def arun(*args: Any, **kwargs: Any) -> Any:
            call, problem = self._call(original._arun, args, kwargs), None
            try:
                while True:
                    try:
                        attempt = await self._tools.aadmit(call, self._key)
                        break
                    except ApprovalPending as pending:
                        value = interrupt(shown(pending.waiting, problem))
                        boundary = self._tools.boundary
                        problem = await asyncio.to_thread(pass_on, boundary, pending.waiting, value)
                return await self._tools.arun(attempt, lambda: original._arun(*args, **kwargs), _failure)
            except NOT_RUN as error:
                return self._error(error)

        vars(guarded).update(_run=run, _arun=arun)
        return guarded

    def _call(self, method: Any, args: Any, kwargs: dict[str, Any]) -> FrameworkCall:
        tool = self._tool
        by_langchain = {"run_manager", *map(_get_runnable_config_param, (method, tool._run))}
        given = {name: value for name, value in kwargs.items() if name not in by_langchain}
        function = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool._run
        injected = {*_get_all_injected_args(tool).all_injected_keys, _get_runnable_config_param(function)}
        arguments = named_arguments(
            function, args, given, injected | ({"run_manager", "callbacks"} - {*given})
        )
        server = (tool.metadata or {}).get("mcp", {}).get("server", {}).get("name")
        return FrameworkCall(tool.name, arguments, self._id, self._model, server)

    def _error(self, error: Exception) -> Any:
        message = ToolMessage(str(error), tool_call_id=self._id, name=self._tool.name, status="error")
        return (message, None) if self._tool.response_format == "content_and_artifact" else message


def _failure(result: Any) -> Outcome | None:
    update = getattr(result, "update", None)  # of a Command
    returned = update.get("messages") if isinstance(update, dict) else result
    messages = returned if isinstance(returned, list | tuple) else [returned]
    return (
        TOOL_ERROR
        if any(isinstance(one, ToolMessage) and one.status == "error" for one in messages)
        else None
    )


def _model_name(state: Any, messages_key: str) -> str | None:
    messages = state.get(messages_key) if isinstance(state, dict) else getattr(state, messages_key, state)
    for message in reversed(messages) if isinstance(messages, list) else ():
        if isinstance(message, AIMessage):
            name = message.response_metadata.get("model_name") or message.response_metadata.get("model")
            return str(name) if name else None
    return None
