"""The one action lifecycle: judge, approve, execute, record.

The clock, the ids, the recorder and the approver are passed in. The conformance suite runs it in
memory, and `Boundary` runs it on a ledger.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from threading import Lock
from typing import Any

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
from agentboundary.runtime.endings import CANCELLED, DENIED, SUCCEEDED, Outcome, blocked
from agentboundary.runtime.model import (
    ActionBlocked,
    Answer,
    ApprovalGranted,
    ApprovalRefused,
    ApprovalRequest,
    Approver,
    Clock,
    ProposedAction,
    ReadOnlyDict,
    utc_now,
)

_ASSUMED_APPROVAL = {
    "approval.approver.id": SYNTHESIZED,
    "approval.approved_at": INFERRED,
    "approval.context": INFERRED,
}


class MemoryRecorder:
    """Keeps chained receipts in a list. It stores no policies or intents, since it ends with the process."""

    def __init__(self) -> None:
        self.receipts: list[Receipt] = []

    def add_policies(self, entries: Iterable[Mapping[str, Any]]) -> None:
        pass

    def write_intent(self, entry: Entry, key: str | None = None) -> None:
        pass

    def record(self, entry: Entry, *, intended: bool) -> None:
        seal_receipt(entry.draft, self.receipts[-1] if self.receipts else None)
        self.receipts.append(entry.draft)


class Lifecycle:
    """Gives each proposed action one decision and exactly one receipt. `approver` is called when needed."""

    def __init__(
        self,
        policies: PolicySet,
        recorder: Recorder,
        approver: Callable[[], Approver],
        *,
        clock: Clock = utc_now,
        new_id: Callable[[], str] = new_receipt_id,
        version: str = V0_2,
    ) -> None:
        recorder.add_policies(policy.entry for policy in policies)
        self._policies, self._stored = policies, PolicySet(policies)
        self._recorder, self._approver = recorder, approver
        self._clock, self._new_id, self._version = clock, new_id, version
        self._spent: set[bytes] = set()
        self._spending = Lock()

    def run(self, action: ProposedAction, execute: Callable[[Any], Outcome | None]) -> Receipt:
        """Executes the action if it may run, and returns its receipt either way."""
        try:
            attempt = self.admit(self.judge(action))
        except ActionBlocked as error:
            return error.receipt
        with attempt:
            return attempt.end(execute(attempt.action.arguments) or SUCCEEDED)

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
        return Attempt(
            draft["receipt_id"],
            _read_only(action, canonical),
            canonical,
            sha256_hex(canonical),
            policy,
            draft["policy"]["decision"],
            "",
            _read_only_approval(ApprovalGranted(**draft["approval"])) if "approval" in draft else None,
            ReceiptSlot(self._recorder, self._clock, draft["version"], has_intent=True),
        )

    def admit(self, attempt: Attempt) -> Attempt:
        """Gets approval if it is needed, writes the intent, and returns the attempt that may now run.

        Otherwise writes a `blocked` receipt and raises ActionBlocked.
        """
        answer = None
        if attempt.awaits_approval:
            with self._waiting(attempt) as request:
                answer = self._approver().ask(request)
        return self._admitted(attempt, answer)

    async def admit_async(self, attempt: Attempt) -> Attempt:
        """Like `admit`, but awaits the approver."""
        answer = None
        if attempt.awaits_approval:
            with self._waiting(attempt) as request:
                answer = await self._approver().ask_async(request)
        return self._admitted(attempt, answer)

    def assume_approved(self, attempt: Attempt, via: str, ago: timedelta) -> Attempt:
        """Returns the attempt with an approval that an unknown person gave at another program's prompt."""
        approval = self._request(attempt).approve("unknown", via=via)
        approval = replace(approval, approved_at=format_time(self._clock() - ago))
        action = attempt.action.with_provenance(_ASSUMED_APPROVAL)
        return replace(attempt, action=action, approval=_read_only_approval(approval))

    def is_stale(self, approval: ApprovalGranted, policy: Policy) -> bool:
        limit = policy.approval_max_age_seconds
        return limit is not None and self._age(approval) > limit * SECOND

    def _age(self, approval: ApprovalGranted) -> int:
        return instant(format_time(self._clock())) - instant(approval.approved_at)

    def _store(self, policy: Policy) -> Policy:
        known = self._stored.get(policy.name, policy.version)
        if known is not policy and (known is None or known.entry != policy.entry):
            self._recorder.add_policies([policy.entry])
            self._stored.add(policy)
        return policy

    def _request(self, attempt: Attempt) -> ApprovalRequest:
        # The approver gets its own copy of the arguments, so that it cannot change what runs.
        shown = replace(attempt.action, arguments=parse_arguments(attempt.canonical_arguments))
        details = attempt.arguments_hash, attempt.policy, attempt.decision, format_time(self._clock())
        return ApprovalRequest(attempt.id, shown, *details, self._clock)

    @contextmanager
    def _waiting(self, attempt: Attempt) -> Iterator[ApprovalRequest]:
        attempt.write_intent()
        try:
            yield self._request(attempt)
        except BaseException as error:
            attempt.end(blocked("approval-error") if isinstance(error, Exception) else CANCELLED)
            raise

    def _admitted(self, attempt: Attempt, answer: Answer) -> Attempt:
        if attempt.awaits_approval:
            result = self._apply(answer, attempt)
            if isinstance(result, ApprovalRefused):
                raise ActionBlocked(result.reason, attempt.end(blocked(result.error_code)))
            attempt = result
        elif attempt.decision != ALLOW:
            raise ActionBlocked(attempt.reason, attempt.end(DENIED))
        attempt.write_intent()
        return attempt

    def _apply(self, answer: Answer, attempt: Attempt) -> Attempt | ApprovalRefused:
        """Returns the attempt with its approval, or the reason why the answer does not approve it."""
        if answer is None:
            return ApprovalRefused(f"{attempt.reason}, and nobody answered in time", "approval-timeout")
        if isinstance(answer, ApprovalRefused):
            return replace(
                answer, reason=f"approval was refused{': ' if answer.reason else ''}{answer.reason}"
            )
        try:
            approval = _read_only_approval(answer)
            approved = replace(attempt, approval=approval)
            approved.intent()
        except (ValueError, TypeError, IndexError) as error:
            return ApprovalRefused(f"the approval is malformed: {error}", "approval-error")
        objection = self._objection(approval, attempt)
        return ApprovalRefused(*objection) if objection else approved

    def _objection(self, approval: ApprovalGranted, attempt: Attempt) -> tuple[str, str] | None:
        """Returns the reason and error code if the approval cannot be used. Otherwise it is now spent."""
        policy, approver = attempt.policy, approval.approver["id"]
        if approval.capability not in (None, attempt.action.tool["capability"]):
            return f"the approval was given for {approval.capability}", "approval-mismatch"
        if approval.arguments_hash not in (None, attempt.arguments_hash):
            return "the approval was given for other arguments", "approval-mismatch"
        if approval.action_id not in (None, attempt.id):
            return "the approval was given for another action", "approval-reused"
        if policy.approvers and approver not in policy.approvers:
            return f"policy {policy.name} does not list {approver} as an approver", "approval-unauthorized"
        if self._age(approval) < 0:
            return f"the approval is dated {approval.approved_at}, in the future", "approval-future-dated"
        if self.is_stale(approval, policy):
            return (
                f"the approval is more than {policy.approval_max_age_seconds} seconds old",
                "approval-stale",
            )
        if not approval.action_id:  # one that names its action cannot be reused, and need not be remembered
            fingerprint = canonical_json(approval.for_receipt())
            with self._spending:
                if fingerprint in self._spent:
                    return "the approval was already used for another action", "approval-reused"
                self._spent.add(fingerprint)
        return None


def _read_only(action: ProposedAction, canonical_arguments: bytes) -> ProposedAction:
    """Returns a copy that shares nothing with the caller's action."""
    return ProposedAction(
        ReadOnlyDict(action.actor),
        ReadOnlyDict(action.agent),
        ReadOnlyDict(action.tool),
        ReadOnlyDict(action.target),
        parse_arguments(canonical_arguments),
        None if action.provenance is None else ReadOnlyDict(action.provenance),
        action.result_ref,
        action.is_validated,
    )


def _read_only_approval(approval: ApprovalGranted) -> ApprovalGranted:
    return replace(approval, approver=ReadOnlyDict(approval.approver))
