"""The caller's requests: attaching a sandbox, and then, on a socket of its own, managing it."""

import contextlib
import json
import os
import socket
import threading
import traceback
from typing import Any

import pyfuse3

from agentboundary._io.folder import Folder
from agentboundary.errors import AgentBoundaryError
from agentboundary.policy.paths import PathRules
from agentboundary.sandbox.filesystem.daemon.concealed import Concealed
from agentboundary.sandbox.filesystem.daemon.judge import Events, Judge
from agentboundary.sandbox.filesystem.daemon.loop import Loop
from agentboundary.sandbox.filesystem.daemon.mounting import PrivateMount, SharedMount
from agentboundary.sandbox.filesystem.daemon.operations import Requests
from agentboundary.sandbox.filesystem.daemon.storage import Storage
from agentboundary.sandbox.filesystem.daemon.syncing import sync_folder
from agentboundary.sandbox.filesystem.daemon.tree import Tree
from agentboundary.sandbox.filesystem.daemon.watcher import Watcher
from agentboundary.sandbox.filesystem.guards import READ_ONLY


class Control:
    def __init__(self, connection: socket.socket, loop: Loop, mount: PrivateMount | SharedMount) -> None:
        self._connection, self.loop = connection, loop
        self.requests, self.watcher = Requests(loop.listing_cache), Watcher()
        self.operations = self.requests.operations()
        self.attached: set[Attachment] = set()
        self.spent: list[int] = []  # descriptors that a slow request may still be using
        self.requests.after_slow_request = self.close_spent
        loop.on_exit = mount.remove
        loop.watch(connection.fileno(), self._accept)
        if self.watcher.fd >= 0:
            loop.watch(self.watcher.fd, self.follow_host)

    def follow_host(self) -> None:
        if self.watcher.catch_up():
            for attachment in self.attached:
                attachment.keep_up()

    def close_spent(self) -> None:
        while self.spent and not self.requests.slow_requests:
            os.close(self.spent.pop())

    def _accept(self) -> None:
        message, descriptors = b"", [-1]
        with contextlib.suppress(ConnectionError):
            message, descriptors, _, _ = socket.recv_fds(self._connection, 1, 4)
        if not message:
            self.loop.exit(0)
        for fd in descriptors:
            os.set_inheritable(fd, False)
        if descriptors:
            self.attached.add(Attachment(self, socket.socket(fileno=descriptors[0]), descriptors[1:]))


class Attachment:
    """One sandbox. Requests and replies are lines of JSON, and closing the socket detaches it."""

    def __init__(self, control: Control, connection: socket.socket, descriptors: list[int]) -> None:
        self._control, self._connection, self._descriptors = control, connection, descriptors
        self._received = b""
        self._events = Events()
        self._trees: dict[bytes, Tree] = {}
        self._telling = threading.Lock()
        self._untold: set[tuple[int, str | None]] = set()
        control.loop.watch(connection.fileno(), self._receive)

    def keep_up(self) -> None:
        with contextlib.suppress(OSError):  # the next refresh tries again, and reports it
            self._get_in_step()
        self._tell_kernel()

    def _get_in_step(self) -> None:
        for tree in self._trees.values():
            if tree.out_of_step and not tree.paused:
                sync_folder(tree.root)
                tree.out_of_step = False

    def _tell_kernel(self) -> None:
        if self._collect_stale() and not self._telling.locked():
            self._start_telling()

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
        (name, arguments), self._received = json.loads(self._received), b""
        try:
            reply = {"result": getattr(self, f"_{name}")(**arguments)}
        except Exception as error:
            if not isinstance(error, OSError | AgentBoundaryError):
                traceback.print_exc()
            reply = {"error": str(error)}
        line = json.dumps(reply).encode() + b"\n"
        if name in ("refresh", "resume") and (self._collect_stale() or self._telling.locked()):
            self._start_telling(then_send=line)
        elif len(line) > 1 << 16:
            threading.Thread(target=self._send, args=(line,), daemon=True).start()
        else:
            self._send(line)

    def _start_telling(self, then_send: bytes = b"") -> None:
        def tell() -> None:
            try:
                self._tell()
            finally:
                senders.remove(thread)
            if then_send:
                self._send(then_send)

        senders, thread = self._control.loop.listing_cache.senders, threading.Thread(target=tell, daemon=True)
        senders.add(thread)
        thread.start()

    def _send(self, reply: bytes) -> None:
        with contextlib.suppress(OSError):
            self._connection.sendall(reply)

    def _attach(
        self, rules: list[dict[str, Any]], guards: dict[str, str], guard_git: bool, max_bytes: int, cache: str
    ) -> list[str]:
        home, source, *linked = map(Folder, self._descriptors)
        path_rules = PathRules(rules)
        judge = Judge(path_rules, source, self._events, guards, guard_git=guard_git)
        concealed = Concealed(source, judge, cache)
        self._add_tree(source, Storage(home, source, max_bytes, self._events), judge, concealed)
        for git_folder in linked:
            judge = Judge(
                path_rules, git_folder, self._events, {"": READ_ONLY}, guard_git=True, prefix=".git"
            )
            self._descriptors.append(empty := Storage.empty_home(home))
            self._add_tree(git_folder, Storage(Folder(empty), git_folder, 0, self._events), judge, concealed)
        return [name.decode() for name in self._trees]

    def _add_tree(self, source: Folder, storage: Storage, judge: Judge, concealed: Concealed) -> None:
        self._descriptors.append(storage.files.fd)
        name, requests = os.urandom(16).hex().encode(), self._control.requests
        tree = self._trees[name] = Tree(
            source, storage, judge, concealed, requests.table, self._control.watcher
        )
        requests.roots[name] = tree.root

    def _refresh(self) -> None:
        self._control.follow_host()
        self._get_in_step()
        for tree in self._trees.values():
            for folder in sorted(tree.unwatched, key=lambda folder: folder.path):
                if folder in tree.unwatched and not tree.paused:
                    sync_folder(folder, deep=False)

    def _drain(self) -> dict[str, Any]:
        return self._events.collect()

    def _pause(self) -> None:
        """Holds back whatever needs the layer, so that the caller can read or rewrite it."""
        for tree in self._trees.values():
            tree.paused = tree.paused or threading.Event()

    def _resume(self, reload: bool) -> None:
        for tree in self._trees.values():
            if tree.paused:
                tree.paused.set()
            tree.paused = None
            if reload:
                tree.storage.reload()
                sync_folder(tree.root, layer_changed=True)
                tree.out_of_step = False
        self._get_in_step()

    def _detach(self) -> None:
        control = self._control
        control.loop.unwatch(self._connection.fileno())
        control.attached.remove(self)
        for name, tree in self._trees.items():
            del control.requests.roots[name]
            tree.close()
            self._untold.add((pyfuse3.ROOT_INODE, name.decode()))
        self._trees.clear()
        control.spent += self._descriptors
        control.close_spent()
        self._connection.close()
        self._tell_kernel()

    def _collect_stale(self) -> bool:
        for tree in self._trees.values():
            self._untold.update(tree.stale)
            tree.stale.clear()
        return bool(self._untold)

    def _tell(self) -> None:
        """On a thread of its own: the kernel may first need an answer to a request of ours."""
        while True:
            with self._telling:
                while self._untold:
                    inode, name = self._untold.pop()
                    with contextlib.suppress(OSError):  # it had nothing cached
                        if name is None:
                            pyfuse3.invalidate_inode(inode)
                        else:
                            pyfuse3.invalidate_entry(inode, os.fsencode(name))
            if not self._untold:
                return
