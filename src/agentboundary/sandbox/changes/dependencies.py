"""Sets apart the changes in dependency and cache folders, which are shown in brief and land only if asked for."""

import stat
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from agentboundary._io.folder import FileState, Folder, ancestors, is_directory, join
from agentboundary.sandbox.changes.compare import Change, within
from agentboundary.sandbox.changes.upper_layer import UpperLayer

if TYPE_CHECKING:
    from agentboundary.sandbox.changes.ignoring import IgnoreFiles
    from agentboundary.sandbox.git.record import GitRecord
    from agentboundary.sandbox.git.runner import Git

# Tools make these again unasked, so they alone are no reason to keep a sandbox.
_CACHES = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
_NAMES = _CACHES | {
    *("node_modules", "bower_components", ".pnpm-store", ".next", ".nuxt", ".svelte-kit", ".turbo"),
    *(".parcel-cache", ".venv", "venv", ".tox", ".nox", ".eggs", "__pypackages__", ".hypothesis"),
    *("target", "vendor", ".gradle", ".dart_tool", ".zig-cache", ".cache"),
}
_MARKERS = ("pyvenv.cfg", "CACHEDIR.TAG")  # they show what a folder is, whatever its name
_FOLDER = FileState(stat.S_IFDIR | 0o755, 0, 0, 0)


def is_dependency_name(name: str) -> bool:
    return name in _NAMES or name.endswith(".egg-info")


class DependencyFolders:
    """Finds the folders that git ignores and that are known, by a name or a marker, to hold what tools make."""

    def __init__(self, state: Path, root: Path, upper: UpperLayer, source: Folder) -> None:
        self._state, self._root, self._upper, self._source = state, root, upper, source
        self._outermost: dict[str, str | None] = {"": None}

    def holding(self, path: str, is_folder: bool = False) -> str | None:
        """Returns the outermost such folder at or above a path."""
        folder = path if is_folder else path.rpartition("/")[0]
        if folder not in self._outermost:
            for step in reversed([folder, *ancestors(folder)]):
                if step not in self._outermost:
                    above = self._outermost[step.rpartition("/")[0]]
                    self._outermost[step] = above or (step if self._is_one(step) else None)
        return self._outermost[folder]

    def mark(self, changes: list[Change]) -> list[Change]:
        """Gives `dependency_folder` to the changes in such folders.

        A file that git tracks is source wherever it lies, and a folder that is deleted takes its caches along.
        """
        tops = {change.path: self.holding(change.path, change.is_directory) for change in changes}
        gone = {
            change.path
            for change in changes
            if is_directory(change.theirs) and not is_directory(change.ours) and not tops[change.path]
        }
        held = {top for top in set(tops.values()) if top and not within(top, gone)}
        # A package's folder stays on the host while it holds a hidden file, and so do the folders above.
        staying = {c.path for c in changes if tops[c.path] and c.is_directory and not (c.ours or c.forceable)}
        staying = staying.union(*map(ancestors, staying))
        changes = [change for change in changes if change.ours or change.path not in staying]
        if not held:
            return changes
        tracked = self._tracked(held, changes)
        # A new folder that holds a tracked file has to land with it.
        tracked |= {above for c in changes if c.ours and c.path in tracked for above in ancestors(c.path)}
        new = {change.path for change in changes if change.kind == "added" and change.path in held}
        return [
            replace(change, dependency_folder=tops[change.path], is_in_new_folder=tops[change.path] in new)
            if tops[change.path] in held and change.path not in tracked
            else change
            for change in changes
        ]

    def _is_one(self, folder: str) -> bool:
        name = folder.rpartition("/")[2]
        # Many projects leave these to the tool: older Pythons put no .gitignore in a venv, and `*.pyc` is common.
        if name in (".venv", "venv") and self._has_marker(folder):
            return True
        if name == "__pycache__" and self._ignore_files.ignores(join(folder, "module.pyc")):
            return True
        return (is_dependency_name(name) or self._has_marker(folder)) and self._ignore_files.ignores(folder)

    def _has_marker(self, folder: str) -> bool:
        with suppress(OSError):
            paths = (join(folder, name) for name in _MARKERS)
            return any(p in self._upper.entries or self._source.state(p, digest=False) for p in paths)
        return False

    @cached_property
    def _ignore_files(self) -> "IgnoreFiles":
        from agentboundary.sandbox.changes.ignoring import IgnoreFiles  # most reviews need none of this

        return IgnoreFiles([self._upper.files, self._source], [record for record, _ in self._repositories])

    @cached_property
    def _repositories(self) -> "list[tuple[GitRecord, Git]]":
        """The sandbox's own git folders, or else the project's."""
        from agentboundary.sandbox.git.record import GitFolder, GitRecord
        from agentboundary.sandbox.git.runner import Git

        if own := GitFolder.all(self._state):
            return [(folder.record, folder.git()) for folder in own]
        if not is_directory(self._source.state(".git", digest=False)):
            return []
        folder = self._root / ".git"
        return [(GitRecord("", "", str(self._root), str(folder), str(folder)), Git(folder))]

    def _tracked(self, folders: set[str], changes: list[Change]) -> set[str]:
        from agentboundary.sandbox.git.runner import GitError

        tracked: set[str] = set()
        for record, git in self._repositories:
            start = join(record.path, "")
            inside = [join(record.prefix, f.removeprefix(start)) for f in folders if f.startswith(start)]
            if not inside:
                continue
            try:
                in_root = replace(git, environment={"GIT_WORK_TREE": "/"})
                listed = in_root.text("ls-files", "-z", "--", *inside if len(inside) < 200 else ())
            except GitError:  # then any file that the host has may be tracked
                return {change.path for change in changes if change.theirs and not change.is_directory}
            tracked.update(filter(None, map(record.in_workspace, listed.split("\0"))))
        return tracked


def in_brief(changes: list[Change], opened: set[str] | None = None) -> list[Change]:
    """Puts one entry for each dependency folder after the other changes. A path in `opened` is listed in full."""
    opened = {path for path in opened or () if path}
    listed, tops, counts, conflicts = [], {}, Counter[str](), Counter[str]()
    full: dict[str, bool] = {}
    for change in changes:
        if (folder := change.dependency_folder) and folder not in full:
            full[folder] = any(within(path, {folder}) for path in opened)
        if not folder or full[folder]:
            listed.append(change)
            continue
        counts[folder] += not change.is_directory
        conflicts[folder] += bool(change.conflict)
        if change.path == folder:
            tops[folder] = change
        elif folder not in tops:  # its own change is missing if it is implied, or git tracks a file in it
            tops[folder] = Change.between(folder, None if change.is_in_new_folder else _FOLDER, _FOLDER)
    for folder, count in sorted(counts.items()):
        conflict = "some of it differs outside the sandbox" if conflicts[folder] else None
        listed.append(replace(tops[folder], dependency_folder=folder, files=count, conflict=conflict))
    return listed


def is_cache(change: Change) -> bool:
    return (change.dependency_folder or "").rpartition("/")[2] in _CACHES
