"""Reports the host's edits through inotify, which lets the kernel cache everything else.

A folder's watch misses an edit through a hard link elsewhere, so a file that was read has a watch of its own.
No watch reports a write to a memory map, so such a file is also checked for writers whenever it has been opened.
"""

import contextlib
import fcntl
import os
import struct
import termios
from pathlib import Path

from agentboundary._io import libc

_EDITED = 0x2 | 0x4 | 0x8  # written, attributes changed, closed after writing
_OPENED = 0x20
_REPLACED = 0x40 | 0x80 | 0x100 | 0x200  # moved away, moved here, created, deleted
_WATCH_ENDED = 0x8000
_OVERFLOW = -1
_EVENT = struct.Struct("iIII")
# ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS, F2FS, bcachefs. On others, such as NFS, inotify misses edits.
_LOCAL = {0xEF53, 0x58465342, 0x9123683E, 0x01021994, 0x794C7630, 0x2FC12FC1, 0xF2F52010, 0xCA451A4E}

Edits = dict[tuple[int, str], bool]
"""Each edited (inode, name in it), and whether it was replaced."""


class Watcher:
    def __init__(self) -> None:
        self.fd, self._most = -1, 0
        with contextlib.suppress(OSError):
            self.fd = libc.call("inotify_init1", os.O_NONBLOCK | os.O_CLOEXEC)
            self._most = int(Path("/proc/sys/fs/inotify/max_user_watches").read_text())
        self._inodes: dict[int, set[int]] = {}
        self._watches: dict[int, int] = {}
        self._edits: Edits = {}
        self._opened: set[int] = set()  # watches
        self._overflowed = False

    def watch_folder(self, inode: int, fd: int) -> bool:
        """Reports edits in an open folder under this inode number. Returns False if it cannot."""
        return libc.filesystem_type(fd) in _LOCAL and self._watch(inode, fd, _EDITED | _REPLACED)

    def watch_file(self, inode: int, fd: int) -> bool:
        """Reports edits of a file in a watched folder. Returns False if some could go unreported."""
        # Watches are shared with the user's other programs, and folders need them more.
        if inode not in self._watches and len(self._inodes) >= self._most // 4:
            return False
        if not self._watch(inode, fd, _EDITED | _OPENED):
            return False
        # What opened the file before this point, the daemon included, is judged by the lease.
        self._collect()
        watch = self._watches[inode]
        self._opened.discard(watch)
        if _may_have_writer(fd):
            self._opened.add(watch)
            return False
        return True

    def unwatch(self, inode: int) -> None:
        if (watch := self._watches.pop(inode, None)) is not None:
            self._inodes[watch].remove(inode)
            if not self._inodes[watch]:
                del self._inodes[watch]
                with contextlib.suppress(OSError):
                    libc.call("inotify_rm_watch", self.fd, watch)

    def read(self) -> tuple[Edits | None, list[int]]:
        """Returns the edits, or None if some were lost, and the inodes of the files that were opened."""
        self._collect()
        edits = None if self._overflowed else self._edits
        opened = [inode for watch in self._opened for inode in self._inodes.get(watch, ())]
        self._edits, self._opened, self._overflowed = {}, set(), False
        return edits, opened

    def _watch(self, inode: int, fd: int, events: int) -> bool:
        try:
            watch = libc.call("inotify_add_watch", self.fd, b"/proc/self/fd/%d" % fd, events)
        except OSError:
            self.unwatch(inode)
            return False
        if self._watches.get(inode) != watch:
            self.unwatch(inode)
            self._watches[inode] = watch
            self._inodes.setdefault(watch, set()).add(inode)
        return True

    def _collect(self) -> None:
        if self.fd < 0:
            return
        (waiting,) = struct.unpack("i", fcntl.ioctl(self.fd, termios.FIONREAD, bytes(4)))
        data = os.read(self.fd, waiting) if waiting else b""
        offset = 0
        while offset < len(data):
            watch, mask, _, length = _EVENT.unpack_from(data, offset)
            offset += _EVENT.size + length
            if watch == _OVERFLOW:
                self._overflowed = True
            elif mask & _OPENED:
                self._opened.add(watch)
            else:
                name = os.fsdecode(data[offset - length : offset].rstrip(b"\0"))
                replaced = bool(mask & (_REPLACED | _WATCH_ENDED))
                for inode in self._inodes.get(watch, ()):
                    self._edits[inode, name] = replaced or self._edits.get((inode, name), False)


def _may_have_writer(fd: int) -> bool:
    """The kernel refuses a read lease on a file that is open or mapped for writing, or is another user's."""
    try:
        fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError:
        return True
    return False
