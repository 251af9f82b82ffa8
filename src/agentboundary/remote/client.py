"""The blocking client, with one method for each call of the server."""

import json
import os
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Self

from agentboundary.errors import InputError
from agentboundary.policy.paths import RuleLike
from agentboundary.policy.presets import PRESET_FULL_ACCESS, resolve_rules
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote import wire
from agentboundary.remote.connection import Connection
from agentboundary.remote.execution import RemoteCommand, RemoteSession, duration
from agentboundary.remote.wire import record_from
from agentboundary.sandbox import Change, ExecStream
from agentboundary.sandbox.errors import InvalidConfigurationError
from agentboundary.sandbox.options import DEFAULT_ENDPOINT
from agentboundary.sandbox.settings import (
    Duration,
    Paths,
    StrPath,
    as_list,
    checked_environment,
    runtime_type,
)
from agentboundary.sandbox.types import (
    Codebase,
    CommandLine,
    CommandRequest,
    ExecResult,
    FileInfo,
    ResourceLimits,
    RuntimeType,
    SandboxInfo,
    Session,
    SessionStatus,
    UploadResult,
)
from agentboundary.sandbox.workspace import SessionWrapper


class ServerCheckpoint(NamedTuple):
    note: str
    verifier_key: str


class SandboxClient:
    """Calls a sandbox server. Safe to share between threads. `token` defaults to AGENTBOUNDARY_TOKEN."""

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
        return record_from(Codebase, self._call("CreateCodebase", name=name, owner_id=owner_id))

    def get_codebase(self, codebase_id: str) -> Codebase:
        return record_from(Codebase, self._call("GetCodebase", codebase_id=codebase_id))

    def list_codebases(self, owner_id: str | None = None) -> list[Codebase]:
        found = self.connection.pages("ListCodebases", "codebases", owner_id=owner_id)
        return [record_from(Codebase, message) for message in found]

    def delete_codebase(self, codebase_id: str) -> None:
        self._call("DeleteCodebase", codebase_id=codebase_id)

    def upload_file(
        self, codebase_id: str, file_path: str, content: str | bytes, chunk_size: int = 65536
    ) -> UploadResult:
        data = content.encode() if isinstance(content, str) else content
        head = pb.UploadChunk.Metadata(codebase_id=codebase_id, file_path=file_path, total_size=len(data))
        body = (pb.UploadChunk(data=piece) for piece in wire.pieces(data, chunk_size))
        done = self.connection.upload("UploadFiles", chain([pb.UploadChunk(metadata=head)], body))
        return record_from(UploadResult, done)

    def download_file(self, codebase_id: str, file_path: str) -> bytes:
        return self.connection.download("DownloadFile", codebase_id=codebase_id, file_path=file_path)

    def list_files(self, codebase_id: str, path: str = "", recursive: bool = False) -> list[FileInfo]:
        found = self._call("ListFiles", codebase_id=codebase_id, path=path, recursive=recursive)
        return [record_from(FileInfo, message) for message in found.files]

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
        """Makes a sandbox, not yet started. With no preset and no rules, nothing is visible."""
        try:
            rules = resolve_rules(preset, permissions)
        except InputError as error:
            raise InvalidConfigurationError(str(error)) from None
        created = self._call(
            "CreateSandbox",
            codebase_id=codebase_id,
            rules=list(map(wire.rule_message, rules)),
            # Presets can be registered, so they are resolved here. This one also lifts the guard on .git.
            preset=preset if preset == PRESET_FULL_ACCESS else None,
            labels=labels,
            expires_in=duration(expires_in),
            runtime=wire.number(runtime_type(runtime)),
            image=image,
            resources=ResourceLimits.of(resources).to_dict(),
            mounts=as_list(mounts),
            allow_hosts=as_list(allow_hosts),
            scratch=as_list(scratch),
            agent=agent,
            manual_commit=manual_commit,
        )
        return record_from(SandboxInfo, created)

    def get_sandbox(self, sandbox_id: str) -> SandboxInfo:
        return record_from(SandboxInfo, self._call("GetSandbox", sandbox_id=sandbox_id))

    def list_sandboxes(self, codebase_id: str | None = None) -> list[SandboxInfo]:
        found = self.connection.pages("ListSandboxes", "sandboxes", codebase_id=codebase_id)
        return [record_from(SandboxInfo, message) for message in found]

    def start_sandbox(self, sandbox_id: str) -> SandboxInfo:
        return record_from(SandboxInfo, self._call("StartSandbox", sandbox_id=sandbox_id))

    def stop_sandbox(self, sandbox_id: str) -> SandboxInfo:
        return record_from(SandboxInfo, self._call("StopSandbox", sandbox_id=sandbox_id))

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
    ) -> RemoteCommand:
        """Returns the command unstarted, for a caller that may cancel it from another thread."""
        request = CommandRequest(command, stdin, env, workdir, timeout)
        return RemoteCommand.in_sandbox(self.connection, sandbox_id, request)

    def exec(self, sandbox_id: str, command: CommandLine, *arguments: Any, **options: Any) -> ExecResult:
        """Takes the arguments of `prepare`."""
        return self.prepare(sandbox_id, command, *arguments, **options).result()

    def exec_stream(
        self, sandbox_id: str, command: CommandLine, *arguments: Any, **options: Any
    ) -> ExecStream:
        """Takes the arguments of `prepare`."""
        return ExecStream(self.prepare(sandbox_id, command, *arguments, **options))

    def create_session(
        self, sandbox_id: str, shell: str = "/bin/sh", env: Mapping[str, str] | None = None
    ) -> SessionWrapper:
        created = self._call(
            "CreateSession", sandbox_id=sandbox_id, shell=shell, env=checked_environment(env)
        )
        return RemoteSession(self.connection, record_from(Session, created))

    session = create_session

    def get_session(self, session_id: str) -> Session:
        return record_from(Session, self._call("GetSession", session_id=session_id))

    def list_sessions(self, sandbox_id: str) -> list[Session]:
        return [
            record_from(Session, message)
            for message in self._call("ListSessions", sandbox_id=sandbox_id).sessions
        ]

    def destroy_session(self, session_id: str) -> None:
        self._call("DestroySession", session_id=session_id)

    def open_session(self, session_id: str) -> SessionWrapper:
        """Returns a handle on an existing session, without asking the server."""
        return RemoteSession(self.connection, Session(session_id, "", SessionStatus.ACTIVE, ""))

    def session_exec(self, session_id: str, command: str, timeout: Duration = None) -> ExecResult:
        return self.open_session(session_id).exec(command, timeout)

    def diff(self, sandbox_id: str, paths: Paths = None, *, dependencies: bool = False) -> list[Change]:
        return self._review("Diff", sandbox_id, paths, dependencies=dependencies)

    def patch(self, sandbox_id: str, paths: Paths = None) -> bytes:
        """Returns the pending changes as a unified diff."""
        if (chosen := _chosen(paths)) == []:
            return b""
        return self.connection.download("Patch", sandbox_id=sandbox_id, paths_bytes=chosen)

    def commit(
        self,
        sandbox_id: str,
        paths: Paths = None,
        *,
        force: bool = False,
        dependencies: bool = False,
        branch: str | None = None,
    ) -> list[Change]:
        return self._review(
            "Commit", sandbox_id, paths, force=force, dependencies=dependencies, branch=branch
        )

    def discard(self, sandbox_id: str, paths: Paths = None) -> list[Change]:
        return self._review("Discard", sandbox_id, paths)

    def receipts(self, sandbox_id: str) -> list[dict[str, Any]]:
        return list(map(json.loads, self.connection.pages("ListReceipts", "receipts", sandbox_id=sandbox_id)))

    def checkpoint(self, sandbox_id: str) -> ServerCheckpoint:
        found = self._call("GetCheckpoint", sandbox_id=sandbox_id)
        return ServerCheckpoint(found.note, found.verifier_key)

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

    def _review(self, method: str, sandbox_id: str, paths: Paths, **options: object) -> list[Change]:
        # On the wire, no paths means all of them.
        if (chosen := _chosen(paths)) == []:
            return []
        return wire.changes_from(self._call(method, sandbox_id=sandbox_id, paths_bytes=chosen, **options))


def _chosen(paths: Paths) -> list[bytes] | None:
    return None if paths is None else list(map(os.fsencode, as_list(paths)))
