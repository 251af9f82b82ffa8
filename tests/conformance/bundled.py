"""The bundled suite, read once for all tests."""

from functools import cache

from agentboundary.bundled import SCENARIOS
from agentboundary.conformance.scenarios import load_scenarios

ROOT = SCENARIOS.parent


@cache
def suite():
    return load_scenarios([SCENARIOS])


def named(name):
    (scenario,) = (scenario for scenario in suite() if scenario.name == name)
    return scenario
