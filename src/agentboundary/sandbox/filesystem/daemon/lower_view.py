"""The lower directory of an overlay: the host's files under the sandbox's rules, less those that it has deleted."""

import contextlib
import os
import stat
import time

from agentboundary._io.folder import FileState, ancestors, join
from agentboundary.policy.paths import WRITE
from agentboundary.sandbox.changes.layer_logs import ReadLog
from agentboundary.sandbox.changes.overlay_marks import GUARDED
from agentboundary.sandbox.filesystem.daemon.nodes import Directory, Node
from agentboundary.sandbox.filesystem.daemon.tree import Tree
from agentboundary.sandbox.guards.decision import CREDENTIAL, GIT_CONTROL


class LowerView(Tree):
    """A tree without an upper layer. Only an overlay reaches it, and an overlay only reads.

    It logs the state of each file below `top` before it shows it, as the base of a change through the overlay.
    An overlay holds locks in the upper layer while it asks, so no answer may wait for that layer, or for a review.
    """

    def __init__(self, tree: Tree, top: str, shown: ReadLog) -> None:
        super().__init__(tree.upper, tree.access, tree.hidden, tree.table, tree.watcher, tree.stale)
        self.root.in_upper = False
        self._start, self.shown = f"{top}/", shown
        # The upper layer's paths at the start, and whether each is a folder.
        self._ours = {path: stat.S_ISDIR(status.st_mode) for path, status in tree.upper.files.walk(top)}
        self._ours |= dict.fromkeys([top, *ancestors(top)], True)
        self._made_at, self._is_listing = time.time_ns(), False
        self.is_disturbed = False  # the host has changed a name
        self.has_guards = False  # it holds a ledger or a git folder, where writes must be judged

    def pause(self) -> None:
        pass

    def has(self, folder: Directory, name: str) -> bool:
        if name not in folder.lower_names:
            return False
        # A folder that was deleted and made again shows what the host has put there since.
        path = join(folder.path, name)
        return path not in self.upper.log.whiteouts or self._ours.get(path, False)

    def add(self, folder: Directory, name: str, status: os.stat_result, in_upper: bool) -> Node:
        node = super().add(folder, name, status, in_upper)
        if node.path.startswith(self._start) and node.path not in self.shown.seen:
            self._note(node, status)
        return node

    def entries(self, folder: Directory) -> list[tuple[str, Node]]:
        self._is_listing = True
        try:
            return super().entries(folder)
        finally:
            self._is_listing = False
            self._save()

    def detect_guards(self, folder: Directory) -> None:
        super().detect_guards(folder)
        if f"{folder.path}/".startswith(self._start) and (folder.repository or folder.guard):
            self.has_guards = True
            if folder.path in self.access.facts.ledgers:
                self.shown.set(folder.path, GUARDED)
                self._save()

    def invalidate(self, node: Node) -> None:
        super().invalidate(node)
        self.is_disturbed |= node.kind == stat.S_IFDIR and f"{node.path}/".startswith(self._start)

    def unlink(self, folder: Directory, name: str) -> None:
        super().unlink(folder, name)
        self.is_disturbed |= f"{join(folder.path, name)}/".startswith(self._start)

    def _note(self, node: Node, status: os.stat_result) -> None:
        is_folder = node.kind == stat.S_IFDIR
        if not is_folder and node.path in self._ours:
            return  # the sandbox's file did not start from this one
        if node.level < WRITE:
            is_fixed = node.guard == CREDENTIAL or (node.guard == GIT_CONTROL and not is_folder)
            if is_fixed and not node.position.stand_in:
                self.shown.set(node.path, GUARDED)
        # The overlay may have cached that a new name is absent, and a command then makes a file of its own.
        elif not (self.is_disturbed and status.st_ctime_ns > self._made_at):
            self.shown.set(node.path, FileState.of(status))
        if not self._is_listing:
            self._save()

    def _save(self) -> None:
        with contextlib.suppress(OSError):  # reading must work on a full disk, and the next entry tries again
            self.shown.save()
