"""The changes that stand for work in git: a branch, a tag, a stash or a detached HEAD, with its new commits."""

from dataclasses import dataclass, field
from typing import NamedTuple

from agentboundary.sandbox.changes.compare import Change
from agentboundary.text import counted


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
