"""Moves changes into the source so that a crash or a full disk at any point loses nothing.

1. All new content is staged on the disk where it will land. A failure or a crash here changes nothing.
2. The journal is written. From here on, whoever finds it finishes the commit.
3. Batch by batch: the recorder stores its intents, the changes land, and the recorder says what became of each.
4. What landed is dropped from the upper layer, and the journal and the stages are removed.
"""

import contextlib
import errno
import os
from collections.abc import Iterator

from agentboundary._io.folder import MISSING, FileState, Folder, ancestors, is_directory, same
from agentboundary.errors import AgentBoundaryError
from agentboundary.ledger.errors import LedgerError
from agentboundary.sandbox.changes.compare import Change, worth_listing
from agentboundary.sandbox.changes.journal import CommitJournal, has_journal, read_journal
from agentboundary.sandbox.changes.landing import Failures, Landing, in_order
from agentboundary.sandbox.changes.refs import RefChange
from agentboundary.sandbox.changes.staging import Stages
from agentboundary.sandbox.changes.upper_layer import UpperLayer
from agentboundary.sandbox.errors import SandboxError
from agentboundary.text import printable
from agentboundary.verifier.workspace import NOT_APPLIED, OVERWRITTEN

BATCH = 1024


class CommitRecorder:
    """Is told of each change before and after it lands. This one records nothing."""

    def begin_commit(self, commit_id: str | None, changes: list[Change], *, resumed: bool) -> None:
        """Sees all the changes before the first batch. It may raise to stop the commit."""

    @contextlib.contextmanager
    def record_changes(self, changes: list[Change]) -> Iterator[dict[str, str]]:
        """Surrounds the landing of one batch. The block adds an error code for each path that is no success."""
        yield {}

    @contextlib.contextmanager
    def record_refs(self, repository: str, changes: list[RefChange]) -> Iterator[None]:
        """Surrounds the moving of one repository's refs, which happens for all of them or for none."""
        yield


class UnfinishedCommitError(SandboxError):
    """A commit stopped after it had begun to land. The next commit finishes it."""

    def __init__(self, cause: Exception) -> None:
        text = cause.strerror if isinstance(cause, OSError) and cause.strerror else str(cause)
        super().__init__(f"The commit is unfinished: {text}. Commit again to finish it.")


def commit(
    home: Folder,
    upper: UpperLayer,
    source: Folder,
    changes: list[Change],
    recorder: CommitRecorder,
    is_mounted: bool,
) -> tuple[list[Change], Failures]:
    """Applies the changes. Returns those that landed, and the paths that could not, which stay pending."""
    _check_writable(source, changes)
    with _with_room(source), Stages.create(home, source) as stages:
        try:
            journal = stages.fill(changes, upper, is_mounted)
            journal.write(stages.own)
        except BaseException:
            stages.remove()
            raise
        return _carry_out(journal, stages, upper, source, recorder, resumed=False)


def finish(
    home: Folder, upper: UpperLayer, source: Folder, recorder: CommitRecorder
) -> tuple[list[Change], Failures]:
    """Finishes an interrupted commit, or rolls back one that has no journal yet. It is safe to repeat."""
    with Stages(home, source) as stages:
        if has_journal(home):
            return _carry_out(read_journal(stages.own), stages, upper, source, recorder, resumed=True)
        stages.remove()
        return [], {}


def _carry_out(
    journal: CommitJournal,
    stages: Stages,
    upper: UpperLayer,
    source: Folder,
    recorder: CommitRecorder,
    *,
    resumed: bool,
) -> tuple[list[Change], Failures]:
    changes = [step.change for step in journal.steps]
    listed = worth_listing(changes)
    recorded = {change.path for change in listed}
    landing, ordered, has_begun = Landing(stages, source), in_order(journal.steps), resumed
    try:
        recorder.begin_commit(journal.commit_id, listed, resumed=resumed)
        for start in range(0, len(ordered), BATCH):
            batch = ordered[start : start + BATCH]
            told = [step.change for _, step in batch if step.change.path in recorded]
            told.sort(key=lambda change: change.path)
            with recorder.record_changes(told) as error_codes:
                has_begun = True
                stages.release_reserves()
                landing.land(batch)
                error_codes |= {c.path: OVERWRITTEN for c in told if c.path in landing.overwritten}
                error_codes |= {c.path: NOT_APPLIED for c in told if c.path in landing.failures}
        landing.lock_new_folders(journal.steps)
        _drop_landed([change for change in changes if change.path not in landing.failures], upper, source)
        stages.remove()
    except Exception as error:
        if not has_begun:
            stages.remove()
        elif isinstance(error, OSError | AgentBoundaryError):
            raise UnfinishedCommitError(error) from error
        raise
    return [change for change in listed if change.path not in landing.failures], landing.failures


@contextlib.contextmanager
def _with_room(source: Folder) -> Iterator[None]:
    """Says that nothing was committed, if the block runs out of room before it lands anything."""
    try:
        yield
    except LedgerError as error:
        error.args = (f"Nothing was committed, because it could not be recorded. {error}",)
        raise
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        disk = os.statvfs(source.fd)
        raise SandboxError(
            f"Nothing was committed, because the changes do not fit: {error.strerror}. The project's disk has "
            f"{disk.f_bavail * disk.f_frsize:,} bytes free, and must hold the new files beside the old ones. "
            "Make room there and in the state folder, stop the sandbox if it runs, or commit fewer paths."
        ) from error


def _check_writable(source: Folder, changes: list[Change]) -> None:
    for parent in {change.path.rpartition("/")[0] for change in changes}:
        with contextlib.suppress(*MISSING), source.enter(parent) as folder:
            locked = not os.access(".", os.W_OK, dir_fd=folder.fd) and folder.stat("").st_uid != os.geteuid()
            if locked or os.statvfs(folder.fd).f_flag & os.ST_RDONLY:
                raise SandboxError(f"Nothing was committed: you cannot write to {printable(parent or '.')}")


def _drop_landed(landed: list[Change], upper: UpperLayer, source: Folder) -> None:
    settled = set()
    for change in landed:
        status = upper.entries.get(change.path)
        if same(status and FileState.of(status), change.ours) or same(upper.state(change.path), change.ours):
            settled.add(change.path)
        elif status and upper.is_shared(status):
            settled.add(change.path)  # the host has edited it; left here, a command could write through to it
        elif status and change.ours:
            # It was written again after an interrupted commit: that later work stays pending.
            upper.log.base[change.path] = change.ours
    replaced = {change.path for change in landed if change.path in settled and not is_directory(change.ours)}
    stale = {path for path in upper.log.whiteouts if not replaced.isdisjoint(ancestors(path))}
    upper.drop(settled | stale, source)
