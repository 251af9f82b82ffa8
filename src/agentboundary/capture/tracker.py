"""Follows tool calls from proposal to receipt, for any agent and any transport.

A call is judged once. A long-lived process then holds it as an `OpenCall`; a hook, which is a new
process for each event, leaves it in the ledger under a key. The host is the program that runs the tool.
"""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from agentboundary.capture.options import Options
from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.ledger.errors import AlreadyRecorded
from agentboundary.policy.actions import ALLOW, DENY, Policy, PolicySet, load_policies
from agentboundary.receipt.hashes import compute_arguments_hash
from agentboundary.receipt.ids import new_receipt_id
from agentboundary.receipt.provenance import INFERRED, SYNTHESIZED
from agentboundary.receipt.times import format_time
from agentboundary.runtime import endings
from agentboundary.runtime.attempt import Attempt
from agentboundary.runtime.boundary import Boundary
from agentboundary.runtime.endings import Outcome
from agentboundary.runtime.model import ActionBlocked, Clock, ProposedAction, utc_now

if TYPE_CHECKING:
    from agentboundary.capture.background import BackgroundLoop

LONGEST_CALL = timedelta(days=7)
_MAX_WAITING = 200


def _built_in_policy(name: str, rule: str, description: str, version: str = "1") -> Policy:
    """Builds a policy that covers every capability. Ledgers store its text, so new text needs a new name."""
    entry = {"name": f"agentboundary.{name}", "version": version, "description": description, "rule": rule}
    return Policy(entry | {"capabilities": ["*"]})


_OBSERVE_ONLY = _built_in_policy("observe-only", ALLOW, "Actions were recorded. No policy was enforced.")
_UNAPPROVED = _built_in_policy("unapproved", DENY, "An action that needs approval is denied without one.")
_UNREADABLE = _built_in_policy(
    "unreadable", DENY, "A message that could be read in two ways is not passed on."
)
_UNANSWERED = "The policy of this name asked for approval. Neither the answer nor the outcome was seen."
_UNANSWERED_PROVENANCE = {"policy.name": INFERRED, "policy.version": INFERRED, "policy.decision": SYNTHESIZED}


class ToolCall(NamedTuple):
    """A call as its agent describes it. `details` holds further options of `Boundary.describe`."""

    capability: str
    arguments: Any
    system: str | None
    default_system: str
    details: Mapping[str, Any]


class Instruction(NamedTuple):
    """What the host must do with a call, and what to tell the user."""

    verb: Literal["run", "ask", "deny"]
    message: str | None = None


class OpenCall:
    """A call that this process follows. Only the tracker changes it."""

    def __init__(self, attempt: Attempt, last_seen: str) -> None:
        self.attempt, self.last_seen = attempt, last_seen
        self.is_admitted = not attempt.awaits_approval


class CallTracker:
    """Judges each call once, gets its approval, and writes exactly one receipt for it."""

    def __init__(
        self,
        options: Options,
        default_environment: str,
        clock: Clock = utc_now,
        new_id: Callable[[], str] = new_receipt_id,
    ) -> None:
        self._options, self._default_environment = options, default_environment
        self._clock, self._new_id = clock, new_id
        self._waiting: set[OpenCall] = set()
        self._background: BackgroundLoop | None = None
        self._lock = threading.Lock()

    @cached_property
    def _policies(self) -> PolicySet:
        return load_policies(self._options.policies or ())

    @cached_property
    def boundary(self) -> Boundary:
        """The boundary that judges calls. The first use reads the policies and opens the ledger."""
        options, policies = self._options, self._policies
        return Boundary(
            options.ledger,
            PolicySet([_OBSERVE_ONLY]) if options.observe else policies,
            actor=options.actor,
            approval_timeout=options.approval_timeout,
            clock=self._clock,
            new_id=self._new_id,
        )

    @cached_property
    def _without_policies(self) -> Boundary:
        """The boundary that ends calls judged earlier, which must work even if the policy file has broken."""
        return Boundary(self._options.ledger, clock=self._clock)

    def judge(self, call: ToolCall) -> Attempt:
        return self.boundary.judge(self._describe(call))

    def dry_run_warning(self, attempt: Attempt) -> str | None:
        """In observe-only mode, says why the user's policies would have stopped the call."""
        if not (self._options.observe and self._options.policies):
            return None
        capability = attempt.action.tool["capability"]
        ruling = self._policies.evaluate(capability, attempt.action.arguments)
        return None if ruling.decision == ALLOW else f"{capability} is only observed, but {ruling.reason}"

    def record_unreadable(self, message: ToolCall) -> None:
        """Writes a `blocked` receipt for a message that was too ambiguous to judge."""
        self.boundary.record([(self._describe(message), endings.blocked("unreadable"))], _UNREADABLE)

    # Calls that stay in this process.

    def start(self, attempt: Attempt, on_answer: Callable[[Exception | None], None]) -> OpenCall:
        """Admits the call, or raises ActionBlocked. One that needs approval waits in the background.

        Unless that wait is cancelled, another thread then passes `on_answer` the refusal, or None for a yes.
        """
        lifecycle = self.boundary.lifecycle
        if not attempt.awaits_approval:
            return OpenCall(lifecycle.admit(attempt), self._now())
        if len(self._waiting) >= _MAX_WAITING:
            attempt.end(endings.blocked("too-many-waiting"))
            raise InputError(f"{_MAX_WAITING} calls are already waiting for approval")
        call = OpenCall(attempt, self._now())

        async def wait() -> None:
            refusal = None
            try:
                call.attempt = await lifecycle.admit_async(attempt)
            except (AgentBoundaryError, OSError) as error:
                refusal = error
            with self._lock:
                is_wanted = call in self._waiting
                self._waiting.discard(call)
                call.is_admitted, call.last_seen = is_wanted and not refusal, self._now()
            if is_wanted:
                on_answer(refusal)
            elif not refusal:
                call.attempt.end(endings.CANCELLED)

        if self._background is None:
            from agentboundary.capture import background  # asyncio is slow to import

            self._background = background.BackgroundLoop()
        self._waiting.add(call)
        self._background.start(call, wait())
        return call

    def cancel_wait(self, call: OpenCall) -> bool:
        """Blocks the call if it still waits for approval. Returns False if it had been admitted."""
        with self._lock:
            if self._background and call in self._waiting:
                self._waiting.remove(call)
                self._background.cancel(call)
            return not call.is_admitted

    def mark_seen(self, call: OpenCall) -> None:
        """Notes that the call is still running, which dates its receipt if its end is never reported."""
        call.last_seen = self._now()

    def has_stale_approval(self, call: OpenCall) -> bool:
        approval = call.attempt.approval
        return approval is not None and self.boundary.lifecycle.is_stale(approval, call.attempt.policy)

    def abandon(self, call: OpenCall, outcome: Outcome = endings.UNKNOWN) -> None:
        """Writes the receipt of a call whose end nobody reported. `outcome` is the best guess."""
        attempt = call.attempt
        if attempt.awaits_approval and outcome.status != endings.BLOCKED:
            # It may have run. Under its own policy, the receipt would need an invented approval.
            name, version = f"unanswered.{attempt.policy.name}", attempt.policy.version
            attempt = self._without_policies.lifecycle.judge(
                attempt.action.with_provenance(_UNANSWERED_PROVENANCE),
                _built_in_policy(name, ALLOW, _UNANSWERED, version),
                replacing=attempt,
            )
        with suppress(AlreadyRecorded):
            attempt.end(endings.unreported(outcome, call.last_seen))

    def wait_for_cancellations(self) -> None:
        """Gives cancelled waits a few seconds to write their receipts."""
        if self._background:
            self._background.wait_until_idle(5)

    # Calls that one process starts and another ends.

    def start_detached(self, key: str, call: ToolCall, *, host_can_ask: bool) -> Instruction:
        """Judges the call and, unless it is blocked, leaves it open in the ledger under the key."""
        attempt = self.judge(call)
        # A host's prompt names nobody, so it cannot satisfy a policy that lists approvers.
        host_asks = attempt.awaits_approval and host_can_ask and not attempt.policy.approvers
        needs_no_wait = host_asks or attempt.decision == ALLOW
        instruction = Instruction("ask", attempt.reason) if host_asks else Instruction("run")
        if earlier := self.boundary.resume(key):  # the host repeats a call that it deferred
            if needs_no_wait and _judgment(earlier) == _judgment(attempt):
                return instruction
            earlier.end(endings.SUPERSEDED)
        with self.boundary:
            try:
                admitted = attempt if needs_no_wait else self.boundary.lifecycle.admit(attempt)
            except ActionBlocked as error:
                return Instruction("deny", str(error))
            self.boundary.detach(admitted, key)
        return instruction if host_asks else Instruction("run", self.dry_run_warning(attempt))

    def finish_detached(
        self,
        key: str,
        ran: ToolCall,
        outcome: Outcome,
        *,
        prompt: str,
        duration: timedelta,
        is_recorded: Callable[[], bool],
    ) -> str | None:
        """Writes the receipt of a call that ran. Returns the reason if it should not have run.

        `prompt` names the host's prompt. `is_recorded` tells a repeated report from a call that was never started.
        """
        attempt = self._without_policies.resume(key)
        if attempt is None and is_recorded():
            return None
        reason = None
        if attempt is None or attempt.arguments_hash != compute_arguments_hash(ran.arguments):
            # The policies have not seen these arguments.
            was_asked, lifecycle = attempt is not None and attempt.awaits_approval, self.boundary.lifecycle
            attempt = lifecycle.judge(self._describe(ran), replacing=attempt)
            reason = attempt.reason
            if attempt.awaits_approval and (attempt.policy.approvers or not was_asked):
                # No receipt can say "ran without the approval it needed". As a denial, it fails verification.
                attempt = lifecycle.judge(attempt.action, _UNAPPROVED, replacing=attempt)
        if attempt.awaits_approval:
            attempt = self._without_policies.lifecycle.assume_approved(attempt, prompt, duration)
        with suppress(AlreadyRecorded):
            attempt.end(outcome)
        return reason if attempt.decision == DENY else None

    def detached_keys(self, prefix: str, *, overdue: bool = False) -> list[str]:
        """Returns the keys of open calls; with `overdue`, only of those older than `LONGEST_CALL`."""
        cutoff = format_time(self._clock() - LONGEST_CALL)
        began = self._without_policies.detached(prefix)
        return [key for key in began if not overdue or began[key] < cutoff]

    def abandon_detached(self, key: str, outcome: Outcome) -> None:
        """Like `abandon`, for the call with that key, if it is still open."""
        boundary = self._without_policies
        if (began := boundary.detached(key).get(key)) and (attempt := boundary.resume(key)):
            self.abandon(OpenCall(attempt, began), outcome)

    def _describe(self, call: ToolCall) -> ProposedAction:
        provenance = {"tool.capability": INFERRED}
        if not call.system:
            provenance["target.system"] = INFERRED
        if self._options.environment is None:
            provenance["target.environment"] = SYNTHESIZED
        return self.boundary.describe(
            call.capability,
            call.arguments,
            system=call.system or call.default_system,
            environment=self._options.environment or self._default_environment,
            provenance=provenance,
            **call.details,
        )

    def _now(self) -> str:
        return format_time(self._clock())


def _judgment(attempt: Attempt) -> tuple[object, ...]:
    policy = attempt.policy.name, attempt.policy.version
    return attempt.action.tool, attempt.arguments_hash, policy, attempt.decision, attempt.approval
