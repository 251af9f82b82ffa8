"""Reaches files beneath a folder without following any link on the way."""

import hashlib
import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple, Self

from agentboundary._io.content import content_digest, copy_content
from agentboundary._io.files import PRIVATE, PUBLIC, replacing, write_at

# Only Linux has O_PATH, and on Windows, where this module is imported but not used, there is none of these.
_STEP = sum(getattr(os, flag, 0) for flag in ("O_PATH", "O_DIRECTORY", "O_NOFOLLOW"))
# Set-id bits are left out: a sandbox must not be able to leave a set-uid program on the host.
_KEPT_MODE = 0o170777
_FEW = 16  # past this many files, one sync of the filesystem is quicker than one for each
MISSING = (FileNotFoundError, NotADirectoryError)


class FileState(NamedTuple):
    """What is compared to tell whether a file has changed."""

    mode: int
    size: int
    mtime_ns: int
    ctime_ns: int
    digest: str | None = None

    @classmethod
    def of(cls, status: os.stat_result, digest: str | None = None) -> Self:
        return cls(
            status.st_mode & _KEPT_MODE, status.st_size, status.st_mtime_ns, status.st_ctime_ns, digest
        )

    @classmethod
    def from_json(cls, values: list[Any]) -> Self:
        """Raises ValueError or TypeError if the values are no state."""
        state = cls(*values)
        if {*map(type, state[:4])} != {int} or not 0 <= state.mode <= 0o177777:
            raise ValueError(values)
        return state


def is_directory(state: FileState | None) -> bool:
    return state is not None and stat.S_ISDIR(state.mode)


def same(one: FileState | None, other: FileState | None) -> bool:
    """Compares by digest if both have one, and otherwise by size and times."""
    if one is None or other is None:
        return one is other
    if one.mode != other.mode:
        return False
    if one.digest and other.digest:
        return one.digest == other.digest
    return one[:4] == other[:4] or not (stat.S_ISREG(one.mode) or stat.S_ISLNK(one.mode))


def join(parent: str, name: str) -> str:
    return f"{parent}/{name}" if parent else name


def ancestors(path: str) -> Iterator[str]:
    """Yields the folders above a path, nearest first, without the root."""
    while path := path.rpartition("/")[0]:
        yield path


class Folder:
    """An open folder. Paths are relative to it, and a link in place of a folder counts as missing."""

    __slots__ = ("_digests", "fd")

    def __init__(self, fd: int) -> None:
        self.fd = fd
        self._digests: dict[tuple[int, ...], str] | None = None

    @classmethod
    def at(cls, path: str | os.PathLike[str]) -> Self:
        return cls(os.open(path, os.O_RDONLY | os.O_DIRECTORY))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.fd)

    def enter(self, path: str) -> "Folder":
        first, *rest = path.split("/")
        fd = os.open(first or ".", _STEP, dir_fd=self.fd)
        for name in rest:
            outer = fd
            try:
                fd = os.open(name, _STEP, dir_fd=outer)
            finally:
                os.close(outer)
        return Folder(fd)

    def open(self, path: str, flags: int = os.O_RDONLY) -> int:
        # Without O_NONBLOCK, a FIFO put in a file's place would block for ever.
        flags |= os.O_NOFOLLOW | os.O_NONBLOCK
        parent, _, name = path.rpartition("/")
        if not parent:
            return os.open(name or ".", flags, PUBLIC, dir_fd=self.fd)
        with self.enter(parent) as folder:
            return os.open(name, flags, PUBLIC, dir_fd=folder.fd)

    def open_folder(self, path: str) -> "Folder":
        """Like `enter`, but the result can also be listed and fsynced."""
        return Folder(self.open(path, os.O_DIRECTORY))

    def content(self, path: str, limit: int = -1) -> bytes:
        with self.reader(path) as file:
            return file.read(limit)

    def reader(self, path: str) -> io.BufferedReader:
        return open(self.open(path), "rb")

    def stat(self, path: str) -> os.stat_result:
        parent, _, name = path.rpartition("/")
        if not parent:
            return os.lstat(name or ".", dir_fd=self.fd)
        with self.enter(parent) as folder:
            return os.lstat(name, dir_fd=folder.fd)

    def readlink(self, path: str) -> bytes:
        parent, _, name = path.rpartition("/")
        with self.enter(parent) as folder:
            return os.readlink(os.fsencode(name), dir_fd=folder.fd)

    def names(self, path: str = "") -> list[str]:
        with self.open_folder(path) as folder:
            return os.listdir(folder.fd)

    def walk(self, top: str = "") -> Iterator[tuple[str, os.stat_result]]:
        """Yields every entry below `top`, each folder before it is opened. Skips what vanishes meanwhile."""
        waiting = [top]
        while waiting:
            parent = waiting.pop()
            with suppress(*MISSING), self.open_folder(parent) as folder:
                for name in os.listdir(folder.fd):
                    try:
                        status = folder.stat(name)
                    except MISSING:
                        continue
                    yield join(parent, name), status
                    if stat.S_ISDIR(status.st_mode):
                        waiting.append(join(parent, name))

    def make_folders(self, path: str, mode: int) -> int:
        """Creates a folder and its parents, where they are missing. Returns how many were."""
        made = 0
        for step in reversed([path, *ancestors(path)] if path else []):
            above, _, name = step.rpartition("/")
            with self.enter(above) as parent, suppress(FileExistsError):
                os.mkdir(name, mode, dir_fd=parent.fd)
                made += 1
        return made

    def create(self, name: str, mode: int) -> int:
        """Opens a new, empty file in place of any of that name. The caller closes it."""
        self.remove(name)
        return os.open(name, os.O_RDWR | os.O_CREAT | os.O_EXCL, mode, dir_fd=self.fd)

    def replace(self, name: str, data: bytes | bytearray, mode: int = PRIVATE) -> None:
        """Writes a file in this folder atomically: after a crash it holds the old content or the new."""
        with replacing(name, mode, self.fd) as file:
            write_at(file.fileno(), data, 0)
        os.fsync(self.fd)

    def remove(self, path: str) -> None:
        """Deletes a file, if it exists."""
        parent, _, name = path.rpartition("/")
        with suppress(FileNotFoundError):
            if not parent:
                os.unlink(name, dir_fd=self.fd)
                return
            with self.enter(parent) as folder:
                os.unlink(name, dir_fd=folder.fd)

    def remove_folder(self, path: str) -> None:
        """Deletes an empty folder."""
        parent, _, name = path.rpartition("/")
        with self.enter(parent) as folder:
            os.rmdir(name, dir_fd=folder.fd)

    def sync(self, paths: list[str]) -> None:
        """Waits until these files and folders are on disk."""
        if len(paths) > _FEW and sys.platform == "linux":
            from agentboundary._io import libc  # loads ctypes, which is slow

            with self.open_folder("") as readable:
                libc.call("syncfs", readable.fd)
            return
        for path in paths:
            try:
                entry = Folder(self.open(path))
            except OSError:
                continue  # a link, or something that has since been removed
            with entry:
                if not stat.S_ISFIFO(os.fstat(entry.fd).st_mode):
                    os.fsync(entry.fd)

    def remember_digests(self) -> None:
        """From now on, hashes a file with several names only once, unless its size or times change."""
        self._digests = {}

    def state(self, path: str, *, digest: bool = True) -> FileState | None:
        try:
            status = self.stat(path)
            return FileState.of(status, self.digest(path, status.st_mode) if digest else None)
        except MISSING:
            return None

    def digest(self, path: str, mode: int) -> str | None:
        """Returns the SHA-256 of a file's content or of a link's target text."""
        if stat.S_ISLNK(mode):
            return hashlib.sha256(self.readlink(path)).hexdigest()
        if not stat.S_ISREG(mode):
            return None
        fd = self.open(path)
        try:
            if self._digests is None or (status := os.fstat(fd)).st_nlink == 1:
                return content_digest(fd)
            key = status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
            if key not in self._digests:
                self._digests[key] = content_digest(fd)
            return self._digests[key]
        finally:
            os.close(fd)


def copy_entry(source: Folder, path: str, target: Folder, name: str, *, content: bool = True) -> None:
    """Copies a file, link or FIFO with its mode and times, to a new name directly in `target`."""
    status = source.stat(path)
    if stat.S_ISLNK(status.st_mode):
        os.symlink(source.readlink(path), name, dir_fd=target.fd)
    elif stat.S_ISREG(status.st_mode):
        with open(target.create(name, PRIVATE), "wb", 0) as copy:
            if content:
                with source.reader(path) as original:
                    copy_content(original.fileno(), copy.fileno())
    else:
        os.mkfifo(name, dir_fd=target.fd)
    if not stat.S_ISLNK(status.st_mode):
        os.chmod(name, status.st_mode & 0o777, dir_fd=target.fd)
    os.utime(name, ns=(status.st_atime_ns, status.st_mtime_ns), dir_fd=target.fd, follow_symlinks=False)


def set_mode(folder: Folder, path: str, mode: int) -> None:
    """Changes a mode without following a link."""
    if sys.platform == "linux":  # older C libraries there refuse follow_symlinks=False
        with Folder(folder.open(path, os.O_PATH)) as entry:
            os.chmod(f"/proc/self/fd/{entry.fd}", mode & 0o7777)
    else:
        above, _, name = path.rpartition("/")
        with folder.enter(above) as parent:
            os.chmod(name or ".", mode & 0o7777, dir_fd=parent.fd, follow_symlinks=False)


@contextmanager
def writable_parent(root: Folder, path: str) -> Iterator[tuple[Folder, str]]:
    """Opens the folder that holds `path`, made writable for a moment if its owner had locked it."""
    above, _, name = path.rpartition("/")
    with root.enter(above) as parent:
        if os.access(".", os.W_OK, dir_fd=parent.fd):
            yield parent, name
            return
        mode = parent.stat("").st_mode
        set_mode(parent, "", mode | stat.S_IWUSR)
        try:
            yield parent, name
        finally:
            set_mode(parent, "", mode)


def remove_tree(top: Folder) -> None:
    """Empties a folder, however deep, and whatever modes a command left in it."""
    waiting = top.names()
    while waiting:
        name = waiting.pop()
        if not stat.S_ISDIR(top.stat(name).st_mode):
            top.remove(name)
            continue
        set_mode(top, name, 0o700)
        with top.open_folder(name) as folder:
            for entry in list(os.scandir(folder.fd)):
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(os.urandom(12).hex())
                    set_mode(folder, entry.name, 0o700)
                    os.rename(entry.name, waiting[-1], src_dir_fd=folder.fd, dst_dir_fd=top.fd)
                else:
                    folder.remove(entry.name)
        os.rmdir(name, dir_fd=top.fd)
