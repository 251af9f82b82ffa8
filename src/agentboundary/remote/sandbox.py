"""`Sandbox`, for one that lives on a server."""

import logging
import os
import tempfile
import weakref
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn, Self

from agentboundary.ledger.layout import ARGUMENTS
from agentboundary.policy.paths import Permission, RuleLike
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote import wire
from agentboundary.remote.client import Checkpoint, SandboxClient
from agentboundary.remote.connection import DEFAULT_ENDPOINT
from agentboundary.remote.execution import RemoteSession, prepare_command
from agentboundary.remote.local_copy import LocalCopy
from agentboundary.sandbox import errors
from agentboundary.sandbox.changes.compare import Change
from agentboundary.sandbox.changes.review import Paths
from agentboundary.sandbox.commands.execution import Execution
from agentboundary.sandbox.core import Sandbox
from agentboundary.sandbox.creation import PRESET, RUNTIME, Plan
from agentboundary.sandbox.explanation import Access
from agentboundary.sandbox.runner import CommandLine, Runner, is_clean_exit
from agentboundary.sandbox.sessions import SessionWrapper
from agentboundary.sandbox.settings import Duration, StrPath, checked_environment, listed
from agentboundary.sandbox.types import Codebase, Refusal, ResourceLimits, SandboxInfo, SandboxStatus, Session
from agentboundary.sandbox.utilities import generate_codebase_name
from agentboundary.text import printable

_EMBEDDED_ONLY = ("tools", "actor", "home", "sandbox_id")


@Sandbox.register
class RemoteSandbox(Runner):
    """`Sandbox.from_local(endpoint=...)`, `from_codebase` and `connect` give one of these."""

    def __init__(
        self,
        client: SandboxClient,
        info: SandboxInfo,
        env: Mapping[str, str] | None = None,
        keep: bool = False,
    ) -> None:
        self.id, self.codebase_id, self.runtime = info.id, info.codebase_id, info.runtime
        self.client, self.info, self.keep = client, info, keep
        self.root: Path | None = None
        self.ledger: Path | None = None
        self.notices: list[str] = []
        self._connection = client.connection
        self._env = checked_environment(env)
        self._sessions = weakref.WeakValueDictionary[str, RemoteSession]()
        self._copy: LocalCopy | None = None
        self._owns_codebase = self._destroyed = False

    @classmethod
    def from_local(
        cls,
        path: StrPath,
        *,
        endpoint: str,
        secure: bool,
        token: str | None,
        ca_file: StrPath | None,
        preset: str | None,
        permissions: Iterable[RuleLike] | None,
        ignore_patterns: Iterable[str] | None,
        project_file: bool,
        owner_id: str | None,
        codebase_name: str | None,
        ledger: StrPath | None,
        protect: Iterable[StrPath],
        env: Mapping[str, str] | None,
        keep: bool,
        auto_start: bool,
        **options: Any,
    ) -> Self:
        if given := [name for name in _EMBEDDED_ONLY if options.pop(name, None)]:
            raise errors.InvalidConfigurationError(f"{given[0]} is for the server to choose, not its client")
        evidence = Path(ledger).expanduser().absolute() if ledger else None
        if evidence and evidence.exists() and (not evidence.is_dir() or any(evidence.iterdir())):
            raise errors.InvalidConfigurationError(f"{evidence} must be new, to receive the server's ledger")
        plan = Plan(path, preset, permissions, ignore_patterns, project_file)
        options = _with_project(plan, options)
        with ExitStack() as undo:
            client = undo.enter_context(SandboxClient(endpoint, secure, token=token, ca_file=ca_file))
            codebase = client.create_codebase(codebase_name or generate_codebase_name(plan.root), owner_id)
            undo.callback(_quietly, client.delete_codebase, codebase.id)
            info = client.create_sandbox(
                codebase.id,
                plan.rules,
                preset=None if plan.guard_git else plan.preset,
                manual_commit=True,
                **options,
            )
            undo.callback(_quietly, client.destroy_sandbox, info.id)
            passed = {name: os.environ[name] for name in plan.project.names("env") if name in os.environ}
            sandbox = cls(client, info, passed | checked_environment(env), keep)
            protected = [*listed(protect), *listed(evidence)]
            sandbox._copy = LocalCopy(client.connection, codebase.id, plan, protected)
            sandbox._copy.upload(options["scratch"])
            sandbox.root, sandbox.ledger, sandbox._owns_codebase = plan.root, evidence, True
            if auto_start:
                sandbox.start()
            undo.pop_all()
        return sandbox

    @classmethod
    def from_codebase(
        cls,
        codebase_id: str,
        preset: str | None = PRESET,
        permissions: Iterable[RuleLike] | None = None,
        runtime: str = RUNTIME,
        image: str | None = None,
        resources: ResourceLimits | Mapping[str, Any] | None = None,
        endpoint: str = DEFAULT_ENDPOINT,
        secure: bool = False,
        labels: Mapping[str, str] | None = None,
        auto_start: bool = True,
        *,
        env: Mapping[str, str] | None = None,
        keep: bool = False,
        token: str | None = None,
        ca_file: StrPath | None = None,
        **options: Any,
    ) -> Self:
        """`options` are further ones of `SandboxClient.create_sandbox`."""
        options |= {"preset": preset, "runtime": runtime, "image": image, "resources": resources}
        with ExitStack() as undo:
            client = undo.enter_context(SandboxClient(endpoint, secure, token=token, ca_file=ca_file))
            info = client.create_sandbox(codebase_id, permissions, labels, **options)
            undo.callback(_quietly, client.destroy_sandbox, info.id)
            sandbox = cls(client, info, env, keep)
            if auto_start:
                sandbox.start()
            undo.pop_all()
        return sandbox

    @classmethod
    def connect(
        cls,
        sandbox_id: str,
        endpoint: str = DEFAULT_ENDPOINT,
        secure: bool = False,
        *,
        env: Mapping[str, str] | None = None,
        token: str | None = None,
        ca_file: StrPath | None = None,
    ) -> Self:
        with ExitStack() as undo:
            client = undo.enter_context(SandboxClient(endpoint, secure, token=token, ca_file=ca_file))
            sandbox = cls(client, client.get_sandbox(sandbox_id), env, keep=True)
            undo.pop_all()
        return sandbox

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if error and not (self.keep or self._destroyed or is_clean_exit(error)):
            with suppress(errors.SandboxNotFoundError):
                self.client.stop_sandbox(self.id)
                self.keep = bool(self.client.diff(self.id))
            if self.keep:
                where = f"{self.id!r}, {self._connection.endpoint!r}"
                error.add_note(f"The changes stay pending on the server, for Sandbox.connect({where})")
        self.close()

    def __repr__(self) -> str:
        return f"<Sandbox {self.id} at {self._connection.endpoint}, {self.status}>"

    @property
    def status(self) -> SandboxStatus:
        """As last heard; `refresh` asks again."""
        return SandboxStatus.STOPPED if self._destroyed else self.info.status

    @property
    def codebase(self) -> Codebase:
        return self.client.get_codebase(self.codebase_id)

    @property
    def denials(self) -> list[Refusal]:
        found = self._connection.call("ListDenials", sandbox_id=self.id).denials
        return [Refusal(denial.capability, denial.resource, denial.times) for denial in found]

    def start(self) -> Self:
        self.info = self.client.start_sandbox(self.id)
        return self

    def stop(self) -> Self:
        if not self._destroyed:
            self.info = self.client.stop_sandbox(self.id)
            self._ended()
        return self

    def refresh(self) -> Self:
        self.info = self.client.get_sandbox(self.id)
        return self

    def close(self) -> None:
        """What leaving a `with` block does: `stop` if `keep` is set, otherwise `destroy`."""
        self.stop() if self.keep else self.destroy()

    def destroy(self, delete_codebase: bool | None = None) -> None:
        """Drops the pending changes, and the server's codebase if `from_local` made it and nobody shares it."""
        if self._destroyed:
            return
        with suppress(errors.SandboxNotFoundError):
            self.client.destroy_sandbox(self.id)
        self._destroyed = True
        if delete_codebase is None and self._owns_codebase:
            delete_codebase = not self.client.list_sandboxes(self.codebase_id)
        self._ended()
        if delete_codebase:
            self.client.delete_codebase(self.codebase_id)

    def prepare(
        self,
        command: CommandLine,
        stdin: str | bytes | None = None,
        env: Mapping[str, str] | None = None,
        workdir: str | None = None,
        timeout: Duration = None,
    ) -> Execution:
        env = self._env | checked_environment(env)
        return prepare_command(self._connection, self.id, command, stdin, env, workdir, timeout, self._notice)

    def attach(self, *_arguments: object, **_options: object) -> NoReturn:
        raise errors.InvalidConfigurationError("A sandbox on a server has no terminal; use exec_stream")

    def session(self, shell: str = "/bin/sh", env: Mapping[str, str] | None = None) -> SessionWrapper:
        env = self._env | checked_environment(env)
        created = self._connection.call("CreateSession", sandbox_id=self.id, shell=shell, env=env)
        return self._wrapped(wire.session_from(created))

    def sessions(self) -> list[SessionWrapper]:
        return [] if self._destroyed else list(map(self._wrapped, self.client.list_sessions(self.id)))

    def read_file_bytes(self, path: StrPath) -> bytes:
        return self._connection.download("ReadSandboxFile", sandbox_id=self.id, path=os.fspath(path))

    def write_file(self, path: StrPath, content: str | bytes) -> None:
        data = content.encode() if isinstance(content, str) else content
        head = pb.SandboxFileRequest(sandbox_id=self.id, path=os.fspath(path), total_size=len(data))
        body = (pb.SandboxFileRequest(data=piece) for piece in wire.pieces(data))
        self._connection.upload("WriteSandboxFile", chain([head], body))

    def list_files(self, path: StrPath = "", recursive: bool = False) -> list[str]:
        fields = {"sandbox_id": self.id, "path": os.fspath(path), "recursive": recursive}
        return list(self._connection.call("ListSandboxFiles", **fields).paths)

    def explain(self, path: StrPath) -> Access:
        found = self._connection.call("Explain", sandbox_id=self.id, path=self._inside(path))
        rule = wire.rule_from(found.rule) if found.HasField("rule") else None
        overruled = tuple(map(wire.rule_from, found.overruled))
        return Access(found.path, wire.choice(Permission, found.permission), rule, found.reason, overruled)

    def diff(self, paths: Paths = None) -> list[Change]:
        changes = self.client.diff(self.id, self._chosen(paths))
        return self._copy.judged(changes) if self._copy else changes

    def patch(self, paths: Paths = None) -> bytes:
        return self.client.patch(self.id, self._chosen(paths))

    def commit(self, paths: Paths = None, *, force: bool = False) -> list[Change]:
        """Applies changes to the server's codebase and, after `from_local`, to the folder it came from."""
        chosen = self._chosen(paths)
        if self._copy is None:
            return self.client.commit(self.id, chosen, force=force)
        self._copy.refuse_conflicts(self.client.diff(self.id, chosen), force)
        # Until the folder has the work, the codebase may hold its only copy.
        owned, self._owns_codebase = self._owns_codebase, False
        try:
            changes = self.client.commit(self.id, chosen, force=force)
        except (errors.CommitConflictError, errors.InvalidConfigurationError):
            self._owns_codebase = owned
            raise
        try:
            if changes:
                self._copy.refuse_conflicts(changes, force)
                self._copy.apply(changes)
        except errors.SandboxError as error:
            kept = f"The changes are in the server's codebase {self.codebase_id}, which is kept"
            raise errors.CodebaseError(f"{kept}, but not all reached {self.root}. {error}") from error
        self._owns_codebase = owned
        return changes

    def discard(self, paths: Paths = None) -> list[Change]:
        return self.client.discard(self.id, self._chosen(paths))

    def receipts(self) -> list[dict[str, Any]]:
        return self.client.receipts(self.id)

    def checkpoint(self) -> Checkpoint:
        return self.client.checkpoint(self.id)

    def export_ledger(self, path: StrPath, *, with_arguments: bool = False) -> Path:
        return self.client.export_ledger(self.id, path, with_arguments=with_arguments)

    def _wrapped(self, session: Session) -> SessionWrapper:
        return self._sessions.setdefault(session.id, RemoteSession(self._connection, session, self._notice))

    def _ended(self) -> None:
        for session in list(self._sessions.values()):
            session.mark_closed()
        if self.ledger:
            with tempfile.TemporaryDirectory() as scratch:
                archive = self.export_ledger(Path(scratch, "ledger.zip"), with_arguments=True)
                self.ledger.mkdir(parents=True, exist_ok=True)
                (self.ledger / ARGUMENTS).touch(0o600)
                with zipfile.ZipFile(archive) as files:
                    files.extractall(self.ledger)

    def _inside(self, path: StrPath) -> str:
        if self.root and Path(path).is_relative_to(self.root):
            return str(Path(path).relative_to(self.root))
        return os.fspath(path)

    def _chosen(self, paths: Paths) -> list[str] | None:
        return None if paths is None else list(map(self._inside, listed(paths)))

    def _notice(self, text: str) -> None:
        if text not in self.notices:
            self.notices.append(text)
            logging.getLogger("agentboundary.sandbox").warning("%s", printable(text))


def _with_project(plan: Plan, options: dict[str, Any]) -> dict[str, Any]:
    """Adds what the project file asks for. The server still decides what it allows."""
    project, resources, runtime = plan.project, options["resources"], options["runtime"]
    limits = resources.to_dict() if isinstance(resources, ResourceLimits) else dict(resources or {})
    lists = {
        key: [*project.names(key), *listed(options[key])] for key in ("mounts", "allow_hosts", "scratch")
    }
    runtime = project.values.get("runtime", runtime) if runtime is RUNTIME else runtime
    image = options["image"] or (project.values.get("image") if runtime == "docker" else None)
    return options | lists | {"resources": project.limits | limits, "runtime": runtime, "image": image}


def _quietly(remove: Any, identifier: str) -> None:
    """Clearing up must not hide the error that made it necessary."""
    with suppress(errors.SandboxError):
        remove(identifier)
