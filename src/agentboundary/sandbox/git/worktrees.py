"""Finds the worktrees that a sandbox has added, and makes a commit of what is uncommitted in each."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from agentboundary._io.folder import MISSING, Folder, copy_entry, join
from agentboundary.sandbox.git.discovery import read_text
from agentboundary.sandbox.git.record import GitFolder
from agentboundary.sandbox.git.runner import GitError
from agentboundary.sandbox.git.staged import SIGNATURE

MAX_WORKTREES = 100
_FILES = "/run/agentboundary-files"


class Worktree:
    """It lies at `path` in `root`, which is the upper layer or another folder that commands write."""

    def __init__(self, own: GitFolder, name: str, root: Path, path: str) -> None:
        self._own, self.place, self.root, self.path = own, f"worktrees/{name}", root, path
        self.ref_name = f"{self.place}/uncommitted"
        self.files = {join(path, ".git")}  # those that git accounts for, once `commit` has run
        self.repositories: list[str] = []  # those that were made in it, which its commit leaves out
        self.ignored: list[str] = []  # which it leaves out too. A folder ends with a slash

    def commit(self) -> str | None:
        """Returns a commit on top of its HEAD with all that git does not ignore, or None if nothing differs."""
        index = f"index-{os.urandom(8).hex()}"
        with Folder.at(self._own.folder) as folder:
            try:
                with suppress(FileNotFoundError):
                    copy_entry(folder, f"{self.place}/index", folder, index)
                return self._commit(self._own.folder / index)
            finally:
                folder.remove(index)

    def _commit(self, index: Path) -> str | None:
        git = self._own.git(writing=True)
        places = {"GIT_DIR": f"{git.folder}/{self.place}", "GIT_WORK_TREE": f"{_FILES}/{self.path}"}
        environment = {**places, **SIGNATURE, "GIT_INDEX_FILE": str(index), "GIT_LITERAL_PATHSPECS": "0"}
        # All of `root` is mounted, since a command could put a link to the host's files in the worktree's place.
        git = replace(git, elsewhere={**git.elsewhere, _FILES: self.root}, environment=environment)
        start = git.text("rev-parse", "-q", "--verify", "HEAD", ok=(0, 1)) or self._own.record.head_commit
        entries = git.text("ls-files", "--stage", "-z").split("\0")
        submodules = [entry.partition("\t")[2] for entry in entries if entry.startswith("160000")]
        others = git.text("ls-files", "--others", "--exclude-standard", "-z").split("\0")
        self.repositories = [path.removesuffix("/") for path in others if path.endswith("/")]
        left_out = [f":(top,exclude,literal){path}" for path in (*submodules, *self.repositories)]
        staged = git.text("write-tree", "--missing-ok", ok=(0, 128))  # which fails during a conflict
        git.run("add", "--all", "--sparse", "--ignore-errors", "--", ":/", *left_out, ok=(0, 1))
        ignored = git.text("ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
        self.ignored = ignored.split("\0")[:-1]
        self.files.update(join(self.path, path) for path in git.text("ls-files", "-z").split("\0")[:-1])
        trees = {git.text("write-tree", "--missing-ok"): "Not committed"}
        commit, tree = start, start and git.text("rev-parse", f"{start}^{{tree}}")
        for new, state in ({staged: "Staged"} | trees).items():
            if new not in ("", tree):
                parent = ["-p", commit] if commit else []
                message = f"{state} in the worktree {self.place.partition('/')[2]}"
                commit, tree = git.text("commit-tree", "--no-gpg-sign", "-m", message, *parent, new), new
        return None if commit == start else commit


def find_worktrees(own: GitFolder, roots: list[Path]) -> Iterator[Worktree]:
    names = []
    with suppress(*MISSING), Folder.at(own.folder) as folder:
        names = sorted(folder.names("worktrees"))
    if len(names) > MAX_WORKTREES:
        raise GitError(f"it has more than {MAX_WORKTREES} worktrees")
    missing = set()
    for name in names:
        # This is a path as commands see it. One of its ends is the way from one of the roots.
        steps = read_text(own.folder, f"worktrees/{name}/gitdir")[:4096].removesuffix("\n").split("/")[:-1]
        paths = ["/".join(steps[n:]) for n in range(len(steps)) if not {"", ".", ".."} & set(steps[n:])]
        for root, path in ((root, path) for path in paths for root in roots):
            if _worktree_named_in(root, f"{path}/.git") == name:
                yield Worktree(own, name, root, path)
                break
        else:
            missing.add(name)
    for root in roots:
        if missing:  # git goes on working in one that was moved with `mv`, and does not note the new place
            yield from _search(own, root, missing)


def _search(own: GitFolder, root: Path, missing: set[str]) -> Iterator[Worktree]:
    """Finds those worktrees below the root, and takes their names out of `missing`."""
    with suppress(*MISSING), Folder.at(root) as folder:
        for path, status in folder.walk():
            is_link = path.endswith("/.git") and stat.S_ISREG(status.st_mode)
            if is_link and (name := _worktree_named_in(root, path)) in missing:
                missing.remove(name)
                yield Worktree(own, name, root, path.removesuffix("/.git"))


def _worktree_named_in(root: Path, link: str) -> str:
    _, found, name = read_text(root, link).rpartition(".git/worktrees/")
    return name.removesuffix("\n") if found else ""
