"""Where a sandbox keeps its git folders, and what it remembers of the repository that each came from.

git/NAME/folder/        the git folder. Commands write it, so whatever reads it treats it as hostile
git/NAME/base/          the host's objects that it borrows, which commands can only read
git/NAME/record.json    the `GitRecord`
git/NAME/placeholders   the ids, in binary, of the blobs whose content is a placeholder
"""

import hashlib
import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from agentboundary._io.folder import Folder, join
from agentboundary.locations import state_directory
from agentboundary.sandbox.errors import SandboxError
from agentboundary.sandbox.git.runner import Git
from agentboundary.text import printable

GIT = "git"
_FORMAT, _SUBFOLDER_FORMAT = 1, 2
_RECORD = "record.json"
_PLACEHOLDERS = "placeholders"
_BASES = "/run/agentboundary-git"


@dataclass
class GitRecord:
    """A repository of the host, as it was when the sandbox's git folder last followed it."""

    path: str  # of the work tree in the workspace; empty if it is the workspace, or lies above it
    prefix: str  # as `subfolder`, in a stored sandbox whose git folder has the whole repository's history
    work_tree: str
    git_folder: str  # holds HEAD and the index
    common_folder: str  # holds objects and refs; differs from `git_folder` in a linked worktree
    object_format: str = "sha1"
    head: str = ""  # a branch's full name, which may be unborn, or a commit id if detached
    refs: dict[str, str] = field(default_factory=dict)  # ids by full name. One that both sides moved stays
    index: str = ""  # a digest of the entries that the sandbox's index was given
    stamp: str = ""  # changes whenever the host's refs or index do
    subfolder: str = (
        ""  # the workspace's path in a work tree above it. Ids and paths are then the subfolder's
    )
    origins: dict[str, str] = field(default_factory=dict)  # the host's id for each that a ref has had there

    @property
    def top(self) -> str:
        """The host's folder from which the paths in the sandbox's commits start."""
        return os.path.join(self.work_tree, self.subfolder)

    @property
    def head_commit(self) -> str | None:
        return self.refs.get(self.head) if self.head.startswith("refs/") else self.head

    @property
    def id_bytes(self) -> int:
        return hashlib.new(self.object_format).digest_size

    def in_workspace(self, path: str) -> str | None:
        """Turns a path of the repository into one of the workspace, or None if it lies outside."""
        start = join(self.prefix, "")
        return join(self.path, path.removeprefix(start)) if path.startswith(start) else None


class GitFolder:
    """One of a sandbox's git folders, with its record."""

    def __init__(self, home: Path, record: GitRecord) -> None:
        self.home, self.record = home, record
        self.folder, self.base = home / "folder", home / "base"
        self.base_inside = f"{_BASES}/{home.name}"

    @classmethod
    def new(cls, state: Path, record: GitRecord) -> Self:
        """Names the place for one. It exists once it is saved."""
        return cls(state / GIT / hashlib.sha256(os.fsencode(record.path)).hexdigest()[:12], record)

    @classmethod
    def all(cls, state: Path) -> list[Self]:
        """Returns those in a sandbox's state folder, outermost first."""
        found = []
        for file in state.glob(f"{GIT}/*/{_RECORD}"):
            try:
                stored = json.loads(file.read_bytes())
                if stored.pop("format") not in (_FORMAT, _SUBFOLDER_FORMAT):
                    raise SandboxError(f"{file}: its format needs a newer agentboundary")
                found.append(cls(file.parent, _checked(GitRecord(**stored))))
            except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
                raise SandboxError(f"{file} cannot be read: {printable(repr(error), 200)}") from None
        return sorted(found, key=lambda one: one.record.path)

    def save(self) -> None:
        stored = {"format": _SUBFOLDER_FORMAT if self.record.subfolder else _FORMAT, **asdict(self.record)}
        if not self.record.subfolder:
            del stored["subfolder"], stored["origins"]
        with Folder.at(self.home) as home:
            home.replace(_RECORD, json.dumps(stored).encode())

    def git(self, *, writing: bool = False) -> Git:
        """Returns confined git on this folder. It has no work tree, and sees nothing of the host's."""
        return Git(self.folder, writable=[self.folder] * writing, elsewhere={self.base_inside: self.base})

    def placeholders(self) -> set[str]:
        """Returns the ids of the blobs that are hidden. Never send or take a delta against one."""
        return {
            name.hex() for name in split_ids((self.home / _PLACEHOLDERS).read_bytes(), self.record.id_bytes)
        }

    def save_placeholders(self, ids: bytes) -> None:
        with Folder.at(self.home) as home:
            home.replace(_PLACEHOLDERS, ids)


def _checked(record: GitRecord) -> GitRecord:
    values = asdict(record)
    texts = [*values.pop("refs").values(), *values.pop("origins").values(), *values.values()]
    if record.object_format not in ("sha1", "sha256") or not all(isinstance(text, str) for text in texts):
        raise ValueError("a value is of the wrong kind")
    return record


def shared_cache() -> Path:
    """Returns the folder that keeps what has been read of the user's own repositories."""
    return state_directory() / "git-objects"


def split_ids(data: bytes, size: int) -> list[bytes]:
    return [data[start : start + size] for start in range(0, len(data), size)]
