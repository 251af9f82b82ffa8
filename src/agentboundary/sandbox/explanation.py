"""Why a path has the level that it has: the rules, and then the protections that no rule lifts."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from agentboundary._io.folder import ancestors
from agentboundary.locations import config_directory, state_directory
from agentboundary.policy.paths import PathRules, Permission, PermissionRule
from agentboundary.sandbox.changes.compare import within
from agentboundary.sandbox.changes.git_paths import controls_git
from agentboundary.sandbox.changes.review import relative_path
from agentboundary.sandbox.filesystem import guards
from agentboundary.sandbox.filesystem.git_layout import files_git_runs
from agentboundary.sandbox.project import PROJECT_FILE, holds_ledger
from agentboundary.sandbox.settings import StrPath


class Access(NamedTuple):
    path: str
    permission: Permission
    rule: PermissionRule | None
    reason: str
    overruled: tuple[PermissionRule, ...]

    def to_json(self) -> dict[str, Any]:
        overruled = [rule.to_dict() for rule in self.overruled]
        return self._asdict() | {"rule": self.rule.to_dict() if self.rule else None, "overruled": overruled}


def explain(
    root: Path,
    path: StrPath,
    rules: Sequence[PermissionRule],
    guard_git: bool,
    scratch: Iterable[str],
    protected: Iterable[Path] = (),
) -> Access:
    """`path` is a path in the workspace, or the host's absolute path for one."""
    given = Path(path)
    if given.is_absolute() and given.is_relative_to(root):
        given = given.relative_to(root)
    inside = relative_path(given)
    found = PathRules(rules).explain(inside, (root / inside).is_dir() or os.fspath(path).endswith("/"))
    matched = (*([found.rule] if found.rule else []), *found.overruled)
    writable = found.permission is Permission.WRITE

    def instead(permission: Permission, reason: str) -> Access:
        return Access(inside or ".", permission, None, reason, matched)

    folders = (folder.resolve() for folder in (*protected, config_directory(), state_directory()))
    ledgers = [folder for folder in (inside, *ancestors(inside)) if folder and holds_ledger(root / folder)]
    unnamed = {folder for folder in ledgers if not PathRules(rules).names_folder(folder)}
    if within(inside, unnamed | {str(f.relative_to(root)) for f in folders if root in f.parents}):
        return instead(Permission.NONE, guards.REASONS[guards.PROTECTED])
    if within(inside, set(map(relative_path, scratch))):
        return instead(
            Permission.WRITE, "it is in a scratch folder, which starts empty and is never committed"
        )
    if writable and ledgers:
        return instead(Permission.READ, "a ledger is never writable")
    if writable and inside == PROJECT_FILE:
        return instead(Permission.READ, "a sandbox cannot edit its own settings")
    if writable and guard_git and (controls_git(inside) or within(inside, set(files_git_runs(root)))):
        return instead(Permission.READ, guards.REASONS[guards.GIT_CONTROL])
    if found.permission is Permission.NONE and found.listable:
        return instead(Permission.VIEW, "the rules grant something below it, and only that is listed")
    return Access(inside or ".", found.permission, found.rule, found.reason, found.overruled)
