"""Mounts a pending sandbox through the daemon, and reviews its changes while it is mounted."""

import contextlib
import fcntl
import os
import shutil
import stat
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from agentboundary._io.folder import Folder
from agentboundary.policy.paths import PathRules, path_arguments
from agentboundary.sandbox.changes.pending import Pending
from agentboundary.sandbox.changes.review import Review, explained
from agentboundary.sandbox.changes.unjudged import unjudged_folders
from agentboundary.sandbox.changes.upper_layer import UPPER
from agentboundary.sandbox.errors import SandboxUnavailableError
from agentboundary.sandbox.filesystem.connection import acquire_daemon, held
from agentboundary.sandbox.filesystem.files import MountedFiles
from agentboundary.sandbox.git.folders import GitFolders
from agentboundary.sandbox.guards.decision import PROTECTED, SCRATCH, WorkspaceFacts
from agentboundary.sandbox.guards.facts import gather_facts
from agentboundary.sandbox.runtimes.place import project_place


class Denial(NamedTuple):
    """A refused access, and how often it was tried."""

    capability: str
    path: str
    is_directory: bool
    guard: str | None
    count: int  # type: ignore[assignment]

    @property
    def arguments(self) -> dict[str, Any]:
        return path_arguments(self.path, self.is_directory, self.guard)


class Events(NamedTuple):
    denials: list[Denial]
    dropped: int
    notices: list[str]


class Workspace(Review, MountedFiles):
    """A mounted sandbox. A command prefixed with `enter` sees it at `path`, and also needs `git`."""

    is_mounted = True

    def __init__(
        self, pending: Pending, *, shared: bool = False, hosted: bool = False, may_bypass: bool = False
    ) -> None:
        """`may_bypass` lets commands write dependency folders directly. The caller must then limit their size."""
        self.source, self.guard_git = pending.source, pending.guard_git
        self.directory, self.rules, self._pending = pending.directory, pending.rules, pending
        self.place = project_place(pending.source, pending.protected)
        self._reviewing = threading.RLock()
        with contextlib.ExitStack() as stack, explained(f"Cannot open {pending.source}"):
            self._home = stack.enter_context(Folder(pending.lock()))
            stack.callback(fcntl.flock, self._home.fd, fcntl.LOCK_UN)  # a forked child may hold a copy
            rules = PathRules(pending.rules)
            daemon = acquire_daemon(shared)
            stack.callback(daemon.release)
            with contextlib.ExitStack() as sent:
                places = [pending.directory, pending.source]
                self._served = _identity(pending.source)
                descriptors = [sent.enter_context(Folder.at(place)).fd for place in places]
                self._channel = daemon.connect(descriptors)
            stack.callback(self._channel.close)
            mount, self.daemon_pid = daemon.mount(), daemon.process.pid
            # The daemon must never look into its own mount.
            protected = [*pending.protected, pending.directory.parent, Path(mount["point"]).parent]
            facts = gather_facts(
                self.source, rules, self.guard_git, protected, pending.read_only, pending.scratch
            )
            self.git = GitFolders(pending.directory, facts, is_own=not hosted)
            self.git.start(self.source, pending.directory / UPPER)
            name = self._channel.ask(
                "attach",
                rules=[rule.to_dict() for rule in pending.rules],
                guarded=facts.guarded | dict.fromkeys(self.git.mount_points(), SCRATCH),
                guard_git=self.guard_git,
                max_bytes=pending.max_bytes,
                may_bypass=may_bypass,
            )
            self.path = f"{mount['point']}/{name}"
            self.enter = _entry_command(self.daemon_pid, mount["namespaces"])
            self._close = stack.pop_all().close

    @property
    def host_path(self) -> str:
        """The mounted tree as this process can reach it. Links in it lead to the host: follow none."""
        return f"/proc/{self.daemon_pid}/root{self.path}"

    def facts(self, paths: Iterable[str]) -> WorkspaceFacts:
        return self._pending.facts(paths)

    def unjudged(self) -> list[Path]:
        """Returns the upper layer, if commands write a part of it directly. The daemon does not count that."""
        return [self.directory / UPPER] if unjudged_folders(self._home) else []

    def close(self) -> None:
        """Unmounts. The changes stay pending."""
        with self._reviewing:
            self._close()

    def show(self, folder: Path, protected: list[Path], mounts: Iterable[Path]) -> Path:
        """Serves a folder of the host read-only, and returns where.

        It shows no ledgers, no `protected` paths, and no secrets but those that are `mounts` themselves.
        """
        point = Path(self.path).parent
        # The codebase is an empty mount point here, as a scratch folder is in the workspace.
        guards = {self.source: SCRATCH} | dict.fromkeys([*protected, point], PROTECTED)
        guarded = {str(p.relative_to(folder)): guard for p, guard in guards.items() if folder in p.parents}
        secrets = [rule.to_dict() for rule in self.rules if rule.secret]
        named = [str(path.relative_to(folder)) for path in mounts if folder in path.parents]
        name = self._channel.ask("show", folder=str(folder), guarded=guarded, secrets=secrets, named=named)
        return point / str(name)

    def refresh(self, deadline: float | None = None) -> bool:
        """Makes every edit on the host so far visible to commands. Returns False if the deadline came first."""
        with contextlib.suppress(TimeoutError), held(self._reviewing, deadline):
            current = _identity(self.source) or self._served
            replaced = str(self.source) if current != self._served else None
            self._channel.ask("refresh", deadline, new_source=replaced)
            self._served = current
            return True
        return False

    def drain(self, deadline: float | None = None) -> Events:
        """Collects the denials and notices. What misses the deadline comes with a later call."""
        batches = self._channel.drain(deadline)
        return Events(
            [Denial(*denial) for batch in batches for denial in batch["denials"]],
            sum(batch["dropped"] for batch in batches),
            [*self.git.take_notices(), *(notice for batch in batches for notice in batch["notices"])],
        )

    def _root(self) -> Folder:
        self.refresh()
        return Folder(os.open(self.host_path, os.O_PATH))

    @contextlib.contextmanager
    def _hold(self, *, writing: bool) -> Iterator[Folder]:
        with self._reviewing:
            try:
                self.busy_folders = frozenset(self._channel.ask("pause", writing=writing))
                yield self._home
            finally:
                self._channel.ask("resume", reload=writing)
                self.git.may_lack_folder |= writing


def _identity(folder: Path) -> tuple[int, int] | None:
    """Identifies the folder at this path. A link that was put in its place does not count."""
    with contextlib.suppress(OSError):
        if stat.S_ISDIR((status := folder.lstat()).st_mode):
            return status.st_dev, status.st_ino
    return None


def _entry_command(pid: int, namespaces: list[str]) -> list[str]:
    if not namespaces:
        return []
    nsenter = shutil.which("nsenter", path=os.defpath) or shutil.which("nsenter")
    if nsenter is None:
        raise SandboxUnavailableError("The sandbox needs the nsenter program. Install util-linux.")
    return [nsenter, f"--target={pid}", *(f"--{name}" for name in namespaces), "--preserve-credentials", "--"]
