"""The verifier role."""

import math

from agentboundary.conformance.protocol import Message
from agentboundary.conformance.scenarios import VERIFIER_CONTEXT
from agentboundary.errors import InputError
from agentboundary.receipt.parsing import InvalidJson, parse_json
from agentboundary.verifier.single import check_conformance

_VERIFY_OPTIONS = (
    *("level", "arguments", "policies", "keys", "since"),
    *("witnesses", "quorum", "anchored_within", "witnessed"),
    *("trust", "whole", "workspace"),
)


def check(request: Message) -> Message:
    try:
        receipt = parse_json(request["receipt"].encode())
    except InvalidJson:
        return {"codes": ["INVALID_JSON"]}
    context = {
        name: request[name] for name in ("arguments", "policies", *VERIFIER_CONTEXT) if name in request
    }
    findings = check_conformance(receipt, request["level"], **context)
    return {"codes": sorted({finding.code for finding in findings if finding.severity == "fail"})}


def verify(request: Message) -> Message:
    from agentboundary import verification  # saves 11 ms where no log scenario runs

    if "trust" not in request:
        request = {"anchored_within": math.inf, **request}  # a request states each of its demands
    try:
        report = verification.verify(
            [request.get("log") or request["ledger"], *request.get("more", ())],
            min_completeness=request.get("minimum_completeness"),
            **{name: request[name] for name in _VERIFY_OPTIONS if name in request},
        )
    except InputError:
        return {"verdict": "refused", "codes": []}
    codes = {finding.code for finding in report.findings if finding.severity == "fail"}
    return {"verdict": report.verdict, "codes": sorted(codes)}
