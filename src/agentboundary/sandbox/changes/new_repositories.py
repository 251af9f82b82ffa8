"""The repositories that a sandbox has made, by `git init`, `git clone` or `git submodule`. They land as files.

A review shows the git folder of each as one change, with the commits that no remote has.
"""

import os
import shutil
import stat
from dataclasses import replace
from pathlib import Path

from agentboundary._io.folder import Folder, copy_entry, join
from agentboundary.policy.paths import WRITE, PathRules
from agentboundary.sandbox.changes.compare import Change
from agentboundary.sandbox.changes.git_files import inert_part, is_inert_file
from agentboundary.sandbox.changes.refs import REPOSITORY, GitCommit, RefChange, without_git_internals
from agentboundary.sandbox.changes.upper_layer import UPPER, UpperLayer
from agentboundary.sandbox.git.quarantine import read_commits
from agentboundary.sandbox.git.runner import Git, GitError
from agentboundary.sandbox.git.submodules import NewSubmodule
from agentboundary.sandbox.guards.decision import controls_git, enclosing_git_folder

_MAX_REPOSITORIES, _MAX_COMMITS = 100, 1000  # whose commits are read, and of those for each
_SECONDS = 15  # a command can leave a git folder on which git waits for ever


def summarised(
    changes: list[Change], state: Path, upper: UpperLayer, submodules: list[NewSubmodule]
) -> list[Change]:
    """Puts one change in place of each new git folder. Hooks, and settings that could run a program, stay listed."""
    by_link = {join(one.path, ".git"): one for one in submodules if one.path}
    listed, read = [], 0
    for change in without_git_internals(changes, lambda change: is_inert_file(change, upper)):
        if (submodule := by_link.get(change.path)) and change.kind == "added" and not change.conflict:
            git = submodule.git()
            with Folder.at(submodule.root) as folder:
                sizes = _file_sizes(folder, submodule.place)
        elif change.files is not None and enclosing_git_folder(change.path) == change.path:
            place = {"GIT_DIR": str(state / UPPER / change.path), "GIT_WORK_TREE": "/"}
            git = Git(state / UPPER, environment=place)
            sizes = _file_sizes(upper.files, change.path)
        else:
            listed.append(change)
            continue
        read += 1
        commits = _own_commits(git, change.path.rpartition("/")[0]) if read <= _MAX_REPOSITORIES else ()
        one = RefChange(change.path, "added", None, None, type=REPOSITORY, commits=commits)
        listed.append(
            replace(one, new=commits[-1].id if commits else None, files=len(sizes), packed_bytes=sum(sizes))
        )
    return listed


def embed(submodule: NewSubmodule, state: Path, upper: Folder, rules: PathRules) -> None:
    """Moves its git folder into its work tree, without hooks and with plain settings only, to land from there.

    It is copied, since a running command may hold files of the old one open.
    """
    draft, target = state / "submodule", join(submodule.path or "", ".git")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    with (
        Folder.at(submodule.root) as own,
        own.open_folder(submodule.place) as old,
        Folder.at(draft) as new,
    ):
        if old.state("worktrees", digest=False):
            raise GitError(
                f"the new submodule {submodule.path} has worktrees, which cannot land. Remove them first"
            )
        kept = {""}
        for path, status in old.walk():
            above, _, name = path.rpartition("/")
            is_folder = stat.S_ISDIR(status.st_mode)
            if above not in kept or controls_git(f".git/{path}") or name.lower() == ".git":
                continue
            if rules.locate(join(target, path), is_folder).level < WRITE:
                raise GitError(f"the rules do not let the sandbox write {join(target, path)}")
            if is_folder:
                kept.add(path)
                new.make_folders(path, 0o755)
            elif stat.S_ISREG(status.st_mode):
                with new.enter(above) as folder:
                    copy_entry(old, path, folder, name)
        new.replace("config", os.fsencode(inert_part(os.fsdecode(old.content("config", 1 << 20)))), 0o644)
    with upper.enter(submodule.path or "") as work_tree:
        work_tree.remove(".git")
        os.rename(draft, ".git", dst_dir_fd=work_tree.fd)
    submodule.remove()


def _file_sizes(folder: Folder, top: str) -> list[int]:
    return [status.st_size for _, status in folder.walk(top) if not stat.S_ISDIR(status.st_mode)]


def _own_commits(git: Git, top: str) -> tuple[GitCommit, ...]:
    try:
        commits = read_commits(replace(git, seconds=_SECONDS), _MAX_COMMITS, "--all", "--not", "--remotes")
    except (GitError, ValueError):  # its files land all the same
        return ()
    return tuple(
        GitCommit(c.id, tuple(c.parents), c.author, c.subject, tuple(join(top, path) for path in c.paths))
        for c in commits
    )
