"""Guards the tools of a FastMCP server, and of the servers that are mounted on it.

server = guard(FastMCP("billing"), boundary)
"""

import asyncio
import functools
import inspect
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar, Unpack

from fastmcp.exceptions import ToolError
from fastmcp.server.dependencies import get_access_token, get_context, without_injected_parameters
from fastmcp.server.providers.fastmcp_provider import FastMCPProviderTool
from fastmcp.server.transforms import Transform
from fastmcp.tools.base import InputRequiredToolResult, ToolResult
from fastmcp.tools.function_tool import FunctionTool
from fastmcp.tools.tool_transform import TransformedTool
from fastmcp.utilities.async_utils import call_sync_fn_in_threadpool, is_coroutine_function
from mcp_types import ElicitRequest, ElicitRequestFormParams, InputRequiredResult

from agentboundary.integrations.answers import pass_on_no, pass_on_yes, shown
from agentboundary.integrations.repeats import Repeats
from agentboundary.integrations.tools import (
    NOT_RUN,
    FrameworkCall,
    GuardOptions,
    ToolGuard,
    already_guarded,
    named_arguments,
)
from agentboundary.receipt.canonical import canonical_json
from agentboundary.runtime import endings
from agentboundary.runtime.boundary import Boundary
from agentboundary.runtime.endings import Outcome
from agentboundary.runtime.tally import ApprovalPending, Waiting

__all__ = ["guard"]

Server = TypeVar("Server")

_FIRST_WITH_ROUND_TRIPS = "2026-07-28"  # the version of MCP
_NO_FIELDS: dict[str, Any] = {"type": "object", "properties": {}}


def guard(
    server: Server, boundary: Boundary, *, client_approves: bool = False, **options: Unpack[GuardOptions]
) -> Server:
    """Guards the server in place, and returns it. With `client_approves`, the client's user can approve a call."""
    if not _guard_server(server, ToolGuard(boundary, "fastmcp", "fastmcp-slim", **options), client_approves):
        raise already_guarded("this server")
    return server


def _guard_server(server: Any, tools: ToolGuard, client_approves: bool) -> bool:
    is_new = not any(isinstance(transform, _Guard) for transform in server.transforms)
    if is_new:
        server.add_transform(_Guard(server.name, tools, client_approves))
    return is_new


class _Guard(Transform):
    """Guards each tool when it is looked up. A middleware would see arguments only before their validation."""

    def __init__(self, server: str, tools: ToolGuard, client_approves: bool) -> None:
        self._server, self._tools, self._client_approves = server, tools, client_approves
        self._repeats = Repeats(tools)

    async def list_tools(self, tools: Sequence[Any]) -> Sequence[Any]:
        return [self._guard(tool) for tool in tools]

    async def get_tool(self, name: str, call_next: Any, **options: Any) -> Any:
        tool = await call_next(name, **options)
        return tool and self._guard(tool)

    def _guard(self, tool: Any) -> Any:
        """Changes the tool itself, since transformed tools and background tasks hold on to it."""
        if isinstance(tool, FastMCPProviderTool):
            _guard_server(tool._server, self._tools, self._client_approves)
        elif isinstance(tool, TransformedTool) and tool.fn is tool.forwarding_fn:
            self._guard(tool.parent_tool)
        elif self._tools.covers(tool.name):
            if isinstance(tool, TransformedTool):
                self._guard(tool.parent_tool)
            member = "fn" if isinstance(tool, FunctionTool) else "run"
            if not hasattr(getattr(tool, member), "is_guarded"):
                vars(tool)[member] = self._function(tool) if member == "fn" else self._run(tool)
                vars(tool)[member].is_guarded = True
        return tool

    def _function(self, tool: Any) -> Callable[..., Any]:
        function, name = tool.fn, tool.name
        parameters = inspect.signature(without_injected_parameters(function)).parameters
        injected = inspect.signature(function).parameters.keys() - parameters.keys()
        in_thread = tool.run_in_thread and not is_coroutine_function(function)

        async def to_its_end(call: Callable[[], Any]) -> Any:
            result = await call_sync_fn_in_threadpool(call) if in_thread else call()
            result = await result if inspect.isawaitable(result) else result
            if inspect.isgenerator(result):
                return await call_sync_fn_in_threadpool(list, result) if in_thread else list(result)
            return [item async for item in result] if inspect.isasyncgen(result) else result

        @functools.wraps(function)
        async def guarded(*args: Any, **kwargs: Any) -> Any:
            arguments = named_arguments(function, args, kwargs, injected)
            return await self._call(name, arguments, lambda: to_its_end(lambda: function(*args, **kwargs)))

        return guarded

    def _run(self, tool: Any) -> Callable[..., Any]:
        run, name = tool.run, tool.name

        async def guarded(arguments: dict[str, Any]) -> Any:
            result = await self._call(name, arguments, lambda: run(arguments))
            return InputRequiredToolResult(result) if isinstance(result, InputRequiredResult) else result

        return guarded

    async def _call(self, name: str, arguments: Any, tool: Callable[[], Awaitable[Any]]) -> Any:
        token = get_access_token()
        identity = {"actor": token.client_id, "on_behalf_of": token.subject} if token else {}
        try:
            attempt = await self._admit(
                FrameworkCall(name, arguments, server=self._server, identity=identity)
            )
            if isinstance(attempt, InputRequiredResult):
                return attempt
            return await self._tools.arun(attempt, tool, _failure)
        except NOT_RUN as error:
            raise ToolError(str(error)) from None
        except ApprovalPending as pending:
            raise ToolError(
                f"{pending}. It has not run. Make the same call again once it is approved"
            ) from None

    async def _admit(self, call: FrameworkCall) -> Any:
        """Returns the attempt, or a result that asks the client's user. They are asked once for each call."""
        try:
            return await self._repeats.admit(call, self._server)
        except ApprovalPending as pending:
            waiting, context = pending.waiting, _context_that_can_ask()
            if context is None:
                raise
        question = self._question(waiting)
        if context.request_context.protocol_version < _FIRST_WITH_ROUND_TRIPS:
            reply = await context.session.elicit_form(question, _NO_FIELDS, context.request_id)
        elif not (reply := (context.input_responses or {}).get(waiting.id)):
            form = ElicitRequestFormParams(message=question, requested_schema=_NO_FIELDS)
            return InputRequiredResult(input_requests={waiting.id: ElicitRequest(params=form)})
        boundary = self._tools.boundary
        if reply.action == "decline":
            await asyncio.to_thread(pass_on_no, boundary, str(waiting.key), "declined in the MCP client")
        elif reply.action == "accept" and self._client_approves:
            person = call.identity.get("on_behalf_of")
            await asyncio.to_thread(pass_on_yes, boundary, waiting, "MCP elicitation", person)
        return await self._repeats.admit(call, self._server)

    def _question(self, waiting: Waiting) -> str:
        call = f"{waiting.request.capability} {canonical_json(shown(waiting)['arguments']).decode()}"
        if self._client_approves:
            return f"Approve this call? {call}"
        return f"This call waits for approval as {waiting.id}. Accept once an approver has answered. {call}"


def _context_that_can_ask() -> Any:
    try:
        context = get_context()
        elicitation = context.request_context and context.session.client_capabilities.elicitation
    except (RuntimeError, AttributeError):  # no client, or one that has not said what it can do
        return None
    return context if elicitation and (elicitation.form or not elicitation.url) else None


def _failure(result: Any) -> Outcome | None:
    if isinstance(result, InputRequiredResult | InputRequiredToolResult):
        return endings.failed("input-required")  # the call is made again, with the input
    is_result = isinstance(result, ToolResult) or type(result).__name__ == "CallToolResult"
    return endings.TOOL_ERROR if is_result and result.is_error else None
