"""Cuts a file into JSON texts: JSON Lines, or one or more indented documents. Either may be gzipped."""

import codecs
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import chain, islice

from agentboundary.errors import InputError
from agentboundary.verifier.streams import Gunzipped, Source

MAX_TEXT_BYTES = 2**31
_BLOCK_BYTES = 2**24
_PROGRESS_LINES = 512

_NOT_JSON = {
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"{\0", b"[\0", b"\0{", b"\0["): (
        "this is UTF-16 text, and JSON must be UTF-8. Save it as UTF-8"
    ),
    (b"PAR1",): "this is a Parquet file. Export the records as JSON or JSON Lines",
}
_OPENING_LINE = re.compile(rb"\n(\xef\xbb\xbf)?[{\[]")


def json_texts(name: str, advance: Callable[[int], None]) -> Iterator[tuple[int, bytes, bool]]:
    """Each text after its line number, and whether it spans lines. `advance` is told of bytes read."""
    with nullcontext(sys.stdin.buffer) if name == "-" else open(name, "rb") as file:
        source = packed = Source(name, file, None)
        if source.peek().startswith(b"\x1f\x8b"):
            source = Gunzipped(source)
        for marks, cause in _NOT_JSON.items():
            if source.peek().startswith(marks):
                raise InputError(f"{name}: {cause}")
        lines, told = _lines(source), 0
        head = [line for line in (next(lines, None), next(lines, None)) if line]
        if len(head) == 2 and _starts_document(head[0][1].strip(), head[1][1]):
            (number, first), (second_number, second) = head
            start = first + b"\n" * (second_number - number - 1) + second
            blocks = islice(iter(lambda: source.read(_BLOCK_BYTES), b""), MAX_TEXT_BYTES // _BLOCK_BYTES)
            yield from _documents(number, _within_limit(b"".join([start, *blocks]), name))
        else:
            for number, line in chain(head, lines):
                yield number, line, False
                if number % _PROGRESS_LINES == 0:
                    advance(packed.consumed - told)
                    told = packed.consumed
        advance(packed.consumed - told)
        if source.is_cut:
            raise EOFError


def _lines(source: Source) -> Iterator[tuple[int, bytes]]:
    number = 0
    while line := source.readline(MAX_TEXT_BYTES):
        number += 1
        if line[0] != ord("{") or len(line) == MAX_TEXT_BYTES:
            # Files that were joined end to end have a mark at each seam.
            line = _within_limit(line, source.label).removeprefix(codecs.BOM_UTF8)
            if not line.strip():
                continue
        yield number, line


def _starts_document(first: bytes, second: bytes) -> bool:
    if first.startswith(b"["):
        return not first.endswith(b"]") and first[1:].lstrip()[:1] in (b"", b"{")
    is_damaged_line = second.startswith(b"{") and not first.endswith(b"[")
    return first.startswith(b"{") and not first.endswith(b"}") and not is_damaged_line


def _documents(number: int, data: bytes) -> Iterator[tuple[int, bytes, bool]]:
    """Within one value, a closing bracket is never followed by an opening one."""
    start = 0
    for opening in _OPENING_LINE.finditer(data):
        end = opening.start() + 1
        if data[max(start, end - 64) : end].rstrip().endswith((b"}", b"]")):
            yield number, data[start:end], True
            number += data.count(b"\n", start, end)
            start = opening.end() - 1
    yield number, data[start:], True


def _within_limit(text: bytes, name: str) -> bytes:
    if len(text) >= MAX_TEXT_BYTES:
        limit = f"{MAX_TEXT_BYTES >> 30} GiB"
        raise InputError(f"{name}: one JSON text may take {limit}. Split it, or write one record a line")
    return text
