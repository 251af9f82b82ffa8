"""Diffs, commits or discards the chosen changes of an upper layer."""

import contextlib
import fcntl
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from agentboundary._io.folder import Folder, ancestors, is_directory
from agentboundary.sandbox.changes import commit as committing
from agentboundary.sandbox.changes.compare import Change, compare, within, worth_listing
from agentboundary.sandbox.changes.git_files import would_instruct_git
from agentboundary.sandbox.changes.unified import unified_diff
from agentboundary.sandbox.changes.upper_layer import UpperLayer
from agentboundary.sandbox.errors import CommitConflictError, InvalidConfigurationError, SandboxError
from agentboundary.text import printable

AnyPath = str | os.PathLike[str]
Paths = AnyPath | Iterable[AnyPath] | None
_CANNOT_COMPARE = "Cannot compare the changes"


class Review(ABC):
    source: Path
    guard_git: bool

    @abstractmethod
    def _hold(self, *, writing: bool) -> contextlib.AbstractContextManager[Folder]:
        """Yields the state folder, after `finish_commit`, and keeps commands from writing to it."""

    def diff(self, paths: Paths = None) -> list[Change]:
        chosen = self._chosen(paths)
        with self._hold(writing=False) as home, self._layers(home, _CANNOT_COMPARE) as (upper, source):
            return worth_listing([c for c in compare(upper, source) if within(c.path, chosen)])

    def unified_diff(self, paths: Paths = None) -> Iterator[bytes]:
        chosen = self._chosen(paths)
        with self._hold(writing=False) as home, self._layers(home, _CANNOT_COMPARE) as (upper, source):
            for change in compare(upper, source):
                if within(change.path, chosen):
                    yield from unified_diff(change, source, upper.files)

    def commit(
        self,
        paths: Paths = None,
        *,
        force: bool = False,
        record: Callable[[list[Change]], committing.Recording] = lambda _: contextlib.nullcontext({}),
        check: Callable[[list[Change]], None] = lambda _: None,
    ) -> list[Change]:
        """Commits the chosen changes. `check` sees them all first, and may raise to refuse them."""
        chosen = self._chosen(paths)
        with self._hold(writing=True) as home:
            with self._layers(home, "Cannot commit", lock=True) as (upper, source):
                pending = compare(upper, source)
                changes = _select(
                    pending, chosen, needs=lambda c: bool(c.ours) and not is_directory(c.theirs)
                )
                check(changes)
                refuse_conflicts(changes, force)
                if found := [
                    c.path for c in changes if self.guard_git and would_instruct_git(c, upper, source)
                ]:
                    raise SandboxError(
                        f"Nothing was committed, because git on the host would run or obey {_some(found)}. "
                        "Discard that, or commit other paths; only the full-access preset allows it."
                    )
                if not (listed := worth_listing(changes)):
                    return []
                if failures := committing.commit(home, upper, source, changes, record(listed)):
                    causes = (f"{path} ({cause})" for path, cause in failures.items())
                    raise SandboxError(f"The rest was committed, but these stay pending: {_some(causes)}")
            # An upper copy that equals the host's file would only mask its later edits.
            left = {change.path for change in pending} - {change.path for change in changes}
            with self._layers(home, "Cannot tidy up after the commit") as (upper, source):
                if unchanged := [path for path in upper.paths() - left if within(path, chosen)]:
                    upper.drop(unchanged, source)
        return listed

    def discard(self, paths: Paths = None) -> list[Change]:
        chosen = self._chosen(paths)
        with self._hold(writing=True) as home, self._layers(home, "Cannot discard") as (upper, source):
            changes = _select(compare(upper, source), chosen, needs=lambda c: not is_directory(c.ours))
            dropped = {c.path for c in changes} | {p for p in upper.paths() if within(p, chosen)}
            upper.drop(dropped, source, discarded=True)
        return worth_listing(changes)

    def finish_commit(self, home: Folder) -> bool:
        """Finishes or rolls back an interrupted commit, if any. The caller holds the lock on `home`."""
        if interrupted := bool(home.state(committing.STAGED, digest=False)):
            with self._layers(home, "Cannot finish an interrupted commit", lock=True) as (upper, source):
                committing.finish(home, upper, source)
        return interrupted

    def _chosen(self, paths: Paths) -> set[str]:
        given = [""] if paths is None else [paths] if isinstance(paths, str | os.PathLike) else paths
        return {relative_path(Path(path), self.source) for path in given}

    @contextlib.contextmanager
    def _layers(self, home: Folder, failure: str, lock: bool = False) -> Iterator[tuple[UpperLayer, Folder]]:
        with explained(failure), Folder.at(self.source) as source:
            if lock:  # sandboxes of one source commit in turn, so the later one sees the conflict
                with contextlib.suppress(OSError):  # NFS cannot lock a folder
                    fcntl.flock(source.fd, fcntl.LOCK_EX)
            with UpperLayer(home) as upper:
                yield upper, source


def _select(changes: list[Change], chosen: set[str], needs: Callable[[Change], bool]) -> list[Change]:
    """Returns the changes at or below the chosen paths, and those above them that `needs` accepts."""
    above = {path for change in changes if within(change.path, chosen) for path in ancestors(change.path)}
    if idle := chosen - above - {""} - {change.path for change in changes}:
        raise InvalidConfigurationError(f"Nothing is pending at {_some(sorted(idle))}")
    return [c for c in changes if within(c.path, chosen) or (c.path in above and needs(c))]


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
    listed = [printable(name) for name in names]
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
        place = f"{printable(os.fsdecode(error.filename))}: " if named else ""
        raise SandboxError(f"{failure}: {place}{error.strerror or error}") from error
