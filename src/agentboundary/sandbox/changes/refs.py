"""The changes that stand for work in git: a branch, a tag, a stash or a detached HEAD, with its new commits."""

import shlex
import stat
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from agentboundary._io.folder import FileState
from agentboundary.sandbox.changes.compare import Change
from agentboundary.sandbox.errors import CommitConflictError
from agentboundary.sandbox.guards.decision import controls_git, enclosing_git_folder
from agentboundary.text import counted, printable

REPOSITORY = "repository"  # the type of the change that stands for a new git folder, such as `lib/.git`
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

    type: str = "branch"  # or tag, stash, head, ref, repository
    old: str | None = None
    new: str | None = None
    commits: tuple[GitCommit, ...] = field(default=(), repr=False)  # oldest first
    landed_on: str | None = None  # the host's ref, once it is committed
    reason: str = ""  # why that has another name
    sources: tuple[str, ...] = field(default=(), repr=False)  # the host's refs that a branch was built on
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
        if not self.commits and self.type == REPOSITORY:
            return "new repository"
        if not self.commits:
            return f"at {self.new[:12]}" if self.new else ""
        subject = self.commits[-1].subject[:100]
        amount = "new repository, " * (self.type == REPOSITORY) + counted(len(self.commits), "commit")
        return subject if self.type == "stash" else f"{amount}: {subject}"

    def log(self) -> Iterator[bytes]:
        """Yields comment lines that name each commit and the paths that it changes."""
        yield comment(str(self))
        for commit in self.commits:
            lines = (f"commit {commit.id}", f"Author: {commit.author}", f"    {commit.subject}")
            yield from map(comment, (*lines, *(f"changes {path}" for path in commit.paths)))

    def __str__(self) -> str:
        text = Change.__str__(self)
        if self.landed_on and not f"/{self.path}".endswith(f"/{self.landed_on}"):
            text += f" -> {self.landed_on.split('/', 2)[-1]}" + f", since {self.reason}" * bool(self.reason)
        return text


def comment(text: str) -> bytes:
    return f"# {printable(text)}".rstrip().encode() + b"\n"


def without_git_internals(
    changes: list[Change], is_harmless: Callable[[Change], bool] = lambda _: False
) -> list[Change]:
    """Puts one entry in place of the files of each git folder that the sandbox made, as by `git clone`.

    Its settings and hooks stay listed unless they are harmless, as does all that is added to one of the host's.
    """
    folders = {change.path: enclosing_git_folder(change.path) for change in changes}
    new = {folders[c.path] for c in changes if c.kind == "added" and c.path == f"{folders[c.path]}/HEAD"}
    listed, counts = [], Counter[str]()
    for change in changes:
        folder = folders[change.path]
        is_plain = folder in new and change.kind == "added" and not change.conflict
        if (
            folder
            and is_plain
            and (change.is_directory or not controls_git(change.path) or is_harmless(change))
        ):
            counts[folder] += not change.is_directory
        else:
            listed.append(change)
    return listed + [Change(folder, "added", None, _FOLDER, files=count) for folder, count in counts.items()]


def refuse_objections(refs: list[RefChange]) -> None:
    """Raises if one of these may not land, which force does not change."""
    if refused := next((change for change in refs if change.conflict), None):
        error = CommitConflictError(change.path for change in refs if change.conflict)
        error.message = (
            f"Nothing was committed. Even force cannot land {printable(refused.path, 300)}: "
            f"{printable(refused.conflict or '', 600)}. Mend it in the sandbox, which `--resume ID` "
            "opens again. Or drop the commits and keep the changed files: "
            f"agentboundary sandbox discard {shlex.quote(printable(refused.path, 300))}"
        )
        error.args = (error.message,)
        raise error
