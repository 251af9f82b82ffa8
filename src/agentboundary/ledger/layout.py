"""The names in a ledger folder, and the file that states its format."""

import json
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from agentboundary.errors import InputError

T = TypeVar("T")

FORMAT = 2

MANIFEST = "ledger.json"
RECEIPTS = "receipts.jsonl"
ARGUMENTS = "arguments.jsonl"
POLICIES = "policies"
RECORDS = "records"
ANCHORS = "anchors"
ANCHORS_FILE = f"{ANCHORS}/anchors.jsonl"
TILES = "tiles"
ARCHIVED = "archived"
RANGE = "range.json"
CHECKPOINT = "checkpoint"
JOURNAL = "journal"
OPEN_ACTIONS = "open-actions.json"
WRITERS = "writers"
SET_ASIDE = "set-aside"
_FIRST_POLICY = f"{POLICIES}/000001-"
_FOLDERS = {ANCHORS, ARCHIVED, POLICIES, RECORDS, TILES}
_TOP_FILES = {MANIFEST, RECEIPTS, ARGUMENTS, CHECKPOINT, JOURNAL, OPEN_ACTIONS}
OWN_FILES = {*_TOP_FILES, RANGE, ANCHORS_FILE}
"""Those with a fixed path."""
OWN_NAMES = {*_TOP_FILES, RANGE, *_FOLDERS, WRITERS, SET_ASIDE}
"""All that a ledger keeps at its top."""

PROOF_HEADER = "c2sp.org/tlog-proof@v1"
CONSISTENCY_HEADER = "agentboundary/consistency-proof@v1"


class Manifest(NamedTuple):
    """What a ledger says of itself. It is not signed, so its key proves nothing about who wrote it."""

    origin: str
    key: str
    format: int = FORMAT
    key_changes: Any = ()
    """The history of the key that signs, unchecked."""

    def members(self) -> dict[str, Any]:
        changes = {"key_changes": self.key_changes} if self.key_changes else {}
        return {"format": self.format, "origin": self.origin, "key": self.key, **changes}

    def encode(self) -> bytes:
        return json.dumps(self.members(), indent=2).encode() + b"\n"


def parse_manifest(data: bytes | None, name: str) -> Manifest | None:
    """The manifest, or None if it is missing or damaged. A format that this release does not know is an error."""
    try:
        members = json.loads(data or b"")
        version, origin, key = members["format"], members.get("origin"), members.get("key")
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    if version not in range(1, FORMAT + 1):
        raise InputError(
            f"{name}: this release reads ledger formats 1 to {FORMAT}, not {version!r:.40}; upgrade it"
        )
    if not (isinstance(origin, str) and isinstance(key, str)):
        return None
    return Manifest(origin, key, int(version), members.get("key_changes", ()))


def is_ledger(names: Collection[str]) -> bool:
    """Whether files at these relative paths make a ledger, in a folder, an archive or a bucket.

    Any two of a ledger's own files do, so that removing one does not hide what the rest is.
    """
    marks = (RECEIPTS in names) + (CHECKPOINT in names) + (MANIFEST in names)
    if marks != 1:
        return marks > 1
    return (RECEIPTS in names and JOURNAL in names) or any(name.startswith(_FIRST_POLICY) for name in names)


def holds_ledger(folder: str | os.PathLike[str]) -> bool:
    """`is_ledger` for a local folder."""
    path = Path(folder)
    names = [name for name in (RECEIPTS, CHECKPOINT, MANIFEST, JOURNAL) if os.path.lexists(path / name)]
    if is_ledger(names) or not names:
        return bool(names)
    return is_ledger(names + [f"{POLICIES}/{file.name}" for file in path.glob(f"{_FIRST_POLICY}*.json")])


def not_a_ledger(path: str | os.PathLike[str], wanted: str = "a ledger") -> InputError:
    """The error for a path that should have been a ledger. It points to one inside, if there is one."""
    try:
        hint = f"Name one of those in it, such as {ledgers_at(Path(path))[0]}"
    except (IndexError, OSError):
        hint = f"Name the folder that holds {MANIFEST} and {RECEIPTS}"
    return InputError(f"{path}: this is not {wanted}. {hint}")


def ledgers_among(files: Mapping[str, T], *, is_export: bool = False) -> dict[str, dict[str, T]]:
    """Groups a flat listing by ledger: for each one's prefix, its own files by relative path.

    An export holds nothing but a ledger, so there receipts.jsonl is enough.
    """
    folders: dict[str, dict[str, T]] = {}
    for path, file in files.items():
        *above, name = path.split("/")
        if above and above[-1] in _FOLDERS and name not in _TOP_FILES:
            name = f"{above.pop()}/{name}"
        folders.setdefault("/".join([*above, ""]), {})[name] = file
    return {
        prefix: own for prefix, own in folders.items() if is_ledger(own) or (is_export and RECEIPTS in own)
    }


def ledgers_at(path: Path) -> list[Path]:
    """That folder if it is a ledger, and otherwise the ledgers directly in it."""
    if not path.is_dir():
        return []
    return [path] if holds_ledger(path) else sorted(filter(holds_ledger, path.iterdir()))
