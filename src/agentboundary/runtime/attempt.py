"""One attempt at an action: what was asked, how it was judged, and the receipt that it gets."""

from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, Protocol

from msgspec import Struct

from agentboundary.errors import InputError
from agentboundary.ledger.entries import Entry
from agentboundary.policy.actions import ALLOW, DENY, ESCALATE, REQUIRE_APPROVAL, Policy
from agentboundary.receipt.builder import Receipt, draft_receipt, seal_receipt
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.provenance import INFERRED, OBSERVED
from agentboundary.receipt.sealing import Sealed
from agentboundary.receipt.times import format_time, instant
from agentboundary.runtime import endings
from agentboundary.runtime.endings import Outcome
from agentboundary.runtime.model import ApprovalGranted, Clock, ProposedAction
from agentboundary.runtime.progress import Progress
from agentboundary.runtime.results import result_reference

_ALWAYS_OBSERVED = dict.fromkeys(
    ("receipt_id", "issued_at", "arguments_hash", "policy.name", "policy.version", "policy.decision"),
    OBSERVED,
)


class Gate(Protocol):
    """Lets attempts into their `with` blocks."""

    def enter(self, attempt: "Attempt") -> "Attempt": ...

    async def enter_async(self, attempt: "Attempt") -> "Attempt": ...


class Shared(Struct):
    """What all attempts with one id have in common."""

    gate: Gate
    clock: Clock
    version: str
    progress: Progress
    admitted: "Attempt | None" = None
    """The attempt that was let through, with its approval. It speaks for the others."""
    is_resumed: bool = False
    resumed_under: Policy | None = None
    on_success: Outcome = endings.SUCCEEDED
    """The ending of a `with` block that raises nothing."""


class Attempt(Struct, frozen=True, eq=False):
    """What was asked and how it was judged. Its `with` block runs only if it may, and at most once.

    The receipt is built from `canonical_arguments`, so a change inside `action.arguments` cannot reach it.
    """

    id: str
    action: ProposedAction
    canonical_arguments: bytes
    """The true ones. If something in them is sealed, `arguments_hash` is that of the form in `sealed`."""
    arguments_hash: str
    sealed: Sealed | None
    policy: Policy
    decision: str
    reason: str
    shared: Shared
    approval: ApprovalGranted | None = None
    let_through_at: str | None = None
    """When the approval was used. It is the receipt's `issued_at` (ERR-16)."""
    is_erased: bool = False
    """Whether arguments were erased while it was detached. It can then be ended, but cannot run."""

    def __enter__(self) -> "Attempt":
        return self.shared.gate.enter(self)

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        self.end_if_open(endings.failed(kind.__name__) if kind else self.shared.on_success)

    async def __aenter__(self) -> "Attempt":
        return await self.shared.gate.enter_async(self)

    async def __aexit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is GeneratorExit:  # a coroutine that is being closed may not await
            self.__exit__(kind)
        else:
            await self.shared.progress.without_blocking(self.__exit__, kind)

    @property
    def awaits_approval(self) -> bool:
        return self.approval is None and self.decision in (REQUIRE_APPROVAL, ESCALATE)

    @property
    def is_permitted(self) -> bool:
        """Whether the policy allowed it, or a person approved it where the policy asked for that."""
        return self.decision == ALLOW or (self.approval is not None and self.decision != DENY)

    def may_have(self, arguments: Any) -> bool:
        """Whether those are its arguments, or could be the ones that were erased."""
        return self.is_erased or self.canonical_arguments == canonical_json(arguments)

    def finish(
        self, status: str = endings.SUCCESS, *, result_ref: str | None = None, error_code: str | None = None
    ) -> Receipt:
        """Writes the receipt, with an outcome that the caller saw."""
        return self.end(Outcome(status, result_ref, error_code))

    def end(self, outcome: Outcome, *, even_if_forbidden: bool = False) -> Receipt:
        """Writes the receipt. Raises AlreadyRecorded if there is one.

        With `even_if_forbidden`, it can say that the action ran without permission, and then fails verification.
        """
        shared = self.shared
        attempt = shared.admitted or self
        if not (attempt.is_permitted or outcome.status == endings.BLOCKED or even_if_forbidden):
            shared.progress.require_open()
            raise InputError(
                f"action {self.id} was neither allowed nor approved, so it can only end as blocked. "
                "Run it in a `with` block, which gets the approval or raises ActionBlocked"
            )
        entry = attempt.entry(outcome)
        shared.progress.record(entry)
        shared.admitted = None  # a cycle would keep the arguments in memory
        return entry.draft

    def end_if_open(self, outcome: Outcome) -> None:
        """Like `end`, but leaves alone an action that has ended, or is that of a forked child's parent."""
        if self.shared.progress.is_ours_to_end:
            self.end(outcome)

    def intent(self) -> Entry:
        """Drafts the `interrupted` receipt. Raises InputError if the action does not fit the schema."""
        entry = self.entry(endings.INTERRUPTED if self.is_permitted else endings.INTERRUPTED_WAITING)
        if not self.action.is_validated or self.approval:
            seal_receipt(dict(entry.draft), None)
        return entry

    def entry(self, outcome: Outcome) -> Entry:
        """Drafts the receipt for that outcome, without writing it."""
        action, sources = self.action, outcome.provenance
        issued = completed = outcome.at or format_time(self.shared.clock())
        if self.approval and self.let_through_at:
            issued, reading = self.let_through_at, completed
            completed = _time_of_end(self.approval.latest_time, issued, reading)
            if completed != reading:
                sources = {"execution.completed_at": INFERRED, **sources}
        approval = self.approval.for_receipt() if self.approval else outcome.refusal
        execution = {"status": outcome.status, "completed_at": completed}
        if outcome.result_ref or action.result_ref:
            execution["result_ref"] = result_reference(action.result_ref, outcome.result_ref, action.privacy)
        if outcome.error_code:
            execution["error_code"] = outcome.error_code
        provenance = None
        if action.provenance is not None:
            observed = _observed(*execution)
            if approval:
                observed = observed | _observed_approval(approval)
            provenance = {**observed, **action.provenance, **sources}
        draft = draft_receipt(
            receipt_id=self.id,
            issued_at=issued,
            actor=dict(action.actor),
            agent=dict(action.agent),
            tool=dict(action.tool),
            target=dict(action.target),
            arguments_hash=self.arguments_hash,
            policy={"name": self.policy.name, "version": self.policy.version, "decision": self.decision},
            execution=execution,
            approval=approval,
            provenance=provenance,
            version=self.shared.version,
        )
        return Entry(draft, *self.sealed) if self.sealed else Entry(draft, self.canonical_arguments)


def _time_of_end(approved_at: str, let_through_at: str, reading: str) -> str:
    """Returns the clock's reading, or the earliest possible end if the clock stood still or stepped back."""
    end = max(reading, let_through_at, key=instant)
    if instant(end) == instant(approved_at):
        return format_time(datetime.fromisoformat(let_through_at) + timedelta(microseconds=1))
    return end


@lru_cache(maxsize=64)
def _observed(*execution: str) -> dict[str, str]:
    """Returns the provenance of the members that the runtime fills in itself, given those of `execution`."""
    return _ALWAYS_OBSERVED | {f"execution.{name}": OBSERVED for name in execution}


def _observed_approval(approval: dict[str, Any]) -> dict[str, str]:
    paths = [f"approval.{name}" for name in approval if name != "approver"]
    return dict.fromkeys(paths + [f"approval.approver.{name}" for name in approval["approver"]], OBSERVED)
