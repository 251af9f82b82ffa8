"""Finds the files whose content a sandbox may not read, for checks that a path alone cannot settle."""

import contextlib
import os
import threading
import time

from agentboundary._io.folder import Folder, join
from agentboundary.policy.paths import READ
from agentboundary.sandbox.filesystem.daemon.judge import Judge
from agentboundary.sandbox.filesystem.daemon.loop import Slow
from agentboundary.sandbox.filesystem.guards import PROTECTED

# File times come from a clock that may lag the real one by a tick.
_CLOCK_TICK_NS = 10_000_000


def now_on_disk() -> int:
    """A time such that whatever changes from here on gets a later one."""
    return time.time_ns() - _CLOCK_TICK_NS


class Survey:
    """Something learnt about the source, which holds for every file that has not changed since."""

    def __init__(self) -> None:
        self._started_at = -1
        self._newest_covered: set[int] = set()
        self._lock = threading.Lock()

    def expire(self) -> None:
        self._started_at = -1
        self._newest_covered.clear()

    def require(self, changed_at: int) -> None:
        if not self._covers(changed_at):
            raise Slow(lambda: self._renew(changed_at))

    def _covers(self, changed_at: int) -> bool:
        return changed_at < self._started_at or changed_at in self._newest_covered

    def _renew(self, changed_at: int) -> None:
        with self._lock:
            if not self._covers(changed_at):
                started_at = now_on_disk()
                self.survey()
                self._started_at = started_at
                self._newest_covered.add(changed_at)

    def survey(self) -> None:
        raise NotImplementedError


class Concealed(Survey):
    """Walks the whole source, so it runs only when a hard link or a stray git object calls for it."""

    def __init__(self, source: Folder, judge: Judge, cache: str) -> None:
        super().__init__()
        self.source, self.judge, self.cache = source, judge, cache
        self._inodes: set[tuple[int, int]] = set()

    def is_other_name(self, status: os.stat_result) -> bool:
        """Whether this file is also a hidden or list-only one, under another name."""
        if status.st_nlink < 2 or not status.st_size or not self.judge.restricts:
            return False
        self.require(status.st_ctime_ns)
        return (status.st_dev, status.st_ino) in self._inodes

    def survey(self) -> None:
        self._inodes = {(status.st_dev, status.st_ino) for _, status in self.files() if status.st_nlink > 1}

    def files(self) -> list[tuple[str, os.stat_result]]:
        found, guards = [], self.judge.guards
        waiting = [("", self.judge.rules.root, False)]
        while waiting:
            parent, outer, protected = waiting.pop()
            try:
                folder = Folder(self.source.open(parent, os.O_DIRECTORY))
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                continue
            with folder, os.scandir(folder.fd) as entries:
                for entry in entries:
                    is_directory = entry.is_dir(follow_symlinks=False)
                    path, position = join(parent, entry.name), outer.step(entry.name, is_directory)
                    guarded = protected or guards.get(path) == PROTECTED
                    if is_directory:
                        waiting.append((path, position, guarded))
                    elif (guarded or position.level < READ) and entry.is_file(follow_symlinks=False):
                        with contextlib.suppress(FileNotFoundError, PermissionError):
                            found.append((path, entry.stat(follow_symlinks=False)))
        return found
