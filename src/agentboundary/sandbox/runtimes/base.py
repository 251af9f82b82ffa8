"""The interface that every runtime implements."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

from agentboundary.sandbox.guest import NO_GUEST, Guest
from agentboundary.sandbox.runtimes.descriptors import is_readable
from agentboundary.sandbox.runtimes.inner_sockets import InnerSockets
from agentboundary.sandbox.types import ResourceLimits

WORKSPACE = "/workspace"
HOME = "/home/sandbox"
CONTROL = "/run/agentboundary"
KILLED = 137  # the exit code after SIGKILL
SHM_NAMES = 100_000


class GitMount(NamedTuple):
    """A git folder of the sandbox's own."""

    folder: Path
    path: str  # of its work tree in the workspace
    prefix: str  # of the workspace in its work tree
    on_host: str  # that work tree

    def at(self, workspace: Path) -> list[tuple[Path, Path]]:
        """Returns its bind. One above the workspace has a place only if the path there ends with the prefix."""
        top = str(workspace).removesuffix(f"/{self.prefix}") if self.prefix else str(workspace / self.path)
        return [] if self.prefix and top in ("", str(workspace)) else [(self.folder, Path(top, ".git"))]


@dataclass(frozen=True)
class Layout:
    """The host's folders and the limits for one sandbox."""

    sandbox_id: str
    source: Path  # the real codebase, which must never be reachable itself
    workspace: Path  # its FUSE view
    place: Path  # where commands see that. WORKSPACE leads there too
    binds: Sequence[tuple[str, str]]  # further folders, read-only, and where each goes
    enter: Sequence[str]  # the nsenter command for their mount namespace; empty if it is the host's
    tmp: Path
    beside: Path  # holds the folders that lead to `place`, each at its own path
    home: Path  # for HOME
    control: Path  # for CONTROL, read-only
    own: Path  # an empty folder for the runtime's use
    scratch: Mapping[str, Path]  # a folder of the workspace, and the native folder that covers it
    mounts: Sequence[Path]  # read-only, at the same path
    views: Mapping[Path, Path]  # the real path of each folder among them, and its FUSE view
    protected: Sequence[Path]  # unreachable, even below one of `mounts`
    tools: Sequence[str]  # further programs of the caller's PATH that should run inside
    limits: ResourceLimits
    image: str | None
    git: Sequence[GitMount] = ()
    unjudged: Callable[[], list[Path]] = list  # further folders that commands now write natively
    daemon_pid: int = 0  # of the filesystem's process, whose mount namespace `enter` leads to
    guest: Guest = NO_GUEST  # only bwrap takes one

    @property
    def shm_bytes(self) -> int:
        """The size of /dev/shm, which lies in memory."""
        most = self.limits.memory_bytes or os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 4
        return min(most, self.limits.scratch_bytes or most)

    def workspace_mounts(self, target: Path) -> list[tuple[Path, Path]]:
        """Lists the (source, target) binds that show the workspace at `target`."""
        scratch = [(native, target / name) for name, native in self.scratch.items()]
        return [(self.workspace, target), *(bind for git in self.git for bind in git.at(target)), *scratch]


@dataclass(frozen=True)
class Launch:
    """A command to start. The caller closes the descriptors after `spawn`."""

    argv: Sequence[str]
    env: Mapping[str, str]  # all of it; nothing is inherited
    workdir: str
    stdin: int
    stdout: int
    stderr: int
    terminal: bool = False  # stdin becomes the controlling terminal


class Process(ABC):
    """A confined command. Its descendants end with it."""

    def __init__(self, pidfd: int, ended: int, resources: ExitStack) -> None:
        self.ended = ended  # a descriptor, readable once the command has ended
        self._pidfd, self._resources = pidfd, resources
        self._lock = threading.Lock()
        self._reaped = False

    def is_running(self) -> bool:
        return not (self._reaped or is_readable(self._pidfd))

    def kill(self) -> None:
        """Kills the command and its descendants. Safe from any thread, at any time."""
        with self._lock, suppress(ProcessLookupError):
            if self.is_running():
                self._kill()

    def wait(self) -> int | None:
        """Waits and cleans up. Returns the exit code (128 + signal), or None if it never started."""
        if not self._reaped:
            is_readable(self._pidfd, None)
        with self._lock:
            if not self._reaped:
                self._exit_code, self._reaped = self._reap(), True
                self._resources.close()
        return self._exit_code

    @abstractmethod
    def host_pid(self) -> int:
        """The host's pid for the root process in the command's pid namespace."""

    @abstractmethod
    def _kill(self) -> None: ...

    @abstractmethod
    def _reap(self) -> int | None: ...


class PipedProcess(NamedTuple):
    """A command that came with pipes. These are the caller's ends, which `pipes` closes."""

    process: Process
    stdin: int
    stdout: int
    stderr: int
    pipes: ExitStack


class Runtime(ABC):
    needs_host_mount: ClassVar[bool] = False  # it cannot enter the filesystem's private namespace
    may_change_network: ClassVar[bool] = False  # this process can set routes and firewall rules in it
    environment: dict[str, str]  # PATH and the like, known once it has started
    shown: Sequence[Path] = ()  # the host's paths that commands see as they are, such as /usr
    masked: Sequence[Path] = ()  # what is covered below those
    unlimited: str | None = None  # a notice of the default limits that it cannot enforce

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.on_spawn: Callable[[], None] = lambda: None
        self._resources = ExitStack()
        self._processes: list[Process] = []
        self._starting = 0
        self._lock = threading.Lock()

    @staticmethod
    @abstractmethod
    def unavailable_reason() -> str | None:
        """Returns why this machine cannot run it, with the fix, or None."""

    @abstractmethod
    def start(self) -> None:
        """Sets up, or raises if a setting cannot be enforced. `stop` is called either way."""

    def spawn(self, launch: Launch) -> Process:
        with self._starting_processes() as started:
            started.append(self._spawn(launch))
        return started[0]

    def spawn_on_standby(
        self, argv: Sequence[str], env: Mapping[str, str], workdir: str
    ) -> PipedProcess | None:
        """Starts a command in a process that was confined ahead of time, if there is one that fits."""
        return None

    def prepare_next(self) -> None:  # noqa: B027
        """Gets ready for another command in the background, if this runtime can."""

    @contextmanager
    def _starting_processes(self) -> Iterator[list[Process]]:
        with self._lock:
            self._starting += 1
        started: list[Process] = []
        try:
            yield started
        finally:
            with self._lock:
                self._starting -= 1
                self._processes = [*self.processes(), *started]
        if started:
            self.on_spawn()

    def processes(self) -> list[Process]:
        """Lists the commands and shells that are running."""
        return [process for process in self._processes if process.is_running()]

    def while_idle(self, work: Callable[[], None]) -> None:
        """Does the work if no command is running, and lets none start meanwhile."""
        with self._lock:
            if not (self._starting or self.processes()):
                work()

    @abstractmethod
    def _spawn(self, launch: Launch) -> Process: ...

    @abstractmethod
    def inner_sockets(self, resources: ExitStack) -> InnerSockets:
        """Starts what makes sockets in the sandbox's network, until `resources` closes. The sockets outlive it."""

    def tried_direct_connection(self) -> bool:
        """Whether a command has tried to reach the network without the proxy since the last call, if that is known."""
        return False

    def stray_files_notice(self) -> str | None:
        """Says what commands have written beside the project since the last call."""
        return None

    def stop(self) -> None:
        """Frees everything, once every process has been waited for."""
        self._resources.close()
