"""Brings a tree up to date after one of its layers was changed from outside."""

import contextlib
import os
import stat
import time

from agentboundary._io.folder import FileState, Folder, join
from agentboundary.sandbox.filesystem.daemon.nodes import Directory, Node
from agentboundary.sandbox.filesystem.daemon.tree import UNREACHABLE, Tree
from agentboundary.sandbox.guards.decision import SCRATCH

# Each sweep may cover this many nodes, and more for the time since the last: about 1% of it is spent sweeping.
_SWEPT_ALWAYS, _SWEPT_PER_SECOND = 100, 2000


def apply_edit(tree: Tree, node: Node, name: str, replaced: bool) -> None:
    """Applies an edit that inotify reported for a node, or for a name in it."""
    try:
        if tree.paused:
            tree.deferred[node.id, name] = replaced or tree.deferred.get((node.id, name), False)
        elif name and isinstance(node, Directory):
            _sync_name(tree, node, name, replaced)
        elif node.parent:
            _sync_name(tree, node.parent, node.name, replaced)
        elif node is tree.root:
            tree.invalidate(node)
    except OSError:
        tree.needs_resync = True


def resync(tree: Tree) -> None:
    """Trusts nothing that is cached, after edits were missed."""
    sync_folder(tree, tree.root)
    for node in tree.known_below(tree.root):
        if node.content_checked or node.opens:
            _drop_cached(tree, node)
    tree.needs_resync = False


def check_unreported(tree: Tree) -> None:
    """Looks for the edits that inotify cannot report."""
    for folder in sorted(tree.unwatched, key=lambda folder: folder.path):
        if folder in tree.unwatched:
            sync_folder(tree, folder, deep=False)
    if tree.size <= _SWEPT_ALWAYS + (time.monotonic() - tree.swept_at) * _SWEPT_PER_SECOND:
        _sweep(tree)
        tree.swept_at = time.monotonic()
    for node in list(tree.unsettled):
        if node in tree.unsettled:
            _settle(tree, node)


def _sweep(tree: Tree) -> None:
    """Compares each known file's ctime, since nothing reports a new hard link to a file without a watch."""
    edited, bases = [], tree.upper.log.base
    waiting = [tree.root]
    for folder in waiting:
        if not (folder.lower_names and folder.children):
            continue
        with contextlib.suppress(*UNREACHABLE), tree.lower.enter(folder.path) as lower:
            for name, node in folder.children.items():
                if isinstance(node, Directory):
                    waiting.append(node)
                elif name in folder.lower_names:
                    known = bases.get(node.path) if node.in_upper else node.lower_state
                    if known and os.lstat(name, dir_fd=lower.fd).st_ctime_ns != known.ctime_ns:
                        edited.append((folder, name, node))
    for folder, name, node in edited:
        if folder.children.get(name) is node:
            _sync_node(tree, folder, name, node, changed=False)


def _settle(tree: Tree, node: Node) -> None:
    """Gets a watch to vouch for a file, or else makes the kernel ask for it again."""
    tree.unsettled.remove(node)
    if not node.parent:
        return
    watched = node.in_upper or not node.level
    if not watched:
        with contextlib.suppress(OSError), Folder(tree.lower.open(node.path)) as file:
            watched = stat.S_ISREG(os.fstat(file.fd).st_mode) and tree.watch_file(node, file.fd)
    if _sync_node(tree, node.parent, node.name, node, changed=False) and not node.in_upper:
        if not watched:
            _drop_cached(tree, node)
        if watched or not node.opens:
            tree.unsettled.discard(node)


def _drop_cached(tree: Tree, node: Node) -> None:
    node.content_checked = False
    tree.invalidate(node)
    if node.opens:
        tree.unsettled.add(node)  # it is read without being opened again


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
    node = folder.children.get(name)
    if node is None:
        if replaced:
            tree.stale.add((folder.id, name))
        return
    before = node.lower_state
    kept = _sync_node(tree, folder, name, node, changed=True)
    # A folder's new mode may have opened or closed the way to what lies below.
    new_mode = before and node.lower_state and before.mode != node.lower_state.mode
    if kept and isinstance(node, Directory) and (replaced or new_mode):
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
    changed |= tree.unmask(folder, name)
    in_upper = name in folder.upper_names
    if in_upper and node.opens and path in tree.upper.log.base:
        tree.unsettled.add(node)  # once it is closed, it may turn out to be unchanged
    status = None
    if tree.has(folder, name):
        with contextlib.suppress(*UNREACHABLE):
            status = (tree.upper.files if in_upper else tree.lower).stat(path)
    if node.pinned:
        # Forgetting this name would unmount the scratch folder below it.
        node.in_upper = in_upper and node.guard != SCRATCH
        tree.invalidate(node)
        return True
    # Another inode at this name is not the file that is open, nor the folder whose content earned a guard.
    is_one_inode = node.opens or path in tree.access.facts.ledgers or path in tree.access.facts.repositories
    level = node.level
    if node.position.screen:  # the host may have added or removed a credential
        tree.access.assign_level(node)
        if not node.level:
            tree.close_file(node)
    if (
        status is None
        or level != node.level
        or (node.position.stand_in and in_upper != node.in_upper)
        or stat.S_IFMT(status.st_mode) != node.kind
        or (node.other_links and not in_upper)
        or (is_one_inode and not (in_upper or node.in_upper) and node.disk_inode != status.st_ino)
    ):
        tree.unlink(folder, name)
        tree.stale.update([(folder.id, name), (node.id, None)])
        if level != node.level:
            tree.invalidate(folder)
        return False
    if in_upper != node.in_upper:
        tree.close_file(node)
        node.in_upper, changed = in_upper, True
        tree.forget_hard_link(node)
    if changed or (not in_upper and FileState.of(status) != node.lower_state):
        _drop_cached(tree, node)
        if node.kind == stat.S_IFREG and not node.opens and status.st_size != node.size:
            tree.stale.add((folder.id, name))  # an append trusts the size from the kernel's last lookup
        tree.set_status(node, status)
    return True
