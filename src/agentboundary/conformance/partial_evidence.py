"""Cuts a scenario's ledger down to a part, to what is left after archiving, or to a consistency proof."""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any

import msgspec

from agentboundary.errors import InputError
from agentboundary.ledger import layout
from agentboundary.ledger.ledger_tree import LedgerTree
from agentboundary.ledger.parts import part_of
from agentboundary.ledger.proof import make_consistency_proof
from agentboundary.ledger.ranges import ArchivedLeaves, archived_leaf
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.record_file import Cursor, RecordFile
from agentboundary.ledger.records import is_record
from agentboundary.ledger.segments import Segment, segment_name
from agentboundary.receipt.builder import Receipt
from agentboundary.tlog.checkpoint import Checkpoint


def archive_content(origin: str, leaves: Sequence[Receipt]) -> dict[str, Any]:
    """What the record says that archives those first leaves."""
    if not (times := [leaf["issued_at"] for leaf in leaves if not is_record(leaf)]):
        raise InputError("records: an archive needs at least one action")
    name, ids = segment_name(origin, 0, len(leaves)), sha256(b"".join(map(archived_leaf, leaves))).hexdigest()
    return msgspec.structs.asdict(Segment(0, len(leaves), len(times), times[0], times[-1], name, ids))


def kept_lines(files: Mapping[str, bytes], first: int, last: int) -> dict[str, bytes]:
    """The files that change when only those lines, counted from 1, are exported."""
    ledger, lines = reader_of(files), files[layout.RECEIPTS].splitlines(keepends=True)
    if not first <= last <= len(lines):
        raise InputError(f"keep_lines: there are no lines {first} to {last}")
    start, end = (Cursor(count, sum(map(len, lines[:count]))) for count in (first - 1, last))
    part = part_of(ledger, LedgerTree(ledger), start, end)
    cut = {layout.RECEIPTS: part.receipt_file, layout.ARGUMENTS: part.arguments_file}
    return {layout.RANGE: part.range.encode()} | {
        n: b"".join(file.blocks()) for n, file in cut.items() if file
    }


def archived_lines(files: Mapping[str, bytes], count: int) -> dict[str, bytes]:
    """The files that change when the first so many lines leave the folder."""
    leaves = list(reader_of(files).receipts(with_records=True))
    changed = kept_lines(files, count + 1, len(leaves))
    del changed[layout.RANGE]
    name = f"{layout.ARCHIVED}/{ArchivedLeaves.name_for(0, count)}"
    return changed | {name: b"".join(map(archived_leaf, leaves[:count]))}


def growth_proof(files: Mapping[str, bytes], origin: str, old_size: int) -> str:
    """The proof from that size of the ledger as it now is, which may have been rewritten."""
    root, _ = LedgerTree(ledger := reader_of(files)).root_and_consistency(old_size)
    return make_consistency_proof(ledger, Checkpoint(origin, old_size, root))


def reader_of(files: Mapping[str, bytes]) -> LedgerReader:
    return LedgerReader("the ledger", {name: RecordFile.holding(name, data) for name, data in files.items()})
