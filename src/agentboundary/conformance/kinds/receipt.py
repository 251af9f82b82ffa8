"""Asks a verifier to check one receipt that the runner made."""

from collections.abc import Iterator

from agentboundary.conformance.attempts import attempts_of
from agentboundary.conformance.expectations import compare_codes, compare_decision, compare_field
from agentboundary.conformance.forgery import forge_receipt, inject
from agentboundary.conformance.protocol import Implementation
from agentboundary.conformance.scenarios import VERIFIER_CONTEXT, Scenario
from agentboundary.receipt.schema import V0_1


def play(scenario: Scenario, implementation: Implementation) -> Iterator[str]:
    action, setup, expect = scenario.document["action"], scenario.setup, scenario.expect
    (attempt,) = attempts_of(scenario, [action])
    receipt = forge_receipt(scenario, attempt, setup.get("version", V0_1))
    yield from compare_decision(
        expect, receipt["execution"]["status"] != "blocked", receipt["policy"]["decision"]
    )
    text = inject(receipt, action.get("inject", []))
    for assertion in expect.get("assertions", []):
        yield from compare_field(receipt, assertion["field"], assertion["equals"])
    reply = implementation.ask(
        {
            "command": "check",
            "receipt": text.decode(errors="replace"),
            "level": expect.get("conformance_level", 1),
            "arguments": attempt.get("changed_arguments", attempt["arguments"]),
            "policies": setup.get("policies", []),
            **{name: setup[name] for name in VERIFIER_CONTEXT if name in setup},
        }
    )
    yield from compare_codes(expect, reply["codes"])
