"""Reads from the host the facts that `guard_path` needs."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Set
from pathlib import Path

from agentboundary._io.folder import MISSING, Folder, ancestors, join
from agentboundary.ledger.layout import POLICIES
from agentboundary.ledger.places import secrets_in
from agentboundary.locations import config_directory, state_directory
from agentboundary.policy.paths import PathRules, Position
from agentboundary.sandbox.errors import InvalidConfigurationError
from agentboundary.sandbox.guards.credentials import file_holds_credential
from agentboundary.sandbox.guards.decision import (
    GIT_CONTROL,
    NO_FACTS,
    PROTECTED,
    READ_ONLY,
    SCRATCH,
    PathAccess,
    PathFacts,
    WorkspaceFacts,
    enclosing_git_folder,
    guard_path,
)
from agentboundary.sandbox.guards.host_git import files_git_runs, inside_folder
from agentboundary.text import printable


def gather_facts(
    root: Path,
    rules: PathRules,
    guard_git: bool,
    protected: Iterable[Path],
    read_only: Iterable[str],
    scratch: Iterable[str],
) -> WorkspaceFacts:
    guarded = dict.fromkeys(files_git_runs(root) if guard_git else (), GIT_CONTROL)
    guarded |= dict.fromkeys(read_only, READ_ONLY)
    guarded |= dict.fromkeys(protected_inside(root, protected), PROTECTED)
    return WorkspaceFacts(rules, guarded | dict.fromkeys(scratch, SCRATCH), guard_git)


def protected_inside(root: Path, protected: Iterable[Path], home: Path | None = None) -> set[str]:
    """Returns the paths in the workspace that hold keys, ledgers or sandbox state."""
    private = [config_directory(), *([home] if home else [])]
    keys = [path for path in secrets_in([root]) if path != root]
    paths = [*protected, *private, *keys, state_directory(), Path("/proc"), Path("/sys")]
    for path in paths:
        real = os.path.realpath(path)
        if real == str(root) or (path in private and root.is_relative_to(real)):
            raise InvalidConfigurationError(
                f"{printable(str(root))} cannot be a workspace: {printable(str(path))} holds keys, "
                "a ledger or sandbox state"
            )
    return inside_folder(root, paths)


def note_folders(workspace: WorkspaceFacts, root: Folder, paths: set[str]) -> None:
    """Looks for ledgers and git folders at and above these paths."""
    for folder in paths.union([""], *map(ancestors, paths)):
        with contextlib.suppress(*MISSING, PermissionError):
            note_folder(workspace, root, folder, set(root.names(folder)))


def note_folder(workspace: WorkspaceFacts, root: Folder, path: str, names: Set[str]) -> None:
    """Records whether the folder that holds these names is a ledger or a git folder."""
    if POLICIES in names:
        with contextlib.suppress(*MISSING, PermissionError):
            names = {*names, *(join(POLICIES, name) for name in root.names(join(path, POLICIES)))}
    workspace.note_folder(path, names)


def check_path(
    workspace: WorkspaceFacts,
    root: Folder,
    path: str,
    is_directory: bool,
    position: Position | None = None,
    facts: PathFacts = NO_FACTS,
) -> PathAccess:
    """Calls `guard_path`, with the facts about a credential and the enclosing .git if they matter."""
    position = position or workspace.rules.locate(path, is_directory)
    if position.screen and not facts.credential:
        facts = facts._replace(credential=file_holds_credential(root, path))
    access = guard_path(workspace, path, is_directory, position, facts)
    folder = enclosing_git_folder(path) if access.guard == GIT_CONTROL else None
    if folder and not root.state(folder, digest=False):
        return guard_path(workspace, path, is_directory, position, facts._replace(new_repository=True))
    return access


def walk(
    workspace: WorkspaceFacts, root: Folder, *, hidden: bool
) -> Iterator[tuple[str, os.DirEntry[str], PathAccess]]:
    """Yields what a sandbox sees of the host. With `hidden`, yields all that this user can list."""
    waiting = [("", workspace.rules.root)]
    while waiting:
        parent, outer = waiting.pop()
        with (
            contextlib.suppress(*MISSING, *[PermissionError] * hidden),
            root.open_folder(parent) as folder,
        ):
            entries = {entry.name: entry for entry in os.scandir(folder.fd)}
            note_folder(workspace, root, parent, entries.keys())
            for name, entry in entries.items():
                is_directory = entry.is_dir(follow_symlinks=False)
                path, position = join(parent, name), outer.step(name, is_directory)
                facts = (
                    PathFacts(credential=file_holds_credential(root, path)) if position.screen else NO_FACTS
                )
                access = guard_path(workspace, path, is_directory, position, facts)
                if hidden or (access.level and access.guard != SCRATCH):
                    yield path, entry, access
                    if is_directory:
                        waiting.append((path, position))
