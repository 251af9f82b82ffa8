"""Commands and sessions that run on a server, behind the same interfaces as local ones."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any, Self

import grpc

from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote import wire
from agentboundary.remote.connection import Connection, request_message
from agentboundary.sandbox.errors import SessionClosedError, SessionNotFoundError
from agentboundary.sandbox.runtimes.base import KILLED
from agentboundary.sandbox.settings import Duration, checked_environment, seconds
from agentboundary.sandbox.types import (
    Chunk,
    CommandRequest,
    CommandTimeoutError,
    ExecResult,
    Session,
    SessionStatus,
)
from agentboundary.sandbox.workspace import SessionWrapper

_OnNotice = Callable[[str], None] | None
_LONGEST_SECONDS = 10 * 365 * 86400


def duration(given: Duration) -> timedelta | None:
    value = seconds(given)
    return None if value is None else timedelta(seconds=min(max(value, 1e-6), _LONGEST_SECONDS))


class RemoteCommand:
    """A `PreparedCommand` on a server. Cancelling ends the call, which makes the server kill the command."""

    def __init__(
        self, connection: Connection, method: str, command: str, fields: dict[str, Any], on_notice: _OnNotice
    ) -> None:
        self.duration, self.deadline, self.cancelled = timedelta(0), float("inf"), False
        self._connection, self._method, self._command = connection, method, command
        self._on_notice = on_notice
        self._message = request_message(method, exact=True, **fields)
        self._lock = threading.Lock()
        self._call: Any = None

    @classmethod
    def in_sandbox(
        cls, connection: Connection, sandbox_id: str, request: CommandRequest, on_notice: _OnNotice = None
    ) -> Self:
        fields = {
            "sandbox_id": sandbox_id,
            **({"command": request.text} if isinstance(request.command, str) else {"argv": request.argv}),
            "stdin_bytes": request.stdin_bytes,
            "env": checked_environment(request.env),
            "workdir": request.workdir,
            "timeout": duration(request.timeout),
        }
        return cls(connection, "Exec", request.text, fields, on_notice)

    def cancel(self) -> None:
        with self._lock:
            self.cancelled = True
            if self._call is not None:
                self._call.cancel()

    def result(self) -> ExecResult:
        with self._calling(self._method) as call:
            return self._outcome(call.result())
        return ExecResult("", "", KILLED, command=self._command)

    def run(self, sink: Callable[[Chunk], None], on_start: Callable[[], None] = lambda: None) -> int:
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
        with self._connection.translating_errors():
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
            if self._on_notice:
                self._on_notice(notice)
        if reply.timed_out_after_seconds:
            raise CommandTimeoutError(self._command, reply.timed_out_after_seconds, result)
        return result


class RemoteSession(SessionWrapper):
    def __init__(self, connection: Connection, session: Session, on_notice: _OnNotice = None) -> None:
        super().__init__(session)
        self._connection, self._on_notice = connection, on_notice

    def prepare(self, command: str, timeout: Duration = None) -> RemoteCommand:
        if self._info.status is SessionStatus.CLOSED:
            raise SessionClosedError(self.id)
        fields = {"session_id": self.id, "command": command, "timeout": duration(timeout)}
        return RemoteCommand(self._connection, "SessionExec", command, fields, self._on_notice)

    def _close(self) -> None:
        if self._info.status is SessionStatus.ACTIVE:
            with suppress(SessionNotFoundError):
                self._connection.call("DestroySession", session_id=self.id)
            self._mark_closed()

    def _refresh(self) -> None:
        try:
            self._info = wire.record_from(Session, self._connection.call("GetSession", session_id=self.id))
        except SessionNotFoundError:
            self._mark_closed()
