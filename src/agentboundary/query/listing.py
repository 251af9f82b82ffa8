"""Lists the whole of one ledger as it is read, which needs no index."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from hashlib import sha256
from itertools import chain
from typing import Any

from agentboundary.ledger.erasure_records import wholly_erased
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.record_file import RecordFile
from agentboundary.ledger.records import LATE_OUTCOME, RECORDER
from agentboundary.query.blocks import Block, cut
from agentboundary.query.extraction import arguments_in, is_own_record, link_of, receipt_lines
from agentboundary.query.members import Members, members_in, receipt_in
from agentboundary.query.questions import Match
from agentboundary.query.rows import Row, brief_of, receipt_cells, what_of
from agentboundary.query.sources import ledgers_in, unread_in
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.parsing import DECODE_ERRORS, decode_leniently
from agentboundary.verifier.inputs import Evidence

_BLOCK_BYTES = 2**20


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
        for _, line in self._lines():
            receipt = receipt_in(line)
            if receipt["policy"]["name"] != RECORDER or self._is_wanted(line):
                yield receipt

    def matches(self) -> Iterator[Match]:
        """They do not say why arguments are absent."""
        what, name = _Descriptions(self.ledger).of, self.ledger.receipt_file.name
        for number, line in self._lines():
            receipt = members_in(line)
            if receipt.policy.name != RECORDER or self._is_wanted(line):
                yield Match(Row._make((*receipt_cells(receipt), what(receipt, line))), name, number, "")

    def _is_wanted(self, line: bytes) -> bool:
        return self._with_records or not is_own_record(line, self.ledger.holds_records)

    def _lines(self) -> Iterator[tuple[int, bytes]]:
        file, before = self.ledger.receipt_file, 0
        for start, content in cut(file, 0, _BLOCK_BYTES):
            for number, _, line in receipt_lines(block := Block(start), block.read(content)):
                yield before + number, line
            self.problems = self.problems or [(file.name, before + n, cause) for n, cause in block.problems]
            self.unreadable, before = self.unreadable + block.unreadable, before + block.lines


class _Descriptions:
    """Gives `Row.what` for each receipt in turn. Its arguments are nearly always on their file's next line."""

    def __init__(self, ledger: LedgerReader) -> None:
        self._file, self._erased = ledger.arguments_file, wholly_erased(ledger.records)
        self._lines = self._decoded()
        self._next = next(self._lines, None)

    def of(self, receipt: Members, text: bytes) -> str:
        receipt_id, resource = receipt.receipt_id.lower(), receipt.target.resource_id or ""
        if self._next and self._next[0] == receipt_id:
            (_, arguments, line), self._next = self._next, next(self._lines, None)
            if resource and not what_of(arguments):
                return resource
            for _, _, record, hashed in arguments_in(0, [line]):
                if sha256(hashed).hexdigest() == receipt.arguments_hash:
                    return what_of(record["arguments"]) or resource or brief_of(record["arguments"])
        elif receipt_id in self._erased or is_own_record(text, True):
            return resource
        what, brief = self._by_link.get(link_of(receipt_id, receipt.arguments_hash), ("", ""))
        return what or resource or brief

    def _decoded(self) -> Iterator[tuple[str, Any, bytes]]:
        for line in _lines_of(self._file):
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
            for _, _, record, text in arguments_in(0, _lines_of(self._file))
        }


def _lines_of(file: RecordFile | None) -> Iterator[bytes]:
    blocks = cut(file, 0, _BLOCK_BYTES) if file else ()
    return chain.from_iterable(Block(start).read(content) for start, content in blocks)
