"""Chooses where each of a sandbox's refs lands in the host's repository, and writes it there.

The order is objects, index, refs. Each step can be repeated, and none takes anything from the host: a ref only moves
forward, and only from the value that was read. Git runs with no hooks, and with no work tree for a filter to read.
"""

import os
import re
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from agentboundary._io.folder import Folder, ancestors, join
from agentboundary.sandbox.errors import InvalidConfigurationError
from agentboundary.sandbox.git import large_files, reflog
from agentboundary.sandbox.git.discovery import read_text
from agentboundary.sandbox.git.grafting import Grafts
from agentboundary.sandbox.git.host import HostRepository
from agentboundary.sandbox.git.judging import Judge
from agentboundary.sandbox.git.quarantine import ABSENT, Quarantine, object_types, packed, receive
from agentboundary.sandbox.git.runner import Git, GitError
from agentboundary.sandbox.git.work import BRANCHES, HEAD, TAGS, Ref, Work
from agentboundary.text import printable

_UNFINISHED = ("rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG")
_BEING_REWRITTEN = ("rebase-merge/head-name", "rebase-apply/head-name")
_LOOKS_LIKE_ANOTHER = re.compile(r"(?:[A-Z_]*HEAD|@|stash|[0-9a-f]{7,})\Z|-|(?:refs|heads|tags|remotes)/")
_DURABLY = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "core.fsync", "GIT_CONFIG_VALUE_0": "all"}


class Move(NamedTuple):
    ref: Ref
    target: str
    old: str | None  # the target's value now
    reason: str = ""  # why the target is not the ref's own name
    is_checked_out: bool = False  # so the index and the files move with it
    grafted: tuple[str | None, str] | None = (
        None  # for a subfolder, `old` and the new value in the host's ids
    )

    @property
    def on_host(self) -> tuple[str | None, str]:
        return self.grafted or (self.old, self.ref.new)


class Destination:
    def __init__(
        self, work: Work, quarantine: Quarantine, judge: Judge, sandbox_id: str, is_own: bool
    ) -> None:
        self._work, self._quarantine, self._judge, self._sandbox_id = work, quarantine, judge, sandbox_id
        self._started = time.time() - 1
        record = work.own.record
        self._folders = Path(record.git_folder), Path(record.common_folder)
        if any(folder.resolve() != folder or not folder.is_dir() for folder in self._folders):
            raise GitError(f"{record.git_folder} is gone, or has become a link")
        self._owner = self._folders[1].stat()
        # Confined, root cannot write to another user's repository.
        self._is_anothers = is_own and os.geteuid() == 0 and self._owner.st_uid != 0
        self._host = host = HostRepository(record, is_own=is_own, confined=not self._is_anothers)
        given = dict(host.settings)
        empty = quarantine.folder / "empty"
        empty.mkdir(exist_ok=True)
        environment = {"GIT_WORK_TREE": str(empty), **_DURABLY}
        environment["GIT_COMMITTER_NAME"] = given.get("user.name") or "agentboundary"  # for the reflog
        environment["GIT_COMMITTER_EMAIL"] = given.get("user.email", "")
        self._git = Git(
            self._folders[0],
            readable=[empty, *host.stores[1:]],
            writable=[host.common],
            environment=environment,
            seconds=600,
            memory_bytes=(1 << 30) + 4 * host.disk_bytes,
            confined=not self._is_anothers,
        )
        tips = host.tips
        self._refs = host.record.refs | dict.fromkeys(host.symbolic_refs, "symbolic")
        self._head = host.record.head if host.record.head.startswith("refs/") else HEAD
        self._refs |= {HEAD: host.record.head} if self._head == HEAD else {}
        self._on_host = {name: value for name, value in self._refs.items() if value in tips}
        self.grafts = Grafts(work, quarantine, host, self._git) if record.subfolder else None
        if self.grafts:
            self._refs |= {
                name: self.grafts.inside(value) or "older" for name, value in self._on_host.items()
            }
            if self._refs.get(self._head) == "older":  # it is unborn in the sandbox
                del self._refs[self._head]

    def plan(self, ref: Ref, branch: str | None) -> Move:
        """Chooses a ref's target, and reserves that name. It changes nothing on the host."""
        earlier, target = self._work.landed.get(ref.name, ["", ""])
        if branch is not None:
            move = self._to_named(ref, BRANCHES + branch, earlier if target == BRANCHES + branch else None)
        elif not (reason := self._obstacle(ref)):
            move = Move(ref, ref.name, self._refs.get(ref.name), "", self._moves_files(ref))
        elif earlier and self._can_continue(ref, target, earlier):
            move = Move(ref, target, earlier, reason)
        else:
            move = self._to_own_name(ref, reason)
        move = self._grafted(move, self.grafts) if self.grafts else move
        self._refs[move.target] = ref.new
        return move

    def take_objects(self, moves: list[Move]) -> None:
        quarantine, tips = self._quarantine, {move.on_host[1] for move in moves}
        git = self.grafts.git if self.grafts else quarantine.git
        # Only what a ref of the host reaches is sure to be whole, and to outlast a `git gc`.
        known = set(object_types(git, self._host.tips)) | self._host_ancestors()
        try:
            with packed(git, tips, known, quarantine.folder) as pack:
                receive(self._git, pack, tips, self._host.tips, bool(self._host.promised))
            commits = (
                commit for move in moves for commit in quarantine.reached(quarantine.tips[move.ref.new])
            )
            large_files.copy_to_host(self._work.own, self._judge.large_files(commits))
        finally:
            self._give_back()

    def move(self, moves: list[Move]) -> None:
        try:
            for move in moves:
                if move.is_checked_out:
                    self._update_index(move)
            values = ((move.target, *move.on_host) for move in moves)
            updates = "".join(
                f"update {target} {new} {old or '0' * len(new)}\n"
                for target, old, new in values
                if old != new
            )
            message = f"agentboundary: commit {self._sandbox_id}"
            self._git.run("update-ref", "--no-deref", "-m", message, "--stdin", given=os.fsencode(updates))
        finally:
            self._give_back()

    def _grafted(self, move: Move, grafts: Grafts) -> Move:
        """Adds the host's ids. A move that is safe within the subfolder may not be so for its neighbours."""
        old, sources = self._on_host.get(move.target), reflog.sources(self._work.own, move.ref.name)
        names = (move.target, move.ref.name, *sources, self._work.head_ref, self._head)
        new = grafts.graft(move.ref.new, [self._on_host[name] for name in names if name in self._on_host])
        if old and move.old == move.ref.new:
            return move._replace(grafted=(old, old))
        if old and not grafts.descends(new, old):
            move = self._to_own_name(move.ref, "the host has commits there that change other folders")
        elif old and move.target == move.ref.name and grafts.changes_neighbours(old, new):
            move = self._to_own_name(move.ref, "it would also change other folders")
        elif move.ref.kind == "tag" and move.target == move.ref.name and grafts.is_ambiguous(move.ref.new):
            move = self._to_own_name(move.ref, "it fits several commits, which differ in other folders")
        elif move.reason and grafts.lacks_neighbours(move.ref):
            move = move._replace(reason=f"{move.reason}, and it lacks the branch's changes to other folders")
        old = self._on_host.get(move.target)
        return move._replace(grafted=(old, old if old and move.old == move.ref.new else new))

    def _host_ancestors(self) -> set[str]:
        """Returns the commits that the sandbox started from and that the host's refs have moved on from."""
        moved = set(object_types(self._git, self._quarantine.known - self._host.tips))
        if not moved:
            return set()
        given = "".join([*(f"{tip}\n" for tip in moved), *(f"^{tip}\n" for tip in self._host.tips)])
        return moved.difference(self._git.text("rev-list", "--stdin", given=given.encode()).split())

    def _obstacle(self, ref: Ref) -> str | None:
        """Says why a ref cannot land under its own name."""
        now = self._refs.get(ref.name)
        if now == ref.new:
            return None
        if ref.kind == "stash":
            return "the host's stashes are left alone"
        if ref.kind == "ref":
            return "only branches and tags land under their own names"
        if ref.kind == "head" and not (ref.old and self._head == ref.name):
            return "it is on no branch"
        if now != ref.old:
            return f"the host has {'moved' if now and ref.old else 'made' if now else 'deleted'} it"
        if ref.old is None and ref.name != self._head and not self._is_free(ref.name):
            return "its name could be taken for another of the host's"
        if ref.old and (ref.kind == "tag" or not self._quarantine.descends(ref.new, ref.old)):
            return "it would drop what the host has there"
        if ref.old and (path := self._judge.first_forbidden(ref.old, ref.new)):
            return f"it would change {path}, which the sandbox may not"
        if self._is_in_use(ref.name):
            return "the host is using it in another worktree, or for a rebase"
        return self._work_tree_obstacle(ref) if ref.name == self._head else None

    def _work_tree_obstacle(self, ref: Ref) -> str | None:
        record = self._work.own.record
        if self._work.head_commit != ref.new or ref.old != record.head_commit:
            return "the host has it checked out, and the sandbox's files are those of another commit"
        if any(os.path.lexists(self._folders[0] / name) for name in _UNFINISHED):
            return "the host is in the middle of a merge or the like"
        differences = self._quarantine.differences(ref.old, ref.new)
        folders = {above for path in differences for above in ancestors(path)}
        base = self._on_host.get(ref.name, self._quarantine.empty_tree)
        options = ["--ignore-submodules=none", *[f"--relative={record.subfolder}/"] * bool(record.subfolder)]
        raw = self._git.text("diff-index", "--cached", "--raw", "-z", *options, base)
        for mode, blob, path in re.findall(r":\d+ (\d+) \w+ (\w+) \w+\0([^\0]*)\0", raw):
            if path in differences:
                is_in_the_way = differences[path][1] != (mode, blob)
            else:
                is_in_the_way = path in folders or not differences.keys().isdisjoint(ancestors(path))
            if is_in_the_way:
                return f"the host has staged a change to {path}"
        return None

    def _moves_files(self, ref: Ref) -> bool:
        return ref.name == self._head and self._refs.get(ref.name) != ref.new

    def _is_in_use(self, name: str) -> bool:
        own, common = self._folders
        for folder in (common, *common.glob("worktrees/*")):
            is_bare = folder == common and dict(self._host.settings).get("core.bare") == "true"
            files = (*_BEING_REWRITTEN, *[HEAD] * (folder != own and not is_bare))
            if any(read_text(folder, file).strip().removeprefix("ref: ") == name for file in files):
                return True
        return False

    def _is_free(self, name: str) -> bool:
        """Whether a new ref would neither collide with one of the host's, nor take over its short name."""
        short = name.split("/", 2)[2]
        if _LOOKS_LIKE_ANOTHER.match(short) or name == self._head:
            return False
        rivals = [f"refs/{kind}/{short}" for kind in ("heads", "tags", "remotes")]
        return self._refs.keys().isdisjoint([*rivals, *ancestors(name)]) and not any(
            other.startswith(f"{name}/") for other in self._refs
        )

    def _can_continue(self, ref: Ref, target: str, earlier: str) -> bool:
        """Whether the ref can move on the branch that it landed on before."""
        is_idle = self._refs.get(target) == earlier and target != self._head and not self._is_in_use(target)
        return is_idle and ref.kind != "tag" and self._quarantine.descends(ref.new, earlier)

    def _to_named(self, ref: Ref, target: str, earlier: str | None) -> Move:
        if self._quarantine.git.text("check-ref-format", "--normalize", target, ok=(0, 1)) != target:
            raise InvalidConfigurationError(
                f"'{printable(target[len(BRANCHES) :])}' cannot be a branch's name"
            )
        now = self._refs.get(target)
        if now == ref.new or self._is_free(target) or (earlier and self._can_continue(ref, target, earlier)):
            return Move(ref, target, now)
        raise InvalidConfigurationError(
            f"Nothing was committed, because the name {printable(target[len(BRANCHES) :])} is taken. Choose another."
        )

    def _to_own_name(self, ref: Ref, reason: str) -> Move:
        start = TAGS if ref.kind == "tag" else BRANCHES
        mark = "-" if f"{start}agentboundary" in self._refs else "/"
        name = f"{start}agentboundary{mark}{self._sandbox_id}-{ref.short_name.replace('/', '-')}"
        names = (f"{name}-{number}" if number > 1 else name for number in count(1))
        target = next(name for name in names if self._refs.get(name) == ref.new or self._is_free(name))
        return Move(ref, target, self._refs.get(target), reason)

    def _update_index(self, move: Move) -> None:
        record, differences = self._work.own.record, self._quarantine.differences(move.old, move.ref.new)
        entries = [(join(record.subfolder, path), new) for path, (_, new) in differences.items()]
        entries.sort(key=lambda entry: entry[1].mode != ABSENT)  # a file may take a folder's place
        index = self._folders[0] / "index"
        written = index.lstat() if index.exists() else None
        given = os.fsencode("".join(f"{new.mode} {new.id}\t{path}\0" for path, new in entries))
        self._git.run("update-index", "-z", "--index-info", given=given)
        if dict(self._host.settings).get("core.sparsecheckout") == "true":
            top = record.work_tree
            unseen = (p for p, new in entries if new.mode != ABSENT and not os.path.lexists(f"{top}/{p}"))
            given = os.fsencode("".join(f"{path}\0" for path in unseen))
            self._git.run("update-index", "--skip-worktree", "-z", "--stdin", given=given)
        # git distrusts the entries of files that are as new as the index, and must go on doing so
        if written:
            with suppress(OSError):
                os.utime(index, ns=(written.st_atime_ns, written.st_mtime_ns), follow_symlinks=False)

    def _give_back(self) -> None:
        """Gives what root has just written to the repository's owner."""
        if not self._is_anothers:
            return
        with Folder.at(self._folders[1]) as folder:
            for path, status in folder.walk():
                if not status.st_uid and status.st_ctime > self._started:
                    above, _, name = path.rpartition("/")
                    with suppress(OSError), folder.enter(above) as parent:
                        owner = self._owner.st_uid, self._owner.st_gid
                        os.chown(name, *owner, dir_fd=parent.fd, follow_symlinks=False)
