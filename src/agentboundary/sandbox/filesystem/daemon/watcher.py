"""Learns of the host's edits through inotify, so that the kernel may cache for as long as it likes."""

import contextlib
import fcntl
import os
import struct
import termios

from agentboundary.sandbox.filesystem.daemon import libc
from agentboundary.sandbox.filesystem.daemon.nodes import Directory, Node
from agentboundary.sandbox.filesystem.daemon.syncing import sync_name

_EDITED = 0x2 | 0x4 | 0x8  # written, attributes changed, closed after writing
_REPLACED = 0x40 | 0x80 | 0x100 | 0x200  # moved away, moved here, created, deleted
_WATCH_ENDED = 0x8000
_OVERFLOW = -1, ""
_EVENT = struct.Struct("iIII")
# ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS, F2FS, bcachefs. On others, such as NFS, inotify misses edits.
_LOCAL = {0xEF53, 0x58465342, 0x9123683E, 0x01021994, 0x794C7630, 0x2FC12FC1, 0xF2F52010, 0xCA451A4E}


class Watcher:
    """A folder that cannot be watched is compared with the disk before each command instead."""

    def __init__(self) -> None:
        self.fd = -1
        with contextlib.suppress(OSError):
            self.fd = libc.call("inotify_init1", os.O_NONBLOCK | os.O_CLOEXEC)
        self._nodes: dict[int, set[Node]] = {}
        self._watches: dict[Node, int] = {}

    def watch(self, node: Node, fd: int) -> None:
        self.unwatch(node)
        with contextlib.suppress(OSError):
            if libc.filesystem_type(fd) in _LOCAL:
                watch = libc.call("inotify_add_watch", self.fd, b"/proc/self/fd/%d" % fd, _EDITED | _REPLACED)
                self._watches[node] = watch
                self._nodes.setdefault(watch, set()).add(node)
                return
        if folder := node if isinstance(node, Directory) else node.parent:
            node.tree.unwatched.add(folder)

    def unwatch(self, node: Node) -> None:
        if isinstance(node, Directory):
            node.tree.unwatched.discard(node)
        if (watch := self._watches.pop(node, None)) is not None:
            self._nodes[watch].remove(node)
            if not self._nodes[watch]:
                del self._nodes[watch]
                with contextlib.suppress(OSError):
                    libc.call("inotify_rm_watch", self.fd, watch)

    def catch_up(self) -> bool:
        """Applies the edits reported so far, and says whether there were any."""
        edits = self._read()
        if _OVERFLOW in edits:
            for node in self._watches:
                node.tree.out_of_step = True
        for (watch, name), mask in edits.items():
            for node in list(self._nodes.get(watch, ())):
                tree = node.tree
                tree.out_of_step |= tree.paused is not None
                if node in self._watches and not tree.out_of_step:
                    try:
                        _apply(node, name, mask)
                    except OSError:
                        tree.out_of_step = True
        return bool(edits)

    def _read(self) -> dict[tuple[int, str], int]:
        edits: dict[tuple[int, str], int] = {}
        if self.fd < 0:
            return edits
        (waiting,) = struct.unpack("i", fcntl.ioctl(self.fd, termios.FIONREAD, bytes(4)))
        data = os.read(self.fd, waiting) if waiting else b""
        offset = 0
        while offset < len(data):
            watch, mask, _, length = _EVENT.unpack_from(data, offset)
            offset += _EVENT.size + length
            key = watch, os.fsdecode(data[offset - length : offset].rstrip(b"\0"))
            edits[key] = edits.get(key, 0) | mask
        return edits


def _apply(node: Node, name: str, mask: int) -> None:
    if name and isinstance(node, Directory):
        sync_name(node, name, replaced=bool(mask & _REPLACED))
    elif node.parent:
        sync_name(node.parent, node.name, replaced=bool(mask & _WATCH_ENDED))
    elif node is node.tree.root:
        node.attributes = None
        node.tree.stale.add((node.id, None))
