"""Shell sessions, as the caller sees them."""

import os
import threading
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial
from typing import Self

from agentboundary.sandbox.commands.execution import ExecStream, Execution, Request
from agentboundary.sandbox.commands.shell import Shell
from agentboundary.sandbox.errors import SessionClosedError
from agentboundary.sandbox.live import Live, recordable
from agentboundary.sandbox.settings import Duration
from agentboundary.sandbox.types import ExecResult, Session, SessionStatus


class SessionWrapper:
    """A shell that keeps its directory, variables and background jobs. Commands take turns."""

    def __init__(self, live: Live, shell: str, env: Mapping[str, str] | None) -> None:
        self.id = f"sess_{os.urandom(8).hex()}"
        self.sandbox_id = live.sandbox_id
        self.shell = shell
        self._live = live
        self._created_at = datetime.now(UTC)
        self._closed_at: datetime | None = None
        self._turn = threading.Lock()
        variables, names = live.environment(env)
        self._arguments = {"session": self.id, "shell": recordable(shell), "env": names}
        self._shell = Shell(live.runtime, self.id, shell, variables)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    @property
    def status(self) -> SessionStatus:
        return SessionStatus.CLOSED if self._closed_at or self._shell.closed else SessionStatus.ACTIVE

    @property
    def info(self) -> Session:
        return Session(self.id, self.sandbox_id, self.status, self.shell, self._created_at, self._closed_at)

    def exec(self, command: str, timeout: Duration = None) -> ExecResult:
        return self.prepare(command, timeout).result()

    def run(self, command: str, timeout: Duration = 60, raise_on_error: bool = False) -> ExecResult:
        result = self.exec(command, timeout)
        return result.raise_on_error() if raise_on_error else result

    def exec_stream(self, command: str, timeout: Duration = None) -> ExecStream:
        return self.prepare(command, timeout).stream()

    def prepare(self, command: str, timeout: Duration = None) -> Execution:
        """The command, not yet started, for a caller that may want to cancel it from another thread."""
        if self.status is SessionStatus.CLOSED:
            raise SessionClosedError(self.id)
        arguments = {"command": recordable(command), **self._arguments}
        start = partial(self._shell.start, command)
        return Execution(
            self._live, Request(command, arguments, self._live.time_limit(timeout), start, self._turn)
        )

    def close(self) -> None:
        """Ends the shell, its background jobs and any command that is running."""
        self._closed_at = self._closed_at or datetime.now(UTC)
        self._shell.closing = True
        self._live.cancel(lambda execution: execution.request.turn is self._turn)
        self._shell.process.kill()  # after the cancel, so that the receipt names the cause
        with self._turn:
            self._shell.close()
