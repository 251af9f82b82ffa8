"""Turns the commits that a sandbox made in a subfolder's history into commits of the whole repository.

Each keeps its author, dates and message. Its tree is that of its parent on the host, with the subfolder replaced.
Where the sandbox has amended or rebased a branch, the new tip also keeps what the branch changes in other folders.
"""

import json
import os
from collections.abc import Sequence
from dataclasses import replace

from agentboundary.sandbox.git.host import HostRepository
from agentboundary.sandbox.git.quarantine import Quarantine, object_types
from agentboundary.sandbox.git.raw_objects import FOLDER_MODE, RawObjects
from agentboundary.sandbox.git.record import shared_cache
from agentboundary.sandbox.git.runner import Git, GitError
from agentboundary.sandbox.git.subfolder import opened_history
from agentboundary.sandbox.git.work import Ref, Work


class Grafts:
    """`git` has the objects of the host and of the quarantine, and writes only to the quarantine."""

    def __init__(self, work: Work, quarantine: Quarantine, host: HostRepository, host_git: Git) -> None:
        self._quarantine, self._host, self._origins = quarantine, host, work.own.record.origins
        self._steps = os.fsencode(host.record.subfolder).split(b"/")
        with opened_history(shared_cache(), host) as history:
            self._history = history
        stores = [*host.stores, work.own.base.resolve() / "objects"]
        alternates = ":".join(json.dumps(str(store), ensure_ascii=False) for store in stores)
        self.git = replace(
            host_git,
            folder=quarantine.folder,
            readable=stores,
            writable=[quarantine.folder],
            elsewhere=quarantine.git.elsewhere,
            environment={"GIT_ALTERNATE_OBJECT_DIRECTORIES": alternates},
        )
        self._objects = RawObjects(self.git, host.record.object_format)
        self._objects.load(quarantine.commits)
        self._ancestries: dict[str, dict[str, str]] = {}
        self._made: dict[str, str] = {}
        self.on_host: dict[str, str] = {}  # for each commit and tag that was asked for or met
        # The history leaves out some commits that have landed, such as empty ones.
        self._as_known = {self._origins[name]: name for name in work.known if name in self._origins}
        # A ref that the host has only taken further in other folders has not moved in the sandbox.
        for name, known in work.own.record.refs.items():
            now, then = host.record.refs.get(name, ""), self._origins.get(known, "")
            if (counterpart := history.counterparts.get(now)) and counterpart == history.counterparts.get(
                then
            ):
                self._as_known.setdefault(now, known)
        self._replaces = self._rewritten(work.refs)

    def inside(self, value: str) -> str:
        """Returns what a commit or tag of the host is in the sandbox, or '' if it is from before the subfolder."""
        return self._as_known.get(value) or self._history.counterparts[value]

    def parents(self, commit: str) -> list[str]:
        return self._objects.header(commit, "parent")

    def graft(self, value: str, near: Sequence[str]) -> str:
        """Returns the host's commit or tag for one of the sandbox's. It builds on the first of `near` that fits."""
        tip = self._quarantine.tips[value]
        near = [self._host.tags.get(name, name) for name in near]
        found: dict[str, str] = {}
        waiting = [tip]
        while waiting:
            if (commit := waiting[-1]) in found:
                waiting.pop()
            elif existing := self._existing(commit, near):
                found[commit] = existing
            elif unmet := [parent for parent in self.parents(commit) if parent not in found]:
                waiting += unmet
            else:
                parents = [found[parent] for parent in self.parents(commit)]
                parents = parents or [name for name in near[:1] if not self.inside(name)]
                found[commit] = self._made[commit] = self._commit(commit, parents)
        if value != tip:
            found[value] = self._objects.add_tag(value, found[tip])
        self._objects.store()
        self._objects.load(found.values())
        self.on_host |= found
        return found[value]

    def descends(self, new: str, old: str) -> bool:
        return self._merge_base(old, new) == old

    def changes_neighbours(self, old: str, new: str) -> bool:
        return self._neighbours(old) != self._neighbours(new)

    def lacks_neighbours(self, ref: Ref) -> bool:
        """Whether a rewritten ref, once grafted, is without some of what the host's has in other folders."""
        new, old = self.on_host[ref.new], self._origins.get(ref.old or "")
        if not old or ref.kind == "tag" or not object_types(self.git, [old]):
            return False
        return self._merged(around := self._neighbours(new), [new], old) != around

    def is_ambiguous(self, value: str) -> bool:
        """Whether the host's branches have several commits that are this one in the sandbox."""
        tips = {tip for name, tip in self._host.record.refs.items() if not name.startswith("refs/tags/")}
        return sum(self.inside(tip) == self._quarantine.tips[value] for tip in tips) > 1

    def _rewritten(self, refs: list[Ref]) -> dict[str, str]:
        """Returns, for the new tip of each amended or rebased branch, the host's commit that it replaces."""
        quarantine, rewritten, forward = self._quarantine, dict[str, str](), set[str]()
        for ref in refs:
            if ref.kind == "tag" or ref.old not in self._origins or ref.new not in quarantine.commits:
                continue
            if quarantine.descends(ref.new, ref.old):
                forward.update(commit.id for commit in quarantine.reached(ref.new))
            else:
                rewritten[ref.new] = self._origins[ref.old]
        existing = object_types(self.git, rewritten.values())
        return {new: old for new, old in rewritten.items() if new not in forward and old in existing}

    def _existing(self, commit: str, near: Sequence[str]) -> str | None:
        """Returns the newest commit of the host for which this one stands."""
        if commit in self._made:
            return self._made[commit]
        if commit not in self._history.commits and commit not in self._origins:
            return None
        for tip in near:
            if found := tip if self.inside(tip) == commit else self._ancestry(tip).get(commit):
                return found
        if object_types(self.git, [origin := self._origins.get(commit, "none")]):
            return origin
        return self._ancestry(*sorted(self._host.tips)).get(commit)

    def _ancestry(self, *tips: str) -> dict[str, str]:
        if (given := "".join(f"{tip}\n" for tip in tips)) not in self._ancestries:
            commits = self.git.text("rev-list", "--topo-order", "--reverse", "--stdin", given=given.encode())
            self._ancestries[given] = {self._history.counterparts[name]: name for name in commits.split()}
        return self._ancestries[given]

    def _commit(self, commit: str, parents: list[str]) -> str:
        kept, around = parents[:1], self._neighbours(parents[0] if parents else None)
        for other in parents[1:]:
            # Naming a parent without taking its changes would make later merges skip them.
            if other not in kept and (merged := self._merged(around, kept, other)):
                kept, around = [*kept, other], merged
        if old := self._replaces.get(commit):
            around = (self._merged(around, kept, old) or around) if kept else self._neighbours(old)
        (tree,) = self._objects.header(commit, "tree")
        return self._objects.add_commit(commit, self._replaced(around, self._steps, tree), kept)

    def _merged(self, ours: str, parents: list[str], other: str) -> str | None:
        """Merges what lies around the subfolder, or returns None if both sides have changed one file there."""
        if (theirs := self._neighbours(other)) == ours:
            return ours
        base = self._neighbours(self._merge_base(other, *parents))
        if base in (ours, theirs):
            return theirs if base == ours else ours
        self._objects.store()
        (self.git.folder / "index").unlink(missing_ok=True)
        self.git.run("read-tree", "-i", "-m", "--aggressive", base, ours, theirs)
        return self.git.text("write-tree", "--missing-ok", ok=(0, 128)) or None

    def _merge_base(self, *commits: str) -> str | None:
        self._objects.store()
        return self.git.text("merge-base", *commits, ok=(0, 1)) or None

    def _neighbours(self, commit: str | None) -> str:
        """Returns a commit's tree without the subfolder."""
        empty = self._objects.empty_tree
        return (
            self._replaced(self._objects.header(commit, "tree")[0], self._steps, empty) if commit else empty
        )

    def _replaced(self, tree: str, steps: list[bytes], new: str) -> str:
        if not steps:
            return new
        empty, content = self._objects.empty_tree, self._objects.content(tree)
        if not content and tree != empty:
            raise GitError("this partial clone lacks the files of a commit that the sandbox built on")
        entries = self._objects.entries(content)
        mode, inner = entries.get(steps[0], (FOLDER_MODE, empty))
        if mode != FOLDER_MODE:
            if new != empty:
                raise GitError("a commit that the sandbox built on has a file in the place of this folder")
            return tree
        entries[steps[0]] = FOLDER_MODE, self._replaced(inner, steps[1:], new)
        return self._objects.add_tree(
            {name: e for name, e in entries.items() if e[1] != empty or name != steps[0]}
        )
