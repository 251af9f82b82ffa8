"""Changes names and attributes. Each operation makes all its checks before it alters anything."""

import errno
import os
import stat
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import pyfuse3

from agentboundary._io import libc
from agentboundary._io.folder import join
from agentboundary.sandbox.filesystem.daemon import content
from agentboundary.sandbox.filesystem.daemon.access import failure
from agentboundary.sandbox.filesystem.daemon.content import check_changeable, check_mode
from agentboundary.sandbox.filesystem.daemon.loop import disk_work
from agentboundary.sandbox.filesystem.daemon.nodes import GROUP, USER, Directory, Node
from agentboundary.sandbox.filesystem.daemon.tree import Tree
from agentboundary.sandbox.filesystem.daemon.upper import check_length

_MAX_DEPTH = 200
_PACKAGE_FOLDERS = frozenset({"node_modules", "site-packages"})
_UNNAMED = "#unnamed"  # what the rules and receipts call a file that has no name yet
MODE_BITS = 0o1777


class _Move(NamedTuple):
    nodes: list[Node]  # each folder before its content
    folder: Directory  # where the first one goes
    paths: list[str]  # the new path of each


def create(
    tree: Tree,
    folder: Directory,
    name: str,
    make: Callable[[str, int], int | None],
    is_directory: bool = False,
) -> Node:
    """Adds an entry through `make(path, dir_fd)`, which may return a descriptor of it."""
    _check_vacant(tree, folder, name, is_directory)
    if is_directory and folder.path.count("/") >= _MAX_DEPTH:
        raise failure(errno.ENAMETOOLONG)
    tree.copy_up(folder)
    path, upper = join(folder.path, name), tree.upper.fd
    if not is_directory:
        tree.upper.bases.before_creation(folder, path)
    tree.upper.reserve(0, 1)
    try:
        fd = make(path, upper)
    except OSError:
        tree.upper.reserve(0, -1)
        raise
    node = tree.add(folder, name, os.lstat(path, dir_fd=upper) if fd is None else os.fstat(fd), in_upper=True)
    if fd is not None:
        tree.keep_open(node, fd, writable=True)
        node.opens, node.overwritable = 1, True
    _name_added(folder, name)
    return node


def create_unnamed(tree: Tree, folder: Directory, mode: int) -> Node:
    """Opens a file for O_TMPFILE. It is in neither layer until it is linked."""
    tree.wait_if_paused()
    name = _UNNAMED
    while name in folder.children:
        name += "#"
    _check_creatable(tree, folder, name, False)
    fd = tree.upper.open_unnamed(mode & MODE_BITS)
    node = tree.add(folder, name, os.fstat(fd), in_upper=True)
    tree.keep_open(node, fd, writable=True)
    node.opens, node.overwritable = 1, True
    tree.unlink(folder, name)
    tree.upper.nameless.add(node)
    tree.upper.linkable.add(node)
    return node


def _give_name(tree: Tree, node: Node, folder: Directory, name: str) -> None:
    """Links an unnamed file, which is judged like a new file of that name."""
    _check_vacant(tree, folder, name, False)
    tree.copy_up(folder)
    path = join(folder.path, name)
    tree.upper.bases.before_creation(folder, path)
    tree.upper.link_unnamed(node, path)
    tree.close_file(node)
    node.parent, node.name, node.path, node.repository = folder, name, path, folder.repository
    node.attributes, folder.children[name] = None, node
    tree.access.assign_level(node)
    _name_added(folder, name)


def link(tree: Tree, node: Node, folder: Directory, name: str) -> None:
    """Makes a hard link. The file must be writable, since the new name could be used to write it."""
    if node in tree.upper.linkable:
        _give_name(tree, node, folder, name)
        return
    if node.parent is None:
        raise failure(errno.ENOENT)
    check_changeable(tree, node)
    _check_vacant(tree, folder, name, False)
    content.check_content(tree, node)
    tree.copy_up(node)
    tree.copy_up(folder)
    # From here on, the file can be overwritten through either name.
    tree.upper.bases.before_overwrite(node.path)
    tree.upper.bases.before_creation(folder, join(folder.path, name))
    tree.upper.reserve(0, 1)
    upper = tree.upper.fd
    os.link(node.path, join(folder.path, name), src_dir_fd=upper, dst_dir_fd=upper, follow_symlinks=False)
    node.other_links += ((folder, name),)
    node.set_status(tree.status(node))
    tree.hard_links[node.disk_inode] = folder.children[name] = node
    _name_added(folder, name)


def remove(tree: Tree, folder: Directory, name: str, *, is_directory: bool) -> None:
    node = _named(tree, folder, name)
    check_changeable(tree, node, "fs.delete")
    if isinstance(node, Directory) != is_directory:
        raise failure(errno.ENOTDIR if is_directory else errno.EISDIR)
    check_mode(tree, folder, stat.S_IWUSR)
    _check_removable(tree, node)
    if not node.in_upper:
        tree.upper.keep_room_to_commit(1)
    freed = _prepare_unlink(tree, node)
    tree.upper.bases.before_removal(node, whiteout=True)
    if node.in_upper:
        (os.rmdir if isinstance(node, Directory) else os.unlink)(node.path, dir_fd=tree.upper.fd)
        tree.upper.reserve(-freed, -1)
    else:
        tree.upper.touch(folder)
    tree.unlink(folder, name)
    _name_removed(tree, folder, name)


def rename(
    tree: Tree, folder: Directory, name: str, new_folder: Directory, new_name: str, flags: int
) -> None:
    if flags == pyfuse3.RENAME_EXCHANGE:
        _exchange(tree, folder, name, new_folder, new_name)
        return
    if flags & ~pyfuse3.RENAME_NOREPLACE:
        raise failure(errno.EINVAL)
    replaced = _occupant(tree, new_folder, new_name, isinstance(tree.child(folder, name), Directory))
    node = _named(tree, folder, name)
    if replaced is node:
        return
    move = _check_move(tree, node, new_folder, new_name)
    if replaced:
        _check_replaceable(tree, _named(tree, new_folder, new_name, hidden_too=True), node, flags)
    _copy_up_moved(tree, move)
    freed = _prepare_unlink(tree, replaced) if replaced else 0
    if replaced:
        tree.upper.bases.before_removal(replaced, whiteout=False)
    _log_moves(tree, move)
    work = partial(os.rename, node.path, move.paths[0], src_dir_fd=tree.upper.fd, dst_dir_fd=tree.upper.fd)
    work() if folder is new_folder else disk_work(work)
    if replaced:
        tree.upper.reserve(-freed, -replaced.in_upper)
        tree.unlink(new_folder, new_name)
    _name_removed(tree, folder, name)
    _name_added(new_folder, new_name)
    new_folder.children[new_name] = folder.children.pop(name)
    node.parent, node.name, node.attributes = new_folder, new_name, None
    _relocate(tree, move.nodes)


def _exchange(tree: Tree, folder: Directory, name: str, other_folder: Directory, other_name: str) -> None:
    one, other = _named(tree, folder, name), _named(tree, other_folder, other_name)
    if one is other:
        return
    for node, by in ((one, other), (other, one)):
        if node.position.stand_in and isinstance(by, Directory):  # it would take a hidden file's place
            raise tree.access.deny("fs.write", node.path, False, node.guard)
    moves = _check_move(tree, one, other_folder, other_name), _check_move(tree, other, folder, name)
    _copy_up_moved(tree, *moves)
    _log_moves(tree, *moves)
    disk_work(partial(libc.exchange, tree.upper.fd, one.path, other.path))
    for node, (_, parent, paths) in zip((one, other), moves, strict=True):
        node.parent, node.name, node.attributes = parent, paths[0].rpartition("/")[2], None
        parent.children[node.name] = node
        _name_added(parent, node.name)
    for move in moves:
        _relocate(tree, move.nodes)


def _check_move(tree: Tree, node: Node, new_folder: Directory, new_name: str) -> _Move:
    assert node.parent
    check_changeable(tree, node, "fs.delete")
    moved = _with_all_below(tree, node)
    tree.access.require_move(moved, new_folder, new_name)
    tree.access.require_repository(new_folder, "fs.write")
    check_mode(tree, node.parent, stat.S_IWUSR)
    check_mode(tree, new_folder, stat.S_IWUSR)
    deepest = max(each.path.count("/") for each in moved) - node.path.count("/")
    if isinstance(node, Directory) and deepest + new_folder.path.count("/") > _MAX_DEPTH:
        raise failure(errno.ENAMETOOLONG)
    new_paths = [join(new_folder.path, new_name) + each.path[len(node.path) :] for each in moved]
    for path in new_paths:
        check_length(path)
    for each in moved:
        content.check_content(tree, each)
    return _Move(moved, new_folder, new_paths)


def _copy_up_moved(tree: Tree, *moves: _Move) -> None:
    tree.upper.prepare([node for move in moves for node in move.nodes])
    for move in moves:
        for node in (move.folder, *move.nodes):
            tree.copy_up(node)
        for node in move.nodes:
            tree.upper.narrow_to_acl(node)


def _log_moves(tree: Tree, *moves: _Move) -> None:
    # Upper files beat their whiteouts until the rename, so the move is atomic.
    for move in moves:
        for node in move.nodes:
            tree.upper.bases.before_removal(node, whiteout=True)
    for move in moves:
        for node, path in zip(move.nodes, move.paths, strict=True):
            if node.kind != stat.S_IFDIR:
                tree.upper.bases.before_creation(move.folder, path)


def set_attributes(
    tree: Tree, node: Node, wanted: pyfuse3.EntryAttributes, fields: pyfuse3.SetattrFields, opened: bool
) -> None:
    check_changeable(tree, node)
    if (fields.update_uid and wanted.st_uid != USER) or (fields.update_gid and wanted.st_gid != GROUP):
        raise failure(errno.EPERM)
    if fields.update_size:
        if not opened:
            check_mode(tree, node, stat.S_IWUSR)
        content.resize(tree, node, wanted.st_size)
    # The root keeps its mode, without an error: `tar x` and `cp -a` set it in passing.
    if fields.update_mode and node is not tree.root and wanted.st_mode != tree.attributes(node).st_mode:
        if node.kind == stat.S_IFLNK:
            raise failure(errno.EPERM)
        target, upper = _upper_target(tree, node)
        if node.parent and node.kind != stat.S_IFDIR:
            tree.upper.bases.before_overwrite(node.path, "mode")
        os.chmod(target, wanted.st_mode & MODE_BITS, dir_fd=upper)
        node.attributes = None
    # Git touches a pack whenever it meets an object again. That is not worth a copy of the pack.
    if (fields.update_atime or fields.update_mtime) and (node.in_upper or not node.repository):
        current = tree.attributes(node)
        accessed = (wanted if fields.update_atime else current).st_atime_ns
        modified = (wanted if fields.update_mtime else current).st_mtime_ns
        target, upper = _upper_target(tree, node)
        os.utime(target or ".", ns=(accessed, modified), dir_fd=upper, follow_symlinks=upper is None)
        node.attributes = None


def _upper_target(tree: Tree, node: Node) -> tuple[int | str, int | None]:
    if node.parent is None and node is not tree.root:
        content.make_writable(tree, node)
    elif not node.in_upper:
        content.check_content(tree, node)
        tree.copy_up(node)
    return (node.fd, None) if node.fd >= 0 else (node.path, tree.upper.fd)


def _named(tree: Tree, folder: Directory, name: str, *, hidden_too: bool = False) -> Node:
    """Returns the node of that name. If it has hard links, this name becomes its primary one."""
    node = tree.child(folder, name)
    if node is None or not (node.level or hidden_too):
        raise failure(errno.ENOENT)
    if (folder, name) in node.other_links:
        assert node.parent
        others = (link for link in node.other_links if link != (folder, name))
        node.other_links = ((node.parent, node.name), *others)
        node.parent, node.name, node.path = folder, name, join(folder.path, name)
        tree.access.assign_level(node)
    return node


def _with_all_below(tree: Tree, top: Node) -> list[Node]:
    found = [top]
    for node in found:
        if isinstance(node, Directory):
            tree.access.require(node, "fs.delete")
            if node.pinned:
                raise failure(errno.EBUSY)
            for name, inner in tree.entries(node):
                if _is_left_behind(node, inner):
                    raise failure(errno.EXDEV)  # installers then copy and delete
                if inner.position.stand_in and name in node.lower_names:  # the hidden file would stay behind
                    raise tree.access.deny("fs.delete", inner.path, False, inner.guard)
                if inner.other_links:  # each name of a hard link is checked and logged by itself
                    inner = Node(node, name, join(node.path, name), inner.kind, in_upper=True)
                    tree.access.assign_level(inner)
                found.append(inner)
            if node.unreadable:
                raise failure(errno.EACCES)
    return found


def _relocate(tree: Tree, moved: list[Node]) -> None:
    for node in moved:
        assert node.parent
        for each in {node, node.parent.children[node.name]}:
            assert each.parent
            each.path = join(each.parent.path, each.name)
            each.repository = each.parent.repository
            tree.access.assign_level(each)
        if isinstance(node, Directory):
            shown = set(node.children)
            tree.load(node)
            tree.stale.update((node.id, name) for name in node.lower_names - shown)


def _occupant(tree: Tree, folder: Directory, name: str, by_directory: bool = False) -> Node | None:
    """Returns the node of that name, unless it is a hidden file whose place a stand-in can take."""
    node = tree.child(folder, name)
    if node and node.position.stand_in and not (node.level or by_directory or isinstance(node, Directory)):
        tree.unlink(folder, name)  # it is found again if no stand-in comes
        return None
    return node


def _check_vacant(tree: Tree, folder: Directory, name: str, is_directory: bool) -> None:
    check_length(join(folder.path, name))
    tree.wait_if_paused()
    existing = _occupant(tree, folder, name, is_directory)
    if existing and existing.level:
        raise failure(errno.EEXIST)
    if existing:
        raise tree.access.deny("fs.write", existing.path, isinstance(existing, Directory), existing.guard)
    _check_creatable(tree, folder, name, is_directory)


def _check_creatable(tree: Tree, folder: Directory, name: str, is_directory: bool) -> None:
    tree.access.require_new(folder, name, is_directory)
    tree.access.require_repository(folder, "fs.write")
    check_mode(tree, folder, stat.S_IWUSR)


def _check_removable(tree: Tree, node: Node) -> None:
    if isinstance(node, Directory):
        if node.pinned:
            raise failure(errno.EBUSY)
        names = tree.names(node)
        if node.unreadable:
            raise failure(errno.EACCES)
        if not all(_is_left_behind(node, tree.child(node, name)) for name in names):
            raise failure(errno.ENOTEMPTY)


def _is_left_behind(folder: Directory, node: Node | None) -> bool:
    """Whether this is a hidden file of an installed package, which stays on the host if the package goes.

    Some packages ship an .env, and an installer that cannot delete it gives up.
    """
    is_hidden = node and not (node.level or node.in_upper or node.guard) and node.position.secrets
    return bool(is_hidden) and not _PACKAGE_FOLDERS.isdisjoint(folder.path.split("/")[:-1])


def _check_replaceable(tree: Tree, replaced: Node, by: Node, flags: int) -> None:
    check_changeable(tree, replaced)
    if flags & pyfuse3.RENAME_NOREPLACE:
        raise failure(errno.EEXIST)
    if isinstance(replaced, Directory) != isinstance(by, Directory):
        raise failure(errno.EISDIR if isinstance(replaced, Directory) else errno.ENOTDIR)
    _check_removable(tree, replaced)


def _prepare_unlink(tree: Tree, node: Node) -> int:
    """Keeps an open file reachable. Returns the bytes that unlinking frees in the upper layer."""
    if node.opens and node.kind == stat.S_IFREG:
        content.descriptor(tree, node)
        tree.upper.nameless.add(node)
    node.attributes = None
    if not node.in_upper:
        return 0
    status = tree.status(node)
    last = node.kind == stat.S_IFREG and status.st_nlink == 1 and not node.opens
    return status.st_size if last else 0


def _name_added(folder: Directory, name: str) -> None:
    folder.upper_names.add(name)
    folder.listing = folder.attributes = None


def _name_removed(tree: Tree, folder: Directory, name: str) -> None:
    folder.upper_names.discard(name)
    folder.listing = folder.attributes = None
    if tree.has(folder, name):
        # The host made a file of this name after the sandbox did, and that one now shows.
        tree.stale.add((folder.id, name))
