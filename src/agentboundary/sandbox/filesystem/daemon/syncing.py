"""Brings a tree up to date after the source, or the stored layer, was changed from outside."""

import contextlib
import stat

from agentboundary._io.folder import MISSING, FileState, join
from agentboundary.sandbox.filesystem.daemon.nodes import Directory, Node
from agentboundary.sandbox.filesystem.guards import SCRATCH


def sync_name(folder: Directory, name: str, *, replaced: bool) -> None:
    """The host changed one entry. `replaced` says that the name may now stand for another file."""
    tree = folder.tree
    if replaced:
        folder.host_names.discard(name)
        with contextlib.suppress(*MISSING, PermissionError):
            tree.source.stat(join(folder.path, name))
            folder.host_names.add(name)
        folder.listing = None
        tree.recognise(folder)
        if folder.own:
            tree.storage.touch(folder)
        _expire(folder)
    if folder.repository:
        folder.repository.reconsider()
    node = folder.children.get(name)
    if node is None:
        if replaced:
            tree.stale.add((folder.id, name))
    elif _sync_node(folder, name, node, changed=True) and replaced and isinstance(node, Directory):
        sync_folder(node)


def sync_folder(top: Directory, *, deep: bool = True, layer_changed: bool = False) -> None:
    """Compares all that is known of a folder with what is on disk."""
    tree, waiting = top.tree, [top]
    while waiting:
        folder = waiting.pop()
        if not folder.loaded:
            continue
        on_host = folder.host_names
        before = on_host | folder.own_names
        if folder.repository and deep:
            folder.repository.expire()
        tree.load(folder)
        after = folder.host_names | folder.own_names
        # After a discard, deleted names come back although the source has not changed.
        appeared = after - (folder.children.keys() if layer_changed else before)
        tree.stale.update((folder.id, name) for name in appeared)
        if before != after or folder is tree.root:
            _expire(folder)
        for name, node in list(folder.children.items()):
            identity = node.disk_inode, name in on_host
            kept = _sync_node(folder, name, node, changed=layer_changed and node.own)
            if (
                kept
                and isinstance(node, Directory)
                and (deep or identity != (node.disk_inode, name in folder.host_names))
            ):
                waiting.append(node)


def _sync_node(folder: Directory, name: str, node: Node, *, changed: bool) -> bool:
    """Returns whether the node still stands for that name."""
    tree, path = folder.tree, join(folder.path, name)
    own = name in folder.own_names
    is_directory = isinstance(node, Directory)
    if own and not is_directory and tree.storage.drop_if_masking(node):
        folder.own_names.remove(name)
        own, changed = False, True
    status = None
    if tree.has(folder, name):
        with contextlib.suppress(*MISSING, PermissionError):
            status = (tree.storage.files if own else tree.source).stat(path)
    if isinstance(node, Directory) and node.pinned:
        # Forgetting this name would unmount the scratch folder below it.
        node.own = own and node.guard != SCRATCH
        _expire(node)
        return True
    same_kind = status is not None and stat.S_IFMT(status.st_mode) == node.kind
    if (
        status is None
        or not same_kind
        or (node.other_links and not own)
        or _replaced_while_open(node, own, status.st_ino)
    ):
        tree.unlink(folder, name)
        tree.stale.add((folder.id, name))
        return False
    if own != node.own:
        node.close_file()
        node.own, node.last_read, changed = own, None, True
        tree.forget_links(node)
    if changed or (not own and FileState.of(status) != node.stamp):
        node.cleared = False
        node.describe(status)
        tree.stale.add((node.id, None))
    return True


def _replaced_while_open(node: Node, own: bool, inode: int) -> bool:
    return not own and not node.own and node.opens > 0 and node.disk_inode != inode


def _expire(folder: Directory) -> None:
    folder.attributes = None
    folder.tree.stale.add((folder.id, None))
