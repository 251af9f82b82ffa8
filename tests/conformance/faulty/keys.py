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
        listed = [] if fault == "reads key changes from records only" else manifest.get("key_changes", [])
        if not listed and not manifest.get("key_changes"):
            return super().check_seal(request, folder, hashes, stored)
        files = sorted(folder.glob("records/*.json"), key=lambda file: int(file.stem))
        notes = [
            note for file in files for note in json.loads(file.read_bytes())["content"].get("changes", [])
        ]
        recorded, keys = self.changes(notes), list(request["keys"])
        known = set(self.changes(listed) + recorded)
        for _ in range(1 if fault == "follows one key change only" else len(known)):
            keys += [new for old, new, _ in known if old in keys]
            keys += [old for old, new, _ in known if new in keys and fault == "follows key changes backward"]
        has_gap = any(one[1] != other[0] for one, other in pairwise(recorded))
        self.fail("KEY_CHANGE_INVALID", has_gap and fault != "takes key records in any order")
        is_forked = len({change[:2] for change in known}) > len({change[0] for change in known})
        self.fail("KEY_CHANGE_CONFLICT", is_forked and fault != "lets a key hand over twice")
        last = json.loads(self.lines(folder / "receipts.jsonl")[-1])["issued_at"]
        for old, new, time in known:
            if not is_signed((folder / "checkpoint").read_text(), old):
                continue
            if (old, new, time) in recorded:
                self.fail("KEY_RETIRED", fault != "lets a retired key sign")
            elif self.seconds(last, time) > 300:
                self.fail("KEY_RETIRED", fault != "ignores when a key was retired")
        return super().check_seal(request | {"keys": keys}, folder, hashes, stored)

    def changes(self, notes):
        valid = []
        for note in notes:
            old, new, time = (line.split()[1] for line in note.splitlines()[1:4])
            if (is_signed(note, old) or self.fault == "takes the new key's word for a change") and (
                is_signed(note, new) or self.fault == "takes the old key's word for a change"
            ):
                valid.append((old, new, time))
            else:
                self.fail("KEY_CHANGE_INVALID")
        return valid
