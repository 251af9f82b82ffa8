"""Guards the tools of a Pydantic AI agent.

agent = Agent(model, tools=tools, capabilities=[guard(boundary)], output_type=[str, DeferredToolRequests])
"""

import asyncio
from dataclasses import dataclass
from typing import Any, Unpack

from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.exceptions import ApprovalRequired, ToolFailed
from pydantic_ai.messages import ModelResponse, ToolReturnPart
from pydantic_ai.toolsets import WrapperToolset

from agentboundary.integrations.answers import pass_on, pass_on_no, pass_on_yes, shown, waiting_under
from agentboundary.integrations.tools import NOT_RUN, FrameworkCall, GuardOptions, ToolGuard
from agentboundary.receipt.canonical import canonical_json
from agentboundary.runtime.boundary import Boundary
from agentboundary.runtime.tally import ApprovalPending

__all__ = ["guard"]


def guard(boundary: Boundary, **options: Unpack[GuardOptions]) -> Any:
    """Returns the capability that guards every tool of the agent or the run that it is given to."""
    return _Capability(ToolGuard(boundary, "pydantic-ai", "pydantic-ai-slim", **options))


@dataclass
class _Capability(AbstractCapability[Any]):
    tools: ToolGuard

    def get_ordering(self) -> Any:
        return CapabilityOrdering(position="innermost")  # other capabilities can change the arguments

    def get_wrapper_toolset(self, toolset: Any) -> Any:
        return _Toolset(toolset, self.tools)

    async def before_model_request(self, ctx: Any, request_context: Any) -> Any:
        """Records the calls that were denied on resuming, which reach no toolset."""
        for part in request_context.messages[-1].parts:
            if isinstance(part, ToolReturnPart) and part.outcome == "denied":
                key, boundary = _key(self.tools, ctx, part.tool_call_id), self.tools.boundary
                await asyncio.to_thread(pass_on_no, boundary, key, str(part.content), part.answered_by)
        return request_context


@dataclass
class _Toolset(WrapperToolset[Any]):
    tools: ToolGuard

    async def call_tool(self, name: str, tool_args: dict[str, Any], ctx: Any, tool: Any) -> Any:
        def run() -> Any:
            return self.wrapped.call_tool(name, tool_args, ctx, tool)

        if not self.tools.covers(name):
            return await run()
        responses = (message for message in reversed(ctx.messages) if isinstance(message, ModelResponse))
        model = getattr(next(responses, None), "model_name", None) or ctx.model.model_name
        identity = {"on_behalf_of": ctx.user_id}
        call = FrameworkCall(name, tool_args, ctx.tool_call_id, model, _mcp_server(tool), identity=identity)
        key = _key(self.tools, ctx, ctx.tool_call_id)
        problem = await asyncio.to_thread(self._pass_on, ctx, call, key) if ctx.tool_call_approved else None
        try:
            try:
                attempt = await self.tools.aadmit(call, key)
            except ApprovalPending as pending:
                raise ApprovalRequired(shown(pending.waiting, problem)) from None
            return await self.tools.arun(attempt, run, lambda result: None)
        except NOT_RUN as error:
            raise ToolFailed(str(error)) from None

    def _pass_on(self, ctx: Any, call: FrameworkCall, key: str) -> str | None:
        """A yes counts only for a request that was waiting when it came."""
        boundary = self.tools.boundary
        if not (waiting := waiting_under(boundary, key)):
            return None
        if canonical_json(self.tools.describe(call).arguments) != canonical_json(waiting.request.arguments):
            return None  # the yes is for arguments that were overridden
        if {"receipt_id", "answer"} <= set(ctx.tool_call_metadata or ()):
            return pass_on(boundary, waiting, ctx.tool_call_metadata)
        return pass_on_yes(boundary, waiting, "DeferredToolResults", ctx._answered_by)


def _key(tools: ToolGuard, ctx: Any, call_id: str) -> str:
    """Some models use the same id in every turn, so its uses are counted."""
    responses = (message for message in ctx.messages if isinstance(message, ModelResponse))
    uses = sum(call.tool_call_id == call_id for response in responses for call in response.tool_calls)
    return tools.key(ctx.conversation_id, call_id, uses)


def _mcp_server(tool: Any) -> str | None:
    while hasattr(tool, "source_tool"):
        tool = tool.source_tool
    toolset = tool.toolset
    while isinstance(toolset, WrapperToolset):
        toolset = toolset.wrapped
    # By name, since MCP is an optional part of Pydantic AI.
    if not any(kind.__name__ == "MCPToolset" for kind in type(toolset).__mro__):
        return None
    return str(toolset.id or getattr(getattr(toolset, "server_info", None), "name", "unknown"))
