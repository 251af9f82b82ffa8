"""The suite catches every faulty implementation, and passes the same implementations without the fault."""

import pytest

from agentboundary.conformance.runner import FAILED, PASSED, SKIPPED, run_scenario, started
from agentboundary.sandbox import unavailable_reason
from tests.conformance.bundled import named, suite
from tests.conformance.faulty import emitter, keys, logs, records, sandbox, verifier, witness, writer

CASES = [
    pytest.param(build, fault, requirement, id=f"{build.role}: {fault}")
    for build, module in (
        (emitter.Emitter, emitter),
        (verifier.Verifier, verifier),
        (logs.LogVerifier, logs),
        (records.RecordVerifier, records),
        (keys.KeyVerifier, keys),
        (writer.FaultyWriter, writer),
        (witness.FaultyWitness, witness),
    )
    for fault, requirement in module.FAULTS.items()
]


@pytest.mark.parametrize(
    "build", [emitter.Emitter, keys.KeyVerifier, writer.FaultyWriter, witness.FaultyWitness]
)
def test_a_miniature_without_a_fault_passes(build):
    implementation = build()
    for scenario in suite():
        declined = set(scenario.requirements) & set(implementation.greeting["declines"])
        result = run_scenario(scenario, implementation)
        is_claimed = scenario.role == build.role and scenario.profile != "audit" and not declined
        expected = PASSED if is_claimed else SKIPPED
        assert result.status == expected, (scenario.name, result.failures)


def test_a_verifier_of_format_1_keeps_its_grade():
    implementation = logs.LogVerifier()
    results = [run_scenario(s, implementation) for s in suite() if s.role == "verifier"]
    assert {result.scenario.profile for result in results if result.status not in (PASSED, SKIPPED)} == {
        "format-2"
    }


def test_declining_conditions_skips_a_scenario_that_uses_one_and_cites_none():
    implementation, scenario = keys.KeyVerifier(), named("format-2-ledger-rejected")
    implementation.greeting["declines"] = ["COND-3"]
    assert "COND-3" not in scenario.requirements
    assert run_scenario(scenario, implementation).status == SKIPPED


def test_a_writer_of_format_1_is_graded_without_format_2():
    implementation = writer.FormatOneWriter()
    results = [run_scenario(s, implementation) for s in suite() if s.role == "writer" and s.level == 1]
    assert {(result.scenario.profile, result.status) for result in results} == {
        ("extensions", PASSED),
        ("format-2", FAILED),
    }


@pytest.mark.parametrize(("build", "fault", "requirement"), CASES)
def test_a_fault_fails_the_requirement_that_it_breaks(build, fault, requirement):
    citing = [s for s in suite() if s.role == build.role and requirement in s.requirements]
    results = (run_scenario(scenario, build(fault)) for scenario in citing)
    assert any(result.status == FAILED and requirement in result.failing_requirements for result in results)


@pytest.fixture(scope="module")
def reference():
    if reason := unavailable_reason():
        pytest.skip(reason)
    with started() as implementation:
        yield implementation


@pytest.mark.parametrize(("fault", "name"), list(sandbox.FAULTS.items()))
def test_a_sandbox_fault_fails_the_scenario_meant_for_it(reference, fault, name):
    sound = run_scenario(named(name), sandbox.FaultySandbox(reference, None))
    assert sound.status == PASSED, sound.failures
    assert run_scenario(named(name), sandbox.FaultySandbox(reference, fault)).status == FAILED
