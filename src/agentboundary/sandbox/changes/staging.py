"""Puts all that a commit will land on the disk where it will land, before anything there is changed.

A stage is a folder from which a rename reaches the target: the sandbox's own `staged` folder where that is on the
same mount, and otherwise a hidden folder in the source, which lasts as long as the commit.
"""

import contextlib
import errno
import json
import os
import stat
import sys
from collections import Counter
from typing import Self

from agentboundary._io.folder import (
    MISSING,
    Folder,
    copy_entry,
    is_directory,
    join,
    remove_tree,
    writable_parent,
)
from agentboundary.sandbox.changes.compare import Change
from agentboundary.sandbox.changes.journal import STAGED, CommitJournal, Step, intact, remove_journal
from agentboundary.sandbox.changes.upper_layer import UpperLayer
from agentboundary.sandbox.guards.decision import STAGE_PREFIX

_STAGES, _RESERVE = "stages.json", "reserve"
_BLOCK = 4096


class Stages(contextlib.ExitStack):
    """The stages of one commit, each opened when it is first needed."""

    def __init__(self, home: Folder, source: Folder) -> None:
        super().__init__()
        self._home, self._source = home, source
        self.own = self.enter_context(home.open_folder(STAGED))
        self._opened: dict[str | None, Folder] = {None: self.own}

    @classmethod
    def create(cls, home: Folder, source: Folder) -> Self:
        os.mkdir(STAGED, 0o700, dir_fd=home.fd)
        os.fsync(home.fd)
        return cls(home, source)

    def __getitem__(self, stage: str | None) -> Folder:
        if stage not in self._opened:
            self._opened[stage] = self.enter_context(self._source.open_folder(stage or ""))
        return self._opened[stage]

    def fill(self, changes: list[Change], upper: UpperLayer, is_mounted: bool) -> CommitJournal:
        """Stages the changes durably, and reserves the room that landing them takes."""
        commit_id = os.urandom(8).hex()
        new_folders = {c.path for c in changes if is_directory(c.ours) and not is_directory(c.theirs)}
        stage_of: dict[str, str | None] = {}
        room = Counter[str | None]({None: _room_to_rewrite(upper)})
        steps = []
        for number, change in enumerate(changes):
            if change.ours is None or (is_directory(change.ours) and is_directory(change.theirs)):
                steps.append(Step(change, "", None))
                continue
            parent, _, name = change.path.rpartition("/")
            if parent not in stage_of:
                stage_of[parent] = self._stage_for(parent, commit_id)
                room[stage_of[parent]] += _BLOCK * (change.theirs is None)
            if change.path in new_folders:
                stage_of[change.path] = stage_of[parent]
            if change.theirs is None:  # a folder grows with each new name, and its blocks are half full
                room[stage_of[parent]] += 2 * len(os.fsencode(name)) + 32
            steps.append(Step(change, f"{STAGE_PREFIX}{commit_id}-{number}", stage_of[parent]))
        self._copy([step for step in steps if step.name], upper, is_mounted)
        for stage, size in (+room).items():
            with open(self[stage].create(_RESERVE, 0o600), "wb") as reserve:
                reserve.write(os.urandom(size))  # zeros would take no room on a disk that compresses
        for stage, folder in self._opened.items():
            folder.sync(["", *(step.name for step in steps if step.name and step.stage == stage)])
        return CommitJournal(commit_id, steps)

    def release_reserves(self) -> None:
        for stage in (None, *self._in_source()):
            with contextlib.suppress(*MISSING):
                self[stage].remove(_RESERVE)

    def remove(self) -> None:
        """Ends the commit: removes its journal, and every stage with what is left in it."""
        remove_journal(self.own)
        for stage in self._in_source():
            with contextlib.suppress(*MISSING), writable_parent(self._source, stage) as (parent, name):
                remove_tree(self[stage])
                parent.remove_folder(name)
        remove_tree(self.own)
        self._home.remove_folder(STAGED)

    def _in_source(self) -> list[str]:
        with contextlib.suppress(FileNotFoundError), intact(_STAGES):
            stages = json.loads(self.own.content(_STAGES))
            return [stage for stage in stages if stage.rpartition("/")[2].startswith(STAGE_PREFIX)]
        return []

    def _stage_for(self, folder: str, commit_id: str) -> str | None:
        """Returns a stage on the mount of that folder of the source, and makes one if there is none."""
        with self._source.enter(folder) as target:
            for stage, opened in self._opened.items():
                if _can_rename(opened, target, STAGE_PREFIX + commit_id):
                    return stage
        stage = join(folder, STAGE_PREFIX + commit_id)
        # It is noted first, so that it is found after a crash.
        self.own.replace(_STAGES, json.dumps([*self._in_source(), stage]).encode())
        with writable_parent(self._source, stage) as (parent, name):
            os.mkdir(name, 0o700, dir_fd=parent.fd)
        self._source.sync([folder])
        self._opened[stage] = self.enter_context(self._source.open_folder(stage))
        return stage

    def _copy(self, steps: list[Step], upper: UpperLayer, is_mounted: bool) -> None:
        """Links the layer's own files, or stages copies if a command may still hold those open."""
        linked: dict[tuple[str | None, int], str] = {}
        for change, name, stage in steps:
            folder, status = self[stage], upper.entries[change.path]
            if is_directory(change.ours):
                os.mkdir(name, 0o700, dir_fd=folder.fd)  # it holds the room for the real one
            elif status.st_nlink > 1 and (first := linked.setdefault((stage, status.st_ino), name)) != name:
                _link_or_copy(folder, first, name)
            elif is_mounted or stage is not None or not _link_own(upper, change.path, folder, name):
                copy_entry(upper.files, change.path, folder, name)


def _link_own(upper: UpperLayer, path: str, stage: Folder, name: str) -> bool:
    """Links a file of the layer, unless it has what a copy would leave behind.

    That is another name, through which it could be changed later, a set-id bit, or an attribute such as an ACL.
    """
    status = upper.entries[path]
    if status.st_nlink > 1 or status.st_mode & (stat.S_ISUID | stat.S_ISGID) or sys.platform != "linux":
        return False
    with contextlib.suppress(OSError):
        folder, last = upper.parent_of(path)
        if set(os.listxattr(f"/proc/self/fd/{folder.fd}/{last}", follow_symlinks=False)) <= {
            "security.selinux"
        }:
            os.link(last, name, src_dir_fd=folder.fd, dst_dir_fd=stage.fd, follow_symlinks=False)
            return True
    return False


def _link_or_copy(folder: Folder, first: str, name: str) -> None:
    try:
        os.link(first, name, src_dir_fd=folder.fd, dst_dir_fd=folder.fd, follow_symlinks=False)
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.EMLINK, errno.ENOTSUP):  # as on FAT, which has no links
            raise
        copy_entry(folder, first, folder, name)


def _can_rename(origin: Folder, target: Folder, unused_name: str) -> bool:
    """Whether two folders are on one mount. A bind mount shares its device, but refuses a rename all the same."""
    try:
        os.rename(unused_name, unused_name, src_dir_fd=origin.fd, dst_dir_fd=target.fd)
    except OSError as error:
        if error.errno == errno.EXDEV:
            return False
    return os.fstat(origin.fd).st_dev == os.fstat(target.fd).st_dev


def _room_to_rewrite(upper: UpperLayer) -> int:
    """Estimates the size of the layer's log, which is written anew once the changes have landed."""
    return _BLOCK + sum(len(path) + 160 for path in upper.log.base)
