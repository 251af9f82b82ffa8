"""Finds content that is only in a sandbox's index, and would go with the sandbox if nothing named it."""

import hashlib
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from agentboundary._io.folder import Folder
from agentboundary.sandbox.git.blobs import StagedFiles, id_of
from agentboundary.sandbox.git.history import sizes
from agentboundary.sandbox.git.record import GitFolder

_CHANGE = re.compile(r":(\d+) (\d+) (\w+) (\w+) [AMT]\0([^\0]*)\0")
_SUBMODULE = "160000"
# Fixed, so that the same content is the same commit in every review.
SIGNATURE = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "agentboundary"), ("EMAIL", "sandbox@localhost"), ("DATE", "@0 +0000"))
}


class _Entry(NamedTuple):
    file: str  # in the workspace
    in_head: str  # the mode and id, with a mode of 0 if HEAD lacks the path
    mode: str
    blob: str


class Staged:
    """The entries of the index that differ from HEAD, and whose content the sandbox made."""

    def __init__(self, own: GitFolder, head: str | None) -> None:
        self._own, self._head = own, head
        self._git = replace(own.git(writing=True), environment={"GIT_WORK_TREE": "/"})
        object_format = own.record.object_format
        base = head or hashlib.new(object_format, b"tree 0\0").hexdigest()
        raw = self._git.text("diff-index", "--cached", "--raw", "-z", "--no-renames", base)
        changes = [
            c for c in _CHANGE.findall(raw) if c[1] != _SUBMODULE and c[3] != id_of(object_format, b"")
        ]
        only_lent = replace(own.git(), environment={"GIT_OBJECT_DIRECTORY": f"{own.base_inside}/objects"})
        lent = sizes(only_lent, (bytes.fromhex(change[3]) for change in changes)) if changes else {}
        self._entries = {
            path: _Entry(own.record.in_workspace(path) or "", f"{old_mode} {old}", mode, blob)
            for old_mode, mode, old, blob, path in changes
            if bytes.fromhex(blob) not in lent
        }

    def without_file(self, layers: Sequence[Folder]) -> list[str]:
        """Returns the paths whose staged content is in no file."""
        if not self._entries:
            return []
        files = StagedFiles(self._git, self._own.record.object_format)
        return [
            path
            for path, entry in self._entries.items()
            if not any(files.matches(path, entry.blob, layer, entry.file) for layer in layers)
        ]

    def commit(self, paths: list[str]) -> str:
        """Returns a commit on top of HEAD that holds what is staged at these paths."""
        index = {"GIT_INDEX_FILE": str(self._own.folder / f"index-{os.urandom(8).hex()}")}
        git = replace(self._git, environment={**self._git.environment, **index, **SIGNATURE})
        given = "".join(f"{self._entries[p].mode} {self._entries[p].blob}\t{p}\0" for p in paths)
        try:
            git.run("read-tree", "--no-sparse-checkout", self._head or "--empty")
            git.run("update-index", "-z", "--index-info", given=os.fsencode(given))
            tree = git.text("write-tree", "--missing-ok")
        finally:
            with suppress(OSError):
                os.unlink(index["GIT_INDEX_FILE"])
        parent = ["-p", self._head] if self._head else []
        return git.text("commit-tree", "--no-gpg-sign", "-m", "Staged, and in no file", *parent, tree)

    def unstage(self, paths: list[str], is_chosen: Callable[[str], bool]) -> None:
        """Puts back HEAD's entries at `paths`, and for the workspace's files that are chosen."""
        named = set(paths)
        given = "".join(
            f"{entry.in_head}\t{path}\0"
            for path, entry in self._entries.items()
            if path in named or is_chosen(entry.file)
        )
        if given:
            self._git.run("update-index", "-z", "--index-info", given=os.fsencode(given))
