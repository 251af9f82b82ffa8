"""Judges the actions of a format 2 ledger by the policy sets that it recorded before them.

Which records count is known only once the whole ledger has been read. So step 1 gathers the actions between
two records into groups that claim the same, and those are judged afterwards. A claim that needs the
arguments goes on to step 2.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from sys import maxsize
from typing import Any, NamedTuple

import msgspec

from agentboundary.ledger.records import RESERVED_PREFIX
from agentboundary.policy.actions import IMPLICIT_DENY, Policy, PolicySet, first_match
from agentboundary.verifier.decisions import (
    DECISION_MISMATCH,
    Claim,
    DecisionCheck,
    mismatch,
    policy_label,
    route_gives,
    route_to,
)
from agentboundary.verifier.findings import Place, SetUse, Tally
from agentboundary.verifier.private import PartlyKnown
from agentboundary.verifier.rows import ReceiptRow
from agentboundary.verifier.shapes import Fields

NO_ARGUMENTS: Any = object()

_MOST_CACHED = 4096

Route = Sequence[Policy]
GroupKey = tuple[str, str, str, str, str | None]
"""A claim, then what sets a receipt apart from others that make it: an excuse, or its id."""


class Group(msgspec.Struct, array_like=True, gc=False):
    """Actions that make one claim, with no record between them."""

    claim: Claim
    excuse: str | None
    """Why the ledger need not hold the policy."""
    is_deferred: bool
    """Whether each action is judged in step 2, with its arguments."""
    first_time: str
    last_time: str = ""
    last_place: Place = 0
    count: int = 0
    samples: list[tuple[Place, str]] = []
    """The place and id of the first few."""

    def extend(self, later: "Group", most_samples: int) -> None:
        self.last_time, self.last_place = later.last_time, later.last_place
        self.count += later.count
        self.samples += later.samples[: most_samples - len(self.samples)]

    def report(self, tally: Tally, code: str, message: str) -> None:
        for place, receipt_id in self.samples:
            tally.add(code, place, message, receipt_id)
        tally.counts[code] += self.count - len(self.samples)


class RecordedSet(NamedTuple):
    leaf_index: int
    place: Place
    policies: list[Policy]
    """In order, ending with the implicit denial unless a file is missing."""


class Upgrade(NamedTuple):
    """What is judged as format 1 judged it: all before a place, and the actions that were then under way."""

    leaf_index: int = -1
    place: Place = -1
    policies: PolicySet = PolicySet()
    open_ids: Collection[str] = ()


class _Stretch(msgspec.Struct):
    """Up to a place, the route that is tried first for a claim. Nearly every action agrees with it."""

    end: Place
    leaf_index: int
    route: Route
    agreed: list[ReceiptRow]


def _group_of(rows: list[ReceiptRow]) -> Group:
    first, last = rows[0], rows[-1]
    assert first.claim
    assert first.deferred
    assert last.deferred
    (time, excuse), sample = first.deferred, (first.place, first.key)
    return Group(first.claim, excuse, True, time, last.deferred[0], last.place, len(rows), [sample])


class RecordedSets:
    """One ledger's sets. If the user gave approved sets, those decide, and these only count their actions."""

    def __init__(
        self,
        origin: int,
        store: PolicySet,
        decisions: DecisionCheck | None,
        open_ids: Collection[str],
        most_samples: int,
    ) -> None:
        """`store` has every policy file, and `open_ids` what any upgrade file lists, whether or not it counts."""
        self._origin, self._store, self._decisions = origin, store, decisions
        self.open_ids, self.most_samples = open_ids, most_samples
        self._conditional = [policy for policy in store if policy.condition]
        self._upgrade = Upgrade()
        self._holding: dict[tuple[str, str], list[RecordedSet]] = {}
        self._first_gap = maxsize
        self._stretches: dict[Claim, _Stretch] = {}
        self._routes: dict[tuple[Claim, int], list[tuple[int, Route]]] = {}

    def group_for(
        self, groups: dict[GroupKey, Group], example: dict[str, Any], fields: Fields, has_arguments: bool
    ) -> Group:
        """Step 1: finds or adds an action's group, given an example of its shape."""
        named = example["policy"]
        excuse = self._decisions.excuse_in(example.get("provenance", {})) if self._decisions else None
        apart = fields.receipt_id if fields.receipt_id.lower() in self.open_ids else excuse
        claim = named["name"], named["version"], example["tool"]["capability"], named["decision"]
        if (key := (*claim, apart)) not in groups:
            groups[key] = Group(claim, excuse, has_arguments and self._may_read(claim), fields.issued_at)
        return groups[key]

    def claim_for_step_2(self, group: Group, open_claim: Claim | None) -> Claim | None:
        """The claim that must be held against the arguments of each action in a group, if any."""
        return group.claim if group.is_deferred else None if self._decisions else open_claim

    def settle(self, sets: Iterable[RecordedSet], upgrade: Upgrade, first_gap: Place) -> None:
        """Takes the sets that count, in order. After `first_gap`, one whose record is missing may have decided."""
        self._upgrade, self._first_gap = upgrade, first_gap
        for one in sets:
            for policy in one.policies:
                self._holding.setdefault((policy.name, policy.version), []).append(one)

    def judge_group(self, tally: Tally, group: Group) -> None:
        if group.claim[2].startswith(RESERVED_PREFIX) and not self._is_format_1(*group.samples[0]):
            message = (
                "Its capability is kept for the ledger's own records, and it is none. It counts as an action."
            )
            group.report(tally, "CAPABILITY_RESERVED", message)
        if not group.is_deferred and not self._was_reported(group.claim):
            self._judge(tally, group, NO_ARGUMENTS)

    def judge_one(self, tally: Tally, row: ReceiptRow, arguments: Any) -> None:
        """Step 2: judges a deferred action. Rows come in order of place, and `count_agreed` follows the last."""
        claim, place = row.claim, row.place
        assert claim
        assert row.deferred
        if (stretch := self._stretches.get(claim)) is None or place > stretch.end:
            if stretch or len(self._stretches) >= _MOST_CACHED:
                self.count_agreed(tally)
            stretch = self._stretches[claim] = self._stretch_from(claim, place)
        is_known = arguments is not NO_ARGUMENTS and type(arguments) is not PartlyKnown
        if stretch.route and is_known and row.key not in self._upgrade.open_ids:
            policy, decision, _ = first_match(stretch.route, claim[2], arguments)
            if policy is stretch.route[-1] and decision == claim[3]:
                stretch.agreed.append(row)
                return
        self._judge(tally, _group_of([row]), arguments)

    def count_agreed(self, tally: Tally) -> None:
        while self._stretches:
            if (stretch := self._stretches.popitem()[1]).agreed:
                self._count(tally, stretch.leaf_index, _group_of(stretch.agreed))

    def _stretch_from(self, claim: Claim, place: Place) -> _Stretch:
        holding = self._holding.get(claim[:2], [])
        routes, earlier = self._routes_at(claim, place, "")
        end = holding[earlier].place if earlier < len(holding) else maxsize
        end = min(end, self._upgrade.place) if place < self._upgrade.place else end
        return _Stretch(end, *(routes[0] if routes else (-1, ())), [])

    def _was_reported(self, claim: Claim) -> bool:
        """Whether step 1 found that no policy file could have made the decision."""
        return bool(self._decisions and self._decisions.assess(claim).is_in_doubt)

    def _may_read(self, claim: Claim) -> bool:
        if self._decisions is None:
            return False
        policy, is_in_doubt, open_claim, _ = self._decisions.assess(claim)
        has_rival = any(other is not policy and other.covers(claim[2]) for other in self._conditional)
        return not is_in_doubt and (open_claim is not None or has_rival)

    def _is_format_1(self, place: Place, receipt_id: str) -> bool:
        return place < self._upgrade.place or receipt_id.lower() in self._upgrade.open_ids

    def _routes_at(self, claim: Claim, place: Place, receipt_id: str) -> tuple[list[tuple[int, Route]], int]:
        """The routes that can account for an action there, and the number of earlier sets that hold its policy."""
        holding = self._holding.get(claim[:2], [])
        earlier = bisect_left(holding, place, key=lambda one: one.place)
        routes = self._routes_of(claim, holding, earlier)
        if self._is_format_1(place, receipt_id) and (policy := self._upgrade.policies.get(*claim[:2])):
            routes = [(self._upgrade.leaf_index, [policy]), *routes]
        return routes, earlier

    def _judge(self, tally: Tally, group: Group, arguments: Any) -> None:
        _, _, capability, decision = group.claim
        routes, earlier = self._routes_at(group.claim, *group.samples[0])
        if routes and arguments is NO_ARGUMENTS:
            self._count(tally, routes[0][0], group)  # nothing shows that an older set was still in use
            if not all(any(step.reads_arguments for step in route) for _, route in routes):
                return
        undecided = []
        for leaf_index, route in () if arguments is NO_ARGUMENTS else routes:
            if gives := route_gives(route, capability, arguments, decision):
                self._count(tally, leaf_index, group)
                return
            undecided += [leaf_index] if gives is None else []
        if undecided:
            self._count(tally, undecided[0], group)
        if self._decisions:
            self._report(
                tally, self._decisions, group, [route for _, route in routes], earlier > 0, arguments
            )

    def _report(
        self,
        tally: Tally,
        decisions: DecisionCheck,
        group: Group,
        routes: list[Route],
        is_held: bool,
        arguments: Any,
    ) -> None:
        """Reports actions that no set was seen to decide."""
        (place, receipt_id), (name, version, _, _) = group.samples[0], group.claim
        if routes and arguments is NO_ARGUMENTS:
            decisions.count_no_arguments(tally, group.count)
        elif place > self._first_gap:
            decisions.count_not_run(tally, "the record of a policy set is missing", group.count)
        elif routes:
            decisions.confirm(tally, place, receipt_id, group.claim, arguments, routes[::-1])
        elif is_held:
            outcome = "is not the first to match in any set recorded before it"
            group.report(tally, DECISION_MISMATCH, mismatch(group.claim, outcome))
        elif group.excuse or self._store.get(name, version) is IMPLICIT_DENY:
            decisions.count_not_run(
                tally, group.excuse or "no policy set was recorded before it", group.count
            )
        else:
            message = f"It names {policy_label(name, version)}, which is in no set recorded before it."
            group.report(tally, "LEVEL_4_POLICY_DOWNGRADE", message)

    def _routes_of(self, claim: Claim, holding: list[RecordedSet], earlier: int) -> list[tuple[int, Route]]:
        """Each way in which the first so many sets lead to the named policy, with the newest that does so."""
        if (routes := self._routes.get((claim, earlier))) is None:
            name, version, capability, decision = claim
            named, newest = self._store.get(name, version), dict[Route, int]()
            if named and decision in named.possible_decisions(capability):
                for one in reversed(holding[:earlier]):
                    if route := route_to(named, one.policies, capability):
                        newest.setdefault(tuple(route), one.leaf_index)
            if len(self._routes) >= _MOST_CACHED:
                self._routes.clear()
            routes = self._routes[claim, earlier] = [(index, route) for route, index in newest.items()]
        return routes

    def _count(self, tally: Tally, leaf_index: int, group: Group) -> None:
        first, last = (group.samples[0][0], group.first_time), (group.last_place, group.last_time)
        tally.count_use((self._origin, leaf_index), SetUse(group.count, first, last))
