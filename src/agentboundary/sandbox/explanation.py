"""Says which level a path has in a sandbox, and which rule or guard decides that."""

import contextlib
import operator
import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from agentboundary._io.folder import Folder, ancestors, join
from agentboundary.policy.paths import NONE, READ, VIEW, PathRules, Permission, PermissionRule
from agentboundary.sandbox.changes.review import explained, relative_path
from agentboundary.sandbox.filesystem.files import resolve
from agentboundary.sandbox.git.discovery import is_in_own_folder
from agentboundary.sandbox.guards.decision import (
    HARD_LINK,
    PROTECTED,
    REASONS,
    SCRATCH,
    PathFacts,
    WorkspaceFacts,
)
from agentboundary.sandbox.guards.facts import check_path, gather_facts, note_folders, walk
from agentboundary.sandbox.guards.git_history import HostGitFolder
from agentboundary.sandbox.guards.hidden_files import HiddenFiles
from agentboundary.sandbox.project import PROJECT_FILE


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
    path: str | os.PathLike[str],
    rules: Sequence[PermissionRule],
    guard_git: bool,
    scratch: Iterable[str],
    protected: Iterable[Path] = (),
) -> Access:
    """Explains a path, given relative to the workspace or as its absolute path on the host."""
    inside = relative_path(path, root)
    workspace = _facts(root, rules, guard_git, scratch, protected)
    with explained(f"Cannot explain a path in {root}"), Folder.at(root) as folder:
        above, _, name = inside.rpartition("/")
        inside = join(resolve(folder, root, above, partial(_is_visible, workspace, folder)), name)
        if is_in_own_folder(root, workspace, inside):
            return Access(inside, Permission.WRITE, None, "the sandbox has a git folder of its own here", ())
        status = None
        with contextlib.suppress(OSError):
            status = folder.stat(inside)
        is_directory = os.fspath(path).endswith("/") or inside in workspace.pinned
        is_directory |= status is not None and stat.S_ISDIR(status.st_mode)
        note_folders(workspace, folder, {inside})
        level, guard, _ = check_path(workspace, folder, inside, is_directory)
        if level >= READ and guard != SCRATCH:
            facts = _content_facts(workspace, folder, inside, status)
            level, guard, _ = check_path(workspace, folder, inside, is_directory, facts=facts)
    return _answer(workspace, inside, is_directory, level, guard)


def hidden_paths(
    root: Path, rules: Sequence[PermissionRule], guard_git: bool, scratch: Iterable[str]
) -> list[Access]:
    """Lists what a sandbox would not see. A folder stands for all that it holds, and its path ends in /."""
    workspace = _facts(root, rules, guard_git, scratch, ())
    with explained(f"Cannot list {root}"), Folder.at(root) as folder:
        return sorted(_find_hidden(workspace, folder), key=lambda access: access.path)


def _find_hidden(workspace: WorkspaceFacts, root: Folder) -> Iterator[Access]:
    links, closed = HiddenFiles(root, workspace, operator.call), set()
    for path, entry, (level, guard, _) in walk(workspace, root, hidden=True):
        is_directory = entry.is_dir(follow_symlinks=False)
        if path.rpartition("/")[0] in closed or entry.name == ".git" or guard == SCRATCH:
            closed |= {path} if is_directory else set()
        elif level == NONE:
            closed.add(path)
            found = _answer(workspace, path, is_directory, level, guard)
            yield found._replace(path=path + "/" * is_directory)
        elif level >= READ and entry.is_file(follow_symlinks=False):
            with contextlib.suppress(FileNotFoundError):
                if links.has_link(entry.stat(follow_symlinks=False)):
                    yield _answer(workspace, path, False, VIEW, HARD_LINK)


def _facts(
    root: Path,
    rules: Sequence[PermissionRule],
    guard_git: bool,
    scratch: Iterable[str],
    protected: Iterable[Path],
) -> WorkspaceFacts:
    return gather_facts(
        root, PathRules(rules), guard_git, protected, [PROJECT_FILE], map(relative_path, scratch)
    )


def _answer(
    workspace: WorkspaceFacts, inside: str, is_directory: bool, level: int, guard: str | None
) -> Access:
    permission = Permission.WRITE if guard == SCRATCH else list(Permission)[level]
    granted, rule, reason, overruled, _ = workspace.rules.explain(inside, is_directory)
    if guard and (guard in (PROTECTED, SCRATCH) or (permission != granted != "none")):
        reason = REASONS[guard]
    elif permission != granted:
        reason = "something below it is visible, and only that is listed"
    else:
        if workspace.rules.locate(inside, is_directory).stand_in and not guard:
            reason += "; a private stand-in can take its place"
        return Access(inside or ".", permission, rule, reason, overruled)
    return Access(inside or ".", permission, None, reason, (rule, *overruled) if rule else ())


def _is_visible(workspace: WorkspaceFacts, root: Folder, link: str) -> bool:
    note_folders(workspace, root, {link})
    level, guard, _ = check_path(workspace, root, link, False)
    return bool(level) and guard != SCRATCH


def _content_facts(
    workspace: WorkspaceFacts, root: Folder, path: str, status: os.stat_result | None
) -> PathFacts:
    hidden = HiddenFiles(root, workspace, operator.call)
    for folder in sorted(workspace.repositories & {"", path, *ancestors(path)}):
        if HostGitFolder.at(folder, hidden).notice:
            return PathFacts(withheld=folder)
    return PathFacts(hard_link=bool(status and stat.S_ISREG(status.st_mode) and hidden.has_link(status)))
