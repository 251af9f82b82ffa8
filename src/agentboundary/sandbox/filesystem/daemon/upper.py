"""Writes a sandbox's upper layer, within its size limit: copies files up, and drops needless copies."""

import contextlib
import errno
import os
import stat
import time
from functools import partial
from typing import NamedTuple

from agentboundary._io.acl import bits_held_back
from agentboundary._io.content import copy_content
from agentboundary._io.folder import (
    MISSING,
    FileState,
    Folder,
    copy_entry,
    is_directory,
    join,
    same,
    set_mode,
)
from agentboundary.sandbox.changes.upper_layer import UPPER
from agentboundary.sandbox.filesystem.daemon.access import EventQueue, failure
from agentboundary.sandbox.filesystem.daemon.bases import Bases
from agentboundary.sandbox.filesystem.daemon.loop import WouldBlock, disk_work
from agentboundary.sandbox.filesystem.daemon.nodes import Directory, Node
from agentboundary.sandbox.reserve import CommitReserve, free_space

_MAX_NAMES = 1_000_000  # each costs the daemon memory
_NAME_BYTES = 1024  # what a name counts towards the limit, so that empty files cannot fill a disk
_MAX_PATH_BYTES = 4095  # the longest that the kernel takes
_QUICK_BYTES = 1 << 20
_QUICK_FILES = 32
_INCOMING = "incoming"  # holds copies until they are complete
_FRESH_SECONDS = 5
_NEVER_ALLOCATED = 8 << 20  # this much free space may be the disk's reserve, out on loan


class _Copy(NamedTuple):
    name: str
    base: FileState


class UpperWriter:
    def __init__(self, home: Folder, lower: Folder, limit: int, events: EventQueue) -> None:
        self._home, self.lower, self._limit, self._events = home, lower, limit, events
        self._ready: dict[str, tuple[_Copy, float]] = {}
        self._commit_reserve = CommitReserve(home)
        self.bases = Bases(home, lower, events)
        self._modified: dict[str, int] = {}  # the ctime of each copy that was found to differ from its base
        self.nameless: set[Node] = set()  # open files that may have no name, and still take room
        self.linkable: set[Node] = set()  # those of them that O_TMPFILE made
        home.make_folders(_INCOMING, 0o700)
        for name in home.names(_INCOMING):
            home.remove(f"{_INCOMING}/{name}")
        self.files = home.open_folder(UPPER)
        self.fd = self.files.fd

    def sync(self, path: str) -> None:
        self.bases.sync()
        with contextlib.suppress(*MISSING, PermissionError), Folder(self.files.open(path)) as file:
            os.fsync(file.fd)

    def load(self) -> None:
        self.bases.load()
        self.log = self.bases.log
        self.count()

    def count(self) -> None:
        entries = [status for _, status in self.files.walk()]
        self._names = len(entries)
        self._bytes = sum({status.st_ino: _content_size(status) for status in entries}.values())
        held = (os.fstat(node.fd) for node in self.nameless if node.in_upper and node.fd >= 0)
        self._bytes += sum(status.st_size for status in held if not status.st_nlink)
        self._commit_reserve.reset(self._names + len(self.log.whiteouts))

    def keep_room_to_commit(self, new_changes: int) -> None:
        self._commit_reserve.cover(self._names + len(self.log.whiteouts) + new_changes)

    def stat(self, path: str) -> os.stat_result:
        # An earlier release could store a path that is too long for one call.
        return os.lstat(path, dir_fd=self.fd) if len(path) * 4 <= _MAX_PATH_BYTES else self.files.stat(path)

    def reserve(self, size: int, names: int = 0) -> None:
        """Counts bytes and names towards the limits, or gives them back if negative."""
        total_size, total_names = self._bytes + size, self._names + names
        too_large = total_size + total_names * _NAME_BYTES > self._limit
        if (too_large or total_names > _MAX_NAMES) and (size > 0 or names > 0):
            limit = f"{self._limit:,} bytes" if too_large else f"{_MAX_NAMES:,} files"
            self._events.notice(f"The pending changes reached their limit of {limit}.")
            raise failure(errno.ENOSPC)
        if names > 0:
            self.keep_room_to_commit(names)
        self._bytes, self._names = total_size, total_names

    def check_room(self, growth: int, allocated: int) -> None:
        """Refuses an allocation that would pass the limit, or take the last of the disk. Both are in bytes."""
        self.reserve(growth)
        self.reserve(-growth)
        if allocated > max(0, free_space(os.statvfs(self.fd))[0] - _NEVER_ALLOCATED):
            raise failure(errno.ENOSPC)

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
        check_length(node.path)
        self.copy_up(node.parent)
        if isinstance(node, Directory):
            self._copy_up_folder(node)
        else:
            self._copy_up_file(node, content)
        node.in_upper, node.attributes = True, None
        node.parent.upper_names.add(node.name)

    def narrow_to_acl(self, node: Node) -> None:
        """Takes from a copy the rights that the ACL of the host's file denies. Under a new name, it has no ACL."""
        if node.path in self.log.base and (denied := bits_held_back(self.lower, node.path)):
            set_mode(self.files, node.path, self.stat(node.path).st_mode & ~denied)
            node.attributes = None

    def touch(self, folder: Directory) -> None:
        """Updates a folder's mtime, by which tools notice that its names changed."""
        with contextlib.suppress(OSError):  # deleting must work at the limit too
            self.copy_up(folder)
            os.utime(folder.path or ".", dir_fd=self.fd)

    def open(self, path: str, flags: int) -> int:
        try:
            return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=self.fd)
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
        return self._unnamed_copy(fd)

    def open_unnamed(self, mode: int) -> int:
        return os.open(_INCOMING, os.O_TMPFILE | os.O_RDWR, mode, dir_fd=self._home.fd)

    def link_unnamed(self, node: Node, path: str) -> None:
        link = partial(os.link, dst=path, dst_dir_fd=self.fd, follow_symlinks=True)
        self.reserve(0, 1)
        try:
            try:
                link(f"/proc/self/fd/{node.fd}")
            except OSError as error:
                if error.errno != errno.EXDEV:
                    raise
                # The first overlay has moved the layer to another mount since the file was opened.
                with Folder(self._unnamed_copy(node.fd)) as copy:
                    os.fsync(copy.fd)
                    link(f"/proc/self/fd/{copy.fd}")
        except OSError:
            self.reserve(0, -1)
            raise
        self.linkable.remove(node)

    def _unnamed_copy(self, fd: int) -> int:
        status = os.fstat(fd)
        with Folder(self.open_unnamed(0o600)) as copy:
            copy_content(fd, copy.fd)
            os.fchmod(copy.fd, status.st_mode & 0o777)
            os.utime(copy.fd, ns=(status.st_atime_ns, status.st_mtime_ns))
            return os.dup(copy.fd)

    def unmask(self, top: str, node: Node | None) -> bool:
        """Drops what is unchanged at `top` and would mask an edit on the host. Returns whether anything was."""
        found, changed = [(top, node)], False
        stale = []
        for path, known in found:
            base = self.log.base.get(path)
            if base is None or path in self.log.outdated or (known and known.pinned):
                continue
            theirs = self._theirs(path)
            if not is_directory(base):
                if not (theirs and theirs[:4] == base[:4]) and self._is_spare(path, base, known):
                    stale.append(path)
            elif (theirs and theirs.mode == base.mode) or not same(base, FileState.of(self.stat(path))):
                continue
            elif theirs and is_directory(theirs):
                set_mode(self.files, path, theirs.mode)
                self.log.add(path, theirs)
                changed = True
            else:
                stale.append(path)
                inner = known.children if isinstance(known, Directory) else {}
                with contextlib.suppress(PermissionError):
                    found += ((join(path, name), inner.get(name)) for name in self.files.names(path))
        return self._drop(stale) or changed

    def _theirs(self, path: str) -> FileState | None:
        with contextlib.suppress(PermissionError):
            return self.lower.state(path, digest=False)
        return self.log.base[path]

    def _is_spare(self, path: str, base: FileState, node: Node | None) -> bool:
        """Whether a file equals its base, and nothing else refers to it."""
        status = self.stat(path)
        if (node and node.opens) or status.st_nlink > 1 or self._modified.get(path) == status.st_ctime_ns:
            return False
        with contextlib.suppress(PermissionError):
            if FileState.of(status)[:2] == base[:2] and same(base, self.files.state(path)):
                return True
        self._modified[path] = status.st_ctime_ns
        return False

    def _drop(self, paths: list[str]) -> bool:
        """Removes these entries, each folder after its content and only if it is then empty."""
        dropped = False
        for path in reversed(paths):
            above, _, name = path.rpartition("/")
            with contextlib.suppress(PermissionError), self.files.enter(above) as parent:
                status = parent.stat(name)
                if stat.S_ISDIR(status.st_mode) and parent.names(name):
                    continue
                self.log.drop_whiteouts({path})
                (os.rmdir if stat.S_ISDIR(status.st_mode) else os.unlink)(name, dir_fd=parent.fd)
                self.bases.forget(path)
                self.reserve(-_content_size(status), -1)
                dropped = True
        if dropped:
            self.log.save()
        return dropped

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
            self.log.add(node.path, copy.base if content else self.bases.found(node) or copy.base)
            if not content:
                self.bases.before_overwrite(node.path, "content")
            disk_work(partial(os.rename, incoming, node.path, src_dir_fd=self._home.fd, dst_dir_fd=self.fd))
        except OSError:
            self._home.remove(incoming)
            raise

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


def check_length(path: str) -> None:
    if len(os.fsencode(path)) > _MAX_PATH_BYTES:
        raise failure(errno.ENAMETOOLONG)


def _content_size(status: os.stat_result) -> int:
    return status.st_size if stat.S_ISREG(status.st_mode) else 0
