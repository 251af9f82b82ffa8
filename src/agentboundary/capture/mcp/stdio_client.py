"""The client on standard input and output: its lines, its waits for approval, and its leaving."""

import os
import select
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import suppress
from typing import IO

from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary.capture.mcp.gate import MessageGate
from agentboundary.capture.mcp.held import REMINDER_SECONDS, HeldRequest, tell_of
from agentboundary.capture.mcp.running import Stop

BUFFER_BYTES = 2**18
_WATCH_SECONDS = 0.1


class LineWriter:
    """Writes whole lines from several threads. It ignores errors, since a dead peer shows on its other pipe."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._lock = threading.Lock()

    def send(self, data: bytes) -> None:
        if not data:
            return
        with self._lock, suppress(OSError):
            left = memoryview(data)
            while left and not self._file.closed:
                if (written := self._file.write(left)) is None:  # our parent made the pipe non-blocking
                    os.set_blocking(self._file.fileno(), True)
                left = left[written or 0 :]

    def close(self) -> None:
        with self._lock:
            self._file.close()


class StdioClient:
    def __init__(self, gate: MessageGate, stop: Stop) -> None:
        self._gate, self._stop, self._parent = gate, stop, os.getppid()
        self.send = LineWriter(open(1, "wb", 0, closefd=False)).send  # noqa: SIM115
        self.delivery = threading.Lock()
        """Held from showing the gate a response until the client has it, so that the proxy does not stop between."""

    def start(self, to_server: Callable[[bytes], None], on_end: Callable[[], None] = lambda: None) -> None:
        """Passes on what the gate admits. Asks to stop once the client has gone, or has had its last answer."""

        def carry_requests() -> None:
            for line in _lines():
                if line.isspace():
                    to_server(line)
                    continue
                admission = self._gate.from_client(line)
                if admission.for_server:
                    to_server(admission.for_server)
                self.send(admission.for_client)
                for held in admission.held:
                    self._stop.start_thread(self._wait, held, to_server)
            self._gate.client_left()
            on_end()
            while self._gate.awaits_response():
                time.sleep(_WATCH_SECONDS)
            with self.delivery:
                self._stop.ask()

        self._stop.start_thread(carry_requests)
        self._stop.start_thread(self._watch)

    def _wait(self, held: HeldRequest, to_server: Callable[[bytes], None]) -> None:
        tell_of(held)
        while not held.release.done():
            self.send(held.reminder())
            wait([held.release], REMINDER_SECONDS)
        release = held.release.result()
        if release.for_server:
            to_server(release.for_server)
        self.send(release.for_client)

    def _watch(self) -> None:
        """Notices a client that has died, even if another process still holds our input open."""
        if not hasattr(select, "poll"):
            return
        output = select.poll()
        output.register(1, 0)  # reports only that nobody reads it
        while os.getppid() == self._parent:
            events = output.poll(_WATCH_SECONDS * 5000)
            if events and events[0][1] != select.POLLNVAL:
                break
            if events:  # macOS cannot poll a terminal
                output.unregister(1)
        self._stop.ask()


def _lines() -> Iterator[bytes]:
    """Yields the lines of standard input. An overlong line is cut just past the limit, to be refused later."""
    with suppress(OSError, AttributeError):
        os.set_blocking(0, True)
    # Not sys.stdin: the interpreter cannot exit while a thread waits on that.
    with suppress(ConnectionError), open(0, "rb", BUFFER_BYTES, closefd=False) as file:
        while line := file.readline(MAX_RECORD_BYTES + 1):
            rest = line
            while rest and not rest.endswith(b"\n"):
                rest = file.readline(BUFFER_BYTES)
            yield line if line.endswith(b"\n") else line + b"\n"
