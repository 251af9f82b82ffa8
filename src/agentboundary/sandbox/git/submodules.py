"""Finds the submodules that a sandbox has cloned itself, whose git folders lie inside other git folders."""

import os
import re
from collections.abc import Iterable, Set
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agentboundary._io.folder import MISSING, Folder, join, remove_tree
from agentboundary.sandbox.git.discovery import read_text
from agentboundary.sandbox.git.record import GitFolder
from agentboundary.sandbox.git.runner import Git, GitError

MAX_SUBMODULES = 1000
_WORK_TREE = re.compile(r'^[^\S\n]*worktree = "?(.*?)"?$', re.M)


class NewSubmodule(NamedTuple):
    root: Path  # a git folder of the sandbox's own, or the upper layer
    place: str  # of its git folder in `root`
    path: str | None  # of its work tree in the workspace, if it still has one there

    def git(self) -> Git:
        return Git(self.root, environment={"GIT_DIR": f"{self.root}/{self.place}", "GIT_WORK_TREE": "/"})

    def remove(self) -> None:
        remove_inside(self.root, self.place)


def in_own_folder(own: GitFolder, upper: Folder) -> list[NewSubmodule]:
    """Returns those of one of the host's repositories, each before the one that holds it."""
    files: set[str] = set()
    for top in ("modules", "worktrees"):
        with suppress(*MISSING), Folder.at(own.folder) as folder:
            files.update(path for path, _ in folder.walk(top))
    found = []
    for place in _git_folders(files):
        inside = _work_tree(own.folder, place, f".git/{place}") if place.startswith("modules/") else None
        found.append(_confirmed(own.folder, place, inside and own.record.in_workspace(inside), upper))
    return found


def in_new_repositories(
    root: Path, paths: Iterable[str], upper: Folder, source: Folder
) -> list[NewSubmodule]:
    """Returns those whose git folders are among the `paths` of the upper layer, as after `git clone --recursive`."""
    places = _git_folders({path for path in paths if "/.git/modules/" in f"/{path}"})
    new = (place for place in places if not source.state(place, digest=False))
    found = (_confirmed(root, place, _work_tree(root, place, place), upper) for place in new)
    return [one for one in found if one.path]


def remove_inside(root: Path, place: str) -> None:
    """Deletes a folder, if it is there."""
    with suppress(*MISSING), Folder.at(root) as folder:
        with folder.open_folder(place) as inner:
            remove_tree(inner)
        folder.remove_folder(place)


def _git_folders(files: Set[str]) -> list[str]:
    places = [p.removesuffix("/HEAD") for p in files if p.endswith("/HEAD") and f"{p[:-4]}objects" in files]
    if len(places) > MAX_SUBMODULES:
        raise GitError(f"it has more than {MAX_SUBMODULES:,} submodules")
    return sorted(places, reverse=True)


def _work_tree(root: Path, place: str, seen_at: str) -> str | None:
    """Returns the folder that a git folder's settings name, starting from the path at which commands see it."""
    named = _WORK_TREE.search(read_text(root, f"{place}/config"))
    path = os.path.normpath(os.path.join(seen_at, named[1])) if named else ""
    return None if {"", ".", "..", ".git"} & set(path.lower().split("/")) else path


def _confirmed(root: Path, place: str, path: str | None, upper: Folder) -> NewSubmodule:
    """Keeps the work tree only if its .git file leads back."""
    with suppress(OSError):
        link = os.fsdecode(upper.content(join(path, ".git"), 4096)) if path else ""
        if link.endswith(f"/{place.rpartition('.git/modules/')[2]}\n"):
            return NewSubmodule(root, place, path)
    return NewSubmodule(root, place, None)
