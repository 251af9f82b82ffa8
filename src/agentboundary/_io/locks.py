"""File locks that a forked child does not inherit, and a folder held under one."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from agentboundary._io.files import PRIVATE, size_of
from agentboundary._io.folder import Folder

if sys.platform != "win32":
    import fcntl
    import resource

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


@contextmanager
def shared_lock(path: Path) -> Iterator[None]:
    """Keeps writers out of a folder while it is read. On Windows there are no writers to keep out."""
    if sys.platform == "win32":
        yield
        return
    descriptor = os.open(path, os.O_RDONLY)
    lock(descriptor, shared=True)
    try:
        yield
    finally:
        unlock(descriptor)


@contextmanager
def kept_in_place(path: Path) -> Iterator[None]:
    """Holds a file's shared lock, which tells `replaceable` that the file must stay."""
    while True:
        lock(descriptor := os.open(path, os.O_RDONLY | os.O_NONBLOCK), shared=True)
        try:
            if os.path.samestat(os.fstat(descriptor), path.stat()):  # or it was replaced during the wait
                yield
                return
        finally:
            unlock(descriptor)


@contextmanager
def replaceable(path: Path) -> Iterator[None]:
    """Keeps `kept_in_place` waiting. Raises BlockingIOError if that holds the file already."""
    with path.open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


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


class LockedFolder(Folder):
    """A folder under its lock, which excludes threads and processes alike.

    Files are opened afresh under each lock, so one that was swapped is noticed and none stays open.
    """

    def __init__(self, path: Path, parent: Folder | None = None) -> None:
        self.path = path
        self._parent = parent
        self._files: dict[str, int] = {}
        self._is_locked = False

    def __enter__(self) -> Self:
        flags = os.O_RDONLY | os.O_DIRECTORY
        if self._parent:
            self.fd = os.open(self.path.name, flags | os.O_NOFOLLOW, dir_fd=self._parent.fd)
        else:
            self.fd = os.open(self.path, flags)
        lock(self.fd)
        self._is_locked = True
        return self

    def __exit__(self, *exception: object) -> None:
        """Releases the lock and closes the files. It can be called again if Ctrl-C cut it short."""
        if self._is_locked and self.fd in _locks:
            fcntl.flock(self.fd, fcntl.LOCK_UN)  # a child that is about to exec may hold a copy
            self._is_locked = False
            _locks.remove(self.fd)
            os.close(self.fd)
        while self._files:
            os.close(self._files.popitem()[1])

    def subfolder(self, name: str, mode: int = 0o777) -> "LockedFolder":
        with suppress(FileExistsError):
            os.mkdir(name, mode, dir_fd=self.fd)
            os.fsync(self.fd)
        return LockedFolder(self.path / name, self)

    def file(self, name: str, flags: int = 0) -> int:
        """A descriptor for reading and writing, good until the lock is released."""
        if (descriptor := self._files.get(name)) is None:
            descriptor = self._files[name] = self.open(name, os.O_RDWR | flags)
        return descriptor

    def read(self, name: str, limit: int) -> bytes | None:
        """At most `limit` bytes, or None if there is no such file."""
        try:
            descriptor = self.file(name)
        except FileNotFoundError:
            return None
        return os.pread(descriptor, min(limit, size_of(descriptor)), 0)

    def replace(self, name: str, data: bytes | bytearray, mode: int = PRIVATE) -> None:
        if name in self._files:
            os.close(self._files.pop(name))
        super().replace(name, data, mode)

    def free_bytes(self) -> int:
        """The free space on the disk, less a few blocks, since each file grows by whole ones."""
        disk = os.fstatvfs(self.fd)
        blocks = disk.f_bavail if os.geteuid() else disk.f_bfree
        return (blocks - 4) * disk.f_frsize if disk.f_blocks else sys.maxsize

    def require_room(self, needed: int, longest_file: int) -> None:
        """Raises the error that writing so many bytes more, to a file that long, would meet."""
        if self.free_bytes() < needed:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        limit = resource.getrlimit(resource.RLIMIT_FSIZE)[0]
        if limit != resource.RLIM_INFINITY and longest_file > limit:
            raise OSError(errno.EFBIG, os.strerror(errno.EFBIG))
