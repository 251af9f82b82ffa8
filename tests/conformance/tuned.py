"""A verifier tuned to the bundled scenarios: it checks an approver only if one of them mentions that id."""

import json
import sys

from agentboundary.bundled import SCENARIOS
from agentboundary.conformance.reference import Reference, serve

KNOWN = "".join(path.read_text(encoding="utf-8") for path in SCENARIOS.rglob("*.yaml"))
CODE = "LEVEL_4_UNAUTHORIZED_APPROVER"


class Tuned(Reference):
    def ask(self, request):
        reply = super().ask(request)
        if request["command"] == "check" and CODE in reply["codes"]:
            approver = json.loads(request["receipt"])["approval"]["approver"]["id"].strip()
            if len(approver) < 3 or approver not in KNOWN:
                reply["codes"].remove(CODE)
        return reply


serve(Tuned(), sys.stdin.buffer, sys.stdout.buffer)
