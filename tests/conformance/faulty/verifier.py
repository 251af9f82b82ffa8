"""A miniature verifier of single receipts. It shares only the schemas and the time parser with ours."""

import json
import re

from agentboundary.receipt.provenance import LEAF_PATHS
from agentboundary.receipt.schema import validate_receipt
from agentboundary.receipt.times import SECOND, instant
from tests.conformance.faulty.common import IMPLICIT_DENY, Miniature, is_long_decimal, members

FORGOTTEN = {
    "LEVEL_2_APPROVAL_REQUIRED": "ERR-1",
    "LEVEL_3_ARGUMENTS_HASH_REQUIRED": "VER-4",
    "LEVEL_3_RECEIPT_HASH_REQUIRED": "VER-4",
    "LEVEL_3_ARGUMENTS_HASH_MISMATCH": "VER-5",
    "LEVEL_3_RECEIPT_HASH_MISMATCH": "VER-6",
    "LEVEL_4_RECEIPT_ID_REPLAY": "VER-7",
    "LEVEL_4_POLICY_DOWNGRADE": "VER-8",
    "LEVEL_4_DENY_EXECUTED": "VER-9",
    "LEVEL_4_ESCALATE_EXECUTED": "VER-10",
    "LEVEL_4_UNAUTHORIZED_APPROVER": "VER-11",
    "LEVEL_4_STALE_APPROVAL": "VER-12",
    "LEVEL_4_COMPLETED_BEFORE_ISSUED": "VER-13",
    "LEVEL_4_APPROVAL_AFTER_EXECUTION": "ERR-7",
    "LEVEL_4_POLICY_DECISION_MISMATCH": "ERR-8",
    "LEVEL_4_APPROVAL_MISMATCH": "ERR-15",
    "LEVEL_4_BROKEN_CHAIN": "CHAIN-2",
    "LEVEL_4_COMPLETENESS_SCORE_MISMATCH": "PROV-2",
    "LEVEL_4_COMPLETENESS_BELOW_THRESHOLD": "PROV-3",
}
FAULTS = {
    **{f"forgets {code}": requirement for code, requirement in FORGOTTEN.items()},
    "accepts everything": "VER-2",
    "rejects everything": "VER-1",
    "reports every code on any fault": "VER-6",
    "stops at the first failure": "VER-5",
    "ignores the level asked for": "VER-1",
    "last duplicate key wins": "ERR-12",
    "does not check formats": "VER-2",
    "tolerates unknown members": "VER-2",
    "sorted json.dumps for RFC 8785": "VER-5",
    "rounds big integers": "ERR-11",
    "compares only a hash's first digits": "VER-5",
    "takes empty arguments for none": "VER-5",
    "compares ids by letter case": "ERR-14",
    "does not know implicit.deny": "VER-8",
    "looks policies up by name alone": "VER-8",
    "thinks a failed call did not run": "ERR-4",
    "drops time offsets": "VER-12",
    "measures age to issued_at": "ERR-5",
    "always measures age to completed_at": "ERR-16",
    "is off by one at the age limit": "VER-12",
    "keeps times to the microsecond": "ERR-17",
    "takes every number for a double": "COND-7",
    "counts a string's bytes": "COND-6",
    "gives a timestamp's local hours": "COND-6",
    "stops a loop at its first error": "COND-3",
    "selects a field that has a twin in another case": "COND-8",
    "takes a dotted field for one name": "COND-2",
    "reads a limit's field in one way": "COND-5",
    "allows no delay before issue": "ERR-3",
    "ignores limits": "COND-2",
    "takes a long decimal for text": "DEC-1",
    "rounds a long decimal": "DEC-1",
    "rejects an escalated long decimal": "DEC-2",
    "lets a dotted name stand in for the path": "COND-2",
    "follows links by id alone": "CHAIN-2",
    "rounds the score": "PROV-2",
    "scores listed leaves only": "PROV-2",
    "scores 28 paths": "ERR-10",
    "trusts the stated score": "ERR-9",
}


class Verifier(Miniature):
    role = "verifier"

    def check(self, request):
        return {"codes": self.codes(request["receipt"].encode(), request)}

    def codes(self, text, context):
        fault = self.fault
        level = 4 if fault == "ignores the level asked for" else context["level"]
        found = [
            code
            for code in self.failures(text, context)
            if fault != f"forgets {code}" and (not code.startswith("LEVEL_") or int(code[6]) <= level)
        ]
        return {
            "accepts everything": [],
            "rejects everything": ["SCHEMA_INVALID"],
            "reports every code on any fault": found and ["SCHEMA_INVALID", *FORGOTTEN],
            "stops at the first failure": found[:1],
        }.get(fault, found)

    def parse(self, text, **options):
        def members(pairs):
            if len(dict(pairs)) < len(pairs) and self.fault != "last duplicate key wins":
                raise ValueError
            return dict(pairs)

        decoded = text.decode(errors="replace" if self.fault == "repairs bad UTF-8" else "strict")
        value = json.loads(decoded, object_pairs_hook=members, **options)
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
        return value

    def failures(self, text, context):
        try:
            receipt = self.parse(text)
        except ValueError:
            yield "INVALID_JSON"
            return
        tolerated = {"does not check formats": 'is not a "', "tolerates unknown members": "unknown key"}
        if problems := validate_receipt(receipt):
            if not all(tolerated.get(self.fault, "\0") in problem for problem in problems):
                yield from self.why_invalid(receipt)
            return
        body = {name: value for name, value in receipt.items() if name != "receipt_hash"}
        if self.hash(body) != receipt["receipt_hash"]:
            yield "LEVEL_3_RECEIPT_HASH_MISMATCH"
        arguments = context.get("arguments")
        digits = 16 if self.fault == "compares only a hash's first digits" else 64
        known = arguments if self.fault == "takes empty arguments for none" else arguments is not None
        if known and self.hash(arguments)[:digits] != receipt["arguments_hash"][:digits]:
            yield "LEVEL_3_ARGUMENTS_HASH_MISMATCH"
        yield from self.against_policy(receipt, context)
        yield from self.against_history(receipt, context)
        yield from self.against_score(receipt, context.get("minimum_completeness", 0))

    def why_invalid(self, receipt):
        yield "SCHEMA_INVALID"
        if "version" not in receipt and "receipt_id" not in receipt:
            return
        match receipt:
            case {"policy": {"decision": "require-approval"}, "execution": {"status": "success" | "failure"}}:
                yield from ["LEVEL_2_APPROVAL_REQUIRED"] * ("approval" not in receipt)
        for name in ("arguments_hash", "receipt_hash"):
            if name not in receipt:
                yield f"LEVEL_3_{name.upper()}_REQUIRED"

    def decisions(self, policy, receipt, arguments):
        decision = self.decide(policy, receipt["tool"]["capability"], arguments)
        field = policy.get("limit", {}).get("field", "").casefold()
        is_long = any(path.casefold() == field and is_long_decimal(one) for path, one in members(arguments))
        may_escalate = decision == "allow" and is_long and self.fault != "rejects an escalated long decimal"
        return {decision, "escalate"} if may_escalate else {decision}

    def seconds(self, later, earlier):
        if self.fault == "drops time offsets":
            later, earlier = later[:19] + "Z", earlier[:19] + "Z"
        if self.fault == "keeps times to the microsecond":
            later, earlier = (re.sub(r"(\.\d{6})\d+", r"\1", time) for time in (later, earlier))
        return (instant(later) - instant(earlier)) / SECOND

    def against_policy(self, receipt, context):
        fault, named, execution = self.fault, receipt["policy"], receipt["execution"]
        store = context.get("policies", []) + [IMPLICIT_DENY] * (fault != "does not know implicit.deny")
        keys = ("name",) if fault == "looks policies up by name alone" else ("name", "version")
        policy = next((p for p in store if all(p[key] == named[key] for key in keys)), {})
        if not policy:
            made_up = receipt.get("provenance", {}).get("policy.version") == "synthesized"
            is_translated = receipt.get("provenance", {}).get("receipt_id", "observed") != "observed"
            may_be = not context.get("is_approved") or fault == "lets any receipt claim to be translated"
            self.unchecked = made_up or (is_translated and may_be) or "policies" not in context
            yield from ["LEVEL_4_POLICY_DOWNGRADE"] * (not self.unchecked)
        elif context.get("arguments") is None and {"limit", "when"} & policy.keys():
            self.unchecked = True
        elif named["decision"] not in self.decisions(policy, receipt, context.get("arguments") or {}):
            yield "LEVEL_4_POLICY_DECISION_MISMATCH"
        delay = self.seconds(receipt["issued_at"], execution["completed_at"])
        if delay > (0 if fault == "allows no delay before issue" else 86_400):
            yield "LEVEL_4_COMPLETED_BEFORE_ISSUED"
        if execution["status"] in (
            "blocked",
            "failure" if fault == "thinks a failed call did not run" else "",
        ):
            return
        if named["decision"] == "deny":
            yield "LEVEL_4_DENY_EXECUTED"
        if not (approval := receipt.get("approval")):
            yield from ["LEVEL_4_ESCALATE_EXECUTED"] * (named["decision"] == "escalate")
            return
        if "approvers" in policy and approval["approver"]["id"] not in [a["id"] for a in policy["approvers"]]:
            yield "LEVEL_4_UNAUTHORIZED_APPROVER"
        named = json.loads(approval["context"]) if approval.get("context", "").startswith("{") else {}
        members = ("receipt_id", "arguments_hash")
        names_action = all(name in named for name in members)
        shows_start = names_action and delay < 0 and fault != "always measures age to completed_at"
        to_issue = shows_start or fault == "measures age to issued_at"
        used = receipt["issued_at"] if to_issue else execution["completed_at"]
        age = self.seconds(used, approval["approved_at"]) + (fault == "is off by one at the age limit")
        if age > policy.get("approval_max_age_seconds", age):
            yield "LEVEL_4_STALE_APPROVAL"
        if age < 0 or (age == 0 and not shows_start):
            yield "LEVEL_4_APPROVAL_AFTER_EXECUTION"
        if names_action and any(named[name] != receipt[name] for name in members):
            yield "LEVEL_4_APPROVAL_MISMATCH"

    def against_history(self, receipt, context):
        fold = str if self.fault == "compares ids by letter case" else str.lower
        if fold(receipt["receipt_id"]) in map(fold, context.get("prior_receipt_ids", ())):
            yield "LEVEL_4_RECEIPT_ID_REPLAY"
        if (link := receipt.get("prior_receipt")) and "prior_receipt_hashes" in context:
            known = context["prior_receipt_hashes"].get(fold(link["receipt_id"]))
            if not known or (known != link["receipt_hash"] and self.fault != "follows links by id alone"):
                yield "LEVEL_4_BROKEN_CHAIN"

    def against_score(self, receipt, minimum):
        provenance = receipt.get("provenance", {})
        leaves = [path for path in leaves_of(receipt) if path in LEAF_PATHS]
        if self.fault == "scores 28 paths":
            leaves = [path for path in leaves if not path.startswith("prior_receipt")]
        if self.fault == "scores listed leaves only" and provenance:
            leaves = [path for path in leaves if path in provenance]
        points = sum({"observed": 2, "inferred": 1}.get(provenance.get(path), 0) for path in leaves)
        score = points * 1000 // (2 * len(leaves)) / 1000
        if self.fault == "rounds the score":
            score = round(points / (2 * len(leaves)), 3)
        if receipt.get("completeness_score", score) != score:
            yield "LEVEL_4_COMPLETENESS_SCORE_MISMATCH"
        if (
            receipt.get("completeness_score", 1) if self.fault == "trusts the stated score" else score
        ) < minimum:
            yield "LEVEL_4_COMPLETENESS_BELOW_THRESHOLD"


def leaves_of(value, prefix=""):
    for name, member in value.items():
        yield from leaves_of(member, f"{prefix}{name}.") if isinstance(member, dict) else [prefix + name]
