"""The ids in a ledger, archived ones included, for a writer that must not add one twice."""

import os
import re
from collections import defaultdict

from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary._io.locks import LockedFolder
from agentboundary.ledger.layout import RECEIPTS
from agentboundary.ledger.ranges import range_files_in, read_range
from agentboundary.ledger.record_file import RecordFile

# In a canonical line, only the receipt's own id stands right before its target.
_OWN_ID = re.compile(rb'"receipt_id":"([^"]{36})","target":\{')
_BLOCK_BYTES = 2**18


class KnownIds:
    """A set of receipt ids that takes about 20 bytes an id, where a set of strings would take over 100."""

    def __init__(self) -> None:
        self.offset = 0
        """How far receipts.jsonl has been read."""
        self._first_line = b""
        self._buckets: defaultdict[int, bytearray] = defaultdict(bytearray)

    def __contains__(self, receipt_id: str) -> bool:
        packed = _packed(receipt_id)
        return packed in self._buckets[hash(packed) & 0x3FFF]

    def add(self, receipt_id: str) -> None:
        packed = _packed(receipt_id)
        self._buckets[hash(packed) & 0x3FFF] += packed

    def catch_up(self, folder: LockedFolder, most_bytes: int | None = None) -> bool:
        """Adds what is new in a ledger, or about so many bytes of it, and returns whether that was all.

        It starts again if receipts were archived or the file was saved anew, which moves the lines.
        """
        receipts = RecordFile.of_descriptor(RECEIPTS, descriptor := folder.file(RECEIPTS))
        first_line = next((line.data for line in receipts.lines()), b"")
        if first_line != self._first_line or (
            self.offset and os.pread(descriptor, 1, self.offset - 1) != b"\n"
        ):
            self.offset = 0
            self._buckets.clear()
            for leaves in read_range(range_files_in(folder.path), receipts).archived:
                for packed in leaves.ids():
                    self._buckets[hash(packed) & 0x3FFF] += packed
            self._first_line = first_line
        end = min(receipts.size, self.offset + (most_bytes or receipts.size))
        with receipts.open() as file:
            file.seek(self.offset)
            while block := file.read(max(0, min(_BLOCK_BYTES, end - self.offset))):
                block += file.readline(MAX_RECORD_BYTES)
                for line in block.split(b"\n"):
                    if found := _OWN_ID.match(line, line.rfind(b'"receipt_id":')):
                        self.add(found[1].decode("latin-1"))
                self.offset += len(block)
        return end == receipts.size


def _packed(receipt_id: str) -> bytes:
    try:
        return bytes.fromhex(receipt_id.replace("-", "")).ljust(16)
    except ValueError:
        return b"not a valid UUID"  # the schema refuses such a draft
