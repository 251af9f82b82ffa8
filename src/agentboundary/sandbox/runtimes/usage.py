"""Measures what commands hold in their native folders, while they are changing them."""

import ctypes
import errno
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from agentboundary._io import libc
from agentboundary._io.folder import MISSING, Folder, set_mode

_MAX_DEPTH = 200  # each level holds a descriptor
_PUNCH_HOLE = 0x1 | 0x2  # with KEEP_SIZE, which it requires
_LARGE = 1 << 20

_Entry = tuple[Folder, str, os.stat_result]


class DiskUsage:
    """Bytes on the disk, and names. `is_complete` is false if the count left something out."""

    def __init__(self, size: int = 0, names: int = 0) -> None:
        self.size, self.names = size, names
        self.is_complete = True


def measure(
    folders: Iterable[Path], deleted: Iterable[os.stat_result], give_up: Callable[[DiskUsage], bool]
) -> DiskUsage:
    """Counts the folders' content, and the `deleted` files that are still open."""
    usage, counted = DiskUsage(), set[int]()

    def count(status: os.stat_result) -> None:
        usage.names += 1
        if status.st_ino not in counted:
            usage.size += status.st_blocks * 512
            if status.st_nlink != 1 and not stat.S_ISDIR(status.st_mode):
                counted.add(status.st_ino)

    for _, _, status in _entries(folders, usage):
        count(status)
        if give_up(usage):
            usage.is_complete = False
            break
    for status in {status.st_ino: status for status in deleted}.values():
        count(status)
    return usage


def free_unwritten(folders: Iterable[Path]) -> None:
    """Gives back blocks that were allocated but never written. No file's content changes.

    One `fallocate` takes a whole disk faster than any check. No command may be running.
    """
    for folder, name, status in _entries(folders, DiskUsage()):
        if stat.S_ISREG(status.st_mode) and status.st_blocks * 512 > _LARGE:
            with suppress(OSError), open(folder.open(name, os.O_RDWR), "rb", 0) as file:
                size = os.fstat(file.fileno()).st_size
                os.ftruncate(file.fileno(), size)  # frees what lies past the end
                for start, end in _holes(file.fileno(), size):
                    span = ctypes.c_int64(start), ctypes.c_int64(end - start)
                    libc.call("fallocate", file.fileno(), _PUNCH_HOLE, *span)
                os.utime(file.fileno(), ns=(status.st_atime_ns, status.st_mtime_ns))


def _holes(fd: int, size: int) -> Iterator[tuple[int, int]]:
    end = 0
    while end < size and (start := os.lseek(fd, end, os.SEEK_HOLE)) < size:
        try:
            end = os.lseek(fd, start, os.SEEK_DATA)
        except OSError as error:
            if error.errno != errno.ENXIO:
                raise
            end = size
        yield start, end


def _entries(folders: Iterable[Path], usage: DiskUsage) -> Iterator[_Entry]:
    for path in folders:
        with Folder.at(path.parent) as parent:
            yield from _below(parent, path.name, parent.stat(path.name).st_mode, 0, usage)


def _below(parent: Folder, name: str, mode: int, depth: int, usage: DiskUsage) -> Iterator[_Entry]:
    """Yields all that a folder holds, following no link, and whatever mode a command gave it."""
    if depth > _MAX_DEPTH:
        usage.is_complete = False
        return
    try:
        with ExitStack() as stack:
            handle = stack.enter_context(parent.enter(name))
            if os.geteuid() and mode & 0o500 != 0o500:
                set_mode(parent, name, mode | 0o500)
                stack.callback(os.chmod, f"/proc/self/fd/{handle.fd}", stat.S_IMODE(mode))
            for inner in handle.names():
                try:
                    status = os.lstat(inner, dir_fd=handle.fd)
                except FileNotFoundError:
                    continue
                yield handle, inner, status
                if stat.S_ISDIR(status.st_mode):
                    yield from _below(handle, inner, status.st_mode, depth + 1, usage)
    except MISSING:
        pass
    except OSError:
        usage.is_complete = False
