"""The interfaces that a local sandbox and one on a server both implement."""

import logging
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, Self

from agentboundary.sandbox.changes.compare import Change
from agentboundary.sandbox.commands.execution import ExecStream
from agentboundary.sandbox.errors import SandboxError
from agentboundary.sandbox.settings import Duration, StrPath, checked_environment
from agentboundary.sandbox.types import (
    Codebase,
    CommandRequest,
    ExecResult,
    PreparedCommand,
    Refusal,
    SandboxInfo,
    SandboxStatus,
    Session,
    SessionStatus,
)
from agentboundary.text import printable

if TYPE_CHECKING:
    from agentboundary.sandbox.explanation import Access


class SessionWrapper(ABC):
    """A shell that keeps its directory, variables and background jobs. It runs one command at a time."""

    def __init__(self, info: Session) -> None:
        self.id, self.sandbox_id, self.shell = info.id, info.sandbox_id, info.shell
        self._info, self._process = info, os.getpid()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    @property
    def info(self) -> Session:
        if self._info.status is SessionStatus.ACTIVE:
            self._refresh()
        return self._info

    @property
    def status(self) -> SessionStatus:
        return self.info.status

    def run(self, command: str, timeout: Duration = 60, raise_on_error: bool = False) -> ExecResult:
        result = self.exec(command, timeout)
        return result.raise_on_error() if raise_on_error else result

    def exec(self, command: str, timeout: Duration = None) -> ExecResult:
        return self.prepare(command, timeout).result()

    def exec_stream(self, command: str, timeout: Duration = None) -> ExecStream:
        return ExecStream(self.prepare(command, timeout))

    @abstractmethod
    def prepare(self, command: str, timeout: Duration = None) -> PreparedCommand: ...

    def close(self) -> None:
        """Ends the shell, its background jobs and any command that is running."""
        if self._process == os.getpid():  # a forked child leaves the session to its parent
            self._close()

    @abstractmethod
    def _close(self) -> None: ...

    @abstractmethod
    def _refresh(self) -> None:
        """Updates `_info` from the shell's real state."""

    def _mark_closed(self) -> None:
        closed_at = self._info.closed_at or datetime.now(UTC)
        self._info = replace(self._info, status=SessionStatus.CLOSED, closed_at=closed_at)


class BaseWorkspace(Protocol):
    """One sandbox's files, commands and pending changes. `Sandbox` documents what each member does."""

    id: str
    status: SandboxStatus
    notices: list[str]
    root: Path | None = None
    ledger: Path | None = None
    destroyed: bool = False
    _env: dict[str, str]

    def __init__(self, sandbox_id: str, status: SandboxStatus, env: Mapping[str, str] | None) -> None:
        self.id, self.status, self.notices, self._env = sandbox_id, status, [], checked_environment(env)

    def info(self) -> SandboxInfo: ...
    def codebase(self) -> Codebase: ...
    def denials(self) -> list[Refusal]: ...
    def resume_hint(self) -> str: ...

    def start(self) -> None: ...
    def stop(self) -> None: ...
    def refresh(self) -> None: ...
    def destroy(self, delete_codebase: bool | None = None) -> None: ...

    def prepare(self, request: CommandRequest, attached: bool = False) -> PreparedCommand: ...
    def open_session(self, shell: str, env: Mapping[str, str] | None) -> SessionWrapper: ...
    def sessions(self) -> list[SessionWrapper]: ...

    def read_file(self, path: str, limit: int | None) -> bytes: ...
    def write_file(self, path: str, data: bytes) -> None: ...
    def list_files(self, path: str, recursive: bool) -> list[str]: ...
    def explain(self, path: StrPath) -> "Access": ...

    def diff(self, paths: list[str] | None, dependencies: bool = False) -> list[Change]: ...
    def patch(self, paths: list[str] | None) -> bytes: ...
    def commit(
        self, paths: list[str] | None, force: bool, dependencies: bool = False, branch: str | None = None
    ) -> list[Change]: ...
    def discard(self, paths: list[str] | None) -> list[Change]: ...

    def start_or_destroy(self) -> None:
        """Starts a new sandbox. If that fails, nothing is left behind."""
        try:
            self.start()
        except BaseException:
            with suppress(SandboxError):
                self.destroy()
            raise

    def _environment(self, env: Mapping[str, str] | None) -> dict[str, str]:
        """Adds one command's variables to the sandbox's."""
        return self._env | checked_environment(env)

    def _add_notice(self, text: str) -> None:
        add_notice(self.notices, text)


def add_notice(notices: list[str], text: str) -> None:
    """Adds a notice to a sandbox's list and logs it, unless it is there already."""
    if text not in notices:
        notices.append(text)
        logging.getLogger("agentboundary.sandbox").warning("%s", printable(text))
