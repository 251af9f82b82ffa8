"""Reads agentboundary.yaml. It comes with the repository, so whatever it grants needs the user's trust."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agentboundary._io.limits import MAX_DOCUMENT_BYTES
from agentboundary.errors import InputError
from agentboundary.ledger.layout import holds_ledger
from agentboundary.locations import config_directory
from agentboundary.policy.path_patterns import CATCH_ALL
from agentboundary.policy.paths import Permission, PermissionRule
from agentboundary.policy.presets import DEFAULT_PRESET, get_preset
from agentboundary.sandbox.changes.pending import DEFAULT_MAX_BYTES
from agentboundary.sandbox.errors import InvalidConfigurationError
from agentboundary.sandbox.runtimes.cgroups import default_limits
from agentboundary.sandbox.settings import DEFAULT_SCRATCH_BYTES, limits_from
from agentboundary.sandbox.types import ResourceLimits

PROJECT_FILE = "agentboundary.yaml"
_LEVELS = {
    "hide": Permission.NONE,
    "view": Permission.VIEW,
    "read": Permission.READ,
    "write": Permission.WRITE,
}
_BEYOND_THE_WORKSPACE = ("allow_hosts", "mounts", "env", "runtime", "image")
_UNMATCHED = PermissionRule("**/*", Permission.NONE)  # what a path is when no rule matches


@dataclass(frozen=True)
class Project:
    root: Path
    content: bytes = b""
    values: dict[str, Any] = field(default_factory=dict)
    rules: list[PermissionRule] = field(default_factory=list)
    limits: dict[str, Any] = field(default_factory=dict)

    @property
    def file(self) -> Path:
        return self.root / PROJECT_FILE

    def names(self, key: str) -> tuple[str, ...]:
        return tuple(self.values.get(key, ()))

    def rules_with(self, own: list[PermissionRule]) -> list[PermissionRule]:
        """Adds the caller's rules to the file's. Of two with the same pattern, the caller's stays."""
        replaced = {rule.parse() for rule in own if not rule.secret}
        return [*(rule for rule in self.rules if rule.parse() not in replaced), *own]

    def trust(self) -> None:
        """Records that the user accepts this content in this folder."""
        self._trust_marker().parent.parent.mkdir(0o700, parents=True, exist_ok=True)
        self._trust_marker().parent.mkdir(0o700, exist_ok=True)
        self._trust_marker().write_bytes(os.fsencode(self.file) + b"\n")

    def require_trust(self, preset_rules: list[PermissionRule] | None, own: list[PermissionRule]) -> None:
        if (
            self.values
            and (grants := list(self.grants(preset_rules, own)))
            and not self._trust_marker().exists()
        ):
            raise InvalidConfigurationError(
                f"{self.file} asks for more than you have granted: {'; '.join(grants)}.\n"
                "If you have read it and agree, run this in its folder: agentboundary sandbox trust\n"
                "To go on without it, pass --no-project-file (project_file=False)."
            )

    def grants(self, preset_rules: list[PermissionRule] | None, own: list[PermissionRule]) -> Iterator[str]:
        """Describes what the file grants beyond the caller's preset (None if not chosen) and rules."""
        for key in _BEYOND_THE_WORKSPACE:
            if value := self.values.get(key):
                yield f"{key}: {value if isinstance(value, str) else ', '.join(value)}"
        if preset_rules is None:
            preset_rules = [rule for rule in get_preset(DEFAULT_PRESET) if rule.permission is Permission.NONE]
            if not set(preset_rules) <= set(get_preset(self.values.get("preset", DEFAULT_PRESET))):
                yield f"preset: {self.values['preset']}"
        elif CATCH_ALL not in {rule.parse() for rule in (*preset_rules, *own)}:
            preset_rules = [*preset_rules, _UNMATCHED]
        for rule in self.rules:
            if overruled := next((kept for kept in (*preset_rules, *own) if _loosens(rule, kept)), None):
                yield f"{rule} in place of {overruled}"
            elif rule.permission is not Permission.NONE and self._reveals_ledger(rule):
                yield f"{rule}, which may reveal a ledger"
        if self.limits:
            on_disk = {"pending_bytes": DEFAULT_MAX_BYTES, "scratch_bytes": DEFAULT_SCRATCH_BYTES}
            for name, default in (default_limits() | on_disk).items():
                if self.limits.get(name, 0) > default:
                    yield f"{name} above the default of {default:,}"

    def _reveals_ledger(self, rule: PermissionRule) -> bool:
        names = (re.sub(r"\[(.)\]", r"\1", segment) for segment in rule.parse().segments)
        return rule.parse().literal and holds_ledger(self.root.joinpath(*names))

    def _trust_marker(self) -> Path:
        digest = hashlib.sha256(os.fsencode(self.root) + b"\0" + self.content).hexdigest()
        return config_directory() / "trusted-projects" / digest


def load_project(root: Path) -> Project:
    """Reads and checks the folder's project file. Without one, the project is empty."""
    file = root / PROJECT_FILE
    if not os.path.lexists(file):
        return Project(root)
    from agentboundary.receipt.documents import parse_document  # the parser is slow to import

    # The target of a link could be something that a sandbox may write.
    if file.is_symlink() or not file.is_file() or file.stat().st_size > MAX_DOCUMENT_BYTES:
        raise InvalidConfigurationError(
            f"{file}: must be a plain file of at most {MAX_DOCUMENT_BYTES >> 20} MiB"
        )
    content = file.read_bytes()
    values = parse_document(content, str(file), "project")
    try:
        limits = ResourceLimits.from_dict(limits_from(values.get("limits", {}))).to_dict()
        get_preset(values.get("preset", DEFAULT_PRESET))
        if values.get("allow_hosts"):
            from agentboundary.sandbox.network.hosts import AllowList  # it loads the policy engine

            AllowList(values["allow_hosts"])
        return Project(root, content, values, rules_from(values), limits)
    except InputError as error:
        raise InvalidConfigurationError(f"{file}: {error}") from None


def rules_from(given: Mapping[str, Any]) -> list[PermissionRule]:
    """Makes rules from the `hide`, `view`, `read` and `write` lists of the command line or project file."""
    return [
        PermissionRule(pattern, level) for key, level in _LEVELS.items() for pattern in given.get(key) or ()
    ]


def _loosens(rule: PermissionRule, kept: PermissionRule) -> bool:
    order = list(Permission)
    if kept.secret:
        return rule.permission is not Permission.NONE and (
            rule.priority > kept.priority or kept.yields_to(rule)
        )
    if rule.parse() == kept.parse() and rule.priority < kept.priority:
        return True
    prevails = (
        rule.priority > kept.priority
        or rule.parse() == kept.parse()
        or rule.parse().is_narrower_than(kept.parse())
    )
    return prevails and order.index(rule.permission) > order.index(kept.permission)
