"""Guards the tools of an agent of the Claude Agent SDK: the built-in ones, MCP servers' and sub-agents'.

options = guard(ClaudeAgentOptions(allowed_tools=["Bash"]), boundary)
"""

import asyncio
import dataclasses
from typing import Any, NamedTuple, TypeVar, Unpack

from claude_agent_sdk import HookMatcher, PermissionResultAllow, PermissionResultDeny

from agentboundary.integrations.repeats import Repeats
from agentboundary.integrations.tools import (
    NOT_RUN,
    FrameworkCall,
    GuardOptions,
    ToolGuard,
    already_guarded,
    call_key,
)
from agentboundary.receipt.capabilities import tool_capability
from agentboundary.receipt.times import format_time
from agentboundary.runtime import endings
from agentboundary.runtime.backend import AnyAttempt
from agentboundary.runtime.boundary import Boundary
from agentboundary.runtime.endings import Outcome
from agentboundary.runtime.model import utc_now
from agentboundary.runtime.tally import ApprovalPending, Waiting

__all__ = ["guard", "waiting_for"]

AgentOptions = TypeVar("AgentOptions")
Event = dict[str, Any]

_FRAMEWORK = "claude-agent-sdk"
_HOOK_SECONDS = 7 * 86400  # the boundary's approval_timeout ends a wait


def guard(options: AgentOptions, boundary: Boundary, **guard_options: Unpack[GuardOptions]) -> AgentOptions:
    """Returns a copy of the options, with hooks that guard every tool. The SDK's permissions still apply."""
    given: Any = options
    calls = _Calls(ToolGuard(boundary, _FRAMEWORK, "claude-agent-sdk", **guard_options))
    hooks = {name: list(matchers) for name, matchers in (given.hooks or {}).items()}
    earlier = hooks.get("PreToolUse", [])
    if any(isinstance(getattr(hook, "__self__", None), _Calls) for one in earlier for hook in one.hooks):
        raise already_guarded("this agent")
    hooks["PreToolUse"] = [
        dataclasses.replace(one, hooks=[calls.judging_changes(hook) for hook in one.hooks]) for one in earlier
    ]
    for name, hook in {
        "PreToolUse": calls.start,
        "PostToolUse": calls.finish,
        "PostToolUseFailure": calls.finish,
        "PostToolBatch": calls.finish_batch,
    }.items():
        hooks.setdefault(name, []).append(
            HookMatcher(hooks=[hook], timeout=_HOOK_SECONDS, on_failure="block")
        )
    can_use_tool = given.can_use_tool and calls.judging_permission(given.can_use_tool)
    guarded: AgentOptions = dataclasses.replace(given, hooks=hooks, can_use_tool=can_use_tool)
    return guarded


def waiting_for(boundary: Boundary, session_id: str) -> list[Waiting]:
    """Returns the requests of that session which nobody has answered yet."""
    prefix = call_key(_FRAMEWORK, session_id, "")
    return [waiting for waiting in boundary.waiting() if str(waiting.key).startswith(prefix)]


class _Admitted(NamedTuple):
    event: Event
    attempt: AnyAttempt


class _Calls:
    """Follows each call from the hook before it to the hook after it."""

    def __init__(self, tools: ToolGuard) -> None:
        self._tools, self._repeats = tools, Repeats(tools)
        # A call is judged again for each change to its input, and the one that ran is known only afterwards.
        self._admitted: dict[tuple[str, str], list[_Admitted]] = {}

    async def start(self, event: Event, *details: Any) -> Event:
        # A pause would end a sub-agent, so its calls wait where they are.
        return (
            await self._admit(event, can_pause="agent_id" not in event) or {}
        )  # "allow" would skip permissions

    def judging_changes(self, hook: Any) -> Any:
        async def judging(event: Event, *details: Any) -> Any:
            output = await hook(event, *details)
            changed = (output or {}).get("hookSpecificOutput", {}).get("updatedInput")
            if changed is None or changed == event["tool_input"]:
                return output
            try:
                return await self.start(event | {"tool_input": changed}) or output
            except Exception as error:  # the hook's own failures may be set to let the call through
                return _decision("deny", f"the changed input could not be judged: {error}")

        return judging

    def judging_permission(self, can_use_tool: Any) -> Any:
        async def judging(name: str, given: Event, context: Any) -> Any:
            result = await can_use_tool(name, given, context)
            changed = result.updated_input if isinstance(result, PermissionResultAllow) else None
            if changed is None or changed == given or not self._tools.covers(name):
                return result
            event = next(
                one[0].event for (_, call), one in self._admitted.items() if call == context.tool_use_id
            )
            denial = await self._admit(event | {"tool_input": changed}, can_pause=False)
            reason = denial and denial["hookSpecificOutput"]["permissionDecisionReason"]
            return PermissionResultDeny(message=reason) if reason else result

        return judging

    async def finish(self, event: Event, *details: Any) -> Event:
        if not self._tools.covers(event["tool_name"]):
            return {}
        outcome = endings.SUCCEEDED if event["hook_event_name"] == "PostToolUse" else endings.TOOL_ERROR
        outcome = endings.UNKNOWN if event.get("is_interrupt") else outcome
        admitted = self._admitted.pop(_identity(event, event), [])
        ran = next((one for one in admitted if one.event["tool_input"] == event["tool_input"]), None)
        unused = endings.SUPERSEDED
        if ran:
            if outcome is endings.SUCCEEDED:
                outcome = self._tools.success(ran.attempt, event.get("tool_response"))
            await asyncio.to_thread(ran.attempt.end_if_open, outcome)
        elif self._tools.boundary.has_recorder:  # a recorder takes no action that it has not admitted
            unused = endings.failed("input-changed")
        else:  # a hook in a settings file changed the input, so it can only be judged now
            action = self._tools.describe(_call(event))
            await asyncio.to_thread(self._tools.boundary.record, [(action, outcome)])
        for other in admitted:
            if other is not ran:
                await asyncio.to_thread(other.attempt.end_if_open, unused)
        return {}

    async def finish_batch(self, event: Event, *details: Any) -> Event:
        """Ends the calls that the SDK's own permissions denied, of which it gives no other sign."""
        for call in event["tool_calls"]:
            for admitted in self._admitted.pop(_identity(event, call), []):
                await asyncio.to_thread(admitted.attempt.end_if_open, _unreported(call))
        return {}

    async def _admit(self, event: Event, *, can_pause: bool) -> Event | None:
        """Returns the hook's output if the call must not run now."""
        if not self._tools.covers(event["tool_name"]):
            return None
        try:
            if can_pause:
                attempt = await self._repeats.admit(_call(event), event["session_id"])
            else:
                attempt = await self._tools.aadmit(_call(event), None)
        except NOT_RUN as error:
            return _decision("deny", str(error))
        except ApprovalPending as pending:
            return _decision("defer", str(pending))
        self._admitted.setdefault(_identity(event, event), []).append(_Admitted(event, attempt))
        return None


def _call(event: Event) -> FrameworkCall:
    name = event["tool_name"]
    server = name.split("__")[1] if name.startswith("mcp__") else None
    capability = tool_capability("claude-code", name)  # as with the hook, so that one policy serves both
    return FrameworkCall(
        name, event["tool_input"], event["tool_use_id"], event.get("model"), server, capability
    )


def _identity(event: Event, call: Event) -> tuple[str, str]:
    return event["session_id"], call["tool_use_id"]


def _decision(verb: str, reason: str) -> Event:
    members = {"permissionDecision": verb, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **members}}


def _unreported(call: Event) -> Outcome:
    response = call.get("tool_response")
    may_have_run = not isinstance(response, str) or response.startswith("[Request interrupted")
    outcome = endings.UNKNOWN if may_have_run else endings.DENIED_ELSEWHERE
    return endings.unreported(outcome, format_time(utc_now()))
