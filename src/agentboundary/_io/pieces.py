"""Cuts a stream of JSON records into pieces that separate workers can read."""

import io
from collections.abc import Callable, Iterator, Sequence
from typing import BinaryIO, NamedTuple

from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary._io.splitter import (
    TOO_LONG,
    TORN,
    Record,
    RecordRun,
    holds_documents,
    is_torn,
    split_runs,
    starts_with_object,
)
from agentboundary._io.streams import Source, open_json
from agentboundary._io.text import strip_line_boms
from agentboundary.errors import InputError

PIECE_BYTES = 4 * 2**20
_BATCH_BYTES = 2**16
_RECORD_OVERHEAD_BYTES = 128


class ByteRange(NamedTuple):
    """A range of whole lines that the worker reads from the file itself."""

    opener: Callable[[], BinaryIO]
    start: int
    end: int

    def read(self) -> bytes:
        with self.opener() as file:
            file.seek(self.start)
            data = file.read(self.end - self.start)
        if len(data) != self.end - self.start:
            raise InputError(f"{getattr(file, 'name', 'a file')}: it shrank while it was being read")
        return data


class WholeFile(NamedTuple):
    """A file that one worker reads from start to end."""

    name: str
    opener: Callable[[], BinaryIO]
    lines_only: bool = False


class Piece(NamedTuple):
    """A run of records, or the place from which to read them."""

    content: bytes | ByteRange | WholeFile | RecordRun
    """Lines, or documents with their line numbers."""
    size: int
    ends_in: str | None = None
    """Why the last of the lines cannot be read."""

    def read(self, lines_before: int = 0) -> Iterator[tuple[Sequence[int], list[Record]]]:
        """Yields batches of line numbers and records. The numbers are a range if each line is a record."""
        content = self.content
        if isinstance(content, RecordRun):
            yield content
        elif isinstance(content, WholeFile):
            with content.opener() as file:
                for piece in read_pieces(content.name, file, self.size, lines_only=content.lines_only):
                    for lines, records in piece.read(lines_before):
                        yield lines, records
                        lines_before += len(lines)
        else:
            for records in self._lines(
                strip_line_boms(content if isinstance(content, bytes) else content.read())
            ):
                yield range(lines_before + 1, lines_before + len(records) + 1), records
                lines_before += len(records)

    def _lines(self, data: bytes) -> Iterator[list[Record]]:
        """Batches that are small enough to stay in the processor's cache."""
        stream, end = io.BytesIO(data), data.rfind(b"\n") + 1
        unfinished = _within_limit(data[end:])
        last = self.ends_in or (TORN if isinstance(unfinished, bytes) and is_torn(unfinished) else unfinished)
        while stream.tell() < end:
            records: list[Record] = [*stream.readlines(_BATCH_BYTES)]
            records[-1] = _within_limit(records[-1])  # a long line ends its batch
            yield records if stream.tell() <= end else records[:-1]
        if last:
            yield [last]


def read_pieces(
    name: str,
    stream: BinaryIO,
    size: int | None = None,
    opener: Callable[[], BinaryIO] | None = None,
    lines_only: bool = False,
) -> Iterator[Piece]:
    """Returns the pieces of a stream, in order.

    With `opener`, the stream is a regular file of `size` bytes, and its lines are left for workers to read.
    """
    source = open_json(name, stream, size, lines_only)
    if not lines_only and holds_documents(source.peek()):
        return _document_pieces(source)
    if opener and size is not None and not source.is_packed:
        return _range_pieces(stream, size, opener)
    return _line_pieces(source)


def _line_pieces(source: Source) -> Iterator[Piece]:
    while data := source.read(PIECE_BYTES):
        tail = _rest_of_line(source.readline)
        data += tail or b""
        torn = not source.peek() and source.is_cut and not starts_with_object(data[data.rfind(b"\n") + 1 :])
        yield Piece(data, len(data), TOO_LONG if tail is None else TORN if torn else None)
        if torn:
            return
    if source.is_cut:
        yield Piece(b"", 0, TORN)


def _range_pieces(stream: BinaryIO, size: int, opener: Callable[[], BinaryIO]) -> Iterator[Piece]:
    start = 0
    while start < size:
        end = stream.seek(min(start + PIECE_BYTES, size))
        tail = _rest_of_line(lambda limit: stream.readline(max(0, min(limit, size - stream.tell()))))
        end += len(tail or b"")
        yield Piece(ByteRange(opener, start, end), end - start, TOO_LONG if tail is None else None)
        start = stream.tell()


def _within_limit(line: Record) -> Record:
    """`_rest_of_line` does not count the part of a line that lies before the cut."""
    return line if len(line) <= MAX_RECORD_BYTES else TOO_LONG


def _rest_of_line(readline: Callable[[int], bytes]) -> bytes | None:
    """Reads to the end of the line. If that is over the limit, it skips the line and returns None."""
    tail = readline(MAX_RECORD_BYTES)
    if len(tail) < MAX_RECORD_BYTES or tail.endswith(b"\n"):
        return tail
    while tail and not tail.endswith(b"\n"):
        tail = readline(PIECE_BYTES)
    return None


def _document_pieces(source: Source) -> Iterator[Piece]:
    run, size = RecordRun([], []), 0
    for lines, records in split_runs(source):
        run.lines.extend(lines)
        run.records.extend(records)
        if (size := size + sum(map(len, records)) + _RECORD_OVERHEAD_BYTES * len(records)) >= PIECE_BYTES:
            yield Piece(run, size)
            run, size = RecordRun([], []), 0
    yield Piece(run, size)
