"""What the proxy and the hook share: their options, their built-in policies, and unseen endings."""

import sys
from pathlib import Path
from typing import Any, NamedTuple

from agentboundary.policy.actions import ALLOW, DENY, Policy, PolicySet, load_policies
from agentboundary.receipt.provenance import INFERRED, SYNTHESIZED
from agentboundary.runtime.attempt import Attempt
from agentboundary.runtime.boundary import Boundary
from agentboundary.runtime.model import BLOCKED, FAILURE, Action, Outcome
from agentboundary.text import printable

OUTCOME_UNKNOWN = Outcome(FAILURE, error_code="outcome-unknown")


def built_in_policy(name: str, rule: str, description: str) -> Policy:
    """Ledgers store this text, so a change to it needs a new name."""
    entry = {"name": f"agentboundary.{name}", "version": "1", "description": description, "rule": rule}
    return Policy(entry | {"capabilities": ["*"]})


OBSERVE_ONLY = built_in_policy("observe-only", ALLOW, "Actions were recorded. No policy was enforced.")
UNAPPROVED = built_in_policy("unapproved", DENY, "An action that needs approval is denied without one.")


class Options(NamedTuple):
    """With `observe`, the policies are only rehearsed. An `environment` of None was not stated."""

    ledger: Path
    policies: Path | None
    observe: bool
    actor: str | None
    environment: str | None
    approval_timeout: float


class Capture:
    """A boundary that is set up by those options."""

    def __init__(self, options: Options, default_environment: str) -> None:
        given = load_policies(options.policies) if options.policies else PolicySet()
        self._rehearsed = given if options.observe and options.policies else None
        self._environment = options.environment or default_environment
        self._provenance = {"tool.capability": INFERRED}
        if options.environment is None:
            self._provenance["target.environment"] = SYNTHESIZED
        self.boundary = Boundary(
            options.ledger,
            PolicySet([OBSERVE_ONLY]) if options.observe else given,
            actor=options.actor,
            approval_timeout=options.approval_timeout,
        )

    def describe(self, capability: str, arguments: Any, provenance: dict[str, str], **where: Any) -> Action:
        return self.boundary.describe(
            capability,
            arguments,
            environment=self._environment,
            provenance=self._provenance | provenance,
            **where,
        )

    def rehearsal(self, attempt: Attempt) -> str | None:
        """In observe-only mode, what the policies would have held against this action."""
        if self._rehearsed is None:
            return None
        capability = attempt.action.tool["capability"]
        ruling = self._rehearsed.evaluate(capability, attempt.action.arguments)
        return None if ruling.decision == ALLOW else f"{capability} is only observed, but {ruling.reason}"


def finish_unseen(boundary: Boundary, attempt: Attempt, outcome: Outcome, last_seen: str) -> None:
    """Records an ending that nobody reported, dated when the action was last known to be under way.

    The time of writing could be days later, and would make a good approval look stale.
    """
    source = SYNTHESIZED if outcome.error_code == OUTCOME_UNKNOWN.error_code else INFERRED
    if attempt.needs_approval and attempt.approval is None:
        outcome = Outcome(BLOCKED, outcome.result_ref, outcome.error_code)  # no receipt can say that it ran
    provenance = {f"execution.{leaf}": source for leaf in ("status", "error_code", "completed_at")}
    entry = attempt.entry(outcome, provenance | {"issued_at": INFERRED})
    entry.draft["issued_at"] = entry.draft["execution"]["completed_at"] = last_seen
    boundary.ledger.record(entry, intended=True)


def notice(text: str) -> None:
    print(f"agentboundary: {printable(text, 2000)}", file=sys.stderr, flush=True)
