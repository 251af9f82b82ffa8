"""Merges the caller's arguments with the project file into the options of a new sandbox."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agentboundary.errors import InputError
from agentboundary.locations import state_directory
from agentboundary.policy.paths import Permission, PermissionRule, RuleLike
from agentboundary.policy.presets import DEFAULT_PRESET, PRESET_DEVELOPMENT, PRESET_FULL_ACCESS, resolve_rules
from agentboundary.sandbox.errors import InvalidConfigurationError
from agentboundary.sandbox.network.options import HostApprover, NetworkOptions, Service, network_options
from agentboundary.sandbox.project import Project, load_project
from agentboundary.sandbox.settings import Settings, StrPath, as_list, checked_environment, host_path
from agentboundary.sandbox.types import ResourceLimits, RuntimeType, new_id
from agentboundary.text import printable


class _Default(str):
    """A default that the project file may replace, unlike the same value passed by the caller."""


PROJECT_PRESET, PROJECT_RUNTIME = _Default(DEFAULT_PRESET), _Default(RuntimeType.BWRAP)
AGENT_PRESET = _Default(PRESET_DEVELOPMENT)
DEFAULT_ENDPOINT = "localhost:9000"


@dataclass(frozen=True, kw_only=True)
class SandboxOptions(Settings):
    """Everything that is asked of a new sandbox. With an `endpoint`, an empty `ledger` means no local copy."""

    root: Path
    rules: Sequence[PermissionRule]
    guard_git: bool
    scratch: Sequence[str]
    protected: Sequence[Path]
    sandbox_id: str
    home: StrPath | None
    auto_start: bool
    keep: bool
    env: Mapping[str, str] = field(repr=False)
    network: NetworkOptions
    endpoint: str | None
    secure: bool
    ca_file: StrPath | None
    token: str | None = field(repr=False)


def build_options(
    path: StrPath,
    preset: str | None = PROJECT_PRESET,
    permissions: Iterable[RuleLike] | None = None,
    runtime: str = PROJECT_RUNTIME,
    image: str | None = None,
    resources: ResourceLimits | Mapping[str, Any] | None = None,
    endpoint: str | None = None,
    secure: bool = False,
    owner_id: str | None = None,
    codebase_name: str | None = None,
    ignore_patterns: Iterable[str] | None = None,
    labels: Mapping[str, str] | None = None,
    auto_start: bool = True,
    *,
    ledger: StrPath | None = None,
    env: Mapping[str, str] | None = None,
    mounts: Iterable[StrPath] = (),
    allow_hosts: Iterable[str] = (),
    credentials: Mapping[str, str | Iterable[str]] | None = None,
    ask_hosts: bool | HostApprover = False,
    publish: Iterable[int | str] = (),
    services: Mapping[str, Service] | None = None,
    scratch: Iterable[StrPath] = (),
    tools: Iterable[str] = (),
    protect: Iterable[StrPath] = (),
    actor: str | Mapping[str, str] | None = None,
    agent: Mapping[str, str] | None = None,
    project_file: bool = True,
    keep: bool = False,
    home: StrPath | None = None,
    sandbox_id: str | None = None,
    token: str | None = None,
    ca_file: StrPath | None = None,
) -> SandboxOptions:
    """Checks the arguments of `Sandbox.from_local`, which takes its signature from here. Writes nothing."""
    local_only = {"tools": tools, "actor": actor, "home": home, "sandbox_id": sandbox_id}
    if endpoint and (given := [name for name, value in local_only.items() if value]):
        raise InvalidConfigurationError(f"{given[0]} is for the server to choose, not its client")
    ways = {"credentials": credentials, "ask_hosts": ask_hosts, "publish": publish, "services": services}
    if endpoint and (given := [name for name, value in ways.items() if value]):
        raise InvalidConfigurationError(
            f"{given[0]} works only in a sandbox on this machine, not on a server"
        )
    root = host_path(path).resolve()
    if not root.is_dir():
        raise InvalidConfigurationError(f"{printable(os.fspath(path))} is not a folder")
    try:
        project = load_project(root) if project_file else Project(root)
        own = [PermissionRule.from_dict(rule) for rule in permissions or ()]
        own += [PermissionRule(pattern, Permission.NONE) for pattern in as_list(ignore_patterns)]
        project.require_trust(None if isinstance(preset, _Default) else resolve_rules(preset), own)
        preset = project.values.get("preset", preset) if isinstance(preset, _Default) else preset
        rules = resolve_rules(preset, project.rules_with(own))
    except InputError as error:
        raise InvalidConfigurationError(str(error)) from None

    if runtime is PROJECT_RUNTIME or runtime == RuntimeType.DOCKER:
        image = image or project.values.get("image")
    folders = (*project.names("scratch"), *as_list(scratch))
    if patterns := [name for name in folders if "*" in name or "?" in name]:
        raise InvalidConfigurationError(
            f"A scratch folder is a path, not a pattern: {printable(patterns[0])}"
        )
    shown = [*(host_path(name, root) for name in project.names("mounts")), *map(host_path, as_list(mounts))]
    sandbox_id = sandbox_id or new_id("sb")
    if not (ledger or endpoint):
        ledger = state_directory() / "ledgers" / sandbox_id
    return SandboxOptions(
        root=root,
        rules=tuple(rules),
        guard_git=preset != PRESET_FULL_ACCESS,
        runtime=str(project.values.get("runtime", runtime) if runtime is PROJECT_RUNTIME else runtime),
        image=image,
        resources=project.limits | ResourceLimits.of(resources).to_dict(),
        mounts=tuple(map(str, shown)),
        allow_hosts=(*project.names("allow_hosts"), *as_list(allow_hosts)),
        scratch=folders,
        tools=tuple(as_list(tools)),
        passed_variables=tuple(name for name in project.names("env") if name not in (credentials or ())),
        env=checked_environment(env),
        network=network_options(credentials, ask_hosts, publish, services, checked_environment(env)),
        ledger=str(host_path(ledger)) if ledger else "",
        protected=tuple(map(host_path, [*as_list(ledger or None), *as_list(protect)])),
        actor=dict(actor) if isinstance(actor, Mapping) else actor,
        agent=dict(agent) if agent else None,
        labels=dict(labels or {}),
        owner_id=owner_id,
        codebase_name=codebase_name,
        sandbox_id=sandbox_id,
        home=home,
        auto_start=auto_start,
        keep=keep,
        endpoint=endpoint,
        secure=secure,
        ca_file=ca_file,
        token=token,
    )
