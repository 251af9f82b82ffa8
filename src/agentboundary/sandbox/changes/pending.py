"""A sandbox's state on disk, under its id. Nothing here needs a mount.

pending.json   format, source, rules and protections
files/         the upper layer: every file that the sandbox added or changed
marks.jsonl    the upper layer's log of base states and whiteouts
reads.jsonl    the version of each of the host's files that the sandbox read
git/           the sandbox's own git folders
overlays/      the folders of the upper layer that commands have written directly since the last start,
               and the files of the host that they were shown there
staged/        only during a commit
"""

import contextlib
import fcntl
import json
import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from agentboundary._io.folder import Folder, remove_tree
from agentboundary._io.locks import is_locked
from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.locations import state_directory
from agentboundary.policy.paths import PathRules, RuleLike
from agentboundary.sandbox.changes.journal import STAGED
from agentboundary.sandbox.changes.review import AnyPath, Review, explained, relative_path
from agentboundary.sandbox.changes.staging import Stages
from agentboundary.sandbox.changes.upper_layer import create_layer
from agentboundary.sandbox.errors import InvalidConfigurationError, SandboxError, SandboxNotFoundError
from agentboundary.sandbox.guards.decision import GIT_CONTROL, WorkspaceFacts
from agentboundary.sandbox.guards.facts import gather_facts, protected_inside
from agentboundary.sandbox.guards.host_git import files_git_runs
from agentboundary.text import printable

_FORMAT = 2  # format 1 is the same, without git/
DEFAULT_MAX_BYTES = 16 << 30
_SETTINGS = "pending.json"
_ID = re.compile(r"\w[\w-]{0,99}", re.ASCII)


class PendingInUseError(SandboxError):
    """Another process holds the sandbox's lock."""


class Pending(Review):
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.id = directory.name
        file = directory / _SETTINGS
        try:
            stored = json.loads(file.read_bytes())
            if stored["format"] not in (1, _FORMAT):
                raise SandboxError(f"{file}: format {stored['format']!r} needs a newer agentboundary")
            self.source = Path(stored["source"])
            self.created_at = datetime.fromisoformat(stored["created_at"]).astimezone(UTC)
            self.rules = list(PathRules(stored["rules"]).rules)
            self.guard_git = stored["guard_git"] is not False
            self.protected = [Path(path) for path in stored["protected"]]
            self.read_only = [relative_path(path) for path in stored["read_only"]]
            self.scratch = [relative_path(path) for path in stored["scratch"]]
            self.max_bytes = int(stored["max_bytes"])
            self.metadata: dict[str, Any] = dict(stored["metadata"])
        except FileNotFoundError:
            raise SandboxNotFoundError(self.id) from None
        except (
            OSError,
            ValueError,
            KeyError,
            TypeError,
            AttributeError,
            OverflowError,
            RecursionError,
        ) as error:
            raise SandboxError(f"{file} cannot be read: {printable(repr(error), 200)}") from None

    @classmethod
    def create(
        cls,
        source: AnyPath,
        rules: Iterable[RuleLike],
        *,
        id: str | None = None,
        guard_git: bool = True,
        protected: Iterable[AnyPath] = (),
        read_only: Iterable[AnyPath] = (),
        scratch: Iterable[AnyPath] = (),
        max_bytes: int | None = None,
        metadata: Mapping[str, Any] | None = None,
        home: AnyPath | None = None,
    ) -> Self:
        root, directory = Path(source).resolve(), _home(home) / (id or f"sb_{os.urandom(8).hex()}")
        if not root.is_dir():
            raise InvalidConfigurationError(f"{printable(str(source))} is not a folder")
        if id and not _ID.fullmatch(id):
            raise InvalidConfigurationError(f"'{printable(id)}' cannot be a sandbox's id")
        folders = sorted({relative_path(path) for path in scratch})
        if "" in folders:
            raise InvalidConfigurationError("The whole workspace cannot be a scratch folder")
        hidden = [Path(path).absolute() for path in protected]
        protected_inside(root, hidden, directory.parent)
        settings = {
            "format": _FORMAT,
            "source": str(root),
            "created_at": datetime.now(UTC).isoformat(),
            "rules": [rule.to_dict() for rule in PathRules(rules).rules],
            "guard_git": guard_git,
            "protected": [str(path) for path in hidden],
            "read_only": [relative_path(path) for path in read_only],
            "scratch": folders,
            "max_bytes": DEFAULT_MAX_BYTES if max_bytes is None else max_bytes,
            "metadata": dict(metadata or {}),
        }
        with explained(f"Cannot keep a sandbox's changes in {directory}"):
            directory.parent.mkdir(0o700, parents=True, exist_ok=True)
            directory.mkdir(0o700)
            with Folder.at(directory) as folder:
                create_layer(folder)
                folder.replace(_SETTINGS, json.dumps(settings, indent=1).encode())
        return cls(directory)

    @classmethod
    def open(cls, id: str, home: AnyPath | None = None) -> Self:
        """Opens a sandbox by its id, or by a unique prefix of that."""
        return cls(state_folder(id, home))

    @classmethod
    def all(cls, home: AnyPath | None = None) -> list[Self]:
        """Returns the sandboxes that can be read, oldest first."""
        found = []
        for directory in state_folders(home):
            with contextlib.suppress(AgentBoundaryError):
                found.append(cls(directory))
        return sorted(found, key=lambda pending: pending.created_at)

    @property
    def in_use(self) -> bool:
        return is_locked(self.directory)

    @property
    def has_interrupted_commit(self) -> bool:
        return os.path.lexists(self.directory / STAGED)

    def facts(self, paths: Iterable[str]) -> WorkspaceFacts:
        rules, protected = PathRules(self.rules), [*self.protected, self.directory.parent]
        facts = gather_facts(self.source, rules, self.guard_git, protected, self.read_only, self.scratch)
        nested = dict.fromkeys(files_git_runs(self.source, paths) if self.guard_git else (), GIT_CONTROL)
        return WorkspaceFacts(rules, nested | facts.guarded, self.guard_git)

    def lock(self, seconds: float = 1) -> int:
        """Locks the state folder, and returns the descriptor whose closing releases the lock."""
        return _lock(self.directory, seconds)

    def remove(self) -> None:
        """Deletes the state folder with whatever is pending, even the rest of an interrupted commit."""
        remove_state(self.directory, self.source)

    @contextlib.contextmanager
    def _hold(self, *, writing: bool) -> Iterator[Folder]:
        try:
            home = Folder(self.lock(1 if writing else 0))
        except PendingInUseError:
            if writing:
                raise
            home = Folder.at(self.directory)  # a running sandbox can still be read
        with home:
            yield home


def state_folders(home: AnyPath | None = None) -> list[Path]:
    """Returns the folder of every sandbox, whether or not it can be read."""
    return sorted(path for path in _home(home).glob("*") if _ID.fullmatch(path.name) and path.is_dir())


def state_folder(id: str, home: AnyPath | None = None) -> Path:
    """Finds a sandbox's folder by its id, or by a unique prefix of that."""
    if not _ID.fullmatch(id):
        raise SandboxNotFoundError(id)
    if (exact := _home(home) / id).is_dir():
        return exact
    found = [directory for directory in state_folders(home) if directory.name.startswith(id)]
    if len(found) > 1:
        raise InputError(f"{len(found)} sandboxes have an id that starts with {id}; give more of it")
    if not found:
        raise SandboxNotFoundError(id)
    return found[0]


def remove_state(directory: Path, source: Path | None = None) -> None:
    """Deletes a sandbox's folder, however damaged, and what an interrupted commit staged in its source."""
    with contextlib.suppress(SandboxNotFoundError), Folder(_lock(directory, 1)) as home:
        if source:
            with (
                contextlib.suppress(OSError, SandboxError),
                Folder.at(source) as root,
                Stages(home, root) as stages,
            ):
                stages.remove()
        with explained(f"Cannot remove {directory}"):
            with contextlib.suppress(IsADirectoryError):
                home.remove(_SETTINGS)
            remove_tree(home)
            directory.rmdir()


def _lock(directory: Path, seconds: float) -> int:
    try:
        fd = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
    except FileNotFoundError:
        raise SandboxNotFoundError(directory.name) from None
    deadline = time.monotonic() + seconds
    while True:
        try:
            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return fd
        except BlockingIOError:
            if time.monotonic() >= deadline:
                os.close(fd)
                advice = "Stop it, or wait until its command has ended."
                raise PendingInUseError(f"Sandbox {directory.name} is in use. {advice}") from None
            time.sleep(0.01)


def _home(home: AnyPath | None) -> Path:
    return Path(home).absolute() if home else state_directory() / "sandboxes"
