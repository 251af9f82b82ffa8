"""Computes levels from results. Only a scenario that ran and passed counts toward one."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from agentboundary.conformance.runner import ERROR, FAILED, PASSED, SKIPPED, Result
from agentboundary.conformance.scenarios import PROFILES, RECORDED, ROLES, Scenario


class Grade(NamedTuple):
    role: str
    profile: str
    level: int
    """The level reached on this profile and all before it, or 0."""
    passed: int
    failed: int
    errors: int
    skipped: int
    """Scenarios that the implementation declined, or that a filter left out."""
    failing_requirements: list[str]


def grade_results(suite: list[Scenario], results: list[Result]) -> list[Grade]:
    """Returns one grade for each role and profile that the suite has scenarios for."""
    played = {result.scenario.name: result for result in results}
    everything = [played.get(s.name) or Result(s, SKIPPED, blocked_level=s.level) for s in suite]
    grades = []
    for role in ROLES:
        so_far: list[Result] = []
        for profile in PROFILES:
            own = [r for r in everything if (r.scenario.role, r.scenario.profile) == (role, profile)]
            if not own:
                continue
            so_far += own
            counts = Counter(result.status for result in own)
            tally = (counts[PASSED], counts[FAILED], counts[ERROR], counts[SKIPPED])
            failing = _in_order(id_ for result in own for id_ in result.failing_requirements)
            grades.append(Grade(role, profile, _level(role, so_far), *tally, failing))
    return grades


def _level(role: str, results: list[Result]) -> int:
    highest = RECORDED if role == "sandbox" else max(result.scenario.level for result in results)
    return min([highest, *(result.blocked_level - 1 for result in results if result.blocked_level)])


def _in_order(requirements: Iterable[str]) -> list[str]:
    return sorted(set(requirements), key=lambda id_: (id_.partition("-")[0], int(id_.partition("-")[2])))
