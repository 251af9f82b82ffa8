"""Diffs, commits or discards the chosen changes of an upper layer."""

import contextlib
import fcntl
import os
import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from agentboundary._io.folder import Folder, ancestors, is_directory
from agentboundary.policy.paths import PathRules, PermissionRule
from agentboundary.sandbox.changes import commit as committing
from agentboundary.sandbox.changes.commit import CommitRecorder
from agentboundary.sandbox.changes.compare import Change, compare, within, worth_listing
from agentboundary.sandbox.changes.dependencies import DependencyFolders, in_brief
from agentboundary.sandbox.changes.git_files import obeyed_by_git
from agentboundary.sandbox.changes.git_work import GitWork, embed_submodules
from agentboundary.sandbox.changes.journal import STAGED, has_journal
from agentboundary.sandbox.changes.refs import RefChange
from agentboundary.sandbox.changes.upper_layer import UpperLayer
from agentboundary.sandbox.errors import CommitConflictError, InvalidConfigurationError, SandboxError
from agentboundary.sandbox.guards.agent_settings import OBEYED_BY_AGENTS, AgentSettings
from agentboundary.sandbox.guards.decision import WorkspaceFacts
from agentboundary.text import counted, printable

AnyPath = str | os.PathLike[str]
Paths = AnyPath | Iterable[AnyPath] | None
_CANNOT_COMPARE = "Cannot compare the changes"
_NO_RECORDER = CommitRecorder()


class Review(ABC):
    source: Path
    directory: Path  # the sandbox's state folder
    guard_git: bool
    rules: list[PermissionRule]
    is_mounted = False
    busy_folders: frozenset[str] = frozenset()  # `_hold` cannot keep commands from writing to these

    @abstractmethod
    def _hold(self, *, writing: bool) -> contextlib.AbstractContextManager[Folder]:
        """Yields the state folder, and keeps commands from writing to it."""

    @abstractmethod
    def facts(self, paths: Iterable[str]) -> WorkspaceFacts:
        """Reads the guards of these paths anew, since the host may have changed since the run."""

    def diff(
        self,
        paths: Paths = None,
        *,
        digests: bool = True,
        dependencies: bool = False,
        on_notice: Callable[[str], None] = lambda _: None,
    ) -> list[Change]:
        """Lists the pending refs, and then the uncommitted changes.

        Without `digests`, that of a large file may be missing. A dependency folder is one entry, unless
        `dependencies` is set or a path at or in it is chosen. `on_notice` hears of files that can never land.
        """
        chosen = self._chosen(paths)
        with self._hold(writing=False) as home, self._work(home, _CANNOT_COMPARE) as (upper, source, git):
            _tell_what_never_lands(upper, git, on_notice)
            pending = self._compare(upper, source, chosen, chosen if digests else set(), dependencies)
            return [*git.touching(chosen), *self._listed(pending, git, chosen, dependencies)]

    def unified_diff(self, paths: Paths = None) -> Iterator[bytes]:
        from agentboundary.sandbox.changes.unified import unified_diff  # takes 1 ms to import

        chosen = self._chosen(paths)
        with self._hold(writing=False) as home, self._work(home, _CANNOT_COMPARE) as (upper, source, git):
            yield from git.patch(chosen)
            changes = self._listed(self._compare(upper, source, chosen, set(), False), git, chosen, False)
            yield from [b"# not committed\n"] if changes and git.touching(chosen) else []
            for change in changes:
                if isinstance(change, RefChange):
                    yield from change.log()
                    continue
                with git.from_head(change, source) as (shown, old):
                    yield from unified_diff(shown, old, upper.files)

    def commit(
        self,
        paths: Paths = None,
        *,
        force: bool = False,
        dependencies: bool = False,
        branch: str | None = None,
        hosted: bool = False,
        recorder: CommitRecorder = _NO_RECORDER,
        check: Callable[[list[Change]], None] = lambda _: None,
        on_notice: Callable[[str], None] = lambda _: None,
    ) -> list[Change]:
        """Finishes an interrupted commit, then commits the chosen changes, and returns all that landed.

        `check` sees the chosen changes first, and may raise to refuse them. `hosted` says that the source is
        an upload, and not this user's own.
        """
        chosen = self._chosen(paths)
        with self._hold(writing=True) as home:
            finished = self._recover(home, recorder)
            with _after(finished), self._work(home, "Cannot commit", chosen) as (upper, source, git):
                _tell_what_never_lands(upper, git, on_notice)
                git.plan(git.chosen(chosen), branch, is_own=not hosted)
                pending = git.as_source(self._compare(upper, source, chosen, chosen, dependencies))
                _require_pending([*pending, *git.refs], chosen, finished)
                changes = _with_parents(pending, git.files_to_land(pending, chosen, force))
                changes = changes if dependencies else _without_dependencies(changes, chosen)
                check(changes)
                self._refuse_unsafe(changes, upper, source, force)
                git.send_objects()
                landed = self._land(home, upper, source, changes, recorder)
                refs = git.land(recorder)
            # An upper copy that equals the host's file would only mask its later edits.
            if landed:
                left = {change.path for change in pending} - {change.path for change in changes}
                with self._layers(home, "Cannot tidy up after the commit") as (upper, source):
                    if unchanged := [path for path in upper.paths() - left if within(path, chosen)]:
                        upper.drop(unchanged, source)
        return [*finished, *refs, *landed]

    def discard(self, paths: Paths = None) -> list[Change]:
        chosen = self._chosen(paths)
        with self._hold(writing=True) as home, self._work(home, "Cannot discard") as (upper, source, git):
            if has_journal(home):
                raise SandboxError("A commit was interrupted. Commit again to finish it, then discard.")
            pending = self._compare(upper, source, chosen, chosen, True)
            refs, kept = git.chosen(chosen), git.kept_by_discard(pending, chosen)
            pending = [change for change in pending if change.path not in kept]
            _require_pending([*pending, *refs], chosen - upper.stand_ins)
            named = {change.path for change in pending if within(change.path, chosen)}
            changes = _with_above(pending, named, lambda change: not is_directory(change.ours))
            listed = worth_listing(git.uncommitted(changes))
            git.discard(chosen)
            dropped = {c.path for c in changes} | {
                p for p in (upper.paths() - kept) | upper.stand_ins if within(p, chosen)
            }
            upper.forget_reads(c.path for c in changes if c.conflict)
            upper.drop(dropped, source, discarded=True)
        return [*refs, *listed]

    def recover(self, recorder: CommitRecorder = _NO_RECORDER) -> list[Change]:
        """Finishes or rolls back an interrupted commit, if any, and returns what it landed.

        What cannot land stays pending.
        """
        with self._hold(writing=True) as home:
            return self._recover(home, recorder)

    def _recover(self, home: Folder, recorder: CommitRecorder) -> list[Change]:
        if not home.state(STAGED, digest=False):
            return []
        with self._layers(home, "Cannot finish an interrupted commit", lock=True) as (upper, source):
            return committing.finish(home, upper, source, recorder)[0]

    def _obeyed_by_agents(self, changes: list[Change]) -> list[str]:
        """Returns the changed paths that cannot land, since they set up a coding agent."""
        settings = AgentSettings(self.source)
        return [
            change.path
            for change in (changes if self.guard_git else ())
            if not (change.is_directory or change.dependency_folder)
            and settings.are_changed_by(change.path, is_deletion=change.kind == "deleted")
        ]

    def _refuse_unsafe(self, changes: list[Change], upper: UpperLayer, source: Folder, force: bool) -> None:
        refuse_conflicts(changes, force)
        if busy := [top for top in self.busy_folders if any(within(c.path, {top}) for c in changes)]:
            raise SandboxError(
                f"Nothing was committed, because a running command is using {_some(busy)}. End it first."
            )
        if self.guard_git and (found := obeyed_by_git(changes, self.source, upper, source)):
            raise SandboxError(
                f"Nothing was committed, because git on the host would run or obey {_some(found)}. "
                "Discard that, or commit other paths; only the full-access preset allows it."
            )
        if found := self._obeyed_by_agents(changes):
            raise SandboxError(
                f"Nothing was committed, because {OBEYED_BY_AGENTS} {_some(found)}. To keep that, read it in "
                "`agentboundary sandbox diff`, and apply it yourself. Then drop it here, and commit again: "
                f"agentboundary sandbox discard {self.directory.name} {shlex.join(map(printable, found[:10]))}"
            )

    def _land(
        self, home: Folder, upper: UpperLayer, source: Folder, changes: list[Change], recorder: CommitRecorder
    ) -> list[Change]:
        if not changes:
            return []
        upper.erase_marks()
        upper.forget_reads(change.path for change in changes if change.conflict)
        landed, failures = committing.commit(home, upper, source, changes, recorder, self.is_mounted)
        if failures:
            causes = _some(f"{path} ({cause})" for path, cause in failures.items())
            outcome = "The rest was committed, but" if landed else "Nothing was committed, and"
            raise SandboxError(f"{outcome} these stay pending: {causes}")
        return landed

    def _compare(
        self, upper: UpperLayer, source: Folder, chosen: set[str], hashed: set[str], dependencies: bool
    ) -> list[Change]:
        """Returns every change, with those in dependency folders marked."""
        folders = DependencyFolders(self.directory, self.source, upper, source)
        opened = {folders.holding(path, True) for path in chosen}

        def is_unlisted(path: str) -> bool:
            return not dependencies and (folder := folders.holding(path)) is not None and folder not in opened

        return [
            # A tracked file in such a folder is listed after all, and needs its digest.
            replace(c, ours=upper.state(c.path)) if not c.dependency_folder and is_unlisted(c.path) else c
            for c in folders.mark(compare(upper, source, hashed, is_unlisted))
        ]

    def _listed(
        self, pending: list[Change], git: GitWork, chosen: set[str], dependencies: bool
    ) -> list[Change]:
        changes = git.with_conflicts([c for c in git.uncommitted(pending) if within(c.path, chosen)])
        return git.summarised(worth_listing(changes if dependencies else in_brief(changes, chosen)))

    @contextlib.contextmanager
    def _work(
        self, home: Folder, failure: str, to_commit: set[str] | None = None
    ) -> Iterator[tuple[UpperLayer, Folder, GitWork]]:
        """With the paths `to_commit`, it locks the source, and first readies the new submodules among them."""
        while True:
            with self._layers(home, failure, to_commit is not None) as (upper, source):
                if to_commit and embed_submodules(
                    self.directory, upper, source, PathRules(self.rules), to_commit
                ):
                    continue
                with GitWork(self.directory, self.source, upper, source, self.facts) as git:
                    yield upper, source, git
                return

    def _chosen(self, paths: Paths) -> set[str]:
        given = [""] if paths is None else [paths] if isinstance(paths, str | os.PathLike) else paths
        return {relative_path(Path(path), self.source) for path in given}

    @contextlib.contextmanager
    def _layers(self, home: Folder, failure: str, lock: bool = False) -> Iterator[tuple[UpperLayer, Folder]]:
        with explained(failure), Folder.at(self.source) as source:
            if lock:  # sandboxes of one source commit in turn, so the later one sees the conflict
                with contextlib.suppress(OSError):  # NFS cannot lock a folder
                    fcntl.flock(source.fd, fcntl.LOCK_EX)
            with UpperLayer(home, PathRules(self.rules)) as upper:
                source.remember_digests()
                yield upper, source


@contextlib.contextmanager
def _after(finished: list[Change]) -> Iterator[None]:
    """Makes an error of the block also say that an interrupted commit landed before it."""
    try:
        yield
    except SandboxError as error:
        if finished:
            error.message = f"{finished_text(finished)} After that: {error.message}"
            error.args = (error.message,)
        raise


def _tell_what_never_lands(upper: UpperLayer, git: GitWork, on_notice: Callable[[str], None]) -> None:
    if secrets := upper.unjudged_secrets():
        on_notice(
            f"Files with the name of a secret never land: {_some(secrets)}. "
            "To keep such a file, copy it to another name, or name it with --write in a new sandbox."
        )
    if git.ignored_outside:
        on_notice(
            f"Files that git ignores in a worktree outside the project never land: {_some(git.ignored_outside)}. "
            "To keep such a file, commit it with `git add --force`, or copy it into the project."
        )


def finished_text(finished: list[Change]) -> str:
    paths = _some(change.path for change in finished)
    return f"An interrupted commit was finished, and landed {counted(len(finished), 'change')}: {paths}."


def _require_pending(changes: list[Change], chosen: set[str], landed: Iterable[Change] = ()) -> None:
    if idle := chosen - {""}:
        idle -= {path for change in (*changes, *landed) for path in (change.path, *ancestors(change.path))}
    if idle:
        raise InvalidConfigurationError(f"Nothing is pending at {_some(sorted(idle))}")


def _with_above(changes: list[Change], paths: set[str], needs: Callable[[Change], bool]) -> list[Change]:
    """Returns the changes at these paths, and those above them that `needs` accepts."""
    above = {folder for path in paths for folder in ancestors(path)}
    return [change for change in changes if change.path in paths or (change.path in above and needs(change))]


def _with_parents(changes: list[Change], paths: set[str]) -> list[Change]:
    return _with_above(changes, paths, lambda change: bool(change.ours) and not is_directory(change.theirs))


def _without_dependencies(changes: list[Change], chosen: set[str]) -> list[Change]:
    """Leaves out the dependency folders, and refuses a chosen path that has nothing else."""
    kept = [change for change in changes if not change.dependency_folder]
    folders = {change.dependency_folder for change in changes if change.dependency_folder}
    if named := {path for path in chosen if within(path, folders)}:
        named -= {path for change in kept for path in (change.path, *ancestors(change.path))}
    if named:
        raise InvalidConfigurationError(
            f"Nothing was committed, because a dependency folder lands only with --dependencies: {_some(sorted(named))}"
        )
    return kept


def refuse_conflicts(changes: list[Change], force: bool) -> None:
    conflicts = [change for change in changes if change.conflict]
    if stuck := [change for change in conflicts if not change.forceable]:
        error = CommitConflictError(change.path for change in (stuck if force else conflicts))
        causes = _some(f"{change.path} ({change.conflict})" for change in stuck)
        error.message = (
            f"Nothing was committed. Even force cannot replace {causes}. Move it away, or discard it."
        )
        error.args = (error.message,)
        raise error
    if conflicts and not force:
        raise CommitConflictError(change.path for change in conflicts)


def _some(names: Iterable[str]) -> str:
    listed = [printable(name, 300) for name in names]
    return ", ".join(listed[:10]) + (f" and {len(listed) - 10:,} more" if len(listed) > 10 else "")


def relative_path(path: AnyPath, root: Path | None = None) -> str:
    """Returns a workspace path in its stored form, '' for the top. It may be a host path below `root`."""
    text = os.fspath(Path(path).relative_to(root) if root and Path(path).is_relative_to(root) else path)
    names = [name for name in text.split("/") if name not in ("", ".")]
    if ".." in names or "\0" in text:
        raise InvalidConfigurationError(f"{printable(text)} is not a path inside the workspace")
    return "/".join(names[1:] if text.startswith("/") and names[:1] == ["workspace"] else names)


@contextlib.contextmanager
def explained(failure: str) -> Iterator[None]:
    """Turns an OSError into a SandboxError whose text starts with `failure`."""
    try:
        yield
    except OSError as error:
        if isinstance(error, SandboxError):
            raise
        named = isinstance(error.filename, str | bytes)
        place = f"{printable(os.fsdecode(error.filename), 300)}: " if named else ""
        raise SandboxError(f"{failure}: {place}{error.strerror or error}") from error
