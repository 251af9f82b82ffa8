"""Works out what a sandbox changed, and where the source has changed too."""

import stat
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from agentboundary._io.folder import FileState, Folder, ancestors, is_directory, join, same
from agentboundary.policy.paths import path_arguments
from agentboundary.sandbox.changes.upper_layer import UpperLayer

_TYPES = {stat.S_IFREG: "file", stat.S_IFLNK: "link", stat.S_IFDIR: "directory", stat.S_IFIFO: "fifo"}


@dataclass(frozen=True)
class Change:
    """A pending change of one path, from `theirs` (the host's) to `ours`. `conflict` says what stops it."""

    path: str
    kind: Literal["added", "modified", "deleted"]
    theirs: FileState | None = field(repr=False)
    ours: FileState | None = field(repr=False)
    conflict: str | None = None
    forceable: bool = field(default=True, repr=False)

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
    def capability(self) -> str:
        return "fs.write" if self.ours else "fs.delete"

    @property
    def arguments(self) -> dict[str, Any]:
        return {
            **path_arguments(self.path, self.is_directory),
            "before_sha256": self.before,
            "after_sha256": self.after,
            "type": _TYPES[stat.S_IFMT(self.ours.mode)] if self.ours else "absent",
            "mode": f"{stat.S_IMODE(self.ours.mode):03o}" if self.ours else None,
        }


def compare(upper: UpperLayer, source: Folder) -> list[Change]:
    """Returns every change, each folder before its content."""
    changes: dict[str, Change] = {}
    parents: set[str] = set()
    for path in sorted(upper.paths(), reverse=True):
        if change := _compare_path(path, upper, source, holds_changes=path in parents):
            if is_directory(change.theirs) and not is_directory(change.ours):
                change = _check_emptied(change, source, changes)
            changes[path] = change
            if change.ours:
                parents.update(ancestors(path))
    return list(reversed(changes.values()))


def _compare_path(path: str, upper: UpperLayer, source: Folder, *, holds_changes: bool) -> Change | None:
    ours, base = upper.state(path), upper.log.base.get(path)
    untouched = upper.is_untouched(path)
    if untouched and not holds_changes:
        return None
    theirs = source.state(path)
    if same(ours, theirs):
        return None
    if is_directory(ours) and is_directory(theirs) and (untouched or not is_directory(base)):
        return None
    change = Change(path, "added" if theirs is None else "modified" if ours else "deleted", theirs, ours)
    return change if untouched and theirs is None else with_conflict(change, base, theirs)


def with_conflict(change: Change, base: FileState | None, now: FileState | None) -> Change:
    """Adds a conflict to a change that started from `base`, if the host's file is no longer that."""
    if same(base, now):
        return change
    # The rules were asked about the path as the sandbox saw it, and may differ for a folder and a file.
    if now and is_directory(now) != is_directory(base or change.ours):
        found = "a folder" if is_directory(now) else "no folder"
        return replace(change, conflict=f"it is now {found} outside the sandbox", forceable=False)
    what = "deleted" if now is None else "also changed" if base else "also created"
    return replace(change, conflict=f"it was {what} outside the sandbox")


def _check_emptied(change: Change, source: Folder, changes: dict[str, Change]) -> Change:
    """Marks a folder's removal as a conflict unless all in it is removed too. The rest may be hidden."""
    inside = (changes.get(join(change.path, name)) for name in source.names(change.path))
    if all(entry and entry.forceable for entry in inside):
        return change
    return replace(change, conflict="files were added to it outside the sandbox", forceable=False)


def within(path: str, chosen: set[str]) -> bool:
    return "" in chosen or path in chosen or not chosen.isdisjoint(ancestors(path))


def worth_listing(changes: list[Change]) -> list[Change]:
    """Leaves out the folders whose creation or removal is implied by changes in them."""
    parents = {above for change in changes for above in ancestors(change.path)}
    return [c for c in changes if c.kind == "modified" or c.conflict or c.path not in parents]
