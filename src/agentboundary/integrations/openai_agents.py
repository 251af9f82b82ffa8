"""Guards the tools of an agent of the OpenAI Agents SDK, and of the agents that it hands work to.

agent = guard(Agent(name="Support", tools=tools), boundary)
"""

import asyncio
import copy
import dataclasses
import inspect
import json
import traceback
from collections.abc import Callable
from contextvars import ContextVar
from types import SimpleNamespace
from typing import Any, TypeVar, Unpack
from uuid import uuid4

from agents import (
    Agent,
    ApplyPatchTool,
    ComputerTool,
    CustomTool,
    FunctionTool,
    LocalShellTool,
    ShellResult,
    ShellTool,
)
from agents.models import get_default_model
from agents.models.fake_id import FAKE_RESPONSES_ID
from agents.tool import _DEFAULT_FAILURE_HANDLED_ATTR, maybe_invoke_function_tool_failure_error_function
from agents.util._approvals import evaluate_function_tool_approval

from agentboundary.errors import InputError
from agentboundary.integrations.answers import pass_on_no, pass_on_yes, waiting_under
from agentboundary.integrations.tools import (
    NOT_RUN,
    FrameworkCall,
    GuardOptions,
    ToolGuard,
    already_guarded,
    call_key,
    named_arguments,
)
from agentboundary.runtime import endings
from agentboundary.runtime.arguments import Parameters
from agentboundary.runtime.backend import AnyAttempt
from agentboundary.runtime.boundary import Boundary
from agentboundary.runtime.endings import Outcome
from agentboundary.runtime.tally import ApprovalPending, Waiting

__all__ = ["guard", "waiting_for"]

AnyAgent = TypeVar("AnyAgent")

_FRAMEWORK = "openai-agents"
_MARK = "agentboundary_call"
_failures: ContextVar[list[Outcome]] = ContextVar("agentboundary.failures")
"""Those of the running call, which the SDK turns into ordinary results."""


def guard(agent: AnyAgent, boundary: Boundary, **options: Unpack[GuardOptions]) -> AnyAgent:
    """Guards the agent in place, with its clones, its hand-offs and the agents that are its tools. Returns it."""
    if not isinstance(agent, Agent):
        raise InputError(f"guard() takes an Agent, not a {type(agent).__name__}")
    if hasattr(agent, "_tool_guard"):
        raise already_guarded("this agent")
    _guard_agent(agent, ToolGuard(boundary, _FRAMEWORK, "openai-agents", **options))
    return agent


def waiting_for(boundary: Boundary, interruption: Any) -> Waiting | None:
    """Returns the request that paused a run, or None if it has been answered or has ended."""
    return waiting_under(boundary, _key_of(interruption.raw_item))


def _key_of(call: Any) -> str:
    """Names one call that a model made. Some models give the same call id to many, so that is not enough."""
    members = dict(call)
    mark = (members.get("provider_data") or {}).get(_MARK)
    return call_key(_FRAMEWORK, members.get("call_id"), mark or members.get("id"))


def _give_identity(call: Any) -> None:
    """Marks a call that has no item id of its own. A saved run keeps `provider_data`, and no model is sent it."""
    if call.id in (None, FAKE_RESPONSES_ID, call.call_id):
        call.provider_data = {_MARK: uuid4().hex, **(getattr(call, "provider_data", None) or {})}


def _guard_agent(agent: Any, tools: ToolGuard) -> None:
    if hasattr(agent, "_tool_guard"):
        return
    for tool in agent.tools:
        _require_reachable(tool, tools)
    base: Any = type(agent)

    class Guarded(base):  # a class, which clones keep
        _tool_guard = tools

        async def get_all_tools(self, run_context: Any) -> list[Any]:
            await _pass_on_answers(tools, run_context)
            return [_guarded(tool, self, tools) for tool in await super().get_all_tools(run_context)]

        def __getattribute__(self, name: str) -> Any:
            # A restored run can start at any agent, which the SDK finds by reading these.
            value = super().__getattribute__(name)
            for item in value if name in ("handoffs", "tools") and isinstance(value, list) else ():
                _guard_target(item, tools)
            return value

    Guarded.__name__ = Guarded.__qualname__ = base.__name__
    agent.__class__ = Guarded
    for item in (*agent.tools, *agent.handoffs):
        _guard_target(item, tools)


def _guard_target(item: Any, tools: ToolGuard) -> None:
    """Guards the agent that a hand-off or a tool leads to."""
    reference = getattr(item, "_agent_ref", None)
    target = reference() if reference else getattr(item, "_agent_instance", item)
    if isinstance(target, Agent):
        _guard_agent(target, tools)
    elif (choose := getattr(item, "on_invoke_handoff", None)) and not hasattr(item, "_tool_guard"):

        async def choose_guarded(*arguments: Any) -> Any:
            _guard_agent(chosen := await choose(*arguments), tools)
            return chosen

        item.on_invoke_handoff, item._tool_guard = choose_guarded, tools


def _require_reachable(tool: Any, tools: ToolGuard) -> None:
    if isinstance(tool, ComputerTool | LocalShellTool) and tools.covers(tool.name):
        raise InputError(
            f"{tool.name} is a {type(tool).__name__}, which cannot be guarded. Make it a function tool, "
            f"or let it run without a decision or a receipt with unguarded=[{tool.name!r}]"
        )


def _guarded(tool: Any, agent: Any, tools: ToolGuard) -> Any:
    _require_reachable(tool, tools)
    if not tools.covers(tool.name):
        return tool
    if not isinstance(tool, FunctionTool):
        _guard_executor(tool, tools)
    if not isinstance(tool, FunctionTool) or tool._is_agent_tool:
        return tool
    calls, guarded = _GuardedCalls(tool, agent, tools), copy.copy(tool)
    guarded.needs_approval, guarded.on_invoke_tool = calls.needs_approval, calls.invoke
    return guarded


def _guard_executor(tool: Any, tools: ToolGuard) -> None:
    """Guards a local shell, patch or custom tool in place, since the SDK checks that these stay the same."""

    def guarding(execute: Any, read: Callable[..., tuple[str, Any]]) -> Any:
        async def run(given: Any) -> Any:
            result = execute(*given)
            return await result if inspect.isawaitable(result) else result

        async def guarded(*given: Any) -> Any:
            (call_id, arguments), model = read(*given), _model_name(_of_caller("agent"), _of_caller("config"))
            attempt = await tools.aadmit(FrameworkCall(tool.name, arguments, call_id, model), None)
            return await tools.arun(attempt, lambda: run(given), _executor_failure)

        return guarded

    def read_patch(operation: Any) -> tuple[str, Any]:
        return operation.call_id, {
            name: getattr(operation, name) for name in ("type", "path", "diff", "move_to")
        }

    if hasattr(tool, "_tool_guard"):
        return
    if isinstance(tool, ShellTool) and tool.executor:
        tool.executor = guarding(tool.executor, lambda request: (request.data.call_id, request.data.action))
    elif isinstance(tool, ApplyPatchTool):
        methods = {name: getattr(tool.editor, name) for name in ("create_file", "update_file", "delete_file")}
        tool.editor = SimpleNamespace(
            **{name: guarding(method, read_patch) for name, method in methods.items()}
        )
    elif isinstance(tool, CustomTool):
        tool.on_invoke_tool = guarding(
            tool.on_invoke_tool, lambda call, text: (call.tool_call_id, {"input": text})
        )
    tool._tool_guard = tools


def _executor_failure(result: Any) -> Outcome | None:
    commands = result.output if isinstance(result, ShellResult) else ()
    has_failed = any(command.exit_code or command.status == "timeout" for command in commands)
    return endings.TOOL_ERROR if has_failed or getattr(result, "status", None) == "failed" else None


async def _pass_on_answers(tools: ToolGuard, context: Any) -> None:
    """Passes on what `RunState.approve` and `reject` said of single calls. If a yes is not enough, it pauses again."""

    def is_open(call_id: str) -> bool:
        return call_id in keys and not getattr(context._tool_invocations.get(call_id), "completed", False)

    def pass_on(record: Any) -> None:
        for call_id in filter(is_open, record.rejected):
            pass_on_no(boundary, keys[call_id], record.rejection_messages.get(call_id))
        for call_id in list(filter(is_open, record.approved)):
            if waiting := waiting_under(boundary, keys[call_id]):
                pass_on_yes(boundary, waiting, "RunState.approve")
                if waiting_under(boundary, keys[call_id]):
                    record.approved.remove(call_id)

    boundary = tools.boundary
    keys = {item.call_id: _key_of(item.raw_item) for item in _resumed_interruptions()}
    for record in list(context._approvals.values()):
        if any(map(is_open, record.approved + record.rejected)):
            await asyncio.to_thread(pass_on, record)


def _resumed_interruptions() -> Any:
    """Returns those of the run that is being resumed. The SDK's copies, for pausing again, get their marks back."""
    for item, copied in (_of_caller("validated_function_approval_items") or {}).items():
        if data := dict(item.raw_item).get("provider_data"):
            copied.raw_item.provider_data = data
    return _of_caller("pending_approval_items") or ()


class _GuardedCalls:
    """The calls of one tool in one turn. The SDK can only pause before it invokes, so a call is admitted then."""

    def __init__(self, tool: Any, agent: Any, tools: ToolGuard) -> None:
        self._tool, self._agent, self._tools = copy.copy(tool), agent, tools
        self._decided: dict[str, tuple[AnyAttempt | Exception, Any]] = {}
        self._invoker = getattr(self._tool.on_invoke_tool, "_invoke", self._tool.on_invoke_tool)
        if report := getattr(self._invoker, "_on_handled_error", None):

            def note_failure(tool: Any, error: Exception, *details: Any) -> None:
                _failures.get([]).append(endings.failed(type(error).__name__))
                report(tool, error, *details)

            self._invoker._on_handled_error = note_failure
        if server := tool._mcp_server_ref and tool._mcp_server_ref():
            _note_failures_of(server)

    async def needs_approval(self, context: Any, parameters: dict[str, Any], call_id: str) -> bool:
        text, tools, config = (
            json.dumps(parameters),
            self._tools,
            getattr(_of_caller("tool_context"), "run_config", None),
        )
        _give_identity(made := _of_caller("raw_tool_call") or _of_caller("tool_call"))
        own = await evaluate_function_tool_approval(self._tool, context, text, call_id)
        tool_asks = bool(own.outcome != "invoke")
        if not tools.pauses:
            return tool_asks
        try:
            call, prepared = self._validated(text, call_id, config)
        except Exception:  # `invoke` reports it
            return tool_asks
        try:
            if tool_asks and not tools.boundary.judge(tools.describe(call)).awaits_approval:
                return True
            self._decided[call_id] = await tools.aadmit(call, _key_of(made)), prepared
        except ApprovalPending:
            return True
        except NOT_RUN as error:
            self._decided[call_id] = error, None
        if task := asyncio.current_task():
            task.add_done_callback(lambda _: self._abandon(call_id))
        return False

    async def invoke(self, context: Any, text: str) -> Any:
        call_id, failures = context.tool_call_id, list[Outcome]()
        decision, prepared = self._decided.pop(call_id, (None, None))
        if decision is None:
            try:
                call, prepared = self._validated(text, call_id, context.run_config)
            except Exception as error:
                failure = {"function_tool": self._tool, "context": context, "error": error}
                if (message := await maybe_invoke_function_tool_failure_error_function(**failure)) is None:
                    raise
                return message
        noting = _failures.set(failures)
        try:
            if isinstance(decision, Exception):
                raise decision
            attempt = decision or await self._tools.aadmit(call, _key_of(context.tool_call))
            # The tool gets the very values that were judged.
            context._function_tool_arguments = prepared and dataclasses.replace(prepared, arguments=text)
            return await self._tools.arun(
                attempt,
                lambda: self._tool.on_invoke_tool(context, text),
                lambda _: next(iter(failures), None),
            )
        except (*NOT_RUN, ApprovalPending) as error:
            setattr(context, _DEFAULT_FAILURE_HANDLED_ATTR, True)  # or it must fit the tool's output type
            return str(error)
        finally:
            _failures.reset(noting)

    def _validated(self, text: str, call_id: str, config: Any) -> tuple[FrameworkCall, Any]:
        """Returns the call, and for a Python function the SDK's validated arguments. Raises if they are invalid."""
        tool, name, server = self._tool, self._tool.name, None
        prepare = getattr(self._invoker, "prepare_arguments", None)
        if prepared := prepare and prepare("{}", name):
            prepared = prepared.owner(text, name)
            context = Parameters(tool.__wrapped__, (), {}).ignored
            args = [None, *prepared.args] if context else prepared.args
            arguments = named_arguments(tool.__wrapped__, args, prepared.kwargs, context)
        elif tool._mcp_tool_binding:
            server, name = tool._mcp_tool_binding[:2]
            arguments = json.loads(tool._mcp_server_ref.normalize_arguments(text) or "{}")
        else:
            arguments = json.loads(text or "{}")
        return FrameworkCall(name, arguments, call_id, _model_name(self._agent, config), server), prepared

    def _abandon(self, call_id: str) -> None:
        """Ends a call that was admitted and never invoked, as when a guardrail rejects it."""
        attempt, _ = self._decided.pop(call_id, (None, None))
        if attempt and not isinstance(attempt, Exception):
            attempt.end_if_open(endings.CANCELLED)


def _of_caller(name: str) -> Any:
    """Reads a variable of the SDK's caller. Only it has the run's settings, which can override the agent's model."""
    frames = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
    of_sdk = (
        frame.f_locals for frame in frames if frame.f_globals.get("__package__") == "agents.run_internal"
    )
    return next((variables[name] for variables in of_sdk if name in variables), None)


def _model_name(agent: Any, config: Any) -> str | None:
    model = agent and config and (config.model or agent.model or get_default_model())
    name = getattr(model, "model", model)
    return name if isinstance(name, str) else None


def _note_failures_of(server: Any) -> None:
    """The SDK drops the flag by which an MCP server says that its tool failed."""
    if hasattr(server, "_notes_failures"):
        return
    call_tool = server.call_tool

    async def noting(*args: Any, **kwargs: Any) -> Any:
        result = await call_tool(*args, **kwargs)
        if result.model_dump(by_alias=True, exclude={"content"}).get("isError"):
            _failures.get([]).append(endings.TOOL_ERROR)
        return result

    server.call_tool, server._notes_failures = noting, True
