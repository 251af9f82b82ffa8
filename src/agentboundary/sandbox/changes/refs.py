"""The changes that stand for work in git: a branch, a tag, a stash or a detached HEAD, with its new commits."""

import stat
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from agentboundary._io.folder import FileState
from agentboundary.sandbox.changes.compare import Change
from agentboundary.sandbox.guards.decision import controls_git, enclosing_git_folder
from agentboundary.text import counted

_FOLDER = FileState(stat.S_IFDIR | 0o755, 0, 0, 0)


class GitCommit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    author: str
    subject: str
    paths: tuple[str, ...]  # in the workspace


@dataclass(frozen=True, slots=True)
class RefChange(Change):
    """Its `path` is the ref's full name, after the folder of a nested repository: `lib/refs/heads/main`."""

    type: str = "branch"  # or tag, stash, head
    old: str | None = None
    new: str | None = None
    commits: tuple[GitCommit, ...] = field(default=(), repr=False)  # oldest first
    landed_on: str | None = None  # the host's ref, once it is committed
    reason: str = ""  # why that has another name
    packed_bytes: int = field(default=0, repr=False, compare=False)  # of all its repository's new objects

    @property
    def before(self) -> str | None:
        return self.old

    @property
    def after(self) -> str | None:
        return self.new

    @property
    def before_type(self) -> str | None:
        return self.type if self.old else None

    @property
    def after_type(self) -> str | None:
        return self.type

    @property
    def detail(self) -> str:
        if not self.commits:
            return f"at {self.new[:12]}" if self.new else ""
        subject = self.commits[-1].subject[:100]
        return subject if self.type == "stash" else f"{counted(len(self.commits), 'commit')}: {subject}"

    def __str__(self) -> str:
        text = Change.__str__(self)
        if self.landed_on and not f"/{self.path}".endswith(f"/{self.landed_on}"):
            text += f" -> {self.landed_on.split('/', 2)[-1]}" + f", since {self.reason}" * bool(self.reason)
        return text


def without_git_internals(changes: list[Change]) -> list[Change]:
    """Puts one entry in place of the files of each git folder that the sandbox made, as by `git clone`.

    Its settings and hooks stay listed, and so does whatever is added to a git folder that the host has.
    """
    folders = {change.path: enclosing_git_folder(change.path) for change in changes}
    new = {folders[c.path] for c in changes if c.kind == "added" and c.path == f"{folders[c.path]}/HEAD"}
    listed, counts = [], Counter[str]()
    for change in changes:
        folder = folders[change.path]
        is_plain = change.kind == "added" and not change.conflict
        if folder and folder in new and is_plain and (change.is_directory or not controls_git(change.path)):
            counts[folder] += not change.is_directory
        else:
            listed.append(change)
    return listed + [Change(folder, "added", None, _FOLDER, files=count) for folder, count in counts.items()]
