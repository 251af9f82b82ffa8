"""Reads which refs a sandbox has made or moved in its git folder, and remembers those that have landed.

git/NAME/landed.json    for each ref that landed under another name: its id then, and that name
"""

import json
import re
import stat
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from agentboundary._io.folder import MISSING, Folder, join
from agentboundary.sandbox.git.discovery import read_text
from agentboundary.sandbox.git.record import GitFolder
from agentboundary.sandbox.git.runner import Git, GitError

HEAD, BRANCHES, TAGS, STASH = "HEAD", "refs/heads/", "refs/tags/", "refs/stash"
STAGED = "refs/staged"  # stands for what is only in the index
NOWHERE = "nowhere"  # where a ref has landed that was discarded, but cannot be deleted
MAX_REFS = 1000
# These only note what others have, or where a git command has got to.
_NO_WORK = re.compile(r"refs/(?:stash\Z|staged\Z|(?:remotes|prefetch|bisect|rewritten)/)")
_LANDED = "landed.json"
_AUTOSTASHES = ("rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH")
_ID = "(?:[0-9a-f]{40}|[0-9a-f]{64})"


class Ref(NamedTuple):
    """A branch, tag, stash, detached HEAD or other ref. `old` is the host's value, from which it started."""

    name: str
    old: str | None
    new: str

    @property
    def kind(self) -> str:
        kinds = {BRANCHES: "branch", TAGS: "tag", f"{STASH}/": "stash", STAGED: "head", "refs/": "ref"}
        return next((kind for start, kind in kinds.items() if self.name.startswith(start)), "head")

    @property
    def short_name(self) -> str:
        if self.kind in ("branch", "tag"):
            return self.name.split("/", 2)[2]
        if self.name == HEAD:
            return "detached"
        if self.name == STAGED or self.kind == "ref":
            return self.name.removeprefix("refs/")
        return f"{'stash' if self.kind == 'stash' else 'worktree'}-{self.new[:12]}"


class Work:
    """`refs` are those that differ from the host's and have not landed. A deleted ref is no work."""

    def __init__(self, own: GitFolder) -> None:
        self.own, record = own, own.record
        self.landed: dict[str, list[str]] = {}
        try:
            stored = json.loads((own.home / _LANDED).read_bytes())
            self.landed = {
                name: [_checked_id(value), str(target)] for name, (value, target) in stored.items()
            }
        except FileNotFoundError:
            pass
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise GitError(f"{own.home / _LANDED} is damaged") from None
        self.head = read_text(own.folder, HEAD).strip().removeprefix("ref: ")
        values = dict(record.refs) if self._has_no_new_ref() else self._listed()
        values |= self._detached() | self._stashes()
        self.head_ref = HEAD if HEAD in values else self.head
        self.head_commit = values.get(self.head_ref)
        old = record.refs | ({} if record.head.startswith("refs/") else {HEAD: record.head})
        self.refs = [
            Ref(name, old.get(name), value)
            for name, value in values.items()
            if value not in (old.get(name), self.landed.get(name, [None])[0])
        ]
        self.refs.sort(key=lambda ref: (ref.name != self.head_ref, ref.kind, ref.name))
        if len(self.refs) > MAX_REFS:
            raise GitError(f"it has more than {MAX_REFS:,} new branches, tags and stashes")

    @property
    def known(self) -> set[str]:
        """The commits and tags that the host has, or had."""
        record = self.own.record
        landed = (value for value, target in self.landed.values() if target != NOWHERE)
        ids = (*record.refs.values(), record.head_commit, *landed)
        return set(filter(None, ids))

    def has_objects(self) -> bool:
        """Whether the sandbox has stored any, as `git add` does."""
        with suppress(*MISSING), Folder.at(self.own.folder) as folder:
            return bool(set(folder.names("objects")) - {"info", "pack"} or folder.names("objects/pack"))
        return False

    def is_settled(self, ref: Ref) -> bool:
        return ref.new == self.landed.get(ref.name, [None])[0]

    def add(self, ref: Ref) -> None:
        """Adds a commit that was made of work which no ref names."""
        if not self.is_settled(ref):
            self.refs.append(ref)

    def note_landed(self, targets: dict[Ref, str]) -> None:
        record = self.own.record
        for ref, target in targets.items():
            if target != ref.name:
                self.landed[ref.name] = [ref.new, target]
            elif target == HEAD:
                record.head = ref.new
            else:
                record.refs[target] = ref.new
                self.landed.pop(target, None)
        with Folder.at(self.own.home) as home:
            home.replace(_LANDED, json.dumps(self.landed).encode())
        self.own.save()

    def drop(self, refs: list[Ref], *, head: bool) -> None:
        """Puts refs back as the host had them. With `head`, or if it is among them, HEAD and the index too."""
        record, git = self.own.record, self._git(writing=True)
        for ref in (ref for ref in refs if ref.name != STAGED):
            kept = self.landed.get(ref.name, [ref.old])[0]
            if ref.name.startswith("worktrees/") and not ref.name.endswith(f"/{HEAD}"):
                self.note_landed({ref: NOWHERE})
            elif files := [
                file
                for file in self._in_each_worktree(*_AUTOSTASHES)
                if read_text(self.own.folder, file).strip() == ref.new
            ]:
                above, _, name = files[0].rpartition("/")
                with Folder.at(self.own.folder) as folder, folder.enter(above) as parent:
                    parent.remove(name)
            elif ref.kind == "stash":
                if ref.new in (stashes := git.text("rev-list", "-g", STASH, "--").split()):
                    git.run(
                        "reflog",
                        "delete",
                        "--updateref",
                        "--rewrite",
                        f"{STASH}@{{{stashes.index(ref.new)}}}",
                    )
                if stashes in ([], [ref.new]):
                    git.run("update-ref", "-d", STASH)
            elif kept or (ref.kind == "head" and ref.name != HEAD and (kept := record.head_commit)):
                git.run("update-ref", "--no-deref", ref.name, kept)
            elif ref.name != HEAD:
                git.run("update-ref", "--no-deref", "-d", ref.name)
            if ref.name == self.head_ref:
                head, self.head_commit = head or not kept, kept
        if head:
            how = ["symbolic-ref"] if record.head.startswith("refs/") else ["update-ref", "--no-deref"]
            git.run(*how, HEAD, record.head)
        if head or any(ref.name == self.head_ref for ref in refs):
            commit = git.text("rev-parse", "-q", "--verify", HEAD, ok=(0, 1))
            git.run(
                "read-tree", "--no-sparse-checkout", *(["--reset", "-i", commit] if commit else ["--empty"])
            )

    def _git(self, *, writing: bool = False) -> Git:
        return replace(self.own.git(writing=writing), environment={"GIT_WORK_TREE": "/"})

    def _has_no_new_ref(self) -> bool:
        """Saves starting git for the many sandboxes that only read."""
        packed = "".join(f"{value} {name}\n" for name, value in self.own.record.refs.items())
        with suppress(OSError), Folder.at(self.own.folder) as folder:
            loose = (entry for top in ("refs", "reftable") for entry in folder.walk(top))
            is_bare = all(stat.S_ISDIR(status.st_mode) or _NO_WORK.match(path) for path, status in loose)
            return is_bare and read_text(self.own.folder, "packed-refs") == packed
        return False

    def _listed(self) -> dict[str, str]:
        listed = self._git().text("for-each-ref", "--format=%(objectname) %(refname) %(symref)")
        found = re.findall(rf"^({_ID}) (refs/[^ \n]+) $", listed, re.M)
        return {name: value for value, name in found if not _NO_WORK.match(name)}

    def _in_each_worktree(self, *files: str) -> list[str]:
        places = [""]
        with suppress(*MISSING), Folder.at(self.own.folder) as folder:
            places += [join("worktrees", name) for name in folder.names("worktrees")]
        return [join(place, file) for place in places for file in files]

    def _detached(self) -> dict[str, str]:
        values = {name: read_text(self.own.folder, name).strip() for name in self._in_each_worktree(HEAD)}
        return {name: value for name, value in values.items() if re.fullmatch(_ID, value)}

    def _stashes(self) -> dict[str, str]:
        ids = re.findall(rf"^{_ID} ({_ID}) ", read_text(self.own.folder, f"logs/{STASH}"), re.M)
        for file in (STASH, *self._in_each_worktree(*_AUTOSTASHES)):
            ids += re.findall(rf"^{_ID}$", read_text(self.own.folder, file), re.M)
        return {f"{STASH}/{value[:12]}": value for value in ids}


def _checked_id(value: str) -> str:
    if not re.fullmatch(_ID, value):
        raise ValueError(value)
    return value
