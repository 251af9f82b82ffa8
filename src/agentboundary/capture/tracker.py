"""Follows tool calls from proposal to receipt, for any agent and any transport.

A long-lived process holds each call as an `OpenCall`. A hook, which is a new process for each event,
leaves it in the ledger under a key. The host is the program that runs the tool.
"""

import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from agentboundary.capture.options import Options
from agentboundary.capture.spellings import Spelling, strictest_capability
from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.ledger.errors import AlreadyRecorded, KeyTaken, LedgerError
from agentboundary.policy.actions import ALLOW, DENY, PolicySet, load_policies
from agentboundary.receipt.provenance import INFERRED, SYNTHESIZED
from agentboundary.receipt.times import format_time
from agentboundary.runtime import endings
from agentboundary.runtime.attempt import Attempt
from agentboundary.runtime.backend import AnyAttempt
from agentboundary.runtime.boundary import Boundary, local_backend_of
from agentboundary.runtime.built_in_policies import UNAPPROVED, built_in_policy
from agentboundary.runtime.endings import Outcome
from agentboundary.runtime.model import ActionBlocked, Clock, ProposedAction, utc_now
from agentboundary.runtime.waiting_room import TerminalApprover
from agentboundary.text import printable

LONGEST_CALL = timedelta(days=7)
_MAX_WAITING = 200

_OnAnswer = Callable[[Exception | None], None]


_OBSERVE_ONLY = built_in_policy("observe-only", ALLOW, "Actions were recorded. No policy was enforced.")
_UNREADABLE = built_in_policy(
    "unreadable", DENY, "A message that could be read in two ways is not passed on."
)


class ToolCall(NamedTuple):
    """A call as its agent describes it. `details` holds further options of `Boundary.describe`."""

    capability: str
    arguments: Any
    system: str | None
    default_system: str
    details: Mapping[str, Any]
    provenance: Mapping[str, str] = {}
    spelling: Spelling | None = None
    """What else the capability may be, if the agent has changed the tool's name."""
    restates: Callable[[Any], bool] | None = None
    """Tells whether other arguments are these, as the agent spells them at another step of one call."""

    def has_input_of(self, attempt: Attempt) -> bool:
        return attempt.may_have(self.arguments) or bool(
            self.restates and self.restates(attempt.action.arguments)
        )


class Fate(NamedTuple):
    """What became of a call whose end nobody reported, and whether a person is known to have approved it."""

    outcome: Outcome
    was_approved: bool = False


class Instruction(NamedTuple):
    """What the host must do with a call, and what to tell the user."""

    verb: Literal["run", "ask", "deny"]
    message: str | None = None


class OpenCall(Struct, eq=False):
    """A call that this process follows. If its end is never reported, it is recorded as `guess` at `last_seen`."""

    attempt: AnyAttempt
    last_seen: str
    guess: Outcome = endings.UNKNOWN


class CallTracker:
    """Judges each call once, gets its approval, and writes exactly one receipt for it.

    Given a `boundary`, it uses that one's ledger and policies in place of those in the options.
    """

    def __init__(
        self,
        options: Options,
        default_environment: str,
        clock: Clock = utc_now,
        boundary: Boundary | None = None,
    ) -> None:
        self._options, self._default_environment, self._clock = options, default_environment, clock
        self.ledger_path = boundary.path if boundary else options.ledger
        if boundary:
            self.boundary = boundary
        self.sessions: dict[str, dict[str, Any]] = {}
        """What the hooks remember of each session that they have seen."""
        self._running: dict[OpenCall, None] = {}
        self._waiting: dict[OpenCall, tuple[threading.Event, threading.Thread]] = {}
        self._lock = threading.Lock()

    @cached_property
    def _policies(self) -> PolicySet:
        return load_policies(self._options.policies or ())

    @cached_property
    def boundary(self) -> Boundary:
        """The boundary that judges calls. The first use reads the policies and opens the ledger."""
        if (options := self._options).recorder is not None:
            return Boundary(
                recorder=options.recorder, actor=options.actor, approval_timeout=options.approval_timeout
            )
        policies = self._policies
        enforced = PolicySet([_OBSERVE_ONLY]) if self._options.observe else policies
        return Boundary(
            self._options.ledger,
            enforced,
            actor=self._options.actor,
            clock=self._clock,
            approval_timeout=self._options.approval_timeout,
            webhook=self._options.webhook,
            webhook_secret=self._options.webhook_secret,
        )

    @cached_property
    def _without_policies(self) -> Boundary:
        """The boundary that ends calls judged earlier, which must work even if the policy file has broken."""
        return vars(self).get("boundary") or Boundary(self._options.ledger, clock=self._clock)

    def close_ledger(self) -> None:
        """Closes the ledger, if a call was judged."""
        if "boundary" in vars(self):
            self.boundary.close()

    def now(self) -> str:
        return format_time(self._clock())

    def how_to_answer(self, attempt: AnyAttempt) -> str:
        """Says that the call waits for approval, and which command to run."""
        waits = f"{attempt.action.tool['capability']} waits up to {self._options.approval_timeout:g} s for approval."
        if self.boundary.has_recorder:
            return (
                f"{waits} An approver runs: agentboundary approvals list --recorder {self._options.recorder}"
            )
        return f"{waits} In another terminal, run: agentboundary approvals approve {attempt.id}"

    def record_unreadable(self, message: ToolCall) -> None:
        """Writes a `blocked` receipt for a message that was too ambiguous to judge."""
        action, outcome = self._describe(message), endings.blocked("unreadable")
        if self.boundary.has_recorder:  # its client names no policy
            self.boundary.judge(action).end(outcome)
        else:
            self.boundary.record([(action, outcome)], _UNREADABLE)

    # Calls that stay in this process.

    def start(self, proposed: ToolCall, on_answer: _OnAnswer) -> tuple[OpenCall, bool]:
        """Judges the call. Returns it and whether it must wait for approval, or raises ActionBlocked.

        A wait has its own thread. Unless cancelled, it ends by passing `on_answer` the refusal, or None for a yes.
        """
        attempt = self.boundary.judge(self._describe(proposed))
        if not isinstance(attempt, Attempt):  # a recorder's
            attempt.offer()
        call = OpenCall(attempt, self.now())
        if not attempt.awaits_approval:
            self._admit(attempt)
            self._running[call] = None
            if warning := self._dry_run_warning(attempt):
                notice(warning)
        elif len(self._waiting) >= _MAX_WAITING:
            attempt.end(endings.blocked("too-many-waiting"))
            raise InputError(f"{_MAX_WAITING} calls are already waiting for approval")
        else:
            thread = threading.Thread(target=self._wait, args=(call, on_answer), daemon=True)
            self._waiting[call] = threading.Event(), thread
            thread.start()
        return call, attempt.awaits_approval

    def has_stale_approval(self, call: OpenCall) -> bool:
        if isinstance(call.attempt, Attempt):
            return local_backend_of(self.boundary).lifecycle.has_stale_approval(call.attempt)
        return call.attempt.has_stale_approval

    def is_running(self, call: OpenCall) -> bool:
        return call in self._running

    def cancel_wait(self, call: OpenCall) -> bool:
        """Blocks the call if it still waits for approval. Returns False if it is running."""
        with self._lock:
            if call in self._waiting:
                self._waiting[call][0].set()
            return not self.is_running(call)

    def end(self, call: OpenCall, outcome: Outcome = endings.UNKNOWN) -> None:
        """Writes the receipt of a running call."""
        del self._running[call]
        if outcome is endings.UNKNOWN:
            outcome = endings.unreported(call.guess, call.last_seen)
        try:
            call.attempt.end_if_open(outcome)
        except LedgerError as error:
            # The agent still gets the result. The ledger retries this receipt before any further call runs.
            notice(f"the receipt of {call.attempt.id} is delayed: {error}")

    def close(self) -> None:
        """Gives a receipt to every call that waits or runs in this process."""
        with self._lock:
            waits = list(self._waiting.values())
        for cancelled, thread in waits:
            cancelled.set()
            thread.join(5)
        for call in list(self._running):
            self.end(call)

    def _wait(self, call: OpenCall, on_answer: _OnAnswer) -> None:
        cancelled, refusal = self._waiting[call][0], None
        try:
            call.attempt = self._admit(call.attempt, cancelled)
        except (AgentBoundaryError, OSError) as error:
            refusal = error
        with self._lock:
            del self._waiting[call]
            if cancelled.is_set():
                if not refusal:  # approved at the last moment
                    call.attempt.end(endings.CANCELLED)
                return
            if not refusal:
                call.last_seen, self._running[call] = self.now(), None
        on_answer(refusal)

    # Calls that one process starts and another ends.

    def start_detached(
        self,
        key: str,
        call: ToolCall,
        *,
        host_can_ask: bool,
        on_wait: Callable[[str], None] | None = None,
        cancelled: threading.Event | None = None,
    ) -> Instruction:
        """Judges the call and, unless it is blocked, leaves it open in the ledger under the key."""
        attempt, lifecycle = (
            local_backend_of(self.boundary).judge(self._describe(call)),
            local_backend_of(self.boundary).lifecycle,
        )
        earlier = lifecycle.find(key)
        if earlier and call.has_input_of(earlier) and not earlier.may_have(call.arguments):
            # The host announces one call in two spellings. The stricter answer counts, on one receipt.
            if not _serves_for(earlier, attempt) or lifecycle.has_stale_approval(earlier):
                attempt, earlier = lifecycle.resume(key, attempt.action) or attempt, None
            elif earlier.is_permitted:
                return Instruction("run", self._dry_run_warning(attempt))
            elif host_can_ask:
                return Instruction("ask", earlier.reason)
        # A host's prompt names nobody, so it cannot satisfy a policy that asks who approved.
        host_asks = attempt.awaits_approval and host_can_ask and attempt.policy.approval.takes_anyone
        needs_no_wait = host_asks or attempt.decision == ALLOW
        instruction = Instruction("ask", attempt.reason) if host_asks else Instruction("run")
        if earlier:  # the host repeats a call that it deferred
            if needs_no_wait and _judgment(earlier) == _judgment(attempt):
                return instruction
            with suppress(AlreadyRecorded):
                earlier.end(endings.SUPERSEDED)
        try:
            admitted = attempt if needs_no_wait else self._admit(attempt, cancelled, on_wait)
        except ActionBlocked as error:
            return Instruction("deny", str(error))
        try:
            self.boundary.detach(admitted, key)
        except KeyTaken:  # the hook is installed twice, and the other process was first
            if not needs_no_wait:
                admitted.end(endings.SUPERSEDED)
        return instruction if host_asks else Instruction("run", self._dry_run_warning(attempt))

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
        attempt = local_backend_of(self._without_policies).lifecycle.find(key)
        if attempt is None and is_recorded():
            return None
        reason = None
        if attempt is None or not (attempt.may_have(ran.arguments) or self._keeps_approval(attempt, ran)):
            # The policies have not seen these arguments.
            was_asked, lifecycle = (
                attempt is not None and attempt.awaits_approval,
                local_backend_of(self.boundary).lifecycle,
            )
            attempt = lifecycle.judge(self._describe(ran), replacing=attempt)
            reason = attempt.reason
            if attempt.awaits_approval and not (attempt.policy.approval.takes_anyone and was_asked):
                attempt = lifecycle.judge(attempt.action, UNAPPROVED, replacing=attempt)
        if attempt.awaits_approval:
            attempt = local_backend_of(self._without_policies).lifecycle.assume_approved(
                attempt, prompt, duration
            )
        with suppress(AlreadyRecorded):
            attempt.end(outcome, even_if_forbidden=True)
        return reason if attempt.decision == DENY else None

    def equal_detached(self, prefix: str, call: ToolCall) -> Iterator[tuple[str, Any]]:
        """Yields the key and arguments of the open calls with that tool and those arguments, newest first."""
        boundary = self._without_policies
        for key in reversed(boundary.detached(prefix)):
            attempt = local_backend_of(boundary).lifecycle.find(key)
            if attempt and attempt.action.tool["name"] == call.details["name"] and call.has_input_of(attempt):
                yield key, attempt.action.arguments

    def abandon_detached(
        self, prefix: str, find: Callable[[str, bool], Fate | None], prompt: str = "prompt"
    ) -> None:
        """Ends open calls whose end nobody reported.

        `find` gets each key and whether the call is older than `LONGEST_CALL`. It returns None to leave it open.
        """
        boundary, cutoff = self._without_policies, format_time(self._clock() - LONGEST_CALL)
        for key, began in boundary.detached(prefix).items():
            if not (fate := find(key, began < cutoff)) or not (
                attempt := local_backend_of(boundary).lifecycle.find(key)
            ):
                continue
            outcome = endings.unreported(fate.outcome, began)
            if attempt.awaits_approval and outcome.status != endings.BLOCKED:
                if fate.was_approved:
                    since = self._clock() - datetime.fromisoformat(began)
                    attempt = local_backend_of(boundary).lifecycle.assume_approved(attempt, prompt, since)
                else:  # any other status would need an invented approval
                    outcome = replace(endings.unreported(endings.UNKNOWN, began), status=endings.BLOCKED)
            with suppress(AlreadyRecorded):
                attempt.end(outcome)

    def _keeps_approval(self, attempt: Attempt, ran: ToolCall) -> bool:
        """Whether what ran is another spelling of an attempt that needed approval, and needs nothing more."""
        if attempt.decision == ALLOW or not ran.has_input_of(attempt):
            return False
        return _serves_for(attempt, local_backend_of(self.boundary).judge(self._describe(ran)))

    def _dry_run_warning(self, attempt: AnyAttempt) -> str | None:
        """In observe-only mode, says why the user's policies would have stopped the call."""
        if not (self._options.observe and self._options.policies):
            return None
        capability = attempt.action.tool["capability"]
        ruling = self._policies.evaluate(capability, attempt.action.arguments)
        return None if ruling.decision == ALLOW else f"{capability} is only observed, but {ruling.reason}"

    def _admit(
        self,
        attempt: AnyAttempt,
        cancelled: threading.Event | None = None,
        on_wait: Callable[[str], None] | None = None,
    ) -> AnyAttempt:
        if on_wait and attempt.awaits_approval:
            on_wait(self.how_to_answer(attempt))
        if not isinstance(attempt, Attempt):  # a recorder's
            return attempt.admit(cancelled)
        approver = TerminalApprover(self.boundary.path, self._options.approval_timeout, cancelled)
        return local_backend_of(self.boundary).lifecycle.admit(attempt, approver.ask)

    def _describe(self, call: ToolCall) -> ProposedAction:
        provenance, capability = {"tool.capability": INFERRED, **call.provenance}, call.capability
        if call.spelling:
            policies = self._policies if self._options.observe else self.boundary.policies
            capability = strictest_capability(call.spelling, call.arguments, policies)
        if not call.system:
            provenance["target.system"] = INFERRED
        if self._options.environment is None:
            provenance["target.environment"] = SYNTHESIZED
        return self.boundary.describe(
            capability,
            call.arguments,
            system=call.system or call.default_system,
            environment=self._options.environment or self._default_environment,
            provenance=provenance,
            private=self._options.private,
            not_secret=self._options.not_secret,
            **call.details,
        )


def notice(text: str) -> None:
    print(f"agentboundary: {printable(text, 2000)}", file=sys.stderr, flush=True)


def _serves_for(earlier: Attempt, attempt: Attempt) -> bool:
    """Whether the later attempt needs no permission that the earlier one did not need."""
    is_same_rule = (earlier.policy.entry, earlier.decision) == (attempt.policy.entry, attempt.decision)
    return earlier.action.tool == attempt.action.tool and (is_same_rule or attempt.decision == ALLOW)


def _judgment(attempt: Attempt) -> tuple[object, ...]:
    policy = attempt.policy.name, attempt.policy.version
    return attempt.action.tool, attempt.canonical_arguments, policy, attempt.decision, attempt.approval
