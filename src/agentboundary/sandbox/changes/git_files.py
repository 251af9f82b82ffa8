"""Checks at commit that no changed file can make the host's git run anything."""

import re
import stat
from collections.abc import Iterator
from pathlib import Path

from agentboundary._io.folder import Folder, ancestors, join
from agentboundary.sandbox.changes.compare import Change, within
from agentboundary.sandbox.changes.upper_layer import UpperLayer
from agentboundary.sandbox.guards.decision import controls_bare_repository, controls_git, enclosing_git_folder
from agentboundary.sandbox.guards.host_git import files_git_runs

_SECTION = re.compile(r'\[([a-z]+)(?: "[^"\\]*")?\]')
_SETTING = re.compile(r"([a-z]+) *=[^\\]*")
# `git rebase --continue` runs the commands in an unfinished rebase's plan.
_REBASE_PLAN = re.compile(r"(^|/)\.git/(.+/)?rebase-merge/git-rebase-todo\Z", re.IGNORECASE | re.DOTALL)
_REBASE_COMMAND = re.compile(r"^[^\S\n]*(x|exec)", re.MULTILINE)
_MAY_MATTER = re.compile(
    r"(?:^|/)(?:\.git|head|config|commondir|gitdir|hooks|modules|worktrees|objects|rebase-merge)\b",
    re.IGNORECASE,
)
_INERT_SETTINGS = {
    "core": "repositoryformatversion filemode bare logallrefupdates symlinks ignorecase precomposeunicode "
    "autocrlf eol quotepath",
    "extensions": "objectformat refstorage",
    "user": "name email",
    "remote": "url fetch tagopt",
    "branch": "remote merge rebase",
    "init": "defaultbranch",
    "commit": "gpgsign",
    "pull": "rebase ff",
    "gc": "auto",
    "submodule": "url active",
    "lfs": "repositoryformatversion",
}


def obeyed_by_git(changes: list[Change], root: Path, upper: UpperLayer, source: Folder) -> list[str]:
    """Returns the paths that git on the host would run or obey, by the settings that it has now."""
    named = set(files_git_runs(root, (change.path for change in changes))) if changes else set()
    above = {folder for path in named for folder in ancestors(path)}
    return [
        change.path
        for change in changes
        if (named and within(change.path, named))
        or (change.path in above and change.ours and not change.is_directory)
        or _would_instruct_git(change, upper, source)
    ]


def _would_instruct_git(change: Change, upper: UpperLayer, source: Folder) -> bool:
    """Whether the change adds a hook, a rebase command, or a setting that is not known to be harmless."""
    if change.ours is None or change.is_directory or not _MAY_MATTER.search(change.path):
        return False
    folder, _, name = change.path.rpartition("/")
    if (name == "rebase-merge" or enclosing_git_folder(folder)) and stat.S_ISLNK(change.ours.mode):
        return (
            True  # it could lead to another repository's objects, or to a plan among the project's own files
        )
    if name == "HEAD" and change.kind == "added" and not controls_git(folder):
        # This would make a repository of a folder whose settings an earlier commit put in place.
        return _may_be_repository(folder) and any(
            source.state(join(folder, entry), digest=False) for entry in ("config", "commondir", "hooks")
        )
    is_rebase_plan = bool(_REBASE_PLAN.search(change.path))
    if not (is_rebase_plan or controls_git(change.path) or _in_bare_repository(change.path, upper, source)):
        return False
    if not stat.S_ISREG(change.ours.mode) or change.ours.size > 1 << 20:
        return True
    text = upper.files.content(change.path).decode(errors="replace")
    if is_rebase_plan:
        return bool(_REBASE_COMMAND.search(text))
    return bool(text) and not (name == "config" and _is_inert(text))


def _in_bare_repository(path: str, upper: UpperLayer, source: Folder) -> bool:
    return any(
        controls_bare_repository(path, folder)
        and _may_be_repository(folder)
        and (join(folder, "HEAD") in upper.entries or source.state(join(folder, "HEAD"), digest=False))
        for folder in (*ancestors(path), "")
    )


def _may_be_repository(folder: str) -> bool:
    """Rules out git's references and logs, which also hold files named HEAD."""
    return not re.search(r"\.git/(logs|refs)(/|$)", folder)


def is_inert_file(change: Change, upper: UpperLayer) -> bool:
    """Whether the change writes a git folder's settings, and all of them are known to be harmless."""
    state = change.ours
    if not (change.path.endswith("/config") and state and stat.S_ISREG(state.mode)) or state.size > 1 << 20:
        return False
    return _is_inert(upper.files.content(change.path).decode(errors="replace"))


def inert_part(config: str) -> str:
    """Returns the settings that are known to be harmless."""
    return "".join(f"{line}\n" for line, is_inert in _judged_lines(config) if is_inert)


def _is_inert(config: str) -> bool:
    return all(is_inert for _, is_inert in _judged_lines(config))


def _judged_lines(config: str) -> Iterator[tuple[str, bool]]:
    allowed: list[str] = []
    for line in config.split("\n"):
        if not (text := line.lower().strip(" \t")):
            continue
        if text.startswith("["):
            section = _SECTION.fullmatch(text)
            allowed = _INERT_SETTINGS.get(section[1], "").split() if section else []
            yield line, bool(section)
        else:
            yield line, bool((setting := _SETTING.fullmatch(text)) and setting[1] in allowed)
