"""The files and folders that the kernel has been told about."""

import errno
import itertools
import os
import stat
from typing import TYPE_CHECKING, Any

import pyfuse3

from agentboundary._io.folder import FileState
from agentboundary.policy.paths import NONE, Position

if TYPE_CHECKING:
    from agentboundary.sandbox.filesystem.daemon.git_history import Repository
    from agentboundary.sandbox.filesystem.daemon.tree import Tree

# The kernel keeps what it learns; the watcher tells it what to forget.
CACHE_SECONDS = 86_400
MAX_HELD_FILES = 256
USER, GROUP = os.geteuid(), os.getegid()


class Node:
    """A file. `own` says that it is in the sandbox's layer and not only in the source."""

    __slots__ = (
        *("id", "generation", "tree", "parent", "name", "path", "other_links", "kind", "own"),
        *("attributes", "size", "stamp", "position", "guard", "level", "repository"),
        *("fd", "fd_writable", "opens", "cleared", "last_read", "disk_inode"),
    )
    id: int
    generation: int
    position: Position
    guard: str | None
    level: int

    def __init__(self, tree: "Tree", parent: "Directory | None", name: str, path: str, kind: int, own: bool):
        self.tree, self.parent, self.name, self.path, self.kind, self.own = (
            tree,
            parent,
            name,
            path,
            kind,
            own,
        )
        self.other_links: tuple[tuple[Directory, str], ...] = ()
        self.attributes: pyfuse3.EntryAttributes | None = None
        self.size = self.disk_inode = 0
        self.stamp: FileState | None = None
        self.repository: Repository | None = parent.repository if parent else None
        self.fd = -1
        self.fd_writable = False
        self.opens = 0
        self.cleared = False  # its content has passed the checks that look beyond its path
        self.last_read: FileState | None = None

    @property
    def visible(self) -> bool:
        return self.level > NONE

    def describe(self, status: os.stat_result) -> pyfuse3.EntryAttributes:
        self.size, self.disk_inode = status.st_size, status.st_ino
        if not self.own:
            self.stamp = FileState.of(status)
        self.attributes = found = pyfuse3.EntryAttributes()
        found.st_ino = self.id
        found.generation = self.generation
        found.entry_timeout = found.attr_timeout = CACHE_SECONDS
        found.st_mode = status.st_mode
        found.st_nlink = status.st_nlink if self.own and self.kind != stat.S_IFDIR else 1
        found.st_uid, found.st_gid = USER, GROUP
        found.st_size, found.st_blocks = status.st_size, status.st_blocks
        found.st_atime_ns = status.st_atime_ns
        found.st_mtime_ns = status.st_mtime_ns
        found.st_ctime_ns = status.st_ctime_ns
        return found

    def hold_file(self, fd: int, *, writable: bool = False) -> None:
        """All sandboxes share the daemon's descriptors, so each keeps only its latest files open."""
        self.close_file()
        held = self.tree.held
        if len(held) >= MAX_HELD_FILES:
            oldest = next(iter(held))
            del held[oldest]
            if oldest.parent:
                oldest.close_file()
        self.fd, self.fd_writable, held[self] = fd, writable, None

    def close_file(self) -> None:
        if self.fd >= 0:
            os.close(self.fd)
            self.tree.held.pop(self, None)
            self.fd, self.fd_writable = -1, False


class Directory(Node):
    """A folder. Its names are read when it is first entered, and its nodes made when they are asked for."""

    __slots__ = (
        "cached_listing",
        "children",
        "host_names",
        "listing",
        "loaded",
        "own_names",
        "pinned",
        "unreadable",
    )

    def __init__(self, tree: "Tree", parent: "Directory | None", name: str, path: str, kind: int, own: bool):
        super().__init__(tree, parent, name, path, kind, own)
        self.loaded = self.unreadable = False
        self.pinned = False  # a scratch folder is mounted at or below it
        self.host_names: set[str] = set()
        self.own_names: set[str] = set()
        self.children: dict[str, Node] = {}
        self.cached_listing: object = None  # the listing that the kernel may hold
        self.listing: list[tuple[bytes, str, Node]] | None = None


class NodeTable(dict[int, Any]):
    """Nodes by inode number. A node stays for as long as its file does, so the numbers are stable."""

    def __init__(self) -> None:
        self._serials = itertools.count(1)

    def __missing__(self, inode: int) -> Node:
        # On ESTALE the kernel looks the path up again.
        raise pyfuse3.FUSEError(errno.ESTALE)

    def register(self, node: Node, host_inode: int) -> None:
        """Git's index holds the low 32 bits of the host's number; JavaScript is exact up to 53 bits."""
        while True:
            node.generation = next(self._serials)
            node.id = (node.generation % 0x1FFFFF + 1) << 32 | host_inode & 0xFFFFFFFF
            if node.id not in self:
                self[node.id] = node
                return
