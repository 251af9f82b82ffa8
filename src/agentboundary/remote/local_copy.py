"""The caller's folder behind a remote sandbox: it is uploaded once, and gets what is committed."""

import contextlib
import os
import stat
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from agentboundary._io.folder import Folder, ancestors, is_directory, join, same
from agentboundary.locations import config_directory, state_directory
from agentboundary.policy.paths import NONE, PathRules, Position, decide_path_action
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote import trees
from agentboundary.remote.connection import Connection
from agentboundary.sandbox.changes.compare import Change, within
from agentboundary.sandbox.changes.review import explained, refuse_conflicts, relative_path
from agentboundary.sandbox.errors import SandboxError
from agentboundary.sandbox.filesystem.git_layout import files_git_runs
from agentboundary.sandbox.options import SandboxOptions
from agentboundary.sandbox.project import PROJECT_FILE
from agentboundary.sandbox.settings import StrPath
from agentboundary.text import printable

_FORBIDDEN = "a sandbox may not change it in this folder"


class LocalCopy:
    def __init__(
        self, connection: Connection, codebase_id: str, plan: SandboxOptions, protect: Iterable[StrPath]
    ) -> None:
        root = self.root = plan.root
        self._rules, self._guard_git = PathRules(plan.rules), plan.guard_git
        self._connection, self._codebase_id = connection, codebase_id
        private = (Path(path).resolve() for path in (*protect, config_directory(), state_directory()))
        self._private = {str(path.relative_to(root)) for path in private if root in path.parents}

    def upload(self, scratch: Iterable[str]) -> None:
        """What the rules hide never leaves this machine."""
        with explained(f"Cannot upload {self.root}"), Folder.at(self.root) as root:
            paths = _visible(root, self._rules.root, self._private | set(map(relative_path, scratch)))
            head = pb.TreeChunk(codebase_id=self._codebase_id)
            self._connection.upload("UploadTree", chain([head], trees.send(root, paths)))

    def judged(self, changes: list[Change]) -> list[Change]:
        """The changes, with a conflict on each whose path has changed here since it was uploaded."""
        with explained(f"Cannot compare {self.root}"), Folder.at(self.root) as root:
            guarded = {*self._private, PROJECT_FILE, *(files_git_runs(self.root) if self._guard_git else ())}
            changed = {relative_path(change.path) for change in changes}
            touched = changed.union(*map(ancestors, changed))
            in_the_way = {
                path
                for path in touched - changed
                if (here := root.state(path, digest=False)) and not is_directory(here)
            }
            return [self._judge(change, root, guarded, touched, in_the_way) for change in changes]

    def refuse_conflicts(self, changes: list[Change], force: bool) -> None:
        changes = self.judged(changes)
        for change in changes:
            if change.conflict == _FORBIDDEN:
                raise SandboxError(f"Cannot commit {printable(change.path)}: {_FORBIDDEN}. Discard it.")
        refuse_conflicts(changes, force)

    def apply(self, changes: list[Change]) -> None:
        """Makes the changed paths here what they are in the codebase. All is fetched before anything moves."""
        changed = {relative_path(change.path) for change in changes}
        wanted = sorted(changed | {above for path in changed for above in ancestors(path)})
        with (
            explained(f"Cannot write to {self.root}"),
            Folder.at(self.root) as root,
            tempfile.TemporaryDirectory(prefix=".agentboundary-", dir=self.root) as scratch,
            Folder.at(scratch) as staging,
        ):
            folders, files = self._fetch(wanted, changed, staging)
            for path in reversed(wanted):
                _clear(root, path, path in changed, path in folders, path in files)
            arriving = changed & (folders.keys() | files.keys())
            needed = arriving.union(*map(ancestors, arriving))  # the others may have been deleted here
            for path, mode in folders.items():
                if path in needed and (trees.make_folders(root, path) or path in changed):
                    trees.set_folder_mode(root, path, mode)
            for path, name in files.items():
                trees.install(root, path, staging, name)

    def _fetch(
        self, wanted: list[str], changed: set[str], staging: Folder
    ) -> tuple[dict[str, int], dict[str, str]]:
        folders: dict[str, int] = {}
        files: dict[str, str] = {}
        asked = set(wanted)
        chunks = self._connection.stream(
            "DownloadTree", codebase_id=self._codebase_id, paths=list(map(os.fsencode, wanted))
        )
        for entry in trees.receive(chunks):
            if stat.S_ISDIR(entry.mode) and entry.path in asked:
                folders[entry.path] = entry.mode
            elif entry.path in changed:
                files[entry.path] = trees.stage(entry, staging, durably=True)
            else:
                raise SandboxError(f"The server sent {entry.path!r}, which is not among the changes")
        return folders, files

    def _judge(
        self, change: Change, root: Folder, guarded: set[str], touched: set[str], in_the_way: set[str]
    ) -> Change:
        path = relative_path(change.path)
        # The server has not seen what was hidden, such as where git looks for hooks, and may not be honest.
        if (
            within(path, guarded)
            or decide_path_action(self._rules, change.capability, change.arguments) != "allow"
        ):
            return replace(change, conflict=_FORBIDDEN, forceable=False)
        here = root.state(path)
        if within(path, in_the_way):
            return replace(
                change, conflict="its folder is now no folder outside the sandbox", forceable=False
            )
        if (
            here
            and not same(here, change.ours)
            and is_directory(here) != is_directory(change.theirs or change.ours)
        ):
            found = "a folder" if is_directory(here) else "no folder"
            return replace(change, conflict=f"it is now {found} outside the sandbox", forceable=False)
        if is_directory(here) and change.ours and not is_directory(change.ours):
            with root.enter(path) as folder:
                if any(join(path, inside) not in touched for inside, _ in folder.walk()):
                    return replace(
                        change, conflict="it holds files that the sandbox never saw", forceable=False
                    )
        if change.conflict or same(here, change.theirs) or same(here, change.ours):
            return change
        return replace(change, conflict="it was also changed outside the sandbox")


def _visible(root: Folder, top: Position, left_out: set[str]) -> Iterator[str]:
    waiting = [("", top)]
    while waiting:
        parent, position = waiting.pop()
        with Folder(root.open(parent, os.O_DIRECTORY)) as folder, os.scandir(folder.fd) as entries:
            for entry in entries:
                path, is_folder = join(parent, entry.name), entry.is_dir(follow_symlinks=False)
                inside = position.step(entry.name, is_folder)
                if path not in left_out and inside.reach > NONE:
                    yield path
                    if is_folder:
                        waiting.append((path, inside))


def _clear(root: Folder, path: str, changed: bool, becomes_folder: bool, becomes_file: bool) -> None:
    here = root.state(path, digest=False)
    if here is None:
        return
    above, _, name = path.rpartition("/")
    with root.enter(above) as parent:
        if is_directory(here) and not becomes_folder:
            # A folder stays while it holds what the sandbox never saw.
            with contextlib.suppress(OSError):
                os.rmdir(name, dir_fd=parent.fd)
        elif not is_directory(here) and changed and not becomes_file:
            os.unlink(name, dir_fd=parent.fd)
