"""Turns the marks that the kernel's overlay leaves in an upper layer into the layer's own bases and whiteouts.

An overlay marks a deleted name with a character device, and a folder that hides the host's with an attribute.
Neither says which of the host's files were meant. So the daemon logs each file before it shows it to the
overlay, and only those can be replaced or deleted: never a hidden file, or one that the host adds later.
"""

import os
import stat
from collections.abc import Mapping
from contextlib import suppress

from agentboundary._io.folder import MISSING, FileState, Folder, ancestors, is_directory, same
from agentboundary.sandbox.changes.layer_logs import LayerLog

GUARDED = FileState(0, 0, 0, 0)  # logged for a path at and below which no change counts
_PREFIX = "user.overlay."


class OverlayMarks:
    """The marks below one folder."""

    def __init__(self, files: Folder, top: str, entries: Mapping[str, os.stat_result]) -> None:
        """`entries` hold at least all that lies below `top`."""
        self._files, self._start = files, f"{top}/"
        self._entries = {path: status for path, status in entries.items() if path.startswith(self._start)}
        self.void = {path for path, status in self._entries.items() if stat.S_ISCHR(status.st_mode)}
        # A new folder is marked too, and would hide what the host puts there later.
        self._marked = [top, *(path for path, each in self._entries.items() if stat.S_ISDIR(each.st_mode))]

    def translate(self, log: LayerLog, shown: Mapping[str, FileState], read: Mapping[str, FileState]) -> None:
        """Adds to the log, in memory alone. Afterwards `void` holds the entries that are no files of the layer."""
        known = shown.keys() | {path for path in log.base if path.startswith(self._start)}
        guarded = {path for path, state in shown.items() if state == GUARDED}
        covers = {path for path in known & self._entries.keys() if self._covers(path, log, shown)}
        for path in known - guarded:
            is_deleted = path in covers or bool(covers and not covers.isdisjoint(ancestors(path)))
            if base := log.base.get(path):
                log.assume(path, base, is_deleted, path in log.outdated)
            elif is_deleted or path in self._entries:
                base = shown[path] if is_directory(shown[path]) else read.get(path, shown[path])
                log.assume(path, base, is_deleted, not same(base, shown[path]))
        for path in self._entries if guarded else ():
            if path in guarded or not guarded.isdisjoint(ancestors(path)):
                self.void.add(path)

    def erase(self) -> None:
        """Removes the marks. The log must have been saved."""
        for path in sorted(self.void, reverse=True):
            is_folder = stat.S_ISDIR(self._entries[path].st_mode)
            with suppress(*MISSING):
                self._files.remove_folder(path) if is_folder else self._files.remove(path)
        for path in set(self._marked) - self.void:
            with suppress(OSError), Folder(self._files.open(path)) as file:
                for name in os.listxattr(file.fd):
                    if name.startswith(_PREFIX):
                        os.removexattr(file.fd, name)

    def _covers(self, path: str, log: LayerLog, shown: Mapping[str, FileState]) -> bool:
        """Whether an entry takes the place of the host's, with all that lies below."""
        mode = self._entries[path].st_mode
        if stat.S_ISREG(mode):
            self._marked.append(path)
        if not stat.S_ISDIR(mode):
            return stat.S_ISCHR(mode) or is_directory(log.base.get(path) or shown[path])
        with suppress(OSError), self._files.open_folder(path) as folder:
            return os.getxattr(folder.fd, f"{_PREFIX}opaque") == b"y"
        return False
