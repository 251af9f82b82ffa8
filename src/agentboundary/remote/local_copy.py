"""Uploads the caller's folder for a remote sandbox, and commits the server's changes to it.

The server is not trusted. Its changes are downloaded into an upper layer, checked against the guards, and
committed as a local sandbox's are. The next upload or commit finishes a commit that a crash interrupted.
"""

import contextlib
import operator
import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain

from agentboundary._io.folder import (
    FileState,
    Folder,
    ancestors,
    is_directory,
    join,
    same,
    set_mode,
    writable_parent,
)
from agentboundary.locations import state_directory
from agentboundary.policy.paths import WRITE, PathRules
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote import trees
from agentboundary.remote.connection import Connection
from agentboundary.remote.git_copy import GitCopy
from agentboundary.sandbox.changes.compare import Change, with_conflict, within
from agentboundary.sandbox.changes.layer_logs import LayerLog
from agentboundary.sandbox.changes.pending import Pending, PendingInUseError
from agentboundary.sandbox.changes.refs import RefChange, refuse_objections
from agentboundary.sandbox.changes.review import explained, refuse_conflicts, relative_path
from agentboundary.sandbox.changes.upper_layer import UPPER
from agentboundary.sandbox.errors import CommitConflictError, SandboxError
from agentboundary.sandbox.guards.decision import SCRATCH, WorkspaceFacts
from agentboundary.sandbox.guards.facts import check_path, gather_facts, note_folders, walk
from agentboundary.sandbox.guards.git_history import HostGitFolder
from agentboundary.sandbox.guards.hidden_files import HiddenFiles
from agentboundary.sandbox.options import SandboxOptions
from agentboundary.sandbox.project import PROJECT_FILE
from agentboundary.text import printable

_FORBIDDEN = "a sandbox may not change it in this folder"


class LocalCopy:
    def __init__(self, connection: Connection, codebase_id: str, options: SandboxOptions) -> None:
        self._connection, self._codebase_id = connection, codebase_id
        self.root, self._options = options.root, options
        self._home = state_directory() / "remote-commits"

    def upload(self) -> list[str]:
        """Uploads what a local sandbox would see, and returns notices. Hidden files never leave this machine."""
        with explained(f"Cannot upload {self.root}"), Folder.at(self.root) as root:
            self._recover()
            self._git = GitCopy(self._connection, self._codebase_id, self.root, facts := self._facts())
            notices = self._git.git.take_notices()
            facts.guarded |= dict.fromkeys(self._git.git.mount_points(), SCRATCH)
            files = trees.send(root, _uploaded_paths(facts, root, notices))
            head = pb.TreeChunk(codebase_id=self._codebase_id)
            self._connection.upload("UploadTree", chain([head], files, self._git.chunks()))
        return notices

    def judged(self, changes: list[Change]) -> list[Change]:
        """Returns the changes, with a conflict on each that is guarded or was also changed here."""
        refs, changes = _refs_and_files(changes)
        with explained(f"Cannot compare {self.root}"), Folder.at(self.root) as root:
            changed = {relative_path(change.path) for change in changes}
            touched = changed.union(*map(ancestors, changed))
            parents = {path: root.state(path, digest=False) for path in touched - changed}
            in_the_way = {path for path, here in parents.items() if here and not is_directory(here)}
            guarded = self._guarded(changes, root)
            files = [
                replace(change, conflict=_FORBIDDEN, forceable=False)
                if change.path in guarded
                else change
                if change.files is not None
                else _with_local_conflict(change, root, touched, in_the_way)
                for change in changes
            ]
        return [*refs, *files]

    def refuse_conflicts(self, changes: list[Change], force: bool) -> None:
        changes = self.judged(changes)
        _refuse_guarded(change.path for change in changes if change.conflict == _FORBIDDEN)
        refuse_objections(_refs_and_files(changes)[0])
        refuse_conflicts(changes, force)

    def paths_that_can_land(self, changes: list[Change]) -> list[str] | None:
        """Selects all but the deletion of folders that hold files which the sandbox never saw.

        Those folders stay here, so no receipt may call them deleted. None means that nothing is left out.
        """
        by_path = {relative_path(change.path): change for change in changes}
        touched = set(by_path).union(*map(ancestors, by_path))
        deleted = {
            path for path, change in by_path.items() if not change.ours and is_directory(change.theirs)
        }
        with explained(f"Cannot compare {self.root}"), Folder.at(self.root) as root:
            folders = [path for path in deleted if is_directory(root.state(path, digest=False))]
            unseen = [inside for path in folders for inside, _ in root.walk(path) if inside not in touched]
        staying = set[str]().union(*map(ancestors, unseen))
        if not staying or (staying & by_path.keys()) - deleted:  # a folder's mode cannot be selected alone
            return None
        # Folders inside a deleted one are not listed, so they are found as the parents of what is.
        return sorted(path for path in touched - staying if path in by_path or within(path, deleted))

    def apply(self, changes: list[Change], force: bool) -> list[Change]:
        """Commits the changes here, as they now are in the server's codebase. Returns what landed here."""
        self._recover()
        refs, files = _refs_and_files(changes)
        options = self._options
        pending = Pending.create(
            self.root,
            options.rules,
            guard_git=options.guard_git,
            protected=options.protected,
            read_only=[PROJECT_FILE],
            scratch=options.scratch,
            home=self._home,
        )
        try:
            with explained(f"Cannot write to {self.root}"), Folder.at(self.root) as root:
                _refuse_guarded(self._guarded(files, root))
                with Folder(pending.lock()) as home:
                    self._download({relative_path(c.path): c for c in files}, home, root)
                    paths = self._git.receive(refs, pending.directory) if refs else []
                commit = partial(
                    pending.commit,
                    force=force,
                    dependencies=True,
                    check=lambda found: _refuse_guarded(self._guarded(found, root)),
                )
                try:
                    landed = {change.path: change for change in commit()}
                except CommitConflictError:
                    if not refs:
                        raise
                    # The server does not list the files that commits change, so they could not be checked before.
                    landed = {change.path: change for change in commit(branch=f"agentboundary/{pending.id}")}
                if refs and (left := pending.diff()):
                    raise SandboxError(f"{printable(str(left[0]), 300)} did not land")
        finally:
            _finish_and_remove(pending)
        self._git.git.add_newcomers()
        for number, path in enumerate(paths):
            if not isinstance(here := landed.get(path), RefChange):
                continue
            refs[number] = replace(
                refs[number], new=here.new, commits=here.commits
            )  # a subfolder's ids differ
            if here.landed_on != refs[number].landed_on:
                reason = here.reason or "a file that it changes was also changed here"
                refs[number] = replace(refs[number], landed_on=here.landed_on, reason=reason)
        return [*refs, *(change for change in files if not refs or change.path in landed)]

    def _facts(self) -> WorkspaceFacts:
        options = self._options
        rules, scratch = PathRules(options.rules), map(relative_path, options.scratch)
        return gather_facts(self.root, rules, options.guard_git, options.protected, [PROJECT_FILE], scratch)

    def _guarded(self, changes: list[Change], root: Folder) -> set[str]:
        facts, found = self._facts(), set()
        note_folders(facts, root, {relative_path(change.path) for change in changes})
        for change in changes:
            path, old, new = relative_path(change.path), change.theirs, change.ours
            if (old and check_path(facts, root, path, is_directory(old)).level < WRITE) or (
                new and not check_path(facts, root, path, is_directory(new)).creatable
            ):
                found.add(change.path)
        return found

    def _recover(self) -> None:
        """Finishes and removes what crashed clients left."""
        for pending in Pending.all(self._home):
            is_old = datetime.now(UTC) - pending.created_at > timedelta(days=1)
            if pending.source == self.root and (is_old or pending.has_interrupted_commit):
                with contextlib.suppress(PendingInUseError):
                    _finish_and_remove(pending)

    def _download(self, changes: dict[str, Change], home: Folder, root: Folder) -> None:
        """Builds an upper layer from the changed paths, and the folders above them."""
        bases = {path: change.theirs for path, change in changes.items()}
        folder_modes = {}
        absent = set(bases).union(*map(ancestors, bases))
        log, paths = LayerLog(home), sorted(map(os.fsencode, absent))
        log.base = {path: base for path, base in bases.items() if base}
        with home.open_folder(UPPER) as upper:
            download = partial(self._connection.stream, "DownloadTree", codebase_id=self._codebase_id)
            chunks = download(paths=paths) if paths else ()  # no paths would mean all
            for entry in trees.receive(chunks):
                if entry.path not in absent or not (entry.path in bases or stat.S_ISDIR(entry.mode)):
                    raise SandboxError(f"The server sent {entry.path!r}, which is not among the changes")
                absent.remove(entry.path)
                if stat.S_ISDIR(entry.mode):
                    upper.make_folders(entry.path, 0o700)
                    folder_modes[entry.path] = entry.mode & 0o777
                    if entry.path not in bases:
                        log.base[entry.path] = FileState(stat.S_IFDIR | folder_modes[entry.path], 0, 0, 0)
                else:
                    trees.install(upper, entry.path, home, trees.stage(entry, home, durably=False))
            for path in absent & changes.keys():
                if (new := changes[path].ours) and stat.S_ISFIFO(new.mode):  # it has no content to send
                    with writable_parent(upper, path) as (parent, name):
                        os.mkfifo(name, dir_fd=parent.fd)
                    set_mode(upper, path, new.mode & 0o777)
                    absent.remove(path)
            for path in sorted(folder_modes, reverse=True):
                set_mode(upper, path, folder_modes[path])
        for path in sorted(absent, reverse=True):
            here = root.state(path, digest=False)
            if here and is_directory(here):
                # A folder stays while it holds files that were never uploaded.
                if log.whiteouts.issuperset(join(path, name) for name in root.names(path)):
                    log.base.setdefault(path, here)
                    log.whiteouts.add(path)
            elif path in log.base:
                log.whiteouts.add(path)
        log.save()


def _refs_and_files(changes: list[Change]) -> tuple[list[RefChange], list[Change]]:
    refs = [change for change in changes if isinstance(change, RefChange)]
    return refs, [change for change in changes if not isinstance(change, RefChange)]


def _uploaded_paths(facts: WorkspaceFacts, root: Folder, notices: list[str]) -> Iterator[str]:
    """Yields the visible paths, less those whose content the guards withhold, since the server cannot tell."""
    hidden, seen, withheld = HiddenFiles(root, facts, operator.call), set[str](), set[str]()
    for path, entry, _ in walk(facts, root, hidden=False):
        for folder in facts.repositories - seen:
            seen.add(folder)
            if not within(folder, withheld) and (notice := HostGitFolder.at(folder, hidden).notice):
                withheld.add(folder)
                notices.append(notice)
        with contextlib.suppress(FileNotFoundError):
            is_alias = entry.is_file(follow_symlinks=False) and hidden.has_link(
                entry.stat(follow_symlinks=False)
            )
            if not (is_alias or (withheld and within(path, withheld))):
                yield path


def _finish_and_remove(pending: Pending) -> None:
    pending.recover()  # the server has the receipts
    pending.remove()


def _refuse_guarded(paths: Iterable[str]) -> None:
    if (first := min(paths, default=None)) is not None:
        raise SandboxError(f"Cannot commit {printable(first)}: {_FORBIDDEN}. Discard it.")


def _with_local_conflict(change: Change, root: Folder, touched: set[str], in_the_way: set[str]) -> Change:
    path = relative_path(change.path)
    if within(path, in_the_way):
        return replace(change, conflict="its folder is now no folder outside the sandbox", forceable=False)
    here = root.state(path)
    replaces_folder = is_directory(here) and change.ours and not is_directory(change.ours)
    if replaces_folder and any(inside not in touched for inside, _ in root.walk(path)):
        return replace(change, conflict="it holds files that the sandbox never saw", forceable=False)
    return change if same(here, change.ours) else with_conflict(change, change.theirs, here)
