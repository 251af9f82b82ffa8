"""Renames staged changes into the source, in an order that loses nothing if one of them fails.

Every step can be repeated, so a commit that was interrupted is finished by landing it again.
"""

import contextlib
import errno
import os
import stat
import sys
from enum import IntEnum

from agentboundary._io.acl import ACL
from agentboundary._io.folder import (
    MISSING,
    FileState,
    Folder,
    ancestors,
    copy_entry,
    is_directory,
    same,
    set_mode,
    writable_parent,
)
from agentboundary.sandbox.changes.compare import Change
from agentboundary.sandbox.changes.journal import Step
from agentboundary.sandbox.changes.staging import Stages

Failures = dict[str, str]
"""The cause for each path that could not land."""


class Phase(IntEnum):
    """A change that fails stops the later phases: what they destroy may be the file that it renames."""

    ADD = 0
    REPLACE = 1
    FILE_TO_FOLDER = 2
    FOLDER_TO_FILE = 3
    DELETE = 4
    FOLDER_MODE = 5


def in_order(steps: list[Step]) -> list[tuple[Phase, Step]]:
    """Sorts steps that come with each folder before its content."""
    swaps = {
        change.path: Phase.FILE_TO_FOLDER if is_directory(change.ours) else Phase.FOLDER_TO_FILE
        for change, _, _ in steps
        if change.theirs and change.ours and is_directory(change.theirs) != is_directory(change.ours)
    }
    phases: dict[Phase, list[Step]] = {phase: [] for phase in Phase}
    for step in steps:
        phases[_phase_of(step.change, swaps)].append(step)
    return [
        (phase, step)
        for phase, members in phases.items()
        for step in (reversed(members) if phase >= Phase.FOLDER_TO_FILE else members)
    ]


def _phase_of(change: Change, swaps: dict[str, Phase]) -> Phase:
    for path in (change.path, *ancestors(change.path)) if swaps else ():
        if path in swaps:
            return swaps[path]
    if change.ours is None:
        return Phase.DELETE
    if change.theirs is None:
        return Phase.ADD
    return Phase.FOLDER_MODE if change.is_directory else Phase.REPLACE


class Landing:
    def __init__(self, stages: Stages, source: Folder) -> None:
        self._stages, self._source = stages, source
        self.failures: Failures = {}
        self.overwritten: set[str] = set()
        """Paths that landed before an interruption, and that the host has changed since."""
        self._stopped_after = Phase.FOLDER_MODE

    def land(self, steps: list[tuple[Phase, Step]]) -> None:
        """Lands the steps durably, or notes why not."""
        for phase, step in steps:
            if phase > self._stopped_after:
                if not same(self._source.state(step.change.path), step.change.ours):
                    self.failures[step.change.path] = "it waits for the others"
                continue
            try:
                self._apply(step)
            except OSError as error:
                self.failures[step.change.path] = error.strerror or str(error)
                self._stopped_after = phase
        self._source.sync(list({step.change.path.rpartition("/")[0] for _, step in steps}))

    def lock_new_folders(self, steps: list[Step]) -> None:
        """Takes from new folders the owner's rights that were needed to fill them."""
        for change, name, _ in reversed(steps):
            is_locked = change.ours and is_directory(change.ours) and ~change.ours.mode & stat.S_IRWXU
            if name and is_locked and change.path not in self.failures:
                with contextlib.suppress(*MISSING):
                    self._set_folder_mode(change)

    def _apply(self, step: Step) -> None:
        change = step.change
        if change.ours is None:
            self._remove(change)
        elif not is_directory(change.ours):
            staged = self._staged(step)
            self._place_file(step, staged) if staged else self._check_placed(step)
        elif is_directory(change.theirs):
            self._set_folder_mode(change)
        else:
            self._make_folder(step)

    def _remove(self, change: Change) -> None:
        if current := self._source.state(change.path, digest=False):
            self._require_unchanged(change, current)
            with writable_parent(self._source, change.path) as (parent, name):
                parent.remove_folder(name) if is_directory(current) else parent.remove(name)

    def _make_folder(self, step: Step) -> None:
        if not is_directory(self._source.state(step.change.path, digest=False)):
            self._remove(step.change)
            with contextlib.suppress(*MISSING):
                self._stages[step.stage].remove_folder(step.name)
            with writable_parent(self._source, step.change.path) as (parent, name):
                os.mkdir(name, 0o700, dir_fd=parent.fd)
                _give_owner(parent, name, parent.stat(""))
        self._set_folder_mode(step.change, stat.S_IRWXU)

    def _set_folder_mode(self, change: Change, extra: int = 0) -> None:
        assert change.ours
        inherited = self._source.stat(change.path).st_mode & 0o7000
        set_mode(self._source, change.path, change.ours.mode | extra | inherited)

    def _staged(self, step: Step) -> os.stat_result | None:
        try:
            return self._stages[step.stage].stat(step.name)
        except MISSING:
            return None

    def _check_placed(self, step: Step) -> None:
        """Finds out what became of a file whose staged copy is gone."""
        change, current = step.change, self._source.state(step.change.path)
        if same(current, change.ours):
            return
        if same(current, change.theirs) or (step.stage and not self._source.state(step.stage, digest=False)):
            raise OSError(errno.ENOENT, "it was removed outside the sandbox during the commit")
        self.overwritten.add(change.path)

    def _place_file(self, step: Step, staged: os.stat_result) -> None:
        change, stage = step.change, self._stages[step.stage]
        with writable_parent(self._source, change.path) as (parent, name):
            if current := parent.state(name, digest=False):
                self._require_unchanged(change, current)
            owner = parent.stat(name if current else "")
            if is_directory(current):
                parent.remove_folder(name)
            try:
                _move_into_place(step, stage, staged, parent, owner)
            except OSError as error:
                if error.errno != errno.EXDEV:
                    raise
                _copy_into_place(step, stage, parent, owner)

    def _require_unchanged(self, change: Change, current: FileState) -> None:
        if not (same(current, change.theirs) or same(self._source.state(change.path), change.theirs)):
            raise OSError(errno.ESTALE, "it changed outside the sandbox during the commit")


def _move_into_place(
    step: Step, origin: Folder, staged: os.stat_result, parent: Folder, owner: os.stat_result
) -> None:
    assert step.change.ours
    if (staged.st_uid, staged.st_gid) != (owner.st_uid, owner.st_gid):
        _give_owner(origin, step.name, owner)
    name, mode = step.change.path.rpartition("/")[2], step.change.ours.mode
    if not stat.S_ISLNK(staged.st_mode) and staged.st_mode != mode:
        set_mode(origin, step.name, mode)
    if stat.S_ISREG(owner.st_mode) and stat.S_ISREG(staged.st_mode):
        _keep_attributes(parent, name, origin, step.name, mode)
    os.rename(step.name, name, src_dir_fd=origin.fd, dst_dir_fd=parent.fd)


def _keep_attributes(parent: Folder, name: str, origin: Folder, staged: str, mode: int) -> None:
    """Gives a staged file the ACL and the user's attributes of the file that it replaces.

    The group's bits of a file with an ACL are only a mask. Without the ACL, they would be the group's rights.
    """
    if sys.platform != "linux":
        return
    old, new = f"/proc/self/fd/{parent.fd}/{name}", f"/proc/self/fd/{origin.fd}/{staged}"
    kept = []
    with contextlib.suppress(OSError):  # not every filesystem has attributes
        kept = [key for key in os.listxattr(old, follow_symlinks=False) if key.startswith((ACL, "user."))]
    if not kept:
        return
    set_mode(origin, staged, 0o600)
    try:
        for key in sorted(kept, reverse=True):  # the ACL comes last, since it may forbid writing
            os.setxattr(new, key, os.getxattr(old, key, follow_symlinks=False), follow_symlinks=False)
    finally:
        set_mode(origin, staged, mode)


def _copy_into_place(step: Step, stage: Folder, parent: Folder, owner: os.stat_result) -> None:
    """Stages a file again beside its target. Project quotas need this, and so do journals of format 1."""
    if not stat.S_ISLNK(stage.stat(step.name).st_mode):
        set_mode(stage, step.name, 0o600)
    parent.remove(step.name)
    try:
        copy_entry(stage, step.name, parent, step.name)
        parent.sync([step.name])
        _move_into_place(step, parent, parent.stat(step.name), parent, owner)
    finally:
        parent.remove(step.name)
    stage.remove(step.name)


def _give_owner(folder: Folder, name: str, owner: os.stat_result) -> None:
    """Gives an entry the owner and group in `owner`, as far as this user may."""
    with contextlib.suppress(OSError):
        user = owner.st_uid if os.geteuid() == 0 else -1
        os.chown(name, user, owner.st_gid, dir_fd=folder.fd, follow_symlinks=False)
