"""A witness's folder: its key, every checkpoint that it has cosigned, and the key changes that it took."""

import json
import os
from base64 import b64decode
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from agentboundary._io.files import PUBLIC, make_folder
from agentboundary._io.folder import Folder
from agentboundary._io.locks import LockedFolder
from agentboundary._io.text import decode_text
from agentboundary.errors import InputError
from agentboundary.ledger.anchors import WITNESSED, ParsedAnchor, anchor_lines_backward
from agentboundary.ledger.record_file import RecordFile
from agentboundary.text import printable
from agentboundary.tlog.cosignatures import Cosigner, WitnessKey
from agentboundary.tlog.key_changes import MAX_KEY_CHANGES, KeyChange, parse_key_change
from agentboundary.tlog.notes import MAX_NOTE_BYTES, VerifierKey, base64

_PRIVATE_KEY, _PUBLIC_KEY = "witness-key", "witness-key.pub"
_KEY_CHANGES = "key-changes"


class WitnessFolder:
    """The key lives with the checkpoints, since a witness that kept one and lost the others would cosign a fork."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.ledgers = path / WITNESSED

    def load_or_create_key(self, name: str | None) -> Cosigner:
        make_folder(self.path)
        with LockedFolder(self.path) as folder:
            if (stored := folder.read(_PRIVATE_KEY, MAX_NOTE_BYTES)) is None:
                if any(self.files()):
                    raise InputError(f"{self.path / _PRIVATE_KEY} is missing; restore it from a backup")
                seed = os.urandom(32)
                name = name or f"witness/{os.urandom(6).hex()}"
                if not name.isprintable() or " " in name or "+" in name or len(name.encode()) > 255:
                    raise InputError("a witness's name has no space or plus sign, and at most 255 bytes")
                folder.subfolder(WITNESSED)
                stored = json.dumps({"name": name, "private_key": base64(seed)}).encode() + b"\n"
                folder.replace(_PRIVATE_KEY, stored)
            cosigner = self._parse_key(stored)
            if name not in (None, cosigner.key.name):
                raise InputError(
                    f"the witness in {self.path} is already named {printable(cosigner.key.name)}"
                )
            if not self.ledgers.is_dir():
                raise InputError(f"{self.ledgers} is missing, and with it what this witness saw; restore it")
            folder.replace(_PUBLIC_KEY, f"{cosigner.key}\n".encode(), PUBLIC)
        return cosigner

    def files(self) -> Iterator[Path]:
        return self.ledgers.glob("*.jsonl")

    def file_of(self, origin_hash: str) -> Path:
        return self.ledgers / f"{origin_hash}.jsonl"

    def latest(self, file: Path) -> ParsedAnchor | None:
        """The last checkpoint in one ledger's file. A damaged line is an error, never a fresh start."""
        try:
            line = next(anchor_lines_backward(RecordFile.at(file)), None)
            return ParsedAnchor.parse(line) if line else None
        except FileNotFoundError:
            return None
        except InputError as error:
            raise InputError(f"{file}: its last line is damaged: {error}") from None

    def listing(self) -> bytes:
        """The latest cosigned checkpoint of each ledger, as JSON Lines in order of origin."""
        latest = sorted(filter(None, map(self.latest, self.files())), key=lambda each: each.checkpoint.origin)
        return b"".join(each.anchor.encode() for each in latest)

    def changes_from(self, key: VerifierKey) -> list[KeyChange]:
        """The changes that lead on from that key, oldest first."""
        changes: list[KeyChange] = []
        while len(changes) < MAX_KEY_CHANGES and (file := self._file_of_change(key)).exists():
            try:
                changes.append(parse_key_change(decode_text(file.read_bytes(), "replace")))
            except InputError as error:
                raise InputError(f"{file} is damaged: {error}") from None
            key = changes[-1].new
        return changes

    def keep_change(self, change: KeyChange) -> None:
        file = self._file_of_change(change.old)
        make_folder(file.parent)
        with Folder.at(file.parent) as folder:
            folder.replace(file.name, change.note.encode(), PUBLIC)

    def _file_of_change(self, old: VerifierKey) -> Path:
        return self.path / _KEY_CHANGES / sha256(str(old).encode()).hexdigest()

    def _parse_key(self, stored: bytes) -> Cosigner:
        try:
            members = json.loads(stored)
            cosigner = Cosigner(members["name"], b64decode(members["private_key"], validate=True))
            WitnessKey.parse(str(cosigner.key))
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise InputError(f"{self.path / _PRIVATE_KEY} is damaged; restore it from a backup") from None
        return cosigner
