"""Works out what a sandbox changed, and where the source has changed too."""

import contextlib
import re
import stat
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from agentboundary._io.folder import FileState, Folder, ancestors, is_directory, join, same
from agentboundary.policy.paths import path_arguments
from agentboundary.sandbox.changes.upper_layer import UpperLayer
from agentboundary.text import counted
from agentboundary.verifier.workspace import type_name

_QUICK_BYTES = 1 << 20
_GIT_STATE = re.compile(r"(?:^|/)\.git/(?:.+/)?(?:(?:HEAD|index|packed-refs)\Z|refs/|logs/|reftable/)")


@dataclass(frozen=True, slots=True)
class Change:
    """A pending change of one path, from `theirs` (the host's) to `ours`. `conflict` says what stops it.

    A change with a `dependency_folder` lands only if asked for. One that has `files` stands for that whole folder.
    """

    path: str
    kind: Literal["added", "modified", "deleted"]
    theirs: FileState | None = field(repr=False)
    ours: FileState | None = field(repr=False)
    conflict: str | None = None
    forceable: bool = field(default=True, repr=False)
    dependency_folder: str | None = field(default=None, repr=False)
    files: int | None = field(default=None, repr=False)
    is_in_new_folder: bool = field(default=False, repr=False, compare=False)  # the host lacks that folder

    @classmethod
    def between(cls, path: str, theirs: FileState | None, ours: FileState | None) -> Self:
        return cls(path, "added" if theirs is None else "modified" if ours else "deleted", theirs, ours)

    @property
    def is_directory(self) -> bool:
        return is_directory(self.ours or self.theirs)

    @property
    def before(self) -> str | None:
        return self.theirs.digest if self.theirs else None

    @property
    def after(self) -> str | None:
        return self.ours.digest if self.ours else None

    @property
    def before_type(self) -> str | None:
        return _type(self.theirs)

    @property
    def after_type(self) -> str | None:
        return _type(self.ours)

    @property
    def before_mode(self) -> str | None:
        return _mode(self.theirs)

    @property
    def after_mode(self) -> str | None:
        return _mode(self.ours)

    @property
    def detail(self) -> str:
        """Says what `kind` and the content do not show: a type, a changed mode, or an unusual one."""
        if self.files is not None:
            return (
                f"{'dependency' if self.dependency_folder else 'git'} folder, {counted(self.files, 'file')}"
            )
        if self.ours is None:
            return ""
        notes = []
        if self.theirs and self.before_type != self.after_type:
            notes.append(f"{self.before_type} -> {self.after_type}")
        elif self.after_type in ("link", "fifo"):
            notes.append(self.after_type)
        if self.before_type == self.after_type:
            if self.before_mode != self.after_mode:
                notes.append(f"mode {self.before_mode} -> {self.after_mode}")
        elif not _has_usual_mode(self.ours):
            notes.append(f"mode {self.after_mode}")
        return ", ".join(notes)

    def __str__(self) -> str:
        notes = [self.detail, self.conflict and f"conflict: {self.conflict}"]
        shown = "".join(f" ({note})" for note in notes if note)
        return f"{self.kind:<8} {self.path}{'/' * self.is_directory}{shown}"

    @property
    def capability(self) -> str:
        return "fs.write" if self.ours else "fs.delete"

    @property
    def arguments(self) -> dict[str, Any]:
        return {
            **path_arguments(self.path, self.is_directory),
            "before_sha256": self.before,
            "after_sha256": self.after,
            "type": self.after_type or "absent",
            "mode": self.after_mode,
        }


def _type(state: FileState | None) -> str | None:
    return type_name(state.mode) if state else None


def _mode(state: FileState | None) -> str | None:
    return f"{stat.S_IMODE(state.mode):03o}" if state else None


def _has_usual_mode(state: FileState) -> bool:
    """Whether a new entry gets this mode unasked. An executable file, or anything writable by all, never does."""
    widest = 0o775 if is_directory(state) else 0o664
    mode = stat.S_IMODE(state.mode)
    return stat.S_ISLNK(state.mode) or mode == widest & ~0o022 or mode == widest & ~_umask()


def _umask() -> int:
    """Reads the umask without setting it, which would disturb other threads."""
    with contextlib.suppress(OSError):
        if found := re.search(rb"Umask:\s*(\d+)", Path("/proc/self/status").read_bytes()):
            return int(found[1], 8)
    return 0o022


def compare(
    upper: UpperLayer,
    source: Folder,
    hashed: set[str] | None = None,
    is_unlisted: Callable[[str], object] = lambda _: False,
) -> list[Change]:
    """Returns every change, each folder before its content.

    With `hashed`, a large file outside those paths gets no digest if its size already shows that it changed.
    Nor does a file of any size that `is_unlisted` accepts.
    """
    changes: dict[str, Change] = {}
    parents: set[str] = set()
    for path in sorted(upper.paths(), reverse=True):
        ours = None
        if is_unlisted(path):
            ours = _by_size(path, upper, source, 0)
        elif hashed is not None and not within(path, hashed):
            ours = _by_size(path, upper, source, _QUICK_BYTES)
        ours = ours or upper.state(path)
        if change := _compare_path(path, ours, upper, source, holds_changes=path in parents):
            if is_directory(change.theirs) and not is_directory(change.ours):
                change = _check_emptied(change, source, changes)
            changes[path] = change
            if change.ours:
                parents.update(ancestors(path))
    return list(reversed(changes.values()))


def _by_size(path: str, upper: UpperLayer, source: Folder, small: int) -> FileState | None:
    """Returns a large file's state without a digest, if neither its base nor the host's file has that size."""
    status = upper.entries.get(path)
    if status is None or status.st_size <= small or not stat.S_ISREG(status.st_mode):
        return None
    others = upper.log.base.get(path), source.state(path, digest=False)
    return None if any(other and other.size == status.st_size for other in others) else FileState.of(status)


def _compare_path(
    path: str, ours: FileState | None, upper: UpperLayer, source: Folder, *, holds_changes: bool
) -> Change | None:
    base = upper.log.base.get(path)
    untouched = same(base, ours) and upper.is_untouched(path)
    if untouched and not holds_changes:
        return None
    theirs = source.state(path)
    if same(ours, theirs):
        return None
    if is_directory(ours) and is_directory(theirs) and (untouched or not is_directory(base)):
        return None
    change = Change.between(path, theirs, ours)
    return change if untouched and theirs is None else with_conflict(change, base, theirs)


def with_conflict(change: Change, base: FileState | None, now: FileState | None) -> Change:
    """Adds a conflict to a change that started from `base`, if the host's file is no longer that."""
    if same(base, now):
        return change
    # The rules were asked about the path as the sandbox saw it, and may differ for a folder and a file.
    if now and is_directory(now) != is_directory(base or change.ours):
        found = "a folder" if is_directory(now) else "no folder"
        return replace(change, conflict=f"it is now {found} outside the sandbox", forceable=False)
    if _GIT_STATE.search(change.path):  # replacing it could drop a commit or a staged change
        return replace(change, conflict="git also changed it outside the sandbox", forceable=False)
    what = "moved or deleted" if now is None else "also changed" if base else "also created"
    return replace(change, conflict=f"it was {what} outside the sandbox")


def _check_emptied(change: Change, source: Folder, changes: dict[str, Change]) -> Change:
    """Marks a folder's removal as a conflict unless all in it is removed too. The rest may be hidden."""
    inside = (changes.get(join(change.path, name)) for name in source.names(change.path))
    if all(entry and entry.forceable for entry in inside):
        return change
    conflict = "outside the sandbox it holds files that are hidden or were added since"
    return replace(change, conflict=conflict, forceable=False)


def within(path: str, chosen: set[str]) -> bool:
    return "" in chosen or path in chosen or not chosen.isdisjoint(ancestors(path))


def worth_listing(changes: list[Change]) -> list[Change]:
    """Leaves out the folders that other changes imply.

    Those are new folders with the usual mode that hold a change, and the folders above deleted files inside
    a folder that is itself deleted or replaced.
    """
    parents = {change.path.rpartition("/")[0] for change in changes}
    gone = {c.path for c in changes if is_directory(c.theirs) and not is_directory(c.ours)}

    def is_implied(change: Change) -> bool:
        if change.kind == "modified" or change.conflict or change.path not in parents:
            return False
        return not change.detail if change.ours else change.path.rpartition("/")[0] in gone

    return [change for change in changes if not is_implied(change)]
