"""One file of a ledger, wherever it is kept, read as lines that are addressed by index."""

import io
import os
from collections.abc import Callable, Iterator
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary._io.text import strip_bom
from agentboundary.errors import InputError

_BLOCK = 2**16


class Cursor(NamedTuple):
    """A place between two lines, from which reading can go on without a scan."""

    records_before: int = 0
    offset: int = 0


class Line:
    """A line that is not blank. `index` counts such lines from 0, and `end` is the offset just past it."""

    __slots__ = ("data", "end", "index", "number")

    def __init__(self, index: int, number: int, end: int, data: bytes) -> None:
        self.index, self.number, self.end, self.data = index, number, end, data

    @property
    def following(self) -> Cursor:
        return Cursor(self.index + 1, self.end)


class RecordFile(NamedTuple):
    """A file as it was when the ledger was opened. Writers may have added to it, so only `size` bytes count."""

    name: str
    size: int
    open: Callable[[], BinaryIO]
    path: Path | None = None
    """Set for a plain local file, which can be read backward."""

    @classmethod
    def holding(cls, name: str, data: bytes) -> Self:
        return cls(name, len(data), partial(io.BytesIO, data))

    @classmethod
    def at(cls, path: Path) -> Self:
        return cls(str(path), path.stat().st_size, lambda: path.open("rb"), path)

    @classmethod
    def of_descriptor(cls, name: str, descriptor: int) -> Self:
        return cls(name, os.fstat(descriptor).st_size, lambda: open(descriptor, "rb", closefd=False))

    def read(self, limit: int) -> bytes:
        with self.open() as file:
            return file.read(min(limit, self.size))

    def lines(self, start: Cursor = Cursor()) -> Iterator[Line]:  # noqa: B008 (it is immutable)
        """The lines from that position on, without a byte order mark."""
        (index, end), number, size = start, start.records_before, self.size
        with self.open() as file:
            if file.seekable():
                file.seek(max(end - 1, 0))
            if end and file.read(1) != b"\n":
                raise InputError(f"{self.name}: no line starts at byte {end}")
            while data := file.readline(min(size - end, MAX_RECORD_BYTES + 1)):
                end, number = end + len(data), number + 1
                if len(data) > MAX_RECORD_BYTES:
                    raise InputError(
                        f"{self.name}:{number}: the line is over {MAX_RECORD_BYTES >> 20} MB long"
                    )
                if data[0] == 0x7B or (data := strip_bom(data)).strip():  # nearly every line starts with {
                    yield Line(index, number, end, data)
                    index += 1

    def tail(self, size: int, containing: bytes) -> Iterator[bytes]:
        """The lines that hold those bytes, last first, within so many bytes of the end."""
        recent = takewhile(lambda line: self.size - line[0] <= size, self.lines_backward())
        return (data for _, data in recent if containing in data)

    def lines_backward(self) -> Iterator[tuple[int, bytes]]:
        """Each line with its offset, last first. One over the limit comes in part, and ends the reading."""
        with self.open() as file:
            start, data = self.size, b""
            while start and len(data) <= MAX_RECORD_BYTES:
                step = min(start, max(len(data), _BLOCK), MAX_RECORD_BYTES + 1 - len(data))
                start = file.seek(start - step)
                data = file.read(step) + data
                end = len(data)
                while cut := data.rfind(b"\n", 0, end - 1) + 1:
                    yield start + cut, strip_bom(data[cut:end])
                    end = cut
                data = data[:end]
            if data:
                yield start, strip_bom(data)
