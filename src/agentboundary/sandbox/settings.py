"""The settings that are stored with a sandbox, and the checks and parsers for their values."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import timedelta
from pathlib import Path
from typing import Any, Self

from agentboundary.sandbox.errors import InvalidConfigurationError, SandboxError
from agentboundary.sandbox.types import ResourceLimits, RuntimeType
from agentboundary.text import printable

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath] | None
Duration = float | timedelta | None

DEFAULT_OUTPUT_BYTES = 16 * 2**20
DEFAULT_SCRATCH_BYTES = 32 * 2**30
DEFAULT_TIMEOUT_SECONDS = 3600.0
_UNITS = {"": 0, "k": 10, "m": 20, "g": 30, "t": 40}


@dataclass(frozen=True)
class Settings:
    """The `metadata` of pending.json. It holds no values of variables, since they may be secrets."""

    ledger: str
    runtime: str = RuntimeType.BWRAP
    image: str | None = None
    resources: Mapping[str, Any] = field(default_factory=dict)
    mounts: Sequence[str] = ()
    allow_hosts: Sequence[str] = ()
    passed_variables: Sequence[str] = ()
    tools: Sequence[str] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    owner_id: str | None = None
    codebase_name: str | None = None
    actor: str | dict[str, str] | None = None
    agent: dict[str, str] | None = None

    def __post_init__(self) -> None:
        if runtime_type(self.runtime) is not RuntimeType.DOCKER and self.image:
            raise InvalidConfigurationError("An image needs the docker runtime")

    @property
    def limits(self) -> ResourceLimits:
        return ResourceLimits.from_dict(self.resources)

    def environment(self, env: Mapping[str, str] | None) -> dict[str, str]:
        """Adds `env` to the variables that are passed in from this process."""
        return {name: os.environ[name] for name in self.passed_variables if name in os.environ} | {
            **(env or {})
        }

    def to_dict(self) -> dict[str, Any]:
        return {setting.name: getattr(self, setting.name) for setting in fields(Settings)}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        if "ledger" not in stored or stored.keys() - {setting.name for setting in fields(cls)}:
            raise SandboxError("This sandbox's settings were not written by this version of agentboundary")
        return cls(**stored)


def runtime_type(name: str) -> RuntimeType:
    if name not in list(RuntimeType):
        raise InvalidConfigurationError(f"The runtime is one of {', '.join(RuntimeType)}, not {name!r}")
    return RuntimeType(name)


def as_list(values: Paths) -> list[str]:
    """Lists the values as text. A single string or path gives a list of one."""
    return [os.fspath(v) for v in ([values] if isinstance(values, str | os.PathLike) else values or ())]


def chosen_paths(paths: Paths) -> list[str] | None:
    """Like `as_list`, but keeps None, which stands for all paths."""
    return None if paths is None else as_list(paths)


def host_path(path: StrPath, start: Path | None = None) -> Path:
    """Expands `~` and makes the path absolute, from `start` or else the current folder."""
    if not _is_valid_os_text(os.fspath(path)):
        raise InvalidConfigurationError(f"'{printable(os.fspath(path), 200)}' cannot be a path")
    return Path(start or "", os.path.expanduser(path)).absolute()


def _is_valid_os_text(text: str) -> bool:
    try:
        return b"\0" not in os.fsencode(text)
    except UnicodeError:
        return False


def checked_environment(env: Mapping[str, str] | None) -> dict[str, str]:
    for name, value in (env or {}).items():
        if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name)):
            raise InvalidConfigurationError(f"{name!r} cannot be the name of an environment variable")
        if not (isinstance(value, str) and _is_valid_os_text(value)):
            raise InvalidConfigurationError(f"The value of {name} must be text without NUL characters")
    return dict(env or {})


def seconds(duration: Duration) -> float | None:
    value = duration.total_seconds() if isinstance(duration, timedelta) else duration
    if value is not None and not (isinstance(value, int | float) and value > 0):
        raise InvalidConfigurationError(f"A time limit is a number of seconds above 0, not {duration!r}")
    return value


def parse_size(size: str | int) -> int:
    """Reads 1048576, 512M or 1.5GiB as bytes. Every unit is a power of 1024."""
    match = re.fullmatch(r"([0-9]{1,18}(?:\.[0-9]{1,6})?) ?([kmgt]?)(?:i?b)?", str(size).strip().lower())
    if not match:
        raise InvalidConfigurationError(f"'{printable(str(size), 40)}' is not a size such as 512M or 2G")
    return int(float(match[1]) * 2 ** _UNITS[match[2]])


def limits_from(given: Mapping[str, Any]) -> dict[str, Any]:
    """Turns the limits of the command line or a YAML file into the fields of ResourceLimits."""
    if (cpus := given.get("cpus")) is not None and not 0.01 <= cpus <= 100_000:
        raise InvalidConfigurationError(f"The limit on cpus is a number of cores from 0.01 up, not {cpus}")
    conversions: dict[str, tuple[str, Any]] = {
        "memory": ("memory_bytes", parse_size),
        "processes": ("pids_limit", int),
        "cpus": ("cpu_quota", lambda cores: round(cores * 100_000)),
        "timeout": ("timeout_seconds", float),
        "changes": ("pending_bytes", parse_size),
        "scratch": ("scratch_bytes", parse_size),
    }
    return {name: read(given[key]) for key, (name, read) in conversions.items() if given.get(key) is not None}
