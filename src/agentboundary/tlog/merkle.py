"""The Merkle tree, inclusion proofs and consistency proofs of RFC 6962, section 2.1."""

from collections.abc import Callable, Iterable, Sequence
from hashlib import sha256
from struct import iter_unpack
from typing import NamedTuple, Self

HASH_BYTES = 32
TILE_HEIGHT = 8
_SLICE = 8192 * HASH_BYTES


def leaf_hash(data: bytes) -> bytes:
    return sha256(b"\0" + data).digest()


class MerkleTree:
    """A growing tree that keeps only the roots of its full subtrees, one for each 1 bit of its size."""

    def __init__(self, peaks: Iterable[bytes] = ()) -> None:
        self.peaks = list(peaks)  # by height; empty where the size has a 0 bit
        self.tile_roots: list[bytes] = []
        """The root of each run of 256 leaves that was completed since this object was made."""

    @property
    def size(self) -> int:
        return sum(1 << height for height, peak in enumerate(self.peaks) if peak)

    @property
    def root(self) -> bytes:
        root = b""
        for peak in filter(None, self.peaks):
            root = sha256(b"\1" + peak + root).digest() if root else peak
        return root or sha256().digest()

    def add(self, leaves: Iterable[bytes]) -> Self:
        return self._add_nodes([sha256(b"\0" + leaf).digest() for leaf in leaves])

    def add_packed(self, leaves: bytes | memoryview) -> Self:
        """Adds leaves of 32 bytes each, given as one run of bytes."""
        for start in range(0, len(leaves), _SLICE):
            part = leaves[start : start + _SLICE]
            self._add_nodes([sha256(b"\0" + leaf).digest() for (leaf,) in iter_unpack("32s", part)])
        return self

    def add_subtrees(self, height: int, roots: bytes) -> Self:
        """Adds full subtrees of that height, given their roots as one run of bytes."""
        if any(self.peaks[:height]):
            raise ValueError(f"a subtree of {1 << height} leaves cannot start at leaf {self.size}")
        self.peaks += [b""] * (height - len(self.peaks))
        return self._add_nodes([root for (root,) in iter_unpack("32s", roots)], height)

    def _add_nodes(self, nodes: list[bytes], height: int = 0) -> Self:
        while nodes:
            if height == TILE_HEIGHT:
                self.tile_roots += nodes
            if height == len(self.peaks):
                self.peaks.append(b"")
            if self.peaks[height]:
                nodes.insert(0, self.peaks[height])
            self.peaks[height] = nodes.pop() if len(nodes) % 2 else b""
            nodes = [sha256(b"\1" + pair).digest() for (pair,) in iter_unpack("64s", b"".join(nodes))]
            height += 1
        return self


class InclusionProof(NamedTuple):
    """A leaf's index in a tree, and the hashes that lead from it to the root."""

    leaf_index: int
    hashes: list[bytes]

    @classmethod
    def build(cls, index: int, size: int, subtree: Callable[[int, int], MerkleTree]) -> Self:
        """Proves that leaf, given a function that returns the tree over a range of the leaves."""
        return cls(index, [subtree(start, end).root for start, end in sibling_ranges(index, size)])

    def holds(self, leaf_data: bytes, size: int, root: bytes) -> bool:
        return is_included(leaf_hash(leaf_data), self.leaf_index, size, self.hashes, root)


class ConsistencyProof(NamedTuple):
    """The size of an earlier tree, and the hashes which show that a later tree only added to it."""

    old_size: int
    hashes: list[bytes]

    @classmethod
    def build(cls, old_size: int, size: int, subtree: Callable[[int, int], MerkleTree]) -> Self:
        """Proves that growth, given a function that returns the tree over a range of the leaves."""
        return cls(old_size, [subtree(start, end).root for start, end in _consistency_ranges(old_size, size)])

    def holds(self, old_root: bytes, size: int, root: bytes) -> bool:
        """Whether the tree of that size and root starts with the old one. Every tree starts with the empty one."""
        old_size = self.old_size
        ranges = _consistency_ranges(old_size, size)
        if not 0 <= old_size <= size or len(ranges) != len(self.hashes):
            return False
        if old_size == 0 and old_root != MerkleTree().root:
            return False
        if not ranges:
            return len(root) == HASH_BYTES if old_size < size else old_root == root
        if any(len(node) != HASH_BYTES for node in (old_root, *self.hashes)):
            return False
        old = new = old_root  # which the proof leaves out when it is a node of the new tree
        for (start, end), node in zip(ranges, self.hashes, strict=True):
            if end == old_size:
                old = new = node
            elif start < old_size:
                old, new = sha256(b"\1" + node + old).digest(), sha256(b"\1" + node + new).digest()
            else:
                new = sha256(b"\1" + new + node).digest()
        return (old, new) == (old_root, root)


def _consistency_ranges(old_size: int, size: int) -> list[tuple[int, int]]:
    """The leaves under each hash of a consistency proof: the old tree's last full subtree, then its siblings."""
    if not 0 < old_size < size:
        return []
    start = old_size & (old_size - 1)
    siblings = [side for side in sibling_ranges(start, size) if not start <= side[0] < old_size]
    return [(start, old_size), *siblings] if start else siblings


def sibling_ranges(index: int, size: int) -> list[tuple[int, int]]:
    """The leaves under each hash of an inclusion proof, from the leaf's own sibling upward."""
    ranges, start, end = [], 0, size
    while end - start > 1:
        split = start + (1 << (end - start - 1).bit_length() - 1)
        if index < split:
            ranges.append((split, end))
            end = split
        else:
            ranges.append((start, split))
            start = split
    return ranges[::-1]


def is_included(leaf: bytes, index: int, size: int, proof: Sequence[bytes], root: bytes) -> bool:
    """Whether the proof leads from that leaf hash, at that place, to the root."""
    siblings = sibling_ranges(index, size)
    if not 0 <= index < size or len(siblings) != len(proof):
        return False
    if any(len(node) != HASH_BYTES for node in (leaf, *proof)):
        return False
    for (start, _), sibling in zip(siblings, proof, strict=True):
        leaf = sha256(b"\1" + (sibling + leaf if start < index else leaf + sibling)).digest()
    return leaf == root
