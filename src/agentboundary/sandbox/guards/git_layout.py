"""Finds the parts of a workspace's repository that lie outside its .git folder."""

import contextlib
import os
import re
from pathlib import Path

from agentboundary.locations import config_directory
from agentboundary.sandbox.guards.decision import controls_git

_SETTING = re.compile(
    r'^[ \t]*(hookspath|path)[ \t]*=[ \t]*"?([^"#;\n]*[^"#;\s])', re.IGNORECASE | re.MULTILINE
)


def _linked_git_folder(source: Path) -> Path | None:
    """Returns the main repository's git folder, if the workspace is one of its linked worktrees."""
    named = _read(source / ".git").removeprefix("gitdir: ")
    if not named:
        return None
    private = Path(os.path.realpath(source / named))
    common = private.parent.parent
    # Anyone can write a .git file. Only the repository can say that this worktree belongs to it.
    confirmed = os.path.realpath(private / _read(private / "gitdir")) == str(source / ".git")
    if not confirmed or private.parent.name != "worktrees" or common.is_relative_to(source):
        return None
    return common


def files_git_runs(source: Path) -> list[str]:
    """Returns the hooks and included settings that lie among the project's own files."""
    git_folder = _linked_git_folder(source) or source / ".git"
    configs, found = [git_folder / "config", git_folder / "config.worktree"], [git_folder / "hooks"]
    configs += [Path.home() / ".gitconfig", config_directory().parent / "git/config"]
    for config in configs:
        for key, value in _SETTING.findall(_read(config)):
            is_include = key.lower() == "path"
            path = Path(
                os.path.realpath((config.parent if is_include else source) / os.path.expanduser(value))
            )
            if path not in configs:
                (configs if is_include else found).append(path)
    for folder in list(found):
        # husky points git at .husky/_, whose scripts run those one folder up.
        found += [folder.parent] if folder.name == "_" else []
        with contextlib.suppress(OSError):
            found += [hook for hook in folder.iterdir() if hook.is_symlink()]
    real = {Path(os.path.realpath(path)) for path in (*configs, *found)}
    inside = (str(path.relative_to(source)) for path in real if source in path.parents)
    return sorted(path for path in inside if not controls_git(path))


def _read(path: Path) -> str:
    with contextlib.suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return os.fsdecode(file.read(1 << 20)).replace("\0", "").strip()
    return ""
