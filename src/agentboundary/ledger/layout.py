"""The names in a ledger folder, and the file that states its format."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from agentboundary.errors import InputError

FORMAT = 1

MANIFEST = "ledger.json"
RECEIPTS = "receipts.jsonl"
ARGUMENTS = "arguments.jsonl"
POLICIES = "policies"
CHECKPOINT = "checkpoint"
JOURNAL = "journal"
WRITERS = "writers"
SET_ASIDE = "set-aside"

PROOF_HEADER = "c2sp.org/tlog-proof@v1"
MAX_NOTE_BYTES = 256 * 1024


class Manifest(NamedTuple):
    """What a ledger says of itself. It is not signed, so its key proves nothing about who wrote it."""

    origin: str
    key: str

    def encode(self) -> bytes:
        return json.dumps({"format": FORMAT, **self._asdict()}, indent=2).encode() + b"\n"


def parse_manifest(data: bytes | None, name: str) -> Manifest | None:
    """None if it is missing or damaged. A format that this release does not know is an error."""
    try:
        members = json.loads(data or b"")
        version, manifest = members["format"], Manifest(members.get("origin"), members.get("key"))
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    if version != FORMAT:
        raise InputError(
            f"{name}: this release reads ledger format {FORMAT}, not {version!r:.40}; upgrade it"
        )
    return manifest if all(isinstance(member, str) for member in manifest) else None


def is_ledger(path: str | os.PathLike[str]) -> bool:
    """Any two of a ledger's own files make one, so that removing a file does not hide what it is."""
    folder = Path(path)
    marks = sum(os.path.isfile(folder / name) for name in (RECEIPTS, CHECKPOINT, MANIFEST, JOURNAL))
    return marks >= 2 or (marks == 1 and any((folder / POLICIES).glob("000001-*.json")))
