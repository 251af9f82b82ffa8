"""A stored upper layer: the changed files, and a write-ahead log of their bases and of whiteouts.

A base is the state that a path had on the host. The log lies beside the files, so no file name is special. A
record precedes the change that it describes, and a file beats a whiteout, so a crash between them loses nothing.
"""

import contextlib
import json
import os
import stat
from collections.abc import Iterable
from typing import Self

from agentboundary._io.files import PRIVATE, write_at
from agentboundary._io.folder import MISSING, FileState, Folder, ancestors, is_directory, same, set_mode
from agentboundary.sandbox.errors import SandboxError

_LOG = "marks.jsonl"
UPPER = "files"


def create_layer(home: Folder) -> None:
    """Creates an empty upper layer and its log, unless they exist."""
    home.make_folders(UPPER, 0o700)
    os.close(os.open(_LOG, os.O_CREAT, PRIVATE, dir_fd=home.fd))


class LayerLog:
    def __init__(self, home: Folder) -> None:
        self._home = home
        self.base: dict[str, FileState] = {}
        self.whiteouts: set[str] = set()
        lines = home.content(_LOG).split(b"\n")[:-1]  # a line that a crash cut short was never acted on
        self._length = sum(len(line) + 1 for line in lines)
        self._synced_length = 0
        for number, line in enumerate(lines, 1):
            try:
                path, base, whiteout = json.loads(line)
                if {"", ".", ".."} & set(path.split("/")):
                    raise ValueError(path)
                self._note(path, FileState(*base), whiteout)
            except (ValueError, TypeError, AttributeError):
                place = os.readlink(f"/proc/self/fd/{home.fd}")
                raise SandboxError(f"{place}/{_LOG}:{number}: this line is damaged") from None

    def add(self, path: str, base: FileState, *, whiteout: bool = False) -> None:
        if self.base.get(path) == base and (path in self.whiteouts or not whiteout):
            return
        line = _line(path, base, whiteout)
        fd = self._home.open(_LOG, os.O_WRONLY)
        try:
            write_at(fd, line, self._length)
        finally:
            os.close(fd)
        self._length += len(line)
        self._note(path, base, whiteout)

    def drop_whiteouts(self, paths: set[str]) -> None:
        """Durably drops whiteouts. They go first: one that outlived its upper file would delete the host's."""
        if paths & self.whiteouts:
            self.whiteouts -= paths
            self.save()

    def forget(self, path: str) -> None:
        """Drops a path's base and whiteout. The file changes only at `save`."""
        self.base.pop(path, None)
        self.whiteouts.discard(path)

    def save(self) -> None:
        data = b"".join(_line(path, base, path in self.whiteouts) for path, base in self.base.items())
        self._home.replace(_LOG, data)
        self._length = len(data)

    def sync(self) -> None:
        length = self._length
        if length != self._synced_length:
            with self._home.reader(_LOG) as log:
                os.fsync(log.fileno())
            self._synced_length = length

    def _note(self, path: str, base: FileState, whiteout: bool) -> None:
        self.base[path] = base
        if whiteout:
            self.whiteouts.add(path)


def _line(path: str, base: FileState, whiteout: bool) -> bytes:
    return json.dumps([path, base, whiteout]).encode() + b"\n"


class UpperLayer:
    """Reads and prunes the layer, while no command writes to it."""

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
        self.log.drop_whiteouts(dropped)
        for path in sorted(dropped, reverse=True):
            self.log.forget(path)
            if path not in self.entries:
                continue
            if not stat.S_ISDIR(self.entries[path].st_mode):
                self.files.remove(path)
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
