"""Runs the server, and carries lines between it and the client on standard input and output."""

import os
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import IO

from agentboundary._io.addresses import TOKEN_VARIABLE
from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary.anchoring import anchoring
from agentboundary.capture.mcp.gate import MessageGate
from agentboundary.capture.options import Options
from agentboundary.capture.tracker import CallTracker
from agentboundary.errors import AgentBoundaryError, InputError

_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_GRACE_SECONDS = 1.0
_BUFFER_BYTES = 2**18


def run_proxy(options: Options, name: str | None, server_command: Sequence[str]) -> int:
    """Runs the proxy. Returns the server's exit status, or 128 plus the signal that ended either process."""
    tracker = CallTracker(options, "prod")
    stop_reasons: SimpleQueue[int | Exception | None] = SimpleQueue()
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda number, _: stop_reasons.put(number))
    schedule = anchoring(
        lambda: [options.ledger], options.witnesses, options.timestamps, options.anchor_every
    )
    environment = {
        key: text for key, text in os.environ.items() if key != TOKEN_VARIABLE or not options.recorder
    }
    with tracker.boundary, schedule:  # bad policies or a bad ledger fail before the server starts
        try:
            server = subprocess.Popen(
                server_command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, env=environment
            )
        except OSError as error:
            raise InputError(f"cannot start the server {server_command[0]}: {error.strerror}") from None
        assert server.stdin and server.stdout
        to_server, to_client = _LineWriter(server.stdin), _LineWriter(open(1, "wb", 0, closefd=False))  # noqa: SIM115
        gate = MessageGate(tracker, name, os.path.basename(server_command[0]), to_server.send, to_client.send)
        from_server = server.stdout.fileno()

        def carry_requests() -> None:
            for line in _client_lines():
                gate.from_client(line)
            gate.client_left()
            to_server.close()

        def carry_responses() -> None:
            with open(from_server, "rb", _BUFFER_BYTES, closefd=False) as lines:
                for line in lines:
                    gate.from_server(line)
            stop_reasons.put(None)

        _start(carry_requests, stop_reasons.put)
        responses = _start(carry_responses, stop_reasons.put)
        reason = stop_reasons.get()
        gate.client_left()
        _stop(server, patiently=reason is None)
        responses.join(_GRACE_SECONDS / 2)
        gate.close()
    if isinstance(reason, Exception):
        raise AgentBoundaryError(f"the proxy stopped, and its server with it: {reason!r}") from reason
    status = -reason if reason else server.returncode
    return status if status >= 0 else 128 - status


class _LineWriter:
    """Writes whole lines from several threads. It ignores errors, since a dead peer shows on its other pipe."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._lock = threading.Lock()

    def send(self, data: bytes) -> None:
        with self._lock, suppress(OSError):
            left = memoryview(data)
            while left and not self._file.closed:
                if (written := self._file.write(left)) is None:  # our parent made the pipe non-blocking
                    os.set_blocking(self._file.fileno(), True)
                left = left[written or 0 :]

    def close(self) -> None:
        with self._lock:
            self._file.close()


def _client_lines() -> Iterator[bytes]:
    """Yields the lines of standard input. An overlong line is cut just past the limit, to be refused later."""
    with suppress(OSError, AttributeError):
        os.set_blocking(0, True)
    # Not sys.stdin: the interpreter cannot exit while a thread waits on that.
    with open(0, "rb", _BUFFER_BYTES, closefd=False) as file:
        while line := file.readline(MAX_RECORD_BYTES + 1):
            rest = line
            while rest and not rest.endswith(b"\n"):
                rest = file.readline(_BUFFER_BYTES)
            yield line if line.endswith(b"\n") else line + b"\n"


def _start(work: Callable[[], None], on_error: Callable[[Exception], None]) -> threading.Thread:
    def run() -> None:
        try:
            work()
        except Exception as error:
            on_error(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread


def _stop(server: "subprocess.Popen[bytes]", patiently: bool) -> None:
    if patiently:
        with suppress(subprocess.TimeoutExpired):
            server.wait(_GRACE_SECONDS)
    server.terminate()
    with suppress(subprocess.TimeoutExpired):
        server.wait(_GRACE_SECONDS)
    server.kill()
    server.wait()
