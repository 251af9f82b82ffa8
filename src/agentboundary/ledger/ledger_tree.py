"""Proofs about an open ledger. They take logarithmic time in a folder with tiles, and one pass otherwise.

Each answer is checked against the checkpoint's root. If the tiles give a wrong one or none, they are rebuilt.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice, pairwise
from typing import TypeVar

from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary.errors import InputError
from agentboundary.ledger.ranges import LedgerRange, Subtree
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.record_file import Cursor, Line, RecordFile
from agentboundary.ledger.tiles import TILE, Tiles, id_entries, packed_ids, read_id, read_leaf
from agentboundary.receipt.parsing import DECODE_ERRORS
from agentboundary.text import counted
from agentboundary.tlog.merkle import HASH_BYTES, TILE_HEIGHT, ConsistencyProof, InclusionProof, MerkleTree

T = TypeVar("T")

_MOST_UNTILED_LEAVES = 16 * TILE
_SCANNED_BYTES = 2**15
_LINES_AT_ONCE = 2**14


class LedgerTree:
    """The Merkle tree that a ledger's checkpoint signs."""

    def __init__(self, ledger: LedgerReader) -> None:
        self._ledger, self._range = ledger, ledger.range
        self._altered = InputError(
            f"{ledger.name} does not match its checkpoint; examine it with `agentboundary verify`"
        )
        if ledger.excerpt or ledger.signed_note is None:
            raise InputError(f"{ledger.name}: a proof needs a whole ledger, with its checkpoint")
        if not ledger.checkpoint or self._range.problem:
            raise self._altered
        self._size, self._root = ledger.checkpoint.size, ledger.checkpoint.root
        self.end = self._size if self._range.end is None else self._range.end
        """The index at which the signed lines of receipts.jsonl end."""
        self._stand_ins = {node.start: node for node in (*self._range.before, *self._range.after)}
        path = ledger.receipt_file.path
        self._folder = path.parent if path and self._range.end is None else None
        self._tiles = Tiles.stored_in(self._folder) if self._folder else Tiles()
        self._subtree, self._tile = cache(self._make_subtree), cache(self._read_tile)
        self._hashes: bytearray | None = None
        """Of every receipt in receipts.jsonl, once that file had to be read through."""

    def consistency(self, old_size: int) -> ConsistencyProof:
        """Proves that the ledger starts with its first so many leaves."""
        return self.root_and_consistency(old_size)[1]

    def root_and_consistency(self, old_size: int) -> tuple[bytes, ConsistencyProof]:
        """Like `consistency`, with the root that the ledger had at that size."""
        if not 0 <= old_size <= self._size:
            raise InputError(f"{self._ledger.name} has {counted(self._size, 'receipt')}, not {old_size:,}")

        def prove() -> tuple[bytes, ConsistencyProof]:
            old_root = self._subtree(0, old_size).root
            proof = ConsistencyProof.build(old_size, self._size, self._subtree)
            _require(proof.holds(old_root, self._size, self._root))
            return old_root, proof

        return self._checked(prove)

    def inclusion(self, index: int) -> InclusionProof:
        """Proves the leaf at that index, which may be an archived one."""

        def prove() -> InclusionProof:
            proof = InclusionProof.build(index, self._size, self._subtree)
            _require(proof.holds(self._leaf(index), self._size, self._root))
            return proof

        return self._checked(prove)

    def prove(self, index: int, leaf: bytes) -> InclusionProof | None:
        """Like `inclusion`, or None unless that is the hash of the signed receipt at that index."""
        proof = self.inclusion(index) if index < self._size else None
        return proof if proof and proof.holds(leaf, self._size, self._root) else None

    def find(self, receipt_id: str) -> Line | None:
        """The signed line in receipts.jsonl that has that id. Only an id that is not there costs a whole pass."""
        wanted, start = receipt_id.lower(), self._range.start

        def among(lines: Iterable[Line]) -> Line | None:
            return next((line for line in lines if read_leaf(line.data).receipt_id.lower() == wanted), None)

        with suppress(ValueError, *DECODE_ERRORS):
            for index in self._tiles.indexes_of(wanted, start, self.end):
                if line := among(self._lines(index, index + 1)):
                    return self._confirmed(line)
            if self._is_tiled and (line := among(self._lines(max(start, self._tiles.size), self.end))):
                return self._confirmed(line)
        line = self._rebuild(wanted)
        return line and self._checked(lambda: self._confirmed(line))

    def archived_index(self, receipt_id: str) -> int | None:
        """The index of the archived receipt with that id. None is certain only after `find` has failed too."""
        with suppress(ValueError):
            for index in self._tiles.indexes_of(receipt_id, 0, self._range.start):
                wanted = packed_ids([receipt_id])
                if any(wanted in leaves.ids(index, index + 1) for leaves in self._range.archived):
                    return index
        return None

    def arguments_near(self, index: int) -> Cursor:
        """A place in arguments.jsonl shortly before that receipt's line, if the file is in the writer's order."""
        file = self._ledger.arguments_file
        return Cursor(0, self._seek(file, index).offset) if file else Cursor()

    def range_of(self, start: int, end: int, cuts: Iterable[int]) -> LedgerRange:
        """The subtrees that stand in for all but that range. None of them straddles one of the cuts."""
        stops = {0, max(start - 1, 0), start, end, self._size, *(cut for cut in cuts if cut <= self._size)}

        def cover() -> LedgerRange:
            tree, nodes = MerkleTree(), []
            for first, last in pairwise(sorted(stops)):
                while first < last:
                    size = 1 << (last - first).bit_length() - 1
                    size = min(size, first & -first or size)
                    node = self._leaf(first) if size == 1 else self._subtree(first, first + size).root
                    nodes.append(Subtree(first, size, node))
                    nodes[-1].add_to(tree)
                    first += size
            _require(tree.root == self._root)
            before = [node for node in nodes if node.start < start]
            return LedgerRange(start, end, before, [node for node in nodes if node.start >= end])

        return self._checked(cover)

    @property
    def _is_tiled(self) -> bool:
        """Whether so few leaves follow the tiles that reading them is quicker than rebuilding."""
        return self._size - self._tiles.size <= min(_MOST_UNTILED_LEAVES, TILE + self._tiles.size)

    def _checked(self, work: Callable[[], T]) -> T:
        if self._hashes is None and self._is_tiled:
            with suppress(ValueError, *DECODE_ERRORS):
                return work()
        self._rebuild()
        try:
            return work()
        except ValueError as error:
            raise error if isinstance(error, InputError) else self._altered from None

    def _confirmed(self, line: Line) -> Line:
        """Checks that the line is the leaf at its index, which tiles with a wrong id could misstate."""
        proof = InclusionProof.build(line.index, self._size, self._subtree)
        _require(proof.holds(bytes.fromhex(read_leaf(line.data).receipt_hash), self._size, self._root))
        return line

    def _rebuild(self, wanted_id: str | None = None) -> Line | None:
        """Reads every leaf, makes the tiles and stores them if they are right. Returns the line with that id."""
        if self._hashes is not None and wanted_id is None:
            return None
        tree, ids, hashes, found = MerkleTree(), bytearray(), bytearray(), None
        for archived in self._range.archived:
            ids += id_entries(b"".join(archived.ids()), archived.start)
            for run in archived.hashes(archived.start, archived.end):
                tree.add_packed(run)
        lines = islice(self._ledger.lines(), max(0, self.end - self._range.start))
        try:
            while batch := list(islice(lines, _LINES_AT_ONCE)):
                leaves = [read_leaf(line.data) for line in batch]
                names = [leaf.receipt_id.lower() for leaf in leaves]
                found = found or (batch[names.index(wanted_id)] if wanted_id in names else None)
                ids += id_entries(packed_ids(names), batch[0].index)
                hashes += bytes.fromhex("".join([leaf.receipt_hash for leaf in leaves]))
        except (ValueError, *DECODE_ERRORS):
            raise self._altered from None
        if len(hashes) != (self.end - self._range.start) * HASH_BYTES:
            raise self._altered
        self._hashes = hashes
        self._subtree.cache_clear()
        if self._range.end is None:
            if tree.add_packed(memoryview(hashes)).root != self._root:
                raise self._altered
            self._tiles = Tiles.built_from(ids, b"".join(tree.tile_roots))
            if self._folder:
                self._tiles.store_in(self._folder)
        return found

    def _make_subtree(self, start: int, end: int) -> MerkleTree:
        """The tree over a range that starts where a node of the ledger's tree does."""
        tree = MerkleTree()
        while (at := start + tree.size) < end:
            if node := self._stand_ins.get(at):
                if at + node.size > end:
                    break
                node.add_to(tree)
            elif not self._range.before or self._range.start <= at < self.end:
                self._add_known(tree, at, min(end, self.end))
            if at == start + tree.size:
                break
        if start + tree.size != end:
            if self._stand_ins:
                raise InputError(f"{self._ledger.name} is part of a ledger, and lacks hashes that this needs")
            raise ValueError
        return tree

    def _add_known(self, tree: MerkleTree, start: int, end: int) -> None:
        """Adds a run of the largest nodes that are stored for that range, or else its leaves."""
        for level, stored in reversed(list(enumerate(self._tiles.levels, 1))):
            first, rest = divmod(start, TILE**level)
            if not rest and (roots := stored[first * HASH_BYTES : end // TILE**level * HASH_BYTES]):
                _require(len(roots) % HASH_BYTES == 0)
                tree.add_subtrees(level * TILE_HEIGHT, roots)
                return
        if start < end:
            tree.add_packed(self._leaves(start, end))

    def _leaf(self, index: int) -> bytes:
        node = self._stand_ins.get(index)
        return node.hash if node and node.size == 1 else self._leaves(index, index + 1)

    def _leaves(self, start: int, end: int) -> bytes:
        first = self._range.start
        archived = b"".join(run for leaves in self._range.archived for run in leaves.hashes(start, end))
        if (start := max(start, first)) >= end:
            return archived
        if self._hashes is not None:
            return archived + self._hashes[(start - first) * HASH_BYTES : (end - first) * HASH_BYTES]
        tiles = b"".join(map(self._tile, range(start // TILE, (end - 1) // TILE + 1)))
        skipped = start - max(start - start % TILE, first)
        return archived + tiles[skipped * HASH_BYTES : (skipped + end - start) * HASH_BYTES]

    def _read_tile(self, number: int) -> bytes:
        lines = self._lines(max(number * TILE, self._range.start), min((number + 1) * TILE, self.end))
        return bytes.fromhex("".join([read_leaf(line.data).receipt_hash for line in lines]))

    def _lines(self, start: int, end: int) -> Iterator[Line]:
        file = self._ledger.receipt_file
        near = self._seek(file, start)
        return islice(file.lines(near), start - near.records_before, max(start, end) - near.records_before)

    def _seek(self, file: RecordFile, index: int) -> Cursor:
        """Bisects a file whose lines are in the order of the leaves, by looking up the id on a line."""
        near, limit, above = Cursor(self._range.start, 0), file.size, self._size
        if not (file.path and self._tiles.ids):
            return near
        with file.open() as stream:
            while limit - near.offset > _SCANNED_BYTES:
                middle = stream.seek((near.offset + limit) // 2)
                stream.readline(MAX_RECORD_BYTES)
                offset, found = stream.tell(), None
                data = stream.readline(MAX_RECORD_BYTES).strip() or stream.readline(MAX_RECORD_BYTES)
                with suppress(ValueError):
                    found = next(
                        self._tiles.indexes_of(read_id(data) or "", near.records_before, above), None
                    )
                if found is not None and found <= index:
                    near = Cursor(found, offset)
                else:
                    limit, above = middle, found or above
        return near


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError
