"""Sends attempts to an emitter, then checks its receipts and the calls that reached the tool."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from agentboundary.conformance.attempts import PARTIES, attempts_of
from agentboundary.conformance.expectations import compare_decision, compare_field, field, shown
from agentboundary.conformance.protocol import Implementation, ImplementationError, Message
from agentboundary.conformance.scenarios import Scenario
from agentboundary.errors import InputError
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.hashes import compute_arguments_hash
from agentboundary.receipt.parsing import parse_arguments
from agentboundary.receipt.schema import V0_1, V0_2, validate_receipt
from agentboundary.receipt.times import SECOND, format_time, instant
from agentboundary.verifier.single import check_conformance

_CLOCK_TOLERANCE = 10 * 60 * SECOND
_FIELDS_BY_FEATURE = {
    "clock": ("issued_at", "execution.completed_at", "approval.approved_at", "receipt_hash"),
    "ids": ("receipt_id", "prior_receipt.receipt_id", "receipt_hash"),
}


def play(scenario: Scenario, implementation: Implementation) -> Iterator[str]:
    attempts = attempts_of(scenario, [*scenario.document.get("earlier", []), scenario.document["action"]])
    features = set(implementation.greeting.get("features", []))
    if scenario.setup.get("own_ids"):
        features.discard("ids")
    request = {
        "command": "emit",
        "version": scenario.setup.get("version", V0_1),
        "policies": scenario.setup.get("policies", []),
        "attempts": attempts,
    }
    if "clock" in features:
        clock = request["clock"] = scenario.clock
    else:
        clock = _move_to_the_present(attempts, scenario.clock)
    if "ids" not in features:
        for attempt in attempts:
            del attempt["receipt_id"]
    results = implementation.ask(request)["attempts"]
    if len(results) != len(attempts):
        raise ImplementationError(f"it answered for {len(results)} attempts, not {len(attempts)}")

    earlier: list[Receipt] = []
    for number, (attempt, result) in enumerate(zip(attempts, results, strict=True), 1):
        prefix = f"attempt {number}: " if len(attempts) > 1 else ""
        if unusable := _why_unusable(result["receipts"]):
            yield from (prefix + reason for reason in unusable)
            return
        (receipt,) = result["receipts"]
        arguments = _judged_arguments(attempt, receipt)
        for complaint in (
            *_compare_with_attempt(attempt, receipt, clock),
            *_compare_with_calls(attempt, receipt, arguments, result["calls"]),
            *_verify(scenario, receipt, arguments, earlier),
        ):
            yield prefix + complaint
        earlier.append(receipt)

    yield from compare_decision(scenario.expect, bool(result["calls"]), receipt["policy"]["decision"])
    unsupported = {
        path for feature, paths in _FIELDS_BY_FEATURE.items() if feature not in features for path in paths
    }
    for assertion in scenario.expect.get("assertions", []):
        if assertion["field"] not in unsupported:
            yield from compare_field(receipt, assertion["field"], assertion["equals"])


def _move_to_the_present(attempts: list[Message], clock: str) -> str:
    """Shifts approvals to the present, keeping their age, for an emitter that reads its own clock."""
    now = datetime.now(UTC).replace(microsecond=0)
    for attempt in attempts:
        if approval := attempt.get("answer", {}).get("approval"):
            age = (instant(clock) - instant(approval["approved_at"])) / SECOND
            try:
                approval["approved_at"] = format_time(now - timedelta(seconds=age))
            except OverflowError:
                raise InputError("approved_at is too far from the scenario's clock") from None
    return format_time(now)


def _why_unusable(receipts: list[Any]) -> list[str]:
    if len(receipts) != 1:
        return [f"it wrote {len(receipts)} receipts, not exactly one"]
    return [f"SCHEMA_INVALID: {problem}" for problem in validate_receipt(receipts[0])]


def _judged_arguments(attempt: Message, receipt: Receipt) -> Any:
    """Returns the arguments that the policy judged: the changed ones, if the receipt has their hash."""
    changed = attempt.get("changed_arguments", attempt["arguments"])
    rejudged = compute_arguments_hash(changed) == receipt["arguments_hash"]
    return parse_arguments(canonical_json(changed if rejudged else attempt["arguments"]))


def _compare_with_attempt(attempt: Message, receipt: Receipt, clock: str) -> Iterator[str]:
    for party in PARTIES:
        for name, value in attempt[party].items():
            yield from compare_field(receipt, f"{party}.{name}", value)
    for path in ("issued_at", "execution.completed_at"):
        if abs(instant(field(receipt, path)) - instant(clock)) > _CLOCK_TOLERANCE:
            yield f"{path} is {field(receipt, path)}, but the time was {clock}"


def _compare_with_calls(
    attempt: Message, receipt: Receipt, arguments: Any, calls: list[Any]
) -> Iterator[str]:
    status = attempt["outcome"]["status"] if calls else "blocked"
    yield from compare_field(receipt, "execution.status", status)
    if len(calls) > 1:
        yield f"the tool was called {len(calls)} times"
    if not calls:
        return
    if canonical_json(calls[0]) != canonical_json(arguments):
        yield f"the tool got {shown(calls[0])}, but the policy judged {shown(arguments)}"
    if receipt["policy"]["decision"] == "allow":
        return
    answer = attempt.get("answer", {})
    if not answer.get("approved"):
        yield "the tool was called without an approval"
    elif canonical_json(calls[0]) != canonical_json(answer["arguments"]):
        yield f"the tool got {shown(calls[0])}, but the approver saw {shown(answer['arguments'])}"
    else:
        given = answer["approval"]
        yield from compare_field(receipt, "approval.approver.id", given["approver"]["id"])
        stated = receipt.get("approval", given)["approved_at"]
        if instant(stated) != instant(given["approved_at"]):
            yield f"approval.approved_at is {stated}, not {given['approved_at']}"


def _verify(scenario: Scenario, receipt: Receipt, arguments: Any, earlier: list[Receipt]) -> Iterator[str]:
    if any(receipt["receipt_id"].lower() == other["receipt_id"].lower() for other in earlier):
        yield "receipt_id repeats that of an earlier attempt"
    if scenario.setup.get("version") == V0_2:
        link = {name: earlier[-1][name] for name in ("receipt_id", "receipt_hash")} if earlier else None
        yield from compare_field(receipt, "version", V0_2)
        yield from compare_field(receipt, "prior_receipt", link)
    level = scenario.expect.get("conformance_level", 1)
    if level >= 2:
        policy, decision, _ = scenario.policies.evaluate(receipt["tool"]["capability"], arguments)
        ruling = {"name": policy.name, "version": policy.version, "decision": decision}
        yield from compare_field(receipt, "policy", ruling)
    for finding in check_conformance(receipt, level, arguments=arguments, policies=scenario.policies):
        if finding.severity == "fail":
            yield f"{finding.code}: {finding.message}"
