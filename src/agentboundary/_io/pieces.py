"""Cuts an input into pieces that can be checked apart: JSON Lines, or a run of JSON documents."""

import codecs
import io
import re
from collections.abc import Callable, Iterator, Sequence
from typing import BinaryIO, NamedTuple

import msgspec

from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary._io.streams import Gunzipped, Source
from agentboundary._io.text import strip_bom
from agentboundary.errors import InputError

PIECE_BYTES = 4 * 2**20
_BYTES_A_DOCUMENT_COUNTS_FOR = 1024

TOO_LONG = f"it is longer than the limit of {MAX_RECORD_BYTES >> 20} MiB"
TORN = "torn"

Record = bytes | str
"""The text of one JSON value, or the reason why there is none: `TORN`, or words for a person."""


def _balanced_object(depth: int) -> bytes:
    inner = b"|" + _balanced_object(depth - 1) if depth else b""
    return rb'\{(?:[^"{}]++|"(?:[^"\\\n]++|\\.)*+"' + inner + rb")*+\}"


_OBJECT = re.compile(_balanced_object(6))
_SCALAR = re.compile(rb'"(?:[^"\\\n]++|\\.)*+"|[-+.\w]++')
_SPACE = re.compile(rb"[ \t\r\n]*+")
_ARRAY_START = re.compile(rb"\[\s*+(?:[{\]]|\Z)|\[[ \t]*+\r?\n")


class ByteRange(NamedTuple):
    """Lines that whoever checks them reads from the file."""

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
    """A file that whoever checks it reads from start to end."""

    name: str
    opener: Callable[[], BinaryIO]


class Piece(NamedTuple):
    content: bytes | ByteRange | WholeFile | list[tuple[int, Record]]
    """Lines, or documents with their line numbers."""
    size: int
    ends_in: str | None = None
    """Why the last of the lines cannot be read."""

    def read(self, lines_before: int = 0) -> Iterator[tuple[Sequence[int], list[Record]]]:
        """Batches of records, each with their line numbers: a range, if there is one record a line."""
        content = self.content
        if isinstance(content, list):
            yield [line for line, _ in content], [record for _, record in content]
        elif isinstance(content, WholeFile):
            with content.opener() as file:
                for piece in read_pieces(content.name, file, self.size):
                    for lines, records in piece.read(lines_before):
                        yield lines, records
                        lines_before += len(lines)
        else:
            records = self._lines(content if isinstance(content, bytes) else content.read())
            yield range(lines_before + 1, lines_before + len(records) + 1), records

    def _lines(self, data: bytes) -> list[Record]:
        records: list[Record] = list(io.BytesIO(data))
        unfinished = data[data.rfind(b"\n") + 1 :]
        if unfinished and (self.ends_in or _is_torn(unfinished)):
            records[-1] = self.ends_in or TORN
        elif self.ends_in:
            records.append(self.ends_in)
        return records


def read_pieces(
    name: str,
    stream: BinaryIO,
    size: int | None = None,
    opener: Callable[[], BinaryIO] | None = None,
    lines_only: bool = False,
) -> Iterator[Piece]:
    """With `opener`, the stream is a plain file of `size` bytes, and its lines are left for workers to read."""
    source = Source(name, stream, size)
    head = source.peek()
    if head.startswith(b"\x1f\x8b") and not lines_only:
        source, opener = Gunzipped(source), None
        head = source.peek()
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or re.match(
        rb"[{\[]\0.\0", head, re.DOTALL
    ):
        raise InputError(f"{name}: this is UTF-16 text, and JSON must be UTF-8. Save it as UTF-8.")
    if head.startswith(b"PK\3\4") and not lines_only:
        raise InputError(f"{name}: a ZIP file is read only as a local file that holds a ledger. Unpack it.")
    if head.startswith(b"c2sp.org/tlog-proof@v1") and not lines_only:
        raise InputError(f"{name}: a proof must be given as a local file, and not in gzip")
    if head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]:
        raise InputError(f"{name}: this is a tar archive. Unpack it, and verify the folder.")
    if not lines_only and _holds_documents(head):
        yield from _document_pieces(source)
    elif opener and size is not None:
        yield from _range_pieces(stream, size, opener)
    else:
        while data := source.read(PIECE_BYTES):
            tail = _rest_of_line(source.readline)
            data += tail or b""
            is_torn = not source.peek() and source.is_cut and not _OBJECT.match(data, data.rfind(b"\n") + 1)
            yield Piece(data, len(data), TOO_LONG if tail is None else TORN if is_torn else None)
            if is_torn:
                return
        if source.is_cut:
            yield Piece(b"", 0, TORN)


def _holds_documents(head: bytes) -> bool:
    head = strip_bom(head).lstrip()
    if _ARRAY_START.match(head) or re.match(rb"\{[ \t]*+[\r\n]\s*+\"", head):
        return True
    first = _OBJECT.match(head)
    return first is not None and (b"\n" in first[0] or (b"\r" in head and b"\n" not in head))


def _range_pieces(stream: BinaryIO, size: int, opener: Callable[[], BinaryIO]) -> Iterator[Piece]:
    start = 0
    while start < size:
        end = stream.seek(min(start + PIECE_BYTES, size))
        tail = _rest_of_line(lambda limit: stream.readline(max(0, min(limit, size - stream.tell()))))
        end += len(tail or b"")
        yield Piece(ByteRange(opener, start, end), end - start, TOO_LONG if tail is None else None)
        start = stream.tell()


def _rest_of_line(readline: Callable[[int], bytes]) -> bytes | None:
    """None if the line is over the limit. It is then skipped without being held."""
    tail = readline(MAX_RECORD_BYTES)
    if len(tail) < MAX_RECORD_BYTES or tail.endswith(b"\n"):
        return tail
    while tail and not tail.endswith(b"\n"):
        tail = readline(PIECE_BYTES)
    return None


def _is_torn(text: bytes) -> bool:
    """Whether this is the start of an object and no more. A crash can also leave zero bytes."""
    start = strip_bom(text).rstrip(b"\0").lstrip()
    if not start.startswith(b"{") or _OBJECT.match(start):
        return not start and text.endswith(b"\0")
    try:
        msgspec.json.decode(start)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        return "truncated" in str(error) or start.endswith((b".", b"-"))
    return False


def _document_pieces(source: Source) -> Iterator[Piece]:
    records: list[tuple[int, Record]] = []
    size = 0
    for line, record in _Documents(source):
        records.append((line, record))
        source.add_weight(_BYTES_A_DOCUMENT_COUNTS_FOR)
        if (size := size + len(record) + 128) >= PIECE_BYTES:
            yield Piece(records, size)
            records, size = [], 0
    yield Piece(records, size)


class _Documents:
    """Finds the objects in a run of pretty-printed objects and arrays of them, without parsing."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._buffer = bytearray(strip_bom(source.read(PIECE_BYTES)))
        self._line = 1
        self._indent = b""

    def __iter__(self) -> Iterator[tuple[int, Record]]:
        in_array, previous, record = False, b"", b""
        while mark := self._next_mark():
            line = self._line
            if mark == b"[" and not in_array:
                in_array = True
            elif mark == b"]" and in_array:
                in_array = False
                if previous == b",":
                    yield line, "a comma stands before the closing ]"
            elif not (mark == b"," and in_array and previous == b"value"):
                if in_array and previous == b"value":
                    yield line, "a comma is missing before this value"
                record, mark = self._value()
                if not self._buffer and _is_torn(record):
                    yield line, TORN
                    return
                if mark == b"]":
                    in_array = False
                yield line, record if len(record) <= MAX_RECORD_BYTES else TOO_LONG
                previous = mark
                continue
            previous = self._take(1)
        if in_array or self._source.is_cut:
            yield self._line, TORN

    def _next_mark(self) -> bytes:
        while True:
            if space := self._take(_SPACE.match(self._buffer).end()):  # type: ignore[union-attr]
                self._indent = space.rpartition(b"\n")[2]
            if self._buffer or not self._fill(PIECE_BYTES):
                return bytes(self._buffer[:1])

    def _value(self) -> tuple[bytes, bytes]:
        """The next value, and what its text ends with if it ran on past its own end."""
        found = _OBJECT.match(self._buffer) or _SCALAR.match(self._buffer)
        if not found and self._fill(MAX_RECORD_BYTES + PIECE_BYTES):
            found = _OBJECT.match(self._buffer)
        if found:
            return self._take(found.end()), b"value"
        # Unbalanced: resume at the next object that starts a line at the same indentation.
        resume = self._buffer.find(b"\n" + self._indent + b"{")
        text = self._take(resume if resume >= 0 else len(self._buffer))
        closed = resume < 0 and text.rstrip().endswith(b"]")
        return text, b"]" if closed else b"damage"

    def _fill(self, size: int) -> bool:
        data = self._source.read(size - len(self._buffer)) if len(self._buffer) < size else b""
        self._buffer += data
        return bool(data)

    def _take(self, count: int) -> bytes:
        text = bytes(self._buffer[:count])
        del self._buffer[:count]
        self._line += text.count(b"\n")
        return text
