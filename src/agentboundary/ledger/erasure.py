"""Erases arguments wherever a ledger stores them. After a stop at any step, the next run goes on from there.

1. Choose the actions, changing nothing.
2. Append the records, so that nothing is ever missing without one.
3. Under the ledger's lock, erase from the open intents and set-aside/, and start a new journal.
4. Copy arguments.jsonl without what is erased, and put the copy in place as archiving does.
5. Write each segment again that holds any of it.

Steps 3 to 5 carry out every erasure that the ledger has recorded, not only this one.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import msgspec
from msgspec.structs import replace

from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary._io.locks import LockedFolder
from agentboundary._io.storage import Storage
from agentboundary.errors import InputError
from agentboundary.ledger.archiving import UNFINISHED, archive_lock, rewrite_arguments
from agentboundary.ledger.entries import Entry, erased_line, id_on_line
from agentboundary.ledger.erasure_choice import Choice, ErasureIndex, ErasureRequest
from agentboundary.ledger.erasure_records import Erasure, parse_erasure
from agentboundary.ledger.layout import SET_ASIDE
from agentboundary.ledger.ledger_tree import LedgerTree
from agentboundary.ledger.opening import open_ledger
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.records import ARCHIVE, ERASURE, MAX_RECORDS_BYTES, Record, parse_record
from agentboundary.ledger.segments import Segment, chain_of_segments, edit_arguments, open_segment
from agentboundary.ledger.store import LedgerStore
from agentboundary.ledger.writer import Ledger
from agentboundary.text import counted

_IDS_PER_RECORD = 10_000
_RECORD_BYTES_PER_ID = 40
_MAX_REASON = 2000


@dataclass
class Erased:
    """What a run did, or in a dry run would do."""

    actions: int = 0
    """Those that it wrote a record for."""
    earlier: int = 0
    """Those that it chose, and that had a record already."""
    unreached: list[str] = field(default_factory=list)
    """A sentence on each place that may still hold some of the arguments."""


def erase_arguments(
    ledger: Ledger,
    request: ErasureRequest,
    storage: Storage | None,
    withdraw: Callable[[Callable[[str], bool]], None],
    dry_run: Callable[[str], None] | None = None,
) -> Erased:
    """`withdraw` gets a test for erased ids, and clears what waits for approval outside the ledger.

    With `dry_run`, each id that would be erased is passed to that, and nothing is changed.
    """
    if not request.reason.strip() or len(request.reason) > _MAX_REASON:
        raise InputError(f"an erasure needs a reason, of at most {_MAX_REASON:,} characters")
    with archive_lock(ledger.path) as archived, closing(ErasureIndex()) as index:
        # Open actions come first, so that one which ends meanwhile is seen at least once.
        open_actions = ledger.maintain(
            lambda store, _: list(map(store.journal.entry_of, store.journal.intents))
        )
        with open_ledger(ledger.path) as reader:
            segments = _read_records(reader, index)
            choice = Choice(request, index)
            choice.among_open(open_actions)
            choice.among(reader)
            reached, unreached = _choose_in_segments(choice, reader, segments, storage)
            choice.require_known(reader.name)
            result = Erased(index.chosen_count, choice.earlier, unreached)
            _require_room(reader, result.actions)
        if UNFINISHED in os.listdir(archived.fd):
            unreached.append("A stopped run of `archive` may have left a segment that no record names.")
        chosen = index.chosen()
        if dry_run:
            for receipt_id in chosen:
                dry_run(receipt_id)
            return result
        while batch := list(islice(chosen, _IDS_PER_RECORD)):
            erasure = Erasure(batch, request.fields, request.reason, request.by)
            ledger.append_record(ERASURE, msgspec.to_builtins(erasure))
            index.add(erasure)
        if not index.is_empty:
            ledger.maintain(partial(_erase_open_and_set_aside, index))
            withdraw(lambda receipt_id: index.fields_of(receipt_id) is not None)
            rewrite_arguments(ledger, archived, partial(_edit, index))
            if storage:
                unreached += _erase_in_segments(ledger, archived, index, storage, reached)
        return result


def _read_records(reader: LedgerReader, index: ErasureIndex) -> list[Segment]:
    """Indexes the recorded erasures, one file at a time, and returns the recorded segments."""
    tree, archives = LedgerTree(reader), list[Record]()
    for at, file in reader.record_files.items():
        record = parse_record(at, file.read(MAX_RECORD_BYTES))
        if record and record.kind in (ERASURE, ARCHIVE) and tree.prove(at, record.leaf):
            if erasure := parse_erasure(record):
                index.add(erasure)
            else:
                archives.append(record)
    return chain_of_segments(archives)


def _choose_in_segments(
    choice: Choice, reader: LedgerReader, segments: list[Segment], storage: Storage | None
) -> tuple[list[Segment], list[str]]:
    """Returns the segments that may need an edit, and a sentence on each of them that is out of reach."""
    leaves = {one.start: one for one in reader.range.archived}
    reached, unreached = [], []
    for segment in segments:
        # One whose receipts are still in the folder too has no list of ids that counts.
        is_wanted = segment.start not in leaves or choice.is_wanted_among(leaves[segment.start].ids())
        if not is_wanted:
            reached += [segment] if choice.index.has_any(leaves[segment.start].ids()) else []
        elif storage is None:
            unreached.append(f"{segment.file}: this segment was archived. Say where with --archive.")
        else:
            try:
                part = open_segment(storage, segment.file)
            except InputError as error:
                unreached.append(f"{error}.")
                continue
            with part:
                choice.among(part)
            reached.append(segment)
    return reached, unreached


def _require_room(reader: LedgerReader, actions: int) -> None:
    """Keeps the records well under the size past which a ledger could not be read."""
    used = sum(file.size for file in reader.record_files.values())
    if actions and used + actions * _RECORD_BYTES_PER_ID > MAX_RECORDS_BYTES // 2:
        raise InputError(
            f"{reader.name}: erasing {counted(actions, 'more action')} would take its records "
            f"past {MAX_RECORDS_BYTES >> 21} MB, so nothing was erased"
        )


def _edit(index: ErasureIndex, line: bytes) -> bytes:
    fields = index.fields_of(id_on_line(line))
    return line if fields is None else erased_line(line, fields)


def _erase_open_and_set_aside(index: ErasureIndex, store: LedgerStore, folder: LockedFolder) -> None:
    """An erased intent keeps its mark, so that the writer who ends the action leaves the arguments out too."""
    intents = store.journal.intents
    for receipt_id, intent in intents.items():
        if (fields := index.fields_of(receipt_id)) is not None:
            left = Entry(intent.unpack_draft(), intent.arguments, intent.openings).erased(fields)
            intents[receipt_id] = replace(
                intent, arguments=left.arguments, openings=left.openings, secrets=None, erased=fields
            )
    store.compact_journal(folder)
    if (folder.path / SET_ASIDE).is_dir():
        with folder.subfolder(SET_ASIDE) as aside:
            for name in [
                entry.name for entry in os.scandir(aside.fd) if entry.is_file(follow_symlinks=False)
            ]:
                lines = aside.content(name).splitlines(keepends=True)
                if (edited := [_edit(index, line) for line in lines]) != lines:
                    aside.replace(name, b"".join(edited))


def _erase_in_segments(
    ledger: Ledger, archived: LockedFolder, index: ErasureIndex, storage: Storage, segments: list[Segment]
) -> Iterator[str]:
    with open_ledger(ledger.path) as reader:
        for segment in segments:
            try:
                edit_arguments(storage, segment.file, partial(_edit, index), archived.path, reader)
            except InputError as error:
                yield f"{error}."
