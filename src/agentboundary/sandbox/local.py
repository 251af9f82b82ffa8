"""A sandbox on this machine. The Python API, the command line and the server all use it."""

import atexit
import errno
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Self

from agentboundary.errors import AgentBoundaryError
from agentboundary.sandbox import errors
from agentboundary.sandbox.changes.commit import CommitRecorder
from agentboundary.sandbox.changes.compare import Change
from agentboundary.sandbox.changes.pending import Pending, PendingInUseError
from agentboundary.sandbox.changes.review import finished_text
from agentboundary.sandbox.filesystem.connection import keep_daemon, start_daemon
from agentboundary.sandbox.filesystem.workspace import Workspace
from agentboundary.sandbox.guest import NO_GUEST, Guest
from agentboundary.sandbox.network.options import NetworkOptions
from agentboundary.sandbox.options import SandboxOptions
from agentboundary.sandbox.project import PROJECT_FILE
from agentboundary.sandbox.receipts import Receipts, Refusals, record_interrupted
from agentboundary.sandbox.reserve import FOR_A_START, Reserve
from agentboundary.sandbox.running import RunningSandbox
from agentboundary.sandbox.runtimes import unavailable_reason
from agentboundary.sandbox.settings import Settings, StrPath
from agentboundary.sandbox.types import (
    Codebase,
    CommandRequest,
    PreparedCommand,
    Refusal,
    RuntimeType,
    SandboxInfo,
    SandboxStatus,
    SessionStatus,
)
from agentboundary.sandbox.workspace import BaseWorkspace, SessionWrapper
from agentboundary.verifier.workspace import workspace_id

if TYPE_CHECKING:
    from agentboundary.sandbox.explanation import Access


class LocalWorkspace(BaseWorkspace):
    root: Path
    ledger: Path

    def __init__(
        self,
        pending: Pending,
        env: Mapping[str, str] | None = None,
        tools: Sequence[str] = (),
        *,
        allow_hosts: Sequence[str] = (),
        network: NetworkOptions | None = None,
        hosted: bool = False,
        guest: Guest = NO_GUEST,
    ) -> None:
        """Opens a stored sandbox, stopped. `tools` and `allow_hosts` add to the stored ones, for this process only.

        `hosted` says that the folder is an upload to a server, and not this user's own.
        """
        self._hosted, self._network, self._guest = hosted, network or NetworkOptions(), guest
        stored = Settings.from_dict(pending.metadata)
        super().__init__(pending.id, SandboxStatus.STOPPED, stored.environment(env))
        self.root, self.ledger = pending.source, Path(stored.ledger)
        self._pending, hosts = pending, (*stored.allow_hosts, *allow_hosts)
        self._settings = replace(stored, tools=(*stored.tools, *tools), allow_hosts=hosts)
        self.actor, self._refusals = stored.actor, Refusals()
        self._lock = threading.RLock()
        self._running: RunningSandbox | None = None
        self._sessions: list[SessionWrapper] = []
        self._started_at: datetime | None = None
        self._stopped_at: datetime | None = None

    @classmethod
    def create(cls, options: SandboxOptions, *, hosted: bool = False, guest: Guest = NO_GUEST) -> Self:
        """Stores a new sandbox, and starts it if the options say so."""
        pending = Pending.create(
            options.root,
            options.rules,
            id=options.sandbox_id,
            home=options.home,
            guard_git=options.guard_git,
            protected=options.protected,
            read_only=[PROJECT_FILE],
            scratch=options.scratch,
            max_bytes=options.limits.pending_bytes,
            metadata=options.to_dict(),
        )
        workspace = cls(pending, options.env, network=options.network, hosted=hosted, guest=guest)
        workspace.status = SandboxStatus.PENDING
        if options.auto_start:
            workspace.start_or_destroy()
        return workspace

    @classmethod
    def open(
        cls,
        sandbox_id: str,
        home: StrPath | None = None,
        env: Mapping[str, str] | None = None,
        *,
        hosted: bool = False,
    ) -> Self:
        """Opens a stored sandbox by its id, and writes the receipts that a dead process left unfinished."""
        workspace = cls(Pending.open(sandbox_id, home), env, hosted=hosted)
        with workspace._reserve().lent(FOR_A_START):
            record_interrupted(workspace.ledger, workspace._pending)
        return workspace

    def recover(self) -> None:
        """Finishes a commit that a crash cut short, with its receipts."""
        if self._pending.has_interrupted_commit:
            with self._recorder() as recorder:
                if finished := self._changes().recover(recorder):
                    self._add_notice(finished_text(finished))

    def resume_hint(self) -> str:
        return f"The changes stay pending. See them with: agentboundary sandbox diff {self.id}"

    def info(self) -> SandboxInfo:
        settings = self._settings
        return SandboxInfo(
            self.id,
            workspace_id(self.root),
            self.status,
            list(self._pending.rules),
            dict(settings.labels),
            RuntimeType(settings.runtime),
            settings.image,
            settings.limits,
            self._pending.created_at,
            self._started_at,
            self._stopped_at,
        )

    def codebase(self) -> Codebase:
        from agentboundary.sandbox import utilities  # takes 5 ms to import

        name = self._settings.codebase_name or utilities.generate_codebase_name(self.root)
        owner = self._settings.owner_id or utilities.generate_owner_id()
        count, size = utilities.count_files(self.root)
        return Codebase(workspace_id(self.root), name, owner, size, count, self._pending.created_at)

    def denials(self) -> list[Refusal]:
        return self._refusals.all()

    def record_denials(self) -> None:
        """Writes the receipts of all denials so far, as the end of a command does."""
        if running := self._running:
            running.record_denials()

    def start(self) -> None:
        with self._lock:
            if self.destroyed:
                raise errors.SandboxNotFoundError(self.id)
            if self._running is None:
                self.status = SandboxStatus.ERROR  # stays if the next line fails
                self._running = self._launch()
                self.status = SandboxStatus.RUNNING
                self._started_at, self._stopped_at = datetime.now(UTC), None
                _started_by[self] = os.getpid()

    def stop(self) -> None:
        with self._lock:
            running, self._running = self._running, None
            if running:
                self.status, self._stopped_at = SandboxStatus.STOPPED, datetime.now(UTC)
                _started_by.pop(self, None)
                with closing(running):
                    running.end_commands()
                    while self._sessions:
                        self._sessions.pop().close()

    def refresh(self) -> None:
        """Does nothing, since local state is always current."""

    def destroy(self, delete_codebase: bool | None = None) -> None:
        if delete_codebase:
            raise errors.InvalidConfigurationError(
                f"The codebase is your own folder, {self.root}: it is not deleted"
            )
        with self._lock:
            self.stop()
            if not self.destroyed:
                try:
                    self.recover()
                except PendingInUseError:
                    raise
                except AgentBoundaryError as error:
                    self._add_notice(f"A commit was interrupted, and may have landed only in part. {error}")
                self._pending.remove()
                self.destroyed, self.status = True, SandboxStatus.STOPPED

    def prepare(self, request: CommandRequest, attached: bool = False) -> PreparedCommand:
        if self._lock.acquire(blocking=False):  # a command does not wait for a review
            try:
                if self._require_running().needs_restart():
                    self._restart()
            finally:
                self._lock.release()
        return self._require_running().prepare(request._replace(env=self._environment(request.env)), attached)

    def open_session(self, shell: str, env: Mapping[str, str] | None) -> SessionWrapper:
        from agentboundary.sandbox.sessions import LocalSession  # takes 1 ms to import

        with self._lock:
            session = LocalSession(self._require_running(), shell, self._environment(env))
            self._sessions = [*self.sessions(), session]
        return session

    def sessions(self) -> list[SessionWrapper]:
        return [session for session in self._sessions if session.status is SessionStatus.ACTIVE]

    def read_file(self, path: str, limit: int | None) -> bytes:
        with self._mounted("read", path, limit) as mount:
            return mount.read_bytes(path, limit=limit)

    def write_file(self, path: str, data: bytes) -> None:
        with self._mounted("write", path) as mount:
            mount.write_bytes(path, data)

    def list_files(self, path: str, recursive: bool) -> list[str]:
        with self._mounted("list", path) as mount:
            return [entry.path for entry in mount.list_files(path, recursive)]

    def explain(self, path: StrPath) -> "Access":
        from agentboundary.sandbox.explanation import explain  # takes 3 ms to import

        state = self._pending
        protected = [*state.protected, state.directory.parent]
        return explain(self.root, path, state.rules, state.guard_git, state.scratch, protected)

    def diff(self, paths: list[str] | None, dependencies: bool = False) -> list[Change]:
        with self._lock:
            return self._changes().diff(paths, dependencies=dependencies, on_notice=self._add_notice)

    def patch(self, paths: list[str] | None) -> bytes:
        with self._lock:
            return b"".join(self._changes().unified_diff(paths))

    def commit(
        self, paths: list[str] | None, force: bool, dependencies: bool = False, branch: str | None = None
    ) -> list[Change]:
        with self._lock, self._recorder() as recorder:
            return self._changes().commit(
                paths,
                force=force,
                dependencies=dependencies,
                branch=branch,
                hosted=self._hosted,
                recorder=recorder,
                on_notice=self._add_notice,
            )

    def discard(self, paths: list[str] | None) -> list[Change]:
        with self._lock:
            self.recover()
            with self._reserve().all_lent():
                return self._changes().discard(paths)

    def _environment(self, env: Mapping[str, str] | None) -> dict[str, str]:
        return self._network.without_secrets(super()._environment(env))

    def _reserve(self) -> Reserve:
        return self._running.reserve if self._running else Reserve(self._pending.directory)

    @contextmanager
    def _recorder(self) -> Iterator[CommitRecorder]:
        """Gives what records a commit, and lends the commit the room that the sandbox kept on its disk."""
        if running := self._running:
            with running.reserve.all_lent():
                yield running.receipts.for_commits()
            return
        with (
            self._reserve().all_lent(),
            closing(Receipts(self._pending, self._settings, self._refusals)) as receipts,
        ):
            yield receipts.for_commits()

    def _restart(self) -> None:
        self.stop()
        self.start()

    def _launch(self) -> RunningSandbox:
        self.recover()
        return RunningSandbox(
            self._pending,
            self._settings,
            self._network,
            self._refusals,
            self._add_notice,
            self._hosted,
            self._guest,
        )

    def _require_running(self) -> RunningSandbox:
        if (running := self._running) is None:
            raise errors.SandboxNotRunningError(self.id, self.status)
        return running

    def _changes(self) -> Workspace | Pending:
        return self._running.mount if self._running else self._pending

    @contextmanager
    def _mounted(self, operation: str, path: str, limit: int | None = None) -> Iterator[Workspace]:
        """Gives the mount, starting a stopped sandbox briefly, and turns OS errors into the sandbox's."""
        with self._lock:
            running = self._running or self._launch()
            try:
                yield running.mount
            except errors.SandboxError:
                raise
            except PermissionError:
                raise errors.PermissionDeniedError(operation, path) from None
            except FileNotFoundError:
                raise errors.FileNotFoundError(workspace_id(self.root), path) from None
            except OSError as error:
                if error.errno == errno.EFBIG and limit is not None:
                    raise errors.ResourceLimitExceededError("file_size", limit) from None
                if error.errno in (errno.ENOSPC, errno.EDQUOT):
                    raise errors.ResourceLimitExceededError(
                        "pending_bytes", self._pending.max_bytes
                    ) from None
                raise errors.SandboxError(f"Cannot {operation} {path!r}: {error.strerror}") from None
            finally:
                running.record_denials() if running is self._running else running.close()


@contextmanager
def ready_for_sandboxes() -> Iterator[None]:
    """Checks that this machine can run sandboxes, and keeps the filesystem daemon up between them."""
    if reason := unavailable_reason():
        raise errors.SandboxUnavailableError(reason)
    with keep_daemon():
        start_daemon()
        yield


_started_by: dict[LocalWorkspace, int] = {}


@atexit.register
def _stop_all() -> None:
    for workspace, pid in list(_started_by.items()):
        if pid == os.getpid():  # a forked child leaves its parent's sandboxes alone
            workspace.stop()
