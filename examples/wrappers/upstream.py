"""JamJet Labs' published `agentboundary` package, as emitter and verifier.

Run it with the Python of an environment that holds that package, which has the same import name as ours.
"""

import json
from importlib.metadata import version

from serving import Unsupported, serve

from agentboundary import ReferenceImplementation, check_conformance, validate_receipt


class Upstream:
    def start(self, request: dict) -> dict:
        return {
            "protocol": 1,
            "implementation": {"name": "jamjet-labs/agentboundary", "version": version("agentboundary")},
            "roles": ["emitter", "verifier"],
            # Its interface cannot bind an approval to arguments or wait for one, and it takes parsed JSON.
            "declines": ["APR-4", "LIFE-4", "ERR-12", *(f"COND-{number}" for number in range(1, 9))],
        }

    def emit(self, request: dict) -> dict:
        if request["version"] != "agentboundary/v0.1":
            raise Unsupported("its emitter writes v0.1 only")
        emitter = ReferenceImplementation()
        results = []
        for attempt in request["attempts"]:
            if attempt["outcome"]["status"] == "failure":
                raise Unsupported("its emitter calls no tool, so no tool can fail")
            approval = attempt.get("answer", {}).get("approval")
            offered = [{"capability": attempt["tool"]["capability"], **approval}] if approval else []
            outcome = emitter.attempt(attempt, setup={"policies": request["policies"], "approvals": offered})
            calls = [outcome.arguments] if outcome.decision == "allow" else []
            results.append({"receipts": [outcome.receipt], "calls": calls})
        return {"attempts": results}

    def check(self, request: dict) -> dict:
        receipt = json.loads(request["receipt"])
        store = {(policy["name"], policy["version"]): policy for policy in request["policies"]}
        named = receipt.get("policy", {})
        checks = check_conformance(
            receipt,
            request["level"],
            arguments=request["arguments"],
            policy_full=store.get((named.get("name"), named.get("version"))),
            policy_store={*store, ("implicit.deny", "0")},
            prior_receipt_ids=set(request.get("prior_receipt_ids", ())),
            prior_receipt_hashes=request.get("prior_receipt_hashes"),
            minimum_completeness=request.get("minimum_completeness"),
        )
        codes = {check.code for check in checks if check.severity == "fail"}
        return {"codes": sorted(codes | {"SCHEMA_INVALID"} if validate_receipt(receipt) else codes)}


if __name__ == "__main__":
    serve(Upstream())
