"""`Boundary`, which turns calls into actions, and hands them to its own ledger or to a recorder."""

import functools
import inspect
import os
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ParamSpec, Self, TypeVar, cast

from msgspec.structs import replace

from agentboundary.errors import InputError
from agentboundary.ledger.writer import Ledger
from agentboundary.policy.actions import Policy, PolicySet, PolicySource
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.notes import TRACE_ID, with_notes
from agentboundary.receipt.provenance import INFERRED, OBSERVED
from agentboundary.receipt.sealing import ONLY_SECRETS, Privacy, for_receipt
from agentboundary.receipt.secrets import masked
from agentboundary.runtime.approval_request import ApprovalRequest
from agentboundary.runtime.arguments import Parameters, arguments_form, freeze_for
from agentboundary.runtime.attempt import Attempt
from agentboundary.runtime.backend import AnyAttempt, Backend
from agentboundary.runtime.capability_checks import checked_policies, require_capability
from agentboundary.runtime.endings import Outcome
from agentboundary.runtime.guarded_functions import finished, guarded_function, require_plain_function
from agentboundary.runtime.identity import (
    Actor,
    FromArguments,
    Id,
    acting_for,
    current_request,
    party,
    stated,
)
from agentboundary.runtime.local_backend import LocalBackend
from agentboundary.runtime.model import (
    ApprovalGranted,
    ApprovalRefused,
    Clock,
    ProposedAction,
    Reply,
    utc_now,
)
from agentboundary.runtime.results import ResultId, ResultOptions
from agentboundary.runtime.submissions import DEFAULT_TIMEOUT, checked_timeout
from agentboundary.runtime.tally import Waiting
from agentboundary.runtime.values import Converters

P = ParamSpec("P")
R = TypeVar("R")

_THE_RECORDERS = "the recorder has the ledger, policies, approvers, key, anchors and clock; leave them out"


class Boundary:
    """Judges each action by the policies, gets approval where they ask for it, and records a receipt.

    Without an `approver` callback, an action that needs approval waits for `agentboundary approvals`.
    `webhook` is the URL of a chat or pager, which is told of it.
    `witnesses` and `timestamps` are the URLs of services that anchor the ledger, in the background.
    With `recorder`, the URL of an `agentboundary serve --ledger`, that holds the ledger and the policies.
    """

    _backend: Backend

    def __init__(
        self,
        ledger: str | os.PathLike[str] | None = None,
        policies: PolicySource | PolicySet | None = None,
        *,
        actor: str | Mapping[str, str] | None = None,
        agent: Mapping[str, str] | None = None,
        approver: Callable[[ApprovalRequest], Reply | Awaitable[Reply]] | None = None,
        approval_timeout: float = 300,
        pending_timeout: float = DEFAULT_TIMEOUT,
        webhook: str | None = None,
        webhook_secret: str | os.PathLike[str] | None = None,
        key_file: str | os.PathLike[str] | None = None,
        witnesses: str | Sequence[str] = (),
        timestamps: str | Sequence[str] = (),
        anchor_every: float | None = None,
        clock: Clock | None = None,
        converters: Converters | None = None,
        recorder: str | None = None,
        token: str | None = None,
        ca_file: str | os.PathLike[str] | None = None,
        recorder_timeout: float = 10,
    ) -> None:
        if not approval_timeout >= 0:
            raise InputError(f"approval_timeout is a number of seconds, and cannot be {approval_timeout}")
        pending_timeout = checked_timeout(pending_timeout)
        self.policies = checked_policies(policies)
        self._actor, self._agent = party("actor", actor), party("agent", agent)
        self.converters = dict(converters or {})
        self.has_recorder = recorder is not None
        if recorder is not None:
            # These load ssl and asyncio, which are slow.
            from agentboundary.runtime.remote.backend import RemoteBackend
            from agentboundary.runtime.remote.connection import RecorderConnection

            if any(
                (ledger, policies, approver, webhook, key_file, witnesses, timestamps, anchor_every, clock)
            ):
                raise InputError(_THE_RECORDERS)
            connection = RecorderConnection(recorder, token, ca_file, recorder_timeout)
            self._backend = RemoteBackend(connection, approval_timeout, pending_timeout)
        elif ledger is None or token or ca_file:
            raise InputError(
                "a Boundary needs either a ledger's folder, or recorder= with its token= and ca_file="
            )
        else:
            self._backend = LocalBackend(
                ledger,
                self.policies,
                approver=approver,
                approval_timeout=approval_timeout,
                pending_timeout=pending_timeout,
                webhook=webhook,
                webhook_secret=webhook_secret,
                key_file=key_file,
                witnesses=witnesses,
                timestamps=timestamps,
                anchor_every=anchor_every,
                clock=clock or utc_now,
            )

    @property
    def ledger(self) -> Ledger:
        return local_backend_of(self).ledger

    @property
    def path(self) -> Path:
        return self.ledger.path

    @property
    def verifier_key(self) -> str:
        """The public half of the key that signs now."""
        return self._backend.verifier_key

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._backend.close()

    def use_policies(self, policies: PolicySource | PolicySet) -> None:
        """Judges by these from now on. If they cannot be used, it raises and the earlier ones stay."""
        self._backend.use_policies(checked := checked_policies(policies))
        self.policies = checked

    def action(
        self,
        capability: str,
        *,
        system: str,
        environment: str = "prod",
        name: str | None = None,
        actor: Actor | FromArguments | None = None,
        on_behalf_of: Id | FromArguments | None = None,
        resource_id: Id | FromArguments | None = None,
        trace_id: Id | FromArguments | None = None,
        result_id: ResultId | None = None,
        hash_result: bool = False,
        ignore: Collection[str] = (),
        private: Collection[str] = (),
        not_secret: Collection[str] = (),
    ) -> Callable[[Callable[P, R]], Callable[P, R]]:
        """Puts a function, sync or async, behind the boundary. A blocked call raises ActionBlocked.

        Parameters named in `ignore`, such as a client object, are neither judged nor recorded. The values at
        the dotted paths in `private` are sealed, and those in `not_secret` are never taken for secrets.
        `actor`, `on_behalf_of`, `resource_id` and `trace_id` may be functions of a call's arguments.
        """
        identity = {
            "actor": actor,
            "on_behalf_of": on_behalf_of,
            "resource_id": resource_id,
            "trace_id": trace_id,
        }
        readers = {option: given for option, given in identity.items() if callable(given)}
        fixed: dict[str, Any] = {option: given for option, given in identity.items() if option not in readers}
        results = self._result_options(result_id, hash_result)

        def decorate(function: Callable[P, R]) -> Callable[P, R]:
            require_plain_function(function)
            parameters = Parameters(function, ignore, self.converters)
            describe: Callable[..., ProposedAction] = functools.partial(
                self.describe,
                capability,
                system=system,
                environment=environment,
                name=name or getattr(function, "__name__", capability),
                private=private,
                not_secret=not_secret,
                **fixed,
            )
            described = describe({}, in_request=False)
            parameters.require_names("private", described.privacy.private)
            self.judge(described).intent()  # a bad name fails now, not at the first call

            return guarded_function(function, parameters, described, describe, readers, self.judge, results)

        return decorate

    def call(
        self, capability: str, function: Callable[..., R], arguments: Mapping[str, Any], **where: Any
    ) -> R:
        """Runs `function(**arguments)` as an action. `where` takes `describe`'s options and the result's."""
        action, copied, results = self._describe_call(capability, function, arguments, **where)
        with self.judge(action) as attempt:
            return finished(attempt, results, function, function(**copied))

    async def acall(
        self,
        capability: str,
        function: Callable[..., Awaitable[R]],
        arguments: Mapping[str, Any],
        **where: Any,
    ) -> R:
        """Like `call`, for an async function."""
        action, copied, results = self._describe_call(capability, function, arguments, **where)
        async with self.judge(action) as attempt:
            result = function(**copied)
            return finished(
                attempt, results, function, await result if inspect.isawaitable(result) else cast(R, result)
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
        resource_id: Id | None = None,
        actor: Actor | None = None,
        on_behalf_of: Id | None = None,
        trace_id: Id | None = None,
        in_request: bool = True,
        agent: Mapping[str, str] | None = None,
        provenance: Mapping[str, str] | None = None,
        result_ref: str | None = None,
        private: Collection[str] = (),
        not_secret: Collection[str] = (),
    ) -> ProposedAction:
        """Builds an action with this boundary's defaults. What nobody stated is marked as synthesized.

        Unless `in_request` is false, the enclosing `request_context` fills in what is not given here.
        """
        require_capability(capability)
        request = current_request() if in_request else {}
        if actor or on_behalf_of is not None or resource_id is not None or trace_id is not None:
            given = stated(
                actor=actor or None, on_behalf_of=on_behalf_of, resource_id=resource_id, trace_id=trace_id
            )
            request = {**request, **given}
        acting = party("actor", request["actor"]) if "actor" in request else self._actor
        if "on_behalf_of" in request:
            acting = acting_for(acting, masked(request["on_behalf_of"]))
        if "trace_id" in request:
            result_ref = with_notes(result_ref or "", {TRACE_ID: masked(request["trace_id"])})
        who, who_provenance = acting
        what, what_provenance = party("agent", agent) if agent else self._agent
        tool = {"name": name or capability, "capability": capability}
        privacy = Privacy.of(private, not_secret) if private or not_secret else ONLY_SECRETS
        target = {"system": for_receipt(system, privacy), "environment": environment}
        if tool_version:
            tool["version"] = tool_version
        if "resource_id" in request:
            target["resource_id"] = for_receipt(request["resource_id"], privacy)
        seen = {f"tool.{key}": OBSERVED for key in tool} | {f"target.{key}": OBSERVED for key in target}
        if not name:
            seen["tool.name"] = INFERRED
        sources = {**who_provenance, **what_provenance, **seen, **(provenance or {})}
        return ProposedAction(
            who,
            what,
            tool,
            target,
            arguments_form(arguments, self.converters),
            sources,
            result_ref,
            privacy=privacy,
        )

    def begin(self, action: ProposedAction, policy: Policy | None = None) -> AnyAttempt:
        """Returns once the action may run; finish the attempt when it has. Raises ActionBlocked."""
        return self._backend.begin(action, policy)

    async def abegin(self, action: ProposedAction, policy: Policy | None = None) -> AnyAttempt:
        """Like `begin`, but leaves the event loop free while it waits for approval."""
        return await self._backend.abegin(action, policy)

    def submit(
        self, action: ProposedAction, key: str, policy: Policy | None = None, *, once: bool = True
    ) -> AnyAttempt:
        """Like `begin`, but never waits for a person. `key` names this one action, in every process.

        Raises ApprovalPending while it lacks approval. Once it may run, one caller gets the attempt, and any
        other AlreadyResumed. Raises ActionBlocked if it was denied or refused, or waited past `pending_timeout`.
        With `once=False`, an action that needs no approval leaves the key unused, and so runs on each call.
        """
        return self._backend.submit(action, key, policy, once)

    async def asubmit(
        self, action: ProposedAction, key: str, policy: Policy | None = None, *, once: bool = True
    ) -> AnyAttempt:
        """Like `submit`, but leaves the event loop free."""
        return await self._backend.asubmit(action, key, policy, once)

    def answer(self, key: str, answer: ApprovalGranted | ApprovalRefused) -> int:
        """Answers a submitted action, and returns how many more approvals it needs.

        Make the answer with the request's `approve` or `refuse`. One that cannot count raises InputError.
        """
        return self._backend.answer(key, answer)

    def submitted(self, key: str) -> Waiting | None:
        """Returns the action that waits under the key, for approvals or, once it `needed` none, for a worker."""
        return self._backend.submitted(key)

    def withdraw(self, key: str) -> bool:
        """Blocks the action that waits under the key, approved or not. Returns False if none does."""
        return self._backend.withdraw(key)

    def waiting(self, approver: str | None = None) -> list[Waiting]:
        """Lists the submitted actions that lack approvals. With `approver`, only those that they may answer."""
        return self._backend.waiting(approver)

    def record(
        self, finished: Iterable[tuple[ProposedAction, Outcome]], policy: Policy | None = None
    ) -> list[Receipt]:
        """Judges and records, in one batch, actions that something else has run or blocked."""
        return local_backend_of(self).record(finished, policy)

    def judge(self, action: ProposedAction, policy: Policy | None = None) -> AnyAttempt:
        """Decides on the action. It gets a receipt only if the attempt is then entered, finished or detached.

        An action with an argument that cannot be recorded is blocked at once, with a receipt.
        """
        return self._backend.judge(action, policy)

    def detach(self, attempt: AnyAttempt, key: str) -> None:
        """Hands the attempt over to whoever resumes the key, in any process. Raises KeyTaken if that is in use."""
        self._backend.detach(attempt, key)

    def detached(self, prefix: str = "") -> dict[str, str]:
        """Returns the key of each detached attempt that is still open, with the time when it began."""
        entries = self.ledger.detached(prefix)
        return {key: entry.draft["issued_at"] for key, entry in entries.items()}

    def resume(
        self, key: str, action: ProposedAction | None = None, policy: Policy | None = None
    ) -> Attempt | None:
        """Claims the attempt with that key, or returns None if it is gone. An `action` is judged in its place."""
        return self._backend.resume(key, action, policy)

    def _describe_call(
        self, capability: str, function: Callable[..., Any], arguments: Mapping[str, Any], **where: Any
    ) -> tuple[ProposedAction, dict[str, Any], ResultOptions | None]:
        require_plain_function(function)
        copied, form = freeze_for(function, arguments, self.converters)
        results = self._result_options(where.pop("result_id", None), where.pop("hash_result", False))
        where.setdefault("name", getattr(function, "__name__", None))
        return replace(self.describe(capability, None, **where), arguments=form), copied, results

    def _result_options(self, result_id: ResultId | None, hash_result: bool) -> ResultOptions | None:
        return ResultOptions(result_id, hash_result, self.converters) if result_id or hash_result else None


def local_backend_of(boundary: Boundary) -> LocalBackend:
    """Returns the backend, for the parts of this package that need a ledger in this process."""
    if not isinstance(boundary._backend, LocalBackend):
        raise InputError("this boundary's ledger is the recorder's, which alone can use it")
    return boundary._backend
