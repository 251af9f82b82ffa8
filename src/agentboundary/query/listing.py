"""Lists one ledger as it is read, which needs no index."""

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
from agentboundary.query import cache
from agentboundary.query.blocks import Block, cut
from agentboundary.query.database import matcher_of
from agentboundary.query.extraction import arguments_in, is_own_record, link_of, receipt_lines
from agentboundary.query.members import Members, members_in, receipt_in
from agentboundary.query.questions import Match, Question
from agentboundary.query.rows import Row, brief_of, receipt_cells, what_of
from agentboundary.query.sources import ledgers_in, unread_in
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.parsing import DECODE_ERRORS, decode_leniently
from agentboundary.verifier.inputs import Evidence

_BLOCK_BYTES = 2**20


class Listing:
    """It gives what an index gives. `problems` grows as the ledger is read."""

    def __init__(self, ledger: LedgerReader, unread: list[str], question: Question) -> None:
        """Of the question, only `patterns` and `records` count."""
        self.ledgers, self.unread, self._with_records = [ledger], unread, question.records
        self._ledger = ledger
        self._tests = [
            (Row._fields.index(name), matcher_of(*patterns))
            for name, patterns in question.patterns.items()
            if patterns
        ]
        self.problems: list[tuple[str, int, str]] = []
        self.unreadable = 0

    @classmethod
    def of(cls, paths: tuple[str, ...], question: Question, resources: ExitStack) -> "Listing | None":
        """None unless the evidence is one ledger, in which each row follows from its own receipt."""
        resources.callback(cache.sweep)  # as an index does, for what others have erased
        evidence = Evidence(resources, paths, ())
        match ledgers_in(evidence):
            case [ledger] if len(evidence.sources) == 1 and not evidence.arguments:
                if all(record.kind != LATE_OUTCOME for record in ledger.records):
                    return cls(ledger, unread_in(evidence), question)
        return None

    def receipts(self) -> Iterator[Receipt]:
        for _, line in self._lines():
            if not self._tests or self._passes(receipt_cells(members_in(line))):
                receipt = receipt_in(line)
                if receipt["policy"]["name"] != RECORDER or self._is_wanted(line):
                    yield receipt

    def matches(self) -> Iterator[Match]:
        """They do not say why arguments are absent."""
        descriptions, name = _Descriptions(self._ledger), self._ledger.receipt_file.name
        for number, line in self._lines():
            cells = receipt_cells(receipt := members_in(line))
            is_chosen = not self._tests or self._passes(cells)
            if is_chosen and (receipt.policy.name != RECORDER or self._is_wanted(line)):
                yield Match(Row._make((*cells, descriptions.of(receipt, line))), name, number, "")
            else:
                descriptions.take_next(receipt.receipt_id.lower())

    def _passes(self, cells: tuple[str, ...]) -> bool:
        return all(matches(cells[column]) for column, matches in self._tests)

    def _is_wanted(self, line: bytes) -> bool:
        return self._with_records or not is_own_record(line, self._ledger.holds_records)

    def _lines(self) -> Iterator[tuple[int, bytes]]:
        file, before = self._ledger.receipt_file, 0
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
        if taken := self.take_next(receipt_id):
            _, arguments, line = taken
            if resource and not what_of(arguments):
                return resource
            for _, _, record, hashed in arguments_in(0, [line]):
                if sha256(hashed).hexdigest() == receipt.arguments_hash:
                    return what_of(record["arguments"]) or resource or brief_of(record["arguments"])
        elif receipt_id in self._erased or is_own_record(text, True):
            return resource
        what, brief = self._by_link.get(link_of(receipt_id, receipt.arguments_hash), ("", ""))
        return what or resource or brief

    def take_next(self, receipt_id: str) -> tuple[str, Any, bytes] | None:
        """The next line of arguments, if it is that receipt's."""
        if (taken := self._next) and taken[0] == receipt_id:
            self._next = next(self._lines, None)
            return taken
        return None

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
