"""Works out what a sandbox changed, and where the source has changed too."""

import stat
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from agentboundary._io.folder import FileState, Folder, ancestors, is_directory, join, same
from agentboundary.policy.paths import path_arguments
from agentboundary.sandbox.changes.layer import Layer

_TYPES = {stat.S_IFREG: "file", stat.S_IFLNK: "link", stat.S_IFDIR: "directory", stat.S_IFIFO: "fifo"}


@dataclass(frozen=True)
class Change:
    """One path that a commit would alter. `conflict` says why it cannot simply be committed."""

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


def compare(layer: Layer, source: Folder) -> list[Change]:
    """Every change, each folder before its content."""
    changes: dict[str, Change] = {}
    holders: set[str] = set()
    for path in sorted(layer.paths(), reverse=True):
        if change := _compare_path(path, layer, source, holds_changes=path in holders):
            if is_directory(change.theirs) and not is_directory(change.ours):
                change = _check_emptied(change, source, changes)
            changes[path] = change
            if change.ours:
                holders.update(ancestors(path))
    return list(reversed(changes.values()))


def _compare_path(path: str, layer: Layer, source: Folder, *, holds_changes: bool) -> Change | None:
    ours, base = layer.state(path), layer.marks.base.get(path)
    untouched = same(base, ours)
    if untouched and not holds_changes:
        return None
    theirs = source.state(path)
    if same(ours, theirs):
        return None
    if is_directory(ours) and is_directory(theirs) and (untouched or not is_directory(base)):
        return None
    if theirs is None:
        deleted_outside = base is not None and not untouched
        return Change(
            path, "added", None, ours, "it was deleted outside the sandbox" if deleted_outside else None
        )
    change = Change(path, "modified" if ours else "deleted", theirs, ours)
    if same(base, theirs):
        return change
    # The rules were asked about the path as the sandbox saw it, and may differ for a folder and a file.
    if is_directory(theirs) != is_directory(base or ours):
        found = "a folder" if is_directory(theirs) else "no folder"
        return replace(change, conflict=f"it is now {found} outside the sandbox", forceable=False)
    return replace(change, conflict=f"it was also {'changed' if base else 'created'} outside the sandbox")


def _check_emptied(change: Change, source: Folder, changes: dict[str, Change]) -> Change:
    """A folder goes only if all that it holds goes: the rest was never seen, and may be hidden."""
    inside = (changes.get(join(change.path, name)) for name in source.names(change.path))
    if all(entry and entry.forceable for entry in inside):
        return change
    return replace(change, conflict="files were added to it outside the sandbox", forceable=False)


def within(path: str, chosen: set[str]) -> bool:
    return "" in chosen or path in chosen or not chosen.isdisjoint(ancestors(path))


def worth_listing(changes: Iterable[Change]) -> list[Change]:
    """Leaves out folders whose coming or going follows from that of the files in them."""
    changes = list(changes)
    holders = {above for change in changes for above in ancestors(change.path)}
    return [c for c in changes if c.kind == "modified" or c.conflict or c.path not in holders]
