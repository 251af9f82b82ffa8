"""The one action lifecycle: judge, approve, execute, record.

The clock, the ids, the recorder and the approver are passed in. The conformance suite runs it in
memory, and `Boundary` runs it on a ledger.
"""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, NoReturn, Protocol, Self

from msgspec import Struct
from msgspec.structs import replace

from agentboundary.errors import InputError
from agentboundary.ledger.entries import Entry
from agentboundary.ledger.errors import AlreadyRecorded, LedgerError
from agentboundary.ledger.records import require_unreserved
from agentboundary.policy.actions import ALLOW, ESCALATE, REQUIRE_APPROVAL, Policy, PolicySet
from agentboundary.receipt.builder import Receipt, draft_receipt, seal_receipt
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.hashes import sha256_hex
from agentboundary.receipt.ids import new_receipt_id
from agentboundary.receipt.parsing import parse_arguments
from agentboundary.receipt.provenance import INFERRED, OBSERVED, SYNTHESIZED
from agentboundary.receipt.schema import V0_2
from agentboundary.receipt.times import SECOND, format_time, instant
from agentboundary.runtime import endings
from agentboundary.runtime.endings import Outcome
from agentboundary.runtime.model import (
    ActionBlocked,
    Answer,
    ApprovalGranted,
    ApprovalRefused,
    ApprovalRequest,
    Clock,
    ProposedAction,
    ReadOnlyDict,
    grant,
    utc_now,
)

_ALWAYS_OBSERVED = dict.fromkeys(
    ("receipt_id", "issued_at", "arguments_hash", "policy.name", "policy.version", "policy.decision"),
    OBSERVED,
)
_ASSUMED_APPROVAL = {
    "approval.approver.id": SYNTHESIZED,
    "approval.approved_at": INFERRED,
    "approval.context": INFERRED,
}


class Recorder(Protocol):
    """Stores receipts, and the policies that they name."""

    def add_policies(self, entries: Iterable[Mapping[str, Any]]) -> None:
        """Records an ordered set of policies, unless it has that set already."""

    def write_intent(self, entry: Entry, key: str | None = None) -> None:
        """Stores the receipt to write if the action is never finished, replacing an earlier intent."""

    def record(self, entry: Entry, *, intended: bool) -> None:
        """Seals the draft in place and stores it."""


class MemoryRecorder:
    """Keeps chained receipts in a list, and no policies or intents."""

    def __init__(self) -> None:
        self.receipts: list[Receipt] = []

    def add_policies(self, entries: object) -> None: ...

    def write_intent(self, entry: Entry, key: str | None = None) -> None: ...

    def record(self, entry: Entry, *, intended: bool) -> None:
        seal_receipt(entry.draft, self.receipts[-1] if self.receipts else None)
        self.receipts.append(entry.draft)


class _ReceiptSlot(Struct):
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
    _slot: _ReceiptSlot

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if not self._slot.is_filled:
            self.end(endings.failed(kind.__name__) if kind else endings.SUCCEEDED)

    @property
    def awaits_approval(self) -> bool:
        return self.approval is None and self.decision in (REQUIRE_APPROVAL, ESCALATE)

    def finish(
        self, status: str = endings.SUCCESS, *, result_ref: str | None = None, error_code: str | None = None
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
        entry = self.entry(endings.INTERRUPTED_WAITING if self.awaits_approval else endings.INTERRUPTED)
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


class Lifecycle:
    """Gives each proposed action one decision and exactly one receipt."""

    def __init__(
        self,
        policies: PolicySet,
        recorder: Recorder,
        *,
        clock: Clock = utc_now,
        new_id: Callable[[], str] = new_receipt_id,
        version: str = V0_2,
    ) -> None:
        self._policies, self._recorded = policies, dict[tuple[str, str] | None, dict[str, Any]]()
        self._recorder, self._clock, self._new_id, self._version = recorder, clock, new_id, version
        self._spent: dict[bytes, Attempt] = {}
        if len(policies):  # an empty set may serve only to end actions that another set judged
            self._set_in_use(None)

    def judge(
        self, action: ProposedAction, policy: Policy | None = None, replacing: Attempt | None = None
    ) -> Attempt:
        """Copies the action and decides on it, by `policy` alone if one is given. No receipt is written yet.

        With `replacing`, the new attempt takes over that one's receipt, and its approval if the call is the same.
        """
        canonical = canonical_json(action.arguments)
        action, digest = _read_only(action, canonical), sha256_hex(canonical)
        if not isinstance(capability := action.tool.get("capability"), str):
            raise InputError("an action needs tool.capability, a dotted name such as stripe.refund")
        require_unreserved(capability)
        ruling = self._set_in_use(policy).evaluate(capability, action.arguments)
        if replacing is None:
            slot = _ReceiptSlot(self._recorder, self._clock, self._version)
            return Attempt(self._new_id(), action, canonical, digest, *ruling, None, slot)
        is_same_call = (digest, action.tool) == (replacing.arguments_hash, replacing.action.tool)
        approval = replacing.approval if is_same_call else None
        return Attempt(replacing.id, action, canonical, digest, *ruling, approval, replacing._slot)

    def restore(self, intent: Entry, policy: Policy) -> Attempt:
        """Rebuilds the attempt that wrote this intent, without judging it again."""
        draft, canonical = intent.draft, intent.arguments or b"null"
        sources = draft.get("provenance", {}).items()
        provenance = {path: how for path, how in sources if not path.startswith(("execution.", "approval."))}
        members = draft["actor"], draft["agent"], draft["tool"], draft["target"]
        action = ProposedAction(*members, None, provenance or None, draft["execution"].get("result_ref"))
        slot = _ReceiptSlot(self._recorder, self._clock, draft["version"], has_intent=True)
        asked = _read_only(action, canonical), canonical, sha256_hex(canonical)
        attempt = Attempt(draft["receipt_id"], *asked, policy, draft["policy"]["decision"], "", None, slot)
        return (
            _with_approval(attempt, ApprovalGranted(**draft["approval"])) if "approval" in draft else attempt
        )

    def admit(self, attempt: Attempt, ask: Callable[[ApprovalRequest], Answer]) -> Attempt:
        """Gets approval if it is needed, writes the intent, and returns the attempt that may now run.

        Otherwise writes a `blocked` receipt and raises ActionBlocked.
        """
        answer = None
        if attempt.awaits_approval:
            with self._waiting(attempt) as request:
                answer = ask(request)
        return self._admitted(attempt, answer)

    async def admit_async(
        self, attempt: Attempt, ask: Callable[[ApprovalRequest], Awaitable[Answer]]
    ) -> Attempt:
        """Like `admit`, but awaits the approver."""
        answer = None
        if attempt.awaits_approval:
            with self._waiting(attempt) as request:
                answer = await ask(request)
        return self._admitted(attempt, answer)

    def assume_approved(self, attempt: Attempt, via: str, ago: timedelta) -> Attempt:
        """Returns the attempt with an approval that an unknown person gave at another program's prompt."""
        asked = attempt.id, attempt.action.tool["capability"], attempt.arguments_hash
        approval = grant(*asked, {"id": "unknown"}, self._clock() - ago, via=via)
        action = attempt.action.with_provenance(_ASSUMED_APPROVAL)
        return _with_approval(replace(attempt, action=action), approval)

    def has_stale_approval(self, attempt: Attempt) -> bool:
        limit = attempt.policy.approval_max_age_seconds
        return bool(attempt.approval and limit is not None and self._age(attempt.approval) > limit * SECOND)

    def _age(self, approval: ApprovalGranted) -> int:
        return instant(format_time(self._clock())) - instant(approval.approved_at)

    def _set_in_use(self, alone: Policy | None) -> PolicySet:
        """Returns the lifecycle's own set, or the set of that one policy, once the recorder has it."""
        policies = self._policies if alone is None else PolicySet([alone])
        key, entry = ((alone.name, alone.version), alone.entry) if alone else (None, {})
        if self._recorded.get(key) != entry:
            self._recorder.add_policies([policy.entry for policy in policies])
            self._recorded[key] = entry
        return policies

    @contextmanager
    def _waiting(self, attempt: Attempt) -> Iterator[ApprovalRequest]:
        attempt.write_intent()
        # The approver gets its own copy of the arguments, so that it cannot change what runs.
        shown = _read_only(attempt.action, attempt.canonical_arguments)
        details = attempt.arguments_hash, attempt.policy, attempt.decision, format_time(self._clock())
        try:
            yield ApprovalRequest(attempt.id, shown, *details, self._clock)
        except BaseException as error:
            attempt.end(
                endings.blocked("approval-error") if isinstance(error, Exception) else endings.CANCELLED
            )
            raise

    def _admitted(self, attempt: Attempt, answer: Answer) -> Attempt:
        if attempt.awaits_approval:
            attempt = self._approved(attempt, answer)
        elif attempt.decision != ALLOW:
            raise ActionBlocked(attempt.reason, attempt.end(endings.DENIED))
        attempt.write_intent()
        return attempt

    def _approved(self, attempt: Attempt, answer: Answer) -> Attempt:
        """Returns the attempt with its approval. Blocks it if the answer is not a valid yes."""

        def block(error_code: str, reason: str) -> NoReturn:
            raise ActionBlocked(reason, attempt.end(endings.blocked(error_code))) from None

        if answer is None:
            block("approval-timeout", f"{attempt.reason}, and nobody answered in time")
        if isinstance(answer, ApprovalRefused):
            block(answer.error_code, f"approval was refused{': ' if answer.reason else ''}{answer.reason}")
        try:
            approved = _with_approval(attempt, answer)
            approved.intent()
        except (ValueError, TypeError, IndexError) as error:
            block("approval-error", f"the approval is malformed: {error}")
        policy, approver = attempt.policy, answer.approver["id"]
        if answer.capability not in (None, attempt.action.tool["capability"]):
            block("approval-mismatch", f"the approval was given for {answer.capability}")
        if answer.arguments_hash not in (None, attempt.arguments_hash):
            block("approval-mismatch", "the approval was given for other arguments")
        if answer.action_id not in (None, attempt.id):
            block("approval-reused", "the approval was given for another action")
        if policy.approvers and approver not in policy.approvers:
            block("approval-unauthorized", f"policy {policy.name} does not list {approver} as an approver")
        if self._age(answer) < 0:
            block("approval-future-dated", f"the approval is dated {answer.approved_at}, in the future")
        if self.has_stale_approval(approved):
            block(
                "approval-stale", f"the approval is more than {policy.approval_max_age_seconds} seconds old"
            )
        if not answer.action_id:  # one that names its action cannot be reused, and need not be remembered
            first_user = self._spent.setdefault(canonical_json(answer.for_receipt()), approved)
            if first_user is not approved:
                block("approval-reused", "the approval was already used for another action")
        return approved


def _with_approval(attempt: Attempt, approval: ApprovalGranted) -> Attempt:
    return replace(attempt, approval=replace(approval, approver=ReadOnlyDict(approval.approver)))


def _read_only(action: ProposedAction, canonical_arguments: bytes) -> ProposedAction:
    """Returns a copy that shares nothing with the caller's action."""
    actor, agent, tool, target = map(ReadOnlyDict, (action.actor, action.agent, action.tool, action.target))
    arguments = parse_arguments(canonical_arguments)
    provenance = None if action.provenance is None else ReadOnlyDict(action.provenance)
    return ProposedAction(
        actor, agent, tool, target, arguments, provenance, action.result_ref, action.is_validated
    )


def _observed(execution: dict[str, str], approval: dict[str, Any] | None) -> dict[str, str]:
    """Returns the provenance of the receipt members that the runtime fills in itself."""
    provenance = _ALWAYS_OBSERVED | {f"execution.{name}": OBSERVED for name in execution}
    if approval:
        provenance |= {f"approval.{name}": OBSERVED for name in approval if name != "approver"}
        provenance |= {f"approval.approver.{name}": OBSERVED for name in approval["approver"]}
    return provenance
