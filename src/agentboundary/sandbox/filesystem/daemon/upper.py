"""Writes a sandbox's upper layer, within its size limit: copy-up, base states and whiteouts."""

import contextlib
import errno
import os
import stat
import time
from functools import partial
from typing import NamedTuple

from agentboundary._io.folder import MISSING, FileState, Folder, copy_content, copy_entry, same, set_mode
from agentboundary.sandbox.changes.upper_layer import UPPER, LayerLog
from agentboundary.sandbox.filesystem.daemon.access import EventQueue, failure
from agentboundary.sandbox.filesystem.daemon.loop import WouldBlock
from agentboundary.sandbox.filesystem.daemon.nodes import Directory, Node

_MAX_NAMES = 1_000_000  # each costs the daemon memory
_NAME_BYTES = 1024  # what a name counts towards the limit, so that empty files cannot fill a disk
_QUICK_BYTES = 1 << 20
_QUICK_FILES = 32
_INCOMING = "incoming"  # holds copies until they are complete
_FRESH_SECONDS = 5


class _Copy(NamedTuple):
    name: str
    base: FileState


class UpperWriter:
    def __init__(self, home: Folder, lower: Folder, limit: int, events: EventQueue) -> None:
        self._home, self.lower, self._limit, self._events = home, lower, limit, events
        self._ready: dict[str, tuple[_Copy, float]] = {}
        home.make_folders(_INCOMING, 0o700)
        for name in home.names(_INCOMING):
            home.remove(f"{_INCOMING}/{name}")
        self.files = home.open_folder(UPPER)
        self.fd = self.files.fd

    def sync(self, path: str) -> None:
        self.log.sync()
        with contextlib.suppress(*MISSING, PermissionError), Folder(self.files.open(path)) as file:
            os.fsync(file.fd)

    def load(self) -> None:
        self.log = LayerLog(self._home)
        entries = [status for _, status in self.files.walk()]
        self._names = len(entries)
        self._bytes = sum({status.st_ino: _content_size(status) for status in entries}.values())

    def reserve(self, size: int, names: int = 0) -> None:
        """Counts bytes and names towards the limits, or gives them back if negative."""
        total_size, total_names = self._bytes + size, self._names + names
        too_large = total_size + total_names * _NAME_BYTES > self._limit
        if (too_large or total_names > _MAX_NAMES) and (size > 0 or names > 0):
            limit = f"{self._limit:,} bytes" if too_large else f"{_MAX_NAMES:,} files"
            self._events.notice(f"The pending changes reached their limit of {limit}.")
            raise failure(errno.ENOSPC)
        self._bytes, self._names = total_size, total_names

    def prepare(self, nodes: list[Node]) -> None:
        """Checks that these nodes fit. If they are large or many, has another thread copy them first."""
        wanted = [node for node in nodes if not node.in_upper and node.kind != stat.S_IFDIR]
        if any(node.kind not in (stat.S_IFREG, stat.S_IFLNK, stat.S_IFIFO) for node in wanted):
            raise failure(errno.EPERM)  # a socket or device
        size = sum(node.size for node in wanted)
        self.reserve(size, len(wanted))
        self.reserve(-size, -len(wanted))
        missing = [node.path for node in wanted if not self._is_ready(node)]
        if missing and (len(missing) > _QUICK_FILES or size > _QUICK_BYTES):
            raise WouldBlock(partial(self._copy_ahead, missing))

    def copy_up(self, node: Node, content: bool = True) -> None:
        """Copies a node, and the folders above it, into the upper layer."""
        if node.in_upper:
            return
        assert node.parent
        self.copy_up(node.parent)
        if isinstance(node, Directory):
            self._copy_up_folder(node)
        else:
            self._copy_up_file(node, content)
        node.in_upper, node.attributes = True, None
        node.parent.upper_names.add(node.name)

    def log_base(self, node: Node, *, whiteout: bool) -> None:
        """Logs the lower state of a path that is about to be deleted or replaced."""
        known = self.log.base.get(node.path) if node.in_upper else None
        if known is None and (not node.in_upper or isinstance(node, Directory)):
            known = self._base_when_read(node)
        if known is not None and (whiteout or not node.in_upper):
            self.log.add(node.path, known, whiteout=whiteout)

    def touch(self, folder: Directory) -> None:
        """Updates a folder's mtime, by which tools notice that its names changed."""
        with contextlib.suppress(OSError):  # deleting must work at the limit too
            self.copy_up(folder)
            os.utime(folder.path or ".", dir_fd=self.fd)

    def open(self, path: str, flags: int) -> int:
        try:
            return os.open(path, flags | os.O_NOFOLLOW, dir_fd=self.fd)
        except PermissionError:
            # The mode was checked when the command opened the file, and may have changed since.
            mode = self.files.stat(path).st_mode
            set_mode(self.files, path, mode | 0o600)
            try:
                return self.files.open(path, flags)
            finally:
                set_mode(self.files, path, mode)

    def copy_unlinked(self, fd: int) -> int:
        """Returns a writable copy of a lower file that was deleted while open."""
        self.reserve(os.fstat(fd).st_size)
        copy = os.open(_INCOMING, os.O_TMPFILE | os.O_RDWR, 0o600, dir_fd=self._home.fd)
        copy_content(fd, copy)
        os.fchmod(copy, os.fstat(fd).st_mode & 0o777)
        return copy

    def drop_if_unchanged(self, node: Node) -> bool:
        """Drops an upper copy that equals its base, if it would mask a later edit on the host."""
        base = self.log.base.get(node.path)
        if base is None or node.opens or node.other_links or base.size > _QUICK_BYTES:
            return False
        theirs = self.lower.state(node.path, digest=False)
        if (theirs and theirs[:4] == base[:4]) or not node.in_upper:
            return False
        if self.files.stat(node.path).st_size != base.size or not same(base, self.files.state(node.path)):
            return False
        self.log.drop_whiteouts({node.path})
        self.files.remove(node.path)
        self.log.forget(node.path)
        self.log.save()
        self.reserve(-base.size, -1)
        return True

    def _copy_up_folder(self, node: Directory) -> None:
        self.reserve(0, 1)
        base = self.lower.state(node.path, digest=False)
        if base is None or not stat.S_ISDIR(base.mode):
            # It only leads to a scratch folder. With a base, it is no change by itself.
            base = FileState(stat.S_IFDIR | 0o755, 0, 0, 0)
        self.log.add(node.path, base)
        os.mkdir(node.path, stat.S_IMODE(base.mode), dir_fd=self.fd)

    def _copy_up_file(self, node: Node, content: bool) -> None:
        if content:
            self.prepare([node])
        ready = content and self._is_ready(node)
        copy = self._ready.pop(node.path)[0] if ready else self._copy(node.path, content)
        incoming = f"{_INCOMING}/{copy.name}"
        try:
            self.reserve(_content_size(self._home.stat(incoming)), 1)
            self.log.add(node.path, copy.base if content else self._base_when_read(node) or copy.base)
            os.rename(incoming, node.path, src_dir_fd=self._home.fd, dst_dir_fd=self.fd)
        except OSError:
            self._home.remove(incoming)
            raise

    def _base_when_read(self, node: Node) -> FileState | None:
        """Returns the lower state as the sandbox last read it, so that a later host edit conflicts."""
        current = self.lower.state(node.path, digest=node.size <= _QUICK_BYTES)
        if current is None or stat.S_IFMT(current.mode) != node.kind:
            return None if node.in_upper else node.lower_state
        if node.last_read and node.last_read[1:3] != current[1:3]:
            return node.last_read
        return current

    def _is_ready(self, node: Node) -> bool:
        if node.path not in self._ready:
            return False
        copy, made_at = self._ready[node.path]
        if time.monotonic() - made_at < _FRESH_SECONDS or same(copy.base, node.lower_state):
            return True
        del self._ready[node.path]
        self._home.remove(f"{_INCOMING}/{copy.name}")
        return False

    def _copy_ahead(self, paths: list[str]) -> None:
        copies = {path: self._copy(path, content=True) for path in paths}
        self._ready |= {path: (copy, time.monotonic()) for path, copy in copies.items()}

    def _copy(self, path: str, content: bool) -> _Copy:
        name = os.urandom(12).hex()
        with self._home.enter(_INCOMING) as incoming:
            try:
                status = self.lower.stat(path)
                copy_entry(self.lower, path, incoming, name, content=content)
                digest = incoming.digest(name, status.st_mode) if content else None
            except OSError:
                incoming.remove(name)
                raise
        return _Copy(name, FileState.of(status, digest))


def _content_size(status: os.stat_result) -> int:
    return status.st_size if stat.S_ISREG(status.st_mode) else 0
