"""Runs clients' calls through the boundary. Any request can be repeated, even after a restart, and counts once."""

import threading
from contextlib import suppress

from msgspec import Raw

from agentboundary._io.locks import LockedFolder
from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.ledger.entries import Entry
from agentboundary.ledger.errors import AlreadyRecorded, LedgerError
from agentboundary.ledger.known_ids import KnownIds
from agentboundary.ledger.store import LedgerStore
from agentboundary.ledger.waits import KEY_PREFIX, Waits
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.times import SECOND, format_time, instant
from agentboundary.runtime import endings
from agentboundary.runtime.attempt import Attempt
from agentboundary.runtime.boundary import Boundary, local_backend_of
from agentboundary.runtime.endings import Outcome
from agentboundary.runtime.model import ActionBlocked, AlreadyResumed, ProposedAction, utc_now
from agentboundary.runtime.remote import messages
from agentboundary.runtime.remote.messages import EndRequest, StartReply, StartRequest
from agentboundary.runtime.submissions import Share, ending_of
from agentboundary.runtime.tally import ApprovalPending
from agentboundary.server.callers import Forbidden
from agentboundary.server.config import Limits
from agentboundary.server.recorder.keys import CALL_PREFIX, as_shown, call_key, submitted_key
from agentboundary.server.recorder.late import LateOutcomes
from agentboundary.server.recorder.leases import Lease, Leases
from agentboundary.server.recorder.metrics import Metrics
from agentboundary.server.recorder.proposals import Actors, action_of, outcome_of

_STRIPES = 4096


class TooMany(AgentBoundaryError):
    """The caller is past a limit, and may try again soon."""


class ActionService:
    """Safe to share between threads. A call is known by the id that its owner and name lead to."""

    def __init__(self, boundary: Boundary, actors: Actors, limits: Limits, metrics: Metrics) -> None:
        self._backend = local_backend_of(boundary)
        self._actors, self._limits, self._metrics = actors, limits, metrics
        self._ledger, self._waits = boundary.ledger, Waits(boundary.ledger)
        self.leases = Leases(limits.lease_seconds)
        # A call's lock is taken before a key's.
        self._call_locks, self._key_locks = ([threading.Lock() for _ in range(_STRIPES)] for _ in range(2))
        self._used = KnownIds()
        """The ids that have a receipt or are sure to get one."""
        self._holders: dict[str, str] = {}
        self._in_doubt: dict[str, str] = {}
        """The calls whose start met a write error, each with the id of its key or else its own."""
        self._late = LateOutcomes(self._ledger)
        self._take_over()

    def _take_over(self) -> None:
        """Gives what the last recorder left open a whole lease, in which its client can come back."""
        left = self._ledger.become_recorder(self._holders)
        self._ledger.maintain(lambda _, folder: self._used.catch_up(folder))
        for entry in left:
            attempt = self._backend.lifecycle.restore(entry)
            self.leases.put(self._holders.pop(attempt.id, attempt.id), Lease("", attempt))
            self._used.add(attempt.id)
        for key, entry in self._ledger.detached(KEY_PREFIX + CALL_PREFIX).items():
            self.leases.put(entry.draft["receipt_id"], Lease("", None, key.removeprefix(KEY_PREFIX)))
            self._used.add(entry.draft["receipt_id"])

    # Starting.

    def judge(self, owner: str, proposal: messages.Proposal) -> messages.RulingReply:
        """Says what the policies would decide now. That lets nothing run, and is not recorded."""
        return _ruling(self._backend.lifecycle.judge(action_of(proposal, self._actors.of(owner, proposal))))

    def start(self, owner: str, request: StartRequest) -> StartReply:
        call = self._call_of(owner, request.name)
        action = action_of(request.action, self._actors.of(owner, request.action))
        with self._lock_of(call):
            self._settle_doubt(call)
            try:
                attempt = self._decide(owner, call, request, action)
            except ApprovalPending as pending:
                shown = Raw(canonical_json(as_shown(pending.waiting.to_json()), 1))
                return messages.PendingReply(shown, self.leases.seconds)
            except AlreadyResumed as ending:
                return messages.ResumedReply(ending.receipt_id, ending.receipt)
            except ActionBlocked as ending:
                self.leases.remove(call)
                if ending.receipt["receipt_id"] == call and call not in self._used:
                    self._used.add(call)
                    self._metrics.count("outcomes", status=endings.BLOCKED)
                reason = ending.reason.replace(submitted_key(owner, ""), "")
                return messages.BlockedReply(reason, ending.receipt, ending.is_replay)
            except (InputError, TooMany):
                raise
            except Exception:
                self._in_doubt.setdefault(call, call)
                raise
            self.leases.put(call, Lease(owner, attempt))
            self._used.add(attempt.id)
        return _admission(attempt, self.leases.seconds)

    def _decide(self, owner: str, call: str, request: StartRequest, action: ProposedAction) -> Attempt:
        """Returns the admitted attempt, or raises as `Boundary.submit` does."""
        lifecycle, longest = self._backend.lifecycle, self._limits.pending_seconds
        timeout = longest if request.timeout is None else min(request.timeout, longest)
        if lease := self.leases.get(call):
            self.leases.renew([call])
            return lease.attempt or self._submit(
                owner, call, lease.waits_under, lifecycle.judge(action), timeout
            )
        if call in self._used:
            raise ending_of(call, self._waits.receipt(call))
        if self.leases.held_by(owner) >= (most := self._limits.open_actions_per_owner):
            raise TooMany(f"{most:,} of this token's actions are open already")
        judged = lifecycle.judge(action, action_id=call)
        if request.outcome:
            if request.outcome.status != endings.BLOCKED:
                raise InputError("an action that was not let through can only end as blocked")
            raise ActionBlocked("its caller blocked it", judged.end(outcome_of(request.outcome)))
        if request.key is not None:
            return self._submit(owner, call, submitted_key(owner, request.key), judged, timeout, request.once)
        if not judged.awaits_approval:
            return lifecycle.admit(judged)
        try:
            return self._submit(owner, call, key := call_key(owner, request.name), judged, timeout)
        except ApprovalPending:
            self.leases.put(call, Lease(owner, None, key))
            self._used.add(call)
            raise

    def _submit(
        self, owner: str, call: str, key: str, judged: Attempt, timeout: float, once: bool = False
    ) -> Attempt:
        """If the call gets to use the key, the intent names the call, which can so be repeated after a crash."""
        receipt_id = self._waits.receipt_id_for(key)
        share = Share((submitted_key(owner, ""), call_key(owner, "")), self._limits.waiting_actions_per_owner)
        with self._key_locks[hash(key) % _STRIPES]:
            self._holders[receipt_id] = call
            try:
                return self._backend.submissions.submit_judged(
                    judged, key, once=once, timeout=timeout, runs_elsewhere=True, share=share
                )
            except LedgerError:
                self._in_doubt[call] = receipt_id
                raise
            finally:
                del self._holders[receipt_id]

    def _settle_doubt(self, call: str) -> None:
        """Finds out from the ledger how far a start got before its write failed."""

        def look(store: LedgerStore, folder: LockedFolder) -> tuple[Entry | None, bool]:
            intents = (store.journal.intents.get(one) for one in (call, self._in_doubt[call]))
            own = [one for one in intents if one and one.owner and call in (one.receipt_id, one.holder)]
            entry = store.journal.entry_of(own[0].receipt_id) if own else None
            return entry, self._ledger.has_receipt(folder, call)

        if call in self._in_doubt:
            entry, has_receipt = self._ledger.maintain(look)
            if entry:
                self.leases.put(call, Lease("", self._backend.lifecycle.restore(entry)))
            if entry or has_receipt:
                self._used.add(entry.draft["receipt_id"] if entry else call)
            del self._in_doubt[call]

    # Ending.

    def end(self, owner: str, request: EndRequest) -> messages.EndReply:
        call, outcome = self._call_of(owner, request.name), outcome_of(request.outcome)
        receipt_id = request.id or call
        if receipt_id != call and receipt_id != self._waits.receipt_id_for(
            submitted_key(owner, request.key or "")
        ):
            raise Forbidden("that action is not this caller's")
        with self._lock_of(call):
            self._settle_doubt(call)
            if lease := self.leases.get(call):
                if not lease.attempt and outcome.status != endings.BLOCKED:
                    raise InputError("this action waits for approval, so it can only end as blocked")
                if receipt := self._close(call, lease, outcome):
                    return messages.EndReply(receipt)
            if receipt_id not in self._used and request.id is None:
                self._used.add(call)  # so that its start, if that is still on its way, is refused
                return messages.EndReply(None)
            if not (receipt := self._waits.receipt(receipt_id)) and request.id:
                raise InputError(f"action {receipt_id} is not open to this call, and has no receipt here")
        if receipt and self._late.keep(receipt, outcome):
            self._metrics.count("late_outcomes")
        return messages.EndReply(receipt)

    def withdraw(self, owner: str, request: messages.KeyRequest) -> bool:
        if has_waited := self._backend.withdraw(submitted_key(owner, request.key)):
            self._count(endings.WITHDRAWN)
        return has_waited

    def renew(self, owner: str, request: messages.RenewRequest) -> dict[str, object]:
        self.leases.renew(self._call_of(owner, name) for name in request.names)
        return {}

    def expire(self) -> None:
        """Gives an `interrupted` receipt to each action whose client has vanished."""
        for call in list(self._in_doubt):
            with self._lock_of(call):
                self._settle_doubt(call)
        for call in self.leases.tick():
            with self._lock_of(call):
                if (lease := self.leases.get(call)) and self.leases.has_run_out(lease):
                    may_have_run = lease.attempt and lease.attempt.is_permitted
                    self._close(
                        call, lease, endings.INTERRUPTED if may_have_run else endings.INTERRUPTED_WAITING
                    )

    def _close(self, call: str, lease: Lease, outcome: Outcome) -> Receipt | None:
        """Returns the receipt, unless it must be looked up."""
        receipt = None
        if lease.waits_under:
            if self._backend.submissions.withdraw(lease.waits_under, outcome):
                self._count(outcome)
        elif lease.attempt:
            # After a write error the ledger itself tries again, so the next request finds the receipt.
            with suppress(AlreadyRecorded):
                receipt = lease.attempt.end(outcome)
                self._count(outcome)
        self.leases.remove(call)
        return receipt

    def _count(self, outcome: Outcome) -> None:
        is_interrupted = outcome.error_code == endings.INTERRUPTED.error_code
        self._metrics.count("outcomes", status="interrupted" if is_interrupted else outcome.status)

    def _call_of(self, owner: str, name: str) -> str:
        return self._waits.receipt_id_for(call_key(owner, name))

    def _lock_of(self, call: str) -> threading.Lock:
        return self._call_locks[hash(call) % _STRIPES]


def _ruling(attempt: Attempt) -> messages.RulingReply:
    return messages.RulingReply(attempt.policy.name, attempt.policy.version, attempt.decision, attempt.reason)


def _admission(attempt: Attempt, lease_seconds: float) -> messages.AdmittedReply:
    approval, longest, good_for = attempt.approval, attempt.policy.approval_max_age_seconds, None
    if approval and longest is not None:
        good_for = longest - (instant(format_time(utc_now())) - min(map(instant, approval.times))) / SECOND
    stated = attempt.id, attempt.arguments_hash, _ruling(attempt), lease_seconds
    return messages.AdmittedReply(*stated, approval.for_receipt() if approval else None, good_for)
