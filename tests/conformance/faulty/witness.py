"""Witnesses with one fault each: ours, with its requests or its answers changed."""

from agentboundary.conformance.reference import Reference
from agentboundary.conformance.scenario_keys import KEYS
from tests.conformance.faulty.common import Miniature

FAULTS = {
    "forgets what it cosigned": "ANC-11",
    "answers with an earlier cosignature": "ANC-11",
    "takes every key of the log's name": "ANC-12",
    "lists only one ledger": "ANC-13",
    "says yes to every key change": "KEY-11",
}


class FaultyWitness(Miniature):
    role = "witness"

    def __init__(self, fault=None):
        super().__init__(fault)
        self.greeting["declines"] = []

    def witness(self, request):
        fault = self.fault
        if fault == "takes every key of the log's name":
            request["logs"] = [str(key.verifier) for key in KEYS.values()]
        reply = Reference().ask(request)
        for asked, response in zip(request["requests"], reply["responses"], strict=True):
            if fault == "forgets what it cosigned" and response["status"] != 200:
                response |= Reference().ask(request | {"requests": [asked]})["responses"][0]
            if fault == "answers with an earlier cosignature" and response["status"] == 200:
                response["body"] = reply["responses"][0]["body"]
            if fault == "lists only one ledger" and asked["path"] == "/ledgers":
                response["body"] = response["body"].splitlines(keepends=True)[0]
            if fault == "says yes to every key change" and asked["path"] == "/add-key-change":
                response["status"] = 200
        return reply
