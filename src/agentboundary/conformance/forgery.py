"""Makes the receipts that verifiers are tested on, bad ones included, without the emitter under test."""

import copy
import json
from typing import Any

from agentboundary.conformance.attempts import PARTIES
from agentboundary.conformance.protocol import Message
from agentboundary.conformance.scenarios import Scenario
from agentboundary.errors import InputError
from agentboundary.policy.actions import ALLOW, DENY
from agentboundary.receipt.builder import Receipt, draft_receipt, seal_receipt
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.hashes import compute_arguments_hash, compute_receipt_hash
from agentboundary.receipt.parsing import parse_arguments


def forge_receipt(
    scenario: Scenario,
    attempt: Message,
    version: str,
    prior: Receipt | None = None,
    stated_decision: str | None = None,
    seconds: int = 0,
) -> Receipt:
    """Builds the attempt's receipt. It accepts any approval, so that scenarios can hold bad ones."""
    arguments = parse_arguments(canonical_json(attempt["arguments"]))
    policy, decision, _ = scenario.policies.evaluate(attempt["tool"]["capability"], arguments)
    decision, time = stated_decision or decision, scenario.time_after(seconds)
    approval = attempt.get("answer", {}).get("approval") if decision != DENY else None
    outcome = attempt["outcome"] if decision == ALLOW or approval else {"status": "blocked"}
    receipt = draft_receipt(
        receipt_id=attempt["receipt_id"],
        issued_at=time,
        **{name: dict(attempt[name]) for name in PARTIES},
        arguments_hash=compute_arguments_hash(arguments),
        policy={"name": policy.name, "version": policy.version, "decision": decision},
        execution={**outcome, "completed_at": time},
        approval=copy.deepcopy(approval),
        version=version,
    )
    seal_receipt(receipt, prior)
    return receipt


def inject(receipt: Receipt, injections: list[dict[str, Any]]) -> bytes:
    """Edits the receipt in place and returns its text. Edits to the text come after all the others."""
    for injection in injections:
        operation = injection["op"]
        if operation in ("omit_field", "mutate_field"):
            _edit_field(receipt, injection)
        elif operation in ("tamper_arguments_hash", "tamper_receipt_hash"):
            member = operation.removeprefix("tamper_")
            stated = str(receipt.get(member, ""))
            receipt[member] = stated[:-1] + ("1" if stated.endswith("0") else "0")
        if injection.get("recompute_hash"):
            receipt["receipt_hash"] = compute_receipt_hash(receipt)
    text = canonical_json(receipt)
    for injection in injections:
        if injection["op"] == "respell":
            text = json.dumps(_reversed_members(receipt)).encode()
        elif injection["op"] == "replace_text":
            text = replace_text(text, injection)
    return text


def replace_text(text: bytes, edit: dict[str, Any]) -> bytes:
    find = edit["find"].encode()
    if find not in text:
        raise InputError(f"replace_text: {edit['find']!r} does not occur")
    return text.replace(
        find, bytes.fromhex(edit["with_hex"]) if "with_hex" in edit else edit["with"].encode()
    )


def _edit_field(receipt: Receipt, injection: dict[str, Any]) -> None:
    *parents, name = injection["path"].split(".")
    container = receipt
    for parent in parents:
        container = container.setdefault(parent, {})
        if not isinstance(container, dict):
            raise InputError(f"{injection['op']}: {parent} in {injection['path']} is not an object")
    if injection["op"] == "mutate_field":
        container[name] = copy.deepcopy(injection["value"])
    elif name in container:
        del container[name]
    else:
        raise InputError(f"omit_field: the receipt has no {injection['path']}")


def _reversed_members(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {name: _reversed_members(value[name]) for name in sorted(value, reverse=True)}
