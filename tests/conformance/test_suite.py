"""The bundled scenarios and the specification hold each other to account."""

import json
import os
import re
import subprocess
import sys
from collections import Counter

import jsonschema
import pytest

from agentboundary import verify
from agentboundary.conformance.requirements import requirements
from agentboundary.conformance.runner import PASSED, run_scenario, started
from agentboundary.conformance.scenarios import ROLES
from agentboundary.receipt.schema import load_schema, schema_problems
from agentboundary.sandbox import unavailable_reason
from tests.conformance.bundled import ROOT, suite

SPEC = ROOT / "docs" / "spec"
PARAGRAPHS = [block for page in SPEC.glob("*.md") for block in page.read_text().split("\n\n")]
REQUIREMENTS = [found[1] for block in PARAGRAPHS if (found := re.match(r"\*\*([A-Z]+-\d+)\*\*", block))]


def cited():
    return {id_ for scenario in suite() for id_ in scenario.requirements}


class Overheard:
    """Keeps every exchange with an implementation."""

    def __init__(self, implementation):
        self.implementation, self.greeting, self.exchanges = implementation, implementation.greeting, []

    def ask(self, request):
        reply = self.implementation.ask(request)
        self.exchanges.append((request, reply))
        return reply


@pytest.mark.parametrize("role", ROLES)
def test_our_implementation_passes_in_messages_that_reveal_no_expectation(role):
    if role == "sandbox" and (reason := unavailable_reason()):
        pytest.skip(reason)
    with started() as ours:
        for scenario in (scenario for scenario in suite() if scenario.role == role):
            result = run_scenario(scenario, overheard := Overheard(ours))
            assert (result.status, result.failures, result.blocked_level) == (PASSED, (), None), scenario.name
            assert overheard.exchanges
            for request, reply in overheard.exchanges:
                exchange = {"request": {"seq": 1, **request}, "reply": {"seq": 1, **reply}}
                assert schema_problems("protocol", {request["command"]: exchange}) == []
                secrets = [scenario.name, scenario.description, *scenario.expect.get("failures", [])]
                assert not [text for text in secrets + scenario.requirements if text in json.dumps(request)]


def test_the_sandbox_scenarios_pass_for_an_ordinary_user():
    if reason := unavailable_reason():
        pytest.skip(reason)
    user = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
    run = [*user, sys.executable, "-m", "agentboundary", "run", "--role", "sandbox"]
    done = subprocess.run(run, capture_output=True, text=True)
    assert done.stdout.endswith(" passed, 0 failed, 0 skipped\n"), done.stdout + done.stderr


def test_upstream_scenarios_pass(cli, external):
    done = cli("run", external / "upstream" / "scenarios", "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["passed"], report["failed"], report["skipped"]) == (0, 40, 0, 0)


def test_every_must_has_an_id_of_its_own():
    assert [id_ for id_, count in Counter(REQUIREMENTS).items() if count > 1] == []
    assert set(requirements()) == set(REQUIREMENTS)
    assert [block for block in PARAGRAPHS if "MUST" in block and not block.startswith("**")] == []


def test_every_requirement_has_a_scenario_or_a_stated_reason():
    reasons = re.findall(
        r"^\| ([A-Z]+-\d+(?:, [A-Z]+-\d+)*) \| .{30,} \|$", (SPEC / "coverage.md").read_text(), re.M
    )
    excused = {id_ for row in reasons for id_ in row.split(", ")}
    assert sorted(set(REQUIREMENTS) - cited() - excused) == []
    assert sorted(excused & cited()) == []
    assert sorted((cited() | excused) - set(REQUIREMENTS)) == []


def test_pages_cite_only_requirements_and_tests_that_exist():
    prefixes = "|".join({id_.partition("-")[0] for id_ in REQUIREMENTS})
    assert set(re.findall(rf"\b(?:{prefixes})-\d+\b", "\n".join(PARAGRAPHS))) <= set(REQUIREMENTS)
    tests = re.findall(r"`(tests/[^`]+)`", (SPEC / "coverage.md").read_text())
    assert [path for path in tests if not (ROOT / path).exists()] == []


def test_every_code_is_expected_by_a_scenario_and_its_requirement_has_a_passing_one():
    codes = set(re.findall(r"`(LEVEL_\d\w+|SCHEMA_INVALID|INVALID_JSON)`", "\n".join(PARAGRAPHS)))
    failing = [scenario for scenario in suite() if scenario.expect.get("failures")]
    assert codes <= {code for scenario in failing for code in scenario.expect["failures"]}
    clean = {
        id_ for scenario in suite() if scenario.expect.get("failures") == [] for id_ in scenario.requirements
    }
    assert {id_ for id_ in REQUIREMENTS if re.match("VER|ERR|CHAIN-2|PROV-[234]", id_)} - clean == set()


def test_scenarios_are_named_described_and_exact():
    assert len(suite()) > 150
    assert sum(scenario.role == "sandbox" for scenario in suite()) >= 40
    for scenario in suite():
        assert scenario.path.stem == scenario.name
        assert scenario.description and scenario.requirements
        assert "failures_must_include" not in scenario.expect
        assert scenario.role != "verifier" or "failures" in scenario.expect


@pytest.mark.parametrize("name", ["scenario", "protocol"])
def test_schema_is_valid(name):
    jsonschema.Draft202012Validator.check_schema(load_schema(name))


def test_worked_receipts_verify_at_level_4():
    folder = SPEC / "examples"
    report = verify(
        [folder / "receipts"], arguments=folder / "arguments.jsonl", policies=folder / "policies.yaml"
    )
    assert (report.verdict, report.receipts, report.level, report.findings) == ("consistent", 3, 4, [])
