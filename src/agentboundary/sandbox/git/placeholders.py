"""Writes a pack in which each hidden blob's id leads to a line of text, in place of its content.

Git does not hash what it reads from a pack, so commits and trees keep the host's ids. The formats are those of
gitformat-pack(5), in version 2.
"""

import hashlib
import struct
import zlib
from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path

# The id comes first, so that git takes no two for one file renamed. In a .gitignore, it is a comment.
_TEXT = b"# %s is hidden from the sandbox\n"
_BLOB = 3


def write_pack(stem: Path, ids: Sequence[bytes], object_format: str) -> None:
    """Writes `stem`.pack, and then its index. The ids must be sorted."""
    size = len(_TEXT % ids[0].hex().encode())
    # Each is one stored deflate block, so all have one length and nothing is compressed.
    head = bytes([0x80 | _BLOB << 4 | size & 15, size >> 4]) + struct.pack(
        "<3sHH", b"x\1\1", size, size ^ 0xFFFF
    )
    texts = (_TEXT % name.hex().encode() for name in ids)
    entries = [head + text + zlib.adler32(text).to_bytes(4) for text in texts]
    pack = b"".join([struct.pack(">4sII", b"PACK", 2, len(ids)), *entries])
    checksum = hashlib.new(object_format, pack).digest()
    stem.with_suffix(".pack").write_bytes(pack + checksum)

    fanout = [*(bisect_left(ids, bytes([first])) for first in range(1, 256)), len(ids)]
    offsets = range(12, len(pack), len(entries[0]))
    tables = struct.pack(f">{2 * len(ids)}I", *map(zlib.crc32, entries), *offsets)
    index = b"".join([struct.pack(">4s257I", b"\xfftOc", 2, *fanout), *ids, tables, checksum])
    stem.with_suffix(".idx").write_bytes(index + hashlib.new(object_format, index).digest())
