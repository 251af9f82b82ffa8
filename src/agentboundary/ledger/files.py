"""Locked, durable file operations. Every write to a ledger goes through this module."""

import errno
import os
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import Self

if sys.platform != "win32":
    import fcntl
    import resource

PRIVATE, PUBLIC = 0o600, 0o644

# A forked child shares its parent's locks, and would keep them after the parent died.
_locks: set[int] = set()


def _close_inherited_locks() -> None:
    while _locks:
        os.close(_locks.pop())


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_close_inherited_locks)


def lock(descriptor: int, *, shared: bool = False) -> None:
    """Waits for the lock. `unlock` also closes the descriptor, as does a failure here."""
    _locks.add(descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
    except BaseException:
        unlock(descriptor)
        raise


def unlock(descriptor: int) -> None:
    if descriptor in _locks:
        _locks.remove(descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_UN)  # a child that is about to exec may hold a copy
        os.close(descriptor)


def is_locked(path: Path) -> bool:
    """Whether a living process holds this file's lock."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except FileNotFoundError:
        return False
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False


def write_at(descriptor: int, data: bytes | bytearray, offset: int) -> None:
    done = os.pwrite(descriptor, data, offset)
    while done < len(data):
        done += os.pwrite(descriptor, data[done:], offset + done)


def sync(descriptor: int) -> None:
    if sys.platform == "darwin":
        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)  # fsync there stops short of the disk
    else:
        os.fdatasync(descriptor)


def start_sync(descriptor: int, offset: int, length: int) -> None:
    """A hint that sets the disk to work, so that a `sync` soon after has less to wait for."""
    if sys.platform == "linux":
        os.posix_fadvise(
            descriptor, offset, min(length, 4095), os.POSIX_FADV_DONTNEED
        )  # evicts no whole page


def size_of(descriptor: int) -> int:
    return os.lseek(descriptor, 0, os.SEEK_END)


def make_folder(path: Path, mode: int = 0o777) -> None:
    if path.is_dir():
        return
    make_folder(path.parent)
    path.mkdir(mode, exist_ok=True)
    parent = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(parent)
    finally:
        os.close(parent)


class Folder:
    """A folder under its lock, which excludes threads and processes alike.

    Files are opened afresh under each lock, so one that was swapped is noticed and none stays open.
    Links are not followed: whoever can write the folder must not steer a write elsewhere.
    """

    descriptor: int

    def __init__(self, path: Path, parent: "Folder | None" = None) -> None:
        self.path = path
        self._parent = parent
        self._files: dict[str, int] = {}
        self._is_locked = False

    def __enter__(self) -> Self:
        flags = os.O_RDONLY | os.O_DIRECTORY
        if self._parent:
            self.descriptor = os.open(self.path.name, flags | os.O_NOFOLLOW, dir_fd=self._parent.descriptor)
        else:
            self.descriptor = os.open(self.path, flags)
        lock(self.descriptor)
        self._is_locked = True
        return self

    def __exit__(self, *exception: object) -> None:
        """Can be repeated, if Ctrl-C cut it short."""
        if self._is_locked and self.descriptor in _locks:
            fcntl.flock(self.descriptor, fcntl.LOCK_UN)  # a child that is about to exec may hold a copy
            self._is_locked = False
            _locks.remove(self.descriptor)
            os.close(self.descriptor)
        while self._files:
            os.close(self._files.popitem()[1])

    def subfolder(self, name: str, mode: int = 0o777) -> "Folder":
        with suppress(FileExistsError):
            os.mkdir(name, mode, dir_fd=self.descriptor)
            os.fsync(self.descriptor)
        return Folder(self.path / name, self)

    def file(self, name: str) -> int:
        """A descriptor for reading and writing, good until the lock is released."""
        if (descriptor := self._files.get(name)) is None:
            flags = os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK
            descriptor = self._files[name] = os.open(name, flags, dir_fd=self.descriptor)
        return descriptor

    def read(self, name: str, limit: int) -> bytes | None:
        """At most `limit` bytes, or None if there is no such file."""
        try:
            descriptor = self.file(name)
        except FileNotFoundError:
            return None
        return os.pread(descriptor, min(limit, size_of(descriptor)), 0)

    def create(self, name: str, mode: int) -> int:
        """A new, empty file. The caller closes it."""
        self.remove(name)
        return os.open(name, os.O_RDWR | os.O_CREAT | os.O_EXCL, mode, dir_fd=self.descriptor)

    def replace(self, name: str, data: bytes | bytearray, mode: int = PUBLIC) -> None:
        """Durably, and all or nothing."""
        draft = f".{name}.new"
        descriptor = self.create(draft, mode)
        try:
            write_at(descriptor, data, 0)
            sync(descriptor)
            os.rename(draft, name, src_dir_fd=self.descriptor, dst_dir_fd=self.descriptor)
        except OSError:
            self.remove(draft)
            raise
        finally:
            os.close(descriptor)
        if name in self._files:
            os.close(self._files.pop(name))
        os.fsync(self.descriptor)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(name, dir_fd=self.descriptor)

    def free_bytes(self) -> int:
        """Less a few blocks, since each file grows by whole ones."""
        disk = os.fstatvfs(self.descriptor)
        blocks = disk.f_bavail if os.geteuid() else disk.f_bfree
        return (blocks - 4) * disk.f_frsize if disk.f_blocks else sys.maxsize

    def require_room(self, needed: int, longest_file: int) -> None:
        """Raises the error that writing so many bytes more, to a file that long, would meet."""
        if self.free_bytes() < needed:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        limit = resource.getrlimit(resource.RLIMIT_FSIZE)[0]
        if limit != resource.RLIM_INFINITY and longest_file > limit:
            raise OSError(errno.EFBIG, os.strerror(errno.EFBIG))


def is_regular(path: Path) -> bool:
    """False for a link too, which in someone else's ledger could lead to one of our own files."""
    try:
        return stat.S_ISREG(path.lstat().st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return False
