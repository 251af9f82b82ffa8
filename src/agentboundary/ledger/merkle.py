"""The Merkle tree of RFC 6962, section 2.1."""

from collections.abc import Iterable, Sequence
from hashlib import sha256
from struct import iter_unpack

HASH_BYTES = 32
_SLICE = 8192 * HASH_BYTES


def leaf_hash(data: bytes) -> bytes:
    return sha256(b"\0" + data).digest()


class Tree:
    """A growing tree that keeps one hash for each 1 bit of its size: the roots of its full subtrees."""

    def __init__(self, peaks: Iterable[bytes] = ()) -> None:
        self.peaks = list(peaks)  # by height; empty where the size has a 0 bit

    @property
    def size(self) -> int:
        return sum(1 << height for height, peak in enumerate(self.peaks) if peak)

    @property
    def root(self) -> bytes:
        root = b""
        for peak in filter(None, self.peaks):
            root = sha256(b"\1" + peak + root).digest() if root else peak
        return root or sha256().digest()

    def add(self, leaves: Iterable[bytes]) -> "Tree":
        return self._add_nodes([sha256(b"\0" + leaf).digest() for leaf in leaves])

    def add_packed(self, leaves: bytes | memoryview) -> "Tree":
        """Adds leaves of 32 bytes each."""
        for start in range(0, len(leaves), _SLICE):
            part = leaves[start : start + _SLICE]
            self._add_nodes([sha256(b"\0" + leaf).digest() for (leaf,) in iter_unpack("32s", part)])
        return self

    def _add_nodes(self, nodes: list[bytes]) -> "Tree":
        height = 0
        while nodes:
            if height == len(self.peaks):
                self.peaks.append(b"")
            if self.peaks[height]:
                nodes.insert(0, self.peaks[height])
            self.peaks[height] = nodes.pop() if len(nodes) % 2 else b""
            nodes = [sha256(b"\1" + pair).digest() for (pair,) in iter_unpack("64s", b"".join(nodes))]
            height += 1
        return self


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
