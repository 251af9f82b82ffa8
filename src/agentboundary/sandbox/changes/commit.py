"""Moves changes into the source so that a crash at any point can be undone or finished.

1. The new files and a plan are staged beside the layer. A crash here leaves the source untouched.
2. The caller makes sure that each change will get a receipt, whatever happens next.
3. The plan is renamed to the journal (a write-ahead log). Whoever finds that finishes the commit.
4. Each staged file is renamed into place, and dropped from the upper layer.
5. The caller records what landed and what did not.
"""

import contextlib
import errno
import json
import os
import shutil
import stat
import sys
from collections.abc import Iterator
from typing import NamedTuple

from agentboundary._io import libc
from agentboundary._io.folder import (
    MISSING,
    FileState,
    Folder,
    ancestors,
    copy_entry,
    is_directory,
    same,
    set_mode,
)
from agentboundary.sandbox.changes.compare import Change
from agentboundary.sandbox.changes.upper_layer import UpperLayer
from agentboundary.sandbox.errors import SandboxError
from agentboundary.text import printable

STAGED = "staged"
_PLAN, _JOURNAL = "plan.json", "journal.json"
_FEW = 16  # past this many files, one sync of the filesystem is quicker than one for each


Failures = dict[str, str]
"""The cause for each path that could not land."""
Recording = contextlib.AbstractContextManager[Failures]


class _Step(NamedTuple):
    path: str
    staged: str
    theirs: FileState | None
    ours: FileState | None


def commit(
    home: Folder, upper: UpperLayer, source: Folder, changes: list[Change], recording: Recording
) -> Failures:
    """Applies the changes. Returns the paths that could not land, which stay pending."""
    _check_writable(source, changes)
    prefix = f".agentboundary-{os.urandom(8).hex()}"
    steps = [_Step(c.path, f"{prefix}-{n}", c.theirs, c.ours) for n, c in enumerate(changes)]
    os.mkdir(STAGED, 0o700, dir_fd=home.fd)
    with contextlib.ExitStack() as until_landed:
        try:
            with home.open_folder(STAGED) as staged:
                _stage(steps, upper, staged)
                staged.replace(_PLAN, json.dumps(steps).encode())
                os.fsync(home.fd)
                failures = until_landed.enter_context(recording)
        except BaseException:
            shutil.rmtree(STAGED, dir_fd=home.fd)
            raise
        os.rename(f"{STAGED}/{_PLAN}", f"{STAGED}/{_JOURNAL}", src_dir_fd=home.fd, dst_dir_fd=home.fd)
        failures |= finish(home, upper, source)
    return failures


def finish(home: Folder, upper: UpperLayer, source: Folder) -> Failures:
    """Replays the journal, or removes a staged commit that has none. It is safe to repeat."""
    failures: Failures = {}
    with home.open_folder(STAGED) as staged:
        if staged.state(_JOURNAL, digest=False):
            os.fsync(staged.fd)
            steps = [
                _Step(path, name, theirs and FileState(*theirs), ours and FileState(*ours))
                for path, name, theirs, ours in json.loads(staged.content(_JOURNAL))
            ]
            failures = _land(steps, staged, source)
            _drop_landed([step for step in steps if step.path not in failures], upper, source)
            staged.remove(_JOURNAL)
    shutil.rmtree(STAGED, dir_fd=home.fd)
    return failures


def _check_writable(source: Folder, changes: list[Change]) -> None:
    for parent in {change.path.rpartition("/")[0] for change in changes}:
        with contextlib.suppress(*MISSING), source.enter(parent) as folder:
            locked = not os.access(".", os.W_OK, dir_fd=folder.fd) and folder.stat("").st_uid != os.geteuid()
            if locked or os.statvfs(folder.fd).f_flag & os.ST_RDONLY:
                raise SandboxError(f"Nothing was committed: you cannot write to {printable(parent or '.')}")


def _stage(steps: list[_Step], upper: UpperLayer, staged: Folder) -> None:
    """Stages copies, since a command may still hold the layer's own files open."""
    copies: dict[int, str] = {}
    for step in steps:
        if step.ours is None or is_directory(step.ours):
            continue
        first = copies.setdefault(upper.entries[step.path].st_ino, step.staged)
        if first != step.staged:
            os.link(first, step.staged, src_dir_fd=staged.fd, dst_dir_fd=staged.fd, follow_symlinks=False)
        else:
            copy_entry(upper.files, step.path, staged, step.staged)
    _fsync_all(staged, list(copies.values()))


def _land(steps: list[_Step], staged: Folder, source: Folder) -> Failures:
    failures: Failures = {}
    passes = ((_remove_old, steps[::-1]), (_place, steps), (_set_folder_mode, steps[::-1]))
    for action, ordered in passes:
        for step in ordered:
            try:
                if step.path not in failures:
                    action(step, staged, source)
            except OSError as error:
                failures[step.path] = error.strerror or str(error)
    _fsync_all(source, list({step.path.rpartition("/")[0] for step in steps}))
    return failures


def _remove_old(step: _Step, _: Folder, source: Folder) -> None:
    if step.theirs is None or (step.ours and is_directory(step.ours) == is_directory(step.theirs)):
        return
    current = source.state(step.path, digest=False)
    if current is None or (step.ours and is_directory(current) == is_directory(step.ours)):
        return
    _require_unchanged(step, current, source)
    with _parent_of(step.path, source) as (parent, name):
        (os.rmdir if is_directory(current) else os.unlink)(name, dir_fd=parent.fd)


def _place(step: _Step, staged: Folder, source: Folder) -> None:
    if step.ours is None or not (is_directory(step.ours) or staged.state(step.staged, digest=False)):
        return
    with _parent_of(step.path, source) as (parent, name):
        current = parent.state(name, digest=False)
        if is_directory(step.ours):
            if not is_directory(current):
                os.mkdir(name, 0o700, dir_fd=parent.fd)
                _give_owner(parent, name, parent.stat(""))
            return
        parent.remove(step.staged)
        if current:
            _require_unchanged(step, current, source)
        owner = parent.stat(name if current else "")
        try:
            _move_into_place(step, staged, parent, name, owner)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            # The source is on another filesystem, so the file is staged again beside its target.
            if not stat.S_ISLNK(step.ours.mode):
                set_mode(staged, step.staged, 0o600)
            try:
                copy_entry(staged, step.staged, parent, step.staged)
                _fsync_all(parent, [step.staged])
                _move_into_place(step, parent, parent, name, owner)
            finally:
                parent.remove(step.staged)
            staged.remove(step.staged)


def _move_into_place(step: _Step, origin: Folder, parent: Folder, name: str, owner: os.stat_result) -> None:
    assert step.ours
    _give_owner(origin, step.staged, owner)
    if not stat.S_ISLNK(step.ours.mode):
        set_mode(origin, step.staged, step.ours.mode)
    os.rename(step.staged, name, src_dir_fd=origin.fd, dst_dir_fd=parent.fd)


def _set_folder_mode(step: _Step, _: Folder, source: Folder) -> None:
    if step.ours and is_directory(step.ours):
        set_mode(source, step.path, step.ours.mode | source.stat(step.path).st_mode & 0o7000)


def _require_unchanged(step: _Step, current: FileState, source: Folder) -> None:
    if not (same(current, step.theirs) or same(source.state(step.path), step.theirs)):
        raise OSError(errno.ESTALE, "it changed outside the sandbox during the commit")


@contextlib.contextmanager
def _parent_of(path: str, source: Folder) -> Iterator[tuple[Folder, str]]:
    """Opens the folder that holds `path`, made writable for a moment if its owner had locked it."""
    above, _, name = path.rpartition("/")
    with source.enter(above) as parent:
        if os.access(".", os.W_OK, dir_fd=parent.fd):
            yield parent, name
            return
        mode = parent.stat("").st_mode
        set_mode(parent, "", mode | stat.S_IWUSR)
        try:
            yield parent, name
        finally:
            set_mode(parent, "", mode)


def _give_owner(folder: Folder, name: str, owner: os.stat_result) -> None:
    """Gives an entry the owner and group in `owner`, as far as this user may."""
    with contextlib.suppress(OSError):
        user = owner.st_uid if os.geteuid() == 0 else -1
        os.chown(name, user, owner.st_gid, dir_fd=folder.fd, follow_symlinks=False)


def _drop_landed(landed: list[_Step], upper: UpperLayer, source: Folder) -> None:
    settled = set()
    for step in landed:
        status = upper.entries.get(step.path)
        if same(status and FileState.of(status), step.ours) or same(upper.state(step.path), step.ours):
            settled.add(step.path)
        elif status and step.ours:
            # It was written again after an interrupted commit: that later work stays pending.
            upper.log.base[step.path] = step.ours
    replaced = {step.path for step in landed if step.path in settled and not is_directory(step.ours)}
    stale = {path for path in upper.log.whiteouts if not replaced.isdisjoint(ancestors(path))}
    upper.drop(settled | stale, source)


def _fsync_all(folder: Folder, paths: list[str]) -> None:
    if len(paths) > _FEW and sys.platform == "linux":
        with folder.open_folder("") as readable:
            libc.call("syncfs", readable.fd)
        return
    for path in paths:
        try:
            entry = Folder(folder.open(path))
        except OSError:
            continue  # a link, or a folder that this commit removed
        with entry:
            if not stat.S_ISFIFO(os.fstat(entry.fd).st_mode):
                os.fsync(entry.fd)
