"""What a runtime is given and what it must do. Sessions, streams and receipts are built on this alone."""

import socket
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from agentboundary.sandbox.types import ResourceLimits

WORKSPACE = "/workspace"
HOME = "/home/sandbox"
CONTROL = "/run/agentboundary"
KILLED = 137  # the exit code after SIGKILL


@dataclass(frozen=True)
class Layout:
    """The host's folders behind what one sandbox sees."""

    sandbox_id: str
    source: Path  # the real codebase, which must never be reachable itself
    workspace: Path  # the judged view of it, for WORKSPACE
    binds: Sequence[tuple[str, str]]  # further judged views, read-only, and where each goes
    enter: Sequence[str]  # the nsenter command after which those are mounted; empty if the host has them
    tmp: Path
    home: Path  # for HOME
    control: Path  # for CONTROL, read-only
    own: Path  # an empty folder for the runtime's use
    scratch: Mapping[str, Path]  # a folder of the workspace, and the native folder that covers it
    mounts: Sequence[Path]  # read-only, at the same path
    protected: Sequence[Path]  # unreachable, even below one of `mounts`
    tools: Sequence[str]  # further programs of the caller's PATH that should run inside
    limits: ResourceLimits
    image: str | None


@dataclass(frozen=True)
class Launch:
    """One command. The descriptors stay the caller's, who closes them as soon as `spawn` returns."""

    argv: Sequence[str]
    env: Mapping[str, str]  # all of it; nothing is inherited
    workdir: str
    stdin: int
    stdout: int
    stderr: int
    terminal: bool = False  # stdin is a pseudo-terminal that the command gets as its controlling one


class Process(ABC):
    """A confined command. Whatever it started ends when it does."""

    @abstractmethod
    def fileno(self) -> int:
        """A descriptor that becomes readable when the command has ended."""

    @abstractmethod
    def is_running(self) -> bool:
        """Whether the command is still alive. Safe from any thread, until `wait`."""

    @abstractmethod
    def host_pid(self) -> int:
        """The host's id for a lasting process in the command's pid namespace."""

    @abstractmethod
    def kill(self) -> None:
        """Ends the command and its descendants. Safe from any thread, at any time."""

    @abstractmethod
    def wait(self) -> int | None:
        """Frees what the process held. The exit code (128 + N after signal N), or None if it never began."""


class Runtime(ABC):
    needs_host_mount: ClassVar[bool] = False  # it cannot enter the filesystem's private namespace
    environment: dict[str, str]  # PATH and the like, known once it has started

    def __init__(self, layout: Layout) -> None:
        self.layout = layout

    @staticmethod
    @abstractmethod
    def unavailable_reason() -> str | None:
        """Tries for real whether this machine can run it, and names the cause and the fix if not."""

    @abstractmethod
    def start(self) -> None:
        """Raises if a requested limit or setting cannot be honoured. `stop` is called even then."""

    @abstractmethod
    def spawn(self, launch: Launch) -> Process: ...

    @abstractmethod
    def listen(self, port: int) -> socket.socket:
        """A listening socket on the loopback interface that the sandbox's commands share."""

    @abstractmethod
    def stop(self) -> None:
        """Called when every process has been waited for."""
