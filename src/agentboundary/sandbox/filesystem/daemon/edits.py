"""Operations that change names or attributes. Each makes all its checks before it alters anything."""

import errno
import os
import stat
from collections.abc import Callable

import pyfuse3

from agentboundary._io.folder import join
from agentboundary.sandbox.filesystem.daemon import content
from agentboundary.sandbox.filesystem.daemon.content import check_changeable, check_mode, failure
from agentboundary.sandbox.filesystem.daemon.nodes import GROUP, USER, Directory, Node

MAX_DEPTH = 200
MODE_BITS = 0o1777


def create(
    folder: Directory, name: str, make: Callable[[str, int], int | None], *, is_directory: bool = False
) -> Node:
    """`make` creates the entry at a path below a descriptor, and may return it opened."""
    tree = folder.tree
    _check_vacant(folder, name, is_directory)
    if is_directory and folder.path.count("/") >= MAX_DEPTH:
        raise failure(errno.ENAMETOOLONG)
    tree.storage.adopt(folder)
    tree.storage.claim(0, 1)
    path, layer = join(folder.path, name), tree.storage.files.fd
    try:
        fd = make(path, layer)
    except OSError:
        tree.storage.claim(0, -1)
        raise
    node = tree.add(folder, name, os.lstat(path, dir_fd=layer) if fd is None else os.fstat(fd), own=True)
    if fd is not None:
        node.hold_file(fd, writable=True)
        node.opens = 1
    _entered(folder, name)
    return node


def link(node: Node, folder: Directory, name: str) -> None:
    """A second name can be written through, so the first must be writable too."""
    tree = folder.tree
    if node.tree is not tree:
        raise failure(errno.EXDEV)
    if node.parent is None:
        raise failure(errno.ENOENT)
    check_changeable(node)
    _check_vacant(folder, name, False)
    content.check_content(node)
    tree.storage.adopt(node)
    tree.storage.adopt(folder)
    tree.storage.claim(0, 1)
    layer = tree.storage.files.fd
    os.link(node.path, join(folder.path, name), src_dir_fd=layer, dst_dir_fd=layer, follow_symlinks=False)
    node.other_links += ((folder, name),)
    node.describe(tree.status(node))
    tree.linked[node.disk_inode] = folder.children[name] = node
    _entered(folder, name)


def remove(folder: Directory, name: str, *, is_directory: bool) -> None:
    tree = folder.tree
    node = _named(folder, name)
    check_changeable(node, "fs.delete")
    if isinstance(node, Directory) != is_directory:
        raise failure(errno.ENOTDIR if is_directory else errno.EISDIR)
    check_mode(folder, stat.S_IWUSR)
    _check_removable(node)
    freed = _before_losing_name(node)
    tree.storage.note_base(node, deleted=True)
    if node.own:
        (os.rmdir if isinstance(node, Directory) else os.unlink)(node.path, dir_fd=tree.storage.files.fd)
        tree.storage.claim(-freed, -1)
    else:
        tree.storage.touch(folder)
    tree.unlink(folder, name)
    _left(folder, name)


def rename(folder: Directory, name: str, new_folder: Directory, new_name: str, flags: int) -> None:
    tree, storage = folder.tree, folder.tree.storage
    if flags & ~pyfuse3.RENAME_NOREPLACE:
        raise failure(errno.EINVAL)
    if new_folder.tree is not tree:
        raise failure(errno.EXDEV)
    replaced = tree.child(new_folder, new_name)
    node = _named(folder, name)
    if replaced is node:
        return
    check_changeable(node, "fs.delete")
    moved = _with_all_below(node)
    tree.judge.check_move(moved, new_folder, new_name)
    content.check_repository(new_folder, "fs.write")
    check_mode(folder, stat.S_IWUSR)
    check_mode(new_folder, stat.S_IWUSR)
    if replaced:
        _check_replaceable(_named(new_folder, new_name, hidden_too=True), node, flags)
    deepest = max(each.path.count("/") for each in moved) - node.path.count("/")
    if isinstance(node, Directory) and deepest + new_folder.path.count("/") > MAX_DEPTH:
        raise failure(errno.ENAMETOOLONG)
    for each in moved:
        content.check_content(each)
    storage.prepare(moved)

    storage.adopt(new_folder)
    for each in moved:
        storage.adopt(each)
    freed = _before_losing_name(replaced) if replaced else 0
    # The layer's files still cover these marks, so the move is all or nothing.
    for each in moved:
        storage.note_base(each, deleted=True)
    if replaced:
        storage.note_base(replaced, deleted=False)
    os.rename(
        node.path, join(new_folder.path, new_name), src_dir_fd=storage.files.fd, dst_dir_fd=storage.files.fd
    )
    if replaced:
        storage.claim(-freed, -replaced.own)
        tree.unlink(new_folder, new_name)
    _left(folder, name)
    _entered(new_folder, new_name)
    new_folder.children[new_name] = folder.children.pop(name)
    node.parent, node.name, node.attributes = new_folder, new_name, None
    _relocate(moved)


def set_attributes(
    node: Node, wanted: pyfuse3.EntryAttributes, fields: pyfuse3.SetattrFields, opened: bool
) -> None:
    tree = node.tree
    check_changeable(node)
    if (fields.update_uid and wanted.st_uid != USER) or (fields.update_gid and wanted.st_gid != GROUP):
        raise failure(errno.EPERM)
    if fields.update_size:
        if not opened:
            check_mode(node, stat.S_IWUSR)
        content.resize(node, wanted.st_size)
    # The root keeps its mode, without an error: `tar x` and `cp -a` set it in passing.
    if fields.update_mode and node is not tree.root and wanted.st_mode != tree.attributes(node).st_mode:
        if node.kind == stat.S_IFLNK:
            raise failure(errno.EPERM)
        target, layer = _in_layer(node)
        os.chmod(target, wanted.st_mode & MODE_BITS, dir_fd=layer)
        node.attributes = None
    # Git touches a pack whenever it meets an object again. That is not worth a copy of the pack.
    if (fields.update_atime or fields.update_mtime) and (node.own or not node.repository):
        current = tree.attributes(node)
        accessed = (wanted if fields.update_atime else current).st_atime_ns
        modified = (wanted if fields.update_mtime else current).st_mtime_ns
        target, layer = _in_layer(node)
        os.utime(target or ".", ns=(accessed, modified), dir_fd=layer, follow_symlinks=layer is None)
        node.attributes = None


def _in_layer(node: Node) -> tuple[int | str, int | None]:
    if node.parent is None and node is not node.tree.root:
        content.make_writable(node)
    elif not node.own:
        content.check_content(node)
        node.tree.storage.adopt(node)
    return (node.fd, None) if node.fd >= 0 else (node.path, node.tree.storage.files.fd)


def _named(folder: Directory, name: str, *, hidden_too: bool = False) -> Node:
    """The node of that name, which is made its first if it has several."""
    node = folder.tree.child(folder, name)
    if node is None or not (node.visible or hidden_too):
        raise failure(errno.ENOENT)
    _go_by(node, folder, name)
    return node


def _go_by(node: Node, folder: Directory, name: str) -> None:
    if (folder, name) in node.other_links:
        assert node.parent
        others = (link for link in node.other_links if link != (folder, name))
        node.other_links = ((node.parent, node.name), *others)
        node.parent, node.name, node.path = folder, name, join(folder.path, name)


def _with_all_below(top: Node) -> list[Node]:
    found = [top]
    for node in found:
        if isinstance(node, Directory):
            node.tree.judge.check_change(node, "fs.delete")
            if node.pinned:
                raise failure(errno.EBUSY)
            for name, inner in node.tree.entries(node):
                found.append(_stand_in(inner, node, name) if inner.other_links else inner)
            if node.unreadable:
                raise failure(errno.EACCES)
    return found


def _stand_in(node: Node, folder: Directory, name: str) -> Node:
    """One of a file's several names, to be judged and marked like any other."""
    single = Node(node.tree, folder, name, join(folder.path, name), node.kind, own=True)
    node.tree.judge.place(single)
    return single


def _relocate(moved: list[Node]) -> None:
    tree = moved[0].tree
    for node in moved:
        assert node.parent
        for each in {node, node.parent.children[node.name]}:
            assert each.parent
            each.path = join(each.parent.path, each.name)
            each.repository, each.last_read = each.parent.repository, None
            tree.judge.place(each)
        if isinstance(node, Directory):
            shown = set(node.children)
            tree.load(node)
            tree.stale.update((node.id, name) for name in node.host_names - shown)


def _check_vacant(folder: Directory, name: str, is_directory: bool) -> None:
    tree = folder.tree
    tree.wait_if_paused()
    existing = tree.child(folder, name)
    if existing and existing.visible:
        raise failure(errno.EEXIST)
    if existing:
        raise tree.judge.refusal("fs.write", existing.path, isinstance(existing, Directory), existing.guard)
    tree.judge.check_new(folder, name, is_directory)
    if folder.repository:
        content.check_repository(folder, "fs.write")
    check_mode(folder, stat.S_IWUSR)


def _check_removable(node: Node) -> None:
    if isinstance(node, Directory):
        if node.pinned:
            raise failure(errno.EBUSY)
        if node.tree.names(node):
            raise failure(errno.ENOTEMPTY)
        if node.unreadable:
            raise failure(errno.EACCES)


def _check_replaceable(replaced: Node, by: Node, flags: int) -> None:
    check_changeable(replaced)
    if flags & pyfuse3.RENAME_NOREPLACE:
        raise failure(errno.EEXIST)
    if isinstance(replaced, Directory) != isinstance(by, Directory):
        raise failure(errno.EISDIR if isinstance(replaced, Directory) else errno.ENOTDIR)
    _check_removable(replaced)


def _before_losing_name(node: Node) -> int:
    """Keeps an open file reachable. Returns the bytes that the layer gets back."""
    if node.opens and node.kind == stat.S_IFREG:
        content.descriptor(node)
    if not node.own:
        node.attributes = None
        return 0
    status = node.tree.status(node)
    node.attributes = None
    last = node.kind == stat.S_IFREG and status.st_nlink == 1 and not node.opens
    return status.st_size if last else 0


def _entered(folder: Directory, name: str) -> None:
    folder.own_names.add(name)
    folder.listing = folder.attributes = None


def _left(folder: Directory, name: str) -> None:
    folder.own_names.discard(name)
    folder.listing = folder.attributes = None
    if folder.tree.has(folder, name):
        # The host made a file of this name after the sandbox did, and that one now shows.
        folder.tree.stale.add((folder.id, name))
