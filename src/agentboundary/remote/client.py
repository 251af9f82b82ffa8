"""The server's API, call by call."""

import json
import os
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Self

from agentboundary.errors import InputError
from agentboundary.policy.paths import PermissionRule, RuleLike
from agentboundary.policy.presets import PRESET_FULL_ACCESS, resolve_rules
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote import wire
from agentboundary.remote.connection import DEFAULT_ENDPOINT, Connection
from agentboundary.remote.execution import (
    RemoteSession,
    duration,
    prepare_command,
)
from agentboundary.sandbox.changes.compare import Change
from agentboundary.sandbox.changes.review import Paths
from agentboundary.sandbox.commands.execution import ExecStream, Execution
from agentboundary.sandbox.errors import InvalidConfigurationError
from agentboundary.sandbox.runner import CommandLine
from agentboundary.sandbox.sessions import SessionWrapper
from agentboundary.sandbox.settings import Duration, StrPath, checked_environment, listed
from agentboundary.sandbox.types import (
    Codebase,
    ExecResult,
    FileInfo,
    ResourceLimits,
    RuntimeType,
    SandboxInfo,
    Session,
    SessionStatus,
    UploadResult,
)


class Checkpoint(NamedTuple):
    note: str
    verifier_key: str


class SandboxClient:
    """Safe to share between threads. Without `token`, AGENTBOUNDARY_TOKEN is used."""

    def __init__(
        self,
        endpoint: str = DEFAULT_ENDPOINT,
        secure: bool = False,
        *,
        token: str | None = None,
        ca_file: StrPath | None = None,
    ) -> None:
        self.connection = Connection(endpoint, secure, token, ca_file)
        self._call = self.connection.call

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.connection.close()

    def create_codebase(self, name: str, owner_id: str | None = None) -> Codebase:
        return wire.codebase_from(self._call("CreateCodebase", name=name, owner_id=owner_id))

    def get_codebase(self, codebase_id: str) -> Codebase:
        return wire.codebase_from(self._call("GetCodebase", codebase_id=codebase_id))

    def list_codebases(self, owner_id: str | None = None) -> list[Codebase]:
        found = self.connection.pages("ListCodebases", "codebases", owner_id=owner_id)
        return list(map(wire.codebase_from, found))

    def delete_codebase(self, codebase_id: str) -> None:
        self._call("DeleteCodebase", codebase_id=codebase_id)

    def upload_file(
        self, codebase_id: str, file_path: str, content: str | bytes, chunk_size: int = 65536
    ) -> UploadResult:
        data = content.encode() if isinstance(content, str) else content
        head = pb.UploadChunk.Metadata(codebase_id=codebase_id, file_path=file_path, total_size=len(data))
        body = (pb.UploadChunk(data=piece) for piece in wire.pieces(data, chunk_size))
        done = self.connection.upload("UploadFiles", chain([pb.UploadChunk(metadata=head)], body))
        return UploadResult(done.codebase_id, done.file_path, done.size, done.checksum)

    def download_file(self, codebase_id: str, file_path: str) -> bytes:
        return self.connection.download("DownloadFile", codebase_id=codebase_id, file_path=file_path)

    def list_files(self, codebase_id: str, path: str = "", recursive: bool = False) -> list[FileInfo]:
        found = self._call("ListFiles", codebase_id=codebase_id, path=path, recursive=recursive)
        return list(map(wire.file_from, found.files))

    def create_sandbox(
        self,
        codebase_id: str,
        permissions: Iterable[RuleLike] | None = None,
        labels: Mapping[str, str] | None = None,
        expires_in: Duration = None,
        runtime: str = RuntimeType.BWRAP,
        image: str | None = None,
        resources: ResourceLimits | Mapping[str, Any] | None = None,
        *,
        preset: str | None = None,
        mounts: Iterable[StrPath] = (),
        allow_hosts: Iterable[str] = (),
        scratch: Iterable[StrPath] = (),
        agent: Mapping[str, str] | None = None,
        manual_commit: bool = False,
    ) -> SandboxInfo:
        """The rules mean what they mean in an embedded sandbox. With none, nothing is visible."""
        if runtime not in list(RuntimeType):
            raise InvalidConfigurationError(
                f"The runtime is one of {', '.join(RuntimeType)}, not {runtime!r}"
            )
        try:
            rules: list[PermissionRule] = resolve_rules(preset, permissions)
        except InputError as error:
            raise InvalidConfigurationError(str(error)) from None
        limits = (
            resources if isinstance(resources, ResourceLimits) else ResourceLimits.from_dict(resources or {})
        )
        created = self._call(
            "CreateSandbox",
            codebase_id=codebase_id,
            rules=list(map(wire.rule_message, rules)),
            # Presets can be registered, so they are resolved here. This one also lifts the guard on .git.
            preset=preset if preset == PRESET_FULL_ACCESS else None,
            labels=labels,
            expires_in=duration(expires_in),
            runtime=wire.number(RuntimeType(runtime)),
            image=image,
            resources=limits.to_dict(),
            mounts=listed(mounts),
            allow_hosts=listed(allow_hosts),
            scratch=listed(scratch),
            agent=agent,
            manual_commit=manual_commit,
        )
        return wire.sandbox_from(created)

    def get_sandbox(self, sandbox_id: str) -> SandboxInfo:
        return wire.sandbox_from(self._call("GetSandbox", sandbox_id=sandbox_id))

    def list_sandboxes(self, codebase_id: str | None = None) -> list[SandboxInfo]:
        found = self.connection.pages("ListSandboxes", "sandboxes", codebase_id=codebase_id)
        return list(map(wire.sandbox_from, found))

    def start_sandbox(self, sandbox_id: str) -> SandboxInfo:
        return wire.sandbox_from(self._call("StartSandbox", sandbox_id=sandbox_id))

    def stop_sandbox(self, sandbox_id: str) -> SandboxInfo:
        return wire.sandbox_from(self._call("StopSandbox", sandbox_id=sandbox_id))

    def destroy_sandbox(self, sandbox_id: str) -> None:
        self._call("DestroySandbox", sandbox_id=sandbox_id)

    def prepare(
        self,
        sandbox_id: str,
        command: CommandLine,
        stdin: str | bytes | None = None,
        env: Mapping[str, str] | None = None,
        workdir: str | None = None,
        timeout: Duration = None,
    ) -> Execution:
        """The command, not yet started, for a caller that may want to cancel it from another thread."""
        return prepare_command(self.connection, sandbox_id, command, stdin, env, workdir, timeout)

    def exec(self, sandbox_id: str, command: CommandLine, *arguments: Any, **options: Any) -> ExecResult:
        """Takes the arguments of `prepare`."""
        return self.prepare(sandbox_id, command, *arguments, **options).result()

    def exec_stream(
        self, sandbox_id: str, command: CommandLine, *arguments: Any, **options: Any
    ) -> ExecStream:
        """Takes the arguments of `prepare`."""
        return self.prepare(sandbox_id, command, *arguments, **options).stream()

    def create_session(
        self, sandbox_id: str, shell: str = "/bin/sh", env: Mapping[str, str] | None = None
    ) -> SessionWrapper:
        created = self._call(
            "CreateSession", sandbox_id=sandbox_id, shell=shell, env=checked_environment(env)
        )
        return RemoteSession(self.connection, wire.session_from(created))

    session = create_session

    def get_session(self, session_id: str) -> Session:
        return wire.session_from(self._call("GetSession", session_id=session_id))

    def list_sessions(self, sandbox_id: str) -> list[Session]:
        return list(map(wire.session_from, self._call("ListSessions", sandbox_id=sandbox_id).sessions))

    def destroy_session(self, session_id: str) -> None:
        self._call("DestroySession", session_id=session_id)

    def open_session(self, session_id: str) -> SessionWrapper:
        """A handle on a session that exists already. The server is not asked."""
        return RemoteSession(self.connection, Session(session_id, "", SessionStatus.ACTIVE, ""))

    def session_exec(self, session_id: str, command: str, timeout: Duration = None) -> ExecResult:
        return self.open_session(session_id).exec(command, timeout)

    def diff(self, sandbox_id: str, paths: Paths = None) -> list[Change]:
        return self._review("Diff", sandbox_id, paths)

    def patch(self, sandbox_id: str, paths: Paths = None) -> bytes:
        """The pending changes as a unified diff."""
        if (chosen := _chosen(paths)) == []:
            return b""
        return self.connection.download("Patch", sandbox_id=sandbox_id, paths_bytes=chosen)

    def commit(self, sandbox_id: str, paths: Paths = None, *, force: bool = False) -> list[Change]:
        return self._review("Commit", sandbox_id, paths, force)

    def discard(self, sandbox_id: str, paths: Paths = None) -> list[Change]:
        return self._review("Discard", sandbox_id, paths)

    def receipts(self, sandbox_id: str) -> list[dict[str, Any]]:
        return list(map(json.loads, self.connection.pages("ListReceipts", "receipts", sandbox_id=sandbox_id)))

    def checkpoint(self, sandbox_id: str) -> Checkpoint:
        found = self._call("GetCheckpoint", sandbox_id=sandbox_id)
        return Checkpoint(found.note, found.verifier_key)

    def export_ledger(self, sandbox_id: str, path: StrPath, *, with_arguments: bool = False) -> Path:
        """Saves the sandbox's ledger as a new ZIP archive, which `verify` reads."""
        chunks = self.connection.stream("ExportLedger", sandbox_id=sandbox_id, with_arguments=with_arguments)
        mode = 0o600 if with_arguments else 0o666
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            try:
                file.writelines(chunk.data for chunk in chunks)
            except BaseException:
                os.unlink(path)
                raise
        return Path(path)

    def _review(self, method: str, sandbox_id: str, paths: Paths, force: bool = False) -> list[Change]:
        # On the wire, no paths means all of them.
        if (chosen := _chosen(paths)) == []:
            return []
        return wire.changes_from(self._call(method, sandbox_id=sandbox_id, paths_bytes=chosen, force=force))


def _chosen(paths: Paths) -> list[bytes] | None:
    return None if paths is None else list(map(os.fsencode, listed(paths)))
