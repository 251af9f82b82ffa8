"""Diffs, commits or discards the chosen changes of an upper layer."""

import contextlib
import fcntl
import os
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
from agentboundary.sandbox.changes.git_files import would_instruct_git
from agentboundary.sandbox.changes.journal import STAGED, has_journal
from agentboundary.sandbox.changes.upper_layer import UpperLayer
from agentboundary.sandbox.errors import CommitConflictError, InvalidConfigurationError, SandboxError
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

    @abstractmethod
    def _hold(self, *, writing: bool) -> contextlib.AbstractContextManager[Folder]:
        """Yields the state folder, and keeps commands from writing to it."""

    def diff(self, paths: Paths = None, *, digests: bool = True, dependencies: bool = False) -> list[Change]:
        """Lists the changes. Without `digests`, that of a large file may be missing.

        A dependency folder is one entry, unless `dependencies` is set or a path at or in it is chosen.
        """
        chosen = self._chosen(paths)
        with self._hold(writing=False) as home, self._layers(home, _CANNOT_COMPARE) as (upper, source):
            return self._listed(upper, source, chosen, chosen if digests else set(), dependencies)

    def unified_diff(self, paths: Paths = None) -> Iterator[bytes]:
        from agentboundary.sandbox.changes.unified import unified_diff  # takes 1 ms to import

        chosen = self._chosen(paths)
        with self._hold(writing=False) as home, self._layers(home, _CANNOT_COMPARE) as (upper, source):
            for change in self._listed(upper, source, chosen, set(), False):
                yield from unified_diff(change, source, upper.files)

    def commit(
        self,
        paths: Paths = None,
        *,
        force: bool = False,
        dependencies: bool = False,
        recorder: CommitRecorder = _NO_RECORDER,
        check: Callable[[list[Change]], None] = lambda _: None,
    ) -> list[Change]:
        """Finishes an interrupted commit, then commits the chosen changes, and returns all that landed.

        `check` sees the chosen changes first, and may raise to refuse them.
        """
        chosen = self._chosen(paths)
        with self._hold(writing=True) as home:
            finished = self._recover(home, recorder)
            with _after(finished):
                landed, left = self._commit(home, chosen, finished, force, recorder, check, dependencies)
            # An upper copy that equals the host's file would only mask its later edits.
            if landed:
                with self._layers(home, "Cannot tidy up after the commit") as (upper, source):
                    if unchanged := [path for path in upper.paths() - left if within(path, chosen)]:
                        upper.drop(unchanged, source)
        return finished + landed

    def discard(self, paths: Paths = None) -> list[Change]:
        chosen = self._chosen(paths)
        with self._hold(writing=True) as home, self._layers(home, "Cannot discard") as (upper, source):
            if has_journal(home):
                raise SandboxError("A commit was interrupted. Commit again to finish it, then discard.")
            pending = self._compare(upper, source, chosen, chosen, True)
            changes = _select(pending, chosen - upper.stand_ins, lambda c: not is_directory(c.ours))
            dropped = {c.path for c in changes}
            dropped |= {path for path in upper.paths() | upper.stand_ins if within(path, chosen)}
            upper.forget_reads(c.path for c in changes if c.conflict)
            upper.drop(dropped, source, discarded=True)
        return worth_listing(changes)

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

    def _commit(
        self,
        home: Folder,
        chosen: set[str],
        finished: list[Change],
        force: bool,
        recorder: CommitRecorder,
        check: Callable[[list[Change]], None],
        dependencies: bool,
    ) -> tuple[list[Change], set[str]]:
        """Returns the changes that landed, and the paths of those that were not chosen."""
        with self._layers(home, "Cannot commit", lock=True) as (upper, source):
            pending = self._compare(upper, source, chosen, chosen, dependencies)
            changes = _select(
                pending, chosen, lambda c: bool(c.ours) and not is_directory(c.theirs), finished
            )
            changes = changes if dependencies else _without_dependencies(changes, chosen)
            check(changes)
            refuse_conflicts(changes, force)
            if found := [c.path for c in changes if self.guard_git and would_instruct_git(c, upper, source)]:
                raise SandboxError(
                    f"Nothing was committed, because git on the host would run or obey {_some(found)}. "
                    "Discard that, or commit other paths; only the full-access preset allows it."
                )
            if not changes:
                return [], set()
            upper.forget_reads(c.path for c in changes if c.conflict)
            landed, failures = committing.commit(home, upper, source, changes, recorder, self.is_mounted)
        if failures:
            causes = _some(f"{path} ({cause})" for path, cause in failures.items())
            outcome = "The rest was committed, but" if landed else "Nothing was committed, and"
            raise SandboxError(f"{outcome} these stay pending: {causes}")
        return landed, {change.path for change in pending} - {change.path for change in changes}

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
        self, upper: UpperLayer, source: Folder, chosen: set[str], hashed: set[str], dependencies: bool
    ) -> list[Change]:
        changes = [
            c for c in self._compare(upper, source, chosen, hashed, dependencies) if within(c.path, chosen)
        ]
        return worth_listing(changes if dependencies else in_brief(changes, chosen))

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


def finished_text(finished: list[Change]) -> str:
    paths = _some(change.path for change in finished)
    return f"An interrupted commit was finished, and landed {counted(len(finished), 'change')}: {paths}."


def _select(
    changes: list[Change], chosen: set[str], needs: Callable[[Change], bool], landed: Iterable[Change] = ()
) -> list[Change]:
    """Returns the changes at or below the chosen paths, and those above them that `needs` accepts."""
    above = {path for change in changes if within(change.path, chosen) for path in ancestors(change.path)}
    idle = chosen - above - {""} - {change.path for change in changes}
    if idle := idle - {path for change in landed for path in (change.path, *ancestors(change.path))}:
        raise InvalidConfigurationError(f"Nothing is pending at {_some(sorted(idle))}")
    return [c for c in changes if within(c.path, chosen) or (c.path in above and needs(c))]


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
    if conflicts and not force:
        raise CommitConflictError(change.path for change in conflicts)
    if stuck := [change for change in conflicts if not change.forceable]:
        error = CommitConflictError(change.path for change in stuck)
        causes = _some(f"{change.path} ({change.conflict})" for change in stuck)
        error.message = (
            f"Nothing was committed. Even force cannot replace {causes}. Move it away, or discard it."
        )
        error.args = (error.message,)
        raise error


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
