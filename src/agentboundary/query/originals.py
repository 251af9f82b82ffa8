"""Reads receipts and arguments from the evidence itself, and checks that they are those that were indexed."""

from bisect import bisect_right
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from hashlib import sha256
from itertools import accumulate
from typing import Any, BinaryIO

from agentboundary.errors import InputError
from agentboundary.query.blocks import Block
from agentboundary.query.database import OFFSET_BITS
from agentboundary.query.extraction import identity_of, link_of, read_arguments
from agentboundary.query.members import receipt_in
from agentboundary.query.rows import LateEnding
from agentboundary.query.sources import EvidenceFile
from agentboundary.receipt.builder import Receipt

LOCATION = "r.place, r.length, replace(CAST(r.identity AS VARCHAR), '-', ''), a.place, a.length"
"""The columns that `Originals.read` takes."""

_MOST_OPEN_FILES = 64


class Originals:
    def __init__(
        self, files: Sequence[EvidenceFile], blocks: list[list[Block]], resources: ExitStack
    ) -> None:
        self.files, self.blocks, self._resources = files, blocks, resources
        self.are_plain = all(one.file.path for one in files)
        self.late: dict[str, LateEnding] = {}
        """By the identity of the receipt."""
        self._starts = [[block.start for block in own] for own in blocks]
        self._lines_before = [list(accumulate((block.lines for block in own), initial=0)) for own in blocks]
        self._open: dict[int, BinaryIO] = {}
        resources.callback(lambda: [stream.close() for stream in self._open.values()])

    def file_and_line(self, place: int, line_in_block: int) -> tuple[str, int]:
        source, start = divmod(place, 2**OFFSET_BITS)
        block = bisect_right(self._starts[source], start) - 1
        return self.files[source].name, self._lines_before[source][block] + line_in_block

    def condition_for(self, file: str, line: int) -> str:
        """The SQL that picks the receipt on that line."""
        for source, one in enumerate(self.files):
            if one.name == file and self.blocks[source] and line > 0:
                before = self._lines_before[source][:-1]
                block = self.blocks[source][number := bisect_right(before, line - 1) - 1]
                within = f"r.start >= {block.start} AND r.start < {block.end}"
                return f"r.source = {source} AND {within} AND r.line = {line - before[number]}"
        return "FALSE"

    def problems(self) -> list[tuple[str, int, str]]:
        return [
            (one.name, before + line, problem)
            for one, blocks, lines in zip(self.files, self.blocks, self._lines_before, strict=True)
            for block, before in zip(blocks, lines, strict=False)
            for line, problem in block.problems
        ]

    def read(
        self, place: int, length: int, identity: str, stored_at: int | None, stored_length: int
    ) -> tuple[Receipt, dict[str, Any] | None]:
        """A receipt, and the members of the line that holds its arguments."""
        line, receipt = self._line(place, length), None
        with suppress(ValueError, RecursionError):
            receipt = receipt_in(line) if identity_of(line) == identity else None
        if not receipt:
            raise self._changed(place)
        if stored_at is None:
            return receipt, None
        with suppress(InputError):
            record, text = read_arguments(self._line(stored_at, stored_length))
            found = link_of(record["receipt_id"], sha256(text).hexdigest())
            if found == link_of(receipt["receipt_id"], receipt["arguments_hash"]):
                return receipt, record
        raise self._changed(stored_at)

    def _line(self, place: int, length: int) -> bytes:
        source, start = divmod(place, 2**OFFSET_BITS)
        if source not in self._open:
            plain = [number for number in self._open if self.files[number].file.path]
            if len(plain) >= _MOST_OPEN_FILES:
                self._open.pop(plain[0]).close()
            self._open[source] = self.files[source].open_seekable(self._resources)
        self._open[source].seek(start)
        return self._open[source].read(length)

    def _changed(self, place: int) -> InputError:
        return InputError(
            f"{self.files[place >> OFFSET_BITS].name}: it changed while it was being read. Try again"
        )
