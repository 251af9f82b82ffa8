"""The ids in a ledger, archived ones included, for a writer that must not add one twice."""

import re
from collections import defaultdict
from itertools import islice

from agentboundary._io.locks import LockedFolder
from agentboundary.ledger.layout import RECEIPTS
from agentboundary.ledger.ranges import range_files_in, read_range
from agentboundary.ledger.record_file import Cursor, RecordFile

# In a canonical line, only the receipt's own id stands right before its target.
_OWN_ID = re.compile(rb'"receipt_id":"([^"]{36})","target":\{')


class KnownIds:
    """A set of receipt ids that takes about 20 bytes an id, where a set of strings would take over 100."""

    def __init__(self) -> None:
        self.position = Cursor()
        self._first_line = b""
        self._buckets: defaultdict[int, bytearray] = defaultdict(bytearray)

    def __contains__(self, receipt_id: str) -> bool:
        packed = _packed(receipt_id)
        return packed in self._buckets[hash(packed) & 0x3FFF]

    def add(self, receipt_id: str) -> None:
        packed = _packed(receipt_id)
        self._buckets[hash(packed) & 0x3FFF] += packed

    def catch_up(self, folder: LockedFolder, most: int | None = None) -> bool:
        """Adds what is new in a ledger, up to `most` lines, and returns whether that was all.

        It starts again if receipts were archived, which moves every line.
        """
        receipts = RecordFile.of_descriptor(RECEIPTS, folder.file(RECEIPTS))
        if (first_line := next((line.data for line in receipts.lines()), b"")) != self._first_line:
            self.position = Cursor()
            self._buckets.clear()
            for leaves in read_range(range_files_in(folder.path), receipts).archived:
                for packed in leaves.ids():
                    self._buckets[hash(packed) & 0x3FFF] += packed
            self._first_line = first_line
        line, lines = None, receipts.lines(self.position)
        for line in islice(lines, most):
            if found := _OWN_ID.search(line.data, line.data.rfind(b'"receipt_id"')):
                self.add(found[1].decode("latin-1"))
        self.position = line.following if line else self.position
        return next(lines, None) is None


def _packed(receipt_id: str) -> bytes:
    try:
        return bytes.fromhex(receipt_id.replace("-", "")).ljust(16)
    except ValueError:
        return b"not a valid UUID"  # the schema refuses such a draft
