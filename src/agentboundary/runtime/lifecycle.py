"""The one action lifecycle: judge, approve, execute, record.

The clock, the ids, the recorder and the approver are passed in. The conformance suite runs it in
memory, and `Boundary` runs it on a ledger.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta
from typing import Any, NoReturn, Protocol

from msgspec.structs import replace

from agentboundary.errors import InputError
from agentboundary.ledger.entries import Entry
from agentboundary.ledger.records import require_unreserved
from agentboundary.policy.actions import (
    ALLOW,
    DENY,
    ESCALATE,
    REQUIRE_APPROVAL,
    Policy,
    PolicySet,
    make_policy,
)
from agentboundary.receipt.approvals import APPROVE, make_vote
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.hashes import sha256_hex
from agentboundary.receipt.ids import new_receipt_id
from agentboundary.receipt.parsing import parse_arguments
from agentboundary.receipt.provenance import INFERRED, SYNTHESIZED
from agentboundary.receipt.schema import V0_2
from agentboundary.receipt.sealing import Privacy, Sealed, seal, with_typed_secrets
from agentboundary.receipt.times import format_time, instant
from agentboundary.runtime import endings
from agentboundary.runtime.approval_checks import obstacles, refused, staleness
from agentboundary.runtime.approval_request import UNKNOWN_PERSON, ApprovalRequest
from agentboundary.runtime.attempt import Attempt, Shared
from agentboundary.runtime.model import (
    ActionBlocked,
    Answer,
    ApprovalGranted,
    ApprovalRefused,
    Clock,
    ProposedAction,
    ReadOnlyDict,
    utc_now,
)
from agentboundary.runtime.progress import Progress, Stage
from agentboundary.runtime.recorder import Recorder

_Ask = Callable[[ApprovalRequest], Answer]

_ASSUMED_APPROVAL = {
    "issued_at": INFERRED,
    "approval.approver.id": SYNTHESIZED,
    "approval.approved_at": INFERRED,
    "approval.context": INFERRED,
}
_STRICTNESS = {ALLOW: 0, ESCALATE: 1, REQUIRE_APPROVAL: 1, DENY: 2}


class Approver(Protocol):
    """Gets a person's answer. None means that nobody answered in time."""

    def ask(self, request: ApprovalRequest) -> Answer: ...

    async def ask_async(self, request: ApprovalRequest) -> Answer: ...


class Lifecycle:
    """Gives each proposed action one decision and exactly one receipt, and lets it run at most once."""

    def __init__(
        self,
        policies: PolicySet,
        recorder: Recorder,
        *,
        approver: Approver | None = None,
        announcing: Callable[[ApprovalRequest], AbstractContextManager[object]] | None = None,
        clock: Clock = utc_now,
        new_id: Callable[[], str] = new_receipt_id,
        version: str = V0_2,
    ) -> None:
        self._policies, self._approver, self._announcing = policies, approver, announcing
        self._recorded: dict[tuple[str, str] | None, dict[str, Any]] = {}
        self._recorder, self._clock, self._new_id, self._version = recorder, clock, new_id, version
        self._stored: dict[tuple[str, str], Policy] = {}
        self._spent: dict[bytes, Shared] = {}
        if len(policies):  # an empty set may serve only to end actions that another set judged
            self._set_in_use(None)

    def use_policies(self, policies: PolicySet) -> None:
        """Judges by these from now on. If they cannot be recorded, the earlier ones stay."""
        self._recorder.add_policies([policy.entry for policy in policies])
        self._policies = policies

    def judge(
        self,
        action: ProposedAction,
        policy: Policy | None = None,
        replacing: Attempt | None = None,
        *,
        action_id: str | None = None,
    ) -> Attempt:
        """Copies the action and decides on it, by `policy` alone if one is given. No receipt is written yet.

        With `replacing`, the new attempt takes over that one's receipt, and its approval if nothing changed.
        """
        canonical = canonical_json(action.arguments)
        action = _read_only(action, canonical, with_typed_secrets(action.privacy, action.arguments))
        if not isinstance(capability := action.tool.get("capability"), str):
            raise InputError("an action needs tool.capability, a dotted name such as stripe.refund")
        require_unreserved(capability)
        ruling = self._set_in_use(policy).evaluate(capability, action.arguments)
        if replacing is None:
            action_id = action_id or self._new_id()
            shared = Shared(self, self._clock, self._version, Progress(action_id, self._recorder))
            return Attempt(action_id, *_with_seals(action_id, action, canonical), *ruling, shared)
        earlier = replacing.action.privacy
        is_same = canonical == replacing.canonical_arguments and action.privacy.seals_no_more_than(earlier)
        action = replace(action, privacy=action.privacy.with_those_of(earlier))
        # New salts would give another hash, for which an approval would not hold.
        kept = action, canonical, replacing.arguments_hash, replacing.sealed
        asked = kept if is_same else _with_seals(replacing.id, action, canonical)
        attempt = Attempt(
            replacing.id, *asked, *ruling, replacing.shared, is_erased=is_same and replacing.is_erased
        )
        if attempt.shared.admitted:
            attempt.shared.progress.advance((Stage.ADMITTED,), Stage.JUDGED)
            attempt.shared.admitted = None
        if replacing.approval and _what_was_approved(attempt) == _what_was_approved(replacing):
            return replace(attempt, approval=replacing.approval, let_through_at=replacing.let_through_at)
        return attempt

    # Letting an action through.

    def admit(self, attempt: Attempt, ask: _Ask | None = None, *, to: Stage = Stage.ADMITTED) -> Attempt:
        """Gets approval if it is needed, writes the intent, and returns the attempt that may now run.

        Otherwise writes a `blocked` receipt and raises ActionBlocked.
        """
        progress, answer = attempt.shared.progress, None
        ask = ask or (self._approver.ask if self._approver else None)
        progress.advance((Stage.JUDGED,), Stage.ADMITTING)
        try:
            attempt = self._as_of_now(attempt)
            if attempt.awaits_approval and ask:
                progress.write_intent(attempt.intent(), Stage.ADMITTING)
                with self._waiting(attempt) as request:
                    answer = ask(request)
            return self._admitted(attempt, answer, to)
        except BaseException:
            progress.retreat()
            raise

    async def admit_async(self, attempt: Attempt, *, to: Stage = Stage.ADMITTED) -> Attempt:
        """Like `admit`, but awaits the approver and the disk."""
        progress, answer = attempt.shared.progress, None
        progress.advance((Stage.JUDGED,), Stage.ADMITTING)
        try:
            attempt = self._as_of_now(attempt)
            if attempt.awaits_approval and self._approver:
                await progress.without_blocking(progress.write_intent, attempt.intent(), Stage.ADMITTING)
                with self._waiting(attempt) as request:
                    answer = await self._approver.ask_async(request)
            return await progress.without_blocking(self._admitted, attempt, answer, to)
        except BaseException as error:
            _withdraw(attempt, error)
            raise

    def admit_if_first(self, attempt: Attempt) -> bool:
        """Admits a permitted attempt whose id others may have too. Returns False if one of them was first."""
        if is_first := attempt.shared.progress.claim_id(attempt.intent()):
            attempt.shared.admitted = attempt
        return is_first

    def enter(self, attempt: Attempt) -> Attempt:
        """Starts the attempt's one `with` block, after admitting it if that has not been done."""
        if (admitted := attempt.shared.admitted) is None:
            return self.admit(attempt, to=Stage.ENTERED)
        attempt.shared.progress.advance((Stage.ADMITTED,), Stage.ENTERED)
        if admitted.approval and (stale := staleness(admitted.approval, admitted.policy, self._now())):
            _block(admitted, *stale)  # the caller kept it for later
        return admitted

    async def enter_async(self, attempt: Attempt) -> Attempt:
        if attempt.shared.progress.stage is Stage.JUDGED:
            return await self.admit_async(attempt, to=Stage.ENTERED)
        return self.enter(attempt)

    def assume_approved(self, attempt: Attempt, via: str, ago: timedelta) -> Attempt:
        """Returns the attempt with an approval that an unknown person gave at another program's prompt."""
        time = format_time(self._clock() - ago)
        vote = make_vote(APPROVE, {"id": UNKNOWN_PERSON}, time, {"via": via})
        approval = self.request_for(attempt, time).granted_by([vote])
        action = attempt.action.with_provenance(_ASSUMED_APPROVAL)
        return with_approval(replace(attempt, action=action), approval, approval.approved_at)

    def has_stale_approval(self, attempt: Attempt) -> bool:
        return bool(attempt.approval and staleness(attempt.approval, attempt.policy, self._now()))

    # Actions that outlive their process.

    def detach(self, attempt: Attempt, key: str) -> None:
        """Leaves the attempt under the key, for any process to resume. It is no longer the caller's."""
        if not isinstance(key, str):
            raise InputError(f"the key of a detached action is a string, not {key!r:.80}")
        shared = attempt.shared
        shared.progress.detach((shared.admitted or attempt).intent(), key)
        shared.admitted = None

    def find(self, key: str) -> Attempt | None:
        """Returns a detached attempt without claiming it. It can be ended, but cannot run."""
        intent = self._recorder.detached(key).get(key)
        return intent and self.restore(intent)

    def resume(
        self, key: str, action: ProposedAction | None = None, policy: Policy | None = None
    ) -> Attempt | None:
        """Claims a detached attempt, durably. Of all who try, one gets it and the others get None."""
        while intent := self._recorder.detached(key).get(key):
            attempt = self.restore(intent)
            if action:
                current = self.judge(action, policy, replacing=attempt)
                is_same = _what_was_asked(current) == _what_was_asked(attempt)
                attempt = stricter(attempt, current) if is_same else current
            attempt.shared.is_resumed, attempt.shared.resumed_under = True, policy
            if attempt.shared.progress.claim(key, intent, attempt.intent()):
                return attempt
        return None

    def restore(self, intent: Entry) -> Attempt:
        """Rebuilds the attempt that wrote this intent, without judging it again."""
        draft, sealed = intent.draft, Sealed(intent.arguments, intent.openings, intent.secrets)
        true = sealed.true_arguments(draft["receipt_id"])
        canonical = true or intent.arguments or b"null"
        sources = draft.get("provenance", {}).items()
        provenance = {path: how for path, how in sources if not path.startswith(("execution.", "approval."))}
        members = draft["actor"], draft["agent"], draft["tool"], draft["target"]
        action = ProposedAction(*members, None, provenance or None, draft["execution"].get("result_ref"))
        name, version, decision = (draft["policy"][member] for member in ("name", "version", "decision"))
        policy = self._policies.get(name, version) or self._stored_policy(name, version)
        reason = f"policy {name} version {version} answered {decision} before it was detached"
        progress = Progress(draft["receipt_id"], self._recorder, Stage.FOUND)
        shared = Shared(self, self._clock, draft["version"], progress)
        asked = _read_only(action, canonical, sealed.privacy), canonical, draft["arguments_hash"]
        seals = None if true and true == intent.arguments else sealed
        attempt = Attempt(
            draft["receipt_id"], *asked, seals, policy, decision, reason, shared, is_erased=not true
        )
        if "approval" not in draft:
            return attempt
        approval, let_through_at = ApprovalGranted(**draft["approval"]), draft["issued_at"]
        if instant(approval.latest_time) > instant(let_through_at) or staleness(
            approval, policy, let_through_at
        ):
            # Format 1 stored the time of detaching. The action had been let through on its approval, before that.
            inferred = attempt.action.with_provenance({"issued_at": INFERRED})
            attempt, let_through_at = replace(attempt, action=inferred), approval.approved_at
        return with_approval(attempt, approval, let_through_at)

    def _stored_policy(self, name: str, version: str) -> Policy:
        if (name, version) not in self._stored:
            entry = next(p for p in self._recorder.policies() if (p["name"], p["version"]) == (name, version))
            self._stored[name, version] = make_policy(entry, is_stored=True)
        return self._stored[name, version]

    def _as_of_now(self, attempt: Attempt) -> Attempt:
        """Holds a resumed attempt to today's policies too, and drops an approval that can no longer be used."""
        if attempt.is_erased:
            _block(attempt, "arguments-erased", "its arguments were erased while it was detached")
        if attempt.shared.is_resumed:
            judged = replace(attempt.action, arguments=parse_arguments(attempt.canonical_arguments))
            current = self.judge(judged, attempt.shared.resumed_under, replacing=attempt)
            attempt = stricter(attempt, current)
        if approval := attempt.approval:
            now = self._now()
            # Whoever holds the ledger's key can store an approval, so its signatures are checked again.
            if any(obstacles(self.request_for(attempt, now), approval, now)):
                return replace(attempt, approval=None, let_through_at=None)
            return replace(attempt, let_through_at=now)
        return attempt

    def _now(self) -> str:
        return format_time(self._clock())

    def _set_in_use(self, alone: Policy | None) -> PolicySet:
        """Returns the lifecycle's own set, or the set of that one policy, once the recorder has it."""
        policies = self._policies if alone is None else PolicySet([alone])
        key, entry = ((alone.name, alone.version), alone.entry) if alone else (None, {})
        if self._recorded.get(key) != entry:
            self._recorder.add_policies([policy.entry for policy in policies])
            self._recorded[key] = entry
        return policies

    def request_for(self, attempt: Attempt, now: str) -> ApprovalRequest:
        # The approver gets its own copy of the arguments, so that it cannot change what runs.
        shown = _read_only(attempt.action, attempt.canonical_arguments, attempt.action.privacy)
        details = attempt.arguments_hash, attempt.policy, attempt.decision, now
        return ApprovalRequest(
            attempt.id, shown, *details, self._recorder.origin, self._clock, attempt.sealed
        )

    @contextmanager
    def _waiting(self, attempt: Attempt) -> Iterator[ApprovalRequest]:
        request = self.request_for(attempt, self._now())
        try:
            with self._announcing(request) if self._announcing else nullcontext():
                yield request
        except BaseException as error:
            attempt.end_if_open(
                endings.blocked("approval-error") if isinstance(error, Exception) else endings.CANCELLED
            )
            raise

    def _admitted(self, attempt: Attempt, answer: Answer, to: Stage) -> Attempt:
        if attempt.awaits_approval:
            attempt = self._approved(attempt, answer)
        elif not attempt.is_permitted:
            raise ActionBlocked(attempt.reason, attempt.end(endings.DENIED))
        intent, shared = attempt.intent(), attempt.shared
        shared.admitted = attempt
        try:
            shared.progress.write_intent(intent, to)
        except BaseException:
            shared.admitted = None
            raise
        return attempt

    def _approved(self, attempt: Attempt, answer: Answer) -> Attempt:
        """Returns the attempt with its approval. Blocks it if the answer is not a valid yes."""
        if answer is None:
            _block(attempt, "approval-timeout", f"{attempt.reason}, and nobody answered in time")
        now = self._now()  # one reading, which the receipt shows, decides on the age
        request = self.request_for(attempt, now)
        if isinstance(answer, ApprovalRefused):
            reason = f"approval was refused{': ' if answer.reason else ''}{answer.reason}"
            raise ActionBlocked(reason, attempt.end(refused(request, answer)))
        try:
            approved = with_approval(attempt, answer, now)
            approved.intent()
        except (ValueError, TypeError, IndexError) as error:
            _block(attempt, "approval-error", f"the approval is malformed: {error}")
        if obstacle := next(obstacles(request, answer, now), None):
            _block(attempt, *obstacle)
        if not answer.action_id:  # one that names its action cannot be reused, and need not be remembered
            first_user = self._spent.setdefault(canonical_json(answer.for_receipt()), attempt.shared)
            if first_user is not attempt.shared:
                _block(attempt, "approval-reused", "the approval was already used for another action")
        return approved


def _withdraw(attempt: Attempt, error: BaseException) -> None:
    """Undoes an async admission whose write failed. One that was cancelled meanwhile gets its receipt."""
    if not isinstance(error, Exception) and attempt.shared.progress.is_intended:
        attempt.end_if_open(endings.CANCELLED)
    attempt.shared.admitted = None
    attempt.shared.progress.retreat()


def _block(attempt: Attempt, error_code: str, reason: str) -> NoReturn:
    raise ActionBlocked(reason, attempt.end(endings.blocked(error_code))) from None


def stricter(earlier: Attempt, current: Attempt) -> Attempt:
    return current if _STRICTNESS[current.decision] >= _STRICTNESS[earlier.decision] else earlier


def _what_was_asked(attempt: Attempt) -> tuple[object, ...]:
    action = attempt.action
    return action.actor, action.tool, action.target, attempt.arguments_hash


def _what_was_approved(attempt: Attempt) -> tuple[object, ...]:
    return *_what_was_asked(attempt), attempt.policy.entry, attempt.decision


def with_approval(attempt: Attempt, approval: ApprovalGranted, let_through_at: str) -> Attempt:
    approval = replace(approval, approver=ReadOnlyDict(approval.approver))
    return replace(attempt, approval=approval, let_through_at=let_through_at)


def _with_seals(
    action_id: str, action: ProposedAction, canonical: bytes
) -> tuple[ProposedAction, bytes, str, Sealed | None]:
    """Returns the members of an attempt that say what was asked."""
    sealed = seal(action_id, canonical, action.privacy)
    return action, canonical, sha256_hex((sealed and sealed.recorded) or canonical), sealed


def _read_only(action: ProposedAction, canonical_arguments: bytes, privacy: Privacy) -> ProposedAction:
    """Returns a copy that shares nothing with the caller's action."""
    actor, agent, tool, target = map(ReadOnlyDict, (action.actor, action.agent, action.tool, action.target))
    arguments = parse_arguments(canonical_arguments)
    provenance = None if action.provenance is None else ReadOnlyDict(action.provenance)
    return ProposedAction(
        actor, agent, tool, target, arguments, provenance, action.result_ref, action.is_validated, privacy
    )
