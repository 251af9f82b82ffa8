"""Commands and sessions that run on a server, behind the embedded sandbox's own interfaces."""

import os
import shlex
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

import grpc

from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote.connection import Connection, request
from agentboundary.remote.wire import session_from
from agentboundary.sandbox.commands.execution import Execution
from agentboundary.sandbox.commands.jobs import Sink
from agentboundary.sandbox.errors import CommandTimeoutError, SessionClosedError, SessionNotFoundError
from agentboundary.sandbox.runner import CommandLine
from agentboundary.sandbox.runtimes.base import KILLED
from agentboundary.sandbox.sessions import SessionWrapper
from agentboundary.sandbox.settings import Duration, checked_environment, seconds
from agentboundary.sandbox.types import Chunk, ExecResult, Session, SessionStatus

Listener = Callable[[str], None]
_LONGEST_SECONDS = 10 * 365 * 86400


def duration(given: Duration) -> timedelta | None:
    value = seconds(given)
    return None if value is None else timedelta(seconds=min(max(value, 1e-6), _LONGEST_SECONDS))


class RemoteExecution(Execution):
    """Cancelling hangs up, which has the server kill the command."""

    def __init__(
        self, connection: Connection, method: str, command: str, fields: dict[str, Any], tell: Listener | None
    ) -> None:
        self.duration, self.deadline, self.cancelled = timedelta(0), float("inf"), False
        self._connection, self._method, self._command, self._tell = connection, method, command, tell
        self._message = request(method, exact=True, **fields)
        self._lock = threading.Lock()
        self._call: Any = None

    def cancel(self) -> None:
        with self._lock:
            self.cancelled = True
            if self._call is not None:
                self._call.cancel()

    def result(self) -> ExecResult:
        with self._calling(self._method) as call:
            return self._outcome(call.result())
        return ExecResult("", "", KILLED, command=self._command)

    def run(self, sink: Sink, on_start: Callable[[], None] = lambda: None) -> int:
        with self._calling(f"{self._method}Stream") as call:
            for output in call:
                on_start()
                if output.data:
                    is_error = output.type == pb.ExecOutput.OUTPUT_TYPE_STDERR
                    sink(Chunk(output.data, "stderr" if is_error else "stdout"))
                elif output.HasField("result"):
                    return self._outcome(output.result).exit_code
        return KILLED

    @contextmanager
    def _calling(self, method: str) -> Iterator[Any]:
        with self._connection.explained():
            with self._lock:
                call = self._call = self._connection.begin(method, self._message)
                if self.cancelled:
                    call.cancel()
            try:
                yield call
            except (grpc.RpcError, grpc.FutureCancelledError):
                if not self.cancelled:
                    raise
            finally:
                call.cancel()

    def _outcome(self, reply: pb.ExecResult) -> ExecResult:
        self.duration = reply.duration.ToTimedelta()
        out, err = reply.stdout_bytes, reply.stderr_bytes
        texts = out.decode(errors="replace"), err.decode(errors="replace")
        result = ExecResult(*texts, reply.exit_code, self.duration, self._command, out, err, reply.truncated)
        for notice in reply.notices:
            if self._tell:
                self._tell(notice)
        if reply.timed_out_after_seconds:
            raise CommandTimeoutError(self._command, reply.timed_out_after_seconds, result)
        return result


def prepare_command(
    connection: Connection,
    sandbox_id: str,
    command: CommandLine,
    stdin: str | bytes | None,
    env: Mapping[str, str] | None,
    workdir: str | None,
    timeout: Duration,
    tell: Listener | None = None,
) -> Execution:
    argv = None if isinstance(command, str) else [os.fspath(word) for word in command]
    text = str(command) if argv is None else shlex.join(argv)
    fields = {
        "sandbox_id": sandbox_id,
        "command": text if argv is None else None,
        "argv": argv,
        "stdin_bytes": stdin.encode(errors="surrogateescape") if isinstance(stdin, str) else stdin,
        "env": checked_environment(env),
        "workdir": workdir,
        "timeout": duration(timeout),
    }
    return RemoteExecution(connection, "Exec", text, fields, tell)


class RemoteSession(SessionWrapper):
    def __init__(self, connection: Connection, session: Session, tell: Listener | None = None) -> None:
        self.id, self.sandbox_id, self.shell = session.id, session.sandbox_id, session.shell
        self._connection, self._known, self._tell = connection, session, tell

    @property
    def status(self) -> SessionStatus:
        return self.info.status

    @property
    def info(self) -> Session:
        if self._known.status is SessionStatus.ACTIVE:
            try:
                self._known = session_from(self._connection.call("GetSession", session_id=self.id))
            except SessionNotFoundError:
                self.mark_closed()
        return self._known

    def prepare(self, command: str, timeout: Duration = None) -> Execution:
        if self._known.status is SessionStatus.CLOSED:
            raise SessionClosedError(self.id)
        fields = {"session_id": self.id, "command": command, "timeout": duration(timeout)}
        return RemoteExecution(self._connection, "SessionExec", command, fields, self._tell)

    def close(self) -> None:
        if self._known.status is SessionStatus.ACTIVE:
            with suppress(SessionNotFoundError):
                self._connection.call("DestroySession", session_id=self.id)
            self.mark_closed()

    def mark_closed(self) -> None:
        closed_at = self._known.closed_at or datetime.now(UTC)
        self._known = replace(self._known, status=SessionStatus.CLOSED, closed_at=closed_at)
