"""The upper layer's write-ahead log: each changed path's base (its state on the host) and the whiteouts.

The log lies beside the layer, so no file name in a sandbox is special. A record is written before the change
that it describes, and an upper file beats a whiteout, so a crash between the two loses nothing.
"""

import json
import os

from agentboundary._io.files import PRIVATE, write_at
from agentboundary._io.folder import FileState, Folder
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
