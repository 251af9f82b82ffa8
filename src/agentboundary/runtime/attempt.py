"""A judged action, which cannot be edited and gets exactly one receipt."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any, Protocol, Self

from msgspec import Struct

from agentboundary.ledger.entries import Entry
from agentboundary.ledger.errors import AlreadyRecorded, LedgerError
from agentboundary.policy.actions import ESCALATE, REQUIRE_APPROVAL, Policy
from agentboundary.receipt.builder import Receipt, draft_receipt, seal_receipt
from agentboundary.receipt.provenance import OBSERVED
from agentboundary.receipt.times import format_time, instant
from agentboundary.runtime.endings import (
    INTERRUPTED,
    INTERRUPTED_WAITING,
    SUCCEEDED,
    SUCCESS,
    Outcome,
    failed,
)
from agentboundary.runtime.model import ApprovalGranted, Clock, ProposedAction

_ALWAYS_OBSERVED = dict.fromkeys(
    ("receipt_id", "issued_at", "arguments_hash", "policy.name", "policy.version", "policy.decision"),
    OBSERVED,
)


class Recorder(Protocol):
    """Stores receipts, and the policies that they name."""

    def add_policies(self, entries: Iterable[Mapping[str, Any]]) -> None:
        """Stores the policies that it does not have yet."""
        return

    def write_intent(self, entry: Entry, key: str | None = None) -> None:
        """Stores the receipt to write if the action is never finished, replacing an earlier intent."""
        return

    def record(self, entry: Entry, *, intended: bool) -> None:
        """Seals the draft in place and stores it."""


class ReceiptSlot(Struct):
    """Where an action's one receipt goes, and how far it has got. Attempts with the same id share it."""

    recorder: Recorder
    clock: Clock
    version: str
    has_intent: bool = False
    is_filled: bool = False


class Attempt(Struct, frozen=True, eq=False):
    """What was asked and how it was judged. As a context manager, it records how the block ended.

    The receipt is built from `canonical_arguments`, so a change inside `action.arguments` cannot reach it.
    """

    id: str
    action: ProposedAction
    canonical_arguments: bytes
    arguments_hash: str
    policy: Policy
    decision: str
    reason: str
    approval: ApprovalGranted | None
    _slot: ReceiptSlot

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if not self._slot.is_filled:
            self.end(failed(kind.__name__) if kind else SUCCEEDED)

    @property
    def awaits_approval(self) -> bool:
        return self.approval is None and self.decision in (REQUIRE_APPROVAL, ESCALATE)

    def finish(
        self, status: str = SUCCESS, *, result_ref: str | None = None, error_code: str | None = None
    ) -> Receipt:
        """Writes the receipt, with an outcome that the caller saw."""
        return self.end(Outcome(status, result_ref, error_code))

    def end(self, outcome: Outcome) -> Receipt:
        """Writes the receipt. Raises AlreadyRecorded if there is one."""
        slot = self._slot
        if slot.is_filled:
            raise AlreadyRecorded(f"action {self.id} already has its receipt")
        entry = self.entry(outcome)
        try:
            slot.recorder.record(entry, intended=slot.has_intent)
        except LedgerError:
            slot.is_filled = slot.has_intent  # the ledger retries a receipt that completes an intent
            raise
        slot.is_filled = True
        return entry.draft

    def write_intent(self, key: str | None = None) -> None:
        """Ensures a receipt even if this process dies. With a key, the attempt stays open for another process."""
        self._slot.recorder.write_intent(self.intent(), key)
        self._slot.has_intent = True

    def intent(self) -> Entry:
        """Drafts the `interrupted` receipt. Raises InputError if the action does not fit the schema."""
        entry = self.entry(INTERRUPTED_WAITING if self.awaits_approval else INTERRUPTED)
        if not self.action.is_validated or self.approval:
            seal_receipt(dict(entry.draft), None)
        return entry

    def entry(self, outcome: Outcome) -> Entry:
        """Drafts the receipt for that outcome, without writing it."""
        action, time = self.action, outcome.at or self._now()
        approval = self.approval.for_receipt() if self.approval else None
        execution = {"status": outcome.status, "completed_at": time}
        if result_ref := outcome.result_ref or action.result_ref:
            execution["result_ref"] = result_ref
        if outcome.error_code:
            execution["error_code"] = outcome.error_code
        provenance = None
        if action.provenance is not None:
            provenance = {**_observed(execution, approval), **action.provenance, **outcome.provenance}
        draft = draft_receipt(
            receipt_id=self.id,
            issued_at=time,
            actor=dict(action.actor),
            agent=dict(action.agent),
            tool=dict(action.tool),
            target=dict(action.target),
            arguments_hash=self.arguments_hash,
            policy={"name": self.policy.name, "version": self.policy.version, "decision": self.decision},
            execution=execution,
            approval=approval,
            provenance=provenance,
            version=self._slot.version,
        )
        return Entry(draft, self.canonical_arguments)

    def _now(self) -> str:
        moment = self._slot.clock()
        text = format_time(moment)
        # A coarse clock can read the same twice, but the action did follow its approval.
        if self.approval and instant(text) == instant(self.approval.approved_at):
            return format_time(moment + timedelta(microseconds=1))
        return text


def _observed(execution: dict[str, str], approval: dict[str, Any] | None) -> dict[str, str]:
    """Returns the provenance of the receipt members that the runtime fills in itself."""
    provenance = _ALWAYS_OBSERVED | {f"execution.{name}": OBSERVED for name in execution}
    if approval:
        provenance |= {f"approval.{name}": OBSERVED for name in approval if name != "approver"}
        provenance |= {f"approval.approver.{name}": OBSERVED for name in approval["approver"]}
    return provenance
