"""Actions whose approval outlasts any process: they are detached in the ledger until a worker resumes them."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, Self

import msgspec
from msgspec.structs import replace

from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.ledger.entries import Entry
from agentboundary.ledger.journal import Wait
from agentboundary.ledger.layout import holds_ledger, not_a_ledger
from agentboundary.ledger.waits import KEY_PREFIX, Held, Waits
from agentboundary.ledger.writer import Ledger
from agentboundary.policy.actions import DENY, Policy, PolicySet
from agentboundary.receipt.approvals import Vote, read_answers
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.times import format_time
from agentboundary.runtime import endings
from agentboundary.runtime.alarm import Alarm
from agentboundary.runtime.approval_checks import refused
from agentboundary.runtime.approval_request import ApprovalRequest
from agentboundary.runtime.attempt import Attempt
from agentboundary.runtime.known_ledgers import KnownLedger, remember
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

if TYPE_CHECKING:
    from agentboundary.runtime.webhook import Webhook

DEFAULT_TIMEOUT = 3 * 86400
MAX_WAITING = 20_000
MAX_KEY_LENGTH = 1000

_LONGEST_TIMEOUT = 365 * 86400
_SWEEP_SECONDS = 60
_SWEEP_BATCH = 200
_ANNOUNCE_SECONDS = 300  # longer than a process goes on trying by itself
_REASONS = {
    "approval-refused": "approval was refused",
    "approval-timeout": "it needs approval, and nobody answered in time",
    "approval-unused": "it was approved, and nobody resumed it in time",
    "arguments-erased": "its arguments were erased while it waited",
    "cancelled": "its caller broke off before it could run",
    "interrupted": "the worker that resumed it died before it could run",
    "policy-denied": "the policies changed while it waited, and now deny it",
    "withdrawn": "its request for approval was withdrawn",
}


class Share(NamedTuple):
    """How many actions may wait under the keys that start in those ways."""

    prefixes: tuple[str, ...]
    most: int


class Submissions:
    """Submits, lists, answers and resumes the actions that wait in one ledger, from any process."""

    def __init__(
        self,
        ledger: Ledger,
        lifecycle: Lifecycle,
        timeout: float = DEFAULT_TIMEOUT,
        clock: Clock = utc_now,
        webhook: "Webhook | None" = None,
        key_file: str | os.PathLike[str] | None = None,
    ) -> None:
        self._ledger, self._waits, self._lifecycle = ledger, Waits(ledger), lifecycle
        self._timeout, self._clock, self._webhook = timeout, clock, webhook
        self._known = KnownLedger(ledger.path, Path(key_file).absolute() if key_file else None)
        self._alarm = Alarm(self._sweep_on_time)

    @classmethod
    @contextmanager
    def opened(cls, known: KnownLedger) -> Iterator[Self]:
        """Opens a ledger only to list and answer what waits in it, which needs no policy file."""
        if not holds_ledger(known.folder):
            raise not_a_ledger(known.folder)
        with (
            Ledger(known.folder, key_file=known.key_file) as ledger,
            closing(cls(ledger, Lifecycle(PolicySet([]), ledger))) as submissions,
        ):
            yield submissions

    def close(self) -> None:
        self._alarm.close()
        if self._webhook:
            self._webhook.close()

    # For the program whose action it is.

    def submit(self, action: ProposedAction, key: str, policy: Policy | None, once: bool) -> Attempt:
        """Returns an admitted attempt, or raises ApprovalPending, ActionBlocked or AlreadyResumed."""
        require_key(key)
        return self.submit_judged(
            judge_or_block(self._lifecycle.judge, action, policy), key, policy, once=once
        )

    def submit_judged(
        self,
        judged: Attempt,
        key: str,
        policy: Policy | None = None,
        *,
        once: bool,
        timeout: float | None = None,
        runs_elsewhere: bool = False,
        share: Share | None = None,
    ) -> Attempt:
        """With `runs_elsewhere`, the action may still run if this process dies right after claiming it."""
        require_key(key)
        attempt = None
        while not attempt:  # each further round means that another worker changed the action
            if isinstance(found := self._waits.look_up(key), Held):
                attempt = self._resume(found, judged, policy, runs_elsewhere)
            elif found:
                self._replay(key, judged)
            elif judged.awaits_approval:
                self._require_room(judged, share or Share(("",), MAX_WAITING))
                self._begin(key, judged, policy, self._timeout if timeout is None else timeout)
            elif once and judged.is_permitted:
                keyed = self._lifecycle.judge(
                    judged.action, policy, action_id=self._waits.receipt_id_for(key)
                )
                if not keyed.is_permitted:  # the policies have just changed
                    judged = keyed
                elif self._lifecycle.admit_if_first(keyed):
                    return keyed
            else:
                attempt = judged
        return self._lifecycle.admit(attempt, lambda request: None)

    def _require_room(self, judged: Attempt, share: Share) -> None:
        # The total is known at once, and a share must be counted.
        if self._waits.count() >= share.most and self._waits.count_under(share.prefixes) >= share.most:
            _block(judged, "too-many-waiting", f"{share.most:,} actions are waiting already")

    def _begin(self, key: str, judged: Attempt, policy: Policy | None, timeout: float) -> None:
        attempt = self._lifecycle.judge(judged.action, policy, action_id=self._waits.receipt_id_for(key))
        wait = Wait(format_time(now := self._clock()), now.timestamp() + timeout, timeout)
        remember(self._known)
        if self._waits.add(held := self._to_announce(Held(key, attempt.intent(), wait))):
            self._ask(held, attempt)

    def _replay(self, key: str, judged: Attempt) -> NoReturn:
        """Says what became of the action that had the key."""
        receipt = self._waits.receipt(receipt_id := self._waits.receipt_id_for(key))
        if receipt and _is_of_another(receipt, judged):
            _block(judged, "key-in-use", f"another action had the key {printable(key, 80)}")
        raise ending_of(receipt_id, receipt, is_replay=True)

    def _resume(
        self, held: Held, judged: Attempt, policy: Policy | None, runs_elsewhere: bool
    ) -> Attempt | None:
        """Claims the action if it has its approvals. Returns None if it must be read again."""
        if self._is_over(held):
            self._waits.end([self._expiry(held)])
            return None
        stored = self._lifecycle.restore(held.entry)
        if _what_is_asked(judged) != _what_is_asked(stored):
            _block(judged, "key-in-use", f"another action waits under the key {printable(held.key, 80)}")
        current = self._lifecycle.judge(judged.action, policy, replacing=stored)
        if current.decision == DENY:
            if self._waits.end([(held, denied := current.entry(endings.DENIED))]):
                raise ending_of(held.receipt_id, denied.draft)
            return None
        attempt = stricter(stored, current)
        waiting = self._waiting(held, attempt)
        is_same = _what_is_signed(attempt) == _what_is_signed(stored)
        if not is_same or len(waiting.votes) < len(_votes_in(held)):
            anew = _with_votes(held._replace(entry=attempt.intent()), list(waiting.votes) if is_same else [])
            anew = self._to_announce(_with_wait(anew, since=format_time(self._clock())))
            if self._waits.revise(held, anew):
                self._ask(anew, attempt)
            return None
        if waiting.needed:
            self._sweep_by(held.wait.deadline)
            raise ApprovalPending(waiting)
        approved = _approved(attempt, waiting)
        intent = (approved if runs_elsewhere else attempt).intent()
        return approved if attempt.shared.progress.claim(KEY_PREFIX + held.key, held.entry, intent) else None

    def _ask(self, held: Held, attempt: Attempt) -> NoReturn:
        self._sweep_by(held.wait.deadline)
        self._announce(waiting := self._waiting(held, attempt))
        raise ApprovalPending(waiting)

    # For approvers.

    def waiting(self, approver: str | None = None, prefix: str = "") -> list[Waiting]:
        """Returns the actions that lack approvals, oldest first. With `approver`, those that they may answer."""
        self.sweep()
        found = (self._waiting(held) for held in self._waits.every(prefix) if not self._is_over(held))
        return [one for one in found if one.needed and (approver is None or one.may_be_answered_by(approver))]

    def find(self, request_id: str) -> Waiting | None:
        """Returns the action with that id, even if it is approved and waits only for a worker."""
        held = self._live(self._waits.with_id(request_id))
        return self._waiting(held) if held else None

    def under(self, key: str) -> Waiting | None:
        """Like `find`, by the key."""
        require_key(key)
        held = self._live(self._waits.under(key))
        return self._waiting(held) if held else None

    def answer_under(self, key: str, answer: ApprovalGranted | ApprovalRefused) -> int:
        if not (waiting := self.under(key)):
            raise NotWaiting(f"no action is waiting under the key {printable(key, 80)}")
        return self.answer(waiting.request, answer)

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
                if self._waits.end(
                    [(held, attempt.entry(refused(waiting.request, replace(answer, vote=votes[0]))))]
                ):
                    return 0
                continue
            answered = _with_votes(held, votes)
            if not (needed := replace(waiting, votes=votes).needed):  # a worker gets the whole time again
                answered = _with_wait(answered, deadline=self._now() + held.wait.timeout, announce_at=None)
            if self._waits.revise(held, answered):
                return needed
        raise NotWaiting.with_id(request.id)

    def _waiting(self, held: Held, attempt: Attempt | None = None) -> Waiting:
        attempt = attempt or self._lifecycle.restore(held.entry)
        request = self._lifecycle.request_for(attempt, held.wait.since)
        expires_at = format_time(datetime.fromtimestamp(held.wait.deadline, UTC))
        votes = usable_votes(request, _votes_in(held))
        return Waiting(request, expires_at, votes, held.key, str(self._ledger.path))

    # Telling the webhook. The ledger notes what is owed, so that a crash loses no message.

    def _to_announce(self, held: Held) -> Held:
        """Reserves the message for this process, for longer each time."""
        if not self._webhook:
            return held
        waited = self._now() - datetime.fromisoformat(held.wait.since).timestamp()
        return _with_wait(held, announce_at=self._now() + max(_ANNOUNCE_SECONDS, waited))

    def _announce(self, waiting: Waiting) -> None:
        def delivered() -> None:
            while (held := self._waits.with_id(waiting.id)) and held.wait.announce_at is not None:
                is_asked_again = held.wait.since != waiting.request.requested_at
                if is_asked_again or self._waits.revise(held, _with_wait(held, announce_at=None)):
                    return

        if self._webhook:
            self._webhook.announce(waiting, delivered)

    def _announce_again(self, receipt_id: str) -> None:
        held = self._waits.with_id(receipt_id)
        if held and self._is_owed(held.wait) and self._waits.revise(held, self._to_announce(held)):
            self._announce(self._waiting(held))

    def _is_owed(self, wait: Wait) -> bool:
        return wait.announce_at is not None and wait.announce_at <= self._now() < wait.deadline

    # Ending what nobody comes back for.

    def withdraw(self, key: str, outcome: endings.Outcome = endings.WITHDRAWN) -> bool:
        """Ends the action under the key as blocked. Returns False if none waits there."""
        require_key(key)
        while held := self._live(self._waits.under(key)):
            if self._waits.end([(held, self._lifecycle.restore(held.entry).entry(outcome))]):
                return True
        return False

    def sweep(self) -> None:
        """Gives a receipt to each action whose time is up, and arranges the next sweep if any still waits."""
        states, now = self._waits.states(), self._now()
        if later := [wait.deadline for wait in states.values() if wait.deadline > now]:
            self._sweep_by(min(later))
        overdue = (self._waits.with_id(name) for name, wait in states.items() if wait.deadline <= now)
        expiries = (self._expiry(held) for held in overdue if held and self._is_over(held))
        while batch := list(islice(expiries, _SWEEP_BATCH)):
            if self._waits.end(batch) < len(batch):  # one may have been revised, and still be overdue
                self._sweep_by(now)
        if self._webhook:
            for name in islice((name for name, wait in states.items() if self._is_owed(wait)), _SWEEP_BATCH):
                self._announce_again(name)

    def _sweep_by(self, deadline: float) -> None:
        """Sweeps by then, and soon in any case, since other processes add actions too."""
        self._alarm.ring_within(min(deadline - self._now(), _SWEEP_SECONDS))

    def _sweep_on_time(self) -> None:
        try:
            self.sweep()
        except AgentBoundaryError:  # as on a full disk, which the next action reports
            self._alarm.ring_within(_SWEEP_SECONDS)

    def _now(self) -> float:
        return self._clock().timestamp()

    def _is_over(self, held: Held) -> bool:
        return held.is_erased or held.wait.deadline <= self._now()

    def _live(self, held: Held | None) -> Held | None:
        """Returns the action if it may still wait, and otherwise ends it."""
        while held and self._is_over(held):
            self._waits.end([self._expiry(held)])
            held = self._waits.with_id(held.receipt_id)
        return held

    def _expiry(self, held: Held) -> tuple[Held, Entry]:
        attempt = self._lifecycle.restore(held.entry)
        if held.is_erased:
            return held, attempt.entry(endings.blocked("arguments-erased"))
        if (waiting := self._waiting(held, attempt)).needed:
            return held, attempt.entry(endings.blocked("approval-timeout"))
        return held, _approved(attempt, waiting).entry(endings.blocked("approval-unused"))


def checked_timeout(seconds: float) -> float:
    if not 0 < seconds <= _LONGEST_TIMEOUT:
        raise InputError(f"pending_timeout is a number of seconds, up to a year, and cannot be {seconds}")
    return float(seconds)


def require_key(key: str, most: int = MAX_KEY_LENGTH) -> None:
    if not (isinstance(key, str) and 0 < len(key) <= most and key.isprintable()):
        raise InputError(f"an action's key is from 1 to {most:,} printable characters, not {key!r:.80}")


def _votes_in(held: Held) -> list[Vote]:
    return msgspec.json.decode(held.wait.votes, type=list[Vote])


def _with_wait(held: Held, **changes: Any) -> Held:
    return held._replace(wait=replace(held.wait, **changes))


def _with_votes(held: Held, votes: list[Vote]) -> Held:
    return _with_wait(held, votes=msgspec.json.encode(votes))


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


def _is_of_another(receipt: Receipt, judged: Attempt) -> bool:
    """Sealed arguments are hashed with a salt, and so cannot be told apart."""
    if not judged.sealed and receipt["arguments_hash"] != judged.arguments_hash:
        return True
    return any(receipt[party] != getattr(judged.action, party) for party in ("actor", "tool", "target"))


def ending_of(
    receipt_id: str, receipt: Receipt | None, is_replay: bool = False
) -> ActionBlocked | AlreadyResumed:
    """Returns what to raise for an action that no longer waits."""
    if not receipt or receipt["execution"]["status"] != endings.BLOCKED:
        return AlreadyResumed(receipt_id, receipt)
    error_code = receipt["execution"].get("error_code", "")
    reason = _REASONS.get(error_code, f"it ended with the code {error_code}")
    if error_code == "approval-refused" and "approval" in receipt:
        note = read_answers(receipt["approval"]).votes[0].get("facts", {}).get("note")
        reason += f": {note}" if note else ""
    return ActionBlocked(reason, receipt, is_replay)
