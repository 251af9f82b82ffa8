"""Lets commands fill an empty dependency folder at the disk's speed, without asking the daemon about each file.

An overlay is mounted on the folder, and its upper directory is the folder's own place in the upper layer. So
the files lie where they always do, for the review and after a crash, and no file of the host is reached.

The kernel refuses to remove or rename a mount point, so the overlay has to go just before a command tries:
- A rename always looks up its target, which is a request.
- A folder is removed only when it is empty. The overlay's lower directory is an empty one of ours, in which the
  kernel looks up each name that it deletes at the top. From the last name on, it must ask for the folder too.

Nothing judges a write through an overlay, so only a folder that the rules leave open gets one. A file with the
name of a secret is judged afterwards. A process that is inside an overlay can still write through it after
the unmount. Until the last has left, nothing may be moved out of that folder or be committed from it.
Without an overlay, for whatever reason, the folder is served like any other.
"""

import contextlib
import errno
import itertools
import os
import stat
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from agentboundary._io.folder import MISSING, Folder, remove_tree
from agentboundary.policy.paths import WRITE, PathRules
from agentboundary.sandbox.changes.unjudged import OVERLAYS, note_unjudged, refused_below, unjudged_folders
from agentboundary.sandbox.changes.upper_layer import UPPER
from agentboundary.sandbox.errors import SandboxError
from agentboundary.sandbox.filesystem.daemon.access import failure
from agentboundary.sandbox.filesystem.daemon.callers import names_being_removed
from agentboundary.sandbox.filesystem.daemon.loop import WouldBlock
from agentboundary.sandbox.filesystem.daemon.mounting import MountLifetimes, PrivateMount, without_links
from agentboundary.sandbox.filesystem.daemon.nodes import CACHE_SECONDS, Directory, Node
from agentboundary.sandbox.filesystem.daemon.tree import InodeTable, Tree

NAMES = frozenset({"node_modules", ".venv", "venv", ".tox", ".nox", "target"})
_MAX_OVERLAYS = 8  # each adds to the time that a command takes to start
_MAX_MOUNTINGS = 200  # each leaves a little in the state folder until the next start
_PATIENCE_SECONDS = 2.0  # no request waits longer for a thread that may be waiting for that request
_ALERT_SECONDS = 1.0


def tidy_up(tree: Tree, home: Folder) -> None:
    """Judges what was written through the overlays of an earlier start, and removes their remains."""
    for folder in unjudged_folders(home):
        _judge(tree, folder)
    with contextlib.suppress(FileNotFoundError), home.open_folder(OVERLAYS) as left:
        remove_tree(left)


class Bypass:
    """The overlays of one tree."""

    def __init__(
        self, tree: Tree, home: Folder, mount: PrivateMount, table: InodeTable, tops: dict[bytes, Directory]
    ) -> None:
        """`tops` are the folders in the mount's root."""
        self.tree, self.mount, self.table, self.tops = tree, mount, table, tops
        self.state = Path(os.readlink(f"/proc/self/fd/{home.fd}"))
        self.overlays: dict[Node, _Overlay] = {}
        self.home, self._mountings_left = home, _MAX_MOUNTINGS
        self.lifetimes: MountLifetimes | None = None
        self.ended: list[_Overlay] = []

    def offer(self, folder: Directory, pid: int) -> None:
        """Starts to mount an overlay on a folder that was just made or emptied, if it may have one."""
        tree = self.tree
        if not (self._mountings_left > 0 and folder.name in NAMES and folder.in_upper and not folder.on_load):
            return
        if not NAMES.isdisjoint(folder.path.split("/")[:-1]):
            return  # npm removes a package with rmdir first, which a full mount point answers with EBUSY
        if not folder.loaded:
            tree.load(folder)
        if folder.upper_names or any(tree.has(folder, name) for name in folder.lower_names):
            return
        if len(self.overlays) >= _MAX_OVERLAYS or not self._is_open(folder):
            return
        try:
            if self._is_ignored(folder) and names_being_removed(pid) is not None:
                if self.lifetimes is None:
                    self._follow_no_links()
                    self.lifetimes = MountLifetimes()
                self._mountings_left -= 1
                self.overlays[folder] = _Overlay(self, folder, self.lifetimes)
        except (OSError, SandboxError):
            self.give_up()

    def lingering(self) -> set[str]:
        """Returns the folders whose overlay was unmounted, but has a process in it."""
        for overlay in [overlay for overlay in self.ended if not overlay.may_be_in_use()]:
            self.ended.remove(overlay)
            del self.table[overlay.lower.id]
        return {overlay.path for overlay in self.ended}

    def check_move(self, one: str, other: str) -> None:
        """Refuses a rename or link across the edge of an overlay that is in use, as the kernel would."""
        for overlay in list(self.overlays.values()):
            if _moves(overlay.path, one, other):
                overlay.end()
        for folder in self.lingering() if self.ended else ():
            inside = [path.startswith(f"{folder}/") for path in (one, other)]
            if not all(inside) and (any(inside) or _moves(folder, one, other)):
                raise failure(errno.EXDEV)

    def before_lookup(self, node: Node | None, pid: int) -> None:
        """Takes an overlay away from under a command that is about to remove or rename its folder."""
        if any(overlay.thread.native_id == pid for overlay in self.overlays.values()):
            return
        overlay = self.overlays.get(node) if node else None
        if overlay:
            overlay.wait()
        if not overlay or overlay.is_watched():
            names = names_being_removed(pid) or ()
            for doomed in [each for folder, each in self.overlays.items() if folder.name in names]:
                doomed.wait()
                doomed.end()

    def follow_host(self) -> None:
        """Ends the overlays that would cover what the host has put in their folders since."""
        for overlay in list(self.overlays.values()):
            if overlay.on_host != self.tree.lower.state(overlay.folder.path, digest=False):
                overlay.end()

    def end(self) -> None:
        for overlay in list(self.overlays.values()):
            overlay.end()

    def close(self) -> None:
        """Unmounts, and leaves the judging to the review and the next start."""
        for overlay in list(self.overlays.values()):
            overlay.remove()
        while self.ended:
            del self.table[self.ended.pop().lower.id]
        if self.lifetimes:
            self.lifetimes.close()

    def give_up(self) -> None:
        self._mountings_left = 0

    def _follow_no_links(self) -> None:
        """The daemon trusts the upper layer's paths, in which a command can now swap a folder for a link."""
        with without_links(self.state) as home, home.open_folder(UPPER) as upper:
            if not os.path.samestat(os.fstat(home.fd), os.fstat(self.home.fd)):
                raise failure(errno.ESTALE)
            os.dup2(home.fd, self.home.fd, inheritable=False)
            os.dup2(upper.fd, self.tree.upper.fd, inheritable=False)

    def _is_open(self, folder: Directory) -> bool:
        facts = self.tree.access.facts
        if folder.level < WRITE or folder.guard or folder.repository or folder.unreadable:
            return False
        return folder.path not in facts.above_guarded and _is_writable_throughout(facts.rules, folder.path)

    def _is_ignored(self, folder: Directory) -> bool:
        from agentboundary.sandbox.changes.ignoring import IgnoreFiles  # most sandboxes install nothing
        from agentboundary.sandbox.git.record import GitFolder

        records = [git.record for git in GitFolder.all(self.state)]
        return IgnoreFiles([self.tree.upper.files, self.tree.lower], records).ignores(folder.path)


class _Overlay:
    def __init__(self, bypass: Bypass, folder: Directory, lifetimes: MountLifetimes) -> None:
        self.path, self._lifetimes = folder.path, lifetimes
        self._token: int | None = None  # of its lifetime, once it has been mounted
        self._bypass, self.folder, tree = bypass, folder, bypass.tree
        self.on_host = tree.lower.state(folder.path, digest=False)
        self._name = os.urandom(16).hex()
        self.lower = lower = Directory(None, "", "", stat.S_IFDIR, in_upper=True)
        note_unjudged(bypass.home, self._name, folder.path)
        self._upper = tree.upper.files.open_folder(folder.path)
        self._status = os.fstat(self._upper.fd)
        bypass.table.register(tree, lower, 0)
        lower.set_status(self._status)
        lower.listing, lower.on_lookup = [(b".", ".", lower)], self._note_lookup
        bypass.tops[self._name.encode()] = lower
        self._root = -1
        self._lock, self._mounted, self._has_ended = threading.Lock(), threading.Event(), False
        self._alerted_at, self._is_done = 0.0, False
        self._watch(True)
        folder.loaded, folder.listing, folder.on_load = False, None, self.end
        top = next(name for name, node in bypass.tops.items() if node is tree.root).decode()
        self._expire = partial(
            bypass.mount.expire_entry, folder.parent.id if folder.parent else 0, folder.name
        )
        self.thread = threading.Thread(target=self._mount, args=(top,), daemon=True)
        self.thread.start()

    def wait(self) -> None:
        """Holds a request back until the overlay is there, so that no command gets underneath it."""
        if not self._mounted.is_set():
            raise WouldBlock(self._wait_once)

    def may_be_in_use(self) -> bool:
        return not self._is_done or (self._token is not None and self._lifetimes.is_alive(self._token))

    def is_watched(self) -> bool:
        """Whether the folder is empty, or about to be. Otherwise the kernel may cache its name again."""
        count = len(self._first_names())
        self._watch(
            watched := count == 0 or (count == 1 and time.monotonic() < self._alerted_at + _ALERT_SECONDS)
        )
        return watched

    def end(self) -> None:
        """Unmounts, and has the tree take over what the folder now holds."""
        folder, tree = self.folder, self._bypass.tree
        tree.stale.update((folder.id, name) for name in (None, *os.listdir(self._upper.fd)))
        self.remove()
        _judge(tree, folder.path)

    def remove(self) -> None:
        bypass, folder = self._bypass, self.folder
        with self._lock:
            self._has_ended = True
            self._unmount()
        del bypass.overlays[folder], bypass.tops[self._name.encode()]
        bypass.ended.append(self)
        folder.on_load = None
        self._watch(False)
        os.close(self._upper.fd)

    def _mount(self, top: str) -> None:
        bypass, path = self._bypass, self.path
        try:
            self._expire()
            work = bypass.state / OVERLAYS / self._name
            work.mkdir(0o700)
            # The overlay takes only folders that were opened in this mount namespace.
            with Folder.at(bypass.state) as state, state.open_folder(f"{UPPER}/{path}") as upper:
                if not os.path.samestat(os.fstat(upper.fd), self._status):
                    return
                with bypass.mount.open_parent(f"{top}/{path}") as parent:
                    bypass.mount.add_overlay(parent, name := path.rpartition("/")[2], self._name, upper, work)
                    self._token = MountLifetimes.UNKNOWN
                    root = parent.enter(name).fd
            with self._lock:
                self._root, self._token = root, self._lifetimes.follow(root)
                if self._has_ended:
                    self._unmount()
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ESTALE):
                bypass.give_up()
        finally:
            self._is_done = True
            self._mounted.set()

    def _wait_once(self) -> None:
        self._mounted.wait(_PATIENCE_SECONDS)
        self._mounted.set()

    def _unmount(self) -> None:
        if self._root >= 0:
            self._bypass.mount.remove_overlay(self._root)
            self._root = -1

    def _note_lookup(self, name: str) -> None:
        """Answers the overlay's lookup in its lower directory."""
        if not self._has_ended and self._first_names() == [name]:
            self._alerted_at = time.monotonic()
            if self.folder.entry_seconds:
                self._watch(True)
                raise WouldBlock(partial(_briefly, self._expire))
        raise failure(errno.ENOENT)  # an error is not cached

    def _first_names(self) -> list[str]:
        with os.scandir(self._upper.fd) as entries:
            return [entry.name for entry in itertools.islice(entries, 2)]

    def _watch(self, watched: bool) -> None:
        self.folder.entry_seconds, self.folder.attributes = 0 if watched else CACHE_SECONDS, None


def _judge(tree: Tree, folder: str) -> None:
    """Deletes what the rules would have refused below a folder, and counts the rest towards the limits."""
    files = tree.upper.files
    for path, is_directory in reversed(list(refused_below(files, folder, tree.access.facts.rules))):
        tree.access.deny("fs.write", path, is_directory, None)
        with contextlib.suppress(*MISSING):
            files.remove_folder(path) if is_directory else files.remove(path)
    tree.upper.count()


def _moves(folder: str, *paths: str) -> bool:
    return any(f"{folder}/".startswith(f"{path}/") for path in paths)


def _briefly(work: Callable[[], None]) -> None:
    (thread := threading.Thread(target=work, daemon=True)).start()
    thread.join(_PATIENCE_SECONDS)


def _is_writable_throughout(rules: PathRules, folder: str) -> bool:
    """Whether no rule can limit writing below a folder, but for those that know secrets by name."""
    for rule, pattern, level in zip(rules.rules, rules.patterns, rules.levels, strict=False):
        if level < WRITE and pattern.segments and not rule.secret:
            waiting, end = set(pattern.entered(0)), len(pattern.segments)
            for name in folder.split("/"):
                waiting = {after for index in waiting for after in pattern.advance(index, name)} - {end}
            if waiting:
                return False
    return rules.locate(f"{folder}/\0/\0").level == WRITE
