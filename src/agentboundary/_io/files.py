"""Writing to open files, and making the writes durable."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

if sys.platform == "darwin":
    import fcntl

PRIVATE, PUBLIC = 0o600, 0o644


def write_at(descriptor: int, data: bytes | bytearray, offset: int) -> None:
    """Writes all of the data at that offset."""
    done = os.pwrite(descriptor, data, offset)
    while done < len(data):
        done += os.pwrite(descriptor, data[done:], offset + done)


def fsync(descriptor: int) -> None:
    """Waits until the file's content is on disk."""
    if sys.platform == "darwin":
        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)  # fsync there stops short of the disk
    elif sys.platform == "win32":
        os.fsync(descriptor)
    else:
        os.fdatasync(descriptor)


@contextmanager
def replacing(path: str | os.PathLike[str], mode: int, dir_fd: int | None = None) -> Iterator[BinaryIO]:
    """Opens a new file that takes the place of `path`, whole and fsynced, if the block ends without error."""
    folder, name = os.path.split(path)
    temporary = os.path.join(folder, f".{name}.new")
    try:
        with suppress(FileNotFoundError):
            os.unlink(temporary, dir_fd=dir_fd)
        with open(temporary, "xb", opener=partial(os.open, mode=mode, dir_fd=dir_fd)) as file:
            yield file
            file.flush()
            fsync(file.fileno())
        os.replace(temporary, path, src_dir_fd=dir_fd, dst_dir_fd=dir_fd)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary, dir_fd=dir_fd)
        raise


def start_writeback(descriptor: int, offset: int, length: int) -> None:
    """Asks the kernel to start writing the range, so that an `fsync` soon after has less to wait for."""
    if sys.platform == "linux":
        # A length under one page evicts nothing from the cache.
        os.posix_fadvise(descriptor, offset, min(length, 4095), os.POSIX_FADV_DONTNEED)


def size_of(descriptor: int) -> int:
    return os.lseek(descriptor, 0, os.SEEK_END)


def make_folder(path: Path, mode: int = 0o777) -> None:
    """Creates the folder and any missing parents, durably."""
    if path.is_dir():
        return
    make_folder(path.parent)
    path.mkdir(mode, exist_ok=True)
    parent = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(parent)
    finally:
        os.close(parent)


def is_regular(path: Path) -> bool:
    """Whether the path is a regular file. A link is not, since it could lead to one of our own files."""
    try:
        return stat.S_ISREG(path.lstat().st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return False
