"""Handles the caller's requests, which attach, refresh, pause and detach sandboxes."""

import contextlib
import json
import os
import socket
import threading
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any

import pyfuse3

from agentboundary._io.folder import Folder
from agentboundary.errors import AgentBoundaryError
from agentboundary.policy.paths import PathRules
from agentboundary.sandbox.changes.upper_layer import create_layer
from agentboundary.sandbox.filesystem.daemon.access import AccessChecker, EventQueue
from agentboundary.sandbox.filesystem.daemon.bypass import Bypass, tidy_up
from agentboundary.sandbox.filesystem.daemon.loop import Loop, defer, disk_work
from agentboundary.sandbox.filesystem.daemon.lower_view import LowerView
from agentboundary.sandbox.filesystem.daemon.mounting import PrivateMount, SharedMount
from agentboundary.sandbox.filesystem.daemon.operations import Requests
from agentboundary.sandbox.filesystem.daemon.syncing import apply_edit, check_unreported, resync, sync_folder
from agentboundary.sandbox.filesystem.daemon.tree import Stale, Tree
from agentboundary.sandbox.filesystem.daemon.upper import UpperWriter
from agentboundary.sandbox.filesystem.daemon.views import (
    UnprivilegedFolder,
    ViewEvents,
    ViewFacts,
    reopen_if_replaced,
)
from agentboundary.sandbox.filesystem.daemon.watcher import Edits, Watcher
from agentboundary.sandbox.guards.decision import WorkspaceFacts
from agentboundary.sandbox.guards.hidden_files import HiddenFiles


class Control:
    def __init__(self, connection: socket.socket, loop: Loop, shared: bool) -> None:
        self._connection, self.loop = connection, loop
        self.requests, self.watcher = Requests(loop), Watcher()
        self.mount = (SharedMount if shared else PrivateMount)(self.requests.operations())
        self.attached: set[_Attachment] = set()
        self.detached_fds: list[int] = []  # descriptors that a blocked request may still be using
        self.requests.after_blocked_request = self.close_detached
        loop.watch(connection.fileno(), self._accept)
        loop.main, loop.on_exit = pyfuse3.main, self.mount.remove
        if self.watcher.fd >= 0:
            loop.watch(self.watcher.fd, self.apply_host_edits)

    def apply_host_edits(self) -> None:
        (edits, opened), table = self.watcher.read(), self.requests.table
        for tree, node in (table[inode] for inode in opened if inode in table):
            tree.unsettled.add(node)
        if edits is None:
            for tree in self.requests.trees.values():
                tree.needs_resync = True
        self.apply(edits or {})
        if edits != {}:
            for attachment in self.attached:
                attachment.catch_up()

    def apply(self, edits: Edits) -> None:
        table = self.requests.table

        def apply_to(some: Edits) -> None:
            for (inode, name), replaced in some.items():
                if inode in table:
                    apply_edit(*table[inode], name, replaced)

        locked = {
            key: value
            for key, value in edits.items()
            if key[0] in table and self.may_be_locked(table[key[0]][0])
        }
        apply_to({key: value for key, value in edits.items() if key not in locked})
        if locked:
            disk_work(partial(apply_to, locked))

    def may_be_locked(self, tree: Tree) -> bool:
        """Whether an overlay may hold locks in the tree's upper layer."""
        return bool((bypass := self.requests.bypasses.get(tree)) and (bypass.overlays or bypass.ended))

    def work_on(self, tree: Tree, work: Callable[[Tree], None]) -> None:
        disk_work(partial(work, tree)) if self.may_be_locked(tree) else work(tree)

    def close_detached(self) -> None:
        while self.detached_fds and not self.requests.blocked_requests:
            os.close(self.detached_fds.pop())

    def _accept(self) -> None:
        message, descriptors = b"", [-1]
        with contextlib.suppress(ConnectionError):
            message, descriptors, _, _ = socket.recv_fds(self._connection, 1, 3)
        if not message:
            self.loop.exit(0)
        for fd in descriptors:
            os.set_inheritable(fd, False)
        if descriptors:
            self.attached.add(_Attachment(self, socket.socket(fileno=descriptors[0]), descriptors[1:]))


def _reload(tree: Tree) -> None:
    tree.upper.load()
    sync_folder(tree, tree.root, upper_changed=True)


class _Attachment:
    """One sandbox. Requests and replies are lines of JSON, and closing the socket detaches it."""

    def __init__(self, control: Control, connection: socket.socket, descriptors: list[int]) -> None:
        self._control, self._connection, self._descriptors = control, connection, descriptors
        self._received = b""
        self._events = EventQueue()
        self._drain = self._events.collect
        self._trees: dict[bytes, Tree] = {}
        self._views: dict[str, Tree] = {}
        self._invalidating = threading.Lock()
        self._stale: Stale = set()
        self._bypass: Bypass | None = None
        control.loop.watch(connection.fileno(), self._receive)

    def catch_up(self) -> None:
        with contextlib.suppress(OSError):  # the next refresh tries again, and reports it
            self._resync()
        self._invalidate_soon()

    def _resync(self) -> None:
        for tree in self._trees.values():
            if tree.needs_resync and not tree.paused:
                self._control.work_on(tree, resync)

    def _invalidate_soon(self) -> None:
        if self._stale and not self._invalidating.locked():
            self._start_invalidating()

    def _receive(self) -> None:
        data = b""
        with contextlib.suppress(ConnectionError):
            data = self._connection.recv(1 << 16)
        if not data:
            self._detach()
            return
        self._received += data
        if not data.endswith(b"\n"):
            return
        name, request, self._received = "", self._received, b""
        try:  # the daemon serves other sandboxes too, so no request may end it
            name, arguments = json.loads(request)
            reply = {"result": getattr(self, f"_{name}")(**arguments)}
        except Exception as error:
            if not isinstance(error, OSError | AgentBoundaryError):
                traceback.print_exc()
            reply = {"error": str(error)}
        line = json.dumps(reply).encode() + b"\n"
        if name in ("refresh", "resume") and (self._stale or self._invalidating.locked()):
            self._start_invalidating(then_send=line)
        elif len(line) > 1 << 16:
            threading.Thread(target=self._send, args=(line,), daemon=True).start()
        else:
            self._send(line)

    def _start_invalidating(self, then_send: bytes = b"") -> None:
        def run() -> None:
            try:
                self._invalidate()
            finally:
                senders.remove(thread)
            if then_send:
                self._send(then_send)

        senders, thread = self._control.loop.listing_cache.senders, threading.Thread(target=run, daemon=True)
        senders.add(thread)
        thread.start()

    def _send(self, reply: bytes) -> None:
        with contextlib.suppress(OSError):
            self._connection.sendall(reply)

    def _attach(
        self,
        rules: list[dict[str, Any]],
        guarded: dict[str, str],
        guard_git: bool,
        max_bytes: int,
        may_bypass: bool,
    ) -> str:
        home, lower = map(Folder, self._descriptors)
        facts = WorkspaceFacts(PathRules(rules), guarded, guard_git)
        hidden = HiddenFiles(lower, facts, defer)
        name = self._add_tree(UpperWriter(home, lower, max_bytes, self._events), facts, hidden)
        tree, mount, requests = self._trees[name.encode()], self._control.mount, self._control.requests
        tidy_up(tree, home)
        if may_bypass and isinstance(mount, PrivateMount):
            bypass = Bypass(tree, name, home, mount, self._serve, self._withdraw)
            self._bypass = requests.bypasses[tree] = bypass
        return name

    def _show(
        self, folder: str, guarded: dict[str, str], secrets: list[dict[str, Any]], named: list[str]
    ) -> str:
        rules = PathRules(secrets).rules
        lower, facts = UnprivilegedFolder.at(folder), ViewFacts(guarded, rules, named)
        self._descriptors.append(lower.fd)
        hidden = HiddenFiles(lower, facts, defer)
        name = self._add_tree(
            self._empty_layer(lower), facts, hidden, ViewEvents(folder, rules, self._events)
        )
        self._views[folder] = self._trees[name.encode()]
        return name

    def _empty_layer(self, lower: Folder) -> UpperWriter:
        """Returns the upper layer of a read-only tree."""
        home = Folder(self._descriptors[0])
        home.make_folders("empty", 0o700)
        self._descriptors.append((empty := home.open_folder("empty")).fd)
        create_layer(empty)
        return UpperWriter(empty, lower, 0, self._events)

    def _add_tree(
        self,
        upper: UpperWriter,
        facts: WorkspaceFacts,
        hidden: HiddenFiles,
        events: EventQueue | None = None,
    ) -> str:
        self._descriptors.append(upper.fd)
        upper.load()
        requests = self._control.requests
        access = AccessChecker(facts, upper.lower, events or self._events)
        return self._serve(Tree(upper, access, hidden, requests.table, self._control.watcher, self._stale))

    def _serve(self, tree: Tree) -> str:
        """Puts a tree in the mount's root, and returns its name there."""
        name = os.urandom(16).hex()
        self._trees[name.encode()] = self._control.requests.trees[name.encode()] = tree
        if isinstance(tree, LowerView):
            self._control.loop.views.add(tree)
        return name

    def _withdraw(self, name: str) -> None:
        del self._control.requests.trees[name.encode()]
        (tree := self._trees.pop(name.encode())).close()
        self._control.loop.views.discard(tree)
        self._stale.add((pyfuse3.ROOT_INODE, name))

    def _refresh(self, new_source: str | None = None) -> None:
        """`new_source` is the source's path, if another folder now has it."""
        if new_source:
            tree = next(iter(self._trees.values()))
            with Folder.at(new_source) as source:
                os.dup2(source.fd, tree.lower.fd, inheritable=False)
            for each in self._trees.values():
                each.needs_resync |= each.lower is tree.lower
        for path, view in self._views.items():
            view.needs_resync |= reopen_if_replaced(view.lower, path)
        self._control.apply_host_edits()
        self._resync()
        for tree in self._trees.values():
            if not tree.paused:
                self._control.work_on(tree, check_unreported)
        if self._bypass:
            self._bypass.follow_host()

    def _pause(self, writing: bool) -> list[str]:
        """Blocks requests that need the upper layer, so that the caller can read or rewrite it.

        Returns the folders that commands can write all the same.
        """
        if writing and self._bypass:
            self._bypass.end()
        busy = sorted(disk_work(self._bypass.lingering)) if self._bypass and self._bypass.ended else []
        for tree in self._trees.values():
            tree.pause()
        return busy

    def _resume(self, reload: bool) -> None:
        for tree in self._trees.values():
            tree.resume()
            if reload and not isinstance(tree, LowerView):
                self._control.work_on(tree, _reload)
            deferred, tree.deferred = tree.deferred, {}
            self._control.apply(deferred)
        self._resync()

    def _detach(self) -> None:
        control = self._control
        control.loop.unwatch(self._connection.fileno())
        control.attached.remove(self)
        if self._bypass:
            control.requests.bypasses.pop(self._bypass.tree).close()
        for name in list(self._trees):
            self._withdraw(name.decode())
        self._views.clear()
        control.detached_fds += self._descriptors
        control.close_detached()
        self._connection.close()
        self._invalidate_soon()

    def _invalidate(self) -> None:
        """Drops stale entries from the kernel's cache. This may wait on a request, so it needs a thread."""
        while True:
            with self._invalidating:
                while self._stale:
                    inode, name = self._stale.pop()
                    with contextlib.suppress(OSError):  # it had nothing cached
                        if name is None:
                            pyfuse3.invalidate_inode(inode)
                        else:
                            pyfuse3.invalidate_entry(inode, os.fsencode(name))
            if not self._stale:
                return
