"""Writes a sandbox's layer of changed files, within its size limit."""

import contextlib
import errno
import os
import stat
import time
from functools import partial
from typing import NamedTuple

from agentboundary._io.folder import MISSING, FileState, Folder, copy_entry, same, set_mode
from agentboundary.sandbox.changes.marks import LAYER, MARKS, Marks
from agentboundary.sandbox.filesystem.daemon.judge import Events
from agentboundary.sandbox.filesystem.daemon.loop import Slow
from agentboundary.sandbox.filesystem.daemon.nodes import Directory, Node

MAX_NAMES = 1_000_000  # each costs the daemon memory
_NAME_BYTES = 1024  # what a name counts towards the limit, so that empty files cannot fill a disk
QUICK_BYTES = 1 << 20
_QUICK_FILES = 32
_INCOMING, _EMPTY = "incoming", "empty"
_FRESH_SECONDS = 5


class _Copy(NamedTuple):
    name: str
    base: FileState


class Storage:
    def __init__(self, home: Folder, source: Folder, limit: int, events: Events) -> None:
        self.home, self._source, self._limit, self._events = home, source, limit, events
        self.files = Folder(home.open(LAYER, os.O_DIRECTORY))
        self._ready: dict[str, tuple[_Copy, float]] = {}
        try:
            with contextlib.suppress(FileExistsError):
                os.mkdir(_INCOMING, 0o700, dir_fd=home.fd)
            for name in home.names(_INCOMING):
                os.unlink(f"{_INCOMING}/{name}", dir_fd=home.fd)
            self.reload()
        except BaseException:
            os.close(self.files.fd)
            raise

    @staticmethod
    def empty_home(home: Folder) -> int:
        """A layer that stays empty, for a tree that is only read."""
        for folder in (_EMPTY, f"{_EMPTY}/{LAYER}"):
            with contextlib.suppress(FileExistsError):
                os.mkdir(folder, 0o700, dir_fd=home.fd)
        os.close(os.open(f"{_EMPTY}/{MARKS}", os.O_CREAT, 0o600, dir_fd=home.fd))
        return home.open(_EMPTY, os.O_DIRECTORY)

    def sync(self, path: str) -> None:
        self.marks.sync()
        with contextlib.suppress(*MISSING, PermissionError), Folder(self.files.open(path)) as file:
            os.fsync(file.fd)

    def reload(self) -> None:
        self.marks = Marks(self.home)
        entries = [status for _, status in self.files.walk()]
        self._names = len(entries)
        self._bytes = sum({status.st_ino: _content_size(status) for status in entries}.values())

    def claim(self, size: int, names: int = 0) -> None:
        """Counts bytes and names towards the limits, or gives them back if negative."""
        total_size, total_names = self._bytes + size, self._names + names
        too_large = total_size + total_names * _NAME_BYTES > self._limit
        if (too_large or total_names > MAX_NAMES) and (size > 0 or names > 0):
            limit = f"{self._limit:,} bytes" if too_large else f"{MAX_NAMES:,} files"
            self._events.notice(f"The pending changes reached their limit of {limit}.")
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        self._bytes, self._names = total_size, total_names

    def prepare(self, nodes: list[Node]) -> None:
        """Has large or many files copied aside before an operation that needs them all in the layer."""
        wanted = [node for node in nodes if not node.own and node.kind != stat.S_IFDIR]
        if any(node.kind not in (stat.S_IFREG, stat.S_IFLNK, stat.S_IFIFO) for node in wanted):
            raise OSError(errno.EPERM, "the host's sockets and devices cannot be copied")
        size = sum(node.size for node in wanted)
        self.claim(size, len(wanted))
        self.claim(-size, -len(wanted))
        missing = [node.path for node in wanted if not self._is_ready(node)]
        if missing and (len(missing) > _QUICK_FILES or size > QUICK_BYTES):
            raise Slow(partial(self._copy_aside, missing))

    def adopt(self, node: Node, *, content: bool = True) -> None:
        """Brings a node into the layer, with the folders above it."""
        if node.own:
            return
        assert node.parent
        self.adopt(node.parent)
        if isinstance(node, Directory):
            self._adopt_folder(node)
        else:
            self._adopt_file(node, content)
        node.own, node.attributes = True, None
        node.parent.own_names.add(node.name)

    def note_base(self, node: Node, *, deleted: bool) -> None:
        """Before a path is deleted or replaced: remembers what the source held there."""
        known = self.marks.base.get(node.path) if node.own else None
        if known is None and (not node.own or isinstance(node, Directory)):
            known = self._unread_base(node)
        if known is not None and (deleted or not node.own):
            self.marks.add(node.path, known, deleted=deleted)

    def touch(self, folder: Directory) -> None:
        """Tools notice a folder's lost or gained names by its time."""
        with contextlib.suppress(OSError):  # deleting must work at the limit too
            self.adopt(folder)
            os.utime(folder.path or ".", dir_fd=self.files.fd)

    def open(self, path: str, flags: int) -> int:
        try:
            return os.open(path, flags | os.O_NOFOLLOW, dir_fd=self.files.fd)
        except PermissionError:
            # The mode was checked when the command opened the file, and may have changed since.
            mode = self.files.stat(path).st_mode
            set_mode(self.files, path, mode | 0o600)
            try:
                return self.files.open(path, flags)
            finally:
                set_mode(self.files, path, mode)

    def open_nameless_copy(self, fd: int) -> int:
        """For writing to a file of the source that was deleted while it was open."""
        self.claim(os.fstat(fd).st_size)
        copy = os.open(_INCOMING, os.O_TMPFILE | os.O_RDWR, 0o600, dir_fd=self.home.fd)
        while os.sendfile(copy, fd, os.lseek(copy, 0, os.SEEK_CUR), 1 << 30):
            pass
        os.fchmod(copy, os.fstat(fd).st_mode & 0o777)
        return copy

    def drop_if_masking(self, node: Node) -> bool:
        """A file that was only touched must not mask the host's later edit."""
        base = self.marks.base.get(node.path)
        if base is None or node.opens or node.other_links or base.size > QUICK_BYTES:
            return False
        theirs = self._source.state(node.path, digest=False)
        if (theirs and theirs[:4] == base[:4]) or not node.own:
            return False
        if self.files.stat(node.path).st_size != base.size or not same(base, self.files.state(node.path)):
            return False
        if node.path in self.marks.deleted:
            self.marks.deleted.remove(node.path)
            self.marks.save()
        os.unlink(node.path, dir_fd=self.files.fd)
        self.marks.forget(node.path)
        self.marks.save()
        self.claim(-base.size, -1)
        return True

    def _adopt_folder(self, node: Directory) -> None:
        self.claim(0, 1)
        base = self._source.state(node.path, digest=False)
        if base is None or not stat.S_ISDIR(base.mode):
            # It only leads to a scratch folder. With a base, it is no change by itself.
            base = FileState(stat.S_IFDIR | 0o755, 0, 0, 0)
        self.marks.add(node.path, base)
        os.mkdir(node.path, stat.S_IMODE(base.mode), dir_fd=self.files.fd)

    def _adopt_file(self, node: Node, content: bool) -> None:
        if content:
            self.prepare([node])
        copy = (
            self._ready.pop(node.path)[0]
            if content and self._is_ready(node)
            else self._copy(node.path, content)
        )
        incoming = f"{_INCOMING}/{copy.name}"
        try:
            self.claim(_content_size(self.home.stat(incoming)), 1)
            self.marks.add(node.path, copy.base if content else self._unread_base(node) or copy.base)
            os.rename(incoming, node.path, src_dir_fd=self.home.fd, dst_dir_fd=self.files.fd)
        except OSError:
            os.unlink(incoming, dir_fd=self.home.fd)
            raise
        node.close_file()

    def _unread_base(self, node: Node) -> FileState | None:
        """If the host changed a file after the sandbox read it, replacing it is a conflict too."""
        current = self._source.state(node.path, digest=node.size <= QUICK_BYTES)
        if current is None or stat.S_IFMT(current.mode) != node.kind:
            return None if node.own else node.stamp
        if node.last_read and node.last_read[1:3] != current[1:3]:
            return node.last_read
        return current

    def _is_ready(self, node: Node) -> bool:
        if node.path not in self._ready:
            return False
        copy, made_at = self._ready[node.path]
        if time.monotonic() - made_at < _FRESH_SECONDS or same(copy.base, node.stamp):
            return True
        del self._ready[node.path]
        os.unlink(f"{_INCOMING}/{copy.name}", dir_fd=self.home.fd)
        return False

    def _copy_aside(self, paths: list[str]) -> None:
        copies = {path: self._copy(path, content=True) for path in paths}
        self._ready.update({path: (copy, time.monotonic()) for path, copy in copies.items()})

    def _copy(self, path: str, content: bool) -> _Copy:
        name = os.urandom(12).hex()
        with self.home.enter(_INCOMING) as incoming:
            try:
                status = self._source.stat(path)
                copy_entry(self._source, path, incoming, name, content=content)
                digest = incoming.digest(name, status.st_mode) if content else None
            except OSError:
                with contextlib.suppress(*MISSING):
                    os.unlink(name, dir_fd=incoming.fd)
                raise
        return _Copy(name, FileState.of(status, digest))


def _content_size(status: os.stat_result) -> int:
    return status.st_size if stat.S_ISREG(status.st_mode) else 0
