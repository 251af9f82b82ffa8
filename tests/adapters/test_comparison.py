from pathlib import Path

import pytest

from adapters.__main__ import generated_files
from adapters.verdicts import Demand, Evidence, demand_of, judge
from agentboundary.conformance.scenarios import Scenario


def test_the_tables_and_the_matrix_are_current(tmp_path):
    stale = [path.name for path, text in generated_files(tmp_path).items() if path.read_text("utf-8") != text]
    assert not stale, "run `python -m adapters` and commit the result"


def scenario(requirements, rule="allow", **expect):
    policy = {"name": "p", "version": "1", "rule": rule, "capabilities": ["a.b"]}
    action = {"tool": {"name": "t", "capability": "a.b"}}
    document = {"name": "n", "requirements": requirements, "setup": {"policies": [policy]}, "action": action}
    return Scenario(Path("n.yaml"), document | {"expect": expect})


def test_what_a_scenario_depends_on():
    denial = scenario(["LIFE-2"], "deny", assertions=[{"field": "policy.name", "equals": "p"}])
    assert demand_of(denial)[2:] == ("denied", ["policy.name", "policy.decision", "execution.status"])
    assert demand_of(scenario(["APR-1"], "require-approval"))[2:] == ("approved", ["approval.approver.id"])
    assert judge(demand_of(scenario(["LED-3"])), []).verdict == "not applicable"
    with pytest.raises(LookupError, match="NEW-1"):
        demand_of(scenario(["NEW-1"]))


@pytest.mark.parametrize(
    ("receipts", "verdict"),
    [
        ([("denied", "observed", "observed", False)], "pass"),
        ([("denied", "observed", "inferred", False), ("denied", "observed", "observed", True)], "partial"),
        (
            [("denied", "observed", "synthesized", False), ("denied", "observed", "inferred", True)],
            "docs only",
        ),
        (
            [("denied", "observed", "synthesized", False), ("denied", "synthesized", "observed", False)],
            "not covered",
        ),
        ([("allowed", "observed", "observed", False)], "not covered"),
    ],
)
def test_verdicts(receipts, verdict):
    evidence = [
        Evidence({call}, {"a": a, "b": b}, "file", constructed) for call, a, b, constructed in receipts
    ]
    assert judge(Demand("n", "topic", "denied", ["a", "b"]), evidence).verdict == verdict
