"""Reviews and lands the work in one of a sandbox's git folders, and relates it to the changed files."""

import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from agentboundary._io.folder import FileState, Folder, is_directory, join
from agentboundary.sandbox.changes.commit import CommitRecorder
from agentboundary.sandbox.changes.compare import Change, within
from agentboundary.sandbox.changes.refs import GitCommit, RefChange, comment
from agentboundary.sandbox.changes.upper_layer import UpperLayer
from agentboundary.sandbox.git import large_files, reflog
from agentboundary.sandbox.git.blobs import blob_id, id_of
from agentboundary.sandbox.git.destination import Destination, Move
from agentboundary.sandbox.git.judging import Judge
from agentboundary.sandbox.git.quarantine import (
    ABSENT,
    LINK,
    SUBMODULE,
    Commit,
    TreeEntry,
    object_types,
    quarantined,
)
from agentboundary.sandbox.git.work import Ref, Work
from agentboundary.sandbox.guards.decision import WorkspaceFacts
from agentboundary.sandbox.guards.facts import note_folders

_MAX_TEXT_BYTES = 8 << 20


class Repository:
    """`changes` are its pending refs. `committed` has the entry of each path that HEAD has moved away from."""

    def __init__(
        self,
        work: Work,
        root: Path,
        upper: UpperLayer,
        source: Folder,
        facts: Callable[[set[str]], WorkspaceFacts],
        stack: ExitStack,
    ) -> None:
        self.work, self._record, self._upper = work, work.own.record, upper
        self._quarantine = quarantine = stack.enter_context(quarantined(work))
        start = self._record.head_commit
        moved = quarantine.differences(start, work.head_commit) if work.head_commit else {}
        self.committed = {
            inside: new
            for path, (old, new) in moved.items()
            if (inside := self._record.in_workspace(path)) and {old.mode, new.mode} - {SUBMODULE, ABSENT}
        }
        paths = {path for commit in quarantine.commits.values() for path in self._paths(commit)}
        guards = facts(paths)
        note_folders(guards, source, {path.rpartition("/")[0] for path in paths})
        self._judge = Judge(work.own, quarantine, guards, root, source, upper.files)
        self._refs: dict[str, Ref] = {}
        self.changes: list[RefChange] = []
        on_branches = {
            commit.id for ref in work.refs if ref.kind == "branch" for commit in self._commits(ref)
        }
        for ref in work.refs:
            tip = quarantine.tips.get(ref.new)
            is_saved = tip in on_branches or tip not in quarantine.commits
            is_idle = is_saved and (ref.kind == "head" or (ref.kind == "ref" and tip == ref.new))
            if not is_idle:
                self.changes.append(change := self._describe(ref))
                self._refs[change.path] = ref
        self.head_path = join(self._record.path, work.head_ref)

    def holds(self, change: Change) -> bool:
        """Whether a changed file is as HEAD has it."""
        entry, state = self.committed.get(change.path), change.ours
        if entry is None or state is None or is_directory(state):
            return entry is not None and entry.mode in (ABSENT, SUBMODULE)
        mode = LINK if stat.S_ISLNK(state.mode) else "100755" if state.mode & 0o100 else "100644"
        if mode != entry.mode or (mode != LINK and state.mode & stat.S_IWOTH):
            return False
        object_format, files = self._record.object_format, self._upper.files
        if blob_id(object_format, files, change.path) == entry.id:
            return True
        if not stat.S_ISREG(state.mode):
            return False
        # The usual filters. A text file in LFS is not held, so that its content still gets reviewed.
        content = files.content(change.path, _MAX_TEXT_BYTES)
        if entry.id in self._pointers:
            is_unseen = b"\0" in content or state.size > _MAX_TEXT_BYTES
            return is_unseen and self._pointers[entry.id] == files.digest(change.path, state.mode)
        return (
            len(content) == state.size and id_of(object_format, content.replace(b"\r\n", b"\n")) == entry.id
        )

    def patch(self, changes: list[RefChange], chosen: set[str]) -> Iterator[bytes]:
        """Yields each new commit once, with a header of comment lines."""
        shown: set[tuple[str, str]] = set()
        for change in changes:
            yield comment(str(change))
            ref = self._refs[change.path]
            yield from (comment(f"    {line}") for line in self.tag_message(change).splitlines())
            pairs = [pair for pair in self._pairs_to_show(ref) if pair not in shown]
            if not within(change.path, chosen):
                commits = {c.id for c in change.commits if any(within(path, chosen) for path in c.paths)}
                pairs = [pair for pair in pairs if pair[0] in commits]
            shown.update(pairs)
            for (name, parent), patch in zip(pairs, self._quarantine.patches(pairs), strict=True):
                commit = self._quarantine.commits[name]
                yield comment(f"commit {name}" + f" (from {parent[:12]})" * (len(commit.parents) > 1))
                yield comment(f"Author: {commit.author}")
                yield from (comment(f"    {line}") for line in commit.message.rstrip("\n").split("\n"))
                yield from [patch] if patch else []

    def tag_message(self, change: RefChange) -> str:
        ref = self._refs[change.path]
        if ref.kind != "tag" or self._quarantine.tips.get(ref.new, ref.new) == ref.new:
            return ""
        return os.fsdecode(self._quarantine.git.run("cat-file", "tag", ref.new)).partition("\n\n")[2]

    def commit_patches(self, change: RefChange) -> Iterator[tuple[Commit, str, bytes]]:
        """Yields each of a ref's commits, oldest first, with a parent and the patch from that."""
        pairs = self._pairs_to_show(self._refs[change.path])
        for (name, parent), patch in zip(pairs, self._quarantine.patches(pairs), strict=True):
            yield self._quarantine.commits[name], parent, patch

    def as_committed(self, change: Change, stack: ExitStack) -> tuple[Change, Folder] | None:
        """Gives a change that starts from HEAD's version of its file, and a folder that holds that."""
        entry = self.committed.get(change.path)
        if entry is None or entry.mode == SUBMODULE or is_directory(change.ours):
            return None
        place = stack.enter_context(tempfile.TemporaryDirectory(dir=self._quarantine.folder))
        folder = stack.enter_context(Folder.at(place))
        if entry.mode == ABSENT:
            return Change.between(change.path, None, change.ours), folder
        found = object_types(self._quarantine.git, [entry.id]).get(entry.id)
        if found is None or found[2] > _MAX_TEXT_BYTES or entry.mode == LINK:
            return None
        folder.make_folders(change.path.rpartition("/")[0], 0o700)
        with open(folder.open(change.path, os.O_WRONLY | os.O_CREAT), "wb") as file:
            file.writelines(self._quarantine.contents([entry.id]))
        state = FileState(int(entry.mode, 8), found[2], 0, 0, folder.digest(change.path, stat.S_IFREG))
        return Change.between(change.path, state, change.ours), folder

    def plan(
        self, changes: list[RefChange], branch: tuple[str, str] | None, sandbox_id: str, is_own: bool
    ) -> None:
        """Chooses where these land. `branch` is the path of one of them, and the name that the user gave it."""
        self._destination = Destination(self.work, self._quarantine, self._judge, sandbox_id, is_own)
        self._moves: dict[RefChange, Move] = {}
        for change in changes:
            named = branch[1] if branch and branch[0] == change.path else None
            self._moves[change] = self._destination.plan(self._refs[change.path], named)

    @property
    def moves_files(self) -> bool:
        return any(move.is_checked_out for move in self._moves.values())

    def send_objects(self) -> None:
        self._destination.take_objects(list(self._moves.values()))

    def land(self, recorder: CommitRecorder) -> list[RefChange]:
        landed = [self._as_landed(change, move) for change, move in self._moves.items()]
        with recorder.record_refs(self._record.path, landed):
            self._destination.move(list(self._moves.values()))
        self._record.origins |= {
            move.ref.new: move.grafted[1] for move in self._moves.values() if move.grafted
        }
        self.work.note_landed({move.ref: move.target for move in self._moves.values()})
        return landed

    def discard(self, changes: list[RefChange], *, everything: bool) -> None:
        self.work.drop(
            self.work.refs if everything else [self._refs[c.path] for c in changes], head=everything
        )

    def _as_landed(self, change: RefChange, move: Move) -> RefChange:
        """Says where it lands, and gives a subfolder's commits the ids that they have on the host."""
        change = replace(change, landed_on=move.target, reason=move.reason)
        if not (grafts := self._destination.grafts):
            return change
        grafted = (
            (commit, grafts.on_host[commit.id]) for commit in change.commits if commit.id in grafts.on_host
        )
        commits = tuple(
            commit._replace(id=name, parents=tuple(grafts.parents(name))) for commit, name in grafted
        )
        return replace(
            change, old=self._record.origins.get(change.old or ""), new=move.on_host[1], commits=commits
        )

    @cached_property
    def _pointers(self) -> dict[str, str]:
        blobs = {entry.id for entry in self.committed.values() if _is_file(entry)}
        return large_files.pointers(self.work.own, self._quarantine, blobs)

    def _commits(self, ref: Ref) -> list[Commit]:
        return self._quarantine.reached(self._quarantine.tips.get(ref.new, ""))

    def _start(self, ref: Ref) -> str | None:
        return (ref.kind != "tag" and ref.old) or self._record.head_commit

    def _paths(self, commit: Commit) -> tuple[str, ...]:
        return tuple(filter(None, map(self._record.in_workspace, commit.paths)))

    def _describe(self, ref: Ref) -> RefChange:
        commits, tip = self._commits(ref), self._quarantine.tips.get(ref.new)
        if tip is None or (tip != ref.new and ref.kind != "tag"):
            objection: str | None = "it leads to no commit, so no rule can judge its content"
        else:
            objection = self._judge.objection(commits, self._start(ref))
        listed = tuple(
            GitCommit(c.id, tuple(c.parents), c.author, c.subject, self._paths(c)) for c in commits
        )
        path = join(self._record.path, ref.name)
        change = RefChange(path, "modified" if ref.old else "added", None, None, objection, not objection)
        return replace(
            change,
            type=ref.kind,
            old=ref.old,
            new=ref.new,
            commits=listed,
            sources=tuple(reflog.sources(self.work.own, ref.name)),
            packed_bytes=self._quarantine.size,
        )

    def _pairs_to_show(self, ref: Ref) -> list[tuple[str, str]]:
        """Shows a merge from a parent that builds on the host's commit, so that it can undo nothing unseen."""
        pairs, line = [], {self._start(ref)}
        for commit in self._commits(ref):
            parents = [parent for parent in commit.parents if parent in line][:1]
            line |= {commit.id} if parents else set()
            pairs += [(commit.id, parent) for parent in parents or commit.parents or [""]]
        return pairs


def _is_file(entry: TreeEntry) -> bool:
    return entry.mode not in (ABSENT, SUBMODULE, LINK)
