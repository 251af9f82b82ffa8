"""One action, from its policy's decision to its one receipt."""

from datetime import timedelta
from types import TracebackType
from typing import Any, Protocol, Self

from agentboundary.ledger.entries import Entry
from agentboundary.ledger.errors import AlreadyRecorded, LedgerError
from agentboundary.policy.actions import ESCALATE, REQUIRE_APPROVAL, Ruling
from agentboundary.receipt.builder import Receipt, draft_receipt, seal_receipt
from agentboundary.receipt.hashes import sha256_hex
from agentboundary.receipt.provenance import INFERRED, OBSERVED
from agentboundary.receipt.times import format_time, instant
from agentboundary.runtime.model import BLOCKED, FAILURE, SUCCESS, Action, Clock, Outcome

INTERRUPTED = "interrupted"

_SEEN_BY_THE_RUNTIME = dict.fromkeys(
    (
        "receipt_id",
        "issued_at",
        "arguments_hash",
        "policy.name",
        "policy.version",
        "policy.decision",
        "execution.status",
        "execution.completed_at",
    ),
    OBSERVED,
)
_ENDING_UNSEEN = {"execution.status": INFERRED, "execution.completed_at": INFERRED}


class Recorder(Protocol):
    """Where receipts go."""

    def write_intent(self, entry: Entry) -> None:
        """Keeps the receipt to write if the action is never finished, in place of an earlier one."""

    def record(self, entry: Entry, *, intended: bool) -> None:
        """Seals the draft in place and keeps it."""


class Attempt:
    """A judged action. As a context manager, it is finished by the way in which the block ends."""

    def __init__(
        self,
        receipt_id: str,
        action: Action,
        canonical_arguments: bytes,
        ruling: Ruling,
        recorder: Recorder,
        clock: Clock,
        version: str,
    ) -> None:
        self.id = receipt_id
        self.action = action
        self.arguments_hash = sha256_hex(canonical_arguments)
        self.policy, self.decision, self.reason = ruling
        self.needs_approval = self.decision in (REQUIRE_APPROVAL, ESCALATE)
        self.approval: dict[str, Any] | None = None
        self.receipt: Receipt | None = None
        self.intended = False
        self._finished = False
        self._arguments = canonical_arguments
        self._recorder = recorder
        self._clock = clock
        self._version = version

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if not self._finished:
            self.finish(FAILURE, error_code=kind.__name__) if kind else self.finish()

    def finish(
        self,
        status: str = SUCCESS,
        *,
        result_ref: str | None = None,
        error_code: str | None = None,
        provenance: dict[str, str] | None = None,
    ) -> Receipt:
        """Writes the receipt. `provenance` overrides single entries."""
        if self._finished:
            raise AlreadyRecorded(f"action {self.id} already has its receipt")
        entry = self.entry(Outcome(status, result_ref, error_code), provenance)
        try:
            self._recorder.record(entry, intended=self.intended)
        except LedgerError:
            self._finished = self.intended  # the ledger holds on to the outcome and writes it later
            raise
        self._finished, self.receipt = True, entry.draft
        return entry.draft

    def intend(self) -> None:
        """Makes sure that the action gets a receipt even if this process dies."""
        self._recorder.write_intent(self.intent())
        self.intended = True

    def intent(self) -> Entry:
        """The receipt that is true if nothing more is heard. Refuses an action that can have none."""
        waiting = self.needs_approval and self.approval is None
        entry = self.entry(Outcome(BLOCKED if waiting else FAILURE, None, INTERRUPTED), _ENDING_UNSEEN)
        if not self.action.is_checked or self.approval:
            seal_receipt(dict(entry.draft), None)
        return entry

    def entry(self, outcome: Outcome, provenance: dict[str, str] | None = None) -> Entry:
        """The draft receipt for that outcome, as of now."""
        action, now = self.action, self._now()
        execution = {"status": outcome.status, "completed_at": now}
        if result_ref := outcome.result_ref or action.result_ref:
            execution["result_ref"] = result_ref
        if outcome.error_code:
            execution["error_code"] = outcome.error_code
        draft = draft_receipt(
            receipt_id=self.id,
            issued_at=now,
            actor=action.actor,
            agent=action.agent,
            tool=action.tool,
            target=action.target,
            arguments_hash=self.arguments_hash,
            policy={"name": self.policy.name, "version": self.policy.version, "decision": self.decision},
            execution=execution,
            approval=self.approval,
            provenance=self._provenance(execution, provenance),
            version=self._version,
        )
        return Entry(draft, self._arguments)

    def _now(self) -> str:
        moment = self._clock()
        text = format_time(moment)
        # A coarse clock can read the same twice, but the action did follow its approval.
        if self.approval and instant(text) == instant(self.approval["approved_at"]):
            return format_time(moment + timedelta(microseconds=1))
        return text

    def _provenance(
        self, execution: dict[str, str], overrides: dict[str, str] | None
    ) -> dict[str, str] | None:
        if self.action.provenance is None:
            return None
        provenance = _SEEN_BY_THE_RUNTIME.copy()
        for name in ("result_ref", "error_code"):
            if name in execution:
                provenance[f"execution.{name}"] = OBSERVED
        if self.approval:
            provenance |= {f"approval.{name}": OBSERVED for name in self.approval if name != "approver"}
            provenance |= {f"approval.approver.{name}": OBSERVED for name in self.approval["approver"]}
        provenance.update(self.action.provenance)
        provenance.update(overrides or ())
        return provenance
