"""The miniature verifier, extended to logs and to signed ledgers."""

import json
import re
from base64 import b64decode
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import rfc8785
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from tests.conformance.faulty.common import IMPLICIT_DENY
from tests.conformance.faulty.verifier import Verifier

FAULTS = {
    "stops at the first bad line": "LOG-1",
    "skips lines that it cannot parse": "LOG-1",
    "repairs bad UTF-8": "LOG-1",
    "splits lines at U+2028": "LOG-2",
    "trips on a byte order mark": "LOG-2",
    "needs links to point backward": "LOG-3",
    "passes checks that did not run": "LOG-4",
    "passes an empty log": "LOG-5",
    "drops a torn line silently": "LOG-5",
    "calls an unsigned log verified": "LOG-6",
    "reads big literals as doubles": "LOG-7",
    "evaluates only the named policy of an approved set": "LOG-10",
    "passes policies that it could not apply": "LOG-11",
    "lets any receipt claim to be translated": "LOG-9",
    "believes the first line of arguments": "LOG-12",
    "believes the last line of arguments": "LOG-12",
    "skips junk among the arguments": "LOG-12",
    "fails arguments without a receipt": "LOG-12",
    "checks only up to the level asked for": "LOG-13",
    "sorts policy files by name": "LED-4",
    "takes the computed hash for the leaf": "LED-6",
    "leaves junk out of the tree": "LED-6",
    "misses a reused approval": "ERR-6",
    "compares approvals as text": "ERR-6",
    "passes a ledger without its checkpoint": "LED-13",
    "passes some arguments as all": "LED-3",
    "ignores the checkpoint's size": "LED-14",
    "ignores the checkpoint's root": "LED-14",
    "ignores the signature": "LED-13",
    "trusts the key in the ledger": "LED-2",
    "treats no checkpoint as unsigned": "LED-13",
    "verifies an unsigned tail": "LED-15",
    "hashes leaves as hex text": "LED-6",
    "reads only the first signature": "LED-8",
    "calls an unpinned ledger verified": "LED-12",
    "ignores the policies' root": "LED-16",
    "uses unsigned policies": "LED-15",
    "ignores the earlier checkpoint": "LED-17",
    "compares only sizes with the earlier checkpoint": "LED-17",
}


class LogVerifier(Verifier):
    def verify(self, request):
        self.found, self.short = set(), False
        context = {
            "level": request.get("level", 4) if self.fault == "checks only up to the level asked for" else 4,
            "minimum_completeness": request.get("minimum_completeness", 0),
        }
        signed = self.fault == "calls an unsigned log verified"
        if "ledger" in request:
            folder = Path(request["ledger"])
            lines, arguments = self.lines(folder / "receipts.jsonl"), folder / "arguments.jsonl"
            order = (
                str
                if self.fault == "sorts policy files by name"
                else lambda path: int(path.name.split("-")[0])
            )
            stored = [path.read_bytes() for path in sorted(folder.glob("policies/*.json"), key=order)]
            hashes = list(filter(None, map(self.leaf, lines)))
            signed, stored = self.check_seal(request, folder, hashes, stored)
            context["policies"] = list(map(json.loads, stored))
        else:
            lines, arguments = (
                self.lines(Path(request["log"])),
                Path(request.get("arguments", "/nonexistent")),
            )
            if "policies" in request:
                context["policies"] = json.loads(Path(request["policies"]).read_text())["policies"]
                context["is_approved"] = True
        self.check_lines(lines, self.arguments(arguments, lines), context, request.get("level", 0))
        self.short |= not lines and self.fault != "passes an empty log"
        verdict = (
            "failed" if self.found else "incomplete" if self.short else "verified" if signed else "consistent"
        )
        return {"verdict": verdict, "codes": sorted(self.found)}

    def leaf(self, line):
        if not (receipt := self.parsed(line)):
            return None if self.fault == "leaves junk out of the tree" else bytes(32)
        stated = receipt.pop("receipt_hash")
        return bytes.fromhex(
            self.hash(receipt) if self.fault == "takes the computed hash for the leaf" else stated
        )

    def lines(self, path):
        data = path.read_bytes()
        if self.fault != "trips on a byte order mark":
            data = re.sub(b"(?m)^\xef\xbb\xbf", b"", data)
        if self.fault == "splits lines at U+2028":
            data = data.replace("\u2028".encode(), b"\n")
        *lines, last = data.split(b"\n")
        marks = re.sub(rb'"(\\.?|[^"\\])*("|$)', b"", last)
        if last.startswith(b"{") and marks.count(b"{") > marks.count(b"}"):
            self.short |= self.fault != "drops a torn line silently"
            last = b""
        return [line for line in [*lines, last] if line.strip()]

    def parsed(self, line, **options):
        with suppress(ValueError):
            return self.parse(line, **options)
        return None

    def arguments(self, path, receipts):
        def integer(literal):
            if abs(int(literal)) < 2**53:
                return int(literal)
            exact = rfc8785.dumps(float(literal)).decode() == literal
            return float(literal) if exact or self.fault == "reads big literals as doubles" else literal

        found = {}
        for line in self.lines(path) if path.exists() else []:
            if "receipt_id" not in (record := self.parsed(line, parse_int=integer) or {}):
                code = "SCHEMA_INVALID" if record else "INVALID_JSON"
                self.fail(code, self.fault != "skips junk among the arguments")
                continue
            key, arguments = record["receipt_id"].lower(), record["arguments"]
            if self.fault == "believes the last line of arguments":
                found[key] = arguments
            is_rival = self.hash(found.setdefault(key, arguments)) != self.hash(arguments)
            is_rival &= any(key.encode() in receipt.lower() for receipt in receipts)
            self.fail("LEVEL_3_ARGUMENTS_HASH_MISMATCH", is_rival and "believes the" not in str(self.fault))
        return found

    def check_lines(self, lines, arguments, context, asked):
        receipts = [value if isinstance(value := self.parsed(line), dict) else {} for line in lines]
        ids, approvals = [], []
        orphans = arguments.keys() - {receipt.get("receipt_id") for receipt in receipts}
        self.fail("SCHEMA_INVALID", orphans and self.fault == "fails arguments without a receipt")
        for number, (line, receipt) in enumerate(zip(lines, receipts, strict=True)):
            if not receipt and self.fault == "skips lines that it cannot parse":
                continue
            known = receipts[:number] if self.fault == "needs links to point backward" else receipts
            own, self.unchecked = arguments.get(receipt.get("receipt_id")), False
            hashes = {r.get("receipt_id"): r.get("receipt_hash") for r in known if r}
            history = {"arguments": own, "prior_receipt_ids": ids, "prior_receipt_hashes": hashes}
            self.found.update(self.codes(line, context | history))
            if self.fault != "passes checks that did not run":
                self.short |= (asked >= 3 and own is None) or (asked == 4 and self.unchecked)
            if context.get("is_approved") and "policy" in receipt:
                self.check_order(receipt, own, context["policies"])
            if receipt and arguments and self.fault != "passes some arguments as all":
                is_missing = (
                    own is None and receipt.get("provenance", {}).get("arguments_hash") != "synthesized"
                )
                self.short |= is_missing and self.fault != "passes checks that did not run"
            if "approval" in receipt and receipt["execution"]["status"] != "blocked":
                approval = given = receipt["approval"]
                if self.fault != "compares approvals as text":
                    moment = self.seconds(given["approved_at"], "2000-01-01T00:00:00Z")
                    approval = given["approver"]["id"], moment, given.get("context", "")
                if approval in approvals and self.fault != "misses a reused approval":
                    self.found.add("LEVEL_4_APPROVAL_REPLAY")
                approvals.append(approval)
            ids.append(receipt.get("receipt_id", ""))
            if self.found and self.fault == "stops at the first bad line":
                return

    def check_order(self, receipt, arguments, policies):
        capability, named = receipt["tool"]["capability"], receipt["policy"]
        if self.unchecked or (arguments is None and any({"limit", "when"} & p.keys() for p in policies)):
            self.short |= self.fault != "passes policies that it could not apply"
        elif self.fault != "evaluates only the named policy of an approved set":
            first = next((p for p in policies if self.decide(p, capability, arguments)), IMPLICIT_DENY)
            is_known = any(policy["name"] == named["name"] for policy in (*policies, IMPLICIT_DENY))
            self.fail("LEVEL_4_POLICY_DECISION_MISMATCH", is_known and first["name"] != named["name"])

    def check_seal(self, request, folder, hashes, stored):
        """Whether a trusted key signed, and the policies that it signed."""
        fault, keys = self.fault, request["keys"]
        if not (folder / "checkpoint").exists():
            self.fail("CHECKPOINT_MISSING", keys and fault != "treats no checkpoint as unsigned")
            self.short |= fault != "passes a ledger without its checkpoint"
            return False, stored
        text, _, block = (folder / "checkpoint").read_text().partition("\n\n")
        signed = []
        with suppress(ValueError):
            signed = [b64decode(line.split()[2], validate=True) for line in block.splitlines()]
        if not signed or not re.fullmatch(r"(— [^\0- ]+ \S+\n)+", block):
            self.fail("CHECKPOINT_INVALID")
            return False, stored
        signatures = {
            data[:4].hex(): data[4:]
            for data in signed[: 1 if fault == "reads only the first signature" else None]
        }
        if not keys or fault == "trusts the key in the ledger":
            keys = [json.loads((folder / "ledger.json").read_text())["key"]]
        ids = {key_id: key for key in keys for key_id in self.ids_of(key, text.split()[0])}
        if not (key_id := next((key_id for key_id in ids if key_id in signatures), None)):
            self.fail("CHECKPOINT_FOREIGN_KEY")
        else:
            try:
                public = Ed25519PublicKey.from_public_bytes(b64decode(ids[key_id].split("+", 2)[2])[1:])
                public.verify(signatures[key_id], text.encode() + b"\n")
            except InvalidSignature:
                self.fail("CHECKPOINT_INVALID", fault != "ignores the signature")

        size, root, policy_count, policy_root = fields_of(text)
        if fault == "ignores the checkpoint's size":
            size, root = len(hashes), root if len(hashes) == size else tree(hashes)
        leaves = [
            leaf.hex().encode() if fault == "hashes leaves as hex text" else leaf for leaf in hashes[:size]
        ]
        if len(hashes) < size:
            self.fail("LEDGER_TRUNCATED")
        elif tree(leaves) != root:
            self.fail("CHECKPOINT_ROOT_MISMATCH", fault != "ignores the checkpoint's root")
        self.short |= len(hashes) > size and fault != "verifies an unsigned tail"
        if policy_count is not None and tree(stored[:policy_count]) != policy_root:
            self.fail("POLICY_STORE_MISMATCH", fault != "ignores the policies' root")
        if policy_count is not None and fault != "uses unsigned policies":
            self.short |= len(stored) > policy_count
            stored = stored[:policy_count]
        if "since" in request and fault != "ignores the earlier checkpoint":
            self.check_history(Path(request["since"]).read_text(), text, hashes[:size], stored)
        return request["keys"] or fault == "calls an unpinned ledger verified", stored

    def ids_of(self, key, origin):
        return [key.split("+")[1]]

    def check_history(self, earlier, now, hashes, stored):
        size, root, policy_count, policy_root = fields_of(earlier)
        if earlier.split()[0] != now.split()[0]:
            self.fail("LEDGER_REPLACED")
        elif len(hashes) < size:
            self.fail("LEDGER_ROLLED_BACK")
        elif tree(hashes[:size]) != root or policy_root not in (None, tree(stored[:policy_count])):
            self.fail("LEDGER_REWRITTEN", self.fault != "compares only sizes with the earlier checkpoint")

    def fail(self, code, noticed=True):
        self.found |= {code} if noticed else set()


def fields_of(checkpoint):
    _, size, root, *rest = checkpoint.partition("\n\n")[0].split("\n")
    rest = next((line.split() for line in rest if line.startswith("policies ")), None)
    return int(size), b64decode(root), *((int(rest[1]), b64decode(rest[2])) if rest else (None, None))


def tree(leaves):
    if len(leaves) < 2:
        return sha256(b"\0" + leaves[0] if leaves else b"").digest()
    half = 1 << ((len(leaves) - 1).bit_length() - 1)
    return sha256(b"\1" + tree(leaves[:half]) + tree(leaves[half:])).digest()
