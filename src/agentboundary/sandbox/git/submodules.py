"""Finds the submodules that a sandbox has cloned itself, whose git folders lie inside its own."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from agentboundary._io.folder import MISSING, Folder, join, remove_tree
from agentboundary.sandbox.git.discovery import read_text
from agentboundary.sandbox.git.record import GitFolder
from agentboundary.sandbox.git.runner import Git, GitError

MAX_SUBMODULES = 1000
_WORK_TREE = re.compile(r'^\s*worktree = "?(.*?)"?$', re.M)


class NewSubmodule(NamedTuple):
    own: GitFolder
    place: str  # of its git folder in `own`
    path: str | None  # of its work tree in the workspace, if it still has one there

    def git(self) -> Git:
        place = {"GIT_DIR": f"{self.own.folder}/{self.place}", "GIT_WORK_TREE": "/"}
        return replace(self.own.git(), environment=place)

    def remove(self) -> None:
        remove_inside(self.own, self.place)


def new_submodules(own: GitFolder, upper: Folder) -> list[NewSubmodule]:
    """Returns them, each before the one that holds it."""
    files: set[str] = set()
    for top in ("modules", "worktrees"):
        with suppress(*MISSING), Folder.at(own.folder) as folder:
            files.update(path for path, _ in folder.walk(top))
    places = [p.removesuffix("/HEAD") for p in files if p.endswith("/HEAD") and f"{p[:-4]}objects" in files]
    if len(places) > MAX_SUBMODULES:
        raise GitError(f"it has more than {MAX_SUBMODULES:,} submodules")
    return [NewSubmodule(own, place, _work_tree(own, place, upper)) for place in sorted(places, reverse=True)]


def remove_inside(own: GitFolder, place: str) -> None:
    """Deletes a folder of a git folder, if it is there."""
    with suppress(*MISSING), Folder.at(own.folder) as folder:
        with folder.open_folder(place) as inner:
            remove_tree(inner)
        folder.remove_folder(place)


def _work_tree(own: GitFolder, place: str, upper: Folder) -> str | None:
    named = _WORK_TREE.search(read_text(own.folder, f"{place}/config"))
    if named and place.startswith("modules/"):
        inside = os.path.normpath(os.path.join(".git", place, named[1]))
        path = own.record.in_workspace(inside)
        if path and not {"", ".", "..", ".git"} & set(inside.lower().split("/")):
            with suppress(OSError):
                if upper.content(join(path, ".git"), 4096).endswith(os.fsencode(f"{place}\n")):
                    return path
    return None
