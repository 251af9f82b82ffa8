"""Cuts a huge JSON object into small ones of the same shape, each with a share of its long array.

Members that describe the records may follow the array, so the object first goes to a file without a name.
"""

import tempfile
from collections.abc import Collection, Iterator
from typing import IO, NamedTuple

from agentboundary._io.splitter import Scanner

_PAGE_BYTES = 2**20


class _Stretch(NamedTuple):
    start: int
    end: int


class _Long(NamedTuple):
    """An object or array, of which each page has one of the parts between the same two stretches."""

    before: _Stretch
    parts: list["_Stretch | _Long"]
    after: _Stretch


class _Damaged(Exception):
    pass


def pages(scanner: Scanner, members: Collection[str]) -> Iterator[bytes]:
    """Yields the pages of the next object. Only arrays to which the named `members` lead are shared out.

    If the object is damaged, it yields nothing and leaves the scanner as it was.
    """
    with tempfile.TemporaryFile() as file:
        spool = _Spool(scanner, file, members)
        try:
            outline = spool.take_object()
        except (_Damaged, RecursionError):
            file.seek(0)
            scanner.put_back(file.read())
            return
        yield from spool.pages(outline)


class _Spool:
    """Moves text from the scanner to the file, and notes where the pages lie in it."""

    def __init__(self, scanner: Scanner, file: IO[bytes], members: Collection[str]) -> None:
        self._scanner, self._file, self._size = scanner, file, 0
        self._names = {f'"{member}"'.encode() for member in members}

    def pages(self, part: _Stretch | _Long) -> Iterator[bytes]:
        if isinstance(part, _Stretch):
            yield self._read(part)
            return
        before, after = self._read(part.before), self._read(part.after)
        for inner in part.parts:
            yield from (before + page + after for page in self.pages(inner))

    def take_object(self) -> _Stretch | _Long:
        start, long = self._size, None
        is_open = self._take_opening(b"}")
        while is_open:
            name = self._take_whole()
            self._take_mark(b":")
            self._take_space()
            place = self._size
            if long or name not in self._names:
                self._take_whole()
            elif isinstance(part := self._take_part(), _Long):
                long = place, part, self._size
            is_open = self._take_mark(b",", b"}") == b","
        if long is None:
            return _Stretch(start, self._size)
        return _Long(_Stretch(start, long[0]), [long[1]], _Stretch(long[2], self._size))

    def _take_array(self) -> _Stretch | _Long:
        start, parts = self._size, list[_Stretch | _Long]()
        is_open = self._take_opening(b"]")
        while is_open:
            part, last = self._take_part(), parts[-1] if parts else None
            if type(part) is _Stretch and type(last) is _Stretch and part.end - last.start < _PAGE_BYTES:
                parts[-1] = _Stretch(last.start, part.end)
            else:
                parts.append(part)
            is_open = self._take_mark(b",", b"]") == b","
        if not parts:
            return _Stretch(start, self._size)
        return _Long(_Stretch(start, start + 1), parts, _Stretch(self._size - 1, self._size))

    def _take_part(self) -> _Stretch | _Long:
        mark, start = self._take_space(), self._size
        if mark not in (b"{", b"["):
            self._take_whole()
        elif text := self._scanner.short_value():
            self._write(text)
        else:
            return self.take_object() if mark == b"{" else self._take_array()
        return _Stretch(start, self._size)

    def _take_whole(self) -> bytes:
        if not self._take_space():
            raise _Damaged
        text, is_delimited = self._scanner.value()
        self._write(text)
        if not is_delimited:
            raise _Damaged
        return text

    def _take_opening(self, closing: bytes) -> bool:
        """Takes a bracket, and returns whether anything stands between it and the closing one."""
        self._take_mark(b"{", b"[")
        return not (self._take_space() == closing and self._take_mark(closing))

    def _take_mark(self, *marks: bytes) -> bytes:
        if (mark := self._take_space()) not in marks:
            raise _Damaged
        self._write(self._scanner.take(1))
        return mark

    def _take_space(self) -> bytes:
        """Keeps the line breaks, so that a fault is still found on its line. Returns the next byte."""
        line = self._scanner.line
        mark = self._scanner.next_mark()
        if self._scanner.line > line:
            self._write(b"\n" * (self._scanner.line - line))
        return mark

    def _write(self, text: bytes) -> None:
        self._size += self._file.write(text)

    def _read(self, stretch: _Stretch) -> bytes:
        self._file.seek(stretch.start)
        return self._file.read(stretch.end - stretch.start)
