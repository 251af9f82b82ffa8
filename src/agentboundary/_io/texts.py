"""Splits a vendor's log into texts that can each be decoded: lines, documents, or pages of a huge one."""

from collections.abc import Collection, Iterator
from itertools import chain, islice

from agentboundary._io.limits import MAX_IMPORTED_BYTES
from agentboundary._io.pages import pages
from agentboundary._io.splitter import Scanner, spans_lines
from agentboundary._io.streams import Source
from agentboundary._io.text import strip_bom
from agentboundary.errors import InputError

_LONGEST_WHOLE_LINE = 2**22
_BRACE = ord("{")

_Texts = Iterator[tuple[int, bytes]]


def split_texts(source: Source, page_members: Collection[str] = ()) -> tuple[bool, _Texts]:
    """Returns whether the stream holds documents, and each line or document after its line number.

    A huge object comes as several with one number, if `page_members` lead to the array that makes it so.
    """
    lines = _lines(source, page_members)
    head = list(islice(lines, 2))
    if len(head) < 2 or not spans_lines(head[0][1], head[1][1]):
        return False, chain(head, lines)
    (number, first), (later, second) = head
    start = b"\n" * (number - 1) + first + b"\n" * (later - number - 1) + second
    return True, _documents(Scanner(source.read, MAX_IMPORTED_BYTES, start), source.label, page_members)


def _lines(source: Source, page_members: Collection[str]) -> _Texts:
    number, previous = 0, b"}"
    while line := source.readline(_LONGEST_WHOLE_LINE):
        number += 1
        if len(line) == _LONGEST_WHOLE_LINE and not line.endswith(b"\n"):
            scanner = Scanner(_RestOfLine(source).read, MAX_IMPORTED_BYTES, strip_bom(line))
            # After an unclosed line, this one may be a part of a document.
            if previous.rstrip().endswith(b"}") and scanner.next_mark() == b"{":
                yield from ((number, page) for page in pages(scanner, page_members))
            if not (line := _within_limit(scanner.take_rest(), source.label)).strip():
                continue
        elif line[0] != _BRACE:
            line = strip_bom(line)  # joined files have a mark at each seam
            if not line.strip():
                continue
        yield number, (previous := line)


class _RestOfLine:
    def __init__(self, source: Source) -> None:
        self._source, self._has_ended = source, False

    def read(self, count: int) -> bytes:
        data = b"" if self._has_ended else self._source.readline(count)
        self._has_ended = not data or data.endswith(b"\n")
        return data


def _documents(scanner: Scanner, name: str, page_members: Collection[str]) -> _Texts:
    while mark := scanner.next_mark():
        line, text = scanner.line, scanner.short_value()
        if not text and mark == b"{":
            for text in pages(scanner, page_members):
                yield line, _within_limit(text, name)
            if text:
                continue
        if not text:
            text, is_delimited = scanner.value()
            if not is_delimited and not text.rstrip().endswith((b"}", b"]")):
                text += scanner.take_rest()  # so that the parser can name the real fault
        yield line, _within_limit(text, name)


def _within_limit(text: bytes, name: str) -> bytes:
    if len(text) >= MAX_IMPORTED_BYTES:
        limit = f"{MAX_IMPORTED_BYTES >> 30} GiB"
        raise InputError(f"{name}: one JSON text may take {limit}. Split it, or write one record a line")
    return text
