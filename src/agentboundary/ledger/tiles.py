"""The cache in `tiles/`: the upper levels of the Merkle tree, and a table from receipt ids to indexes.

It depends on the tree alone, and not on where a line stands in a file, so archiving, erasing and resaving
leave it valid. Nothing here is fsynced by a writer or trusted by a reader: see `ledger_tree`.

`tiles/ids` has 8 bytes for each leaf: 48 bits from the id, and the low 16 of the index. Each full block
of 65,536 is sorted. A database would cost every append a write at a random place.
"""

import mmap
import os
import struct
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple, Self

import msgspec

from agentboundary._io.files import PUBLIC, is_regular, size_of, write_at
from agentboundary._io.locks import LockedFolder
from agentboundary.ledger.layout import RECEIPTS, TILES
from agentboundary.ledger.record_file import RecordFile
from agentboundary.receipt.parsing import DECODE_ERRORS
from agentboundary.tlog.merkle import HASH_BYTES, TILE_HEIGHT, MerkleTree

TILE = 1 << TILE_HEIGHT

_IDS, _LEVELS = "ids", ("1", "2", "3", "4")
_ID_BYTES, _ENTRY_BYTES, _BLOCK = 16, 8, 2**16
_MOST_LINES_FOR_A_WRITER = 2**14


class Leaf(msgspec.Struct, gc=False):
    """All that the tree needs of a receipt."""

    receipt_id: str
    receipt_hash: str


class _Identified(msgspec.Struct, gc=False):
    receipt_id: str


read_leaf = msgspec.json.Decoder(Leaf).decode
_read_identified = msgspec.json.Decoder(_Identified).decode


def read_id(line: bytes) -> str | None:
    """The id on a line of receipts or of arguments, or None if it is damaged."""
    try:
        return _read_identified(line).receipt_id
    except DECODE_ERRORS:
        return None


def packed_ids(ids: Collection[str]) -> bytes:
    """The 16 bytes of each id. Raises ValueError if one is no UUID."""
    if len(packed := bytes.fromhex("".join(ids).replace("-", ""))) != _ID_BYTES * len(ids):
        raise ValueError("not a receipt id")
    return packed


def id_entries(ids: bytes, first_index: int) -> bytearray:
    """The entries of `tiles/ids` for consecutive leaves, unsorted. It works on whole columns, for speed."""
    count, number = len(ids) // _ID_BYTES, int.from_bytes(ids)
    mixed = (number ^ number >> 80).to_bytes(len(ids))  # each id's last 6 bytes now depend on its first 6 too
    entries = bytearray(struct.pack(f">{count}Q", *range(first_index, first_index + count)))
    for column in range(6):
        entries[column::_ENTRY_BYTES] = mixed[10 + column :: _ID_BYTES]
    return entries


class Tiles(NamedTuple):
    ids: bytes | mmap.mmap = b""
    levels: Sequence[bytes | mmap.mmap] = ()
    """The roots of each 256 leaves, of each 256 of those, and so on."""

    @classmethod
    def stored_in(cls, ledger: Path) -> Self:
        return cls(_mapped(ledger / TILES / _IDS), [_mapped(ledger / TILES / name) for name in _LEVELS])

    @classmethod
    def built_from(cls, entries: bytes | bytearray, tile_roots: bytes) -> Self:
        step, levels = _BLOCK * _ENTRY_BYTES, [tile_roots]
        while len(levels) < len(_LEVELS):
            levels.append(_level_above(levels[-1]))
        return cls(b"".join(_sorted(entries[at : at + step]) for at in range(0, len(entries), step)), levels)

    @property
    def size(self) -> int:
        """The number of leaves that both the ids and the hashes reach."""
        hashed = len(self.levels[0]) // HASH_BYTES * TILE if self.levels else 0
        return min(len(self.ids) // _ENTRY_BYTES, hashed)

    def indexes_of(self, receipt_id: str, start: int, end: int) -> Iterator[int]:
        """The indexes in that range at which the id may stand."""
        ids, key = self.ids, bytes(id_entries(packed_ids([receipt_id]), 0)[:6])
        count = len(ids) // _ENTRY_BYTES
        for first in range(start - start % _BLOCK, min(end, count), _BLOCK):
            places = range(first * _ENTRY_BYTES, min(first + _BLOCK, count) * _ENTRY_BYTES, _ENTRY_BYTES)
            if len(places) == _BLOCK:
                at = places.start + _ENTRY_BYTES * bisect_left(places, key, key=lambda at: ids[at : at + 6])
            else:
                at = ids.find(key, places.start, places.stop)
            if at in places and ids[at : at + 6] == key:
                index = first + int.from_bytes(ids[at + 6 : at + _ENTRY_BYTES])
                yield from [index] if start <= index < end else []

    def store_in(self, ledger: Path) -> None:
        """Replaces the stored tiles, unless the folder is another user's, who could then not extend them."""
        with suppress(OSError):
            if self.size and hasattr(os, "geteuid") and ledger.stat().st_uid == os.geteuid():
                with LockedFolder(ledger) as folder, folder.subfolder(TILES) as tiles:
                    for name, data in zip((_IDS, *_LEVELS), (self.ids, *self.levels), strict=True):
                        tiles.replace(name, data[:], PUBLIC)


def extend_tiles(folder: LockedFolder, size: int, end: int, ids: list[str], tile_roots: list[bytes]) -> None:
    """Adds a write that completed those tiles. Before it, the ledger had `size` leaves in `end` bytes.

    The write has taken place, so nothing here may fail it. Tiles that lag far behind are left to the next prover.
    """
    with suppress(OSError, ValueError, *DECODE_ERRORS), folder.subfolder(TILES) as tiles:
        files = [tiles.file(name, os.O_CREAT) for name in (_IDS, *_LEVELS)]
        first, hashed = min(size_of(files[0]) // _ENTRY_BYTES, size), size_of(files[1]) // HASH_BYTES
        unhashed = max(0, size // TILE - hashed)
        start = min(first, hashed * TILE) if unhashed else first
        if size - start > _MOST_LINES_FOR_A_WRITER:
            return
        receipts = RecordFile.of_descriptor(RECEIPTS, folder.file(RECEIPTS))._replace(size=end)
        lines = (data for _, data in receipts.lines_backward() if data.strip())
        earlier = list(map(read_leaf, islice(lines, size - start)))[::-1]
        if len(earlier) < size - start:
            return  # the others were archived
        if unhashed:
            leaves = (bytes.fromhex(leaf.receipt_hash) for leaf in earlier[hashed * TILE - start :])
            tile_roots = MerkleTree().add(leaves).tile_roots + tile_roots
        _extend_ids(files[0], first, [leaf.receipt_id for leaf in earlier[first - start :]] + ids)
        write_at(files[1], b"".join(tile_roots), (size // TILE - unhashed) * HASH_BYTES)
        for below, above in pairwise(files[1:]):
            done = size_of(above) // HASH_BYTES * HASH_BYTES
            if (waiting := size_of(below) - done * TILE) >= TILE * HASH_BYTES:
                write_at(above, _level_above(os.pread(below, waiting, done * TILE)), done)


def _extend_ids(descriptor: int, first: int, ids: list[str]) -> None:
    write_at(descriptor, id_entries(packed_ids(ids), first), first * _ENTRY_BYTES)
    step = _BLOCK * _ENTRY_BYTES
    for block in range(first // _BLOCK, (first + len(ids)) // _BLOCK):
        write_at(descriptor, _sorted(os.pread(descriptor, step, block * step)), block * step)


def _sorted(block: bytes | bytearray) -> bytes | bytearray:
    if len(block) < _BLOCK * _ENTRY_BYTES:
        return block
    return struct.pack(f">{_BLOCK}Q", *sorted(struct.unpack(f">{_BLOCK}Q", block)))


def _level_above(roots: bytes) -> bytes:
    whole = roots[: len(roots) - len(roots) % (TILE * HASH_BYTES)]
    return b"".join(MerkleTree().add_subtrees(0, whole).tile_roots)


def _mapped(path: Path) -> bytes | mmap.mmap:
    with suppress(OSError, ValueError):  # an empty file cannot be mapped
        if is_regular(path):
            with path.open("rb") as file:
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return b""
