"""Decides what a sandbox may do with a path, from the rules and the guards. It does no I/O."""

import re
from collections.abc import Set
from typing import NamedTuple

from agentboundary._io.folder import ancestors, join
from agentboundary.ledger.layout import is_ledger
from agentboundary.policy.paths import NONE, READ, VIEW, WRITE, PathRules, Position

# Receipts store these names.
PROTECTED = "protected"
SCRATCH = "scratch"
READ_ONLY = "read-only"
GIT_CONTROL = "git-control"
GIT_HISTORY = "git-history"
HARD_LINK = "hard-link"
FIXED_PATH = "fixed-path"
CREDENTIAL = "credential"

REASONS = {
    PROTECTED: "keys, ledgers and sandbox state are out of reach",
    SCRATCH: "it is in a scratch folder, which starts empty and is never committed",
    READ_ONLY: "a sandbox can edit neither its own settings nor a ledger",
    GIT_CONTROL: "git on the host would run or obey it",
    GIT_HISTORY: "a git folder of the host may hold files that the sandbox may not read",
    HARD_LINK: "it is another name for a file that the sandbox may not read",
    FIXED_PATH: "a guarded path lies below it, so it can only be a folder",
    CREDENTIAL: "it holds a credential, such as a registry's token",
}

STAGE_PREFIX = ".agentboundary-"
"""With a commit's id, names the folder in which that commit's files wait to land."""

_STAGE = re.compile(rf"(?:^|/){re.escape(STAGE_PREFIX)}[0-9a-f]{{16}}(?:/|\Z)", re.IGNORECASE)
_GIT_FOLDER = re.compile(r"(?:.*/)?\.git(?=/|\Z)", re.IGNORECASE | re.DOTALL)
_GIT_CONTROL = re.compile(
    r"(?:.*/)?\.git(?:/(?:modules/.+/|worktrees/[^/]+/)?(?:config|config\.worktree|commondir|gitdir|modules"
    r"|objects/info/alternates|worktrees|hooks(?:/(?![^/]*\.sample$).*)?))?",
    re.IGNORECASE | re.DOTALL,
)


class WorkspaceFacts:
    """What is known of a workspace. `guarded` gives the guard of a path and of everything below it."""

    def __init__(self, rules: PathRules, guarded: dict[str, str], guard_git: bool) -> None:
        self.rules, self.guarded, self.guard_git = rules, guarded, guard_git
        self.above_guarded = {above for path in guarded for above in ancestors(path)}
        scratch = [path for path, guard in guarded.items() if guard == SCRATCH]
        self.pinned = set(scratch).union(*map(ancestors, scratch))  # mount points and their parents
        self.ledgers: set[str] = set()
        self.repositories: set[str] = set()  # git folders, whatever their name

    def note_folder(self, path: str, names: Set[str]) -> None:
        """Records whether a folder on the host is a ledger or a git folder, going by the paths in it."""
        if path and is_ledger(names):
            self.ledgers.add(path)
        if names >= {"HEAD", "objects"} or (names and enclosing_git_folder(path) == path):
            self.repositories.add(path)


class PathFacts(NamedTuple):
    """What is known of one path. These cost I/O, so callers find them only when they matter."""

    new_repository: bool = False  # the enclosing .git does not exist on the host
    withheld: str | None = None  # the enclosing git folder, if it may hold a hidden file
    hard_link: bool = False  # it is a hard link to a file that may not be read
    credential: bool = False  # a rule hides it if it holds a credential, and it does
    private: bool = False  # it is the sandbox's own file, or is about to be made, so it may be a stand-in


class PathAccess(NamedTuple):
    level: int
    guard: str | None
    creatable: bool  # a folder that only leads to a writable path can be created, though not changed


NO_FACTS = PathFacts()


def guard_path(
    workspace: WorkspaceFacts,
    path: str,
    is_directory: bool,
    position: Position | None = None,
    facts: PathFacts = NO_FACTS,
) -> PathAccess:
    """Returns a path's level, and the guard that limits it. Passing `position` saves matching the rules."""
    position = position or workspace.rules.locate(path, is_directory)
    if STAGE_PREFIX in path.lower() and _STAGE.search(path):
        return PathAccess(NONE, PROTECTED, False)  # it holds files under names that no rule knows
    guard, top = _enclosing_guard(workspace, path)
    limit = READ
    if guard == PROTECTED:
        # A ledger is recognised only when its folder is read, so the folder itself stays, and looks empty.
        limit = VIEW if top == path and path not in workspace.guarded else NONE
    elif facts.withheld is not None:
        # Even the name of a git object would confirm a guess at its content.
        guard, limit = GIT_HISTORY, VIEW if facts.withheld in (path, path.rpartition("/")[0]) else NONE
    elif facts.credential and guard != SCRATCH:
        guard, limit = CREDENTIAL, NONE
    elif facts.hard_link:
        guard, limit = HARD_LINK, VIEW
    elif not guard:
        if not is_directory and path in workspace.above_guarded:
            guard = FIXED_PATH
        elif workspace.guard_git and _is_git_control(workspace, path, facts.new_repository):
            guard = GIT_CONTROL
        else:
            limit = WRITE
    if facts.private and position.stand_in and not (guard or is_directory):
        return PathAccess(WRITE, None, True)
    level = min(position.level, limit)
    if not level and is_directory and ((limit and position.reach) or path in workspace.pinned or not path):
        level = VIEW
    return PathAccess(level, guard, not guard and position.reach == WRITE)


def controls_git(path: str) -> bool:
    """Whether this is a git hook, a git configuration file, or a path that says where git finds those."""
    return _GIT_CONTROL.fullmatch(path) is not None


def controls_bare_repository(path: str, folder: str) -> bool:
    """Like `controls_git`, for a git folder that is not named .git."""
    start = join(folder, "")
    return path.startswith(start) and controls_git(f".git/{path.removeprefix(start)}")


def enclosing_git_folder(path: str) -> str | None:
    found = _GIT_FOLDER.match(path) if ".g" in path.lower() else None
    return found[0] if found else None


def _enclosing_guard(workspace: WorkspaceFacts, path: str) -> tuple[str | None, str]:
    """Returns the strongest guard on the path or a folder above it, and where that guard starts."""
    guard, top = None, ""
    while True:
        if path in workspace.guarded or path in workspace.ledgers:
            found = workspace.guarded.get(path)
            if path in workspace.ledgers and found not in (PROTECTED, SCRATCH):
                # A ledger from an earlier run is hidden unless a rule names its path.
                found = READ_ONLY if workspace.rules.names_folder(path) else PROTECTED
            if not guard or found == PROTECTED or (found == SCRATCH and guard != PROTECTED):
                guard, top = found, path
        if not path:
            return guard, top
        path = path.rpartition("/")[0]


def _is_git_control(workspace: WorkspaceFacts, path: str, new_repository: bool) -> bool:
    folder = enclosing_git_folder(path)
    if folder is None:
        return any(controls_bare_repository(path, folder) for folder in workspace.repositories)
    inside = path.removeprefix(folder)
    if not (controls_git(path) or inside.startswith("/hooks/")):
        return False
    # `git init` must write a new repository's settings and sample hooks. Commit checks those instead.
    return not new_repository or ("/hooks/" in inside and not inside.endswith(".sample"))
