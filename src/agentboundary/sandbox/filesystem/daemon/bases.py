"""Chooses the base of each change, so that a commit notices every host edit that the change would undo.

A command may write back what it read long ago, whatever it has read since. So a change that overwrites or
deletes starts from the first version that the sandbox read. One that keeps the host's content, as appending
does, starts from the version that it found.
"""

import hashlib
import os
import stat
import threading
from typing import Literal

from agentboundary._io.folder import FileState, Folder, same
from agentboundary.policy.paths import WRITE
from agentboundary.sandbox.changes.layer_logs import LayerLog, ReadLog
from agentboundary.sandbox.filesystem.daemon.access import EventQueue
from agentboundary.sandbox.filesystem.daemon.nodes import Directory, Node

_HASHED_BYTES = 1 << 20  # a larger file is known by its size and times, until it is copied

Aspect = Literal["content", "mode", "all"]


class Bases:
    def __init__(self, home: Folder, lower: Folder, events: EventQueue) -> None:
        self._home, self._lower, self._events = home, lower, events
        self._reads = ReadLog(home)
        self._saving = threading.Lock()  # a lower view may be read during disk work
        self.is_held = False  # a review may be writing the log, so reads are saved later

    @property
    def read(self) -> dict[str, FileState]:
        return self._reads.seen

    def load(self) -> None:
        self.log = LayerLog(self._home)
        with self._saving:
            self._reads.catch_up()

    def release(self) -> None:
        """Lets reads be saved again, after the lines that a review added, which they would otherwise overwrite."""
        with self._saving:
            self._reads.catch_up()
            self.is_held = False

    def sync(self) -> None:
        self._reads.sync()
        self.log.sync()

    def note_read(self, node: Node, status: os.stat_result, target: bytes | None = None) -> None:
        """Records that a command reads a lower file, which is open, or a link with this target."""
        if node.level < WRITE:  # no change can start from it
            return
        seen = self._reads.seen.get(node.path)
        # Git reads its own files again under a lock before it replaces them, and never replaces an object.
        if seen and (not node.repository or seen[:4] == FileState.of(status)[:4]):
            return
        if node.repository and node.path.removeprefix(node.repository.path).lstrip("/").startswith(
            "objects/"
        ):
            return
        data = target
        if data is None and status.st_size <= _HASHED_BYTES:
            data = os.pread(node.fd, status.st_size, 0)
        self._remember(
            node.path, FileState.of(status, None if data is None else hashlib.sha256(data).hexdigest())
        )

    def forget(self, path: str) -> None:
        """Drops the base of an unchanged copy. Commands may have read the copy."""
        base = self.log.base[path]
        self.log.forget(path)
        if path not in self._reads.seen and not stat.S_ISDIR(base.mode):
            self._remember(path, base)

    def found(self, node: Node) -> FileState | None:
        """Returns the state of a node's path on the host."""
        current = self._lower.state(node.path, digest=node.size <= _HASHED_BYTES)
        if current is None or stat.S_IFMT(current.mode) != node.kind:
            return None if node.in_upper else node.lower_state
        return current

    def before_removal(self, node: Node, *, whiteout: bool) -> None:
        """Logs the base of a path that is about to be deleted or replaced."""
        path = node.path
        base = self.log.base.get(path) if node.in_upper else None
        outdated = base is not None and path in self.log.outdated
        if base is None and (not node.in_upper or isinstance(node, Directory)):
            base = self.found(node)
        if base is None:
            return
        if not isinstance(node, Directory) and (seen := self._older(path, base, "all")):
            base, outdated = seen, True
        self.log.add(path, base, whiteout=whiteout, outdated=outdated)

    def before_overwrite(self, path: str, aspect: Aspect = "all") -> None:
        """Moves a path's base back to the version that was read, if the host has changed `aspect` since."""
        if path in self._reads.seen and (seen := self._older(path, self.log.base.get(path), aspect)):
            self.log.add(path, seen, outdated=True)

    def before_creation(self, folder: Directory, path: str) -> None:
        """Logs the base of a new file in place of one that was read, and that the host has deleted since."""
        if not folder.repository:  # git packs its references, and makes them again
            self.before_overwrite(path)

    def _older(self, path: str, base: FileState | None, aspect: Aspect) -> FileState | None:
        seen = self._reads.seen.get(path)
        if seen is None or base is None:
            return seen
        if stat.S_ISDIR(base.mode):
            return None  # the file that was read has long given way to a folder
        if aspect == "mode":
            return None if seen.mode == base.mode else seen
        return None if same(seen._replace(mode=base.mode) if aspect == "content" else seen, base) else seen

    def _remember(self, path: str, state: FileState) -> None:
        try:
            with self._saving:
                self._reads.set(path, state)
                if not self.is_held:
                    self._reads.save()
        except OSError as error:  # the next read tries again
            self._events.notice(
                f"What the sandbox reads cannot be recorded ({error.strerror}). "
                "After a restart, a commit may miss a conflict."
            )
