"""Opens the ledger at a local path: a folder, an exported archive or a proof."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentboundary._io.files import is_regular
from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary._io.locks import shared_lock
from agentboundary._io.streams import file_format
from agentboundary.errors import InputError
from agentboundary.ledger.journal import Journal
from agentboundary.ledger.layout import (
    ANCHORS_FILE,
    ARGUMENTS,
    CHECKPOINT,
    JOURNAL,
    MANIFEST,
    OPEN_ACTIONS,
    RECEIPTS,
    holds_ledger,
    not_a_ledger,
)
from agentboundary.ledger.policy_files import policy_files_in
from agentboundary.ledger.ranges import range_files_in
from agentboundary.ledger.reader import LedgerReader, OpenAction
from agentboundary.ledger.record_file import RecordFile
from agentboundary.ledger.records import record_files_in
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.parsing import DECODE_ERRORS, InvalidJson, parse_json
from agentboundary.tlog.checkpoint import Checkpoint
from agentboundary.tlog.notes import MAX_NOTE_BYTES, Note, normalize_pasted


def open_ledger(path: str | os.PathLike[str], *, with_open_actions: bool = False) -> LedgerReader:
    """Opens the ledger, or raises `InputError` if the path holds none."""
    if reader := try_open_ledger(Path(path), with_open_actions=with_open_actions):
        return reader
    raise not_a_ledger(path, "a ledger, an exported ledger or a proof")


def try_open_ledger(path: Path, *, with_open_actions: bool = False) -> LedgerReader | None:
    """Opens the ledger, or returns None if the path holds something else, such as a bare log."""
    try:
        if path.is_dir():
            return _open_folder(path, with_open_actions) if holds_ledger(path) else None
        with path.open("rb") as file:
            kind = file_format(file.read(64))
        if kind == "zip":
            from agentboundary.ledger.archive import open_archive  # zipfile takes 4 ms to import

            return open_archive(RecordFile.at(path))
        if kind == "proof":
            from agentboundary.ledger.proof import open_proof  # and this, with the tiles, 2 ms

            return open_proof(path)
        return None
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}") from error


def kept_checkpoint(path: Path) -> tuple[bytes, Checkpoint]:
    """Reads a checkpoint that the user kept, alone or in a ledger. Its signatures are not checked."""
    if (path.is_dir() or path.is_file()) and (ledger := try_open_ledger(path)):
        with ledger:
            data = ledger.signed_note or b""
    else:
        try:
            with path.open("rb") as file:
                data = file.read(MAX_NOTE_BYTES + 1)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
    try:
        return data, Checkpoint.parse(Note.parse(normalize_pasted(data)))
    except InputError as error:
        raise InputError(f"{path}: not a checkpoint that --since can use: {error}") from None


def read_receipts(
    path: str | os.PathLike[str], with_arguments: bool = False
) -> Iterator[tuple[Receipt, Any]]:
    """Each receipt, with its arguments if they are asked for and stored, and otherwise None."""

    def read(reader: LedgerReader) -> Iterator[tuple[Receipt, Any]]:
        with reader:
            yield from reader.with_arguments() if with_arguments else ((r, None) for r in reader.receipts())

    return read(open_ledger(path))  # a bad path fails now, not at the first receipt


def _open_folder(path: Path, with_open_actions: bool) -> LedgerReader:
    with shared_lock(path):
        files = policy_files_in(path) | record_files_in(path) | range_files_in(path)
        for name in (RECEIPTS, ARGUMENTS, CHECKPOINT, MANIFEST, OPEN_ACTIONS, ANCHORS_FILE):
            # The anchors file is made under another lock, and can appear between two looks.
            if not os.path.lexists(path / name):
                continue
            if not is_regular(path / name):
                raise InputError(
                    f"{path / name}: this is a link or a special file, and a ledger holds only plain files"
                )
            files[name] = RecordFile.at(path / name)
        # Its mode withholds this file from other users, who can still check the rest.
        if not os.access(path / ARGUMENTS, os.R_OK):
            files.pop(ARGUMENTS, None)
        files |= {name: RecordFile.pinned(path / name) for name in (RECEIPTS, ARGUMENTS) if name in files}
        reader = LedgerReader(str(path), files)
        if reader.arguments_file:
            reader.arguments_file = without_torn_line(reader.arguments_file)
        if with_open_actions and sys.platform != "win32" and is_regular(path / JOURNAL):
            reader.open_actions = None
            with (
                suppress(OSError, *DECODE_ERRORS, ValueError, KeyError, TypeError),
                open(path / JOURNAL, "rb") as file,
            ):
                reader.open_actions = _open_actions(path, file.fileno(), reader.receipt_file.size)
        return reader


def _open_actions(path: Path, descriptor: int, receipts_bytes: int) -> list[OpenAction] | None:
    """The journal's open intents, read without the key that would authenticate them."""
    journal = Journal(secret=None)
    if not journal.catch_up(descriptor):
        return None
    orphans = {intent.receipt_id for intent in journal.orphans(path)}
    is_written = journal.pending and journal.pending.head.receipts_bytes <= receipts_bytes
    closed = set(journal.pending.closes) if journal.pending and is_written else set()
    actions = []
    for receipt_id, intent in journal.intents.items():
        if receipt_id not in closed:
            draft = intent.unpack_draft()
            what = str(draft["tool"]["capability"]), str(draft["issued_at"])
            actions.append(OpenAction(receipt_id, *what, receipt_id in orphans))
    return actions


def without_torn_line(arguments: RecordFile) -> RecordFile:
    """Leaves out a last line that a crash cut short. No receipt rests on it, since arguments go first."""
    start, line = next(arguments.lines_backward(), (0, b"\n"))
    if not line.endswith(b"\n") and len(line) <= MAX_RECORD_BYTES:
        try:
            parse_json(line)
        except InvalidJson:
            return arguments._replace(size=start)
    return arguments
