"""One attempt at an action that a recorder judges. It is used as an `Attempt` is."""

import asyncio
import os
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, Self

from msgspec import Raw
from msgspec.structs import replace

from agentboundary.errors import InputError
from agentboundary.ledger.entries import Entry
from agentboundary.ledger.errors import LedgerError
from agentboundary.policy.actions import ALLOW, ESCALATE, REQUIRE_APPROVAL, PolicySet
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.parsing import parse_arguments
from agentboundary.receipt.provenance import OBSERVED
from agentboundary.receipt.sealing import with_typed_secrets
from agentboundary.runtime import endings
from agentboundary.runtime.endings import Outcome
from agentboundary.runtime.lifecycle import Lifecycle
from agentboundary.runtime.model import (
    ActionBlocked,
    AlreadyResumed,
    ApprovalGranted,
    ProposedAction,
    RecorderUnavailable,
)
from agentboundary.runtime.progress import Progress, Stage
from agentboundary.runtime.recorder import MemoryRecorder
from agentboundary.runtime.remote import messages
from agentboundary.runtime.remote.client import RecorderClient
from agentboundary.runtime.remote.courier import log
from agentboundary.runtime.tally import ApprovalPending, Waiting
from agentboundary.text import printable

_NOWHERE = MemoryRecorder()
_OPEN = Stage.ENTERED, Stage.ADMITTED, Stage.JUDGED
_LONGEST_WAIT = 365 * 86400


class RemoteAttempt:
    """Nothing is sent until it is entered, admitted or ended, so that an action takes two requests in all."""

    def __init__(
        self,
        client: RecorderClient,
        action: ProposedAction,
        timeout: float,
        key: str | None = None,
        once: bool = False,
    ) -> None:
        self.action, self.canonical_arguments = action, canonical_json(action.arguments)
        self.on_success = endings.SUCCEEDED
        self._is_waiting = False
        self._client, name = client, os.urandom(16).hex()
        proposal = _proposal(action, self.canonical_arguments)
        self._request = messages.StartRequest(name, proposal, key, min(timeout, _LONGEST_WAIT), once=once)
        self._progress = Progress(name, _NOWHERE)
        self._admitted: messages.AdmittedReply | None = None
        self._ruling: messages.RulingReply | None = None
        self._stale_at: float | None = None

    @property
    def shared(self) -> Self:
        return self

    @property
    def id(self) -> str:
        return self._admission().id

    @property
    def policy(self) -> messages.RulingReply:
        """Has the policy's name and version. Read before the action is let through, it takes a request."""
        if self._ruling is None:
            self._ruling = self._client.connection.ask(
                messages.JUDGE, self._request.action, messages.RulingReply
            )
        return self._ruling

    @property
    def decision(self) -> str:
        return self.policy.decision

    @property
    def reason(self) -> str:
        return self.policy.reason

    @property
    def awaits_approval(self) -> bool:
        return not self._admitted and (self._is_waiting or self.decision in (REQUIRE_APPROVAL, ESCALATE))

    @property
    def arguments_hash(self) -> str:
        return self._admission().arguments_hash

    @property
    def approval(self) -> ApprovalGranted | None:
        approval = self._admission().approval
        return ApprovalGranted(**approval) if approval else None

    @property
    def is_permitted(self) -> bool:
        return self._admitted is not None or self.decision == ALLOW

    def __enter__(self) -> Self:
        self.admit()
        self._progress.advance((Stage.ADMITTED,), Stage.ENTERED)
        if self.has_stale_approval:  # the caller kept it for later
            raise ActionBlocked("the approval is too old by now", self.end(endings.blocked("approval-stale")))
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        self.end_if_open(self._outcome_of(kind))

    async def __aenter__(self) -> Self:
        await self.admit_async()
        return self.__enter__()

    async def __aexit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is GeneratorExit:  # a coroutine that is being closed may not await
            self.__exit__(kind)
        else:
            await self._client.in_thread(partial(self.end_if_open, self._outcome_of(kind)))

    @property
    def has_stale_approval(self) -> bool:
        return self._stale_at is not None and time.monotonic() > self._stale_at

    def intent(self) -> Entry:
        """Raises InputError if the action does not fit the schema. The recorder is not asked."""
        return Lifecycle(PolicySet(), _NOWHERE).judge(self.action).intent()

    # Letting it through.

    def offer(self) -> None:
        """Asks once. It is then admitted or `awaits_approval`, or else ActionBlocked is raised."""
        with self._admitting():
            self._take(self._start())

    def admit(self, cancelled: threading.Event | None = None) -> Self:
        """Returns once the action may run. Setting `cancelled` ends a wait for approval."""
        if not self._admitted:
            with self._admitting():
                pauses = _pauses()
                while not self._take(self._start()):
                    if (cancelled or threading.Event()).wait(next(pauses)):
                        raise InputError("the call was cancelled while it waited for approval")
        return self

    async def admit_async(self) -> Self:
        if not self._admitted:
            with self._admitting():
                pauses = _pauses()
                while not self._take(await self._client.in_thread(self._start)):
                    await asyncio.sleep(next(pauses))
        return self

    @contextmanager
    def _admitting(self) -> Iterator[None]:
        """Withdraws a call that breaks off after the recorder may have heard of it."""
        if self._client.is_closed:
            raise LedgerError(f"{self._client.connection.url}: this boundary was closed")
        self._progress.advance((Stage.JUDGED,), Stage.ADMITTING)
        try:
            yield
        except BaseException as error:
            self._progress.advance((Stage.ADMITTING,), Stage.ENDED)
            self._client.courier.forget(self._request.name)
            is_settled = isinstance(error, ActionBlocked | AlreadyResumed | ApprovalPending)
            is_unheard = isinstance(error, InputError) or not getattr(error, "may_have_arrived", True)
            if not is_settled and (self._is_waiting or not is_unheard):
                self._client.courier.owe(self._end_request(endings.CANCELLED))
            raise
        self._progress.advance((Stage.ADMITTING,), Stage.ADMITTED if self._admitted else Stage.JUDGED)

    def _start(self, deadline: float | None = None) -> messages.StartReply:
        return self._client.connection.ask(messages.START, self._request, messages.StartReply, deadline)

    def _take(self, reply: messages.StartReply) -> bool:
        """Returns whether the action may run, or raises if it never will."""
        if isinstance(reply, messages.BlockedReply):
            raise ActionBlocked(reply.reason, reply.receipt, reply.is_replay)
        if isinstance(reply, messages.ResumedReply):
            raise AlreadyResumed(reply.id, reply.receipt)
        if isinstance(reply, messages.AdmittedReply):
            self._admitted, self._ruling = reply, reply.ruling
            if reply.approval_seconds is not None:
                self._stale_at = time.monotonic() + reply.approval_seconds
        elif self._request.key is not None:
            raise ApprovalPending(Waiting.from_json(parse_arguments(bytes(reply.waiting))))
        elif not self._is_waiting:
            listing = parse_arguments(bytes(reply.waiting))
            notice = f"{listing['capability']} waits for approval ({listing['id']}) at {self._client.connection.url}"
            print(printable(notice), file=sys.stderr, flush=True)
        self._is_waiting = self._admitted is None
        self._client.courier.keep_alive(self._request.name, reply.lease_seconds)
        return not self._is_waiting

    def _admission(self) -> messages.AdmittedReply:
        if self._admitted is None:
            raise InputError("a recorder tells this only once the action has been let through")
        return self._admitted

    # Ending it.

    def finish(
        self, status: str = endings.SUCCESS, *, result_ref: str | None = None, error_code: str | None = None
    ) -> Receipt:
        """Reports an outcome that the caller saw, and returns the receipt."""
        return self.end(Outcome(status, result_ref, error_code))

    def end(self, outcome: Outcome, deadline: float | None = None) -> Receipt:
        """Returns the receipt. After RecorderUnavailable, the outcome is delivered in the background."""
        progress, before = self._progress, self._progress.stage
        if not self._admitted and outcome.status != endings.BLOCKED:
            progress.require_open()
            raise InputError("this action was not let through, so it can only end as blocked")
        progress.advance(_OPEN, Stage.ENDED)
        try:
            return self._report(outcome, deadline)
        except InputError:
            progress.advance((Stage.ENDED,), before)
            raise

    def end_if_open(self, outcome: Outcome, deadline: float | None = None) -> None:
        """Like `end`, but only logs a failure to report: the action has run, and its caller needs the result."""
        if self._progress.is_ours_to_end:
            try:
                self.end(outcome, deadline)
            except RecorderUnavailable as error:
                log.warning("agentboundary: the outcome of an action is delayed, since %s", error)
            except InputError as error:  # as after its token was revoked; the lease must then run out
                self._client.courier.forget(self._request.name)
                log.warning("agentboundary: the outcome of an action was lost, since %s", error)

    def _report(self, outcome: Outcome, deadline: float | None) -> Receipt:
        if not (self._admitted or self._is_waiting):
            self._request = replace(self._request, outcome=_reported(outcome))
            reply = self._start(deadline)
            assert isinstance(reply, messages.BlockedReply)
            return reply.receipt
        request = self._end_request(outcome)
        try:
            ended: messages.EndReply = self._client.connection.ask(
                messages.END, request, messages.EndReply, deadline
            )
        except BaseException as error:
            if not isinstance(error, InputError):
                self._client.courier.owe(request)
            raise
        self._client.courier.forget(request.name)
        assert ended.receipt is not None
        return ended.receipt

    def _outcome_of(self, kind: type[BaseException] | None) -> Outcome:
        return endings.failed(kind.__name__) if kind else self.on_success

    def _end_request(self, outcome: Outcome) -> messages.EndRequest:
        receipt_id = self._admitted.id if self._admitted else None
        return messages.EndRequest(self._request.name, _reported(outcome), receipt_id, self._request.key)


def _pauses() -> Iterator[float]:
    pause = 0.02
    while True:
        yield (pause := min(1.25 * pause, 1))


def _doubts(provenance: Mapping[str, str] | None) -> dict[str, str]:
    return {path: source for path, source in (provenance or {}).items() if source != OBSERVED}


def _proposal(action: ProposedAction, canonical_arguments: bytes) -> messages.Proposal:
    members = map(dict, (action.actor, action.agent, action.tool, action.target))
    privacy = with_typed_secrets(action.privacy, action.arguments)
    stated: Any = *members, Raw(canonical_arguments), _doubts(action.provenance), action.result_ref, *privacy
    return messages.Proposal(*stated)


def _reported(outcome: Outcome) -> messages.ReportedOutcome:
    stated: Any = outcome.status, outcome.result_ref, outcome.error_code, _doubts(outcome.provenance)
    return messages.ReportedOutcome(*stated)
