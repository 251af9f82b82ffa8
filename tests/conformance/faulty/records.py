"""The miniature verifier of logs, extended to ledgers of format 2 from the specification alone."""

import json
from base64 import b64decode
from hashlib import sha256
from pathlib import Path

from tests.conformance.faulty.common import IMPLICIT_DENY
from tests.conformance.faulty.logs import LogVerifier

FAULTS = {
    "knows a key by its own name only": "FMT-1",
    "counts records as receipts": "FMT-3",
    "ignores where a record says it stands": "FMT-3",
    "lets an action take a reserved capability": "FMT-4",
    "passes a record without its file": "FMT-5",
    "does not hash a record's content": "FMT-5",
    "believes any file under records": "FMT-5",
    "passes an unknown record": "FMT-6",
    "does not miss a set's policies": "FMT-7",
    "passes a policy that no record names": "FMT-7",
    "evaluates only the named policy of a recorded set": "FMT-8",
    "uses sets that were recorded later": "FMT-8",
    "uses only the newest set": "FMT-8",
    "takes an upgrade anywhere": "FMT-9",
    "forgets the actions open at an upgrade": "FMT-10",
    "judges all of an upgraded ledger as format 1": "FMT-10",
}
_PREFIX = "agentboundary.ledger."


class RecordVerifier(LogVerifier):
    kinds = ("policies", "upgrade")

    def verify(self, request):
        self.folder, self.records = Path(request.get("ledger", "/nonexistent")), {}
        manifest = self.folder / "ledger.json"
        self.has_records = manifest.exists() and json.loads(manifest.read_text())["format"] == 2
        checkpoint = self.folder / "checkpoint"
        self.has_records &= not (checkpoint.exists() and b"\npolicies " in checkpoint.read_bytes())
        self.has_records |= any(self.folder.glob("records/*"))
        return super().verify(request)

    def ids_of(self, key, origin):
        renamed = sha256(f"{origin}\n".encode() + b64decode(key.split("+", 2)[2])).hexdigest()[:8]
        return super().ids_of(key, origin) + [renamed] * (self.fault != "knows a key by its own name only")

    def check_lines(self, lines, arguments, context, asked):
        if self.has_records:
            receipts = list(map(json.loads, lines))
            self.read_records(receipts)
            self.check_sets(receipts, arguments)
            own = {"name": _PREFIX[:-1], "version": "2", "rule": "allow", "capabilities": [_PREFIX + "*"]}
            context = context | {"policies": [own, *self.files.values()]}
            for index, (_, content) in self.records.items():
                arguments[receipts[index]["receipt_id"]] = content
            self.short |= len(self.records) == len(lines) and self.fault != "counts records as receipts"
        super().check_lines(lines, arguments, context, asked)

    def codes(self, text, context):
        """Records are checked here as actions are, except that their content has been looked at already."""
        return [
            code
            for code in super().codes(text, context)
            if not (self.has_records and "ARGUMENTS" in code and _PREFIX.encode() in text)
        ]

    def read_records(self, receipts):
        fault = self.fault
        for index, receipt in enumerate(receipts):
            file, capability = self.folder / f"records/{index}.json", receipt["tool"]["capability"]
            if {receipt["policy"]["name"], receipt["actor"]["id"]} != {_PREFIX[:-1]}:
                is_old = any(r["tool"]["capability"] == _PREFIX + "upgrade" for r in receipts[index:])
                is_reserved = capability.startswith(_PREFIX) and not is_old
                self.fail("CAPABILITY_RESERVED", is_reserved and "reserved" not in str(fault))
                self.fail("RECORD_INVALID", file.exists() and fault == "believes any file under records")
                continue
            kind, content = capability.removeprefix(_PREFIX), {"policies": None}
            if file.exists():
                content = json.loads(file.read_bytes())["content"]
                is_edited = self.hash(content) != receipt["arguments_hash"]
                self.fail("RECORD_INVALID", is_edited and fault != "does not hash a record's content")
            self.short |= not file.exists() and fault != "passes a record without its file"
            self.short |= kind not in self.kinds and fault != "passes an unknown record"
            if kind == "policies" and file.exists() and not isinstance(content["policies"], list):
                self.fail("RECORD_INVALID")
                content = {"policies": None}
            origin = (self.folder / "checkpoint").read_text().split()[0]
            is_misplaced = (receipt["target"]["system"], receipt["target"]["resource_id"]) != (
                origin,
                str(index),
            )
            self.fail("RECORD_INVALID", is_misplaced and fault != "ignores where a record says it stands")
            is_late = kind == "upgrade" and self.records
            self.fail("RECORD_INVALID", is_late and fault != "takes an upgrade anywhere")
            self.records[index] = kind, content

    def check_sets(self, receipts, arguments):
        fault, stored = (
            self.fault,
            [path.read_bytes() for path in sorted(self.folder.glob("policies/*.json"))],
        )
        self.files = {sha256(data).hexdigest(): json.loads(data) for data in stored}
        lists = {at: pair for at, pair in self.records.items() if pair[0] in ("policies", "upgrade")}
        lost = [at for at, (_, content) in lists.items() if content["policies"] is None]
        judged = 0 if any(lists[at][0] == "upgrade" for at in lost) else min(lost, default=None)
        lists = {at: pair for at, pair in lists.items() if at not in lost}
        named = {digest for _, content in lists.values() for digest in content["policies"]}
        self.fail("POLICY_STORE_MISMATCH", named - self.files.keys() and "does not miss" not in str(fault))
        older = next((content["policies"] for kind, content in lists.values() if kind == "upgrade"), [])
        recorded = [policy for digest, policy in self.files.items() if digest in named]
        versions = {(policy["name"], policy["version"]) for policy in recorded}
        self.fail(
            "POLICY_STORE_MISMATCH",
            list(self.files)[: len(older)] != older or len(versions) < len(recorded),
        )
        self.short |= bool(self.files.keys() - named) and fault != "passes a policy that no record names"
        for index, receipt in enumerate(receipts[:judged]):
            if index not in self.records and (sets := self.sets_for(index, receipt, lists)) is not None:
                self.check_decision(receipt, arguments, sets)

    def sets_for(self, index, receipt, lists):
        """The sets that may have judged an action, or None if it is judged as in format 1."""
        fault, sets = self.fault, []
        for at, (kind, content) in lists.items():
            if kind == "upgrade":
                is_open = receipt["receipt_id"] in content["open"] and "forgets the" not in str(fault)
                if index < at or is_open or fault == "judges all of an upgraded ledger as format 1":
                    return None
            elif at < index or fault == "uses sets that were recorded later":
                sets.append([self.files[digest] for digest in content["policies"] if digest in self.files])
        return sets[-1:] if fault == "uses only the newest set" else sets

    def check_decision(self, receipt, supplied, sets):
        arguments, is_absent = supplied.get(receipt["receipt_id"]), receipt["receipt_id"] not in supplied
        capability, name = receipt["tool"]["capability"], receipt["policy"]["name"]
        is_held = name in [policy["name"] for one in sets for policy in (*one, IMPLICIT_DENY)]
        lacks_arguments = is_absent and any("when" in policy for one in sets for policy in one)
        is_translated = receipt.get("provenance", {}).get("receipt_id", "observed") != "observed"
        if lacks_arguments or (not is_held and (is_translated or name == IMPLICIT_DENY["name"])):
            self.short = True
            return
        firsts = [
            next((p for p in one if self.decide(p, capability, arguments)), IMPLICIT_DENY) for one in sets
        ]
        if not is_held:
            self.fail("LEVEL_4_POLICY_DOWNGRADE")
        elif self.fault != "evaluates only the named policy of a recorded set":
            self.fail("LEVEL_4_POLICY_DECISION_MISMATCH", name not in [policy["name"] for policy in firsts])
