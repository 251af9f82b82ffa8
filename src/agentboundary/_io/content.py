"""Hashes and copies an open file, without reading the holes of a sparse one."""

import errno
import hashlib
import os
import sys
from collections.abc import Iterator

from agentboundary._io.files import write_at

_CHUNK = 1 << 16
_ZEROS = memoryview(bytes(_CHUNK))


def content_digest(fd: int) -> str:
    """Returns the SHA-256 of a file."""
    digest, offset = hashlib.sha256(), 0
    for start, end in _data_ranges(fd):
        for at in range(offset, start, _CHUNK):
            digest.update(_ZEROS[: start - at])
        offset = os.lseek(fd, start, os.SEEK_SET)
        while chunk := os.read(fd, min(end - offset, _CHUNK)):
            digest.update(chunk)
            offset += len(chunk)
    return digest.hexdigest()


def copy_content(original: int, copy: int) -> None:
    """Copies a file into an empty one, in which its holes stay holes."""
    for offset, end in _data_ranges(original):
        if offset == end:
            os.ftruncate(copy, end)
        elif sys.platform == "linux":
            os.lseek(copy, offset, os.SEEK_SET)
            while sent := os.sendfile(copy, original, offset, min(end - offset, 1 << 30)):
                offset += sent
        else:
            while chunk := os.pread(original, min(end - offset, _CHUNK), offset):
                write_at(copy, chunk, offset)
                offset += len(chunk)


def _data_ranges(fd: int) -> Iterator[tuple[int, int]]:
    """Yields where data starts and ends. The ranges of a sparse file close with an empty one at its end."""
    status, end = os.fstat(fd), 0
    if not hasattr(os, "SEEK_DATA") or status.st_blocks * 512 >= status.st_size:
        yield 0, sys.maxsize
        return
    while True:
        try:
            start = os.lseek(fd, end, os.SEEK_DATA)
        except OSError as error:
            if error.errno != errno.ENXIO:  # no data follows
                raise
            break
        end = os.lseek(fd, start, os.SEEK_HOLE)
        yield start, end
    yield max(end, status.st_size), max(end, status.st_size)
