"""The miniature verifier of format 2, extended to key changes from the specification alone."""

import json
from base64 import b64decode
from itertools import pairwise

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from tests.conformance.faulty.records import RecordVerifier

FAULTS = {
    "takes the new key's word for a change": "KEY-1",
    "takes the old key's word for a change": "KEY-1",
    "reads key changes from records only": "KEY-2",
    "follows one key change only": "KEY-5",
    "follows key changes backward": "KEY-5",
    "takes key records in any order": "KEY-5",
    "lets a retired key sign": "KEY-6",
    "ignores when a key was retired": "KEY-6",
    "holds an upgrade to the retired key": "KEY-6",
    "lets a key hand over twice": "KEY-7",
}


def is_signed(note, key):
    text, _, block = note.partition("\n\n")
    public = Ed25519PublicKey.from_public_bytes(b64decode(key.split("+", 2)[2])[1:])
    for line in block.splitlines():
        try:
            public.verify(b64decode(line.split()[2])[4:], text.encode() + b"\n")
            return True
        except InvalidSignature:
            continue
    return False


class KeyVerifier(RecordVerifier):
    kinds = (*RecordVerifier.kinds, "key")

    def check_seal(self, request, folder, hashes, stored):
        fault = self.fault
        manifest = json.loads((folder / "ledger.json").read_text()) if self.has_records else {}
        files = sorted(folder.glob("records/*.json"), key=lambda file: int(file.stem))
        contents = {int(file.stem): json.loads(file.read_bytes()).get("content", {}) for file in files}
        records = {at: self.changes(one["changes"]) for at, one in contents.items() if "changes" in one}
        if not records and not manifest.get("key_changes"):
            return super().check_seal(request, folder, hashes, stored)
        listed = [] if fault == "reads key changes from records only" else manifest.get("key_changes", [])
        recorded, keys = [change for changes in records.values() for change in changes], list(request["keys"])
        known = set(self.changes(listed) + recorded)
        for _ in range(1 if fault == "follows one key change only" else len(known)):
            keys += [new for old, new, _ in known if old in keys]
            keys += [old for old, new, _ in known if new in keys and fault == "follows key changes backward"]
        has_gap = any(one[1] != other[0] for one, other in pairwise(recorded))
        self.fail("KEY_CHANGE_INVALID", has_gap and fault != "takes key records in any order")
        for key in keys:
            heirs = {new for old, new, _ in known if old == key}
            is_forked = len(heirs) > 1 and not heirs <= set(request["keys"])
            self.fail("KEY_CHANGE_CONFLICT", is_forked and fault != "lets a key hand over twice")
        signer = next((key for key in keys if is_signed((folder / "checkpoint").read_text(), key)), None)
        if signer in [old for old, _, _ in recorded]:
            self.fail("KEY_RETIRED", fault != "lets a retired key sign")
        elif signer and recorded:
            self.fail("KEY_CHANGE_INVALID", signer not in [new for _, new, _ in known])
        self.check_dates(folder, records, known, signer)
        return super().check_seal(request | {"keys": keys}, folder, hashes, stored)

    def check_dates(self, folder, records, known, signer):
        receipts = list(map(json.loads, self.lines(folder / "receipts.jsonl")))
        kinds = [receipt["tool"]["capability"].removeprefix("agentboundary.ledger.") for receipt in receipts]
        if kinds.count("key") > len(records) or self.fault == "ignores when a key was retired":
            return
        for index, receipt in enumerate(receipts):
            key = next((changes[0][0] for at, changes in records.items() if at > index and changes), signer)
            is_exempt = kinds[index] == "upgrade" and self.fault != "holds an upgrade to the retired key"
            for old, _, time in [] if is_exempt else known:
                self.fail("KEY_RETIRED", old == key and self.seconds(receipt["issued_at"], time) > 300)

    def changes(self, notes):
        valid = []
        for note in notes:
            old, new, time = [line.split()[1] for line in str(note).splitlines()[1:4]] or [None] * 3
            if (
                old != new
                and (is_signed(note, old) or self.fault == "takes the new key's word for a change")
                and (is_signed(note, new) or self.fault == "takes the old key's word for a change")
            ):
                valid.append((old, new, time))
            else:
                self.fail("KEY_CHANGE_INVALID")
        return valid
