"""Lets commands write a dependency folder at the disk's speed, without asking the daemon about each file.

An overlay is mounted on the folder when a command makes it or first enters it. Its upper directory is the
folder's own place in the upper layer, so the files lie where they always do, for the review and after a crash.
Its lower directory is a guarded view of the host's folder, so the rules judge each read.

Nothing judges a write through an overlay, so only a folder that the rules leave open gets one. A file with the
name of a secret is judged afterwards. A process that is inside an overlay can still write through it after
the unmount. Until the last has left, nothing may be moved out of that folder or be committed from it.
Without an overlay, for whatever reason, the folder is served like any other.
"""

import contextlib
import errno
import os
import stat
import threading
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from pyfuse3 import EntryAttributes

from agentboundary._io.folder import MISSING, FileState, Folder, is_directory, join, remove_tree
from agentboundary.policy.paths import WRITE, PathRules
from agentboundary.sandbox.changes.layer_logs import ReadLog
from agentboundary.sandbox.changes.overlay_marks import OverlayMarks
from agentboundary.sandbox.changes.unjudged import (
    OVERLAYS,
    note_unjudged,
    refused_below,
    shown_log,
    unjudged_folders,
)
from agentboundary.sandbox.changes.upper_layer import UPPER
from agentboundary.sandbox.errors import SandboxError
from agentboundary.sandbox.filesystem.daemon.access import failure
from agentboundary.sandbox.filesystem.daemon.callers import creates_name, repeatable_call, waiting_call
from agentboundary.sandbox.filesystem.daemon.installers import ONE_TICK, Installers
from agentboundary.sandbox.filesystem.daemon.loop import WouldBlock, disk_work
from agentboundary.sandbox.filesystem.daemon.lower_view import LowerView
from agentboundary.sandbox.filesystem.daemon.mounting import MountLifetimes, PrivateMount, without_links
from agentboundary.sandbox.filesystem.daemon.nodes import CACHE_SECONDS, Directory, Node
from agentboundary.sandbox.filesystem.daemon.removals import Operand, is_removal, make_movable, read_operands
from agentboundary.sandbox.filesystem.daemon.syncing import sync_folder
from agentboundary.sandbox.filesystem.daemon.tree import Tree

NAMES = frozenset({"node_modules", ".venv", "venv", ".tox", ".nox", "target"})
_MAX_OVERLAYS = 8  # each adds to the time that a command takes to start
_MAX_MOUNTINGS = 200  # each leaves a little in the state folder until the next start
_MAX_REPEATERS = 1000
_QUICK_SECONDS = 0.02
_PATIENCE_SECONDS = 2.0  # no request waits longer for a thread that may be waiting for that request


def tidy_up(tree: Tree, home: Folder) -> None:
    """Judges what was written through the overlays of an earlier start, and removes their remains."""
    overlays = unjudged_folders(home)
    shown = {name: ReadLog(home, shown_log(name)).seen for name in overlays}
    for name in sorted(overlays, key=lambda name: not shown[name]):  # the others would erase their marks
        _take_over(tree, overlays[name], shown[name])
    if overlays:
        tree.upper.count()
    with contextlib.suppress(FileNotFoundError), home.open_folder(OVERLAYS) as left:
        remove_tree(left)


class Bypass:
    """The overlays of one tree."""

    def __init__(
        self,
        tree: Tree,
        name: str,
        home: Folder,
        mount: PrivateMount,
        serve: Callable[[Tree], str],
        withdraw: Callable[[str], None],
    ) -> None:
        """`serve` names a tree in the mount, and `withdraw` ends that."""
        self.tree, self.mount, self.serve, self._withdraw = tree, mount, serve, withdraw
        self.name = name  # of the tree in the mount
        self.state = Path(os.readlink(f"/proc/self/fd/{home.fd}"))
        self.overlays: dict[Node, _Overlay] = {}
        self.home, self._mountings_left = home, _MAX_MOUNTINGS
        self.lifetimes: MountLifetimes | None = None
        self.ended: list[_Overlay] = []
        self._spent_views: list[str] = []
        self.barred: set[str] = set()  # folders that turned out to hold a guarded path
        self._repeated: dict[int, bytes] = {}  # the last call that each thread was made to repeat
        tree.uncached_names = NAMES

    def offer(self, folder: Directory, pid: int) -> None:
        """Starts to mount an overlay on a folder that nothing has entered, if it may have one."""
        if self._mountings_left <= 0 or len(self.overlays) >= _MAX_OVERLAYS or not self._is_open(folder):
            return
        if not NAMES.isdisjoint(folder.path.split("/")[:-1]):
            return  # a package's own would use up the overlays
        if self.ended:
            disk_work(self.lingering)
        if folder.path in self.barred or any(overlay.folder is folder for overlay in self.ended):
            return
        try:
            if self._is_ignored(folder) and repeatable_call(pid):
                if self.lifetimes is None:
                    self._follow_no_links()
                    self.lifetimes = MountLifetimes()
                self._mountings_left -= 1
                self._copy_up(folder)
                self.overlays[folder] = _Overlay(self, folder, self.lifetimes)
        except (OSError, SandboxError):
            self.give_up()

    def before_entering(self, folder: Directory, pid: int, looked_up: str = "") -> None:
        """Sends a command back, to find an overlay on the folder. After ESTALE the kernel walks the path again."""
        self.tree.wait_if_paused()
        call = repeatable_call(pid)
        if call is None or self._repeated.get(pid) == call:
            return  # it does so only once, and a path that starts in the folder meets no overlay
        if looked_up and creates_name(call):
            if self._is_vacant(join(folder.path, looked_up)) and self._is_open(folder):
                raise failure(errno.ENOENT)  # the request that makes the name can be sent back
            return
        if (overlay := self.overlays.get(folder)) and overlay.has_ended:
            disk_work(overlay.end)
        if folder not in self.overlays:
            self.offer(folder, pid)
        if folder in self.overlays:
            if len(self._repeated) > _MAX_REPEATERS:
                del self._repeated[next(iter(self._repeated))]
            self._repeated[pid] = call
            raise failure(errno.ESTALE)

    def after_move(self, folder: Directory) -> None:
        """Lets a folder that holds only closed files count as not yet entered. Cargo makes `target` by a rename."""
        if any(
            each.opens or each.other_links or isinstance(each, Directory) for each in folder.children.values()
        ):
            return
        for name in list(folder.children):
            self.tree.unlink(folder, name)
        folder.loaded, folder.listing = False, None

    def look_up(self, folder: Directory, pid: int) -> EntryAttributes:
        """Answers the lookup of a folder that may have an overlay, and clears the way for an rmdir or rename."""
        overlay, answer = self.overlays.get(folder), partial(self.tree.attributes, folder)
        if not overlay:
            if not folder.loaded and is_removal(waiting_call(pid) or b""):
                self.tree.load(folder)  # an overlay that came now could separate the two paths of a rename
            if folder.loaded:
                folder.entry_seconds, folder.attributes = CACHE_SECONDS, None
            return answer()
        if overlay.thread.native_id == pid:
            return answer()
        overlay.wait()
        if overlay.has_ended or not (overlay.root_status and (call := waiting_call(pid))):
            return answer()
        is_installing = overlay.installers.is_installing(pid, call)
        if is_removal(call):
            operands = read_operands(pid, call)
            if overlay.may_obstruct(partial(operands.result, _QUICK_SECONDS)):
                raise WouldBlock(partial(_briefly, partial(self._clear_way, operands.result)), then=answer)
        found = answer()
        if is_installing:
            found.entry_timeout, folder.attributes = ONE_TICK, None
        return found

    def lingering(self) -> set[str]:
        """Returns the folders whose overlay was unmounted, but has a process in it."""
        for overlay in [overlay for overlay in self.ended if not overlay.may_be_in_use()]:
            if not self.tree.paused:
                overlay.finish()
                self.ended.remove(overlay)
                self._spent_views += [overlay.view_name] if overlay.view else []
        return {overlay.path for overlay in self.ended}

    def check_move(self, one: str, other: str) -> None:
        """Refuses a rename or link across the edge of an overlay that is in use, as the kernel would."""
        self.tree.wait_if_paused()
        for overlay in list(self.overlays.values()):
            if _moves(overlay.path, one, other):
                disk_work(overlay.end)
        for folder in disk_work(self.lingering) if self.ended else ():
            inside = [path.startswith(f"{folder}/") for path in (one, other)]
            if not all(inside) and (any(inside) or _moves(folder, one, other)):
                raise failure(errno.EXDEV)

    def may_be_locked(self, path: str) -> bool:
        """Whether an overlay may hold a lock at this path of the upper layer while it asks its view."""
        overlays = (*self.overlays.values(), *self.ended)
        return any(overlay.view and _moves(path, overlay.path) for overlay in overlays)

    def follow_host(self) -> None:
        """Ends the overlays whose folders the host has changed, since the kernel may have cached the old names."""
        for overlay in [] if self.tree.paused else list(self.overlays.values()):
            if overlay.is_outdated():
                disk_work(overlay.end)
        if self.ended:
            disk_work(self.lingering)
        while self._spent_views:
            self._withdraw(self._spent_views.pop())

    def end(self) -> None:
        for overlay in list(self.overlays.values()):
            disk_work(overlay.end)

    def close(self) -> None:
        """Unmounts, and leaves the judging to the review and the next start."""
        for overlay in list(self.overlays.values()):
            overlay.remove()
        if self.lifetimes:
            self.lifetimes.close()

    def give_up(self) -> None:
        self._mountings_left = 0

    def _clear_way(self, operands: Callable[[], list[Operand]]) -> None:
        """Lets an rmdir or rename succeed. This runs beside the loop, and changes nothing in the tree."""
        with contextlib.suppress(OSError, OverflowError):
            for operand in operands():
                with contextlib.suppress(OSError):  # the call then fails by itself, with the right error
                    self._before_removal(operand)

    def _before_removal(self, operand: Operand) -> None:
        name, overlays = operand.path.rpartition("/")[2], list(self.overlays.values())
        if not (name in NAMES or (operand.is_moved and any(overlay.view for overlay in overlays))):
            return
        with operand.open_parent() as parent:
            status = parent.stat(name)
            for overlay in overlays:
                if overlay.root_status and os.path.samestat(status, overlay.root_status):
                    overlay.unmount()  # the kernel refuses to remove or rename a mount point
                elif operand.is_moved and overlay.view and overlay.holds_folder(status):
                    make_movable(parent, name)

    def _is_vacant(self, path: str) -> bool:
        tree = self.tree
        is_on_host = path not in tree.upper.log.whiteouts and tree.lower.state(path, digest=False)
        return not (is_on_host or tree.upper.files.state(path, digest=False))

    def _copy_up(self, folder: Directory) -> None:
        """Gives the folder its place in the upper layer. It keeps its times, by which make judges it."""
        copied, node = [], folder
        while node.parent and not node.in_upper:
            copied.append((node.path, self.tree.status(node)))
            node = node.parent
        self.tree.copy_up(folder)
        for path, status in copied:
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns), dir_fd=self.tree.upper.fd)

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
        self._on_host = tree.lower.state(folder.path, digest=False)
        self._name = os.urandom(16).hex()
        note_unjudged(bypass.home, self._name, folder.path)
        self._upper_status = tree.upper.files.stat(folder.path)
        self.view, self.view_name = None, ""
        if is_directory(self._on_host):
            self.view = LowerView(tree, folder.path, ReadLog(bypass.home, shown_log(self._name)))
            self.view_name = bypass.serve(self.view)
        self._root, self.installers = -1, Installers()
        self.root_status: os.stat_result | None = None
        self._lock, self._mounted = threading.Lock(), threading.Event()
        self.has_ended = self._is_done = self._is_final = False
        folder.entry_seconds, folder.attributes, folder.on_load = 0, None, partial(disk_work, self.end)
        self.thread = threading.Thread(target=self._mount, daemon=True)
        self.thread.start()

    def wait(self) -> None:
        """Holds a request back until the overlay is there, so that no command gets underneath it."""
        if not self._mounted.is_set():
            raise WouldBlock(self._wait_once)

    def may_be_in_use(self) -> bool:
        return not self._is_done or (self._token is not None and self._lifetimes.is_alive(self._token))

    def is_outdated(self) -> bool:
        if self.view and (self.view.is_disturbed or self.view.has_guards):
            return True
        return self._on_host != self._bypass.tree.lower.state(self.path, digest=False)

    def may_obstruct(self, operands: Callable[[], list[Operand]]) -> bool:
        """Rules out most removals without handing over the loop, since pip renames each file that it compiles."""
        with contextlib.suppress(OSError, OverflowError):  # which includes a timeout
            return any(map(self._may_concern, operands()))
        return True

    def _may_concern(self, operand: Operand) -> bool:
        """Whether the path may name this folder, or moves one of the host's in it. It makes no request."""
        names = os.path.normpath(operand.path).split("/")
        if names[-1] in NAMES or not (self.view and operand.is_moved):
            return names[-1] in NAMES
        ends = ["/".join(names[at + 1 :]) for at, name in enumerate(names) if name == self.folder.name]
        for end in ends:
            with contextlib.suppress(FileNotFoundError):
                if stat.S_ISDIR(self.view.lower.stat(join(self.path, end)).st_mode):
                    return True
        return not ends

    def holds_folder(self, status: os.stat_result) -> bool:
        is_inside = self.root_status is not None and status.st_dev == self.root_status.st_dev
        return is_inside and is_directory(FileState.of(status))

    def end(self) -> None:
        """Unmounts, and has the tree take over what the folder now holds."""
        self.remove()
        self._is_final = not self.may_be_in_use()
        self._take_over()

    def finish(self) -> None:
        """Takes over what the last processes in it have done."""
        if not self._is_final and self.folder.parent:
            self._take_over()
            sync_folder(self._bypass.tree, self.folder, upper_changed=True)
        self._bypass.home.remove(shown_log(self._name))

    def remove(self) -> None:
        self.unmount()
        del self._bypass.overlays[self.folder]
        self._bypass.ended.append(self)
        self.folder.entry_seconds, self.folder.attributes, self.folder.on_load = CACHE_SECONDS, None, None

    def unmount(self) -> None:
        with self._lock:
            self.has_ended = True
            if self._root >= 0:
                self._bypass.mount.remove_overlay(self._root)
                self._root = -1

    def _take_over(self) -> None:
        bypass = self._bypass
        _take_over(bypass.tree, self.path, self.view.shown.seen if self.view else {})
        bypass.tree.upper.count()
        bypass.tree.invalidate(self.folder)
        if self.view and self.view.has_guards:
            bypass.barred.add(self.path)
        if not self.may_be_in_use():
            self.root_status = None  # its device number is free again
            bypass.home.remove(shown_log(self._name))

    def _mount(self) -> None:
        bypass, path = self._bypass, self.path
        above, _, name = f"{bypass.name}/{path}".rpartition("/")
        try:
            work, empty = (bypass.state / OVERLAYS / self._name / part for part in ("work", "empty"))
            for folder in (work, empty):
                folder.mkdir(0o700, parents=True)
            # The overlay takes only folders that were opened in this mount namespace.
            with (
                Folder.at(bypass.state) as state,
                state.open_folder(f"{UPPER}/{path}") as upper,
                bypass.mount.enter(f"{self.view_name}/{path}") if self.view else Folder.at(empty) as lower,
                bypass.mount.enter(above) as parent,
            ):
                if self.has_ended or not os.path.samestat(os.fstat(upper.fd), self._upper_status):
                    return
                if not parent.state(name, digest=False):
                    parent.state(self._name, digest=False)  # a new name's lookup waits until mkdir is done
                bypass.mount.add_overlay(parent, name, lower, upper, work)
                self._token = MountLifetimes.UNKNOWN
                root = parent.enter(name).fd
            # These may make requests, and the loop takes the lock.
            self._token, self.root_status = self._lifetimes.follow(root), os.fstat(root)
            with self._lock:
                self._root = root
            if self.has_ended:
                self.unmount()
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ESTALE):
                bypass.give_up()
        finally:
            self._is_done = True
            self._mounted.set()

    def _wait_once(self) -> None:
        self._mounted.wait(_PATIENCE_SECONDS)
        self._mounted.set()


def _take_over(tree: Tree, folder: str, shown: Mapping[str, FileState]) -> None:
    """Logs an overlay's changes, and deletes what the rules would have refused."""
    upper, files = tree.upper, tree.upper.files
    marks = OverlayMarks(files, folder, dict(files.walk(folder)))
    if shown:
        marks.translate(upper.log, dict(shown), upper.bases.read)  # the view may still be adding to it
        upper.log.save()
    marks.erase()
    for path, is_folder in reversed(list(refused_below(files, folder, tree.access.facts.rules))):
        tree.access.deny("fs.write", path, is_folder, None)
        with contextlib.suppress(*MISSING):
            files.remove_folder(path) if is_folder else files.remove(path)


def _briefly(work: Callable[[], None]) -> None:
    (thread := threading.Thread(target=work, daemon=True)).start()
    thread.join(_PATIENCE_SECONDS)


def _moves(folder: str, *paths: str) -> bool:
    return any(f"{folder}/".startswith(f"{path}/") for path in paths)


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
