"""Finds the repositories that a workspace lies in or holds. It runs no git, and trusts no pointer unchecked."""

import os
import re
import stat
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agentboundary._io.folder import Folder, join
from agentboundary.policy.paths import VIEW
from agentboundary.sandbox.git.record import GitRecord
from agentboundary.sandbox.guards.decision import (
    PROTECTED,
    SCRATCH,
    WorkspaceFacts,
    enclosing_git_folder,
    guard_path,
)

MAX_REPOSITORIES = 64
_MAX_DEPTH, _MAX_FOLDERS = 3, 200  # of the search for repositories that are no submodules
_MAX_FILE_BYTES = 16 << 20
_NOT_SEARCHED = ("node_modules", "venv", "__pycache__", "target")
_SETTING = r'^[ \t]*{}[ \t]*=[ \t]*+"?([^"\n]*[^"\s])'


def find_repositories(source: Path, facts: WorkspaceFacts, *, look_outside: bool) -> list[GitRecord]:
    """Returns a record without refs for each, outermost first. `look_outside` admits git folders elsewhere."""
    found: list[GitRecord] = []
    if look_outside and not os.path.lexists(source / ".git") and _may_have_git(facts, ""):
        found += _enclosing(source)
    waiting, seen = deque(_candidates(source, facts)), set()
    while waiting and len(found) < MAX_REPOSITORIES:
        path = waiting.popleft()
        if path in seen or not _may_have_git(facts, path):
            continue
        seen.add(path)
        record = None
        with suppress(OSError, RuntimeError):  # a name that is too long, or a loop of links, leads nowhere
            if (source / path).resolve() == source / path:
                record = _repository_at(source / path, path, "")
        if record is None or not (look_outside or Path(record.common_folder).is_relative_to(source)):
            continue
        # A second work tree of one repository would show its history under paths that other rules judge.
        if all(record.common_folder != other.common_folder for other in found):
            found.append(record)
            modules = re.findall(_SETTING.format("path"), read_text(source / path, ".gitmodules"), re.M)
            waiting += (join(path, name) for name in modules if not {"", ".", ".."} & set(name.split("/")))
    return sorted(found, key=lambda record: record.path)


def is_in_own_folder(source: Path, facts: WorkspaceFacts, path: str) -> bool:
    """Whether a sandbox would have a git folder of its own at this path, or above it."""
    if (folder := enclosing_git_folder(path)) is None:
        return False
    found = find_repositories(source, facts, look_outside=True)
    return any(folder == join(record.path, ".git") for record in found)


def read_text(folder: Path | str, path: str) -> str:
    """Returns the text of a regular file, reached through no link, or nothing."""
    with suppress(OSError, ValueError), Folder.at(folder) as opened:
        if stat.S_ISREG(opened.stat(path).st_mode):
            return os.fsdecode(opened.content(path, _MAX_FILE_BYTES)).replace("\0", "")
    return ""


def _may_have_git(facts: WorkspaceFacts, path: str) -> bool:
    """A rule that hides .git itself keeps git out."""
    place = join(path, ".git")
    is_covered = guard_path(facts, place, True).guard in (PROTECTED, SCRATCH)
    return not is_covered and facts.rules.locate(place, True).level >= VIEW


def _candidates(source: Path, facts: WorkspaceFacts) -> Iterator[str]:
    """Yields the folders near the top that hold a .git."""
    waiting, top = deque([("", 0)]), str(source)
    for _ in range(_MAX_FOLDERS):
        if not waiting:
            return
        path, depth = waiting.popleft()
        if os.access(f"{top}/{path}/.git", os.F_OK):
            yield path
        if depth < _MAX_DEPTH and len(waiting) < _MAX_FOLDERS and path not in facts.guarded:
            with suppress(OSError), os.scandir(f"{top}/{path}") as entries:
                names = sorted(entry.name for entry in entries if entry.is_dir(follow_symlinks=False))
                waiting += (
                    (join(path, n), depth + 1) for n in names if n[0] != "." and n not in _NOT_SEARCHED
                )


def _enclosing(source: Path) -> list[GitRecord]:
    for top in source.parents:
        if os.path.lexists(top / ".git"):
            is_trusted = (top / ".git").lstat().st_uid in (os.geteuid(), source.stat().st_uid)
            record = _repository_at(top, "", str(source.relative_to(top))) if is_trusted else None
            return [record] if record else []
    return []


def _repository_at(top: Path, path: str, subfolder: str) -> GitRecord | None:
    own = common = top / ".git"
    if own.is_symlink():
        return None
    if not own.is_dir():
        # Anyone can write a .git file. Only the git folder can say that this is its work tree.
        own = common = (top / read_text(top, ".git").removeprefix("gitdir: ").strip()).resolve()
        if own.parent.name == "worktrees" and (back := read_text(own, "gitdir").strip()):
            common, confirmed = own.parent.parent, (own / back).resolve() == top / ".git"
        else:
            named = re.findall(_SETTING.format("worktree"), read_text(own, "config"), re.M)
            confirmed = any((own / name).resolve() == top for name in named)
        if not confirmed:
            return None
    if not (read_text(own, "HEAD") and os.path.isdir(common / "objects")):
        return None
    return GitRecord(path, "", str(top), str(own), str(common), subfolder=subfolder)
