"""Moves a ledger's oldest receipts into segments. After a stop at any step, the next run goes on from there.

1. Note in archived/unfinished where this run starts.
2. For each segment: store it, read it back, list its leaves in archived/, and append its record.
3. Copy receipts.jsonl and arguments.jsonl without the lines that are read back from the segments.
4. Under the ledger's lock, add what was written meanwhile, and put the copies in place.

Only step 4 and the records keep other writers waiting.
"""

import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec.structs import replace

from agentboundary._io.files import PRIVATE, PUBLIC, fsync, make_folder
from agentboundary._io.locks import LockedFolder
from agentboundary._io.storage import Storage
from agentboundary.errors import InputError
from agentboundary.ledger.errors import LedgerAltered
from agentboundary.ledger.layout import ARCHIVED, ARGUMENTS, RECEIPTS
from agentboundary.ledger.ledger_tree import LedgerTree
from agentboundary.ledger.opening import open_ledger
from agentboundary.ledger.parts import has_arguments_in_order, part_of, with_argument_ends
from agentboundary.ledger.ranges import ALIASES, ArchivedLeaves, archived_leaf
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.record_file import Cursor, RecordFile
from agentboundary.ledger.records import ARCHIVE, is_record
from agentboundary.ledger.segments import (
    Segment,
    lines_of,
    open_segment,
    recorded_segments,
    segment_name,
    store_segment,
)
from agentboundary.ledger.store import LedgerStore
from agentboundary.ledger.writer import Ledger
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.hashes import compute_receipt_hash
from agentboundary.receipt.times import instant

SEGMENT_RECEIPTS = 250_000

UNFINISHED = "unfinished"

Alias = Callable[[Receipt], bytes | None]
"""Gives 16 further bytes by which an import must know an archived receipt, if its id is not enough."""


@dataclass
class _Run:
    """The receipts that go into one segment."""

    first: Cursor
    following: Cursor
    arguments: range
    """Their offsets in arguments.jsonl, if that is in the order of the receipts."""
    leaves: bytearray = field(default_factory=bytearray)
    aliases: bytearray = field(default_factory=bytearray)
    times: list[tuple[int, str]] = field(default_factory=list)


@contextmanager
def archive_lock(ledger: Path) -> Iterator[LockedFolder]:
    """Keeps out others who move or erase arguments, and clears the temporary files that a stopped one left."""
    if (ledger / ARCHIVED).is_symlink():
        raise InputError(
            f"{ledger / ARCHIVED}: this is a link, and a ledger holds only plain files and folders"
        )
    make_folder(ledger / ARCHIVED)
    with LockedFolder(ledger / ARCHIVED) as archived:
        for name in os.listdir(archived.fd):
            if name.startswith("."):
                archived.remove(name)
        yield archived


def archive_receipts(
    ledger: Ledger, before: int, storage: Storage, most: int = SEGMENT_RECEIPTS, alias: Alias = lambda _: None
) -> list[Segment]:
    """Archives the receipts up to the first that is not dated before that instant. Returns their segments."""
    if storage.path and storage.path.resolve().is_relative_to(ledger.path.resolve()):
        raise InputError(f"{storage.url} is inside the ledger; name a folder outside it")
    with archive_lock(ledger.path) as archived:
        moved = _finish(ledger, archived, storage)
        with open_ledger(ledger.path) as reader:
            reader.anchors_file = None  # they stay in the folder, and each segment would repeat them all
            tree, start = LedgerTree(reader), reader.range.start
            for name in os.listdir(archived.fd):
                if name[:12].isdecimal() and int(name[:12]) >= start:  # listed, and never recorded
                    archived.remove(name)
            is_in_order = False
            for run in _runs(reader, tree.end, before, most, alias):
                if run.first.records_before == start:
                    archived.replace(UNFINISHED, b"%d\n" % start, PUBLIC)
                    is_in_order = has_arguments_in_order(reader)
                part = part_of(reader, tree, run.first, run.following, run.arguments if is_in_order else None)
                store_segment(storage, part, archived.path)
                ledger.append_record(ARCHIVE, msgspec.to_builtins(_list_leaves(reader, archived, run)))
        return moved + _finish(ledger, archived, storage)


def _runs(reader: LedgerReader, end: int, before: int, most: int, alias: Alias) -> Iterator[_Run]:
    first = Cursor(reader.range.start)
    run, records = _Run(first, first, range(0)), bytearray()
    for line, arguments_end in islice(with_argument_ends(reader), end - reader.range.start):
        receipt = reader.parse(line.data, line.number)
        if not receipt or not _has_right_hash(receipt, line.data):
            raise LedgerAltered(
                f"{reader.receipt_file.name}:{line.number}: this receipt was edited, so it is not archived. "
                "Examine the ledger with `agentboundary verify`"
            )
        leaf = archived_leaf(receipt)
        if is_record(receipt):  # it goes with the next action, since imports are older than the records
            records += leaf
            continue
        if (time := instant(receipt["issued_at"])) >= before:
            break
        run.following, run.arguments = line.following, range(run.arguments.start, arguments_end)
        run.leaves += records + leaf
        run.aliases += alias(receipt) or b""
        run.times.append((time, receipt["issued_at"]))
        records.clear()
        if len(run.times) == most:
            yield run
            run = _Run(run.following, run.following, range(arguments_end, arguments_end))
    if run.times:
        yield run


def _has_right_hash(receipt: Receipt, line: bytes) -> bool:
    """A line as the writer made it is the hashed text and one more member, and need not be encoded again."""
    stated: str = receipt["receipt_hash"]
    body = line.rstrip().replace(b'"receipt_hash":"%b",' % stated.encode(), b"", 1)
    return sha256(body).hexdigest() == stated or compute_receipt_hash(receipt) == stated


def _list_leaves(reader: LedgerReader, archived: LockedFolder, run: _Run) -> Segment:
    assert reader.checkpoint
    start, end = run.first.records_before, run.following.records_before
    archived.replace(name := ArchivedLeaves.name_for(start, end), run.leaves, PUBLIC)
    if run.aliases:
        archived.replace(name + ALIASES, run.aliases, PUBLIC)
    (_, earliest), (_, latest) = min(run.times), max(run.times)
    file = segment_name(reader.checkpoint.origin, start, end)
    return Segment(start, end, len(run.times), earliest, latest, file, sha256(run.leaves).hexdigest())


def _finish(ledger: Ledger, archived: LockedFolder, storage: Storage) -> list[Segment]:
    """Removes from the folder whatever recorded segments hold too, and returns those segments."""
    with open_ledger(ledger.path) as reader:
        start, noted = reader.range.start, (archived.read(UNFINISHED, 32) or b"").strip()
        first = min(start, int(noted)) if noted.isdigit() else start
        segments = [segment for segment in recorded_segments(reader) if segment.start >= first]
    if segments:
        parts = [open_segment(storage, segment.file) for segment in segments]
        files = ledger.maintain(_settled_files)
        receipts = (
            line for part in parts if part.range.start >= start for line in lines_of(part.receipt_file)
        )
        arguments = (line for part in parts for line in lines_of(part.arguments_file))
        with _copy(archived, RECEIPTS) as receipts_copy, _copy(archived, ARGUMENTS) as arguments_copy:
            if _copy_without(files[RECEIPTS], receipts, receipts_copy) != segments[-1].end - start:
                raise InputError(
                    f"{storage.url}: the segments there do not match the ledger, so it is left whole"
                )
            _copy_without(files[ARGUMENTS], arguments, arguments_copy)
            copies = {RECEIPTS: receipts_copy, ARGUMENTS: arguments_copy}
            ledger.maintain(partial(_put_in_place, archived, files, copies))
    with suppress(FileNotFoundError):
        os.unlink(UNFINISHED, dir_fd=archived.fd)
    return segments


def rewrite_arguments(ledger: Ledger, archived: LockedFolder, edit: Callable[[bytes], bytes]) -> None:
    """Replaces each line of arguments.jsonl by what `edit` returns. Lines written meanwhile are kept as they are."""
    files = ledger.maintain(_settled_files)
    with _copy(archived, ARGUMENTS) as copy:
        edited = filter(None, (edit(line.data) for line in files[ARGUMENTS].lines()))
        copy.writelines(line if line.endswith(b"\n") else line + b"\n" for line in edited)
        copy.flush()
        fsync(copy.fileno())
        ledger.maintain(partial(_put_in_place, archived, files, {ARGUMENTS: copy}))


def _settled_files(store: LedgerStore, folder: LockedFolder) -> dict[str, RecordFile]:
    """The two files after recovery, when no write that is undone later can be in them."""
    store.restore_arguments(folder)
    return {name: RecordFile.pinned(folder.path / name) for name in (RECEIPTS, ARGUMENTS)}


@contextmanager
def _copy(archived: LockedFolder, name: str) -> Iterator[BinaryIO]:
    try:
        with open(f".{name}", "xb", opener=partial(os.open, mode=PRIVATE, dir_fd=archived.fd)) as file:
            yield file
    finally:
        with suppress(FileNotFoundError):
            os.unlink(f".{name}", dir_fd=archived.fd)


def _copy_without(file: RecordFile, archived_lines: Iterable[bytes], target: BinaryIO) -> int:
    """Copies the file without those lines, which come in its order. Returns how many it left out."""
    archived, dropped, offset = iter(archived_lines), 0, 0
    wanted = next(archived, None)
    for line in file.lines():
        if wanted is None:
            break
        offset = line.end
        if line.data.strip() == wanted:
            wanted, dropped = next(archived, None), dropped + 1
        else:
            target.write(line.data)
    target.writelines(file.blocks(offset))
    target.flush()
    fsync(target.fileno())
    return dropped


def _put_in_place(
    archived: LockedFolder,
    files: dict[str, RecordFile],
    copies: dict[str, BinaryIO],
    store: LedgerStore,
    folder: LockedFolder,
) -> None:
    """Swaps the files. After a stop here, `recover` reads the ledger through and makes a new journal.

    Receipts go first, since arguments without a receipt are harmless.
    """
    store.compact_journal(folder)  # it holds offsets of arguments
    for name, target in copies.items():
        with files[name].open() as source:
            source.seek(files[name].size)
            shutil.copyfileobj(source, target)
            status = os.fstat(source.fileno())
        target.flush()
        with suppress(PermissionError):
            os.fchown(target.fileno(), status.st_uid, status.st_gid)
        os.fchmod(target.fileno(), stat.S_IMODE(status.st_mode))
        os.fsync(target.fileno())
    for name in copies:
        os.replace(f".{name}", name, src_dir_fd=archived.fd, dst_dir_fd=folder.fd)
        os.fsync(folder.fd)
    journal = store.journal
    sizes = {"arguments_bytes": copies[ARGUMENTS].tell()}
    sizes |= {"receipts_bytes": copies[RECEIPTS].tell()} if RECEIPTS in copies else {}
    journal.restart(folder, replace(journal.head, **sizes), journal.checkpoint)
