"""`Sandbox`, written once over a local or a remote workspace."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypedDict, TypeVar, Unpack

from agentboundary.policy.paths import RuleLike
from agentboundary.sandbox.changes.compare import Change
from agentboundary.sandbox.commands.execution import ExecStream
from agentboundary.sandbox.errors import InvalidConfigurationError, SandboxError, SandboxNotFoundError
from agentboundary.sandbox.local import LocalWorkspace
from agentboundary.sandbox.options import DEFAULT_ENDPOINT, PROJECT_PRESET, SandboxOptions, build_options
from agentboundary.sandbox.settings import Duration, Paths, StrPath, checked_environment, chosen_paths
from agentboundary.sandbox.types import (
    Codebase,
    CommandLine,
    CommandRequest,
    ExecResult,
    PreparedCommand,
    Refusal,
    ResourceLimits,
    RuntimeType,
    SandboxInfo,
    SandboxStatus,
)
from agentboundary.sandbox.workspace import BaseWorkspace, SessionWrapper

if TYPE_CHECKING:
    from agentboundary.remote.client import SandboxClient, ServerCheckpoint
    from agentboundary.sandbox.explanation import Access

_P = ParamSpec("_P")
_S = TypeVar("_S", bound="Sandbox")
_Self = TypeVar("_Self")
_Value = TypeVar("_Value")
_Result = TypeVar("_Result")


class _CodebaseOptions(TypedDict, total=False):
    """The further arguments of `SandboxClient.create_sandbox`."""

    expires_in: Duration
    mounts: Iterable[StrPath]
    allow_hosts: Iterable[str]
    scratch: Iterable[StrPath]
    agent: Mapping[str, str] | None
    manual_commit: bool


def _with_arguments_of(
    build: Callable[_P, _Value],
) -> Callable[[Callable[[_Self, _Value], _Result]], Callable[Concatenate[_Self, _P], _Result]]:
    """Gives a method the parameters of `build`, also for type checkers and `help`, and passes it the result."""

    def decorate(method: Callable[[_Self, _Value], _Result]) -> Any:
        @wraps(method)
        def call(self: _Self, /, *arguments: _P.args, **keywords: _P.kwargs) -> _Result:
            return method(self, build(*arguments, **keywords))

        own = inspect.signature(method)
        first, _ = own.parameters.values()
        vars(call)["__signature__"] = own.replace(
            parameters=[first, *inspect.signature(build).parameters.values()]
        )
        return call

    return decorate


class Sandbox:
    """Runs commands against a folder, which stays untouched until `commit`. Safe to share between threads."""

    def __init__(self, workspace: BaseWorkspace, keep: bool = False) -> None:
        """Use `from_local`, `from_codebase` or `connect`."""
        info = workspace.info()
        self.id, self.codebase_id, self.runtime = info.id, info.codebase_id, info.runtime
        # Only a sandbox on a server can lack these two, so other callers need not check for None.
        self.root: Path | Any = workspace.root
        self.ledger: Path | Any = workspace.ledger
        self.client: SandboxClient | None = getattr(workspace, "client", None)
        self.notices, self.keep = workspace.notices, keep
        self._process = self._started_by = os.getpid()
        self._workspace = workspace

    @classmethod
    @_with_arguments_of(build_options)
    def from_local(cls: type[_S], options: SandboxOptions) -> _S:
        """Makes a sandbox over the folder at `path`. docs/sandbox-python.md has the options."""
        if not options.endpoint:
            return cls(LocalWorkspace.create(options), options.keep)
        from agentboundary.remote.workspace import RemoteWorkspace  # needs the [server] extra

        return cls(RemoteWorkspace.create(options.endpoint, options), options.keep)

    @classmethod
    def from_codebase(
        cls,
        codebase_id: str,
        preset: str | None = PROJECT_PRESET,
        permissions: Iterable[RuleLike] | None = None,
        runtime: str = RuntimeType.BWRAP,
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
        **more: Unpack[_CodebaseOptions],
    ) -> Self:
        """Makes a sandbox over a codebase that a server holds."""
        from agentboundary.remote.client import SandboxClient  # needs the [server] extra
        from agentboundary.remote.workspace import RemoteWorkspace

        env, client = checked_environment(env), SandboxClient(endpoint, secure, token=token, ca_file=ca_file)
        info = client.create_sandbox(
            codebase_id,
            permissions,
            labels,
            runtime=runtime,
            image=image,
            resources=resources,
            preset=preset,
            **more,
        )
        workspace = RemoteWorkspace(client, info, env)
        if auto_start:
            workspace.start_or_destroy()
        return cls(workspace, keep)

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
        """Opens a sandbox that was kept, or whose process died. If it is stopped, `start` runs it again."""
        if not endpoint:
            return cls(LocalWorkspace.open(sandbox_id, home, env), keep=True)
        from agentboundary.remote.client import SandboxClient  # needs the [server] extra
        from agentboundary.remote.workspace import RemoteWorkspace

        client = SandboxClient(endpoint, secure, token=token, ca_file=ca_file)
        return cls(RemoteWorkspace(client, client.get_sandbox(sandbox_id), env), keep=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if self._process != os.getpid():
            return
        is_clean = isinstance(error, GeneratorExit) or (isinstance(error, SystemExit) and not error.code)
        # A refused commit or a Ctrl-C is no decision to drop the work.
        if error and not (is_clean or self.keep or self._workspace.destroyed):
            with suppress(SandboxNotFoundError):
                self.keep = bool(self.stop().diff())
            if self.keep:
                error.add_note(self._workspace.resume_hint())
        self.close()

    def __repr__(self) -> str:
        return f"<Sandbox {self.id} on {self.root or self.codebase_id}, {self.status}>"

    @property
    def status(self) -> SandboxStatus:
        """The last known status. `refresh` asks a server again."""
        return self._workspace.status

    @property
    def info(self) -> SandboxInfo:
        return self._workspace.info()

    @property
    def codebase(self) -> Codebase:
        """Describes the codebase. It counts the files, so it takes time in proportion to them."""
        return self._workspace.codebase()

    @property
    def denials(self) -> list[Refusal]:
        return self._workspace.denials()

    def start(self) -> Self:
        if self.status != SandboxStatus.RUNNING:
            self._started_by = os.getpid()
        self._workspace.start()
        return self

    def stop(self) -> Self:
        """Ends commands and sessions. Pending changes, /tmp and scratch folders stay."""
        if self._started_by == os.getpid():  # a forked child stops only what it started
            self._workspace.stop()
        return self

    def refresh(self) -> Self:
        self._workspace.refresh()
        return self

    def close(self) -> None:
        """Calls `stop` if `keep` is set, otherwise `destroy`, as the end of a `with` block does."""
        self.stop() if self.keep else self.destroy()

    def destroy(self, delete_codebase: bool | None = None) -> None:
        """Drops the pending changes, and an upload that nobody shares. Your folder and the ledger stay."""
        if self._process == os.getpid():
            self._workspace.destroy(delete_codebase)
        else:  # a forked child leaves the changes to its parent
            self.stop()

    def run(
        self,
        command: CommandLine,
        timeout: Duration = 60,
        env: Mapping[str, str] | None = None,
        workdir: str | None = None,
        raise_on_error: bool = False,
        stdin: str | bytes | None = None,
    ) -> ExecResult:
        """Runs a command to its end. Text goes to `/bin/sh -c`; a list is a program and its arguments."""
        result = self.exec(command, stdin, env, workdir, timeout)
        return result.raise_on_error() if raise_on_error else result

    @_with_arguments_of(CommandRequest)
    def exec(self, request: CommandRequest) -> ExecResult:
        return self._workspace.prepare(request).result()

    @_with_arguments_of(CommandRequest)
    def exec_stream(self, request: CommandRequest) -> ExecStream:
        return ExecStream(self._workspace.prepare(request))

    @_with_arguments_of(CommandRequest)
    def prepare(self, request: CommandRequest) -> PreparedCommand:
        """Returns the command unstarted, for a caller that may cancel it from another thread."""
        return self._workspace.prepare(request)

    def attach(
        self,
        command: CommandLine,
        env: Mapping[str, str] | None = None,
        workdir: str | None = None,
        timeout: Duration = None,
    ) -> int:
        """Runs the command on this process's own input, output and terminal. Returns its exit code."""
        request = CommandRequest(command, None, env, workdir, timeout)
        return self._workspace.prepare(request, attached=True).run(lambda _chunk: None)

    def session(self, shell: str = "/bin/sh", env: Mapping[str, str] | None = None) -> SessionWrapper:
        return self._workspace.open_session(shell, env)

    def sessions(self) -> list[SessionWrapper]:
        return self._workspace.sessions()

    def read_file(self, path: StrPath) -> str:
        try:
            return self.read_file_bytes(path).decode()
        except UnicodeDecodeError:
            raise SandboxError(f"{os.fspath(path)!r} is not UTF-8 text; use read_file_bytes") from None

    def read_file_bytes(self, path: StrPath, *, limit: int | None = None) -> bytes:
        """Returns the file's content, if the rules allow it and it has at most `limit` bytes."""
        return self._workspace.read_file(os.fspath(path), limit)

    def write_file(self, path: StrPath, content: str | bytes) -> None:
        self._workspace.write_file(os.fspath(path), content.encode() if isinstance(content, str) else content)

    def list_files(self, path: StrPath = "", recursive: bool = False) -> list[str]:
        return self._workspace.list_files(os.fspath(path), recursive)

    def explain(self, path: StrPath) -> "Access":
        """Returns the level that a path has, and why."""
        return self._workspace.explain(path)

    def diff(self, paths: Paths = None, *, dependencies: bool = False) -> list[Change]:
        """Lists the pending changes. A dependency folder is one entry, unless `dependencies` is set."""
        return self._workspace.diff(chosen_paths(paths), dependencies)

    def patch(self, paths: Paths = None) -> bytes:
        """Returns the pending changes as a unified diff."""
        return self._workspace.patch(chosen_paths(paths))

    def commit(
        self,
        paths: Paths = None,
        *,
        force: bool = False,
        dependencies: bool = False,
        branch: str | None = None,
    ) -> list[Change]:
        """Applies changes to the codebase, each with a receipt. `force` overwrites what changed there too.

        Dependency and cache folders stay pending, unless `dependencies` is set. `branch` names a new branch for
        the sandbox's git commits.
        """
        return self._workspace.commit(chosen_paths(paths), force, dependencies, branch)

    def discard(self, paths: Paths = None) -> list[Change]:
        return self._workspace.discard(chosen_paths(paths))

    def receipts(self) -> list[dict[str, Any]]:
        """Fetches the receipts of a sandbox on a server."""
        return self._require_client().receipts(self.id)

    def checkpoint(self) -> "ServerCheckpoint":
        """Fetches the signed checkpoint of a sandbox on a server."""
        return self._require_client().checkpoint(self.id)

    def _require_client(self) -> "SandboxClient":
        if self.client is None:
            raise InvalidConfigurationError(f"This sandbox has no server. Its ledger is {self.ledger}")
        return self.client
