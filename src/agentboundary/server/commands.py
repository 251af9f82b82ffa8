"""Handles the calls that run commands, alone or in a session."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from grpc import StatusCode

from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote import wire
from agentboundary.remote.failures import StatusError
from agentboundary.sandbox import errors
from agentboundary.sandbox.commands.execution import TIMED_OUT, ExecStream
from agentboundary.sandbox.types import (
    CommandRequest,
    CommandTimeoutError,
    ExecResult,
    PreparedCommand,
    SessionStatus,
)
from agentboundary.sandbox.workspace import SessionWrapper
from agentboundary.server.admission import seconds_in
from agentboundary.server.callers import Caller
from agentboundary.server.codebases import require_fields
from agentboundary.server.config import Limits
from agentboundary.server.sandboxes import HostedSandbox, SandboxService
from agentboundary.server.workspaces import WorkspaceService

_Request = pb.ExecRequest | pb.SessionExecRequest
_STREAMS = {"stdout": pb.ExecOutput.OUTPUT_TYPE_STDOUT, "stderr": pb.ExecOutput.OUTPUT_TYPE_STDERR}
_MAX_TEXT_BYTES = 4 * 2**20 - 2**16  # stock gRPC clients refuse a reply over 4 MiB
_CUT = "\n[agentboundary: output left out here; a stream carries all of it]\n"
_REMEMBERED_SESSIONS = 1000


class CommandService:
    def __init__(self, sandboxes: SandboxService, workspaces: WorkspaceService, limits: Limits) -> None:
        self._sandboxes, self._workspaces, self._limits = sandboxes, workspaces, limits
        self._sessions: dict[str, SessionWrapper] = {}
        self._forget_at = _REMEMBERED_SESSIONS
        self._running: dict[PreparedCommand, str] = {}
        self._per_owner = Counter[str]()
        self._changed = threading.Condition()
        self._draining = False

    def exec(self, caller: Caller, request: _Request) -> pb.ExecResult:
        with self._admitted(caller, request) as (hosted, execution):
            try:
                result = execution.result()
            except CommandTimeoutError as error:
                if not (request.exact and error.result):
                    raise
                reply = _reply(hosted, error.result, "", request.exact)
                reply.timed_out_after_seconds = error.timeout_seconds
                return reply
            trouble = "" if execution.cancelled else self._workspaces.auto_commit(hosted)
            return _reply(hosted, result, trouble, request.exact)

    def exec_stream(self, caller: Caller, request: _Request) -> Iterator[pb.ExecOutput]:
        with self._admitted(caller, request) as (hosted, execution), ExecStream(execution) as stream:
            result = pb.ExecResult()
            if request.exact:
                yield pb.ExecOutput()  # tells our client that the command has started
            try:
                for chunk in stream:
                    yield pb.ExecOutput(type=_STREAMS[chunk.stream], data=bytes(chunk))
            except CommandTimeoutError as error:
                if not request.exact:
                    raise
                result.exit_code, result.timed_out_after_seconds = TIMED_OUT, error.timeout_seconds
            else:
                result.exit_code = stream.exit_code or 0
                if not execution.cancelled and (trouble := self._workspaces.auto_commit(hosted)):
                    yield pb.ExecOutput(type=_STREAMS["stderr"], data=trouble.encode())
            if request.exact:
                result.duration.FromTimedelta(stream.duration)
                result.notices.extend(map(wire.text, hosted.workspace.notices))
                yield pb.ExecOutput(result=result)

    session_exec, session_exec_stream = exec, exec_stream

    def create_session(self, caller: Caller, request: pb.CreateSessionRequest) -> pb.Session:
        hosted, limit = self._sandboxes.find(caller, request.sandbox_id), self._limits.sessions_per_sandbox
        with hosted.lock:
            sandbox = self._sandboxes.running(hosted)
            if len(sandbox.sessions()) >= limit:
                raise errors.ResourceLimitExceededError("sessions_per_sandbox", limit)
            session = sandbox.open_session(request.shell or "/bin/sh", dict(request.env))
        with self._changed:
            if len(self._sessions) >= self._forget_at:
                self._sessions = {
                    s.id: s for s in self._sessions.values() if s.status is SessionStatus.ACTIVE
                }
                self._forget_at = len(self._sessions) + _REMEMBERED_SESSIONS
            self._sessions[session.id] = session
        return wire.session_message(session.info)

    def get_session(self, caller: Caller, request: pb.SessionRequest) -> pb.Session:
        return wire.session_message(self._session(caller, request.session_id)[1].info)

    def list_sessions(self, caller: Caller, request: pb.SandboxRequest) -> pb.ListSessionsResponse:
        sessions = self._sandboxes.find(caller, request.sandbox_id).workspace.sessions()
        return pb.ListSessionsResponse(sessions=[wire.session_message(session.info) for session in sessions])

    def destroy_session(self, caller: Caller, request: pb.SessionRequest) -> pb.Empty:
        self._session(caller, request.session_id)[1].close()
        with self._changed:
            self._sessions.pop(request.session_id, None)
        return pb.Empty()

    def drain(self, seconds: float) -> None:
        """Admits no more commands, and kills those that have not ended in time."""
        with self._changed:
            self._draining = True
            self._changed.wait_for(lambda: not self._running, seconds)
            for execution in self._running:
                execution.cancel()

    def _session(self, caller: Caller, session_id: str) -> tuple[HostedSandbox, SessionWrapper]:
        require_fields(session_id=session_id)
        try:
            session = self._sessions[session_id]
            return self._sandboxes.find(caller, session.sandbox_id), session
        except (KeyError, errors.SandboxNotFoundError):
            raise errors.SessionNotFoundError(session_id[:100]) from None

    def _prepare(self, caller: Caller, request: _Request) -> tuple[HostedSandbox, PreparedCommand]:
        if isinstance(request, pb.SessionExecRequest):
            hosted, session = self._session(caller, request.session_id)
            require_fields(command=request.command)
            execution = session.prepare(request.command, seconds_in(request, "timeout"))
            self._sandboxes.running(hosted)
            return hosted, execution
        hosted = self._sandboxes.find(caller, request.sandbox_id)
        if bool(request.command) == bool(request.argv):
            raise errors.InvalidConfigurationError("command is required, or else argv")
        line, stdin = request.command or list(request.argv), request.stdin_bytes or request.stdin or None
        command = CommandRequest(line, stdin, request.env, request.workdir, seconds_in(request, "timeout"))
        return hosted, self._sandboxes.running(hosted).prepare(command)

    @contextmanager
    def _admitted(self, caller: Caller, request: _Request) -> Iterator[tuple[HostedSandbox, PreparedCommand]]:
        """Prepares the command, and counts it against its owner's limit while the block runs."""
        hosted, execution = self._prepare(caller, request)
        with self._changed:
            if self._draining:
                raise StatusError(StatusCode.UNAVAILABLE, "The server is shutting down")
            if self._per_owner[hosted.owner] >= self._limits.commands_per_owner:
                raise errors.ResourceLimitExceededError("commands_per_owner", self._limits.commands_per_owner)
            self._running[execution] = hosted.owner
            self._per_owner[hosted.owner] += 1
        try:
            caller.on_hangup(execution.cancel)
            yield hosted, execution
        finally:
            with self._changed:
                self._per_owner[self._running.pop(execution)] -= 1
                self._changed.notify_all()


def _reply(hosted: HostedSandbox, result: ExecResult, trouble: str, exact: bool) -> pb.ExecResult:
    reply = pb.ExecResult(exit_code=result.exit_code, duration=result.duration, truncated=result.truncated)
    reply.notices.extend(map(wire.text, hosted.workspace.notices))
    if exact:
        reply.stdout_bytes, reply.stderr_bytes = result.stdout_bytes, result.stderr_bytes + trouble.encode()
        return reply
    out, err = result.stdout.encode(), (result.stderr + trouble).encode()
    reply.truncated |= len(out) + len(err) > _MAX_TEXT_BYTES
    half = _MAX_TEXT_BYTES // 2
    reply.stdout = _shortened(out, max(half, _MAX_TEXT_BYTES - len(err)))
    reply.stderr = _shortened(err, max(half, _MAX_TEXT_BYTES - len(out)))
    return reply


def _shortened(text: bytes, room: int) -> str:
    if len(text) <= room:
        return text.decode()
    return text[: room // 2].decode(errors="ignore") + _CUT + text[-room // 2 :].decode(errors="ignore")
