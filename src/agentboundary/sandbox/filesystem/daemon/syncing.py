"""Brings a tree up to date after one of its layers was changed from outside."""

import contextlib
import stat

from agentboundary._io.folder import FileState, join
from agentboundary.sandbox.filesystem.daemon.nodes import Directory, Node
from agentboundary.sandbox.filesystem.daemon.tree import UNREACHABLE, Tree
from agentboundary.sandbox.guards.decision import SCRATCH


def apply_edit(tree: Tree, node: Node, name: str, replaced: bool) -> None:
    """Applies an edit that inotify reported for a node, or for a name in it."""
    try:
        if tree.paused or tree.needs_resync:
            tree.needs_resync = True
        elif name and isinstance(node, Directory):
            _sync_name(tree, node, name, replaced)
        elif node.parent:
            _sync_name(tree, node.parent, node.name, replaced)
        elif node is tree.root:
            tree.invalidate(node)
    except OSError:
        tree.needs_resync = True


def _sync_name(tree: Tree, folder: Directory, name: str, replaced: bool) -> None:
    if replaced:
        folder.lower_names.discard(name)
        with contextlib.suppress(*UNREACHABLE):
            tree.lower.stat(join(folder.path, name))
            folder.lower_names.add(name)
        folder.listing = None
        tree.detect_guards(folder)
        if folder.in_upper:
            tree.upper.touch(folder)
        tree.invalidate(folder)
    if folder.repository and folder.repository.notice:  # an open one is checked as its new files are read
        folder.repository.scan.expire()
    node = folder.children.get(name)
    if node is None:
        if replaced:
            tree.stale.add((folder.id, name))
    elif _sync_node(tree, folder, name, node, changed=True) and replaced and isinstance(node, Directory):
        sync_folder(tree, node)


def sync_folder(tree: Tree, top: Directory, *, deep: bool = True, upper_changed: bool = False) -> None:
    """Compares all that is known of a folder with what is on disk."""
    waiting = [top]
    while waiting:
        folder = waiting.pop()
        if not folder.loaded:
            continue
        lower_before = folder.lower_names
        before = lower_before | folder.upper_names
        if folder.repository and deep:
            folder.repository.scan.expire()
        tree.load(folder)
        after = folder.lower_names | folder.upper_names
        # After a discard, deleted names come back although the lower layer has not changed.
        appeared = after - (folder.children.keys() if upper_changed else before)
        tree.stale.update((folder.id, name) for name in appeared)
        if before != after or folder is tree.root:
            tree.invalidate(folder)
        for name, node in list(folder.children.items()):
            identity = node.disk_inode, name in lower_before
            kept = _sync_node(tree, folder, name, node, changed=upper_changed and node.in_upper)
            replaced = identity != (node.disk_inode, name in folder.lower_names)
            if kept and isinstance(node, Directory) and (deep or replaced):
                waiting.append(node)


def _sync_node(tree: Tree, folder: Directory, name: str, node: Node, *, changed: bool) -> bool:
    """Updates a node from the disk. Returns False if it is gone or was replaced, and is unlinked."""
    path = join(folder.path, name)
    in_upper = name in folder.upper_names
    if in_upper and node.kind != stat.S_IFDIR and tree.upper.drop_if_unchanged(node):
        folder.upper_names.remove(name)
        in_upper, changed = False, True
    status = None
    if tree.has(folder, name):
        with contextlib.suppress(*UNREACHABLE):
            status = (tree.upper.files if in_upper else tree.lower).stat(path)
    if node.pinned:
        # Forgetting this name would unmount the scratch folder below it.
        node.in_upper = in_upper and node.guard != SCRATCH
        tree.invalidate(node)
        return True
    if (
        status is None
        or stat.S_IFMT(status.st_mode) != node.kind
        or (node.other_links and not in_upper)
        or (node.opens and not (in_upper or node.in_upper) and node.disk_inode != status.st_ino)
    ):
        tree.unlink(folder, name)
        tree.stale.add((folder.id, name))
        return False
    if in_upper != node.in_upper:
        tree.close_file(node)
        node.in_upper, node.last_read, changed = in_upper, None, True
        tree.forget_hard_link(node)
    if changed or (not in_upper and FileState.of(status) != node.lower_state):
        node.content_checked = False
        node.set_status(status)
        tree.stale.add((node.id, None))
    return True
