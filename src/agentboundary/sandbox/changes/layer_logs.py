"""The two logs beside an upper layer: the bases of its changes, and what the sandbox has read of the host.

A base is the state of a path on the host from which a change started. The logs lie beside the files, so no file
name is special. A record precedes the change that it describes, and a file beats a whiteout, so a crash between
them loses nothing.
"""

import contextlib
import json
import os
from collections.abc import Callable
from typing import Any

from agentboundary._io.files import PRIVATE, write_at
from agentboundary._io.folder import FileState, Folder
from agentboundary.sandbox.errors import SandboxError

_BASES, _READS = "marks.jsonl", "reads.jsonl"


class _Lines:
    """A file of JSON lines, each a list that starts with a path."""

    def __init__(self, home: Folder, name: str) -> None:
        self._home, self._name = home, name
        self._length = self._synced_length = 0

    def read_new(self, note: Callable[..., None]) -> None:
        """Passes the members of each line that has not been read yet to `note`."""
        with self._home.reader(self._name) as file:
            file.seek(self._length)
            for line in file:
                if not line.endswith(b"\n"):
                    break  # a line that a crash cut short was never acted on
                try:
                    path, *rest = json.loads(line)
                    if {"", ".", ".."} & set(path.split("/")):
                        raise ValueError(path)
                    note(path, *rest)
                except (ValueError, TypeError, AttributeError, RecursionError):
                    file.seek(0)
                    number = file.read(self._length).count(b"\n") + 1
                    place = os.readlink(f"/proc/self/fd/{self._home.fd}")
                    raise SandboxError(f"{place}/{self._name}:{number}: this line is damaged") from None
                self._length += len(line)

    def append(self, data: bytes) -> None:
        fd = os.open(self._name, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, PRIVATE, dir_fd=self._home.fd)
        try:
            write_at(fd, data, self._length)
        except OSError:
            os.ftruncate(fd, self._length)
            raise
        finally:
            os.close(fd)
        self._length += len(data)

    def replace(self, data: bytes) -> None:
        self._home.replace(self._name, data)
        self._length = len(data)

    def sync(self) -> None:
        length = self._length
        if length != self._synced_length:
            with self._home.reader(self._name) as file:
                os.fsync(file.fileno())
            self._synced_length = length


def _line(*members: object) -> bytes:
    return json.dumps(members).encode() + b"\n"


def create_log(home: Folder) -> None:
    os.close(os.open(_BASES, os.O_CREAT, PRIVATE, dir_fd=home.fd))


class LayerLog:
    """The base of each changed path, and the whiteouts.

    A base is outdated if the host had already moved on when the sandbox replaced the file. Then even a file that
    equals its base is a change, since it undoes the host's edit.
    """

    def __init__(self, home: Folder) -> None:
        self.base: dict[str, FileState] = {}
        self.whiteouts: set[str] = set()
        self.outdated: set[str] = set()
        self._file = _Lines(home, _BASES)
        self._file.read_new(self._note)

    def add(self, path: str, base: FileState, *, whiteout: bool = False, outdated: bool = False) -> None:
        whiteout |= path in self.whiteouts
        if (self.base.get(path), path in self.whiteouts, path in self.outdated) != (base, whiteout, outdated):
            self._file.append(_base_line(path, base, whiteout, outdated))
            self._note(path, base, whiteout, outdated)

    def assume(self, path: str, base: FileState, whiteout: bool, outdated: bool) -> None:
        """Like `add`, but the file changes only at `save`."""
        self._note(path, base, whiteout, outdated)

    def drop_whiteouts(self, paths: set[str]) -> None:
        """Durably drops whiteouts. They go first: one that outlived its upper file would delete the host's."""
        if paths & self.whiteouts:
            self.whiteouts -= paths
            self.save()

    def forget(self, path: str) -> None:
        """Drops a path's base and whiteout. The file changes only at `save`."""
        self.base.pop(path, None)
        self.whiteouts.discard(path)
        self.outdated.discard(path)

    def save(self) -> None:
        self._file.replace(
            b"".join(
                _base_line(path, base, path in self.whiteouts, path in self.outdated)
                for path, base in self.base.items()
            )
        )

    def sync(self) -> None:
        self._file.sync()

    def _note(self, path: str, base: Any, whiteout: bool, outdated: bool = False) -> None:
        self.base[path] = FileState.from_json(base)
        if whiteout:
            self.whiteouts.add(path)
        (self.outdated.add if outdated else self.outdated.discard)(path)


def _base_line(path: str, base: FileState, whiteout: bool, outdated: bool) -> bytes:
    return _line(path, base, whiteout, True) if outdated else _line(path, base, whiteout)


class ReadLog:
    """For each of the host's files that the sandbox has read, the oldest version that it may still remember.

    The file only grows, and its last line for a path counts. It does not exist before the first read.
    """

    def __init__(self, home: Folder, name: str = _READS) -> None:
        self.seen: dict[str, FileState] = {}
        self._unsaved = bytearray()
        self._file = _Lines(home, name)
        self.catch_up()

    def catch_up(self) -> None:
        """Reads what another process has added."""
        with contextlib.suppress(FileNotFoundError):
            self._file.read_new(self._note)

    def set(self, path: str, state: FileState | None) -> None:
        """Notes a version, or forgets the path. The file changes only at `save`."""
        if self.seen.get(path) != state:
            self._note(path, state)
            self._unsaved += _line(path, state)

    def save(self) -> None:
        if self._unsaved:
            self._file.append(bytes(self._unsaved))
            self._unsaved.clear()

    def sync(self) -> None:
        self._file.sync()

    def _note(self, path: str, state: Any) -> None:
        if state is None:
            self.seen.pop(path, None)
        else:
            self.seen[path] = FileState.from_json(state)
