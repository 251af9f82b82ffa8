"""Opening, reading and writing files. All handles of a file share one descriptor, opened when first needed."""

import errno
import os
import stat

from agentboundary._io.folder import FileState
from agentboundary.policy.paths import READ
from agentboundary.sandbox.filesystem.daemon.nodes import Directory, Node
from agentboundary.sandbox.filesystem.guards import GIT_HISTORY, HARD_LINK

_WRITING = os.O_ACCMODE | os.O_TRUNC


def failure(number: int) -> OSError:
    return OSError(number, os.strerror(number))


def check_mode(node: Node, bits: int) -> None:
    """Commands hold no capabilities, so the owner's mode bits bind them even as root."""
    if (node.attributes or node.tree.attributes(node)).st_mode & bits != bits:
        raise failure(errno.EACCES)


def check_repository(node: Node, capability: str, changed_at: int = 0) -> None:
    if node.repository and node.repository.is_withheld(changed_at):
        raise node.tree.judge.refusal(capability, node.path, isinstance(node, Directory), GIT_HISTORY)


def check_changeable(node: Node, capability: str = "fs.write") -> None:
    node.tree.wait_if_paused()
    node.tree.judge.check_change(node, capability)
    check_repository(node, capability)


def check_content(node: Node) -> None:
    """A readable path may still be a second way to concealed content: a hard link, or a git object."""
    if node.own or node.kind != stat.S_IFREG:
        return
    status = node.tree.status(node)
    check_repository(node, "fs.read", status.st_ctime_ns)
    if node.tree.concealed.is_other_name(status):
        raise node.tree.judge.refusal("fs.read", node.path, False, HARD_LINK)


def open_file(node: Node, flags: int) -> None:
    if node.cleared and not (flags & _WRITING or node.repository or node.own):
        # The usual case: it was read before, and nothing about it has changed since.
        node.last_read = node.stamp
        node.opens += 1
        return
    access = flags & os.O_ACCMODE
    if access != os.O_RDONLY or flags & os.O_TRUNC:
        check_changeable(node)
        check_mode(node, stat.S_IWUSR)
    elif node.level < READ:
        raise node.tree.judge.refusal("fs.read", node.path, False, node.guard)
    if access != os.O_WRONLY:
        check_mode(node, stat.S_IRUSR)
    if node.repository:
        check_repository(node, "fs.read")
    if flags & os.O_TRUNC:
        resize(node, 0)
    elif not node.own:
        if not node.cleared:
            _open_source(node)
        node.last_read = node.stamp
    node.opens += 1


def release(node: Node) -> None:
    node.opens -= 1
    if node.opens:
        return
    if node.parent:
        node.close_file()
        return
    if node.own and node.fd >= 0 and not os.fstat(node.fd).st_nlink:
        node.tree.storage.claim(-node.size)
    node.tree.discard(node)


def descriptor(node: Node) -> int:
    if node.fd < 0:
        node.tree.wait_if_paused()
        if node.parent is None:
            raise failure(errno.ESTALE)
        if node.own:
            node.hold_file(node.tree.storage.open(node.path, os.O_RDONLY))
        else:
            _open_source(node)
    return node.fd


def write(node: Node, offset: int, data: bytes) -> int:
    if node.tree.paused or not node.fd_writable:
        make_writable(node)
    growth = offset + len(data) - node.size
    if growth > 0:
        node.tree.storage.claim(growth)
        node.size += growth
    node.attributes = None
    return os.pwrite(node.fd, data, offset)


def resize(node: Node, size: int) -> None:
    make_writable(node, content=size > 0)
    try:
        node.tree.storage.claim(size - node.size)
        os.ftruncate(node.fd, size)
        node.size, node.attributes = size, None
    finally:
        if not node.opens:
            node.close_file()


def make_writable(node: Node, *, content: bool = True) -> None:
    """The file is copied into the layer at its first write, not when it is opened."""
    node.tree.wait_if_paused()
    if node.fd_writable:
        return
    storage = node.tree.storage
    if node.parent:
        if content:
            check_content(node)
        storage.adopt(node, content=content)
        fd = storage.open(node.path, os.O_RDWR)
    elif node.own:
        fd = os.open(f"/proc/self/fd/{descriptor(node)}", os.O_RDWR)
    else:
        fd = storage.open_nameless_copy(descriptor(node))
    node.hold_file(fd, writable=True)
    node.own, node.size = True, os.fstat(fd).st_size


def _open_source(node: Node) -> None:
    """The checks are made on the very file that was opened, whatever the host has put at the path."""
    node.tree.wait_if_paused()
    if node.fd < 0:
        node.hold_file(node.tree.source.open(node.path))
    try:
        status = os.fstat(node.fd)
        if not stat.S_ISREG(status.st_mode):
            raise failure(errno.ESTALE)
        check_content(node)
    except BaseException:
        if not node.opens or not node.cleared:
            node.close_file()
        raise
    if FileState.of(status) != node.stamp:
        node.describe(status)
        node.tree.stale.add((node.id, None))
    if status.st_nlink > 1 and not node.cleared:
        # Its folder's watch would miss an edit made through another name.
        node.tree.watcher.watch(node, node.fd)
    node.cleared = bool(status.st_mode & stat.S_IRUSR)
