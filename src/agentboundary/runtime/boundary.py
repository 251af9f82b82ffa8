"""The action lifecycle on a signed ledger."""

import functools
import inspect
import os
import re
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, Self, TypeVar, cast

from agentboundary import __version__
from agentboundary.errors import InputError
from agentboundary.ledger.writer import Ledger
from agentboundary.policy.actions import (
    IMPLICIT_DENY,
    Policy,
    PolicySet,
    PolicySource,
    Ruling,
    load_policies,
    make_policy,
)
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.parsing import parse_arguments
from agentboundary.receipt.provenance import INFERRED, OBSERVED, SYNTHESIZED
from agentboundary.receipt.schema import V0_2
from agentboundary.runtime.attempt import Attempt
from agentboundary.runtime.lifecycle import Lifecycle
from agentboundary.runtime.model import Action, Outcome, utc_now
from agentboundary.runtime.values import Parameters, frozen, json_form

if TYPE_CHECKING:
    from agentboundary.runtime.approvers import Callback, CallbackApprover, TerminalApprover

P = ParamSpec("P")
R = TypeVar("R")

_CAPABILITY = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*")
_UNKNOWN_ACTOR = {"type": "agent", "id": "unknown"}
_UNKNOWN_AGENT = {"framework": "agentboundary", "framework_version": __version__, "model": "unknown"}


class Boundary:
    """Judges each action by the policies, gets approval where they ask for it, and records a receipt.

    Without an `approver` callback, an action that needs approval waits for `agentboundary approvals`.
    """

    def __init__(
        self,
        ledger: str | os.PathLike[str],
        policies: PolicySource | PolicySet | None = None,
        *,
        actor: str | Mapping[str, str] | None = None,
        agent: Mapping[str, str] | None = None,
        approver: "Callback | None" = None,
        approval_timeout: float = 300,
        key_file: str | os.PathLike[str] | None = None,
    ) -> None:
        if not approval_timeout >= 0:
            raise InputError(f"approval_timeout is a number of seconds, and cannot be {approval_timeout}")
        self.policies = policies if isinstance(policies, PolicySet) else load_policies(policies or ())
        for policy in self.policies:
            _require_matchable(policy)
        self.actor, self._actor_provenance = _actor(actor)
        self.agent, self._agent_provenance = _member("agent", agent, _UNKNOWN_AGENT)
        self.ledger = Ledger(ledger, key_file=key_file)
        self.ledger.add_policies(policy.entry for policy in self.policies)
        self.path: Path = self.ledger.path
        self.verifier_key = self.ledger.verifier_key
        self._stored = PolicySet(self.policies)
        self._callback, self._approval_timeout = approver, approval_timeout
        self._lifecycle = Lifecycle(self.policies, self.ledger, approvals=lambda r: self._approver().ask(r))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.ledger.close()

    def action(
        self,
        capability: str,
        *,
        system: str,
        environment: str = "prod",
        name: str | None = None,
        resource_id: str | None = None,
        ignore: Collection[str] = (),
    ) -> Callable[[Callable[P, R]], Callable[P, R]]:
        """Puts a function, sync or async, behind the boundary. A blocked call raises ActionBlocked.

        Parameters named in `ignore`, such as a client object, are neither judged nor recorded.
        """

        def decorate(function: Callable[P, R]) -> Callable[P, R]:
            _require_plain_function(function)
            parameters = Parameters(function, ignore)
            tool = name or getattr(function, "__name__", capability)
            described = self.describe(
                capability, {}, system=system, environment=environment, name=tool, resource_id=resource_id
            )
            self._lifecycle.judge(described).intent()  # a bad name shows now, not at the first call
            members = described.actor, described.agent, described.tool, described.target

            @functools.wraps(function)
            def guarded(*args: P.args, **kwargs: P.kwargs) -> R:
                positional, named, arguments = parameters.freeze(args, kwargs)
                with self.begin(Action(*members, arguments, described.provenance, is_checked=True)):
                    return _finished(function(*positional, **named))

            @functools.wraps(function)
            async def guarded_async(*args: P.args, **kwargs: P.kwargs) -> Any:
                positional, named, arguments = parameters.freeze(args, kwargs)
                with await self.abegin(Action(*members, arguments, described.provenance, is_checked=True)):
                    return await cast(Awaitable[Any], function(*positional, **named))

            return cast(Callable[P, R], guarded_async) if inspect.iscoroutinefunction(function) else guarded

        return decorate

    def call(
        self, capability: str, function: Callable[..., R], arguments: Mapping[str, Any], **where: Any
    ) -> R:
        """Runs `function(**arguments)` as an action. `where` takes the options of `describe`."""
        action, private = self._direct(capability, function, arguments, where)
        with self.begin(action):
            return _finished(function(**private))

    async def acall(
        self,
        capability: str,
        function: Callable[..., Awaitable[R]],
        arguments: Mapping[str, Any],
        **where: Any,
    ) -> R:
        """`call`, for an async function."""
        action, private = self._direct(capability, function, arguments, where)
        with await self.abegin(action):
            result = function(**private)
            return await result if inspect.isawaitable(result) else cast(R, result)

    def describe(
        self,
        capability: str,
        arguments: Any,
        *,
        system: str,
        environment: str = "prod",
        name: str | None = None,
        tool_version: str | None = None,
        resource_id: str | None = None,
        actor: str | Mapping[str, str] | None = None,
        agent: Mapping[str, str] | None = None,
        provenance: Mapping[str, str] | None = None,
        result_ref: str | None = None,
    ) -> Action:
        """An action with this boundary's defaults. What nobody stated is marked as synthesized."""
        if not _CAPABILITY.fullmatch(capability):
            raise InputError(f"a capability is lower-case words joined by dots, not {capability!r:.80}")
        who, who_provenance = _actor(actor) if actor else (self.actor, self._actor_provenance)
        what, what_provenance = (
            _member("agent", agent, _UNKNOWN_AGENT) if agent else (self.agent, self._agent_provenance)
        )
        tool = {"name": name or capability, "capability": capability}
        target = {"system": system, "environment": environment}
        if tool_version:
            tool["version"] = tool_version
        if resource_id:
            target["resource_id"] = resource_id
        stated = {f"tool.{key}": OBSERVED for key in tool} | {f"target.{key}": OBSERVED for key in target}
        if not name:
            stated["tool.name"] = INFERRED
        sources = {**who_provenance, **what_provenance, **stated, **(provenance or {})}
        return Action(who, what, tool, target, json_form(arguments), sources, result_ref=result_ref)

    def begin(self, action: Action, policy: Policy | None = None) -> Attempt:
        """Returns once the action may run; finish the attempt when it has. Raises ActionBlocked."""
        return self._lifecycle.begin(action, self._store(policy))

    async def abegin(self, action: Action, policy: Policy | None = None) -> Attempt:
        """`begin`, leaving the event loop free while approval is awaited."""
        return await self._lifecycle.abegin(
            action, lambda r: self._approver().ask_async(r), self._store(policy)
        )

    def record(
        self, finished: Iterable[tuple[Action, Outcome]], policy: Policy | None = None
    ) -> list[Receipt]:
        """Judges and records, in one batch, actions that something else has run or blocked."""
        self._store(policy)
        entries = [self._lifecycle.judge(action, policy).entry(outcome) for action, outcome in finished]
        self.ledger.append(entries)
        return [entry.draft for entry in entries]

    def judge(self, action: Action, policy: Policy | None = None) -> Attempt:
        """The decision alone. No receipt is due until the attempt is finished or detached."""
        return self._lifecycle.judge(action, self._store(policy))

    def detach(self, attempt: Attempt, key: str) -> None:
        """Keeps the attempt open beyond this process, for `resume` to find by its key."""
        self.ledger.write_intent(attempt.intent(), key)
        attempt.intended = True

    def detached(self, prefix: str = "") -> dict[str, str]:
        """The keys of the detached attempts that are still open, each with the time when it began."""
        entries = self.ledger.detached()
        return {key: entry.draft["issued_at"] for key, entry in entries.items() if key.startswith(prefix)}

    def resume(self, key: str, action: Action | None = None) -> Attempt | None:
        """The open attempt with that key. Give `action` if what ran may differ: it is judged again."""
        if (entry := self.ledger.detached().get(key)) is None:
            return None
        draft, canonical = entry.draft, entry.arguments or b"null"
        if action:
            attempt = self._lifecycle.judge(action, receipt_id=draft["receipt_id"])
        else:
            sources = {
                path: how for path, how in draft.get("provenance", {}).items() if _describes_action(path)
            }
            members = draft["actor"], draft["agent"], draft["tool"], draft["target"]
            result_ref = draft["execution"].get("result_ref")
            action = Action(*members, parse_arguments(canonical), sources or None, result_ref=result_ref)
            ruling = Ruling(self._policy_of(draft), draft["policy"]["decision"], "")
            attempt = Attempt(draft["receipt_id"], action, canonical, ruling, self.ledger, utc_now, V0_2)
        if attempt.arguments_hash == draft["arguments_hash"] and attempt.action.tool == draft["tool"]:
            attempt.approval = draft.get("approval")
        attempt.intended = True
        return attempt

    def _direct(
        self,
        capability: str,
        function: Callable[..., Any],
        arguments: Mapping[str, Any],
        where: dict[str, Any],
    ) -> tuple[Action, dict[str, Any]]:
        _require_plain_function(function)
        private = frozen(arguments)
        return self.describe(
            capability, private, **{"name": getattr(function, "__name__", None), **where}
        ), private

    def _store(self, policy: Policy | None) -> Policy | None:
        if policy is not None and policy is not IMPLICIT_DENY:
            known = self._stored.get(policy.name, policy.version)
            if known is not policy and (known is None or known.entry != policy.entry):
                self.ledger.add_policies([policy.entry])
                self._stored.add(policy)
        return policy

    def _policy_of(self, draft: Receipt) -> Policy:
        wanted = draft["policy"]["name"], draft["policy"]["version"]
        stored = (entry for entry in self.ledger.policies() if (entry["name"], entry["version"]) == wanted)
        return self._stored.get(*wanted) or make_policy(next(stored))

    def _approver(self) -> "CallbackApprover | TerminalApprover":
        from agentboundary.runtime import approvers  # asyncio is slow to import, and most actions never wait

        if self._callback:
            return approvers.CallbackApprover(self._callback, self._approval_timeout)
        return approvers.TerminalApprover(str(self.path), self._approval_timeout)


def _actor(given: str | Mapping[str, str] | None) -> tuple[dict[str, str], dict[str, str]]:
    return _member("actor", {"id": given} if isinstance(given, str) else given, _UNKNOWN_ACTOR)


def _member(
    name: str, given: Mapping[str, str] | None, defaults: dict[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """A member of the receipt, and the provenance of its leaves."""
    given = given or {}
    if "framework" in given:
        defaults = defaults | {"framework_version": "unknown"}
    member = {**defaults, **given}
    return member, {f"{name}.{key}": OBSERVED if key in given else SYNTHESIZED for key in member}


def _describes_action(path: str) -> bool:
    return not path.startswith(("execution.", "approval."))


def _require_matchable(policy: Policy) -> None:
    """A denial of `shell.Bash` would never match, and leave the action to a laxer entry."""
    for pattern in policy.entry["capabilities"]:
        if not _CAPABILITY.fullmatch(pattern.replace("*", "a")):
            raise InputError(
                f"policy {policy.name} version {policy.version}: {pattern!r:.80} can never match, "
                "since a capability is lower-case words joined by dots"
            )


def _require_plain_function(function: Callable[..., Any]) -> None:
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise InputError("a generator runs after its call returns, so its receipt would come too early")


def _finished(result: R) -> R:
    if inspect.iscoroutine(result):
        result.close()
        raise InputError("the function returned a coroutine; declare it with `async def`, or use acall()")
    return result
