"""Actions whose approval outlasts any process: they are detached in the ledger until a worker resumes them."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import NoReturn

import msgspec
from msgspec.structs import replace

from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.ledger.journal import Wait
from agentboundary.ledger.waits import KEY_PREFIX, Held, Waits
from agentboundary.ledger.writer import Ledger
from agentboundary.policy.actions import DENY, Policy
from agentboundary.receipt.approvals import Vote, read_answers
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.times import format_time
from agentboundary.runtime import endings
from agentboundary.runtime.approval_checks import refused
from agentboundary.runtime.approval_request import ApprovalRequest
from agentboundary.runtime.attempt import Attempt
from agentboundary.runtime.lifecycle import Lifecycle, stricter, with_approval
from agentboundary.runtime.model import (
    ActionBlocked,
    AlreadyResumed,
    ApprovalGranted,
    ApprovalRefused,
    Clock,
    ProposedAction,
    utc_now,
)
from agentboundary.runtime.tally import ApprovalPending, NotWaiting, Waiting, usable_votes
from agentboundary.runtime.unrecordable import judge_or_block
from agentboundary.text import printable

DEFAULT_TIMEOUT = 3 * 86400
MAX_WAITING = 20_000
MAX_KEY_LENGTH = 1000

_LONGEST_TIMEOUT = 365 * 86400
_SWEEP_SECONDS = 60
_REASONS = {
    "approval-refused": "approval was refused",
    "approval-timeout": "it needs approval, and nobody answered in time",
    "approval-unused": "it was approved, and nobody resumed it in time",
    "arguments-erased": "its arguments were erased while it waited",
    "interrupted": "the worker that resumed it died before it could run",
    "policy-denied": "the policies changed while it waited, and now deny it",
}


class Submissions:
    """Submits, lists, answers and resumes the actions that wait in one ledger, from any process."""

    def __init__(
        self,
        ledger: Ledger,
        lifecycle: Lifecycle,
        timeout: float = DEFAULT_TIMEOUT,
        clock: Clock = utc_now,
        announce: Callable[[Waiting], None] = lambda waiting: None,
    ) -> None:
        """`announce` is told of each action that begins to wait, or must be asked for again."""
        self._ledger, self._waits, self._lifecycle = ledger, Waits(ledger), lifecycle
        self._timeout, self._clock, self._announce = timeout, clock, announce
        self._timer_lock = threading.Lock()
        self._timer: tuple[float, int, threading.Timer] | None = None
        self._closed = False

    # For the program whose action it is.

    def submit(self, action: ProposedAction, key: str, policy: Policy | None = None) -> Attempt:
        """Returns the admitted attempt, or raises ApprovalPending, ActionBlocked or AlreadyResumed."""
        _require_key(key)
        while True:  # each further round means that another worker changed the action
            if held := self._waits.under(key):
                attempt = self._resume(held, action, policy)
            else:
                attempt = self._begin(key, action, policy)
            if attempt:
                return self._lifecycle.admit(attempt, lambda request: None)

    async def asubmit(self, action: ProposedAction, key: str, policy: Policy | None = None) -> Attempt:
        import asyncio  # slow to import, and the hook never needs it

        def abandon(done: "asyncio.Future[Attempt]") -> None:
            if not done.cancelled() and not done.exception():
                done.result().end_if_open(endings.CANCELLED)

        work = asyncio.get_running_loop().run_in_executor(None, self.submit, action, key, policy)
        try:
            return await asyncio.shield(work)
        except asyncio.CancelledError:
            work.add_done_callback(abandon)
            raise

    def _begin(self, key: str, action: ProposedAction, policy: Policy | None) -> Attempt | None:
        if not (attempt := judge_or_block(self._lifecycle, action, policy)).awaits_approval:
            return attempt
        if self._waits.count() >= MAX_WAITING:
            _block(attempt, "too-many-waiting", f"{MAX_WAITING:,} actions are waiting already")
        attempt = self._lifecycle.judge(action, policy, action_id=self._waits.receipt_id_for(key))
        now = self._clock()
        held = Held(
            key, attempt.intent(), Wait(format_time(now), now.timestamp() + self._timeout, self._timeout)
        )
        if self._waits.add(held):
            self._sweep_at(held.wait.deadline)
            self._ask(held, attempt)
        if self._waits.under(key):
            return None
        raise _ending(attempt.id, self._waits.receipt(attempt.id))

    def _resume(self, held: Held, action: ProposedAction, policy: Policy | None) -> Attempt | None:
        """Claims the action if it has its approvals. Returns None if it must be read again."""
        stored = self._lifecycle.restore(held.entry)
        if self._is_over(held):
            return self._raise_if_ended(self._expire(held, stored))
        fresh = judge_or_block(self._lifecycle, action, policy)
        current = self._lifecycle.judge(action, policy, replacing=stored)
        if _what_is_asked(current) != _what_is_asked(stored):
            reason = f"another action waits under the key {printable(held.key, 80)}"
            _block(fresh, "key-in-use", reason)
        if current.decision == DENY:
            return self._raise_if_ended(self._end(held, current, endings.DENIED))
        attempt = stricter(stored, current)
        waiting = self._waiting(held, attempt)
        is_same = _what_is_signed(attempt) == _what_is_signed(stored)
        if not is_same or len(waiting.votes) < len(_votes_in(held)):
            anew = _with_votes(held._replace(entry=attempt.intent()), list(waiting.votes) if is_same else [])
            if self._waits.revise(held, anew):
                self._ask(anew, attempt)
            return None
        if waiting.needed:
            raise ApprovalPending(waiting)
        is_ours = attempt.shared.progress.claim(KEY_PREFIX + held.key, held.entry, attempt.intent())
        return _approved(attempt, waiting) if is_ours else None

    def _ask(self, held: Held, attempt: Attempt) -> NoReturn:
        self._announce(waiting := self._waiting(held, attempt))
        raise ApprovalPending(waiting)

    def _raise_if_ended(self, receipt: Receipt | None) -> Attempt | None:
        if receipt:
            raise _ending(receipt["receipt_id"], receipt)
        return None

    # For approvers.

    def waiting(self, approver: str | None = None) -> list[Waiting]:
        """Returns the actions that lack approvals, oldest first. With `approver`, those that they may answer."""
        self.sweep()
        found = (self._waiting(held) for held in self._waits.every() if not self._is_over(held))
        return [one for one in found if one.needed and (approver is None or one.may_be_answered_by(approver))]

    def find(self, request_id: str) -> Waiting | None:
        """Returns the action with that id, even if it is approved and waits only for a worker."""
        held = self._live(self._waits.with_id(request_id))
        return self._waiting(held) if held else None

    def under(self, key: str) -> Waiting:
        """Like `find`, by the key. Raises NotWaiting."""
        _require_key(key)
        if held := self._live(self._waits.under(key)):
            return self._waiting(held)
        raise NotWaiting(f"no action is waiting under the key {printable(key, 80)}")

    def answer(self, request: ApprovalRequest, answer: ApprovalGranted | ApprovalRefused) -> int:
        """Adds an answer, and returns how many more approvals are needed. One that cannot count is an error.

        A refusal writes the receipt, and can be given until a worker has resumed the action.
        """
        if not isinstance(answer, ApprovalGranted | ApprovalRefused):
            raise InputError(
                f"an answer comes from request.approve() or request.refuse(), not {answer!r:.60}"
            )
        while held := self._live(self._waits.with_id(request.id)):
            waiting = self._waiting(held, attempt := self._lifecycle.restore(held.entry))
            if isinstance(answer, ApprovalGranted) and not waiting.needed:
                break
            votes = waiting.votes_with(replace(request, clock=self._clock), answer)
            if isinstance(answer, ApprovalRefused):
                if self._end(held, attempt, refused(waiting.request, replace(answer, vote=votes[0]))):
                    return 0
                continue
            answered = _with_votes(held, votes)
            if not (needed := replace(waiting, votes=votes).needed):  # a worker gets the whole time again
                deadline = self._clock().timestamp() + held.wait.timeout
                answered = answered._replace(wait=replace(answered.wait, deadline=deadline))
            if self._waits.revise(held, answered):
                return needed
        raise NotWaiting.with_id(request.id)

    def _waiting(self, held: Held, attempt: Attempt | None = None) -> Waiting:
        attempt = attempt or self._lifecycle.restore(held.entry)
        request = self._lifecycle.request_for(attempt, held.wait.since)
        expires_at = format_time(datetime.fromtimestamp(held.wait.deadline, UTC))
        votes = usable_votes(request, _votes_in(held))
        return Waiting(request, expires_at, votes, held.key, str(self._ledger.path))

    # Ending what nobody comes back for.

    def sweep(self) -> None:
        """Gives a receipt to each action whose time is up, and arranges the next sweep if any still waits."""
        deadlines, now = self._waits.deadlines(), self._clock().timestamp()
        if later := [deadline for deadline in deadlines.values() if deadline > now]:
            self._sweep_at(min(later))
        for receipt_id, deadline in deadlines.items():
            if deadline <= now:
                self._live(self._waits.with_id(receipt_id))

    def close(self) -> None:
        with self._timer_lock:
            self._closed = True
            if self._timer:
                self._timer[2].cancel()

    def _sweep_at(self, deadline: float) -> None:
        """Sweeps by then, and soon in any case, since other processes add actions too."""
        now = self._clock().timestamp()
        due = min(deadline, now + _SWEEP_SECONDS)
        with self._timer_lock:
            if self._closed or (self._timer and self._timer[0] <= due and self._timer[1] == os.getpid()):
                return
            if self._timer and self._timer[1] == os.getpid():
                self._timer[2].cancel()
            timer = threading.Timer(due - now, self._sweep_on_time)
            timer.daemon, self._timer = True, (due, os.getpid(), timer)
            timer.start()

    def _sweep_on_time(self) -> None:
        self._timer = None
        try:
            self.sweep()
        except AgentBoundaryError:  # as on a full disk, which the next action reports
            with suppress(RuntimeError):  # the program is ending
                self._sweep_at(float("inf"))

    def _is_over(self, held: Held) -> bool:
        return held.is_erased or held.wait.deadline <= self._clock().timestamp()

    def _live(self, held: Held | None) -> Held | None:
        """Returns the action if it may still wait, and otherwise ends it."""
        while held and self._is_over(held):
            self._expire(held, self._lifecycle.restore(held.entry))
            held = self._waits.with_id(held.receipt_id)
        return held

    def _expire(self, held: Held, attempt: Attempt) -> Receipt | None:
        if held.is_erased:
            return self._end(held, attempt, endings.blocked("arguments-erased"))
        if (waiting := self._waiting(held, attempt)).needed:
            return self._end(held, attempt, endings.blocked("approval-timeout"))
        return self._end(held, _approved(attempt, waiting), endings.blocked("approval-unused"))

    def _end(self, held: Held, attempt: Attempt, outcome: endings.Outcome) -> Receipt | None:
        entry = attempt.entry(outcome)
        return entry.draft if self._waits.end(held, entry) else None


def checked_timeout(seconds: float) -> float:
    if not 0 < seconds <= _LONGEST_TIMEOUT:
        raise InputError(f"pending_timeout is a number of seconds, up to a year, and cannot be {seconds}")
    return float(seconds)


def _require_key(key: str) -> None:
    if not (isinstance(key, str) and 0 < len(key) <= MAX_KEY_LENGTH and key.isprintable()):
        raise InputError(
            f"an action's key is from 1 to {MAX_KEY_LENGTH:,} printable characters, not {key!r:.80}"
        )


def _votes_in(held: Held) -> list[Vote]:
    return msgspec.json.decode(held.wait.votes, type=list[Vote])


def _with_votes(held: Held, votes: list[Vote]) -> Held:
    return held._replace(wait=replace(held.wait, votes=msgspec.json.encode(votes)))


def _approved(attempt: Attempt, waiting: Waiting) -> Attempt:
    request = waiting.request
    return with_approval(attempt, request.granted_by(waiting.votes), format_time(request.clock()))


def _what_is_asked(attempt: Attempt) -> tuple[object, ...]:
    action = attempt.action
    return action.actor, action.tool, action.target, attempt.canonical_arguments


def _what_is_signed(attempt: Attempt) -> tuple[object, ...]:
    return attempt.arguments_hash, attempt.policy.entry, attempt.decision


def _block(attempt: Attempt, error_code: str, reason: str) -> NoReturn:
    raise ActionBlocked(reason, attempt.end(endings.blocked(error_code)))


def _ending(receipt_id: str, receipt: Receipt | None) -> ActionBlocked | AlreadyResumed:
    """Returns what to raise for an action that no longer waits."""
    if not receipt or receipt["execution"]["status"] != endings.BLOCKED:
        return AlreadyResumed(receipt_id, receipt)
    error_code = receipt["execution"].get("error_code", "")
    reason = _REASONS.get(error_code, f"it ended with the code {error_code}")
    if error_code == "approval-refused" and "approval" in receipt:
        note = read_answers(receipt["approval"]).votes[0].get("facts", {}).get("note")
        reason += f": {note}" if note else ""
    return ActionBlocked(reason, receipt)
