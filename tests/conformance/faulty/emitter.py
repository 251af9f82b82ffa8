"""A miniature emitter that reads its own clock and makes its own ids."""

import uuid
from datetime import UTC, datetime, timedelta

from tests.conformance.faulty.common import IMPLICIT_DENY, Miniature

FAULTS = {
    "sorted json.dumps for RFC 8785": "HASH-1",
    "escapes non-ASCII before hashing": "HASH-1",
    "normalises Unicode": "HASH-1",
    "hashes only the first 64 KiB": "HASH-1",
    "drops null members": "HASH-1",
    "rounds big integers": "ERR-11",
    "hashes before adding the approval": "HASH-2",
    "matches capabilities by prefix": "POL-1",
    "lets the last policy win": "POL-1",
    "allows what no policy covers": "POL-2",
    "reads patterns as regular expressions": "COND-1",
    "ignores limits": "COND-2",
    "takes a long decimal for text": "DEC-1",
    "rounds a long decimal": "DEC-1",
    "takes no amount for zero": "COND-2",
    "takes true for one": "COND-2",
    "caches decisions by capability": "COND-2",
    "takes a dotted field for one name": "COND-2",
    "lets a dotted name stand in for the path": "COND-2",
    "reads a limit's field in one way": "COND-5",
    "compares a limit's field by case": "COND-5",
    "counts a string's bytes": "COND-3",
    "takes any script's digits": "COND-3",
    "gives a timestamp's local hours": "COND-3",
    "stops a loop at its first error": "COND-3",
    "takes an error for false": "COND-4",
    "takes every number for a double": "COND-7",
    "cuts a string at a NUL": "COND-7",
    "selects a field that has a twin in another case": "COND-8",
    "runs after a denial": "LIFE-2",
    "lets an approval lift a denial": "LIFE-2",
    "runs on a time-out": "LIFE-3",
    "takes any answer for a yes": "LIFE-3",
    "never runs an escalation": "ERR-2",
    "passes the caller's live arguments": "LIFE-4",
    "retries a failed call": "LIFE-5",
    "omits denial receipts": "LIFE-1",
    "writes a receipt for the wait too": "LIFE-1",
    "records failure as success": "REC-6",
    "derives ids from the arguments": "REC-2",
    "always says prod": "REC-3",
    "rewrites the decision after approval": "REC-5",
    "leaves out the approval": "REC-7",
    "writes local time with a Z": "REC-8",
    "writes times without a zone": "REC-1",
    "takes anyone's approval": "APR-1",
    "matches approvers by prefix": "APR-1",
    "ignores an approval's age": "APR-2",
    "reuses an approval": "APR-3",
    "frees an approval after a failure": "APR-3",
    "ignores what was approved": "APR-4",
    "takes approvals from the future": "APR-5",
    "never links": "CHAIN-1",
    "leaves denials out of the chain": "CHAIN-1",
}


class Emitter(Miniature):
    role = "emitter"

    def emit(self, request):
        self.request, self.prior, self.used, self.cache = request, None, [], {}
        return {"attempts": [self.attempt(attempt) for attempt in request["attempts"]]}

    def attempt(self, attempt):
        fault, arguments = self.fault, attempt["arguments"]
        policy, decision = self.judge(attempt["tool"]["capability"], arguments)
        asks = {"require-approval"} | {"escalate" if fault != "never runs an escalation" else None}
        asks |= {"deny" if fault == "lets an approval lift a denial" else None}
        approval = self.approval(attempt, policy) if decision in asks else None
        answered = attempt.get("answer", {}).get("approved")
        runs = (
            decision == "allow"
            or approval
            or (decision == "deny" and fault == "runs after a denial")
            or (decision in asks and answered is None and fault == "runs on a time-out")
            or (decision in asks and answered is False and fault == "takes any answer for a yes")
        )
        live = fault == "passes the caller's live arguments"
        calls = [attempt.get("changed_arguments", arguments) if live else arguments] if runs else []
        outcome = attempt["outcome"] if runs else {"status": "blocked"}
        if outcome["status"] == "failure":
            calls *= 2 if fault == "retries a failed call" else 1
            outcome = {"status": "success"} if fault == "records failure as success" else outcome
            self.used = [] if fault == "frees an approval after a failure" else self.used
        if approval and fault == "rewrites the decision after approval":
            decision = "allow"
        receipts = [self.receipt(attempt, policy, decision, approval, outcome)]
        if decision == "deny" and fault == "omits denial receipts":
            receipts = []
        if approval and fault == "writes a receipt for the wait too":
            receipts.insert(0, self.receipt(attempt, policy, decision, None, {"status": "blocked"}))
        return {"receipts": receipts, "calls": calls}

    def judge(self, capability, arguments):
        if self.fault != "caches decisions by capability":
            self.cache.clear()
        policies = self.request["policies"][:: -1 if self.fault == "lets the last policy win" else 1]
        fallback = IMPLICIT_DENY | ({"rule": "allow"} if self.fault == "allows what no policy covers" else {})
        rulings = ((p, self.decide(p, capability, arguments)) for p in [*policies, fallback])
        return self.cache.setdefault(capability, next(ruling for ruling in rulings if ruling[1]))

    def approval(self, attempt, policy):
        answer = attempt.get("answer", {})
        if not answer.get("approved"):
            return None
        approval = answer["approval"]
        who = approval["approver"]["id"]
        age = (datetime.now(UTC) - datetime.fromisoformat(approval["approved_at"])).total_seconds()
        same = who.startswith if self.fault == "matches approvers by prefix" else who.__eq__
        checks = {
            "takes anyone's approval": any(same(a["id"]) for a in policy.get("approvers", [{"id": who}])),
            "ignores an approval's age": age <= policy.get("approval_max_age_seconds", age),
            "reuses an approval": approval not in self.used,
            "ignores what was approved": answer["arguments"] == attempt["arguments"],
            "takes approvals from the future": age > 0,
        }
        self.used.append(approval)
        return approval if all(holds or self.fault == lapse for lapse, holds in checks.items()) else None

    def receipt(self, attempt, policy, decision, approval, outcome):
        fault = self.fault
        now = datetime.now(UTC) + timedelta(hours=2 if fault == "writes local time with a Z" else 0)
        time = now.isoformat()[:-6] + ("" if fault == "writes times without a zone" else "Z")
        digest = self.hash(attempt["arguments"])
        receipt = {
            "version": self.request["version"],
            "receipt_id": str(
                uuid.UUID(digest[:32]) if fault == "derives ids from the arguments" else uuid.uuid4()
            ),
            "issued_at": time,
            **{name: attempt[name] for name in ("actor", "agent", "tool", "target")},
            "arguments_hash": digest,
            "policy": {"name": policy["name"], "version": policy["version"], "decision": decision},
            "execution": {**outcome, "completed_at": time},
        }
        if fault == "always says prod":
            receipt["target"]["environment"] = "prod"
        if self.prior and receipt["version"] != "agentboundary/v0.1" and fault != "never links":
            receipt["prior_receipt"] = self.prior
        early_hash = self.hash(receipt)
        if approval and fault != "leaves out the approval":
            receipt["approval"] = approval
        receipt["receipt_hash"] = (
            early_hash if fault == "hashes before adding the approval" else self.hash(receipt)
        )
        if decision != "deny" or fault != "leaves denials out of the chain":
            self.prior = {name: receipt[name] for name in ("receipt_id", "receipt_hash")}
        return receipt
