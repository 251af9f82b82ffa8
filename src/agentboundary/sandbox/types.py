"""The values that a sandbox takes and gives."""

import math
import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, Literal, NamedTuple, Protocol, Self

from agentboundary.sandbox.errors import CommandExecutionError, InvalidConfigurationError, SandboxError
from agentboundary.text import printable

CommandLine = str | Sequence[str]


def new_id(prefix: str) -> str:
    return f"{prefix}_{os.urandom(8).hex()}"


class SandboxStatus(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    STOPPED = "stopped"
    ERROR = "error"


class SessionStatus(StrEnum):
    UNKNOWN = "unknown"
    ACTIVE = "active"
    CLOSED = "closed"


class RuntimeType(StrEnum):
    BWRAP = "bwrap"
    DOCKER = "docker"


@dataclass(frozen=True)
class ResourceLimits:
    """Limits for one sandbox. A limit that is given is enforced, or the sandbox does not start."""

    memory_bytes: int | None = None
    cpu_quota: int | None = None  # microseconds in each 100 ms, so 200_000 is two cores
    cpu_shares: int | None = None
    pids_limit: int | None = None
    timeout_seconds: float | None = None  # for each command, whatever the command asks for
    pending_bytes: int | None = None
    output_bytes: int | None = None  # kept of each stream of each command
    scratch_bytes: int | None = None  # /tmp, ~ and the scratch folders together

    def __post_init__(self) -> None:
        for name, value in self.to_dict().items():
            kinds = (int, float) if name == "timeout_seconds" else (int,)
            if type(value) not in kinds or not 0 < value < math.inf:
                raise InvalidConfigurationError(f"The limit {name} must be a number above 0, not {value!r}")
            if type(value) is int and value >= 2**63:  # the kernel would take it for a small one
                raise InvalidConfigurationError(f"The limit {name} must be below 2**63")

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        known = [limit.name for limit in fields(cls)]
        if unknown := sorted(data.keys() - known):
            raise InvalidConfigurationError(f"Unknown limit {unknown[0]!r}. Known: {', '.join(known)}")
        return cls(**data)

    @classmethod
    def of(cls, given: Self | Mapping[str, Any] | None) -> Self:
        return cls.from_dict(given or {}) if given is None or isinstance(given, Mapping) else given


@dataclass(frozen=True)
class ExecResult:
    """The outcome of a command. `stdout` and `stderr` are the exact bytes, decoded as UTF-8."""

    stdout: str
    stderr: str
    exit_code: int
    duration: timedelta = timedelta(0)
    command: str = ""
    stdout_bytes: bytes = field(default=b"", repr=False)
    stderr_bytes: bytes = field(default=b"", repr=False)
    truncated: bool = False  # the middle of a stream was dropped, to stay within `output_bytes`

    @property
    def success(self) -> bool:
        return self.exit_code == 0

    @property
    def output(self) -> str:
        return "\n".join(text for text in (self.stdout, self.stderr) if text)

    def raise_on_error(self) -> Self:
        if not self.success:
            raise CommandExecutionError(self.command, self.exit_code, self.stdout, self.stderr)
        return self


class CommandTimeoutError(SandboxError):
    """The command was killed at its time limit. What it had printed is kept."""

    def __init__(self, command: str, timeout_seconds: float, result: ExecResult | None = None) -> None:
        super().__init__(f"Stopped after {timeout_seconds:g} s: {printable(command, 200)}")
        self.command = command
        self.timeout_seconds = timeout_seconds
        self.result = result
        self.stdout = result.stdout if result else ""
        self.stderr = result.stderr if result else ""


class Chunk(bytes):
    """A piece of a command's output."""

    stream: Literal["stdout", "stderr"]

    def __new__(cls, data: bytes, stream: Literal["stdout", "stderr"] = "stdout") -> Self:
        chunk = super().__new__(cls, data)
        chunk.stream = stream
        return chunk


class CommandRequest(NamedTuple):
    """The arguments of `Sandbox.exec`, which takes its signature from here."""

    command: CommandLine
    stdin: str | bytes | None = None
    env: Mapping[str, str] | None = None
    workdir: str | None = None
    timeout: float | timedelta | None = None

    @property
    def argv(self) -> list[str]:
        command = self.command
        return ["/bin/sh", "-c", command] if isinstance(command, str) else list(map(os.fspath, command))

    @property
    def text(self) -> str:
        return self.command if isinstance(self.command, str) else shlex.join(self.argv)

    @property
    def stdin_bytes(self) -> bytes:
        stdin = self.stdin
        return stdin.encode(errors="surrogateescape") if isinstance(stdin, str) else bytes(stdin or b"")


class PreparedCommand(Protocol):
    """A command that can be run once, through `result` or `run`. Any thread may cancel it."""

    duration: timedelta
    deadline: float
    cancelled: bool

    def cancel(self) -> None: ...
    def result(self) -> ExecResult: ...
    def run(self, sink: Callable[[Chunk], None], on_start: Callable[[], None] = ...) -> int: ...


class Refusal(NamedTuple):
    """An access that was refused, and how often."""

    capability: str
    resource: str
    times: int


@dataclass(frozen=True)
class SandboxInfo:
    id: str
    codebase_id: str
    status: SandboxStatus
    permissions: list[Any] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    runtime: RuntimeType = RuntimeType.BWRAP
    image: str | None = None
    resources: ResourceLimits | None = None
    created_at: datetime | None = None
    started_at: datetime | None = None
    stopped_at: datetime | None = None
    expires_at: datetime | None = None


@dataclass(frozen=True)
class Session:
    id: str
    sandbox_id: str
    status: SessionStatus
    shell: str
    created_at: datetime | None = None
    closed_at: datetime | None = None


@dataclass(frozen=True)
class Codebase:
    id: str
    name: str
    owner_id: str
    size: int = 0
    file_count: int = 0
    created_at: datetime | None = None
    updated_at: datetime | None = None


@dataclass(frozen=True)
class FileInfo:
    path: str
    name: str
    is_dir: bool
    size: int = 0
    modified_at: datetime | None = None


@dataclass(frozen=True)
class UploadResult:
    codebase_id: str
    file_path: str
    size: int
    checksum: str
