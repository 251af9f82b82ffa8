"""Lays a pending sandbox out for a reviewer, and refuses to land or discard it once it differs from that."""

import codecs
import contextlib
import hashlib
import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from agentboundary._io.folder import Folder
from agentboundary.sandbox.changes.compare import Change
from agentboundary.sandbox.changes.git_files import obeyed_by_git
from agentboundary.sandbox.changes.git_work import GitWork
from agentboundary.sandbox.changes.pending import Pending, PendingInUseError
from agentboundary.sandbox.changes.refs import RefChange
from agentboundary.sandbox.changes.unified import unified_diff
from agentboundary.sandbox.changes.upper_layer import UpperLayer
from agentboundary.sandbox.errors import SandboxError
from agentboundary.sandbox.guards.agent_settings import OBEYED_BY_AGENTS
from agentboundary.sandbox.guards.decision import GIT_CONTROL, REASONS

_ALL = {""}
_CHANGED = "Nothing was done, because the changes are no longer those that were shown."
_FILE_START = re.compile(rb"(?:\A|(?<=\n))diff --git ")


class ChangedSinceShownError(SandboxError):
    """The sandbox, or a file of the project that it changes, is not as the reviewer saw it."""


class CommitDiff(NamedTuple):
    id: str
    author: str
    message: str
    merged_from: str | None
    """For a merge, the parent that it is compared with."""
    patches: dict[str, bytes]
    """That of each path."""


class Overview:
    """All that is pending. It is valid inside `ShownSandbox.overview`."""

    def __init__(
        self,
        listed: list[Change],
        unlisted_conflicts: dict[str, Change],
        guarded: dict[str, str],
        fingerprint: str | None,
        git: GitWork,
        patch: Callable[[Change], bytes],
    ) -> None:
        self.refs = [change for change in listed if isinstance(change, RefChange)]
        self.files = [change for change in listed if not isinstance(change, RefChange)]
        self.unlisted_conflicts = unlisted_conflicts
        """The files that land with commits, and that have changed in the project too."""
        self.guarded = guarded
        """Why each of these paths cannot land."""
        self.fingerprint = fingerprint
        """None while a command may still write."""
        self.patch, self._git = patch, git

    def tag_message(self, ref: RefChange) -> str:
        return repository.tag_message(ref) if (repository := self._git.repository_of(ref)) else ""

    def commits(self, ref: RefChange) -> Iterator[CommitDiff]:
        """Those of a repository that was made inside have no patches, since its files are listed."""
        if not (repository := self._git.repository_of(ref)):
            yield from (CommitDiff(one.id, one.author, one.subject, None, {}) for one in ref.commits)
            return
        for commit, parent, patch in repository.commit_patches(ref):
            files: dict[str, bytes] = {}
            for part in _FILE_START.split(patch)[1:]:  # a file that becomes a link has two
                path = _path_in(part)
                files[path] = files.get(path, b"") + b"diff --git " + part
            merged_from = parent if len(commit.parents) > 1 else None
            yield CommitDiff(commit.id, commit.author, commit.message.rstrip("\n"), merged_from, files)


class ShownSandbox(Pending):
    """Whatever changes it first checks, under its lock, that it still has the fingerprint `shown`."""

    def __init__(self, directory: Path, shown: str | None = None) -> None:
        super().__init__(directory)
        self._shown = shown
        self._overwritable: set[tuple[str, str | None]] = set()

    @contextlib.contextmanager
    def overview(self) -> Iterator[Overview]:
        try:
            home, is_still = Folder(self.lock(0.1)), True
        except PendingInUseError:
            home, is_still = Folder.at(self.directory), False
        with home, self._overview(home, is_still) as overview:
            yield overview

    @contextlib.contextmanager
    def _hold(self, *, writing: bool) -> Iterator[Folder]:
        with super()._hold(writing=writing) as home:
            if writing:
                with self._overview(home, True) as now:
                    if now.fingerprint != self._shown:
                        raise ChangedSinceShownError(_CHANGED)
                    self._overwritable = _host_states([*now.files, *now.unlisted_conflicts.values()])
            yield home

    def _refuse_unsafe(self, changes: list[Change], upper: UpperLayer, source: Folder, force: bool) -> None:
        # The lock holds the sandbox still, but not the project, which has been read again since the check.
        if not _host_states(changes) <= self._overwritable:
            raise ChangedSinceShownError(_CHANGED)
        super()._refuse_unsafe(changes, upper, source, force)

    @contextlib.contextmanager
    def _overview(self, home: Folder, is_still: bool) -> Iterator[Overview]:
        with self._work(home, "Cannot compare the changes") as (upper, source, git):
            pending = self._compare(upper, source, _ALL, _ALL, False)
            listed = [*git.refs, *self._listed(pending, git, _ALL, False)]
            # The files that belong to commits are not listed, and land too.
            landing = [change for change in git.as_source(pending) if not change.dependency_folder]
            guarded = dict.fromkeys(self._obeyed_by_agents(landing), f"{OBEYED_BY_AGENTS} it")
            if self.guard_git:
                guarded |= dict.fromkeys(
                    obeyed_by_git(landing, self.source, upper, source), REASONS[GIT_CONTROL]
                )
            fingerprint = _fingerprint([*listed, *landing]) if is_still else None
            paths = {change.path for change in listed}
            conflicts = {c.path: c for c in landing if c.conflict and c.path not in paths}
            yield Overview(listed, conflicts, guarded, fingerprint, git, partial(_patch, git, upper, source))


def _patch(git: GitWork, upper: UpperLayer, source: Folder, change: Change) -> bytes:
    with git.from_head(change, source) as (shown, old):
        return b"".join(unified_diff(shown, old, upper.files))


def _host_states(changes: list[Change]) -> set[tuple[str, str | None]]:
    """What the project has at each path that is in conflict."""
    return {(change.path, change.before) for change in changes if change.conflict}


def _fingerprint(changes: list[Change]) -> str:
    digest = hashlib.sha256()
    for c in changes:
        states = c.before, c.before_type, c.before_mode, c.after, c.after_type, c.after_mode
        digest.update(ascii((c.path, c.kind, c.conflict, c.files, *states)).encode())
    return digest.hexdigest()


def _path_in(patch: bytes) -> str:
    """Reads `a/PATH b/PATH`, in which git quotes both names or neither."""
    names = patch.partition(b"\n")[0]
    name = names[: len(names) // 2]
    return os.fsdecode((codecs.escape_decode(name[1:-1])[0] if name.startswith(b'"') else name)[2:])
