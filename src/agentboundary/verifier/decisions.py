"""Checks the decision that a receipt records, against a store of policies or against approved sets."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from agentboundary.policy.actions import DENY, IMPLICIT_DENY, Policy, PolicySet, first_match
from agentboundary.receipt.provenance import OBSERVED, SYNTHESIZED
from agentboundary.text import printable
from agentboundary.verifier.findings import (
    DECISION_BY_EARLIER_RULES,
    DECISION_NOT_CHECKED,
    POLICIES_NOT_APPLIED,
    Place,
    Tally,
)
from agentboundary.verifier.private import PartlyKnown

NOT_APPLIED = "the approved policies could not be applied: "
"""Starts the description of each unchecked check that makes the verdict `incomplete`."""

_NO_POLICY = "policy version, decision, approver and approval age: the policies were not supplied"
_NO_ARGUMENTS = "the arguments are needed, and were not supplied or do not match"
DECISION_MISMATCH = "LEVEL_4_POLICY_DECISION_MISMATCH"
_MOST_CACHED = 4096

# The policies that this package's own producers name, besides their user's.
_SANDBOX_CAPABILITIES = {
    "sandbox.agent": {"agent.hooks", "agent.transcript"},
    "sandbox.commands": {"sandbox.exec"},
    "sandbox.denials": {"sandbox.denials"},
    "sandbox.git": {"git.commit", "git.ref"},
    "sandbox.network": {"net.connect"},
    "sandbox.network.ask": {"net.allow"},
    "sandbox.network.published": {"net.accept"},
    "sandbox.network.refused": {"net.connect"},
    "sandbox.paths": {"fs.delete", "fs.list", "fs.read", "fs.stat", "fs.write"},
}
_REFUSALS = {
    "agentboundary.unapproved",
    "agentboundary.unreadable",
    "sandbox.denials",
    "sandbox.network.refused",
    "sandbox.network.ui",
}

Claim = tuple[str, str, str, str]
"""What a receipt says was decided: policy name and version, capability, decision."""


class Assessment(NamedTuple):
    """What can be said of a claim without the arguments."""

    policy: Policy | None
    is_in_doubt: bool = False
    """Whether `DecisionCheck.report` has something to say."""
    open_claim: Claim | None = None
    """The claim, if only the arguments can confirm it."""
    routes: Sequence[Sequence[Policy]] = ()
    """For each set that could agree, the policies to try in turn, ending with the named one."""


class DecisionCheck:
    """Checks the receipts of one ledger, or of all bare files.

    With a store, only the policy that a receipt names is evaluated. With approved sets, it must also be the
    first of one set to match.
    """

    def __init__(
        self,
        store: PolicySet | None = None,
        approved: Sequence[PolicySet] = (),
        *,
        is_ledgers_own: bool = False,
        ledger_origin: str = "",
    ) -> None:
        self._store = PolicySet(policy for one in approved for policy in one) if approved else store
        self._approved = approved
        self.are_users_own = not is_ledgers_own
        self.ledger_origin = ledger_origin
        self._assessments: dict[Claim, Assessment] = {}
        self.reads_arguments = any(policy.reads_arguments for policy in self._store or ())
        self._not_run_prefix = NOT_APPLIED if approved else "policy decision: "

    def assess(self, claim: Claim) -> Assessment:
        if (assessment := self._assessments.get(claim)) is None:
            if len(self._assessments) >= _MOST_CACHED:
                self._assessments.clear()
            assessment = self._assessments[claim] = self._assess(claim)
        return assessment

    def report(self, tally: Tally, place: Place, receipt: dict[str, Any], claim: Claim) -> None:
        """Reports a claim that is in doubt, as a failure or as a check that could not run."""
        name, version, capability, decision = claim
        if self._store is None:
            tally.unchecked[4, _NO_POLICY] += 1
        elif policy := self._store.get(name, version):
            if decision in (possible := policy.possible_decisions(capability)):
                outcome = "is not the first to match in any approved set that has it"
            else:
                outcome = f"gives {' or '.join(sorted(possible))}" if possible else "does not cover it"
            tally.add(DECISION_MISMATCH, place, mismatch(claim, outcome), receipt["receipt_id"])
        elif excuse := self._why_absent(self._store, claim, receipt.get("provenance", {})):
            self._not_run(tally, place, receipt["receipt_id"], excuse)
        else:
            label = policy_label(name, version)
            message = (
                f"It names {label}, which is not among the policies: a withdrawn or unknown one judged it."
            )
            tally.add("LEVEL_4_POLICY_DOWNGRADE", place, message, receipt["receipt_id"])

    def confirm(
        self,
        tally: Tally,
        place: Place,
        receipt_id: str,
        claim: Claim,
        arguments: Any,
        routes: Sequence[Sequence[Policy]] = (),
    ) -> None:
        """Judges an open claim's arguments again, with the function that emitters use."""
        named, _, _, own_routes = self._assessments.get(claim) or self.assess(claim)
        routes = routes or own_routes
        _, _, capability, decision = claim
        if type(arguments) is PartlyKnown:
            self._confirm_in_part(tally, place, receipt_id, claim, arguments, routes)
            return
        for route in routes:
            policy, actual, reason = first_match(route, capability, arguments)
            if policy is named and policy.accepts(decision, actual, arguments):
                return
        assert named is not None
        if policy is named or policy is IMPLICIT_DENY:
            gives, reason = named.judge(capability, arguments)
            outcome = (f"gives {gives}" if gives else "does not match") + (f" ({reason})" if reason else "")
        else:
            outcome = f"comes after {policy_label(policy.name, policy.version)}, which gives {actual}"

        from agentboundary.policy import release_0_1  # it loads CEL, which most policies do not need

        if release_0_1.wrote(self.ledger_origin, receipt_id) and any(
            release_0_1.may_have_decided(route, capability, arguments, decision) for route in routes
        ):
            message = (
                f"It records {decision}, and today {policy_label(named.name, named.version)} {printable(outcome)}. "
                "Release 0.1.0 read conditions and limits differently, so this is neither confirmed nor disproved."
            )
            tally.add(DECISION_BY_EARLIER_RULES, place, message, receipt_id)
            tally.unchecked[4, self._not_run_prefix + "release 0.1.0 decided by earlier rules"] += 1
        else:
            tally.add(DECISION_MISMATCH, place, mismatch(claim, outcome), receipt_id)

    def report_no_arguments(self, tally: Tally, place: Place, receipt_id: str) -> None:
        """Reports an open claim whose arguments are missing."""
        self._not_run(tally, place, receipt_id, _NO_ARGUMENTS)

    def count_no_arguments(self, tally: Tally, claims: int) -> None:
        """Counts open claims with no finding for each: the evidence has no arguments at all, or false ones."""
        self.count_not_run(tally, _NO_ARGUMENTS, claims)

    def count_not_run(self, tally: Tally, cause: str, claims: int) -> None:
        tally.unchecked[4, self._not_run_prefix + cause] += claims

    def excuse_in(self, provenance: dict[str, str]) -> str | None:
        """What a receipt's provenance gives as a reason why its policy may not be stored."""
        if provenance.get("policy.version") == SYNTHESIZED:
            return "the receipt says that its policy's version was made up"
        if not self.are_users_own and provenance.get("receipt_id", OBSERVED) != OBSERVED:
            return "the receipt was translated from another product's log"
        return None

    def _confirm_in_part(
        self,
        tally: Tally,
        place: Place,
        receipt_id: str,
        claim: Claim,
        arguments: PartlyKnown,
        routes: Sequence[Sequence[Policy]],
    ) -> None:
        from agentboundary.policy import release_0_1

        answers = {route_gives(route, claim[2], arguments, claim[3]) for route in routes}
        if True in answers:
            return
        if None in answers or release_0_1.wrote(self.ledger_origin, receipt_id):
            self._not_run(tally, place, receipt_id, arguments.cause)
            if not self._approved:
                tally.add(
                    DECISION_NOT_CHECKED,
                    place,
                    f"Its decision was not checked: {arguments.cause}.",
                    receipt_id,
                )
        else:
            outcome = "cannot be the first to match and give that, whatever the hidden values are"
            tally.add(DECISION_MISMATCH, place, mismatch(claim, outcome), receipt_id)

    def _assess(self, claim: Claim) -> Assessment:
        name, version, capability, decision = claim
        policy = None if self._store is None else self._store.get(name, version)
        if policy is None:
            # A producer that refuses for a reason of its own has let nothing past the approved policies.
            return Assessment(None, not (self._approved and decision == DENY and name in _REFUSALS))
        if decision not in policy.possible_decisions(capability):
            return Assessment(policy, is_in_doubt=True)
        found = [_approved_route(one, policy, capability) for one in self._approved] or [[policy]]
        routes = [route for route in found if route]
        is_open = routes and all(any(step.reads_arguments for step in route) for route in routes)
        return Assessment(policy, not routes, claim if is_open else None, routes)

    def _why_absent(self, store: PolicySet, claim: Claim, provenance: dict[str, str]) -> str | None:
        """Why the store could not be expected to hold the policy that a receipt names."""
        name, _, capability, _ = claim
        if excuse := self.excuse_in(provenance):
            return excuse
        if not self._approved or any(policy.name == name for policy in store):
            return None
        if name == "agentboundary.observe-only":
            return "the action was only observed, and no policy was enforced"
        if name.startswith("agentboundary.unanswered."):
            return "the action needed approval, and neither the answer nor the outcome was seen"
        if capability in _SANDBOX_CAPABILITIES.get(name, ()):
            return f"a sandbox decided by its own policy {name}, which they do not include"
        return None

    def _not_run(self, tally: Tally, place: Place, receipt_id: str, cause: str) -> None:
        self.count_not_run(tally, cause, 1)
        if self._approved:
            tally.add(POLICIES_NOT_APPLIED, place, f"{NOT_APPLIED.capitalize()}{cause}.", receipt_id)


def policy_label(name: str, version: str) -> str:
    return f"policy {printable(name, 80)} version {printable(version, 40)}"


def route_gives(route: Sequence[Policy], capability: str, arguments: Any, decision: str) -> bool | None:
    """Whether a route's last policy is the first to match, with that decision. None if hidden values decide."""
    if type(arguments) is not PartlyKnown:
        policy, actual, _ = first_match(route, capability, arguments)
        return policy is route[-1] and policy.accepts(decision, actual, arguments)
    from agentboundary.policy.partial import may_decide, may_have_run_out  # it loads CEL

    outcomes, named = may_decide(route, capability, arguments.arguments), route[-1]
    if any(one is named and one.accepts(decision, actual, arguments.arguments) for one, actual in outcomes):
        return len(outcomes) == 1 or None
    return None if decision == DENY and may_have_run_out(route, capability, arguments.arguments) else False


def route_to(named: Policy, policies: Iterable[Policy], capability: str) -> list[Policy] | None:
    """The policies that a boundary would try up to the named one. None if it could never get that far."""
    route: list[Policy] = []
    for policy in policies:
        if (policy.name, policy.version) == (named.name, named.version):
            return [*route, named]
        if policy.covers(capability):
            if policy.condition is None:
                break
            route.append(policy)
    return None


def _approved_route(approved: PolicySet, named: Policy, capability: str) -> list[Policy] | None:
    # A sandbox picks one of its own policies for each action, so they have no order among themselves.
    own = {name for name, capabilities in _SANDBOX_CAPABILITIES.items() if capability in capabilities}
    siblings = own if named.name in own else set()
    identity = named.name, named.version
    tried = [one for one in approved if one.name not in siblings or (one.name, one.version) == identity]
    return route_to(named, [*tried, IMPLICIT_DENY], capability)


def mismatch(claim: Claim, outcome: str) -> str:
    name, version, capability, decision = claim
    return (
        f"It records {decision} for {printable(capability, 80)}, but {policy_label(name, version)} "
        f"{printable(outcome)}. That policy did not make this decision."
    )
