"""Opens, reads and writes files. All handles of a file share one descriptor, opened on demand."""

import contextlib
import ctypes
import errno
import os
import stat

import pyfuse3

from agentboundary._io import libc
from agentboundary._io.folder import FileState
from agentboundary.sandbox.filesystem.daemon.access import failure
from agentboundary.sandbox.filesystem.daemon.nodes import Directory, Node
from agentboundary.sandbox.filesystem.daemon.tree import Tree
from agentboundary.sandbox.guards.credentials import descriptor_holds_credential
from agentboundary.sandbox.guards.decision import PathFacts

_WRITING = os.O_ACCMODE | os.O_TRUNC
_KEEP_SIZE, _PUNCH_HOLE, _ZERO_RANGE = 1, 2, 16


def check_mode(tree: Tree, node: Node, bits: int) -> None:
    """Requires the owner's mode bits. They bind root too, since commands hold no capabilities."""
    if tree.attributes(node).st_mode & bits != bits:
        raise failure(errno.EACCES)


def check_changeable(tree: Tree, node: Node, capability: str = "fs.write") -> None:
    tree.wait_if_paused()
    if isinstance(node, Directory) and not (node.loaded or node.in_upper) and node.parent:
        tree.load(node)  # it may turn out to be a ledger
    tree.access.require(node, capability)
    tree.access.require_repository(node, capability)


def check_content(tree: Tree, node: Node) -> None:
    """Refuses a hard link to a hidden file, a file of a withheld repository, and one that gained a credential."""
    if node.in_upper or node.kind != stat.S_IFREG:
        return
    status = tree.status(node)
    tree.access.require_repository(node, "fs.read")
    if node.position.screen:
        found = node.fd >= 0 and descriptor_holds_credential(node.fd)
        tree.access.require(node, "fs.read", PathFacts(credential=found))
    if tree.hidden.has_link(status):
        tree.access.require(node, "fs.read", PathFacts(hard_link=True))


def open_file(tree: Tree, node: Node, flags: int) -> None:
    if node.content_checked and not (flags & _WRITING or node.repository or node.in_upper):
        # The usual case: it was read before, and nothing about it has changed since.
        node.opens += 1
        return
    access = flags & os.O_ACCMODE
    if access != os.O_RDONLY or flags & os.O_TRUNC:
        check_changeable(tree, node)
        check_mode(tree, node, stat.S_IWUSR)
    else:
        tree.access.require(node, "fs.read")
    if access != os.O_WRONLY:
        check_mode(tree, node, stat.S_IRUSR)
    tree.access.require_repository(node, "fs.read")
    if flags & os.O_TRUNC:
        resize(tree, node, 0)
    elif not (node.in_upper or node.content_checked):
        known = node.lower_state
        _open_lower(tree, node)
        if node.lower_state != known:
            # The kernel would cut reads short at the old size. Attributes alone are dropped without waiting.
            with contextlib.suppress(FileNotFoundError):
                pyfuse3.invalidate_inode(node.id, attr_only=True)
    node.overwritable |= access == os.O_RDWR or (access == os.O_WRONLY and not flags & os.O_APPEND)
    node.opens += 1


def release(tree: Tree, node: Node) -> None:
    node.opens -= 1
    if node.opens:
        return
    node.overwritable = False
    tree.upper.nameless.discard(node)
    tree.upper.linkable.discard(node)
    if node.parent:
        tree.close_file(node)
        return
    if node.in_upper and node.fd >= 0 and not os.fstat(node.fd).st_nlink:
        tree.upper.reserve(-node.size)
    tree.discard(node)


def descriptor(tree: Tree, node: Node) -> int:
    if node.fd < 0:
        tree.wait_if_paused()
        if node.parent is None:
            raise failure(errno.ESTALE)
        if node.in_upper:
            tree.keep_open(node, tree.upper.open(node.path, os.O_RDONLY))
        else:
            _open_lower(tree, node)
    return node.fd


def write(tree: Tree, node: Node, offset: int, data: bytes) -> int:
    if tree.paused or not node.fd_writable:
        make_writable(tree, node)
    if node.overwritable:
        if node.parent:
            tree.upper.bases.before_overwrite(node.path, "content")
    elif offset != node.size:
        # It is an append, and the kernel has not heard that the host moved the end of the file.
        offset = node.size
        tree.invalidate(node)
    growth = offset + len(data) - node.size
    if growth > 0:
        tree.upper.reserve(growth)
        node.size += growth
    node.attributes = None
    return os.pwrite(node.fd, data, offset)


def resize(tree: Tree, node: Node, size: int) -> None:
    make_writable(tree, node, content=size > 0)
    try:
        if node.parent:
            tree.upper.bases.before_overwrite(node.path, "content")
        tree.upper.reserve(size - node.size)
        os.ftruncate(node.fd, size)
        node.size, node.attributes = size, None
    finally:
        if not node.opens:
            tree.close_file(node)


def allocate(tree: Tree, node: Node, offset: int, length: int, mode: int) -> None:
    """Does what fallocate(2) does, but takes no blocks past a file's end, where the limit would miss them."""
    if mode & ~(_KEEP_SIZE | _PUNCH_HOLE | _ZERO_RANGE):
        raise failure(errno.EOPNOTSUPP)
    make_writable(tree, node)
    status = os.fstat(node.fd)
    size, end = status.st_size, offset + length
    if not mode & _PUNCH_HOLE:
        tree.upper.check_room(max(0, end - size), min(length, max(size, end) - status.st_blocks * 512))
    if mode & _KEEP_SIZE:
        end = min(end, size)
    if end <= offset:
        return
    if mode & (_PUNCH_HOLE | _ZERO_RANGE) and node.parent:
        tree.upper.bases.before_overwrite(node.path, "content")
    growth, node.attributes = max(0, end - size), None
    tree.upper.reserve(growth)
    try:
        span = ctypes.c_int64(offset), ctypes.c_int64(length if mode & _PUNCH_HOLE else end - offset)
        libc.call("fallocate", node.fd, mode, *span)
    except OSError:
        tree.upper.reserve(-growth)
        if growth:
            os.ftruncate(node.fd, size)  # a disk that fills midway keeps what it has allocated
        raise
    node.size = size + growth


def make_writable(tree: Tree, node: Node, *, content: bool = True) -> None:
    """Copies a file up and opens it for writing. This happens at the first write, not at open."""
    tree.wait_if_paused()
    if node.fd_writable:
        return
    if node.parent:
        if content:
            check_content(tree, node)
        tree.copy_up(node, content=content)
        fd = tree.upper.open(node.path, os.O_RDWR)
    elif node.in_upper:
        fd = os.open(f"/proc/self/fd/{descriptor(tree, node)}", os.O_RDWR)
    else:
        fd = tree.upper.copy_unlinked(descriptor(tree, node))
        tree.upper.nameless.add(node)
    tree.keep_open(node, fd, writable=True)
    node.in_upper, node.size = True, os.fstat(fd).st_size


def _open_lower(tree: Tree, node: Node) -> None:
    """Opens a lower file, then checks the descriptor, since the host may swap the path meanwhile."""
    tree.wait_if_paused()
    if node.fd < 0:
        tree.keep_open(node, tree.lower.open(node.path))
    try:
        status = os.fstat(node.fd)
        if not stat.S_ISREG(status.st_mode):
            raise failure(errno.ESTALE)
        check_content(tree, node)
    except BaseException:
        if not node.opens or not node.content_checked:
            tree.close_file(node)
        raise
    if FileState.of(status) != node.lower_state:
        node.set_status(status)
        tree.stale.add((node.id, None))
    if not node.content_checked:
        if node.parent:
            tree.upper.bases.note_read(node, status)
        tree.watch_file(node, node.fd)
    node.content_checked = bool(status.st_mode & stat.S_IRUSR)
