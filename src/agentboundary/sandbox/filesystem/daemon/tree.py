"""One sandbox's tree: the source's names, less the deleted ones, plus the layer's."""

import contextlib
import errno
import os
import stat
import threading
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pyfuse3

from agentboundary._io.folder import MISSING, Folder, ancestors, join
from agentboundary.sandbox.filesystem import guards
from agentboundary.sandbox.filesystem.daemon.concealed import Concealed
from agentboundary.sandbox.filesystem.daemon.git_history import Repository
from agentboundary.sandbox.filesystem.daemon.judge import Judge
from agentboundary.sandbox.filesystem.daemon.loop import Slow
from agentboundary.sandbox.filesystem.daemon.nodes import Directory, Node, NodeTable
from agentboundary.sandbox.filesystem.daemon.storage import Storage

if TYPE_CHECKING:
    from agentboundary.sandbox.filesystem.daemon.watcher import Watcher

_REPOSITORY_NAMES = {"HEAD", "objects"}
_NODES_AT_A_TIME = 10_000
_UNLISTABLE = (*MISSING, PermissionError)


class Tree:
    def __init__(
        self,
        source: Folder,
        storage: Storage,
        judge: Judge,
        concealed: Concealed,
        table: NodeTable,
        watcher: "Watcher",
    ) -> None:
        self.source, self.storage, self.judge, self.concealed = source, storage, judge, concealed
        self.table, self.watcher = table, watcher
        self.paused: threading.Event | None = None  # set when the caller has finished with the layer
        self.stale: set[tuple[int, str | None]] = set()  # inodes, and names in them, for the kernel to forget
        self.out_of_step = False  # an edit on the host could not be applied when it was reported
        self.unwatched: set[Directory] = set()
        self.held: dict[Node, None] = {}  # the files that have a descriptor, oldest first
        self.nameless: set[Node] = set()
        self.linked: dict[int, Node] = {}  # files in the layer that have several names, by their inode there
        self._pinned: dict[str, set[str]] = {}
        for scratch in (path for path, guard in judge.guards.items() if guard == guards.SCRATCH):
            for path in (scratch, *ancestors(scratch)):
                above, _, name = path.rpartition("/")
                self._pinned.setdefault(above, set()).add(name)
        self.root = Directory(self, None, "", "", stat.S_IFDIR, own=True)
        judge.place(self.root)
        table.register(self.root, source.stat("").st_ino)

    def wait_if_paused(self) -> None:
        if self.paused:
            raise Slow(self.paused.wait)

    def attributes(self, node: Node) -> pyfuse3.EntryAttributes:
        return node.attributes or node.describe(self.status(node))

    def status(self, node: Node) -> os.stat_result:
        if node.fd >= 0:
            return os.fstat(node.fd)
        self.wait_if_paused()
        if node is self.root:
            return self._root_status()
        if node.parent is None:
            raise OSError(errno.ESTALE, "the file is gone")
        if node.own:
            return os.lstat(node.path, dir_fd=self.storage.files.fd)
        with contextlib.suppress(*_UNLISTABLE):
            if stat.S_IFMT((status := self.source.stat(node.path)).st_mode) == node.kind:
                return status
        if isinstance(node, Directory) and node.pinned:
            return self.source.stat("")
        raise OSError(errno.ENOENT, "the file is gone")

    def load(self, folder: Directory) -> None:
        """Reads a folder's names. Only these exact names exist, even if the host ignores case."""
        self.wait_if_paused()
        self.watcher.unwatch(folder)
        folder.loaded, folder.listing, folder.host_names = True, None, set()
        folder.unreadable = False
        if folder.guard == guards.SCRATCH:
            return
        folder.own_names = set(self.storage.files.names(folder.path)) if folder.own else set()
        if folder.parent is None or folder.name in folder.parent.host_names:
            try:
                with Folder(self.source.open(folder.path, os.O_DIRECTORY)) as host:
                    self.watcher.watch(folder, host.fd)
                    folder.host_names = set(os.listdir(host.fd))
            except _UNLISTABLE as error:
                folder.unreadable = isinstance(error, PermissionError)
        self.recognise(folder)

    def recognise(self, folder: Directory) -> None:
        """Repositories and ledgers are known by the names in them."""
        known = folder.repository and folder.repository.path == folder.path
        if not known and folder.host_names >= _REPOSITORY_NAMES:
            repository = Repository(self.source, folder.path, self.concealed, folder.repository)
            self.judge.repositories.add(folder.path)
            for node in self.known_below(folder):
                node.repository, node.cleared = repository, False
        if folder.host_names >= guards.LEDGER_NAMES and folder.parent and folder.guard != guards.PROTECTED:
            guard = self.judge.ledger_guard(folder.path)
            if guard != folder.guard:
                folder.guard = guard
                for name in list(folder.children):
                    self.unlink(folder, name)
                    self.stale.add((folder.id, name))

    def has(self, folder: Directory, name: str) -> bool:
        if name in folder.own_names or name in self._pinned.get(folder.path, ()):
            return True
        return name in folder.host_names and join(folder.path, name) not in self.storage.marks.deleted

    def names(self, folder: Directory) -> list[str]:
        """Hidden ones included."""
        if not folder.loaded:
            self.load(folder)
        candidates = folder.own_names.union(folder.host_names, self._pinned.get(folder.path, ()))
        return [name for name in candidates if self.has(folder, name)]

    def child(self, folder: Directory, name: str, host: Folder | None = None) -> Node | None:
        """The node of that name, hidden or not. `host` is the source's folder, if the caller has it open."""
        if not folder.loaded:
            self.load(folder)
        if (known := folder.children.get(name)) or not self.has(folder, name):
            return known
        self.wait_if_paused()
        path, own = join(folder.path, name), name in folder.own_names
        status = None
        with contextlib.suppress(*_UNLISTABLE):
            if own:
                status = os.lstat(path, dir_fd=self.storage.files.fd)
            else:
                status = host.stat(name) if host else self.source.stat(path)
        pinned = name in self._pinned.get(folder.path, ())
        if pinned and not (status and stat.S_ISDIR(status.st_mode)):
            status, own = self.source.stat(""), False
        if status is None:
            return None
        if own and status.st_nlink > 1 and (twin := self.linked.get(status.st_ino)):
            twin.other_links += ((folder, name),)
            folder.children[name] = twin
            return twin
        return self.add(folder, name, status, own=own, pinned=pinned)

    def add(
        self, folder: Directory, name: str, status: os.stat_result, *, own: bool, pinned: bool = False
    ) -> Node:
        kind = stat.S_IFMT(status.st_mode)
        node = (Directory if kind == stat.S_IFDIR else Node)(
            self, folder, name, join(folder.path, name), kind, own
        )
        if isinstance(node, Directory):
            node.pinned = pinned
        elif own and status.st_nlink > 1:
            self.linked[status.st_ino] = node
        self.judge.place(node)
        self.table.register(node, status.st_ino)
        node.describe(status)
        folder.children[name] = node
        return node

    def forget_links(self, node: Node) -> None:
        if self.linked.get(node.disk_inode) is node:
            del self.linked[node.disk_inode]

    def entries(self, folder: Directory) -> list[tuple[str, Node]]:
        """Hidden ones included."""
        names = self.names(folder)
        known = len(folder.children)
        with contextlib.ExitStack() as stack:
            host = None
            if folder.host_names and len(names) > known:
                with contextlib.suppress(*_UNLISTABLE):
                    host = stack.enter_context(self.source.enter(folder.path))
            for name in names:
                self.child(folder, name, host)
                if len(folder.children) - known > _NODES_AT_A_TIME:
                    raise Slow(lambda: time.sleep(0.002))  # lets other sandboxes have a turn
        return sorted((name, folder.children[name]) for name in names if name in folder.children)

    def listing(self, folder: Directory) -> list[tuple[bytes, str, Node]]:
        if folder.listing is None:
            shown = [(".", folder), ("..", folder.parent or folder), *self.entries(folder)]
            folder.listing = [(os.fsencode(name), name, node) for name, node in shown if node.visible]
        return folder.listing

    def known_below(self, top: Node) -> Iterator[Node]:
        """`top` and the nodes that exist below it so far, each folder before its content."""
        waiting = [top]
        while waiting:
            yield (node := waiting.pop())
            if isinstance(node, Directory):
                waiting += node.children.values()

    def unlink(self, folder: Directory, name: str) -> None:
        """Takes a name from the tree. A node that loses its last one lives on only while it is open."""
        folder.listing = None
        waiting = [(folder, name)]
        while waiting:
            folder, name = waiting.pop()
            node = folder.children.pop(name)
            links = [link for link in ((node.parent, node.name), *node.other_links) if link != (folder, name)]
            if node.other_links:
                (node.parent, node.name), node.other_links = links[0], tuple(links[1:])  # type: ignore[arg-type]
                assert node.parent
                node.path, node.attributes = join(node.parent.path, node.name), None
                continue
            node.parent = None
            self.watcher.unwatch(node)
            if isinstance(node, Directory):
                waiting += ((node, inner) for inner in node.children)
            self.forget_links(node)
            if node.opens:
                self.nameless.add(node)
            else:
                self.discard(node)

    def discard(self, node: Node) -> None:
        node.close_file()
        self.nameless.discard(node)
        self.table.pop(node.id, None)

    def close(self) -> None:
        for node in [*self.known_below(self.root), *self.nameless]:
            self.watcher.unwatch(node)
            self.discard(node)
            if isinstance(node, Directory):
                # Without cycles, the memory comes back at once.
                node.children, node.listing, node.cached_listing = {}, None, None
        if self.paused:
            self.paused.set()
        self.paused = None

    def _root_status(self) -> os.stat_result:
        """The source's own, but for the time of the last change to its names."""
        host, own = self.source.stat(""), self.storage.files.stat("")
        changed = self.root.own_names or self.storage.marks.deleted
        newest = own if changed and own.st_mtime_ns > host.st_mtime_ns else host
        times = {name: getattr(newest, name) for name in ("st_atime_ns", "st_mtime_ns", "st_ctime_ns")}
        return os.stat_result(tuple(host), {**times, "st_blocks": host.st_blocks})
