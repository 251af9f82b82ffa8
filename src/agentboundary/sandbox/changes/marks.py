"""What the layer of changed files cannot say by itself: what each path held before, and what was deleted.

The marks are a log beside the layer, so no file name inside a sandbox has a special meaning. A mark is
written before the change that it describes, and a file in the layer beats a deletion mark, so a crash
between the two loses nothing.
"""

import json
import os

from agentboundary._io.folder import FileState, Folder
from agentboundary.sandbox.errors import SandboxError

MARKS = "marks.jsonl"
LAYER = "files"


class Marks:
    def __init__(self, home: Folder) -> None:
        self._home = home
        self.base: dict[str, FileState] = {}
        self.deleted: set[str] = set()
        with home.reader(MARKS) as log:
            lines = log.read().split(b"\n")[:-1]  # a line that a crash cut short was never acted on
        self._length = sum(len(line) + 1 for line in lines)
        self._synced_length = 0
        for number, line in enumerate(lines, 1):
            try:
                path, base, deleted = json.loads(line)
                if {"", ".", ".."} & set(path.split("/")):
                    raise ValueError(path)
                self._note(path, FileState(*base), deleted)
            except (ValueError, TypeError, AttributeError):
                place = os.readlink(f"/proc/self/fd/{home.fd}")
                raise SandboxError(f"{place}/{MARKS}:{number}: this line is damaged") from None

    def add(self, path: str, base: FileState, *, deleted: bool = False) -> None:
        if self.base.get(path) == base and (path in self.deleted or not deleted):
            return
        line = _line(path, base, deleted)
        fd = self._home.open(MARKS, os.O_WRONLY)
        try:
            written = 0
            while written < len(line):
                written += os.pwrite(fd, line[written:], self._length + written)
        finally:
            os.close(fd)
        self._length += written
        self._note(path, base, deleted)

    def forget(self, path: str) -> None:
        """Takes effect at `save`."""
        self.base.pop(path, None)
        self.deleted.discard(path)

    def save(self) -> None:
        data = b"".join(_line(path, base, path in self.deleted) for path, base in self.base.items())
        self._home.replace(MARKS, data)
        self._length = len(data)

    def sync(self) -> None:
        length = self._length
        if length != self._synced_length:
            with self._home.reader(MARKS) as log:
                os.fsync(log.fileno())
            self._synced_length = length

    def _note(self, path: str, base: FileState, deleted: bool) -> None:
        self.base[path] = base
        if deleted:
            self.deleted.add(path)


def _line(path: str, base: FileState, deleted: bool) -> bytes:
    return json.dumps([path, base, deleted]).encode() + b"\n"
