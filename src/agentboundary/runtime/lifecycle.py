"""The one action lifecycle: judge, approve, execute, record.

The clock, the ids, the recorder and the approver are passed in. The conformance suite runs it in
memory, and `Boundary` runs it on a ledger.
"""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import NoReturn

from msgspec.structs import replace

from agentboundary.errors import InputError
from agentboundary.ledger.entries import Entry
from agentboundary.policy.actions import ALLOW, Policy, PolicySet
from agentboundary.receipt.builder import Receipt, seal_receipt
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.hashes import sha256_hex
from agentboundary.receipt.ids import new_receipt_id
from agentboundary.receipt.parsing import parse_arguments
from agentboundary.receipt.provenance import INFERRED, SYNTHESIZED
from agentboundary.receipt.schema import V0_2
from agentboundary.receipt.times import SECOND, format_time, instant
from agentboundary.runtime.attempt import Attempt, ReceiptSlot, Recorder
from agentboundary.runtime.endings import CANCELLED, DENIED, blocked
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

_ASSUMED_APPROVAL = {
    "approval.approver.id": SYNTHESIZED,
    "approval.approved_at": INFERRED,
    "approval.context": INFERRED,
}


class MemoryRecorder(Recorder):
    """Keeps chained receipts in a list, and no policies or intents."""

    def __init__(self) -> None:
        self.receipts: list[Receipt] = []

    def record(self, entry: Entry, *, intended: bool) -> None:
        seal_receipt(entry.draft, self.receipts[-1] if self.receipts else None)
        self.receipts.append(entry.draft)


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
        recorder.add_policies(policy.entry for policy in policies)
        self._policies, self._stored = policies, PolicySet(policies)
        self._recorder, self._clock, self._new_id, self._version = recorder, clock, new_id, version
        self._spent: dict[bytes, Attempt] = {}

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
        policies = self._policies if policy is None else PolicySet([self._store(policy)])
        ruling = policies.evaluate(capability, action.arguments)
        if replacing is None:
            slot = ReceiptSlot(self._recorder, self._clock, self._version)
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
        slot = ReceiptSlot(self._recorder, self._clock, draft["version"], has_intent=True)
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

    def _store(self, policy: Policy) -> Policy:
        known = self._stored.get(policy.name, policy.version)
        if known is not policy and (known is None or known.entry != policy.entry):
            self._recorder.add_policies([policy.entry])
            self._stored.add(policy)
        return policy

    @contextmanager
    def _waiting(self, attempt: Attempt) -> Iterator[ApprovalRequest]:
        attempt.write_intent()
        # The approver gets its own copy of the arguments, so that it cannot change what runs.
        shown = _read_only(attempt.action, attempt.canonical_arguments)
        details = attempt.arguments_hash, attempt.policy, attempt.decision, format_time(self._clock())
        try:
            yield ApprovalRequest(attempt.id, shown, *details, self._clock)
        except BaseException as error:
            attempt.end(blocked("approval-error") if isinstance(error, Exception) else CANCELLED)
            raise

    def _admitted(self, attempt: Attempt, answer: Answer) -> Attempt:
        if attempt.awaits_approval:
            attempt = self._approved(attempt, answer)
        elif attempt.decision != ALLOW:
            raise ActionBlocked(attempt.reason, attempt.end(DENIED))
        attempt.write_intent()
        return attempt

    def _approved(self, attempt: Attempt, answer: Answer) -> Attempt:
        """Returns the attempt with its approval. Blocks it if the answer is not a valid yes."""

        def block(error_code: str, reason: str) -> NoReturn:
            raise ActionBlocked(reason, attempt.end(blocked(error_code))) from None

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
