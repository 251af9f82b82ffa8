"""Cuts a file into JSON texts: JSON Lines, or one or more indented documents. Either may be gzipped."""

import codecs
import re
from collections.abc import Callable, Iterator
from io import BufferedReader, FileIO
from itertools import chain, islice
from typing import Any

from agentboundary._io.streams import Gunzipped, Source
from agentboundary._io.text import strip_bom
from agentboundary.errors import InputError

MAX_TEXT_BYTES = 2**31
_BUFFER_BYTES, _BLOCK_BYTES = 2**18, 2**24
_BRACE = ord("{")
_PROGRESS_LINES = 512

_NOT_JSON = {
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"{\0", b"[\0", b"\0{", b"\0["): (
        "this is UTF-16 text, and JSON must be UTF-8. Save it as UTF-8"
    ),
    (b"PAR1",): "this is a Parquet file. Export the records as JSON or JSON Lines",
}
_OPENING_LINE = re.compile(rb"\n(\xef\xbb\xbf)?[{\[]")


def json_texts(name: str, advance: Callable[[int], None]) -> Iterator[tuple[int, bytes, bool]]:
    """Each text after its line number, and whether it spans lines. `advance` is told of bytes read.

    Ends in EOFError if gzip data was cut short.
    """
    with BufferedReader(FileIO(0 if name == "-" else name, closefd=name != "-"), _BUFFER_BYTES) as file:
        # A pipe may hand over too few bytes to tell its kind, unless a Source waits for more.
        source: BufferedReader[Any] = file if file.seekable() else Source(name, file, None)
        if source.peek().startswith(b"\x1f\x8b"):
            source = Gunzipped(Source(name, source, None))
        for marks, cause in _NOT_JSON.items():
            if source.peek().startswith(marks):
                raise InputError(f"{name}: {cause}")
        lines, told = _lines(source, name), 0
        head = list(islice(lines, 2))
        if len(head) == 2 and _starts_document(head[0][1].strip(), head[1][1]):
            (number, first, _), (second_number, second, _) = head
            start = first + b"\n" * (second_number - number - 1) + second
            blocks = islice(iter(lambda: source.read(_BLOCK_BYTES), b""), MAX_TEXT_BYTES // _BLOCK_BYTES)
            texts = _documents(number, _within_limit(b"".join([start, *blocks]), name))
        else:
            texts = chain(head, lines)
        for text in texts:
            yield text
            yield from islice(texts, _PROGRESS_LINES)
            if file.seekable():
                advance(file.tell() - told)
                told = file.tell()
        if isinstance(source, Gunzipped) and source.is_cut:
            raise EOFError


def _lines(source: "BufferedReader[Any]", name: str) -> Iterator[tuple[int, bytes, bool]]:
    number = 0
    while line := source.readline(MAX_TEXT_BYTES):
        number += 1
        if line[0] != _BRACE or len(line) == MAX_TEXT_BYTES:
            # Files that were joined end to end have a mark at each seam.
            line = strip_bom(_within_limit(line, name))
            if not line.strip():
                continue
        yield number, line, False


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
