"""Finds the files that a sandbox may not read, so that hard links cannot reveal them."""

import contextlib
import os
import threading
import time
from collections.abc import Callable

from agentboundary._io.folder import Folder
from agentboundary.policy.paths import READ
from agentboundary.sandbox.guards.decision import PROTECTED, WorkspaceFacts
from agentboundary.sandbox.guards.facts import walk

_CLOCK_TICK_NS = 10_000_000  # file times may lag the real clock by this much

# Runs slow work, or raises so that the caller runs it on another thread and asks again.
_Schedule = Callable[[Callable[[], None]], object]


class Scan:
    """A cached scan of the host, valid for every file whose ctime is before the scan's start."""

    def __init__(self, schedule: _Schedule, scan: Callable[[], None]) -> None:
        self._schedule, self._scan, self._lock = schedule, scan, threading.Lock()
        self.expire()

    def expire(self) -> None:
        self._started_at = -1
        self._also_covered: set[int] = set()  # the ctimes that caused a scan, which may be in the future

    def require(self, ctime: int) -> None:
        """Scans again unless the last scan covers a file with this ctime."""
        if not self._covers(ctime):
            self._schedule(lambda: self._renew(ctime))

    def _covers(self, ctime: int) -> bool:
        return ctime < self._started_at or ctime in self._also_covered

    def _renew(self, ctime: int) -> None:
        with self._lock:
            if not self._covers(ctime):
                started_at = time.time_ns() - _CLOCK_TICK_NS
                self._scan()
                self._started_at = started_at
                self._also_covered.add(ctime)


class HiddenFiles:
    """The unreadable files of a workspace. Finding them walks all of it, so that happens only on demand."""

    def __init__(self, root: Folder, workspace: WorkspaceFacts, schedule: _Schedule) -> None:
        self.root, self.schedule = root, schedule
        rules, guarded = workspace.rules, workspace.guarded
        self.workspace = WorkspaceFacts(rules, guarded, guard_git=False)  # without the ledgers met so far
        self.possible = PROTECTED in guarded.values() or min([rules.root.level, *rules.levels]) < READ
        self._scan = Scan(schedule, self._find_inodes)
        self._inodes: set[tuple[int, int]] = set()

    def has_link(self, status: os.stat_result) -> bool:
        """Whether this file is a hard link to an unreadable one."""
        if status.st_nlink < 2 or not status.st_size or not self.possible:
            return False
        self._scan.require(status.st_ctime_ns)
        return (status.st_dev, status.st_ino) in self._inodes

    def files(self) -> list[tuple[str, os.stat_result]]:
        found, workspace = [], WorkspaceFacts(self.workspace.rules, self.workspace.guarded, guard_git=False)
        for path, entry, access in walk(workspace, self.root, hidden=True):
            if access.level < READ and entry.is_file(follow_symlinks=False):
                with contextlib.suppress(FileNotFoundError, PermissionError):
                    found.append((path, entry.stat(follow_symlinks=False)))
        return found

    def _find_inodes(self) -> None:
        self._inodes = {(status.st_dev, status.st_ino) for _, status in self.files() if status.st_nlink > 1}
