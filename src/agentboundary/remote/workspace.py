"""A sandbox on a server."""

import os
import tempfile
import weakref
import zipfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from typing import Self

from agentboundary.ledger.layout import ARGUMENTS
from agentboundary.policy.paths import Permission
from agentboundary.policy.presets import PRESET_FULL_ACCESS
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote import wire
from agentboundary.remote.client import SandboxClient
from agentboundary.remote.execution import RemoteCommand, RemoteSession
from agentboundary.remote.local_copy import LocalCopy
from agentboundary.sandbox import Access, Change, errors, generate_codebase_name
from agentboundary.sandbox.options import SandboxOptions
from agentboundary.sandbox.settings import StrPath
from agentboundary.sandbox.types import Codebase, CommandRequest, Refusal, SandboxInfo, SandboxStatus, Session
from agentboundary.sandbox.workspace import BaseWorkspace, SessionWrapper


class RemoteWorkspace(BaseWorkspace):
    def __init__(self, client: SandboxClient, info: SandboxInfo, env: Mapping[str, str] | None) -> None:
        super().__init__(info.id, info.status, env)
        self.client, self._connection, self._info = client, client.connection, info
        self._sessions = weakref.WeakValueDictionary[str, RemoteSession]()
        self._copy: LocalCopy | None = None
        self._owns_codebase = False

    @classmethod
    def create(cls, endpoint: str, options: SandboxOptions) -> Self:
        """Uploads the folder as a new codebase and makes a sandbox over it. A failure leaves neither."""
        ledger = Path(options.ledger) if options.ledger else None
        if ledger and ledger.exists() and (not ledger.is_dir() or any(ledger.iterdir())):
            raise errors.InvalidConfigurationError(f"{ledger} must be new, to receive the server's ledger")
        client = SandboxClient(endpoint, options.secure, token=options.token, ca_file=options.ca_file)
        with ExitStack() as undo:
            undo.callback(client.close)
            name = options.codebase_name or generate_codebase_name(options.root)
            codebase = client.create_codebase(name, options.owner_id)
            undo.callback(_clean_up, client.delete_codebase, codebase.id)
            info = client.create_sandbox(
                codebase.id,
                options.rules,
                options.labels,
                runtime=options.runtime,
                image=options.image,
                resources=options.resources,
                preset=None if options.guard_git else PRESET_FULL_ACCESS,
                mounts=options.mounts,
                allow_hosts=options.allow_hosts,
                scratch=options.scratch,
                agent=options.agent,
                manual_commit=True,
            )
            undo.callback(_clean_up, client.destroy_sandbox, info.id)
            workspace = cls(client, info, options.environment(options.env))
            workspace._copy = LocalCopy(client.connection, codebase.id, options)
            for notice in workspace._copy.upload():
                workspace._add_notice(notice)
            workspace.root, workspace.ledger, workspace._owns_codebase = options.root, ledger, True
            if options.auto_start:
                workspace.start()
            undo.pop_all()
        return workspace

    def resume_hint(self) -> str:
        where = f"{self.id!r}, {self._connection.endpoint!r}"
        return f"The changes stay pending on the server, for Sandbox.connect({where})"

    def info(self) -> SandboxInfo:
        return self._info

    def codebase(self) -> Codebase:
        return self.client.get_codebase(self._info.codebase_id)

    def denials(self) -> list[Refusal]:
        found = self._connection.call("ListDenials", sandbox_id=self.id).denials
        return [Refusal(denial.capability, denial.resource, denial.times) for denial in found]

    def start(self) -> None:
        self._update(self.client.start_sandbox(self.id))

    def stop(self) -> None:
        if not self.destroyed:
            self._update(self.client.stop_sandbox(self.id))
            self._after_stop()

    def refresh(self) -> None:
        self._update(self.client.get_sandbox(self.id))

    def destroy(self, delete_codebase: bool | None = None) -> None:
        if self.destroyed:
            return
        with suppress(errors.SandboxNotFoundError):
            self.client.destroy_sandbox(self.id)
        self.destroyed, self.status = True, SandboxStatus.STOPPED
        if delete_codebase is None and self._owns_codebase:
            delete_codebase = not self.client.list_sandboxes(self._info.codebase_id)
        self._after_stop()
        if delete_codebase:
            self.client.delete_codebase(self._info.codebase_id)

    def prepare(self, request: CommandRequest, attached: bool = False) -> RemoteCommand:
        if attached:
            raise errors.InvalidConfigurationError("A sandbox on a server has no terminal; use exec_stream")
        request = request._replace(env=self._environment(request.env))
        return RemoteCommand.in_sandbox(self._connection, self.id, request, self._add_notice)

    def open_session(self, shell: str, env: Mapping[str, str] | None) -> SessionWrapper:
        created = self._connection.call(
            "CreateSession", sandbox_id=self.id, shell=shell, env=self._environment(env)
        )
        return self._session(wire.record_from(Session, created))

    def sessions(self) -> list[SessionWrapper]:
        return [] if self.destroyed else list(map(self._session, self.client.list_sessions(self.id)))

    def read_file(self, path: str, limit: int | None) -> bytes:
        data = bytearray()
        for chunk in self._connection.stream("ReadSandboxFile", sandbox_id=self.id, path=path):
            data += chunk.data
            if limit is not None and len(data) > limit:
                raise errors.ResourceLimitExceededError("file_size", limit)
        return bytes(data)

    def write_file(self, path: str, data: bytes) -> None:
        head = pb.SandboxFileRequest(sandbox_id=self.id, path=path, total_size=len(data))
        body = (pb.SandboxFileRequest(data=piece) for piece in wire.pieces(data))
        self._connection.upload("WriteSandboxFile", chain([head], body))

    def list_files(self, path: str, recursive: bool) -> list[str]:
        found = self._connection.call("ListSandboxFiles", sandbox_id=self.id, path=path, recursive=recursive)
        return list(found.paths)

    def explain(self, path: StrPath) -> Access:
        found = self._connection.call("Explain", sandbox_id=self.id, path=self._relative(path))
        rule = wire.rule_from(found.rule) if found.HasField("rule") else None
        overruled = tuple(map(wire.rule_from, found.overruled))
        return Access(found.path, wire.enum_from(Permission, found.permission), rule, found.reason, overruled)

    def diff(self, paths: list[str] | None, dependencies: bool = False) -> list[Change]:
        changes = self.client.diff(self.id, self._all_relative(paths), dependencies=dependencies)
        return self._copy.judged(changes) if self._copy else changes

    def patch(self, paths: list[str] | None) -> bytes:
        return self.client.patch(self.id, self._all_relative(paths))

    def commit(
        self, paths: list[str] | None, force: bool, dependencies: bool = False, branch: str | None = None
    ) -> list[Change]:
        """Applies changes to the server's codebase and, after `create`, to the folder it came from."""
        chosen = self._all_relative(paths)
        if self._copy is None:
            return self.client.commit(self.id, chosen, force=force, dependencies=dependencies, branch=branch)
        pending = self.client.diff(self.id, chosen, dependencies=dependencies)
        pending = [change for change in pending if dependencies or not change.dependency_folder]
        self._copy.refuse_conflicts(pending, force)
        if (landing := self._copy.paths_that_can_land(pending)) is not None:
            chosen = landing
        # Until the folder has the work, the codebase may hold its only copy.
        owned, self._owns_codebase = self._owns_codebase, False
        try:
            changes = self.client.commit(
                self.id, chosen, force=force, dependencies=dependencies, branch=branch
            )
        except (errors.CommitConflictError, errors.InvalidConfigurationError):
            self._owns_codebase = owned
            raise
        try:
            if changes:
                changes = self._copy.apply(changes, force)
        except errors.SandboxError as error:
            kept = f"The changes are in the server's codebase {self._info.codebase_id}, which is kept"
            raise errors.CodebaseError(f"{kept}, but not all reached {self.root}. {error}") from error
        self._owns_codebase = owned
        return changes

    def discard(self, paths: list[str] | None) -> list[Change]:
        return self.client.discard(self.id, self._all_relative(paths))

    def _update(self, info: SandboxInfo) -> None:
        self._info, self.status = info, info.status

    def _session(self, info: Session) -> SessionWrapper:
        return self._sessions.setdefault(info.id, RemoteSession(self._connection, info, self._add_notice))

    def _after_stop(self) -> None:
        """Marks the sessions closed, and copies the server's ledger here if that was asked for."""
        for session in list(self._sessions.values()):
            session._mark_closed()
        if self.ledger:
            with tempfile.TemporaryDirectory() as scratch:
                archive = self.client.export_ledger(self.id, Path(scratch, "ledger.zip"), with_arguments=True)
                self.ledger.mkdir(parents=True, exist_ok=True)
                (self.ledger / ARGUMENTS).touch(0o600)
                with zipfile.ZipFile(archive) as files:
                    files.extractall(self.ledger)

    def _relative(self, path: StrPath) -> str:
        if self.root and Path(path).is_relative_to(self.root):
            return str(Path(path).relative_to(self.root))
        return os.fspath(path)

    def _all_relative(self, paths: list[str] | None) -> list[str] | None:
        return paths and list(map(self._relative, paths))


def _clean_up(remove: Callable[[str], None], identifier: str) -> None:
    """Removes a codebase or sandbox, without hiding the error that made it necessary."""
    with suppress(errors.SandboxError):
        remove(identifier)
