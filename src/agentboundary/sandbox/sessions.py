"""A shell session in a sandbox on this machine."""

import threading
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial

from agentboundary.sandbox.commands.execution import Execution, Request
from agentboundary.sandbox.commands.shell import Shell
from agentboundary.sandbox.errors import SessionClosedError
from agentboundary.sandbox.running import RunningSandbox, receipt_text
from agentboundary.sandbox.settings import Duration
from agentboundary.sandbox.types import Session, SessionStatus, new_id
from agentboundary.sandbox.workspace import SessionWrapper


class LocalSession(SessionWrapper):
    def __init__(self, sandbox: RunningSandbox, shell: str, env: Mapping[str, str]) -> None:
        super().__init__(Session(new_id("sess"), sandbox.id, SessionStatus.ACTIVE, shell, datetime.now(UTC)))
        self._sandbox = sandbox
        self._turn = threading.Lock()
        self._arguments = {"session": self.id, "shell": receipt_text(shell), "env": sorted(env)}
        self._shell = Shell(sandbox.runtime, self.id, shell, {**sandbox.environment, **env})

    def prepare(self, command: str, timeout: Duration = None) -> Execution:
        if self.status is SessionStatus.CLOSED:
            raise SessionClosedError(self.id)
        arguments = {"command": receipt_text(command), **self._arguments}
        start, limit = partial(self._shell.start, command), self._sandbox.time_limit(timeout)
        return Execution(self._sandbox, Request(command, arguments, limit, start, self._turn))

    def _close(self) -> None:
        self._mark_closed()
        self._shell.closing = True
        self._sandbox.cancel(lambda execution: execution.request.turn is self._turn)
        self._shell.process.kill()  # after the cancel, so that the receipt names the cause
        with self._turn:
            self._shell.close()

    def _refresh(self) -> None:
        if self._shell.closed:
            self._mark_closed()
