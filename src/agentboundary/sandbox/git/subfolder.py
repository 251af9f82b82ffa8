"""Gives a subfolder of a repository a history of its own, so that a sandbox sees nothing of its neighbours.

Each commit that changes the subfolder has a counterpart, whose tree is the subfolder's. Every other commit shares its
parent's. The same history always gives the same ids, so the cache entry can be made again at any time.

history.json    the `SubfolderHistory`
pack/           the counterparts
"""

import copy
import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from agentboundary._io.folder import Folder
from agentboundary.sandbox.git.cache import locked_entry, move_pack
from agentboundary.sandbox.git.history import read_objects
from agentboundary.sandbox.git.host import HostRepository
from agentboundary.sandbox.git.progress import progress
from agentboundary.sandbox.git.quarantine import listing, object_types
from agentboundary.sandbox.git.raw_objects import FOLDER_MODE, RawObjects
from agentboundary.sandbox.git.runner import Git, GitError

_HISTORY = "history.json"
_Stored = tuple[str, list[str], list[str], list[str], dict[str, str], dict[str, tuple[str, int, list[str]]]]
_MAX_PACKS = 50
_CUT_OFF = b"Changes up to here, whose commits this clone lacks\n"
_OF_THE_WHOLE = re.compile(r"submodule\..*|core\.(hookspath|sparsecheckout)")


class SubfolderHistory:
    """`counterparts` has one for each commit and tag of the host, or '' where the subfolder has no history yet."""

    def __init__(self, folder: Path, host: HostRepository) -> None:
        self._folder, self._host = folder, host
        self._extent = hashlib.sha256(json.dumps([host.shallow, host.promised]).encode()).hexdigest()
        self.counterparts: dict[str, str] = {}
        self.commits: dict[str, tuple[str, int, list[str]]] = {}  # each counterpart's tree, depth and parents
        self._tips: set[str] = set()
        self._treeless: set[str] = set()  # the commits whose trees a partial clone lacks
        self._packs: list[str] = []
        with suppress(OSError, ValueError, TypeError):
            extent, packs, tips, treeless, counterparts, commits = msgspec.json.decode(
                (folder / _HISTORY).read_bytes(), type=_Stored
            )
            is_whole = all((folder / "pack" / name).exists() for name in packs)
            if extent == self._extent and is_whole and len(packs) < 2 * _MAX_PACKS:
                self._packs, self._tips, self._treeless = packs, set(tips), set(treeless)
                self.counterparts, self.commits = counterparts, commits
        if not host.tips <= self.counterparts.keys():
            with host.borrowed(folder) as git:
                self._extend(git)

    def repository(self) -> HostRepository:
        """Returns the repository as it would be if it held only the subfolder."""
        host, own, record = self._host, copy.copy(self._host), self._host.record
        refs = {
            name: self.counterparts[value] for name, value in record.refs.items() if self.counterparts[value]
        }
        head = record.head if record.head.startswith("refs/") else self.counterparts[record.head]
        if not head:
            raise GitError("its HEAD is detached at a commit from before this folder")
        seen = (*record.refs.values(), *filter(None, [record.head_commit]))
        origins = {self.counterparts[value]: value for value in seen if self.counterparts[value]}
        own.record = replace(record, refs=refs, head=head, origins=record.origins | origins)
        own.tags = {self.counterparts[tag]: self.counterparts[commit] for tag, commit in host.tags.items()}
        own.settings = [(key, value) for key, value in host.settings if not _OF_THE_WHOLE.fullmatch(key)]
        own.stores, own.shallow = [*host.stores, self._folder], ""
        return own

    def _extend(self, git: Git) -> None:
        host, objects = self._host, RawObjects(git, self._host.record.object_format)
        given = listing([*host.tips, *(f"^{tip}" for tip in object_types(git, self._tips))])
        options = ("--topo-order", "--reverse", "--no-commit-header", "--format=%H %T %P", "--stdin")
        rows = [line.split() for line in git.text("rev-list", *options, given=given).splitlines()]
        trees = self._subtrees(git, objects, {row[1] for row in rows})
        own_trees = {commit: trees[root] for commit, root, *_ in rows}
        # Only a merge, or a commit that changes the subfolder, can need its text.
        objects.load(
            row[0] for row in rows if len(row) != 3 or own_trees[row[0]] != own_trees.get(row[2], "")
        )
        boundary = set(host.shallow.split())
        for commit, _, *parents in rows:
            if (tree := own_trees[commit]) is None:
                self._treeless.add(commit)
                self.counterparts[commit] = self.counterparts[parents[0]] if parents else ""
            else:
                # Nothing shows whether the first commit that a clone has is about the subfolder.
                is_cut_off = commit in boundary or not self._treeless.isdisjoint(parents)
                self.counterparts[commit] = self._counterpart(objects, commit, tree, parents, is_cut_off)
        objects.load(tags := host.tags.keys() - self.counterparts.keys())
        for tag in tags:  # its message is about the whole repository
            commit = self.counterparts[host.tags[tag]]
            self.counterparts[tag] = commit and objects.add_tag(tag, commit, b"")
        objects.store()
        self._save(git)

    def _subtrees(self, git: Git, objects: RawObjects, roots: set[str]) -> dict[str, str | None]:
        """Returns the subfolder's tree in each of these trees, or None if a partial clone lacks it."""
        found: dict[str, str | None] = {root: root for root in roots}
        with progress(self._host) as advance:
            for name in os.fsencode(self._host.record.subfolder).split(b"/"):
                asked = list(set(filter(None, found.values())) - {objects.empty_tree})
                inner: dict[str | None, str | None] = {objects.empty_tree: objects.empty_tree}
                for content, tree in zip(read_objects(git, map(bytes.fromhex, asked)), asked, strict=True):
                    mode, target = objects.entries(content).get(name, (b"", ""))
                    inner[tree] = target if mode == FOLDER_MODE else objects.empty_tree if content else None
                    advance(1)
                found = {root: inner.get(tree) for root, tree in found.items()}
        if self._host.promised:
            present = object_types(git, set(filter(None, found.values())))
            return {root: tree if tree in present else None for root, tree in found.items()}
        return found

    def _counterpart(
        self, objects: RawObjects, commit: str, tree: str, parents: list[str], is_cut_off: bool
    ) -> str:
        own = list(dict.fromkeys(filter(None, (self.counterparts[parent] for parent in parents))))
        own = [one for one in own if not any(other != one and self._descends(other, one) for other in own)]
        if len(own) < 2 and tree == (self.commits[own[0]][0] if own else objects.empty_tree):
            return own[0] if own else ""
        name = objects.add_commit(commit, tree, own, _CUT_OFF if is_cut_off else None)
        self.commits[name] = tree, 1 + max((self.commits[parent][1] for parent in own), default=0), own
        return name

    def _descends(self, commit: str, ancestor: str) -> bool:
        depth, waiting, seen = self.commits[ancestor][1], [commit], {commit}
        while waiting and ancestor not in seen:
            _, own_depth, parents = self.commits[waiting.pop()]
            if own_depth > depth:
                waiting += (parent for parent in reversed(parents) if parent not in seen)
                seen.update(parents)
        return ancestor in seen

    def _save(self, git: Git) -> None:
        packs = self._folder / "pack"
        (self._folder / _HISTORY).unlink(missing_ok=True)
        if not self._packs:
            shutil.rmtree(packs, ignore_errors=True)
            packs.mkdir()
        for file in git.folder.glob("objects/pack/*.pack"):
            move_pack(file, packs / file.name)
        self._packs, self._tips = sorted(os.listdir(packs)), self._host.tips
        stored = (
            self._extent,
            self._packs,
            list(self._tips),
            list(self._treeless),
            self.counterparts,
            self.commits,
        )
        with Folder.at(self._folder) as folder:
            folder.replace(_HISTORY, json.dumps(stored).encode())


@contextmanager
def opened_history(home: Path, host: HostRepository) -> Iterator[SubfolderHistory]:
    """Locks the cache entry for this subfolder, and brings it up to date."""
    key = json.dumps([_HISTORY, host.record.common_folder, host.record.subfolder])
    with locked_entry(home, hashlib.sha256(key.encode()).hexdigest()[:32]) as folder:
        yield SubfolderHistory(folder, host)
