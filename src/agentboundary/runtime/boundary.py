"""`Boundary`, which runs the action lifecycle on a signed ledger."""

import functools
import inspect
import os
import re
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any, ParamSpec, Self, TypeVar, cast

from msgspec.structs import replace

from agentboundary._version import __version__
from agentboundary.anchoring import anchoring
from agentboundary.errors import InputError
from agentboundary.ledger.writer import Ledger
from agentboundary.policy.actions import REQUIRE_APPROVAL, Policy, PolicySet, PolicySource, load_policies
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.provenance import INFERRED, OBSERVED, SYNTHESIZED
from agentboundary.receipt.sealing import ONLY_SECRETS, Privacy, for_receipt
from agentboundary.runtime.approval_request import ApprovalRequest
from agentboundary.runtime.attempt import Attempt
from agentboundary.runtime.built_in_policies import UNAPPROVED
from agentboundary.runtime.endings import BLOCKED, Outcome
from agentboundary.runtime.lifecycle import Approver, Lifecycle
from agentboundary.runtime.model import Clock, ProposedAction, Reply, utc_now
from agentboundary.runtime.values import Parameters, copy_arguments, json_form
from agentboundary.runtime.waiting_room import TerminalApprover

P = ParamSpec("P")
R = TypeVar("R")

_CAPABILITY = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*")
_GENERATOR = "a generator runs after its call returns, so its receipt would come too early"
_DEFAULTS = {
    "actor": {"type": "agent", "id": "unknown"},
    "agent": {"framework": "agentboundary", "framework_version": __version__, "model": "unknown"},
}


class Boundary:
    """Judges each action by the policies, gets approval where they ask for it, and records a receipt.

    Without an `approver` callback, an action that needs approval waits for `agentboundary approvals`.
    `witnesses` and `timestamps` are the URLs of services that anchor the ledger, in the background.
    """

    def __init__(
        self,
        ledger: str | os.PathLike[str],
        policies: PolicySource | PolicySet | None = None,
        *,
        actor: str | Mapping[str, str] | None = None,
        agent: Mapping[str, str] | None = None,
        approver: Callable[[ApprovalRequest], Reply | Awaitable[Reply]] | None = None,
        approval_timeout: float = 300,
        key_file: str | os.PathLike[str] | None = None,
        witnesses: str | Sequence[str] = (),
        timestamps: str | Sequence[str] = (),
        anchor_every: float | None = None,
        clock: Clock | None = None,
    ) -> None:
        if not approval_timeout >= 0:
            raise InputError(f"approval_timeout is a number of seconds, and cannot be {approval_timeout}")
        self.policies = policies if isinstance(policies, PolicySet) else load_policies(policies or ())
        for policy in self.policies:
            _require_matchable(policy)
        self._actor, self._agent = _party("actor", actor), _party("agent", agent)
        folder = Path(ledger).absolute()
        self._anchoring = anchoring(lambda: [folder], witnesses, timestamps, anchor_every)
        self.ledger = Ledger(ledger, key_file=key_file)
        self.path: Path = self.ledger.path
        asked: Approver = TerminalApprover(self.path, approval_timeout)
        if approver:
            from agentboundary.runtime.callback import CallbackApprover  # loads asyncio, which is slow

            asked = CallbackApprover(approver, approval_timeout)
        self.lifecycle = Lifecycle(self.policies, self.ledger, approver=asked, clock=clock or utc_now)
        self._anchoring.__enter__()

    @property
    def verifier_key(self) -> str:
        """The public half of the key that signs now."""
        return self.ledger.verifier_key

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        try:
            self.ledger.close()
        finally:
            self._anchoring.__exit__(None, None, None)

    def action(
        self,
        capability: str,
        *,
        system: str,
        environment: str = "prod",
        name: str | None = None,
        resource_id: str | None = None,
        ignore: Collection[str] = (),
        private: Collection[str] = (),
        not_secret: Collection[str] = (),
    ) -> Callable[[Callable[P, R]], Callable[P, R]]:
        """Puts a function, sync or async, behind the boundary. A blocked call raises ActionBlocked.

        Parameters named in `ignore`, such as a client object, are neither judged nor recorded. The values at
        the dotted paths in `private` are sealed, and those in `not_secret` are never taken for secrets.
        """

        def decorate(function: Callable[P, R]) -> Callable[P, R]:
            _require_plain_function(function)
            parameters = Parameters(function, ignore)
            tool = name or getattr(function, "__name__", capability)
            described = self.describe(
                capability,
                {},
                system=system,
                environment=environment,
                name=tool,
                resource_id=resource_id,
                private=private,
                not_secret=not_secret,
            )
            parameters.require_names("private", described.privacy.private)
            self.judge(described).intent()  # a bad name fails now, not at the first call

            @functools.wraps(function)
            def guarded(*args: P.args, **kwargs: P.kwargs) -> R:
                positional, named, arguments = parameters.freeze(args, kwargs)
                with self.judge(replace(described, arguments=arguments, is_validated=True)):
                    return _require_finished(function, function(*positional, **named))

            @functools.wraps(function)
            async def guarded_async(*args: P.args, **kwargs: P.kwargs) -> Any:
                positional, named, arguments = parameters.freeze(args, kwargs)
                async with self.judge(replace(described, arguments=arguments, is_validated=True)):
                    result = await cast(Awaitable[Any], function(*positional, **named))
                    return _require_finished(function, result)

            return cast(Callable[P, R], guarded_async) if inspect.iscoroutinefunction(function) else guarded

        return decorate

    def call(
        self, capability: str, function: Callable[..., R], arguments: Mapping[str, Any], **where: Any
    ) -> R:
        """Runs `function(**arguments)` as an action. `where` takes the options of `describe`."""
        action, copied = self._describe_call(capability, function, arguments, **where)
        with self.judge(action):
            return _require_finished(function, function(**copied))

    async def acall(
        self,
        capability: str,
        function: Callable[..., Awaitable[R]],
        arguments: Mapping[str, Any],
        **where: Any,
    ) -> R:
        """Like `call`, for an async function."""
        action, copied = self._describe_call(capability, function, arguments, **where)
        async with self.judge(action):
            result = function(**copied)
            return _require_finished(
                function, await result if inspect.isawaitable(result) else cast(R, result)
            )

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
        private: Collection[str] = (),
        not_secret: Collection[str] = (),
    ) -> ProposedAction:
        """Builds an action with this boundary's defaults. What nobody stated is marked as synthesized."""
        if not _CAPABILITY.fullmatch(capability):
            raise InputError(f"a capability is lower-case words joined by dots, not {capability!r:.80}")
        who, who_provenance = _party("actor", actor) if actor else self._actor
        what, what_provenance = _party("agent", agent) if agent else self._agent
        tool = {"name": name or capability, "capability": capability}
        privacy = Privacy.of(private, not_secret) if private or not_secret else ONLY_SECRETS
        target = {"system": for_receipt(system, privacy), "environment": environment}
        if tool_version:
            tool["version"] = tool_version
        if resource_id:
            target["resource_id"] = for_receipt(resource_id, privacy)
        stated = {f"tool.{key}": OBSERVED for key in tool} | {f"target.{key}": OBSERVED for key in target}
        if not name:
            stated["tool.name"] = INFERRED
        sources = {**who_provenance, **what_provenance, **stated, **(provenance or {})}
        return ProposedAction(
            who, what, tool, target, json_form(arguments), sources, result_ref, privacy=privacy
        )

    def begin(self, action: ProposedAction, policy: Policy | None = None) -> Attempt:
        """Returns once the action may run; finish the attempt when it has. Raises ActionBlocked."""
        return self.lifecycle.admit(self.judge(action, policy))

    async def abegin(self, action: ProposedAction, policy: Policy | None = None) -> Attempt:
        """Like `begin`, but leaves the event loop free while it waits for approval."""
        return await self.lifecycle.admit_async(self.judge(action, policy))

    def record(
        self, finished: Iterable[tuple[ProposedAction, Outcome]], policy: Policy | None = None
    ) -> list[Receipt]:
        """Judges and records, in one batch, actions that something else has run or blocked."""
        entries = []
        for action, outcome in finished:
            attempt = self.judge(action, policy)
            if attempt.decision == REQUIRE_APPROVAL and outcome.status != BLOCKED:
                attempt = self.judge(action, UNAPPROVED)
            entries.append(attempt.entry(outcome))
        self.ledger.append(entries)
        return [entry.draft for entry in entries]

    def judge(self, action: ProposedAction, policy: Policy | None = None) -> Attempt:
        """Decides on the action. It gets a receipt only if the attempt is then entered, finished or detached."""
        return self.lifecycle.judge(action, policy)

    def detach(self, attempt: Attempt, key: str) -> None:
        """Hands the attempt over to whoever resumes the key, in any process. Raises KeyTaken if that is in use."""
        self.lifecycle.detach(attempt, key)

    def detached(self, prefix: str = "") -> dict[str, str]:
        """Returns the key of each detached attempt that is still open, with the time when it began."""
        entries = self.ledger.detached()
        return {key: entry.draft["issued_at"] for key, entry in entries.items() if key.startswith(prefix)}

    def resume(
        self, key: str, action: ProposedAction | None = None, policy: Policy | None = None
    ) -> Attempt | None:
        """Claims the attempt with that key, or returns None if it is gone. An `action` is judged in its place."""
        return self.lifecycle.resume(key, action, policy)

    def _describe_call(
        self, capability: str, function: Callable[..., Any], arguments: Mapping[str, Any], **where: Any
    ) -> tuple[ProposedAction, dict[str, Any]]:
        _require_plain_function(function)
        copied = copy_arguments(arguments)
        where.setdefault("name", getattr(function, "__name__", None))
        return self.describe(capability, copied, **where), copied


def _party(name: str, given: str | Mapping[str, str] | None) -> tuple[dict[str, str], dict[str, str]]:
    """Returns a receipt's actor or agent with the defaults filled in, and the provenance of its fields."""
    given = {"id": given} if isinstance(given, str) else given or {}
    version = {"framework_version": "unknown"} if "framework" in given else {}
    party = {**_DEFAULTS[name], **version, **given}
    return party, {f"{name}.{key}": OBSERVED if key in given else SYNTHESIZED for key in party}


def _require_matchable(policy: Policy) -> None:
    """Refuses a pattern such as `shell.Bash`: it never matches, so a laxer entry would decide."""
    for pattern in policy.entry["capabilities"]:
        if not _CAPABILITY.fullmatch(pattern.replace("*", "a")):
            raise InputError(
                f"policy {policy.name} version {policy.version}: {pattern!r:.80} can never match, "
                "since a capability is lower-case words joined by dots"
            )


def _require_plain_function(function: Callable[..., Any]) -> None:
    if _makes_generator(function) or _makes_generator(type(function).__call__):
        raise InputError(_GENERATOR)


def _makes_generator(function: Callable[..., Any]) -> bool:
    return inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)


def _require_finished(function: Callable[..., Any], result: R) -> R:
    """Refuses a result whose work would only be done after the receipt is written."""
    if isinstance(result, CoroutineType):
        result.close()
        raise InputError(
            "the function returned a coroutine; declare it with `async def` and await that, or use acall()"
        )
    if type(result) in (GeneratorType, AsyncGeneratorType) and _makes_generator(inspect.unwrap(function)):
        raise InputError(_GENERATOR)
    return result
