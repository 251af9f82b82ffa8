"""One sandbox's merged view: the lower layer (the host's folder), less whiteouts, plus the upper layer."""

import contextlib
import errno
import itertools
import os
import stat
import threading
import time
from collections.abc import Collection, Iterator
from typing import Any

import pyfuse3

from agentboundary._io.folder import MISSING, Folder, join
from agentboundary.sandbox.filesystem.daemon.access import AccessChecker, failure
from agentboundary.sandbox.filesystem.daemon.loop import WouldBlock
from agentboundary.sandbox.filesystem.daemon.nodes import Directory, Listing, Node
from agentboundary.sandbox.filesystem.daemon.upper import UpperWriter
from agentboundary.sandbox.filesystem.daemon.watcher import Edits, Watcher
from agentboundary.sandbox.guards.decision import SCRATCH
from agentboundary.sandbox.guards.facts import note_folder
from agentboundary.sandbox.guards.git_history import HostGitFolder
from agentboundary.sandbox.guards.hidden_files import HiddenFiles

Stale = set[tuple[int, str | None]]  # inodes, and names in them, to invalidate
UNREACHABLE = (*MISSING, PermissionError)
_NODES_AT_A_TIME = 10_000
_MAX_OPEN_FILES = 256  # for each tree, since all share the daemon's descriptors


class InodeTable(dict[int, tuple["Tree", Any]]):
    """The tree and node of each inode number. A number is stable for as long as its file exists."""

    _serials = itertools.count(1)

    def __missing__(self, inode: int) -> None:
        raise failure(errno.ESTALE)  # the kernel then looks the path up again

    def register(self, tree: "Tree", node: Node, host_inode: int) -> None:
        # Git's index holds the low 32 bits of the host's number, and JavaScript is exact up to 53 bits.
        while not node.id or node.id in self:
            node.generation = next(self._serials)
            node.id = (node.generation % 0x1FFFFF + 1) << 32 | host_inode & 0xFFFFFFFF
        self[node.id] = tree, node


class Tree:
    def __init__(
        self,
        upper: UpperWriter,
        access: AccessChecker,
        hidden: HiddenFiles,
        table: InodeTable,
        watcher: Watcher,
        stale: Stale,
    ) -> None:
        self.lower, self.upper, self.access, self.hidden = upper.lower, upper, access, hidden
        self.table, self.watcher, self.stale = table, watcher, stale
        self.paused: threading.Event | None = None  # fires when the caller is done with the upper layer
        self.needs_resync = False  # an edit on the host was missed
        self.unwatched: set[Directory] = set()  # compared with the disk before each command
        self.unsettled: set[Node] = set()  # files that may change unreported: checked before each command
        self.deferred: Edits = {}  # the host's edits during a pause
        self.uncached_names: Collection[str] = ()  # of folders that may get an overlay
        self.size = 0  # the number of nodes
        self.swept_at = time.monotonic()
        self.hard_links: dict[int, Node] = {}  # by their inode in the upper layer
        self._open_files: dict[Node, None] = {}  # oldest first
        self._unlinked: set[Node] = set()
        self.root = Directory(None, "", "", stat.S_IFDIR, in_upper=True)
        access.assign_level(self.root)
        table.register(self, self.root, self.lower.stat("").st_ino)

    def wait_if_paused(self) -> None:
        if self.paused:
            raise WouldBlock(self.paused.wait)

    def pause(self) -> None:
        self.paused = self.paused or threading.Event()
        self.upper.bases.is_held = True
        # A discard may take the name of any file that is open.
        self.upper.nameless.update(node for node in self._open_files if node.opens and node.in_upper)

    def resume(self) -> None:
        paused, self.paused = self.paused, None
        if paused:
            paused.set()
            self.upper.bases.release()

    def attributes(self, node: Node) -> pyfuse3.EntryAttributes:
        return node.attributes or self.set_status(node, self.status(node))

    def set_status(self, node: Node, status: os.stat_result) -> pyfuse3.EntryAttributes:
        if status.st_nlink > 1 and node.kind == stat.S_IFREG and not node.in_upper:
            self.unsettled.add(node)  # its folder's watch would miss an edit through another name
        attributes = node.set_status(status)
        if isinstance(node, Directory) and (node.in_upper or node.pinned):
            attributes.st_nlink = self._merged_link_count(node, status)
        return attributes

    def _merged_link_count(self, folder: Directory, status: os.stat_result) -> int:
        """Returns 2 and the number of subfolders, or 1, for unknown, if the upper layer's disk does not count."""
        count = self.upper.files.stat("").st_nlink if folder is self.root else status.st_nlink
        if count < 2 or folder.guard == SCRATCH:
            return 1
        if folder.lower_folders is None:
            folder.lower_folders = set()
            if folder.parent is None or folder.name in folder.parent.lower_names:
                with contextlib.suppress(*UNREACHABLE), self.lower.open_folder(folder.path) as lower:
                    found = os.scandir(lower.fd)
                    folder.lower_folders = {each.name for each in found if each.is_dir(follow_symlinks=False)}
        log, start = self.upper.log, join(folder.path, "")
        below = {start + name for name in folder.lower_folders} - log.whiteouts
        below |= {
            path for path in self.access.facts.pinned if path and path.rpartition("/")[0] == folder.path
        }
        # Those that were copied up have a base, and are counted already.
        return (count if folder.in_upper else 2) + sum(path not in log.base for path in below)

    def invalidate(self, node: Node) -> None:
        node.attributes = None
        if isinstance(node, Directory):
            node.lower_folders = None
        self.stale.add((node.id, None))

    def status(self, node: Node) -> os.stat_result:
        if node.fd >= 0:
            return os.fstat(node.fd)
        self.wait_if_paused()
        if node is self.root:
            return self._root_status()
        if node.parent is None:
            raise failure(errno.ESTALE)
        if node.in_upper:
            return self.upper.stat(node.path)
        with contextlib.suppress(*UNREACHABLE):
            if stat.S_IFMT((status := self.lower.stat(node.path)).st_mode) == node.kind:
                return status
        if node.pinned:
            return self.lower.stat("")
        raise failure(errno.ENOENT)

    def load(self, folder: Directory) -> None:
        """Reads a folder's names. Only these exact names exist, even if the host ignores case."""
        self.wait_if_paused()
        if folder.on_load:
            folder.on_load()
        self.unwatched.discard(folder)
        folder.loaded, folder.unreadable, folder.listing, folder.lower_names = True, False, None, set()
        folder.lower_folders = None
        if folder.guard == SCRATCH:
            return
        folder.upper_names = set(self.upper.files.names(folder.path)) if folder.in_upper else set()
        if folder.parent is None or folder.name in folder.parent.lower_names:
            try:
                with self.lower.open_folder(folder.path) as lower:
                    if not self.watcher.watch_folder(folder.id, lower.fd):
                        self.unwatched.add(folder)
                    folder.lower_names = set(os.listdir(lower.fd))
                    known = None if folder.in_upper else folder.attributes
                    if known and known.st_nlink != os.fstat(lower.fd).st_nlink:
                        self.invalidate(folder)  # nothing watched it until now
            except UNREACHABLE as error:
                folder.unreadable = isinstance(error, PermissionError)
            self.detect_guards(folder)
        if folder.unreadable:
            self.unwatched.add(folder)

    def detect_guards(self, folder: Directory) -> None:
        """Applies the guards of a folder whose names show it to be a git folder or a ledger."""
        facts, guard = self.access.facts, folder.guard
        note_folder(facts, self.lower, folder.path, folder.lower_names)
        known = folder.repository and (folder.repository.notice or folder.repository.path == folder.path)
        if folder.path in facts.repositories and not known:
            repository = HostGitFolder.at(folder.path, self.hidden)
            for node in self.known_below(folder):
                node.repository, node.content_checked = repository, False
                self.access.assign_level(node)
        if folder.path in facts.ledgers:
            self.access.assign_level(folder)
            for name in list(folder.children) if folder.guard != guard else ():
                self.unlink(folder, name)
                self.stale.add((folder.id, name))

    def watch_file(self, node: Node, fd: int) -> bool:
        """Watches an open lower file. If that cannot vouch for it, it is checked before the next command."""
        watched = node.parent not in self.unwatched and self.watcher.watch_file(node.id, fd)
        (self.unsettled.discard if watched else self.unsettled.add)(node)
        return watched

    def unmask(self, folder: Directory, name: str) -> bool:
        """Lets the host's edit show through an upper copy that is unchanged. Returns whether it had to."""
        path = join(folder.path, name)
        if name not in folder.upper_names or path in self.access.facts.pinned:
            return False
        if not self.upper.unmask(path, folder.children.get(name)):
            return False
        if self.upper.files.state(path, digest=False) is None:
            folder.upper_names.remove(name)
            folder.listing = None
        return True

    def has(self, folder: Directory, name: str) -> bool:
        path = join(folder.path, name)
        in_lower = name in folder.lower_names and path not in self.upper.log.whiteouts
        return in_lower or name in folder.upper_names or path in self.access.facts.pinned

    def names(self, folder: Directory) -> list[str]:
        """Returns the names in a folder, hidden ones included."""
        if not folder.loaded:
            self.load(folder)
        pinned = (path.rpartition("/")[2] for path in self.access.facts.pinned)
        candidates = folder.upper_names.union(folder.lower_names, pinned)
        return [name for name in candidates if self.has(folder, name)]

    def child(self, folder: Directory, name: str, lower: Folder | None = None) -> Node | None:
        """Returns the node of that name, hidden or not. `lower` is the host's folder, if already open."""
        if not folder.loaded:
            self.load(folder)
        if (known := folder.children.get(name)) or not self.has(folder, name):
            return known
        self.wait_if_paused()
        if self.unmask(folder, name) and not self.has(folder, name):
            return None
        path, in_upper = join(folder.path, name), name in folder.upper_names
        status = None
        with contextlib.suppress(*UNREACHABLE):
            layer = self.upper if in_upper else self.lower
            status = lower.stat(name) if lower and not in_upper else layer.stat(path)
        if path in self.access.facts.pinned and not (status and stat.S_ISDIR(status.st_mode)):
            status, in_upper = self.lower.stat(""), False
        if status is None:
            return None
        if in_upper and status.st_nlink > 1 and (linked := self.hard_links.get(status.st_ino)):
            linked.other_links += ((folder, name),)
            folder.children[name] = linked
            return linked
        return self.add(folder, name, status, in_upper)

    def add(self, folder: Directory, name: str, status: os.stat_result, in_upper: bool) -> Node:
        kind, path = stat.S_IFMT(status.st_mode), join(folder.path, name)
        node = (Directory if kind == stat.S_IFDIR else Node)(folder, name, path, kind, in_upper)
        node.repository, node.pinned = folder.repository, path in self.access.facts.pinned
        if kind == stat.S_IFDIR and name in self.uncached_names:
            node.entry_seconds = 0
        if in_upper and kind != stat.S_IFDIR and status.st_nlink > 1:
            self.hard_links[status.st_ino] = node
        self.access.assign_level(node)
        self.table.register(self, node, status.st_ino)
        self.size += 1
        self.set_status(node, status)
        folder.children[name] = node
        return node

    def entries(self, folder: Directory) -> list[tuple[str, Node]]:
        """Returns a folder's nodes by name, hidden ones included."""
        names = self.names(folder)
        known = len(folder.children)
        with contextlib.ExitStack() as stack:
            lower = None
            if folder.lower_names and len(names) > known:
                with contextlib.suppress(*UNREACHABLE):
                    lower = stack.enter_context(self.lower.enter(folder.path))
            for name in names:
                self.child(folder, name, lower)
                if len(folder.children) - known > _NODES_AT_A_TIME:
                    raise WouldBlock(lambda: time.sleep(0.002))  # lets other sandboxes have a turn
        return sorted((name, folder.children[name]) for name in names if name in folder.children)

    def listing(self, folder: Directory) -> Listing:
        if folder.listing is None:
            shown = [(".", folder), ("..", folder.parent or folder), *self.entries(folder)]
            folder.listing = [(os.fsencode(name), name, node) for name, node in shown if node.level]
        return folder.listing

    def copy_up(self, node: Node, *, content: bool = True) -> None:
        if not node.in_upper:
            self.upper.copy_up(node, content)
            self.close_file(node)

    def keep_open(self, node: Node, fd: int, *, writable: bool = False) -> None:
        """Gives a node its descriptor, closing the tree's oldest if there are too many."""
        self.close_file(node)
        if len(self._open_files) >= _MAX_OPEN_FILES:
            oldest = next(iter(self._open_files))
            del self._open_files[oldest]
            if oldest.parent:
                self.close_file(oldest)
        node.fd, node.fd_writable, self._open_files[node] = fd, writable, None

    def close_file(self, node: Node) -> None:
        if node.fd >= 0:
            os.close(node.fd)
            self._open_files.pop(node, None)
            node.fd, node.fd_writable = -1, False

    def forget_hard_link(self, node: Node) -> None:
        if self.hard_links.get(node.disk_inode) is node:
            del self.hard_links[node.disk_inode]

    def unlink(self, folder: Directory, name: str) -> None:
        """Removes a name. A node that loses its last name lives on only while it is open."""
        folder.listing = None
        waiting = [(folder, name)]
        while waiting:
            folder, name = waiting.pop()
            node = folder.children.pop(name)
            if node.other_links:
                links = ((node.parent, node.name), *node.other_links)
                (node.parent, node.name), *others = (link for link in links if link != (folder, name))
                assert node.parent
                node.other_links = tuple(others)  # type: ignore[arg-type]
                node.path, node.attributes = join(node.parent.path, node.name), None
                continue
            node.parent = None
            if isinstance(node, Directory):
                waiting += ((node, inner) for inner in node.children)
                self.access.facts.ledgers.discard(node.path)
                self.access.facts.repositories.discard(node.path)
            self.forget_hard_link(node)
            if node.opens:
                self._unlinked.add(node)
            else:
                self.discard(node)

    def discard(self, node: Node) -> None:
        if isinstance(node, Directory) and node.on_load:
            node.on_load()
        self.close_file(node)
        self.watcher.unwatch(node.id)
        for kept in (self.unwatched, self.unsettled, self._unlinked):
            kept.discard(node)
        self.size -= bool(self.table.pop(node.id, None))

    def close(self) -> None:
        for node in [*self.known_below(self.root), *self._unlinked]:
            self.discard(node)
            if isinstance(node, Directory):
                # Without reference cycles, the memory is freed at once.
                node.children, node.listing, node.cached_listing = {}, None, None
        self.resume()

    def known_below(self, top: Node) -> Iterator[Node]:
        """Yields `top` and the nodes made so far below it, each folder before its content."""
        waiting = [top]
        while waiting:
            yield (node := waiting.pop())
            if isinstance(node, Directory):
                waiting += node.children.values()

    def _root_status(self) -> os.stat_result:
        """Returns the lower root's status, with the times of the layer whose names changed last."""
        lower, upper = self.lower.stat(""), self.upper.files.stat("")
        changed = self.root.upper_names or self.upper.log.whiteouts
        newest = upper if changed and upper.st_mtime_ns > lower.st_mtime_ns else lower
        times = {name: getattr(newest, name) for name in ("st_atime_ns", "st_mtime_ns", "st_ctime_ns")}
        return os.stat_result(tuple(lower), {**times, "st_blocks": lower.st_blocks})
