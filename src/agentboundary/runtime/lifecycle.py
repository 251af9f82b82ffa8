"""The one action lifecycle: propose, judge, approve, execute, record.

The clock, the ids, the recorder and the source of approvals are passed in. The conformance suite
runs this in memory, and `Boundary` runs it on a ledger.
"""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from threading import Lock
from typing import Any

from agentboundary.errors import InputError
from agentboundary.ledger.entries import Entry
from agentboundary.policy.actions import ALLOW, Policy, PolicySet
from agentboundary.receipt.builder import Receipt, seal_receipt
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.ids import new_receipt_id
from agentboundary.receipt.parsing import parse_arguments
from agentboundary.receipt.schema import V0_2
from agentboundary.receipt.times import SECOND, format_time, instant
from agentboundary.runtime.attempt import Attempt, Recorder
from agentboundary.runtime.model import (
    BLOCKED,
    Action,
    ActionBlocked,
    Answer,
    Approval,
    ApprovalRequest,
    Clock,
    Outcome,
    Refusal,
    utc_now,
)

__all__ = [
    "Action",
    "ActionBlocked",
    "Approval",
    "ApprovalRequest",
    "Attempt",
    "Lifecycle",
    "MemoryRecorder",
    "Outcome",
    "Refusal",
]


def nobody(request: ApprovalRequest) -> None:
    """A source of approvals that never answers."""


class MemoryRecorder:
    """Keeps receipts in a list."""

    def __init__(self, chain: bool = True) -> None:
        self.receipts: list[Receipt] = []
        self.arguments: dict[str, Any] = {}
        self._chain = chain

    def write_intent(self, entry: Entry) -> None:
        """Nothing here outlives the process."""

    def record(self, entry: Entry, *, intended: bool) -> None:
        seal_receipt(entry.draft, self.receipts[-1] if self._chain and self.receipts else None)
        self.receipts.append(entry.draft)
        if entry.arguments is not None:
            self.arguments[entry.draft["receipt_id"]] = parse_arguments(entry.arguments)


class Lifecycle:
    """Gives each proposed action a decision and exactly one receipt."""

    def __init__(
        self,
        policies: PolicySet,
        recorder: Recorder,
        *,
        clock: Clock = utc_now,
        new_id: Callable[[], str] = new_receipt_id,
        approvals: Callable[[ApprovalRequest], Answer] = nobody,
        version: str = V0_2,
    ) -> None:
        self._policies = policies
        self._recorder = recorder
        self._clock = clock
        self._new_id = new_id
        self._approvals = approvals
        self._version = version
        self._spent: set[bytes] = set()
        self._spending = Lock()

    def run(self, action: Action, execute: Callable[[Any], Outcome | None]) -> Receipt:
        """Executes the action if it may run, and returns its receipt either way."""
        try:
            attempt = self.begin(action)
        except ActionBlocked as blocked:
            return blocked.receipt
        with attempt:
            outcome = execute(attempt.action.arguments) or Outcome()
            return attempt.finish(
                outcome.status, result_ref=outcome.result_ref, error_code=outcome.error_code
            )

    def judge(self, action: Action, policy: Policy | None = None, receipt_id: str | None = None) -> Attempt:
        """Freezes the action and decides on it. Nothing is recorded yet."""
        canonical = canonical_json(action.arguments)
        frozen = _copy(action, canonical)
        capability = frozen.tool.get("capability")
        if not isinstance(capability, str):
            raise InputError("an action needs tool.capability, a dotted name such as stripe.refund")
        policies = self._policies if policy is None else PolicySet([policy])
        ruling = policies.evaluate(capability, frozen.arguments)
        receipt_id = receipt_id or self._new_id()
        return Attempt(receipt_id, frozen, canonical, ruling, self._recorder, self._clock, self._version)

    def begin(self, action: Action, policy: Policy | None = None) -> Attempt:
        """Returns once the action may run and is sure of a receipt. Otherwise raises ActionBlocked."""
        attempt, answer = self.judge(action, policy), None
        if attempt.needs_approval:
            with self._waiting(attempt) as request:
                answer = self._approvals(request)
        return self._admit(attempt, answer)

    async def abegin(
        self,
        action: Action,
        approvals: Callable[[ApprovalRequest], Awaitable[Answer]],
        policy: Policy | None = None,
    ) -> Attempt:
        """`begin`, with a source of approvals that is awaited."""
        attempt, answer = self.judge(action, policy), None
        if attempt.needs_approval:
            with self._waiting(attempt) as request:
                answer = await approvals(request)
        return self._admit(attempt, answer)

    @contextmanager
    def _waiting(self, attempt: Attempt) -> Iterator[ApprovalRequest]:
        attempt.intend()
        # The approver gets a copy, so that nothing it does changes what runs.
        shown = _copy(attempt.action, canonical_json(attempt.action.arguments))
        now = format_time(self._clock())
        try:
            yield ApprovalRequest(
                attempt.id, shown, attempt.arguments_hash, attempt.policy, attempt.decision, now, self._clock
            )
        except BaseException as error:
            attempt.finish(
                BLOCKED, error_code="approval-error" if isinstance(error, Exception) else "cancelled"
            )
            raise

    def _admit(self, attempt: Attempt, answer: Answer) -> Attempt:
        if attempt.needs_approval:
            refusal = self._take(attempt, answer)
        else:
            refusal = None if attempt.decision == ALLOW else Refusal(attempt.reason, "policy-denied")
        if refusal:
            raise ActionBlocked(refusal.reason, attempt.finish(BLOCKED, error_code=refusal.error_code))
        attempt.intend()
        return attempt

    def _take(self, attempt: Attempt, answer: Answer) -> Refusal | None:
        """Spends an approval on the attempt, or says why it cannot."""
        if answer is None:
            return Refusal(f"{attempt.reason}, and nobody answered in time", "approval-timeout")
        if isinstance(answer, Refusal):
            return replace(
                answer, reason=f"approval was refused{': ' if answer.reason else ''}{answer.reason}"
            )
        try:
            attempt.approval = answer.block()
            attempt.intent()
        except (ValueError, TypeError, IndexError) as error:
            refusal: Refusal | None = Refusal(f"the approval is malformed: {error}", "approval-error")
        else:
            refusal = _objection(attempt, answer, format_time(self._clock())) or self._spend(answer)
        if refusal:
            attempt.approval = None
        return refusal

    def _spend(self, approval: Approval) -> Refusal | None:
        if approval.action_id:
            return None  # it fits one action only, so there is nothing to remember
        fingerprint = canonical_json(approval.block())
        with self._spending:
            if fingerprint in self._spent:
                return Refusal("the approval was already used for another action", "approval-reused")
            self._spent.add(fingerprint)
        return None


def _objection(attempt: Attempt, approval: Approval, now: str) -> Refusal | None:
    policy, approver = attempt.policy, approval.approver["id"]
    if approval.capability not in (None, attempt.action.tool["capability"]):
        return Refusal(f"the approval was given for {approval.capability}", "approval-mismatch")
    if approval.arguments_hash not in (None, attempt.arguments_hash):
        return Refusal("the approval was given for other arguments", "approval-mismatch")
    if approval.action_id not in (None, attempt.id):
        return Refusal("the approval was given for another action", "approval-reused")
    if policy.approvers and approver not in policy.approvers:
        return Refusal(
            f"policy {policy.name} does not list {approver} as an approver", "approval-unauthorized"
        )
    age, limit = instant(now) - instant(approval.approved_at), policy.approval_max_age_seconds
    if age < 0:
        return Refusal(
            f"the approval is dated {approval.approved_at}, in the future", "approval-future-dated"
        )
    if limit is not None and age > limit * SECOND:
        return Refusal(f"the approval is more than {limit} seconds old", "approval-stale")
    return None


def _copy(action: Action, canonical_arguments: bytes) -> Action:
    members = dict(action.actor), dict(action.agent), dict(action.tool), dict(action.target)
    arguments = parse_arguments(canonical_arguments)
    return Action(*members, arguments, action.provenance, action.is_checked, action.result_ref)
