"""Handles the kernel's FUSE requests, passing each to the tree that it concerns."""

import errno
import itertools
import os
import stat
import traceback
from collections.abc import Callable, Coroutine
from functools import partial
from os import fsdecode
from typing import Any

import pyfuse3
from pyfuse3 import EntryAttributes, FileInfo, FUSEError, RequestContext, readdir_reply

from agentboundary._io.folder import join
from agentboundary.policy.paths import READ
from agentboundary.sandbox.filesystem.daemon import content, edits
from agentboundary.sandbox.filesystem.daemon.bypass import NAMES, Bypass
from agentboundary.sandbox.filesystem.daemon.loop import (
    ExtraRequests,
    Loop,
    WouldBlock,
    allow_disk_work,
    disk_work,
)
from agentboundary.sandbox.filesystem.daemon.nodes import CACHE_SECONDS, GROUP, USER, Directory, Listing
from agentboundary.sandbox.filesystem.daemon.tree import InodeTable, Tree

_MAX_NAME_BYTES = 255
_STATVFS_FIELDS = "bsize frsize blocks bfree bavail files ffree favail namemax"
_REQUESTS = (
    "lookup getattr setattr access readlink open read write release fsync opendir readdir releasedir fsyncdir "
    "create mknod mkdir symlink link unlink rmdir rename statfs"
)
_BY_HANDLE = ("readdir", "releasedir", "fsyncdir")


class Requests:
    """The handlers. Each tree is a folder in the mount's root, whose name cannot be listed or guessed."""

    def __init__(self, loop: Loop) -> None:
        self._loop, self._listing_cache = loop, loop.listing_cache
        self._extra = ExtraRequests()
        self.table = InodeTable()
        self.trees: dict[bytes, Tree] = {}
        self.bypasses: dict[Tree, Bypass] = {}
        self.blocked_requests = 0
        self.after_blocked_request: Callable[[], None] = lambda: None
        self._listings: dict[int, tuple[Tree, Directory, Listing]] = {}
        self._handles = itertools.count(1)
        self._absent = EntryAttributes()
        self._absent.entry_timeout = CACHE_SECONDS
        self._top = EntryAttributes()
        self._top.st_ino, self._top.st_mode = pyfuse3.ROOT_INODE, stat.S_IFDIR | 0o111
        self._top.st_uid, self._top.st_gid = USER, GROUP

    def operations(self) -> pyfuse3.Operations:
        """Returns the handlers for pyfuse3. Other requests get ENOSYS, and the kernel stops sending them."""
        operations = pyfuse3.Operations()
        operations.supports_dot_lookup = False
        for name in _REQUESTS.split():
            setattr(operations, name, self._served(getattr(self, name)))
        take, allocate = self._served(self._extra.take_allocation), self._served(self.fallocate)

        async def removexattr(inode: int, *_: object) -> None:
            await allocate(inode, *await take())

        operations.removexattr = removexattr  # type: ignore[method-assign, assignment]
        self._extra.install()
        return operations

    def _served(self, first: Callable[..., Any]) -> Callable[..., Coroutine[None, None, Any]]:
        views = self._loop.views

        async def serve(*arguments: Any) -> Any:
            handler, asked = first, arguments
            if views:
                await allow_disk_work()
            while True:
                try:
                    try:
                        if views and asked and self._needs_disk(first.__name__, *asked):
                            return disk_work(partial(handler, *arguments))
                        return handler(*arguments)
                    except WouldBlock as blocked:
                        await self._wait_for(blocked)
                        if blocked.then:
                            handler, arguments = blocked.then, ()
                except FUSEError:
                    raise
                except OSError as error:
                    raise FUSEError(error.errno or errno.EIO) from None
                except Exception:
                    # One request's fault must not take down every sandbox.
                    traceback.print_exc()
                    raise FUSEError(errno.EIO) from None

        return serve

    def _needs_disk(self, request: str, subject: Any, *arguments: object) -> bool:
        """Whether a request may wait for an overlay's lock. During disk work, it holds back all but the views'."""
        if request == "statfs":
            return False
        found = self._listings.get(subject) if request in _BY_HANDLE else self.table.get(subject)
        if found and found[0] in self._loop.views:
            return False
        if self._loop.busy:
            raise WouldBlock(self._loop.busy.wait)
        if not (found and (bypass := self.bypasses.get(found[0]))):
            return False
        if request in ("rmdir", "rename"):  # these read the folders that they name
            names = [fsdecode(name) for name in arguments if isinstance(name, bytes)]
            if bypass.ended or not NAMES.isdisjoint(names):
                return True
        return bypass.may_be_locked(found[1].path)

    async def _wait_for(self, blocked: WouldBlock) -> None:
        self.blocked_requests += 1
        try:
            await blocked
        finally:
            self.blocked_requests -= 1
            self.after_blocked_request()

    def lookup(self, parent: int, name: bytes, caller: RequestContext) -> EntryAttributes:
        if parent == pyfuse3.ROOT_INODE:
            if name not in self.trees:
                raise FUSEError(errno.ENOENT)
            return self.getattr(self.trees[name].root.id, caller)
        if len(name) > _MAX_NAME_BYTES:
            raise FUSEError(errno.ENAMETOOLONG)
        tree, folder = self.table[parent]
        if not folder.loaded:
            self._before_entering(tree, folder, caller, fsdecode(name))
        if folder.repository and folder.repository.path != folder.path:
            tree.access.require_repository(folder, "fs.list")
        node = tree.child(folder, fsdecode(name))
        if node is None:
            return self._absent
        if not node.level:
            # An error, unlike an absent entry, is not cached, so every attempt is seen.
            raise tree.access.deny(
                "fs.read", node.path, isinstance(node, Directory), node.guard, errno.ENOENT
            )
        if not node.entry_seconds and isinstance(node, Directory):
            return self.bypasses[tree].look_up(node, caller.pid)
        return tree.attributes(node)

    def getattr(self, inode: int, _: object) -> EntryAttributes:
        if inode == pyfuse3.ROOT_INODE:
            return self._top
        tree, node = self.table[inode]
        return tree.attributes(node)

    def setattr(
        self,
        inode: int,
        wanted: EntryAttributes,
        fields: pyfuse3.SetattrFields,
        handle: int | None,
        _: object,
    ) -> EntryAttributes:
        tree, node = self.table[inode]
        edits.set_attributes(tree, node, wanted, fields, handle is not None)
        return tree.attributes(node)

    def access(self, inode: int, wanted: int, caller: RequestContext) -> bool:
        if inode == pyfuse3.ROOT_INODE:
            return not wanted & (os.R_OK | os.W_OK)
        tree, node = self.table[inode]
        if node.kind == stat.S_IFDIR and not node.loaded:
            self._before_entering(tree, node, caller)
        if tree.attributes(node).st_mode >> 6 & wanted != wanted:
            return False
        if wanted and node.kind != stat.S_IFDIR and (node.level < READ or tree.access.is_withheld(node)):
            return False
        return not wanted & os.W_OK or tree.access.may_write(node)

    def readlink(self, inode: int, _: object) -> bytes:
        tree, node = self.table[inode]
        tree.wait_if_paused()
        if node.in_upper:
            return tree.upper.files.readlink(node.path)
        target = tree.lower.readlink(node.path)
        tree.upper.bases.note_read(node, tree.status(node), target)
        return target

    def open(self, inode: int, flags: int, _: object) -> FileInfo:
        content.open_file(*self.table[inode], flags)
        return FileInfo(inode)

    def read(self, inode: int, offset: int, size: int) -> bytes:
        return os.pread(content.descriptor(*self.table[inode]), size, offset)

    def write(self, inode: int, offset: int, data: bytes) -> int:
        return content.write(*self.table[inode], offset, data)

    def fallocate(self, inode: int, offset: int, length: int, mode: int) -> None:
        content.allocate(*self.table[inode], offset, length, mode)

    def release(self, inode: int) -> None:
        content.release(*self.table[inode])

    def fsync(self, inode: int, _: bool) -> None:
        tree, node = self.table[inode]
        if node.in_upper and (node.parent or node is tree.root):
            raise WouldBlock(partial(tree.upper.sync, node.path), then=lambda: None)
        if node in tree.upper.linkable:
            raise WouldBlock(partial(_sync_and_close, os.dup(node.fd)), then=lambda: None)

    def opendir(self, inode: int, caller: RequestContext) -> int:
        if inode == pyfuse3.ROOT_INODE:
            raise FUSEError(errno.EACCES)
        tree, folder = self.table[inode]
        content.check_mode(tree, folder, stat.S_IRUSR)
        if not folder.loaded:
            self._before_entering(tree, folder, caller)
        listing = folder.listing or tree.listing(folder)
        if folder.unreadable:
            raise FUSEError(errno.EACCES)
        tree.access.require_repository(folder, "fs.list")
        handle = next(self._handles)
        self._listings[handle] = tree, folder, listing
        if self._listing_cache.allow(keep=listing is folder.cached_listing):
            folder.cached_listing = listing
        return handle

    def readdir(self, handle: int, start: int, token: pyfuse3.ReaddirToken) -> None:
        tree, folder, listing = self._listings[handle]
        tree.wait_if_paused()
        if listing is not folder.listing:
            if folder.id not in self.table:
                return
            if start == 0:
                listing = tree.listing(folder)
                self._listings[handle] = tree, folder, listing
        current = listing is folder.listing
        for index in range(start, len(listing)):
            encoded, name, node = listing[index]
            # An entry's attributes create it in the kernel, so a name that has gone must be left out.
            if not (current or index < 2 or folder.children.get(name) is node):
                continue
            try:
                attributes = node.attributes or tree.attributes(node)
            except FileNotFoundError:
                continue
            if not readdir_reply(token, encoded, attributes, index + 1):
                return

    def releasedir(self, handle: int) -> None:
        del self._listings[handle]

    def fsyncdir(self, handle: int, only_data: bool) -> None:
        self.fsync(self._listings[handle][1].id, only_data)

    def create(
        self, parent: int, name: bytes, mode: int, flags: int, caller: RequestContext
    ) -> tuple[FileInfo, EntryAttributes]:
        def make(path: str, upper: int) -> int:
            return os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, mode & edits.MODE_BITS, dir_fd=upper)

        tree, folder = self.table[parent]
        if flags & os.O_TMPFILE == os.O_TMPFILE:
            if not folder.loaded:  # it could not be linked across the edge of an overlay
                self._before_entering(tree, folder, caller)
            node = edits.create_unnamed(tree, folder, mode)
            return FileInfo(node.id), tree.attributes(node)
        try:
            node = edits.create(tree, folder, fsdecode(name), make)
        except FileExistsError:
            # The host has just made it. After ESTALE the kernel looks again, and opens that file.
            raise FUSEError(errno.EEXIST if flags & os.O_EXCL else errno.ESTALE) from None
        return FileInfo(node.id), tree.attributes(node)

    def mknod(self, parent: int, name: bytes, mode: int, _device: int, _: object) -> EntryAttributes:
        if stat.S_IFMT(mode) not in (stat.S_IFREG, stat.S_IFIFO, stat.S_IFSOCK):
            raise FUSEError(errno.EPERM)
        mode = stat.S_IFMT(mode) | mode & edits.MODE_BITS
        return self._create(parent, name, lambda path, upper: os.mknod(path, mode, dir_fd=upper))

    def mkdir(self, parent: int, name: bytes, mode: int, caller: RequestContext) -> EntryAttributes:
        def make(path: str, upper: int) -> None:
            os.mkdir(path, mode & edits.MODE_BITS, dir_fd=upper)

        tree, folder = self.table[parent]
        if not folder.loaded:
            self._before_entering(tree, folder, caller)
        node = edits.create(tree, folder, fsdecode(name), make, True)
        if node.name in NAMES and isinstance(node, Directory) and (bypass := self.bypasses.get(tree)):
            bypass.offer(node, caller.pid)
        return tree.attributes(node)

    def symlink(self, parent: int, name: bytes, target: bytes, _: object) -> EntryAttributes:
        return self._create(parent, name, lambda path, upper: os.symlink(target, path, dir_fd=upper))

    def link(self, inode: int, parent: int, name: bytes, _: object) -> EntryAttributes:
        tree, node = self.table[inode]
        folder = self._folder_in(tree, parent)
        if bypass := self.bypasses.get(tree):
            bypass.check_move(node.path, join(folder.path, fsdecode(name)))
        edits.link(tree, node, folder, fsdecode(name))
        return tree.attributes(node)

    def unlink(self, parent: int, name: bytes, _: object) -> None:
        edits.remove(*self.table[parent], fsdecode(name), is_directory=False)

    def rmdir(self, parent: int, name: bytes, _: object) -> None:
        edits.remove(*self.table[parent], fsdecode(name), is_directory=True)

    def rename(
        self, parent: int, name: bytes, new_parent: int, new_name: bytes, flags: int, _: object
    ) -> None:
        tree, folder = self.table[parent]
        old, new, new_folder = fsdecode(name), fsdecode(new_name), self._folder_in(tree, new_parent)
        if bypass := self.bypasses.get(tree):
            bypass.check_move(join(folder.path, old), join(new_folder.path, new))
        edits.rename(tree, folder, old, new_folder, new, flags)
        if bypass and new in NAMES and isinstance(moved := new_folder.children.get(new), Directory):
            bypass.after_move(moved)

    def statfs(self, _: object) -> pyfuse3.StatvfsData:
        """Describes the disk of the first tree's upper layer, since the request names no tree."""
        first = next(iter(self.trees.values()), None)
        disk, answer = os.statvfs(first.upper.fd if first else "/"), pyfuse3.StatvfsData()
        for field in _STATVFS_FIELDS.split():
            setattr(answer, f"f_{field}", getattr(disk, f"f_{field}"))
        return answer

    def _before_entering(self, tree: Tree, folder: Directory, caller: RequestContext, name: str = "") -> None:
        if folder.name in NAMES and (bypass := self.bypasses.get(tree)):
            bypass.before_entering(folder, caller.pid, name)

    def _create(self, parent: int, name: bytes, make: Callable[[str, int], None]) -> EntryAttributes:
        tree, folder = self.table[parent]
        return tree.attributes(edits.create(tree, folder, fsdecode(name), make))

    def _folder_in(self, tree: Tree, inode: int) -> Any:
        owner, folder = self.table[inode]
        if owner is not tree:
            raise FUSEError(errno.EXDEV)
        return folder


def _sync_and_close(fd: int) -> None:
    try:
        os.fsync(fd)
    finally:
        os.close(fd)
