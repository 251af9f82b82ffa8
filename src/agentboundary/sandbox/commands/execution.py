"""Runs one command, with its timeout, its output and its receipt."""

import os
import select
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Protocol, Self

from agentboundary.sandbox.commands.jobs import Job, Sink, start_timer
from agentboundary.sandbox.errors import SandboxError
from agentboundary.sandbox.runtimes.base import KILLED
from agentboundary.sandbox.types import Chunk, CommandTimeoutError, ExecResult, PreparedCommand

TIMED_OUT = 124
_CHECK_IN_SECONDS = 2.0
_STREAM_BUFFER_BYTES = 2**20


class Supervisor(Protocol):
    """What a command needs from its sandbox."""

    output_bytes: int

    def admit(self, execution: "Execution") -> Callable[[str | None, int | None], None]:
        """Records the intent. Returns a callback for the error code and the exit code."""

    def check_in(self) -> None:
        """Records the denials so far."""


@dataclass(frozen=True)
class Request:
    text: str
    arguments: dict[str, Any]  # for the receipt
    timeout: float | None
    start: Callable[[Sink], Job]
    turn: "threading.Lock | None" = None  # held throughout, so that a shell runs one command at a time


class Execution:
    """A command that runs once, by `result` or `run`. Any thread may cancel it."""

    def __init__(self, supervisor: Supervisor, request: Request) -> None:
        self.request = request
        self.duration = timedelta(0)
        self.deadline = float("inf")
        self.cancelled = False
        self._supervisor = supervisor
        self._wakeup: int | None = None
        self._lock = threading.Lock()
        self._timed_out = False

    def cancel(self) -> None:
        with self._lock:
            self.cancelled = True
            if self._wakeup is not None:
                os.eventfd_write(self._wakeup, 1)

    def time_out(self) -> None:
        """Ends the command before its start, since its time ran out while the sandbox got ready."""
        self._timed_out, self.deadline = True, time.monotonic()

    def result(self) -> ExecResult:
        kept = {stream: _HeadAndTail(self._supervisor.output_bytes) for stream in ("stdout", "stderr")}

        def outcome(exit_code: int) -> ExecResult:
            out, err = kept["stdout"].value(), kept["stderr"].value()
            texts = out.decode(errors="replace"), err.decode(errors="replace")
            truncated = any(stream.truncated for stream in kept.values())
            return ExecResult(*texts, exit_code, self.duration, self.request.text, out, err, truncated)

        try:
            return outcome(self.run(lambda chunk: kept[chunk.stream].add(chunk)))
        except CommandTimeoutError as error:
            raise CommandTimeoutError(error.command, error.timeout_seconds, outcome(TIMED_OUT)) from None
        except _NotStartedError as error:
            raise SandboxError(f"{error}: {outcome(0).stderr.strip()}") from None

    def run(self, sink: Sink, on_start: Callable[[], None] = lambda: None) -> int:
        with self.request.turn or threading.Lock():
            finish = self._supervisor.admit(self)
            exit_code = None
            try:
                exit_code = self._run_job(sink, on_start)
                return exit_code
            except BaseException as error:
                self.cancelled |= not isinstance(error, Exception)
                raise
            finally:
                finish(self._error_code(exit_code), exit_code)

    def _error_code(self, exit_code: int | None) -> str | None:
        if self._timed_out:
            return "timeout"
        if self.cancelled and exit_code in (None, KILLED):
            return "cancelled"
        return {0: None, None: "error"}.get(exit_code, f"exit-{exit_code}")

    def _run_job(self, sink: Sink, on_start: Callable[[], None]) -> int:
        if self.cancelled:
            return KILLED
        if self._timed_out:
            raise CommandTimeoutError(self.request.text, self.request.timeout or 0)
        started = time.monotonic()
        if self.request.timeout is not None:
            self.deadline = started + self.request.timeout
        job = self.request.start(sink)
        try:
            on_start()
            self._watch(job)
        finally:
            try:
                if aborted := job.is_running():
                    job.abort()
            finally:
                exit_code = job.finish()
                self.duration = timedelta(seconds=time.monotonic() - started)
        if self._timed_out:
            raise CommandTimeoutError(self.request.text, self.request.timeout or 0)
        if aborted:
            return KILLED
        if exit_code is None:
            raise _NotStartedError("The command could not be confined, so it was not run")
        return exit_code

    def _watch(self, job: Job) -> None:
        """Relays input and output until the job ends, is cancelled or reaches its deadline."""
        with self._lock:
            wakeup = self._wakeup = os.eventfd(0)
        check_in, timer = time.monotonic() + _CHECK_IN_SECONDS, None
        try:
            if job.output_may_block and (left := self.deadline - time.monotonic()) < threading.TIMEOUT_MAX:
                timer = start_timer(left, lambda: self._expire(job))
            while not (job.ended or self.cancelled):
                if (now := time.monotonic()) >= self.deadline:
                    if job.is_running():
                        self._timed_out = True
                    break
                if now >= check_in:
                    self._supervisor.check_in()
                    check_in = now + _CHECK_IN_SECONDS
                poll = select.poll()
                poll.register(wakeup, select.POLLIN)
                for descriptor, (events, _) in job.watched.items():
                    poll.register(descriptor, events)
                wait = max(0, min(self.deadline, check_in) - time.monotonic())
                for descriptor, _ in poll.poll(wait * 1000):
                    if descriptor in job.watched:
                        job.watched[descriptor][1](descriptor)
        finally:
            with self._lock:
                self._wakeup = None
                os.close(wakeup)
            if timer:
                timer.cancel()
                timer.join()

    def _expire(self, job: Job) -> None:
        """Kills the job at its deadline, from a timer, in case the watching thread is blocked."""
        if job.is_running():
            if not self.cancelled:
                self._timed_out = True  # before the kill, which the watching thread may see at once
            job.abort()


class ExecStream:
    """A command's output as it comes. A slow reader slows the command; closing the stream kills it."""

    def __init__(self, execution: PreparedCommand) -> None:
        self.exit_code: int | None = None
        self._execution, self._process = execution, os.getpid()
        self._chunks: deque[Chunk] = deque()
        self._buffered = 0
        self._changed = threading.Condition()
        self._started = self._ended = False
        self._error: Exception | None = None
        threading.Thread(target=self._produce, name="sandbox-stream", daemon=True).start()
        with self._changed:
            self._changed.wait_for(lambda: self._started or self._ended)
        if self._error and not self._started:
            raise self._error

    @property
    def duration(self) -> timedelta:
        return self._execution.duration

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Chunk:
        with self._changed:
            self._changed.wait_for(lambda: self._chunks or self._ended)
            if self._chunks:
                self._buffered -= len(self._chunks[0])
                self._changed.notify_all()
                return self._chunks.popleft()
            error, self._error = self._error, None
            raise error or StopIteration

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._process != os.getpid():  # a forked child leaves the command to its parent
            return
        self._execution.cancel()
        with self._changed:
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._ended)
            self._chunks.clear()

    def _produce(self) -> None:
        try:
            self.exit_code = self._execution.run(self._add, self._on_start)
        except Exception as error:
            self._error = error
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify_all()

    def _on_start(self) -> None:
        with self._changed:
            self._started = True
            self._changed.notify_all()

    def _add(self, chunk: Chunk) -> None:
        with self._changed:
            self._chunks.append(chunk)
            self._buffered += len(chunk)
            self._changed.notify_all()
            # A stalled reader must not delay the timeout or a cancel.
            while self._buffered > _STREAM_BUFFER_BYTES:
                if self._execution.cancelled or time.monotonic() >= self._execution.deadline:
                    break
                self._changed.wait(0.1)


class _NotStartedError(SandboxError):
    pass


class _HeadAndTail:
    """Keeps the start and the end of a stream, up to a limit."""

    def __init__(self, limit: int) -> None:
        self.truncated = False
        self._head, self._tail = bytearray(), bytearray()
        self._limit = limit

    def add(self, data: bytes) -> None:
        room = self._limit // 2 - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        if (excess := len(self._head) + len(self._tail) - self._limit) > 0:
            del self._tail[:excess]
            self.truncated = True

    def value(self) -> bytes:
        return b"".join((self._head, self._tail))
