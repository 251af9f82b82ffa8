"""Reports the host's edits through inotify, which lets the kernel cache everything else."""

import contextlib
import fcntl
import os
import struct
import termios

from agentboundary._io import libc

_EDITED = 0x2 | 0x4 | 0x8  # written, attributes changed, closed after writing
_REPLACED = 0x40 | 0x80 | 0x100 | 0x200  # moved away, moved here, created, deleted
_WATCH_ENDED = 0x8000
_OVERFLOW = -1
_EVENT = struct.Struct("iIII")
# ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS, F2FS, bcachefs. On others, such as NFS, inotify misses edits.
_LOCAL = {0xEF53, 0x58465342, 0x9123683E, 0x01021994, 0x794C7630, 0x2FC12FC1, 0xF2F52010, 0xCA451A4E}


class Watcher:
    def __init__(self) -> None:
        self.fd = -1
        with contextlib.suppress(OSError):
            self.fd = libc.call("inotify_init1", os.O_NONBLOCK | os.O_CLOEXEC)
        self._inodes: dict[int, set[int]] = {}
        self._watches: dict[int, int] = {}

    def watch(self, inode: int, fd: int) -> bool:
        """Reports edits of an open file or folder under this inode number. Returns False if it cannot."""
        self.unwatch(inode)
        with contextlib.suppress(OSError):
            if libc.filesystem_type(fd) in _LOCAL:
                watch = libc.call("inotify_add_watch", self.fd, b"/proc/self/fd/%d" % fd, _EDITED | _REPLACED)
                self._watches[inode] = watch
                self._inodes.setdefault(watch, set()).add(inode)
        return inode in self._watches

    def unwatch(self, inode: int) -> None:
        if (watch := self._watches.pop(inode, None)) is not None:
            self._inodes[watch].remove(inode)
            if not self._inodes[watch]:
                del self._inodes[watch]
                with contextlib.suppress(OSError):
                    libc.call("inotify_rm_watch", self.fd, watch)

    def read(self) -> dict[tuple[int, str], bool] | None:
        """Returns each edited (inode, name in it), and whether it was replaced. None means some were lost."""
        edits: dict[tuple[int, str], bool] = {}
        if self.fd < 0:
            return edits
        (waiting,) = struct.unpack("i", fcntl.ioctl(self.fd, termios.FIONREAD, bytes(4)))
        data = os.read(self.fd, waiting) if waiting else b""
        offset = 0
        while offset < len(data):
            watch, mask, _, length = _EVENT.unpack_from(data, offset)
            if watch == _OVERFLOW:
                return None
            offset += _EVENT.size + length
            name = os.fsdecode(data[offset - length : offset].rstrip(b"\0"))
            for inode in self._inodes.get(watch, ()):
                edits[inode, name] = edits.get((inode, name)) or bool(mask & (_REPLACED | _WATCH_ENDED))
        return edits
