"""Reads and prunes a stored upper layer, while no command writes to it."""

import contextlib
import os
import stat
from collections.abc import Iterable
from typing import Self

from agentboundary._io.folder import MISSING, FileState, Folder, ancestors, is_directory, same, set_mode
from agentboundary.sandbox.changes.layer_log import UPPER, LayerLog


class UpperLayer:
    def __init__(self, home: Folder) -> None:
        self.log = LayerLog(home)
        self.files = home.open_folder(UPPER)
        self.entries: dict[str, os.stat_result] = {}
        self._true_modes: dict[str, int] = {}

    def __enter__(self) -> Self:
        try:
            for path, status in self.files.walk():
                self.entries[path] = status
                # A command may have left files that even their owner cannot read or remove.
                needed = stat.S_IRWXU if stat.S_ISDIR(status.st_mode) else stat.S_IRUSR
                if status.st_mode & needed != needed:
                    set_mode(self.files, path, status.st_mode | needed)
                    self._true_modes[path] = status.st_mode
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        with self.files:
            for path, mode in sorted(self._true_modes.items(), reverse=True):
                with contextlib.suppress(*MISSING):
                    set_mode(self.files, path, mode)

    def paths(self) -> set[str]:
        return self.entries.keys() | self.log.whiteouts

    def state(self, path: str) -> FileState | None:
        status = self.entries.get(path)
        # A socket means nothing without the process behind it.
        if status is None or stat.S_ISSOCK(status.st_mode):
            return None
        try:
            return FileState.of(status, self.files.digest(path, status.st_mode))
        except MISSING:
            return None

    def drop(self, paths: Iterable[str], source: Folder) -> None:
        """Removes these paths' files and whiteouts, so that the source shows through."""
        dropped = set(paths)
        dropped |= {
            above for path in dropped for above in ancestors(path) if self._is_unchanged_folder(above)
        }
        kept = self.paths() - dropped
        needed = {above for path in kept for above in ancestors(path)}
        # Whiteouts go first: one that outlived its file in a crash would delete the source's.
        if dropped & self.log.whiteouts:
            self.log.whiteouts -= dropped
            self.log.save()
        for path in sorted(dropped, reverse=True):
            self.log.forget(path)
            if path not in self.entries:
                continue
            if not stat.S_ISDIR(self.entries[path].st_mode):
                os.unlink(path, dir_fd=self.files.fd)
            elif path not in needed:
                os.rmdir(path, dir_fd=self.files.fd)
            elif (theirs := source.state(path, digest=False)) and is_directory(theirs):
                self.log.base[path] = theirs
                set_mode(self.files, path, theirs.mode | stat.S_IRWXU)
                self._true_modes[path] = theirs.mode
        self.log.save()

    def _is_unchanged_folder(self, path: str) -> bool:
        base, status = self.log.base.get(path), self.entries.get(path)
        return is_directory(base) and status is not None and same(base, FileState.of(status))
