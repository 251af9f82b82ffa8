"""Splits a stream into the texts of its JSON values, and goes on past a damaged one.

A stream holds either JSON Lines or documents, which are objects and arrays that may span lines.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import msgspec

from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary._io.streams import Source
from agentboundary._io.text import strip_bom

Record = bytes | str
"""The text of one JSON value, or the reason why there is none: `TORN`, or words for a person."""

TORN = "torn"


class RecordRun(NamedTuple):
    """Consecutive records, and the number of the line on which each starts."""

    lines: list[int]
    records: list[Record]


def _too_long(limit: int) -> str:
    return f"it is longer than the limit of {limit >> 20} MiB"


TOO_LONG = _too_long(MAX_RECORD_BYTES)

_DECODE_ERRORS = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_BLOCK_BYTES = 2**20
_RUN_BYTES = _BLOCK_BYTES // 4
_ELEMENT_WEIGHT = 1024
_BRACE, _NEWLINE = b"{\n"
_STRING = rb'"(?:[^"\\\n]++|\\.)*+"'
_SCALAR = re.compile(_STRING + rb"|[-+.\w]++")
_SPACE = re.compile(rb"[ \t\r\n]*+")
_ARRAY_START = re.compile(rb"\[\s*+(?:[{\]]|\Z)|\[[ \t]*+\r?\n")
_LAST_BOUNDARY = re.compile(rb"(?s:.*)\}(?=\s*+,\s*+\{)")
_TRAILING = "JSON is malformed: trailing characters (byte "

_skip_value = msgspec.json.Decoder(msgspec.Raw).decode
_split_array = msgspec.json.Decoder(list[msgspec.Raw]).decode


def holds_documents(head: bytes) -> bool:
    """Whether a stream that starts with these bytes needs `split_records`, since its lines are not records."""
    first, newline, rest = strip_bom(head).lstrip().partition(b"\n")
    if _ARRAY_START.match(first + newline + rest) or (first[:1] == b"{" and b"\r" in first and not newline):
        return True
    second = next(filter(bytes.strip, rest.splitlines()), b"")
    return bool(second) and spans_lines(first, strip_bom(second))


def split_records(source: Source, limit: int = MAX_RECORD_BYTES) -> Iterator[tuple[int, Record]]:
    """Yields each object of a stream of documents after its line number. Arrays give their elements."""
    for lines, records in split_runs(source, limit):
        yield from zip(lines, records, strict=True)


def split_runs(source: Source, limit: int = MAX_RECORD_BYTES) -> Iterator[RecordRun]:
    """Like `split_records`, with as many at a time as can be found at once."""
    scanner = Scanner(source.read, limit)
    in_array = needs_comma = after_comma = False
    while mark := scanner.next_mark():
        line = [scanner.line]
        if mark == (b"]" if in_array else b"[") or (mark == b"," and needs_comma):
            if mark == b"]" and after_comma:
                yield RecordRun(line, ["a comma stands before the closing ]"])
            scanner.take(1)
            in_array, needs_comma, after_comma = mark != b"]", False, mark == b","
            continue
        if needs_comma and mark != b"\0":  # zero bytes are reported as torn or as damage
            yield RecordRun(line, ["a comma is missing before this value"])
        if in_array and (run := scanner.elements()):
            source.add_weight(_ELEMENT_WEIGHT * len(run.records))
            yield run
            needs_comma, after_comma = True, False
            continue
        source.add_weight(_ELEMENT_WEIGHT)
        text, is_delimited = scanner.value()
        if scanner.is_drained and is_torn(text):
            yield RecordRun(line, [TORN])
            return
        if not is_delimited and scanner.is_drained and text.rstrip().endswith(b"]"):
            in_array = False  # the damaged value took the closing bracket with it
        yield RecordRun(line, [text if len(text) <= limit else _too_long(limit)])
        needs_comma, after_comma = in_array and is_delimited, False
    if in_array or source.is_cut:
        yield RecordRun([scanner.line], [TORN])


def is_torn(text: bytes) -> bool:
    """Whether the text is the start of an object and no more. A crash can also leave zero bytes."""
    start = text.rstrip(b"\0").lstrip()
    if not start.startswith(b"{") or starts_with_object(start):
        return not start and text.endswith(b"\0")
    try:
        msgspec.json.decode(start)
    except _DECODE_ERRORS as error:
        return "truncated" in str(error) or start.endswith((b".", b"-"))
    return False


def starts_with_object(text: bytes) -> bool:
    """Whether the text starts with a brace that is closed again, with valid JSON between them or not."""
    return text.startswith(b"{") and bool(_parsed_length(text) or _balanced(b"{").match(text))


def spans_lines(first: bytes, second: bytes) -> bool:
    """Whether the first two lines that are not blank belong to one document."""
    first = first.strip()
    if first.startswith(b"["):
        return not first.endswith(b"]") and first[1:].lstrip()[:1] in (b"", b"{")
    if second.startswith(b"{") and not first.endswith(b"["):
        return False  # JSON Lines, even if the first line was cut short
    return first.startswith(b"{") and (not first.endswith(b"}") or is_torn(first))


class Scanner:
    """Takes one value after another from a stream, holding little more than `limit` bytes."""

    def __init__(self, read: Callable[[int], bytes], limit: int, start: bytes = b"") -> None:
        self.line = 1
        self._read, self._limit = read, limit
        self._buffer = bytearray(start)
        self._indent = b""
        self._has_ended = False
        self._taken = self._damage_end = 0
        """Offsets in the stream. Up to the second, elements are taken one by one."""

    @property
    def is_drained(self) -> bool:
        """Whether the stream has no more. A value that is over the limit empties the buffer too."""
        return not (self._buffer or self._fill(1))

    def next_mark(self) -> bytes:
        """Skips white space, and returns the next byte without taking it. At the end it returns no byte."""
        while True:
            self._fill(_BLOCK_BYTES // 4)  # so that the next value is seldom cut off
            start = bytes(self._buffer[:3])
            if length := _SPACE.match(self._buffer).end():  # type: ignore[union-attr]
                self._indent = self.take(length).rpartition(b"\n")[2]
            elif start and not strip_bom(start):  # joined files have a byte order mark at each seam
                self.take(len(start))
            else:
                return start[:1]

    def elements(self) -> RecordRun | None:
        """Takes a run of an array's elements at once, if all of them are valid."""
        if self._taken < self._damage_end:
            return None
        # The cut is a guess. If it is wrong, a string or a bracket stays open and the parser refuses the run.
        found = _LAST_BOUNDARY.match(self._buffer, 0, min(_RUN_BYTES, self._limit))
        text = b"".join([b"[", memoryview(self._buffer)[: found.end() if found else 0], b"]"])
        try:
            values: list[Any] = [*map(bytes, _split_array(text))]
        except _DECODE_ERRORS:
            values = []
        if not values:
            self._damage_end = self._taken + _RUN_BYTES
            return None
        lines, line, end = [], self.line, 1
        for value in values:
            start = text.index(value[0], end)  # only a comma and white space lie between
            lines.append(line := line + text.count(_NEWLINE, end, start))
            end = start + len(value)
            if _NEWLINE in value:
                line += value.count(_NEWLINE)
        self._drop(end - 1, line)
        return RecordRun(lines, values)

    def short_value(self) -> bytes:
        """Takes the next object or array if it is valid and not much over a block long, and otherwise nothing."""
        if not self._buffer.startswith((b"{", b"[")):
            return b""
        length = _parsed_length(self._buffer)
        return self.take(length or (self._fill(_BLOCK_BYTES) and _parsed_length(self._buffer)))

    def value(self) -> tuple[bytes, bool]:
        """Takes the next value. Returns its text, and whether its own end was found."""
        opening = bytes(self._buffer[:1])
        is_container = opening in b"{["
        # A value that does not parse may only be cut off by the end of the buffer.
        for size in (0, 2 * _BLOCK_BYTES, self._limit + _BLOCK_BYTES) if is_container else ():
            if (not size or self._fill(size)) and (length := _parsed_length(self._buffer)):
                return self.take(length), True
        pattern = _balanced(opening) if is_container else _SCALAR
        if opening == b'"' and not pattern.match(self._buffer):
            self._fill(MAX_RECORD_BYTES)
        if found := pattern.match(self._buffer, 0, MAX_RECORD_BYTES):
            return self.take(found.end()), True
        # Resume at the next object that starts a line at the same indentation.
        self._fill(self._limit + _BLOCK_BYTES)
        resume = self._buffer.find(b"\n" + self._indent + b"{")
        return self.take(resume if resume >= 0 else len(self._buffer)), False

    def take(self, count: int) -> bytes:
        text = bytes(memoryview(self._buffer)[:count])
        self._drop(count, self.line + text.count(b"\n"))
        return text

    def take_rest(self) -> bytes:
        self._fill(self._limit)
        return self.take(len(self._buffer))

    def put_back(self, text: bytes) -> None:
        self._buffer[:0] = text
        self.line -= text.count(b"\n")

    def _drop(self, count: int, line: int) -> None:
        del self._buffer[:count]
        self.line, self._taken = line, self._taken + count

    def _fill(self, size: int) -> bool:
        """Reads until the buffer holds `size` bytes. Returns whether it grew."""
        before = len(self._buffer)
        while len(self._buffer) < size and not self._has_ended:
            self._buffer += (data := self._read(_BLOCK_BYTES))
            self._has_ended = not data
        return len(self._buffer) > before


def _parsed_length(data: bytes | bytearray) -> int:
    """Returns the length of the valid object or array with which the data starts, or 0."""
    try:
        _skip_value(data)
        end = len(data)
    except _DECODE_ERRORS as error:
        # msgspec finds the end far faster than a pattern can, but tells it only in this message.
        if not (message := str(error)).startswith(_TRAILING):
            return 0
        end = int(message[len(_TRAILING) : -1]) - 1
    return data.rfind(b"}" if data[0] == _BRACE else b"]", 0, end) + 1


@cache
def _balanced(opening: bytes) -> re.Pattern[bytes]:
    """Returns a pattern that finds the end of a damaged object or array by counting its brackets."""
    left, right = (rb"\{", rb"\}") if opening == b"{" else (rb"\[", rb"\]")
    pattern = b"(?!)"
    for _ in range(16):
        pattern = rb'%b(?:[^"%b%b]++|%b|%b)*+%b' % (left, left, right, _STRING, pattern, right)
    return re.compile(pattern)
