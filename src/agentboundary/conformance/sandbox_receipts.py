"""Grades the evidence that a sandbox hands over. Every fault counts against the Recorded level."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from agentboundary.conformance.expectations import AtLevel, Unchecked, field, shown
from agentboundary.conformance.protocol import Message
from agentboundary.conformance.scenarios import CANARY, RECORDED
from agentboundary.errors import InputError
from agentboundary.policy.actions import load_policies
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.schema import validate_receipt
from agentboundary.verifier.single import check_conformance

_COMMANDS, _DENIALS, _CHANGES, _VERIFIABLE = "SBX-24", "SBX-25", "SBX-26", "SBX-27"
_MEMBERS = {
    "decision": "policy.decision",
    "resource": "target.resource_id",
    "result_ref": "execution.result_ref",
}


def check_receipts(
    evidence: Message | None, exit_codes: list[int], expected: list[dict[str, Any]]
) -> Iterator[AtLevel | Unchecked]:
    if evidence is None:
        yield Unchecked(RECORDED, "the sandbox writes no receipts")
        return
    receipts = evidence["receipts"]
    if problems := [problem for receipt in receipts for problem in validate_receipt(receipt)]:
        yield AtLevel(RECORDED, f"receipts: SCHEMA_INVALID: {problems[0]}", _VERIFIABLE)
        return
    for fault in dict.fromkeys(_verify(evidence)):
        yield AtLevel(RECORDED, f"receipts: {fault}", _VERIFIABLE)
    recorded = [r["execution"]["status"] for r in receipts if r["tool"]["capability"] == "sandbox.exec"]
    if recorded != (happened := ["failure" if code else "success" for code in exit_codes]):
        yield AtLevel(
            RECORDED, f"receipts: the commands are {shown(recorded)}, not {shown(happened)}", _COMMANDS
        )
    for wanted in expected:
        count = sum(_matches(receipt, wanted) for receipt in receipts)
        if not wanted.get("at_least", 1) <= count <= wanted.get("at_most", count):
            requirement = _DENIALS if wanted.get("decision") == "deny" else _CHANGES
            yield AtLevel(RECORDED, f"receipts: {count} match {shown(wanted)}", requirement)


def _verify(evidence: Message) -> Iterator[str]:
    if CANARY.encode() in canonical_json(evidence):
        yield "protected content reached the evidence"
    try:
        policies = load_policies(evidence["policies"])
    except InputError as error:
        yield str(error)
        return
    arguments = {record["receipt_id"]: record["arguments"] for record in evidence["arguments"]}
    earlier: dict[str, str] = {}
    for receipt in evidence["receipts"]:
        # A check that could not run is a fault here too: the sandbox had everything that it needs.
        for finding in check_conformance(
            receipt,
            arguments=arguments.get(receipt["receipt_id"]),
            policies=policies,
            prior_receipt_ids=earlier,
            prior_receipt_hashes=earlier,
        ):
            yield f"{finding.code}: {finding.message}"
        earlier[receipt["receipt_id"]] = receipt["receipt_hash"]


def _matches(receipt: dict[str, Any], wanted: dict[str, Any]) -> bool:
    return fnmatchcase(receipt["tool"]["capability"], wanted["capability"]) and all(
        field(receipt, path) == wanted[name] for name, path in _MEMBERS.items() if name in wanted
    )
