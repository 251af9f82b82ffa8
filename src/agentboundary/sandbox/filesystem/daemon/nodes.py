"""The daemon's record of each file and folder that it has met."""

import os
import stat
from collections.abc import Callable
from dataclasses import dataclass, field

import pyfuse3

from agentboundary._io.folder import FileState
from agentboundary.policy.paths import NONE, Position
from agentboundary.sandbox.guards.git_history import HostGitFolder

CACHE_SECONDS = 86_400  # long, since the daemon invalidates whatever changes
USER, GROUP = os.geteuid(), os.getegid()


@dataclass(slots=True, eq=False, repr=False)
class Node:
    """A file. `parent` is None for the root, and for a file that is unlinked but still open."""

    parent: "Directory | None"
    name: str
    path: str
    kind: int
    in_upper: bool
    id: int = 0  # the inode number that the kernel knows
    generation: int = 0
    disk_inode: int = 0
    size: int = 0
    other_links: "tuple[tuple[Directory, str], ...]" = ()
    attributes: pyfuse3.EntryAttributes | None = None
    lower_state: FileState | None = None
    position: Position = field(init=False)
    level: int = NONE
    guard: str | None = None
    repository: HostGitFolder | None = None
    content_checked: bool = False  # this version has been read, and is no hard link to a hidden file
    pinned: bool = False  # a scratch folder is mounted at or below it
    entry_seconds: int = CACHE_SECONDS  # for how long the kernel may cache its name
    fd: int = -1
    fd_writable: bool = False
    opens: int = 0
    overwritable: bool = False  # it is open for more than reading and appending

    def set_status(self, status: os.stat_result) -> pyfuse3.EntryAttributes:
        self.size, self.disk_inode = status.st_size, status.st_ino
        if not self.in_upper:
            self.lower_state = FileState.of(status)
        self.attributes = found = pyfuse3.EntryAttributes()
        found.st_ino = self.id
        found.generation = self.generation
        found.entry_timeout, found.attr_timeout = self.entry_seconds, CACHE_SECONDS
        found.st_mode = status.st_mode
        found.st_nlink = status.st_nlink if self.in_upper or self.kind == stat.S_IFDIR else 1
        found.st_uid, found.st_gid = USER, GROUP
        found.st_size, found.st_blocks = status.st_size, status.st_blocks
        found.st_atime_ns = status.st_atime_ns
        found.st_mtime_ns = status.st_mtime_ns
        found.st_ctime_ns = status.st_ctime_ns
        return found


Listing = list[tuple[bytes, str, Node]]


@dataclass(slots=True, eq=False, repr=False)
class Directory(Node):
    """A folder. Its names are loaded when it is first entered, and its children made on demand."""

    loaded: bool = False
    unreadable: bool = False
    lower_names: set[str] = field(default_factory=set)
    lower_folders: set[str] | None = None  # found only when the link count needs them
    upper_names: set[str] = field(default_factory=set)
    children: dict[str, Node] = field(default_factory=dict)
    on_load: Callable[[], None] | None = None  # set while an overlay covers it, and ends that
    listing: Listing | None = None
    cached_listing: Listing | None = None  # the one that the kernel may hold
