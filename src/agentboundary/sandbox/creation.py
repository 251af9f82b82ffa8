"""Makes a sandbox's state from what the caller and the project file ask for."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from agentboundary.errors import InputError
from agentboundary.locations import state_directory
from agentboundary.policy.paths import Permission, PermissionRule, RuleLike
from agentboundary.policy.presets import DEFAULT_PRESET, resolve_rules
from agentboundary.sandbox.changes.pending import Pending
from agentboundary.sandbox.errors import InvalidConfigurationError
from agentboundary.sandbox.project import PROJECT_FILE, Project, combine_rules, load_project
from agentboundary.sandbox.settings import Settings, StrPath, host_path, listed
from agentboundary.sandbox.types import ResourceLimits, RuntimeType
from agentboundary.text import printable


class Unchosen(str):
    """A default, which the project file may replace, as opposed to the same value chosen by the caller."""


PRESET, RUNTIME = Unchosen(DEFAULT_PRESET), Unchosen(RuntimeType.BWRAP.value)


class Plan:
    """The folder, its project file and the rules that follow. Nothing is written yet."""

    def __init__(
        self,
        path: StrPath,
        preset: str | None,
        permissions: Iterable[RuleLike] | None,
        ignore_patterns: Iterable[str] | None = None,
        project_file: bool = True,
    ) -> None:
        self.root = host_path(path).resolve()
        if not self.root.is_dir():
            raise InvalidConfigurationError(f"{printable(os.fspath(path))} is not a folder")
        try:
            self.project = load_project(self.root) if project_file else Project(self.root)
            own = [PermissionRule.from_dict(rule) for rule in permissions or ()]
            own += [PermissionRule(pattern, Permission.NONE) for pattern in listed(ignore_patterns)]
            self.project.require_trust(None if preset is PRESET else resolve_rules(preset), own)
            self.preset = self.project.values.get("preset", preset) if preset is PRESET else preset
            self.rules = combine_rules(self.preset, self.project, own)
        except InputError as error:
            raise InvalidConfigurationError(str(error)) from None
        self.guard_git = self.preset != "full-access"

    def create(
        self,
        *,
        sandbox_id: str,
        home: StrPath | None,
        runtime: str,
        image: str | None,
        resources: ResourceLimits | Mapping[str, Any] | None,
        ledger: StrPath | None,
        mounts: list[str],
        allow_hosts: list[str],
        scratch: list[str],
        protect: list[str],
        **descriptive: Any,
    ) -> Pending:
        project = self.project
        limits = (
            resources if isinstance(resources, ResourceLimits) else ResourceLimits.from_dict(resources or {})
        )
        folder = host_path(ledger) if ledger else state_directory() / "ledgers" / sandbox_id
        overruled = runtime is not RUNTIME and runtime != RuntimeType.DOCKER
        runtime = project.values.get("runtime", runtime) if runtime is RUNTIME else runtime
        settings = Settings(
            ledger=str(folder),
            runtime=str(runtime),
            image=image or (None if overruled else project.values.get("image")),
            resources=project.limits | limits.to_dict(),
            mounts=[
                *(str(host_path(mount, self.root)) for mount in project.names("mounts")),
                *(str(host_path(mount)) for mount in mounts),
            ],
            allow_hosts=[*project.names("allow_hosts"), *allow_hosts],
            passed_variables=project.names("env"),
            **descriptive,
        )
        scratch = [*project.names("scratch"), *scratch]
        for name in scratch:
            if any(wildcard in name for wildcard in "*?"):
                raise InvalidConfigurationError(
                    f"A scratch folder is a path, not a pattern: {printable(name)}"
                )
        return Pending.create(
            self.root,
            self.rules,
            id=sandbox_id,
            home=home,
            guard_git=self.guard_git,
            protected=[folder, *map(host_path, protect)],
            read_only=[PROJECT_FILE],
            scratch=scratch,
            max_bytes=settings.limits.pending_bytes,
            metadata=settings.to_dict(),
        )
