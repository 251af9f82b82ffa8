"""Files of anchors: a ledger's own, and those in which a witness keeps what it cosigned."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import msgspec

from agentboundary._io.files import fsync, make_folder, size_of, write_at
from agentboundary._io.folder import Folder
from agentboundary._io.locks import LockedFolder
from agentboundary.errors import InputError
from agentboundary.ledger.layout import ANCHORS, ANCHORS_FILE
from agentboundary.ledger.record_file import RecordFile
from agentboundary.receipt.parsing import DECODE_ERRORS
from agentboundary.tlog.checkpoint import Checkpoint
from agentboundary.tlog.notes import MAX_NOTE_BYTES, Note

WITNESSED = "ledgers"
"""The folder in a witness's data that has one file of anchors for each ledger."""


class Anchor(msgspec.Struct, frozen=True, omit_defaults=True):
    """A signed checkpoint, and what one service said of it. Nothing in it has been checked."""

    checkpoint: str
    cosignatures: list[str] = []
    timestamp: bytes | None = None
    consistency: list[bytes] | None = None
    """The proof that the evidence's own checkpoint extends this one, where the receipts cannot show that."""
    service: str | None = None
    failure: str | None = None
    time: str | None = None

    @property
    def cosigned_note(self) -> bytes:
        return "".join([self.checkpoint, *(line + "\n" for line in self.cosignatures)]).encode()

    def encode(self) -> bytes:
        return msgspec.json.encode(self) + b"\n"


class ParsedAnchor(NamedTuple):
    """An anchor with its note, which holds the cosignatures too, and with the place where it was found."""

    anchor: Anchor
    note: Note
    checkpoint: Checkpoint
    file: str = ""
    line: int | None = None

    @classmethod
    def of(cls, anchor: Anchor, file: str = "", line: int | None = None) -> Self:
        note = Note.parse(anchor.cosigned_note)
        return cls(anchor, note, Checkpoint.parse(note), file, line)

    @classmethod
    def parse(cls, data: bytes, file: str = "", line: int | None = None) -> Self:
        if len(data) > MAX_NOTE_BYTES:
            raise InputError(f"it is larger than {MAX_NOTE_BYTES:,} bytes")
        try:
            return cls.of(msgspec.json.decode(data, type=Anchor), file, line)
        except DECODE_ERRORS as error:
            raise InputError(str(error)) from None


def anchor_lines(file: RecordFile) -> Iterator[tuple[int, bytes]]:
    """Each line with its number, without a last one that a crash tore."""
    return ((line.number, line.data) for line in file.lines() if not _is_torn(line.data))


def anchor_lines_backward(file: RecordFile) -> Iterator[bytes]:
    """The same lines, last first."""
    return (data for _, data in file.lines_backward() if data.strip() and not _is_torn(data))


def append_anchor(folder: LockedFolder, name: str, anchor: Anchor) -> None:
    """Adds a line durably, in place of any torn one."""
    descriptor = folder.open(name, os.O_RDWR | os.O_CREAT)
    try:
        end, data = size_of(descriptor), anchor.encode()
        start, last = next(RecordFile.of_descriptor(name, descriptor).lines_backward(), (0, b"\n"))
        if _is_torn(last):
            os.ftruncate(descriptor, end := start)
        elif not last.endswith(b"\n"):
            data = b"\n" + data
        write_at(descriptor, data, end)
        fsync(descriptor)
    finally:
        os.close(descriptor)
    os.fsync(folder.fd)


def keep_anchor(ledger: Path, anchor: Anchor) -> None:
    """Adds the anchor to a ledger folder. It locks only anchors/, so that no action waits for it."""
    make_folder(ledger / ANCHORS)
    with Folder.at(ledger) as parent, LockedFolder(ledger / ANCHORS, parent) as folder:
        append_anchor(folder, os.path.basename(ANCHORS_FILE), anchor)


def read_witness_list(path: Path) -> list[ParsedAnchor]:
    """Reads a witness's list of ledgers: a saved answer to GET /ledgers, or the witness's data folder."""
    anchors = []
    try:
        folder = path / WITNESSED if (path / WITNESSED).is_dir() else path
        for name in sorted(folder.glob("*.jsonl")) if path.is_dir() else [path]:
            file = RecordFile.at(name)
            # A saved list that ends in mid-line was cut, and may have lost a ledger.
            lines = (
                anchor_lines(file) if path.is_dir() else ((each.number, each.data) for each in file.lines())
            )
            for number, data in lines:
                try:
                    anchors.append(ParsedAnchor.parse(data, file.name, number))
                except InputError as error:
                    raise InputError(f"{name}:{number}: not a line of a witness's list: {error}") from None
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}") from error
    if not anchors:
        raise InputError(f"{path}: it lists no ledger. Give a witness's data folder, or its saved /ledgers")
    return anchors


def _is_torn(line: bytes) -> bool:
    if line.endswith(b"\n"):
        return False
    with suppress(*DECODE_ERRORS):
        msgspec.json.decode(line)
        return False
    return True
