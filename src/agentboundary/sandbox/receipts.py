"""Turns what happens in a sandbox into receipts."""

import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentboundary._version import __version__
from agentboundary.errors import AgentBoundaryError
from agentboundary.ledger.layout import holds_ledger
from agentboundary.ledger.writer import Ledger
from agentboundary.policy.actions import ALLOW, DENY, Policy
from agentboundary.policy.paths import path_policy_entry
from agentboundary.receipt.sealing import EVERYTHING
from agentboundary.runtime.attempt import Attempt
from agentboundary.runtime.boundary import Boundary, local_backend_of
from agentboundary.runtime.endings import DENIED
from agentboundary.runtime.model import ProposedAction, scope_prefix
from agentboundary.sandbox.changes.pending import Pending
from agentboundary.sandbox.commit_receipts import CommitReceipts
from agentboundary.sandbox.filesystem.workspace import Denial, Events
from agentboundary.sandbox.network.options import HostApprover
from agentboundary.sandbox.settings import Settings
from agentboundary.sandbox.types import Refusal
from agentboundary.verifier.workspace import workspace_id

_EXEC, _OVERFLOW = "sandbox.exec", "sandbox.denials"
_MAX_DENIALS_PER_COMMAND = 1000
_DENIALS_AT_A_TIME = 200  # few enough for the ledger to write all or none
_MAX_REMEMBERED = 10_000
_POLICIES = [
    {"name": "sandbox.commands", "version": "1", "rule": ALLOW, "capabilities": [_EXEC]},
    {"name": _OVERFLOW, "version": "1", "rule": DENY, "capabilities": [_OVERFLOW]},
]


class Refusals:
    """Counts refusals by capability and resource, for the summary that a user sees."""

    def __init__(self) -> None:
        self._counts = Counter[tuple[str, str]]()
        self._lock = threading.Lock()

    def add(self, capability: str, resource: str, times: int) -> None:
        with self._lock:
            has_room = len(self._counts) < _MAX_REMEMBERED or (capability, resource) in self._counts
            self._counts[(capability, resource) if has_room else (_OVERFLOW, "others")] += times

    def all(self) -> list[Refusal]:
        with self._lock:
            return [Refusal(*key, times) for key, times in self._counts.items()]


class Receipts:
    """Records one sandbox's commands, connections, denials and committed changes."""

    def __init__(
        self,
        pending: Pending,
        settings: Settings,
        refusals: Refusals,
        approver: HostApprover | None = None,
        open_calls: Callable[[], list[str]] = list,
    ) -> None:
        policies = [*_POLICIES, path_policy_entry(pending.rules)]
        self._boundary = Boundary(
            settings.ledger, policies, actor=settings.actor, agent=settings.agent, approver=approver
        )
        self._sandbox_id, self._system = pending.id, workspace_id(pending.source)
        self._refusals, self._open_calls = refusals, open_calls
        self._lock = threading.Lock()
        self._first_seen: dict[tuple[str, str], Denial] = {}
        self._repeats = Counter[tuple[str, str]]()
        self._overflow = 0
        self._unwritten: list[ProposedAction] = []

    def close(self) -> None:
        self._boundary.close()

    def begin_command(self, arguments: dict[str, Any]) -> Attempt:
        return local_backend_of(self._boundary).begin(self._action(_EXEC, self._sandbox_id, arguments))

    def begin_connection(self, target: str, arguments: dict[str, Any], policy: Policy) -> Attempt:
        """Starts a connection's attempt. If the policy denies it, records that and raises ActionBlocked."""
        capability = policy.entry["capabilities"][0]
        if policy.entry["rule"] == DENY:
            self._refusals.add(capability, target, 1)
        return local_backend_of(self._boundary).begin(
            self._action(capability, target, arguments | self._during()), policy
        )

    async def ask_about_host(self, target: str, arguments: dict[str, Any], policy: Policy) -> Attempt:
        """Waits for approval to put a host on the allow-list. Raises ActionBlocked."""
        return await local_backend_of(self._boundary).abegin(
            self._action("net.allow", target, arguments | self._during()), policy
        )

    def for_commits(self) -> CommitReceipts:
        return CommitReceipts(self._boundary, self._action)

    @property
    def owes_denials(self) -> bool:
        return bool(self._unwritten)

    def write_denials(self) -> None:
        """Writes the receipts that are due. What cannot be written stays due."""
        with self._lock:
            while batch := self._unwritten[:_DENIALS_AT_A_TIME]:
                self._boundary.record((action, DENIED) for action in batch)
                del self._unwritten[: len(batch)]

    def note_denials(self, events: Events, *, final: bool) -> None:
        """Makes each new denial due at once. Repeats are counted, and due at the command's end (`final`)."""
        with self._lock:
            due: list[tuple[Denial, int]] = []
            self._overflow += events.dropped
            for denial in events.denials:
                key = denial.capability, denial.path
                self._refusals.add(*key, denial.count)
                if key in self._first_seen:
                    self._repeats[key] += denial.count
                elif len(self._first_seen) < _MAX_DENIALS_PER_COMMAND:
                    self._first_seen[key] = denial
                    due.append((denial, denial.count))
                else:
                    self._overflow += denial.count
            if events.dropped:
                self._refusals.add(_OVERFLOW, "others", events.dropped)
            if final:
                due += [(self._first_seen[key], count) for key, count in self._repeats.items()]
            during = self._during() if due else {}
            actions = [
                self._action(
                    denial.capability, denial.arguments["path"], denial.arguments | during | {"count": count}
                )
                for denial, count in due
            ]
            if final:
                if self._overflow:
                    actions.append(self._action(_OVERFLOW, self._sandbox_id, {"count": self._overflow}))
                self._first_seen, self._repeats, self._overflow = {}, Counter(), 0
            self._unwritten += actions

    def _during(self) -> dict[str, list[str]]:
        return {"during": calls} if (calls := self._open_calls()) else {}

    def _action(
        self, capability: str, resource: str, arguments: dict[str, Any], result_ref: str | None = None
    ) -> ProposedAction:
        return self._boundary.describe(
            capability,
            {**arguments, "sandbox": self._sandbox_id},
            system=self._system,
            environment="dev",
            name="agentboundary.sandbox",
            tool_version=__version__,
            resource_id=resource,
            result_ref=result_ref,
            in_request=False,
            # The other actions name only paths and hosts, which are their evidence.
            not_secret=() if capability == _EXEC else EVERYTHING,
        )


def record_interrupted(folder: Path, pending: Pending) -> None:
    """Writes receipts for the ledger's orphaned intents, and for the tool calls that a killed run left open.

    Opening the ledger does the first. On an error, the next writer does.
    """
    if holds_ledger(folder):
        with suppress(AgentBoundaryError), Ledger(folder) as ledger:
            if (calls := ledger.detached(scope_prefix(pending.id))) and not pending.in_use:
                ledger.complete_intents(calls.values())
