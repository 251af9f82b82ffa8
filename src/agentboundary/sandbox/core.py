"""The sandbox, as the caller sees it."""

from __future__ import annotations

import atexit
import builtins
import errno
import importlib
import logging
import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

from agentboundary.policy.paths import RuleLike
from agentboundary.sandbox import errors
from agentboundary.sandbox.changes.compare import Change
from agentboundary.sandbox.changes.pending import Pending
from agentboundary.sandbox.changes.review import Paths
from agentboundary.sandbox.commands.execution import Execution
from agentboundary.sandbox.creation import PRESET, RUNTIME, Plan
from agentboundary.sandbox.filesystem.workspace import Workspace
from agentboundary.sandbox.live import Live
from agentboundary.sandbox.receipts import Receipts, Refusals, record_interrupted
from agentboundary.sandbox.runner import CommandLine, Runner, is_clean_exit
from agentboundary.sandbox.settings import Duration, Settings, StrPath, checked_environment, listed
from agentboundary.sandbox.types import (
    Codebase,
    Refusal,
    ResourceLimits,
    RuntimeType,
    SandboxInfo,
    SandboxStatus,
    SessionStatus,
)
from agentboundary.verifier.workspace import workspace_id

if TYPE_CHECKING:
    from agentboundary.sandbox.explanation import Access
    from agentboundary.sandbox.sessions import SessionWrapper


class Sandbox(Runner):
    """Runs commands against a folder, which stays untouched until `commit`. Safe to share between threads."""

    def __init__(
        self,
        pending: Pending,
        *,
        env: Mapping[str, str] | None = None,
        keep: bool = False,
        tools: Iterable[str] = (),
    ) -> None:
        """Use `from_local` or `connect`."""
        self.id = pending.id
        self.root = pending.source
        self.codebase_id = workspace_id(pending.source)
        self.status = SandboxStatus.PENDING
        self.keep = keep
        self.notices: list[str] = []
        self._pending = pending
        stored = Settings.from_dict(pending.metadata)
        self._settings = replace(stored, tools=[*stored.tools, *tools])
        self.ledger = Path(self._settings.ledger)
        self.runtime = RuntimeType(self._settings.runtime)
        passed = {name: os.environ[name] for name in self._settings.passed_variables if name in os.environ}
        self._env = passed | checked_environment(env)
        self._refusals = Refusals()
        self._lifecycle = threading.RLock()
        self._live: Live | None = None
        self._sessions: list[SessionWrapper] = []
        self._started_at: datetime | None = None
        self._stopped_at: datetime | None = None
        self._destroyed = False

    @classmethod
    def from_local(
        cls,
        path: StrPath,
        preset: str | None = PRESET,
        permissions: Iterable[RuleLike] | None = None,
        runtime: str = RUNTIME,
        image: str | None = None,
        resources: ResourceLimits | Mapping[str, Any] | None = None,
        endpoint: str | None = None,
        secure: bool = False,
        owner_id: str | None = None,
        codebase_name: str | None = None,
        ignore_patterns: Iterable[str] | None = None,
        labels: Mapping[str, str] | None = None,
        auto_start: bool = True,
        *,
        ledger: StrPath | None = None,
        env: Mapping[str, str] | None = None,
        mounts: Iterable[StrPath] = (),
        allow_hosts: Iterable[str] = (),
        scratch: Iterable[StrPath] = (),
        tools: Iterable[str] = (),
        protect: Iterable[StrPath] = (),
        actor: str | Mapping[str, str] | None = None,
        agent: Mapping[str, str] | None = None,
        project_file: bool = True,
        keep: bool = False,
        home: StrPath | None = None,
        sandbox_id: str | None = None,
        token: str | None = None,
        ca_file: StrPath | None = None,
    ) -> Self:
        """A sandbox over the folder at `path`. Nothing is copied. docs/sandbox-python.md has the options."""
        if endpoint:
            options = {name: value for name, value in locals().items() if name != "cls"}
            return cast(Self, _remote().from_local(**options))
        plan = Plan(path, preset, permissions, ignore_patterns, project_file)
        pending = plan.create(
            sandbox_id=sandbox_id or f"sb_{os.urandom(8).hex()}",
            home=home,
            runtime=runtime,
            image=image,
            resources=resources,
            ledger=ledger,
            mounts=listed(mounts),
            allow_hosts=listed(allow_hosts),
            scratch=listed(scratch),
            protect=listed(protect),
            tools=listed(tools),
            labels=dict(labels or {}),
            owner_id=owner_id,
            codebase_name=codebase_name,
            actor=dict(actor) if isinstance(actor, Mapping) else actor,
            agent=dict(agent) if agent else None,
        )
        try:
            sandbox = cls(pending, env=env, keep=keep)
            return sandbox.start() if auto_start else sandbox
        except BaseException:
            pending.remove()
            raise

    @classmethod
    def connect(
        cls,
        sandbox_id: str,
        endpoint: str | None = None,
        secure: bool = False,
        *,
        env: Mapping[str, str] | None = None,
        home: StrPath | None = None,
        token: str | None = None,
        ca_file: StrPath | None = None,
    ) -> Self:
        """A sandbox that was kept, or whose process died. It is stopped; `start` runs it again."""
        if endpoint:
            return cast(
                Self, _remote().connect(sandbox_id, endpoint, secure, env=env, token=token, ca_file=ca_file)
            )
        sandbox = cls(Pending.open(sandbox_id, home), env=env, keep=True)
        sandbox.status = SandboxStatus.STOPPED
        record_interrupted(sandbox.ledger)
        return sandbox

    @classmethod
    def from_codebase(cls, codebase_id: str, *arguments: Any, **options: Any) -> Self:
        """A sandbox over a codebase that a server holds."""
        return cast(Self, _remote().from_codebase(codebase_id, *arguments, **options))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if error and not (self.keep or self._destroyed or is_clean_exit(error)) and self.stop().diff():
            # A refused commit or a Ctrl-C is no decision to drop the work.
            self.keep = True
            error.add_note(f"The changes stay pending. See them with: agentboundary sandbox diff {self.id}")
        self.close()

    def __repr__(self) -> str:
        return f"<Sandbox {self.id} on {self.root}, {self.status}>"

    @property
    def info(self) -> SandboxInfo:
        settings, pending = self._settings, self._pending
        description = (
            list(pending.rules),
            dict(settings.labels),
            self.runtime,
            settings.image,
            settings.limits,
        )
        times = pending.created_at, self._started_at, self._stopped_at
        return SandboxInfo(self.id, self.codebase_id, self.status, *description, *times)

    @property
    def codebase(self) -> Codebase:
        """Counts the source's files, so it takes time in proportion to them."""
        from agentboundary.sandbox.utilities import count_files, generate_codebase_name, generate_owner_id

        name = self._settings.codebase_name or generate_codebase_name(self.root)
        count, size = count_files(self.root)
        owner = self._settings.owner_id or generate_owner_id()
        return Codebase(self.codebase_id, name, owner, size, count, self._pending.created_at)

    @property
    def denials(self) -> list[Refusal]:
        return self._refusals.all()

    def start(self) -> Self:
        with self._lifecycle:
            if self._destroyed:
                raise errors.SandboxNotFoundError(self.id)
            if self._live is None:
                self.status = SandboxStatus.ERROR
                self._live = Live(self._pending, self._settings, self._env, self._refusals, self._notice)
                self.status, self._started_at, self._stopped_at = (
                    SandboxStatus.RUNNING,
                    datetime.now(UTC),
                    None,
                )
                _running[self] = os.getpid()
        return self

    def stop(self) -> Self:
        """Ends commands and sessions. Pending changes, /tmp and scratch folders stay."""
        with self._lifecycle:
            live, self._live = self._live, None
            if live:
                self.status, self._stopped_at = SandboxStatus.STOPPED, datetime.now(UTC)
                _running.pop(self, None)
                with closing(live):
                    live.end_commands()
                    while self._sessions:
                        self._sessions.pop().close()
        return self

    def refresh(self) -> Self:
        """An embedded sandbox's state is always current."""
        return self

    def close(self) -> None:
        """What the end of a `with` block does: `stop` if `keep` is set, otherwise `destroy`."""
        self.stop() if self.keep else self.destroy()

    def destroy(self, delete_codebase: bool | None = None) -> None:
        """Drops the pending changes. The source and the ledger are never deleted."""
        if delete_codebase:
            raise errors.InvalidConfigurationError(
                f"The codebase is your own folder, {self.root}: it is not deleted"
            )
        with self._lifecycle:
            self.stop()
            if not self._destroyed:
                self._pending.remove()
                self._destroyed, self.status = True, SandboxStatus.STOPPED

    def prepare(
        self,
        command: CommandLine,
        stdin: str | bytes | None = None,
        env: Mapping[str, str] | None = None,
        workdir: str | None = None,
        timeout: Duration = None,
    ) -> Execution:
        return self._running().command(command, stdin, env, workdir, timeout)

    def attach(
        self,
        command: CommandLine,
        env: Mapping[str, str] | None = None,
        workdir: str | None = None,
        timeout: Duration = None,
    ) -> int:
        """Runs the command on this process's own input, output and terminal. Returns its exit code."""
        return self._running().attached_command(command, env, workdir, timeout).run(lambda _chunk: None)

    def session(self, shell: str = "/bin/sh", env: Mapping[str, str] | None = None) -> SessionWrapper:
        from agentboundary.sandbox.sessions import SessionWrapper

        with self._lifecycle:
            session = SessionWrapper(self._running(), shell, env)
            self._sessions = [*self.sessions(), session]
        return session

    def sessions(self) -> list[SessionWrapper]:
        return [session for session in self._sessions if session.status is SessionStatus.ACTIVE]

    def read_file_bytes(self, path: StrPath, *, limit: int | None = None) -> bytes:
        """`limit` refuses a file of more bytes than that."""
        with self._files("read", path) as workspace:
            try:
                return workspace.read_bytes(os.fspath(path), limit=limit)
            except OSError as error:
                if error.errno == errno.EFBIG:
                    raise errors.ResourceLimitExceededError("file_size", limit) from None
                raise

    def write_file(self, path: StrPath, content: str | bytes) -> None:
        with self._files("write", path) as workspace:
            workspace.write_bytes(os.fspath(path), content.encode() if isinstance(content, str) else content)

    def list_files(self, path: StrPath = "", recursive: bool = False) -> list[str]:
        with self._files("list", path) as workspace:
            return [entry.path for entry in workspace.list_files(os.fspath(path), recursive)]

    def explain(self, path: StrPath) -> Access:
        """The level that a path has, and why."""
        from agentboundary.sandbox.explanation import explain

        state = self._pending
        return explain(self.root, path, state.rules, state.guard_git, state.scratch, state.protected)

    def diff(self, paths: Paths = None) -> list[Change]:
        with self._lifecycle:
            return self._changes().diff(paths)

    def patch(self, paths: Paths = None) -> bytes:
        """The pending changes as a unified diff."""
        with self._lifecycle:
            return b"".join(self._changes().unified_diff(paths))

    def commit(self, paths: Paths = None, *, force: bool = False) -> list[Change]:
        """Applies changes to the source, each with a receipt. `force` overwrites what changed there too."""
        with self._lifecycle:
            if self._live:
                return self._live.workspace.commit(
                    paths, force=force, record=self._live.receipts.record_changes
                )
            with closing(Receipts(self._pending, self._settings, self._refusals)) as receipts:
                return self._pending.commit(paths, force=force, record=receipts.record_changes)

    def discard(self, paths: Paths = None) -> list[Change]:
        with self._lifecycle:
            return self._changes().discard(paths)

    def _running(self) -> Live:
        if (live := self._live) is None:
            raise errors.SandboxNotRunningError(self.id, self.status)
        return live

    def _changes(self) -> Workspace | Pending:
        return self._live.workspace if self._live else self._pending

    def _notice(self, text: str) -> None:
        if text not in self.notices:
            self.notices.append(text)
            logging.getLogger("agentboundary.sandbox").warning("%s", text)

    @contextmanager
    def _files(self, operation: str, path: StrPath) -> Iterator[Workspace]:
        with self._lifecycle:
            live = self._live or Live(self._pending, self._settings, self._env, self._refusals, self._notice)
            try:
                yield live.workspace
            except errors.SandboxError:
                raise
            except PermissionError:
                raise errors.PermissionDeniedError(operation, os.fspath(path)) from None
            except builtins.FileNotFoundError:
                raise errors.FileNotFoundError(self.codebase_id, os.fspath(path)) from None
            except OSError as error:
                if error.errno in (errno.ENOSPC, errno.EDQUOT):
                    raise errors.ResourceLimitExceededError(
                        "pending_bytes", self._pending.max_bytes
                    ) from None
                raise errors.SandboxError(
                    f"Cannot {operation} {os.fspath(path)!r}: {error.strerror}"
                ) from None
            finally:
                live.record_denials() if live is self._live else live.close()


def _remote() -> Any:
    return importlib.import_module("agentboundary.remote.sandbox").RemoteSandbox


_running: dict[Sandbox, int] = {}


@atexit.register
def _stop_all() -> None:
    for sandbox, pid in list(_running.items()):
        if pid == os.getpid():  # a forked child leaves its parent's sandboxes alone
            sandbox.stop()
