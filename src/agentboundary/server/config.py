"""Reads and checks the server's configuration, from the command line and a file."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from agentboundary._io.addresses import Address, is_loopback
from agentboundary.errors import InputError
from agentboundary.locations import state_directory
from agentboundary.receipt.documents import load_document
from agentboundary.sandbox.network.hosts import Authority, parse_pattern
from agentboundary.sandbox.settings import (
    DEFAULT_OUTPUT_BYTES,
    DEFAULT_SCRATCH_BYTES,
    DEFAULT_TIMEOUT_SECONDS,
    host_path,
    limits_from,
    parse_size,
)
from agentboundary.sandbox.types import ResourceLimits

_RECORDERS_PATHS = ("policies", "approver_tokens", "webhook_secret")
_PATHS = ("data", "socket", "tokens", "tls_cert", "tls_key", "ledger", *_RECORDERS_PATHS)
_RECORDERS_OWN = {
    *_RECORDERS_PATHS,
    "actors",
    "hooks",
    "webhook",
    "archive_to",
    "archive_after",
    "archive_every",
}
_SANDBOXES_OWN = {"grpc", "auto_commit", "allow_mounts", "allow_hosts", "allow_images", "sandbox_limits"}
_MAX_SOCKET_PATH = 107
_SANDBOX_LIMITS = {
    "timeout_seconds": DEFAULT_TIMEOUT_SECONDS,
    "output_bytes": DEFAULT_OUTPUT_BYTES,
    "pending_bytes": 4 * 2**30,
    "scratch_bytes": DEFAULT_SCRATCH_BYTES,
}


@dataclass(frozen=True)
class Limits:
    codebases_per_owner: int = 1000
    sandboxes_per_owner: int = 500
    sessions_per_sandbox: int = 32
    commands_per_owner: int = 128
    files_per_codebase: int = 500_000
    file_size: int = 256 * 2**20
    codebase_size: int = 8 * 2**30
    lifetime_seconds: float | None = None
    drain_seconds: float = 30
    # Those of a recorder.
    request_size: int = 8 * 2**20
    requests_per_second: int = 5000
    open_actions_per_owner: int = 10_000
    waiting_actions_per_owner: int = 20_000
    lease_seconds: float = 60
    pending_seconds: float = 30 * 86400


@dataclass(frozen=True)
class HookSettings:
    """What a hook that judges by itself takes as options."""

    environment: str | None = None
    approval_timeout: float = 300
    private: Sequence[str] = ()
    not_secret: Sequence[str] = ()


@dataclass(frozen=True)
class Config:
    data: Path
    socket: Path | None = None
    grpc: Address | None = None
    http: Address | None = None
    tokens: Path | None = None
    no_token: bool = False
    tls_cert: Path | None = None
    tls_key: Path | None = None
    auto_commit: bool = False
    allow_mounts: tuple[Path, ...] = ()
    allow_hosts: tuple[Authority, ...] = ()
    allow_images: tuple[str, ...] = ()
    witnesses: Sequence[str] = ()
    timestamps: Sequence[str] = ()
    anchor_every: float | None = None
    limits: Limits = field(default_factory=Limits)
    sandbox_limits: Mapping[str, Any] = field(default_factory=lambda: _SANDBOX_LIMITS)
    # With a ledger, the server is a recorder.
    ledger: Path | None = None
    policies: Path | None = None
    approver_tokens: Path | None = None
    actors: Mapping[str, Sequence[str]] = field(default_factory=dict)
    hooks: HookSettings = field(default_factory=HookSettings)
    webhook: str | None = None
    webhook_secret: Path | None = None
    archive_to: str | None = None
    archive_after: str | None = None
    archive_every: float = 86400

    def __post_init__(self) -> None:
        if bool(self.tls_cert) != bool(self.tls_key):
            raise InputError("TLS needs both --tls-cert and --tls-key")
        if self.ledger and not self.policies:
            raise InputError("a recorder needs --policies. `agentboundary policy starter` writes a first one")
        if bool(self.archive_to) != bool(self.archive_after):
            raise InputError("archiving needs both --archive-to and --archive-after")
        if self.no_token and self.tokens:
            raise InputError("--no-token and --tokens contradict each other")
        if self.socket and len(os.fsencode(self.socket)) > _MAX_SOCKET_PATH:
            raise InputError(f"{self.socket}: a socket's path has at most {_MAX_SOCKET_PATH} bytes")
        for address in filter(None, (self.grpc, self.http)):
            if self.no_token and not is_loopback(address.host):
                raise InputError(f"--no-token is for loopback only, and {address} is not loopback")
            if not self.tls_cert and not is_loopback(address.host):
                raise InputError(f"{address} is not loopback, so it needs TLS: give --tls-cert and --tls-key")
        ResourceLimits.from_dict(self.sandbox_limits)

    @property
    def private_paths(self) -> list[Path]:
        """The paths that no sandbox may reach, whatever is mounted."""
        return list(filter(None, (self.data, self.socket, self.tokens, self.tls_key)))


def load_config(file: Path | None, options: Mapping[str, Any]) -> Config:
    """Merges the command line's options over the file's."""
    values = _with_absolute_paths(load_document(file, "server"), file.parent) if file else {}
    values |= _with_absolute_paths({name: value for name, value in options.items() if value}, Path())
    values.pop("version", None)
    is_recorder = "ledger" in values
    if foreign := sorted(values.keys() & (_SANDBOXES_OWN if is_recorder else _RECORDERS_OWN)):
        whose = (
            "a sandbox server, and --ledger makes a recorder" if is_recorder else "a recorder: give --ledger"
        )
        raise InputError(f"the option {foreign[0].replace('_', '-')} is for {whose}")
    if not values.keys() & {"socket", "grpc", "http"}:
        values |= {"http": 8080} if is_recorder else {"grpc": 9000, "http": 8080}
    try:
        limits = {
            name: parse_size(value) if name.endswith("_size") else value
            for name, value in values.get("limits", {}).items()
        }
        sandbox_limits = _SANDBOX_LIMITS | limits_from(values.get("sandbox_limits", {}))
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    values |= {name: Address.parse(str(values[name])) for name in ("grpc", "http") if name in values}
    values |= {
        "data": values.get("data", state_directory() / "server").resolve(),
        "allow_mounts": tuple(Path(os.path.normpath(path)) for path in values.get("allow_mounts", ())),
        "allow_hosts": tuple(map(parse_pattern, values.get("allow_hosts", ()))),
        "allow_images": tuple(values.get("allow_images", ())),
        "hooks": HookSettings(**values.get("hooks", {})),
        "limits": Limits(**limits),
        "sandbox_limits": sandbox_limits,
    }
    return Config(**values)


def _with_absolute_paths(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    absolute = partial(host_path, start=folder)
    paths: dict[str, Any] = {name: absolute(values[name]) for name in _PATHS if name in values}
    if "allow_mounts" in values:
        paths["allow_mounts"] = list(map(absolute, values["allow_mounts"]))
    if "://" not in values.get("archive_to", "://"):
        paths["archive_to"] = str(absolute(values["archive_to"]))
    return values | paths
