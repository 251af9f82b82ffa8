"""The ids in receipts.jsonl, for a writer that must not add one twice."""

import re
from collections import defaultdict

# In a canonical line, only the receipt's own id stands right before its target.
_OWN_ID = re.compile(rb'"receipt_id":"([^"]{36})","target":\{')


class KnownIds:
    """Takes about 20 bytes an id, where a set of strings would take over 100."""

    def __init__(self) -> None:
        self.bytes_read = 0
        self._buckets: defaultdict[int, bytearray] = defaultdict(bytearray)

    def __contains__(self, receipt_id: str) -> bool:
        packed = _packed(receipt_id)
        return packed in self._buckets[hash(packed) & 0x3FFF]

    def add(self, receipt_id: str) -> None:
        packed = _packed(receipt_id)
        self._buckets[hash(packed) & 0x3FFF] += packed

    def catch_up(self, descriptor: int) -> None:
        with open(descriptor, "rb", closefd=False) as file:
            file.seek(self.bytes_read)
            while lines := file.read(2**20) + file.readline():
                for receipt_id in _OWN_ID.findall(lines):
                    self.add(receipt_id.decode("latin-1"))
                self.bytes_read += len(lines)


def _packed(receipt_id: str) -> bytes:
    try:
        return bytes.fromhex(receipt_id.replace("-", "")).ljust(16)
    except ValueError:
        return b"not a valid UUID"  # the schema refuses such a draft
