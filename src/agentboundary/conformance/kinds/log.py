"""A verifier checks a whole log or ledger that the runner wrote and then tampered with."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from agentboundary.conformance.evidence import ARGUMENTS, POLICIES, RECEIPTS, Evidence
from agentboundary.conformance.expectations import compare_codes
from agentboundary.conformance.protocol import Implementation, Message
from agentboundary.conformance.scenarios import Scenario


def play(scenario: Scenario, implementation: Implementation) -> Iterator[str]:
    log, expect = scenario.document["log"], scenario.expect
    request: Message = {"command": "verify"}
    if "conformance_level" in expect:
        request["level"] = expect["conformance_level"]
    if "minimum_completeness" in scenario.setup:
        request["minimum_completeness"] = scenario.setup["minimum_completeness"]
    with tempfile.TemporaryDirectory(prefix="agentboundary-") as scratch:
        folder = Path(scratch, "evidence")
        if "ledger" in log:
            from agentboundary.conformance.signed_evidence import SignedEvidence

            ledger = SignedEvidence(scenario)
            ledger.tamper(log.get("tamper", []))
            ledger.write(folder)
            request |= {"ledger": str(folder), **ledger.trust(Path(scratch, "kept-checkpoint"))}
        else:
            evidence = Evidence(scenario)
            evidence.tamper(log.get("tamper", []))
            evidence.write(folder)
            names = {"log": RECEIPTS, "arguments": ARGUMENTS, "policies": POLICIES}
            request |= {
                member: str(folder / name) for member, name in names.items() if name in evidence.files
            }
        reply = implementation.ask(request)
    yield from compare_codes(expect, reply["codes"])
    if reply["verdict"] != expect["verdict"]:
        yield f"the verdict is {reply['verdict']}, not {expect['verdict']}"
