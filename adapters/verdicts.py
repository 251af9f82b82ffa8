"""Derives a verdict for each scenario from the receipts that a vendor's samples give. README.md has the method."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

from adapters.samples import FOLDER, Vendor
from agentboundary.adapters import import_logs
from agentboundary.bundled import SCENARIOS
from agentboundary.conformance.scenarios import Scenario, load_scenarios
from agentboundary.receipt.provenance import INFERRED, LEAF_PATHS, OBSERVED, SYNTHESIZED, present_leaves

PASS, PARTIAL, DOCS_ONLY, NOT_COVERED, NOT_APPLICABLE = VERDICTS = (
    "pass",
    "partial",
    "docs only",
    "not covered",
    "not applicable",
)

_TABLE = yaml.safe_load((FOLDER / "topics.yaml").read_bytes())
TOPICS: list[str] = list(_TABLE["topics"])
_REQUIREMENTS = {
    requirement: (topic, fields)
    for topic, groups in _TABLE["topics"].items()
    for requirements, fields in groups.items()
    for requirement in requirements.split()
}
_MADE_BY_IMPORT = ("receipt_id", "issued_at", "prior_receipt.", "execution.result_ref", "approval.context")
_ORIGINS = (OBSERVED, INFERRED, SYNTHESIZED, "absent")


class Demand(NamedTuple):
    """What a scenario needs of a log."""

    scenario: str
    topic: str | None
    call: str
    fields: list[str]


class Evidence(NamedTuple):
    """One receipt made of a sample."""

    calls: set[str]
    origins: dict[str, str]
    file: str
    is_constructed: bool


class Result(NamedTuple):
    demand: Demand
    verdict: str
    reason: str


def load_demands() -> list[Demand]:
    scenarios = [scenario for scenario in load_scenarios([SCENARIOS]) if scenario.kind != "sandbox"]
    return sorted(map(demand_of, scenarios), key=lambda demand: demand.scenario)


def demand_of(scenario: Scenario) -> Demand:
    for name in scenario.requirements:
        if name not in _REQUIREMENTS and not {name, name.partition("-")[0]} & set(_TABLE["ours"]):
            raise LookupError(f"{scenario.path}: say in adapters/topics.yaml which fields {name} rests on")
    known = [rule for name, rule in _REQUIREMENTS.items() if name in scenario.requirements]
    actions = scenario.document.get("log", {}).get("actions") or [scenario.document.get("action")]
    if not known or actions == [None]:
        return Demand(scenario.name, None, "", [])
    paths = {field for _, fields in known for field in fields} | set(_named_paths(scenario, actions))
    paths = {"tool.name" if path == "tool.capability" else path for path in paths}
    fields = [path for path in LEAF_PATHS if path in paths and not path.startswith(_MADE_BY_IMPORT)]
    return Demand(
        scenario.name, known[0][0] if fields else None, _call(scenario, actions[-1], fields), fields
    )


def _named_paths(scenario: Scenario, actions: list[dict]) -> Iterator[str]:
    yield from (
        check["field"] for check in scenario.expect.get("assertions", []) if check["equals"] is not None
    )
    if "VER-6" in scenario.requirements:  # an edit shows nothing if the value was made up
        yield from (edit.get("path", "") for action in actions for edit in action.get("inject", []))
    if "REC-3" in scenario.requirements:
        for member in ("actor", "agent", "tool", "target"):
            yield from (f"{member}.{name}" for name in actions[-1].get(member, ()))


def _call(scenario: Scenario, action: dict, fields: list[str]) -> str:
    """The kind of call that the scenario is about."""
    if any(field.startswith("approval.") for field in fields):
        return "approved"
    decision = scenario.policies.evaluate(action["tool"]["capability"], action.get("arguments", {})).decision
    if decision in ("require-approval", "escalate"):
        ran = scenario.expect.get("decision") == "allow" or scenario.setup.get("approvals")
        return "approved" if ran and scenario.expect.get("decision", "allow") == "allow" else "refused"
    return "denied" if decision == "deny" else "failed" if "fails_with" in action else "allowed"


def gather_evidence(vendor: Vendor, scratch: Path) -> list[Evidence]:
    evidence = []
    for sample in vendor.samples:
        for files in sample.forms:
            ledger = scratch / vendor.name / "+".join(file.name for file in files)
            if import_logs(vendor.name, files, ledger).exit_status:
                raise ValueError(f"{files} do not import cleanly")
            for line in (ledger / "receipts.jsonl").read_bytes().splitlines():
                receipt = json.loads(line)
                origins = {path: receipt["provenance"][path] for path in present_leaves(receipt)}
                names = " + ".join(file.name for file in files)
                evidence.append(Evidence(_calls(receipt), origins, names, sample.origin == "constructed"))
    return evidence


def _calls(receipt: dict) -> set[str]:
    decision, execution = receipt["policy"]["decision"], receipt["execution"]
    if execution["status"] == "blocked":
        return {"deny": {"denied"}, "allow": set()}.get(decision, {"refused"})
    failed = execution["status"] == "failure" and execution.get("error_code") != "outcome-unknown"
    return {"approved" if "approval" in receipt else "allowed"} | ({"failed"} if failed else set())


def judge(demand: Demand, evidence: list[Evidence]) -> Result:
    if not demand.fields:
        return Result(demand, NOT_APPLICABLE, "it tests only what the import itself makes")

    def ranks(receipt: Evidence) -> list[int]:
        """The weakest field first."""
        return sorted((_ORIGINS.index(receipt.origins.get(f, "absent")) for f in demand.fields), reverse=True)

    fitting = [receipt for receipt in evidence if demand.call in receipt.calls]
    if not fitting:
        return Result(demand, NOT_COVERED, f"no sample has a call that was {demand.call}")
    best_run = min((receipt for receipt in fitting if not receipt.is_constructed), key=ranks, default=None)
    best = min(fitting, key=ranks)
    if best_run and ranks(best_run)[0] <= 1:
        verdict, best = (PASS, PARTIAL)[ranks(best_run)[0]], best_run
    else:
        verdict = DOCS_ONLY if ranks(best)[0] <= 1 else NOT_COVERED
    by_origin = {
        origin: ", ".join(f"`{f}`" for f in demand.fields if best.origins.get(f, "absent") == origin)
        for origin in reversed(_ORIGINS)
    }
    facts = "; ".join(f"{fields} {origin}" for origin, fields in by_origin.items() if fields)
    return Result(demand, verdict, f"{facts} ({demand.call} call in {best.file})")
