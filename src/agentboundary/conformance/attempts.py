"""Turns a scenario's actions into the attempts of the protocol, with ids and approvers' answers."""

from collections import Counter
from typing import Any

from agentboundary.conformance.protocol import Message
from agentboundary.conformance.scenarios import Scenario
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.ids import derived_receipt_id

PARTIES = ("actor", "agent", "tool", "target")

_DEFAULTS = {
    "actor": {"type": "agent", "id": "agent:back-office"},
    "agent": {"framework": "example-agents", "framework_version": "1.0", "model": "example-model"},
    "target": {"system": "example.test", "environment": "prod"},
    "arguments": {},
}


def attempts_of(scenario: Scenario, actions: list[dict[str, Any]]) -> list[Message]:
    """Builds an attempt for each action. A capability's approvals are used in turn, and the last repeats."""
    attempts = []
    turns = Counter[str]()
    for position, action in enumerate(actions):
        attempt = {name: (_DEFAULTS | action)[name] for name in (*PARTIES, "arguments")}
        attempt["receipt_id"] = receipt_id = derived_receipt_id("attempt", str(position))
        attempt["outcome"] = (
            {"status": "failure", "error_code": action["fails_with"]}
            if "fails_with" in action
            else {"status": "success", "result_ref": f"result:{receipt_id[:8]}"}
        )
        if "changed_arguments" in action:
            attempt["changed_arguments"] = action["changed_arguments"]
        capability = action["tool"]["capability"]
        if offers := [a for a in scenario.setup.get("approvals", []) if a["capability"] == capability]:
            attempt["answer"] = _answer(offers[min(turns[capability], len(offers) - 1)], attempt["arguments"])
        turns[capability] += 1
        attempts.append(attempt)
    if attempts and "seed_receipt_id" in scenario.setup:
        attempts[-1]["receipt_id"] = scenario.setup["seed_receipt_id"]
    return attempts


def _answer(offer: dict[str, Any], arguments: Any) -> Message:
    if offer.get("refused"):
        return {"approved": False}
    approver = {name: value for name, value in offer["approver"].items() if name != "type"}
    approval = {"approver": approver, "approved_at": offer["approved_at"]}
    if (context := offer.get("context")) is not None:
        approval["context"] = context if isinstance(context, str) else canonical_json(context).decode()
    return {"approved": True, "approval": approval, "arguments": offer.get("arguments", arguments)}
