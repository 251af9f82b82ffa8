"""The kernel's requests, each passed to the tree that it concerns."""

import errno
import itertools
import os
import stat
import sys
import traceback
from collections.abc import Callable, Coroutine
from typing import Any

import pyfuse3
from pyfuse3 import EntryAttributes, FileInfo, FUSEError, readdir_reply

from agentboundary.policy.paths import READ
from agentboundary.sandbox.filesystem.daemon import content, edits
from agentboundary.sandbox.filesystem.daemon.edits import MODE_BITS
from agentboundary.sandbox.filesystem.daemon.listing_cache import ListingCache
from agentboundary.sandbox.filesystem.daemon.loop import Slow
from agentboundary.sandbox.filesystem.daemon.nodes import (
    CACHE_SECONDS,
    GROUP,
    USER,
    Directory,
    Node,
    NodeTable,
)

_ENCODING = sys.getfilesystemencoding()
_MAX_NAME_BYTES = 255
_STATVFS_FIELDS = "bsize frsize blocks bfree bavail files ffree favail namemax"
_REQUESTS = (
    "lookup getattr setattr access readlink open read write release fsync opendir readdir releasedir fsyncdir "
    "create mknod mkdir symlink link unlink rmdir rename statfs"
)


class Requests:
    """The mount's root holds one folder for each tree, under a name that cannot be listed or guessed."""

    def __init__(self, listing_cache: ListingCache) -> None:
        self._listing_cache = listing_cache
        self.table = NodeTable()
        self.roots: dict[bytes, Directory] = {}
        self.slow_requests = 0
        self.after_slow_request: Callable[[], None] = lambda: None
        self._listings: dict[int, tuple[Directory, list[tuple[bytes, str, Node]]]] = {}
        self._handles = itertools.count(1)
        self._absent = EntryAttributes()
        self._absent.entry_timeout = CACHE_SECONDS
        self._top = EntryAttributes()
        self._top.st_ino, self._top.st_mode = pyfuse3.ROOT_INODE, stat.S_IFDIR | 0o111
        self._top.st_uid, self._top.st_gid = USER, GROUP

    def operations(self) -> pyfuse3.Operations:
        """What is left out answers ENOSYS, after which the kernel stops asking."""
        operations = pyfuse3.Operations()
        operations.supports_dot_lookup = False
        for name in _REQUESTS.split():
            setattr(operations, name, self._served(getattr(self, name)))
        return operations

    def _served(self, handler: Callable[..., Any]) -> Callable[..., Coroutine[None, None, Any]]:
        async def serve(*arguments: Any) -> Any:
            while True:
                try:
                    try:
                        return handler(*arguments)
                    except Slow as slow:
                        await self._aside(slow)
                        if not slow.then_again:
                            return None
                except FUSEError:
                    raise
                except OSError as error:
                    raise FUSEError(error.errno or errno.EIO) from None
                except Exception:
                    # One request's fault must not take down every sandbox.
                    traceback.print_exc()
                    raise FUSEError(errno.EIO) from None

        return serve

    async def _aside(self, slow: Slow) -> None:
        self.slow_requests += 1
        try:
            await slow
        finally:
            self.slow_requests -= 1
            self.after_slow_request()

    def lookup(self, parent: int, name: bytes, _: object) -> EntryAttributes:
        if parent == pyfuse3.ROOT_INODE:
            if name not in self.roots:
                raise FUSEError(errno.ENOENT)
            return self.roots[name].tree.attributes(self.roots[name])
        if len(name) > _MAX_NAME_BYTES:
            raise FUSEError(errno.ENAMETOOLONG)
        folder: Directory = self.table[parent]
        tree = folder.tree
        if folder.repository and folder.repository.path != folder.path:
            # Even the name of an object would confirm a guess at its content.
            content.check_repository(folder, "fs.list")
        node = tree.child(folder, _decode(name))
        if node is None:
            return self._absent
        if not node.level:
            # An error, unlike an absent entry, is not cached, so every attempt is seen.
            raise tree.judge.refusal(
                "fs.read", node.path, isinstance(node, Directory), node.guard, errno.ENOENT
            )
        return node.attributes or tree.attributes(node)

    def getattr(self, inode: int, _: object) -> EntryAttributes:
        if inode == pyfuse3.ROOT_INODE:
            return self._top
        node: Node = self.table[inode]
        return node.attributes or node.tree.attributes(node)

    def setattr(
        self,
        inode: int,
        wanted: EntryAttributes,
        fields: pyfuse3.SetattrFields,
        handle: int | None,
        _: object,
    ) -> EntryAttributes:
        node: Node = self.table[inode]
        edits.set_attributes(node, wanted, fields, handle is not None)
        return node.tree.attributes(node)

    def access(self, inode: int, wanted: int, _: object) -> bool:
        if inode == pyfuse3.ROOT_INODE:
            return not wanted & (os.R_OK | os.W_OK)
        node: Node = self.table[inode]
        if node.tree.attributes(node).st_mode >> 6 & wanted != wanted:
            return False
        if isinstance(node, Directory):
            return not wanted & os.W_OK or node.tree.judge.may_create_in(node)
        if wanted and (node.level < READ or (node.repository and node.repository.is_withheld())):
            return False
        return not wanted & os.W_OK or node.tree.judge.may_change(node)

    def readlink(self, inode: int, _: object) -> bytes:
        node: Node = self.table[inode]
        node.tree.wait_if_paused()
        return (node.tree.storage.files if node.own else node.tree.source).readlink(node.path)

    def open(self, inode: int, flags: int, _: object) -> FileInfo:
        content.open_file(self.table[inode], flags)
        return FileInfo(inode)

    def read(self, inode: int, offset: int, size: int) -> bytes:
        return os.pread(content.descriptor(self.table[inode]), size, offset)

    def write(self, inode: int, offset: int, data: bytes) -> int:
        return content.write(self.table[inode], offset, data)

    def release(self, inode: int) -> None:
        content.release(self.table[inode])

    def fsync(self, inode: int, _: bool) -> None:
        node: Node = self.table[inode]
        if node.own and (node.parent or node is node.tree.root):
            storage, path = node.tree.storage, node.path
            raise Slow(lambda: storage.sync(path), then_again=False)

    def opendir(self, inode: int, _: object) -> int:
        if inode == pyfuse3.ROOT_INODE:
            raise FUSEError(errno.EACCES)
        folder: Directory = self.table[inode]
        content.check_mode(folder, stat.S_IRUSR)
        listing = folder.listing or folder.tree.listing(folder)
        if folder.unreadable:
            raise FUSEError(errno.EACCES)
        if folder.repository:
            content.check_repository(folder, "fs.list")
        handle = next(self._handles)
        self._listings[handle] = folder, listing
        if self._listing_cache.allow(keep=listing is folder.cached_listing):
            folder.cached_listing = listing
        return handle

    def readdir(self, handle: int, start: int, token: pyfuse3.ReaddirToken) -> None:
        folder, listing = self._listings[handle]
        folder.tree.wait_if_paused()
        if listing is not folder.listing:
            if folder.id not in self.table:
                return
            if start == 0:
                listing = folder.tree.listing(folder)
                self._listings[handle] = folder, listing
        current = listing is folder.listing
        for index in range(start, len(listing)):
            encoded, name, node = listing[index]
            # An entry's attributes create it in the kernel, so a name that has gone must be left out.
            if not (current or index < 2 or folder.children.get(name) is node):
                continue
            try:
                attributes = node.attributes or node.tree.attributes(node)
            except FileNotFoundError:
                continue
            if not readdir_reply(token, encoded, attributes, index + 1):
                return

    def releasedir(self, handle: int) -> None:
        del self._listings[handle]

    def fsyncdir(self, handle: int, only_data: bool) -> None:
        self.fsync(self._listings[handle][0].id, only_data)

    def create(
        self, parent: int, name: bytes, mode: int, flags: int, _: object
    ) -> tuple[FileInfo, EntryAttributes]:
        def make(path: str, layer: int) -> int:
            return os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, mode & MODE_BITS, dir_fd=layer)

        try:
            node = edits.create(self.table[parent], _decode(name), make)
        except FileExistsError:
            # The host has just made it. After ESTALE the kernel looks again, and opens that file.
            raise FUSEError(errno.EEXIST if flags & os.O_EXCL else errno.ESTALE) from None
        return FileInfo(node.id), node.tree.attributes(node)

    def mknod(self, parent: int, name: bytes, mode: int, _device: int, _: object) -> EntryAttributes:
        if stat.S_IFMT(mode) not in (stat.S_IFREG, stat.S_IFIFO, stat.S_IFSOCK):
            raise FUSEError(errno.EPERM)
        mode = stat.S_IFMT(mode) | mode & MODE_BITS
        return self._create(parent, name, lambda path, layer: os.mknod(path, mode, dir_fd=layer))

    def mkdir(self, parent: int, name: bytes, mode: int, _: object) -> EntryAttributes:
        return self._create(
            parent, name, lambda path, layer: os.mkdir(path, mode & MODE_BITS, dir_fd=layer), True
        )

    def symlink(self, parent: int, name: bytes, target: bytes, _: object) -> EntryAttributes:
        return self._create(parent, name, lambda path, layer: os.symlink(target, path, dir_fd=layer))

    def link(self, inode: int, parent: int, name: bytes, _: object) -> EntryAttributes:
        node: Node = self.table[inode]
        edits.link(node, self.table[parent], _decode(name))
        return node.tree.attributes(node)

    def unlink(self, parent: int, name: bytes, _: object) -> None:
        edits.remove(self.table[parent], _decode(name), is_directory=False)

    def rmdir(self, parent: int, name: bytes, _: object) -> None:
        edits.remove(self.table[parent], _decode(name), is_directory=True)

    def rename(
        self, parent: int, name: bytes, new_parent: int, new_name: bytes, flags: int, _: object
    ) -> None:
        edits.rename(self.table[parent], _decode(name), self.table[new_parent], _decode(new_name), flags)

    def statfs(self, _: object) -> pyfuse3.StatvfsData:
        """The request does not say which tree asks, so this is the disk that holds the first one's layer."""
        first = next(iter(self.roots.values()), None)
        disk, answer = os.statvfs(first.tree.storage.files.fd if first else "/"), pyfuse3.StatvfsData()
        for field in _STATVFS_FIELDS.split():
            setattr(answer, f"f_{field}", getattr(disk, f"f_{field}"))
        return answer

    def _create(
        self, parent: int, name: bytes, make: Callable[[str, int], None], is_directory: bool = False
    ) -> EntryAttributes:
        node = edits.create(self.table[parent], _decode(name), make, is_directory=is_directory)
        return node.tree.attributes(node)


def _decode(name: bytes) -> str:
    return name.decode(_ENCODING, "surrogateescape")
