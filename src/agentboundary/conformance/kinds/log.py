"""Asks a verifier to check a whole log or ledger that the runner wrote and then tampered with."""

from collections.abc import Iterator

from agentboundary.conformance.evidence import LogFixture
from agentboundary.conformance.expectations import compare_codes
from agentboundary.conformance.protocol import Implementation, Message, is_in_process
from agentboundary.conformance.scenarios import Scenario
from agentboundary.conformance.scratch import scratch_folder
from agentboundary.conformance.signed_evidence import LedgerFixture


def play(scenario: Scenario, implementation: Implementation) -> Iterator[str]:
    log, expect = scenario.document["log"], scenario.expect
    evidence = LedgerFixture(scenario) if "ledger" in log else LogFixture(scenario)
    for edit in log.get("tamper", []):
        evidence.apply(edit)
    request: Message = {"command": "verify"}
    if "conformance_level" in expect and log.get("asks_for_level", True):
        request["level"] = expect["conformance_level"]
    if "minimum_completeness" in scenario.setup:
        request["minimum_completeness"] = scenario.setup["minimum_completeness"]
    with scratch_folder(in_memory=is_in_process(implementation)) as scratch:
        reply = implementation.ask(request | evidence.deliver(scratch))
    yield from compare_codes(expect, reply["codes"])
    if reply["verdict"] != expect["verdict"]:
        yield f"the verdict is {reply['verdict']}, not {expect['verdict']}"
