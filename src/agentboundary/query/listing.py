"""Lists the whole of one ledger as it is read, which needs no index."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from hashlib import sha256
from typing import Any

from agentboundary._io.pieces import ByteRange
from agentboundary.ledger.erasure_records import wholly_erased
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.record_file import RecordFile
from agentboundary.ledger.records import LATE_OUTCOME
from agentboundary.query.extraction import Block, arguments_in, cut, is_own_record, link_of, receipts_in
from agentboundary.query.questions import Match
from agentboundary.query.rows import Row, brief_of, receipt_cells, what_of
from agentboundary.query.sources import ledgers_in, unread_in
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.parsing import DECODE_ERRORS, decode_leniently
from agentboundary.verifier.inputs import Evidence

_BLOCK_BYTES = 2**18


class Listing:
    """It gives what an index gives for a question without filters. `problems` grows as the ledger is read."""

    def __init__(self, ledger: LedgerReader, unread: list[str], with_records: bool) -> None:
        self.ledger, self.unread, self._with_records = ledger, unread, with_records
        self.problems: list[tuple[str, int, str]] = []
        self.unreadable = 0

    @classmethod
    def of(cls, paths: tuple[str, ...], with_records: bool, resources: ExitStack) -> "Listing | None":
        """None unless the evidence is one ledger, in which each row follows from its own receipt."""
        evidence = Evidence(resources, paths, ())
        match ledgers_in(evidence):
            case [ledger] if len(evidence.sources) == 1 and not evidence.arguments:
                if all(record.kind != LATE_OUTCOME for record in ledger.records):
                    return cls(ledger, unread_in(evidence), with_records)
        return None

    def receipts(self) -> Iterator[Receipt]:
        return (receipt for _, receipt in self._read())

    def matches(self) -> Iterator[Match]:
        """They do not say why arguments are absent."""
        what, name = _Descriptions(self.ledger).of, self.ledger.receipt_file.name
        for line, receipt in self._read():
            yield Match(Row._make((*receipt_cells(receipt), what(receipt))), name, line, "")

    def _read(self) -> Iterator[tuple[int, Receipt]]:
        file, holds_records, before = self.ledger.receipt_file, self.ledger.holds_records, 0
        for lines in _blocks_of(file):
            block = Block(0, 0, "", len(lines) - 1)
            for number, _, _, receipt in receipts_in(block, lines):
                if self._with_records or not is_own_record(receipt, holds_records):
                    yield before + number, receipt
            self.problems = self.problems or [(file.name, before + n, cause) for n, cause in block.problems]
            self.unreadable, before = self.unreadable + block.unreadable, before + block.lines


class _Descriptions:
    """Gives `Row.what` for each receipt in turn. Its arguments are nearly always on their file's next line."""

    def __init__(self, ledger: LedgerReader) -> None:
        self._file, self._erased = ledger.arguments_file, wholly_erased(ledger.records)
        self._lines = self._decoded()
        self._next = next(self._lines, None)

    def of(self, receipt: Receipt) -> str:
        receipt_id, resource = receipt["receipt_id"].lower(), receipt["target"].get("resource_id", "")
        if self._next and self._next[0] == receipt_id:
            (_, arguments, line), self._next = self._next, next(self._lines, None)
            if resource and not what_of(arguments):
                return str(resource)
            for _, _, record, text in arguments_in(0, [line]):
                if sha256(text).hexdigest() == receipt["arguments_hash"]:
                    return what_of(record["arguments"]) or resource or brief_of(record["arguments"])
        elif receipt_id in self._erased or is_own_record(receipt, True):
            return str(resource)
        what, brief = self._by_link.get(link_of(receipt_id, receipt["arguments_hash"]), ("", ""))
        return what or resource or brief

    def _decoded(self) -> Iterator[tuple[str, Any, bytes]]:
        for lines in _blocks_of(self._file):
            for line in lines:
                try:
                    record = decode_leniently(line)
                    yield record["receipt_id"].lower(), record["arguments"], line
                except (*DECODE_ERRORS, TypeError, KeyError, AttributeError):
                    continue

    @cached_property
    def _by_link(self) -> dict[str, tuple[str, str]]:
        return {
            link_of(record["receipt_id"], sha256(text).hexdigest()): (
                what_of(record["arguments"]),
                brief_of(record["arguments"]),
            )
            for lines in _blocks_of(self._file)
            for _, _, record, text in arguments_in(0, lines)
        }


def _blocks_of(file: RecordFile | None) -> Iterator[list[bytes]]:
    for _, content in cut(file, 0, _BLOCK_BYTES) if file else ():
        yield (content.read() if isinstance(content, ByteRange) else content).split(b"\n")
