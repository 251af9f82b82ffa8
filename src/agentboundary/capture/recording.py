"""What the proxy and the hook share: their boundary, their built-in policies, and unseen endings."""

import sys
from typing import Any

from agentboundary.capture.options import Options
from agentboundary.policy.actions import ALLOW, DENY, Policy, PolicySet, load_policies
from agentboundary.receipt.provenance import INFERRED, SYNTHESIZED
from agentboundary.runtime.attempt import Attempt
from agentboundary.runtime.boundary import Boundary
from agentboundary.runtime.model import FAILURE, Action, Outcome
from agentboundary.text import printable

OUTCOME_UNKNOWN = Outcome(FAILURE, error_code="outcome-unknown")


def built_in_policy(name: str, rule: str, description: str, version: str = "1") -> Policy:
    """Ledgers store this text, so a change to it needs a new name."""
    entry = {"name": f"agentboundary.{name}", "version": version, "description": description, "rule": rule}
    return Policy(entry | {"capabilities": ["*"]})


OBSERVE_ONLY = built_in_policy("observe-only", ALLOW, "Actions were recorded. No policy was enforced.")
UNAPPROVED = built_in_policy("unapproved", DENY, "An action that needs approval is denied without one.")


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


def finish_unseen(
    boundary: Boundary,
    attempt: Attempt,
    outcome: Outcome,
    last_seen: str,
    provenance: dict[str, str] | None = None,
) -> None:
    """Records an ending that nobody reported, dated when the action was last known to be under way.

    The time of writing could be days later, and would make a good approval look stale.
    """
    source = SYNTHESIZED if outcome.error_code == OUTCOME_UNKNOWN.error_code else INFERRED
    ending = {f"execution.{leaf}": source for leaf in ("status", "error_code", "completed_at")}
    entry = attempt.entry(outcome, ending | {"issued_at": INFERRED} | (provenance or {}))
    entry.draft["issued_at"] = entry.draft["execution"]["completed_at"] = last_seen
    boundary.ledger.record(entry, intended=True)


def notice(text: str) -> None:
    print(f"agentboundary: {printable(text, 2000)}", file=sys.stderr, flush=True)
