"""One file of a ledger, wherever it is kept, read as lines that are addressed by index."""

import io
import os
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, takewhile
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary._io.text import strip_bom
from agentboundary.errors import InputError

_BLOCK = 2**16
_LARGE_BLOCK = 2**20
_SAMPLE_BYTES = 256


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
    is_remote: bool = False
    """Whether it is a plain file at a URL. Like a pinned one, it can be opened by another process."""
    is_remote_stream: bool = False
    """Whether it is a member of a segment at a URL, which another process can open, but only read from its start."""

    @classmethod
    def holding(cls, name: str, data: bytes) -> Self:
        return cls(name, len(data), partial(io.BytesIO, data))

    @classmethod
    def at(cls, path: Path) -> Self:
        return cls(str(path), path.stat().st_size, lambda: path.open("rb"), path)

    @classmethod
    def pinned(cls, path: Path) -> Self:
        """Like `at`, for a file that archiving or erasing may replace. Opening it is then an error, not damage."""
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            sample = _sample(file, status.st_size)
        reopen = partial(_open_unreplaced, os.path.realpath(path), status.st_ino, status.st_size, sample)
        return cls(str(path), status.st_size, reopen, path)

    @classmethod
    def of_blocks(cls, name: str, most_bytes: int, blocks: Callable[[], Iterator[bytes]]) -> Self:
        """A file that is made anew each time it is read, from its start."""
        return cls(name, most_bytes, lambda: io.BufferedReader(_Generated(blocks()), _BLOCK))

    @classmethod
    def of_descriptor(cls, name: str, descriptor: int) -> Self:
        return cls(name, os.fstat(descriptor).st_size, lambda: open(descriptor, "rb", closefd=False))

    def read(self, limit: int) -> bytes:
        with self.open() as file:
            return file.read(min(limit, self.size))

    def blocks(self, offset: int = 0) -> Iterator[bytes]:
        with self.open() as file:
            _skip(file, offset)
            while block := file.read(min(_LARGE_BLOCK, self.size - offset)):
                offset += len(block)
                yield block

    def slice(self, start: Cursor, count: int) -> "RecordFile":
        """So many lines from that position on."""
        size = self.size - start.offset
        return self.of_blocks(
            self.name, size, lambda: (line.data for line in islice(self.lines(start), count))
        )

    def between(self, start: int, end: int) -> "RecordFile":
        """The bytes from one offset up to another."""
        return self.of_blocks(self.name, end - start, partial(self._replace(size=end).blocks, start))

    def lines(self, start: Cursor = Cursor()) -> Iterator[Line]:  # noqa: B008 (it is immutable)
        """The lines from that position on, without a byte order mark."""
        (index, end), number, size = start, start.records_before if start.offset else 0, self.size
        with self.open() as file:
            _skip(file, max(end - 1, 0))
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


class _Generated(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._waiting, self._position = blocks, bytearray(), 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        while len(self._waiting) < len(buffer) and (block := next(self._blocks, None)) is not None:
            self._waiting += block
        count = min(len(buffer), len(self._waiting))
        buffer[:count] = self._waiting[:count]
        del self._waiting[:count]
        self._position += count
        return count

    def tell(self) -> int:
        return self._position


def _skip(file: BinaryIO, offset: int) -> None:
    """Moves to that offset in a file that was just opened, which may be a stream."""
    if file.seekable():
        file.seek(offset)
        return
    while offset and (block := file.read(min(offset, _LARGE_BLOCK))):
        offset -= len(block)


def _sample(file: BinaryIO, size: int) -> bytes:
    file.seek(max(0, size - _SAMPLE_BYTES))
    return file.read(min(size, _SAMPLE_BYTES))


def _open_unreplaced(path: str, inode: int, size: int, sample: bytes) -> BinaryIO:
    try:
        file = open(path, "rb")  # noqa: SIM115 (the caller closes it)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    # Another machine of a cluster may have a copy at this path, so the inode alone does not tell.
    if os.fstat(file.fileno()).st_ino != inode and _sample(file, size) != sample:
        file.close()
        raise InputError(f"{path}: it was archived or erased from while it was being read. Try again")
    file.seek(0)
    return file
