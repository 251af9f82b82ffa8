"""Which of a ledger's leaves a folder or an export holds as receipts, and what stands in for the others."""

import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from struct import iter_unpack
from typing import Annotated, Any, NamedTuple

import msgspec

from agentboundary._io.files import is_regular
from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary._io.text import strip_bom
from agentboundary.errors import InputError
from agentboundary.ledger.layout import ARCHIVED, RANGE
from agentboundary.ledger.record_file import RecordFile
from agentboundary.receipt.parsing import DECODE_ERRORS
from agentboundary.tlog.merkle import HASH_BYTES, MerkleTree

ALIASES = ".aliases"
ARCHIVED_LEAF_BYTES = HASH_BYTES + 16

_LEAVES_NAME = re.compile(rf"{ARCHIVED}/([0-9]{{12}})-([0-9]{{12}})")
_LEAVES_AT_ONCE = 2**16

_Index = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
_Hash = Annotated[bytes, msgspec.Meta(min_length=HASH_BYTES, max_length=HASH_BYTES)]


class _RangeFile(msgspec.Struct):
    start: _Index
    end: _Index
    before: list[tuple[_Index, _Hash]]
    after: list[tuple[_Index, _Hash]]


class Subtree(NamedTuple):
    """A full subtree that stands in for its receipts. For one leaf, `hash` is the receipt's own hash."""

    start: int
    size: int
    hash: bytes

    def add_to(self, tree: MerkleTree) -> None:
        if self.size == 1:
            tree.add([self.hash])
        else:
            tree.add_subtrees(self.size.bit_length() - 1, self.hash)


class ArchivedLeaves(NamedTuple):
    """The file that keeps the hash and the id of each receipt in one segment."""

    start: int
    end: int
    file: RecordFile

    @staticmethod
    def name_for(start: int, end: int) -> str:
        return f"{start:012}-{end:012}"

    def hashes(self, start: int, end: int) -> Iterator[bytes]:
        """Runs of the receipts' hashes, for as much of that range as is here."""
        for block in self._blocks(start, end):
            yield b"".join([leaf for (leaf,) in iter_unpack("32s16x", block)])

    def ids(self, start: int = 0, end: int = sys.maxsize) -> Iterator[bytes]:
        for block in self._blocks(start, end):
            yield from (receipt_id for (receipt_id,) in iter_unpack("32x16s", block))

    def aliases(self) -> list[bytes]:
        """Further names of 16 bytes by which an import knows some of the receipts."""
        path = self.file.path and self.file.path.with_suffix(ALIASES)
        data = path.read_bytes() if path and is_regular(path) else b""
        return [data[at : at + 16] for at in range(0, len(data), 16)]

    def _blocks(self, start: int, end: int) -> Iterator[bytes]:
        start, end = max(start, self.start), min(end, self.end)
        for first in range(start, end, _LEAVES_AT_ONCE):
            offset, count = (first - self.start) * ARCHIVED_LEAF_BYTES, min(end - first, _LEAVES_AT_ONCE)
            yield b"".join(self.file._replace(size=offset + count * ARCHIVED_LEAF_BYTES).blocks(offset))


class LedgerRange(NamedTuple):
    """Where receipts.jsonl stands in the tree. None of it is to be trusted until it gives the signed root."""

    start: int = 0
    end: int | None = None
    """Set for a part, which has `before` and `after`."""
    before: Sequence[Subtree] = ()
    after: Sequence[Subtree] = ()
    archived: Sequence[ArchivedLeaves] = ()
    """In a folder, the leaves before `start`."""
    problem: str | None = None
    """Why range.json cannot be used."""

    def encode(self) -> bytes:
        assert self.end is not None
        before, after = ([(node.size, node.hash) for node in side] for side in (self.before, self.after))
        return msgspec.json.encode(_RangeFile(self.start, self.end, before, after)) + b"\n"

    @property
    def hash_before(self) -> bytes | None:
        """The hash of the receipt to which the first one here is linked."""
        if self.archived:
            return b"".join(self.archived[-1].hashes(self.start - 1, self.start))
        return self.before[-1].hash if self.before else None


def archived_leaf(receipt: Mapping[str, Any]) -> bytes:
    """What a folder keeps of an archived receipt."""
    return bytes.fromhex(receipt["receipt_hash"] + receipt["receipt_id"].replace("-", ""))


def range_files_in(ledger: Path) -> dict[str, RecordFile]:
    """The files of a folder that `read_range` needs, by their paths within it."""
    names = [RANGE]
    with suppress(FileNotFoundError, NotADirectoryError):
        names += filter(_LEAVES_NAME.fullmatch, (f"{ARCHIVED}/{n}" for n in os.listdir(ledger / ARCHIVED)))
    return {name: RecordFile.at(ledger / name) for name in names if is_regular(ledger / name)}


def read_range(files: Mapping[str, RecordFile], receipts: RecordFile) -> LedgerRange:
    if RANGE in files:
        try:
            return _parse_range(files[RANGE].read(MAX_RECORD_BYTES))
        except (ValueError, *DECODE_ERRORS) as error:
            return LedgerRange(problem=str(error))
    kept: list[ArchivedLeaves] = []
    for name in sorted(files):
        if match := _LEAVES_NAME.fullmatch(name):
            start, end = int(match[1]), int(match[2])
            is_whole = files[name].size == (end - start) * ARCHIVED_LEAF_BYTES > 0
            if is_whole and start == (kept[-1].end if kept else 0):
                kept.append(ArchivedLeaves(start, end, files[name]))
    if not kept or not (prior := _first_link(receipts)):
        return LedgerRange()
    # The files are written before the receipts are removed, so the first line tells how far that got.
    candidates = [LedgerRange(leaves.end, archived=kept[:count]) for count, leaves in enumerate(kept, 1)]
    return next((found for found in candidates if found.hash_before == prior), candidates[-1])


def _first_link(receipts: RecordFile) -> bytes | None:
    """The hash that the first receipt is linked to, None if it has no link, or a mark if it is unreadable."""
    try:
        link = msgspec.json.decode(next(receipts.lines()).data).get("prior_receipt")
        return link and bytes.fromhex(link["receipt_hash"])
    except (StopIteration, InputError, AttributeError, LookupError, TypeError, ValueError, *DECODE_ERRORS):
        return b"unreadable"


def _parse_range(data: bytes) -> LedgerRange:
    stated = msgspec.json.decode(strip_bom(data), type=_RangeFile)
    before, after = _placed(stated.before, 0), _placed(stated.after, stated.end)
    if stated.start > stated.end or sum(node.size for node in before) != stated.start:
        raise ValueError("the hashes before the range do not lead up to its start")
    if before and before[-1].size != 1:
        raise ValueError("it lacks the hash of the receipt before the range")
    return LedgerRange(stated.start, stated.end, before, after)


def _placed(items: list[tuple[int, bytes]], start: int) -> list[Subtree]:
    nodes = []
    for size, node in items:
        if size.bit_count() != 1 or start % size:
            raise ValueError(f"no subtree of {size} leaves starts at {start}")
        nodes.append(Subtree(start, size, node))
        start += size
    return nodes
