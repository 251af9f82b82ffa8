"""The other end of the forwarder, for a process that accepts its connections."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from typing import Any

from agentboundary.capture.hooks.answers import HookAnswer
from agentboundary.capture.hooks.forwarder import WAITING
from agentboundary.capture.hooks.payload import MAX_EVENT_BYTES
from agentboundary.capture.hooks.source import EventSource
from agentboundary.text import printable

Answerer = Callable[[bytes, EventSource], HookAnswer]


def serve_connection(connection: socket.socket, answer: Answerer, source: EventSource) -> None:
    """Reads one event, and sends what `answer` gives for it and the source.

    A wait for approval ends when the forwarder goes away. Unless the source has `on_wait`, the forwarder
    tells the person of it.
    """
    cancelled = threading.Event()

    def watch() -> None:
        with suppress(OSError):
            connection.settimeout(None)
            connection.recv(1)
        cancelled.set()

    def on_wait(notice: str) -> None:
        threading.Thread(target=watch, daemon=True).start()
        if source.on_wait:
            source.on_wait(notice)
        with suppress(OSError):
            connection.sendall(
                WAITING + (b"" if source.on_wait else printable(notice).encode()) + b"\r\n\r\n"
            )

    with suppress(OSError):
        try:
            watched = source._replace(on_wait=on_wait, cancelled=cancelled)
            _EventHandler(connection, lambda payload: answer(payload, watched))
        finally:
            connection.shutdown(socket.SHUT_RDWR)


class _EventHandler(BaseHTTPRequestHandler):
    timeout = 20
    wbufsize = -1

    def __init__(self, connection: socket.socket, answer: Callable[[bytes], HookAnswer]) -> None:
        self._answer = answer
        super().__init__(connection, ("", 0), None)  # type: ignore[arg-type]

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if length.isdecimal() and len(length) < 10 and int(length) <= MAX_EVENT_BYTES:
            status, text = self._answer(self.rfile.read(int(length)))
        else:
            status, text = 2, f"a hook event may have at most {MAX_EVENT_BYTES // 2**20} MiB"
        body = text.encode(errors="replace")
        self.send_response_only(422 if status else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass
