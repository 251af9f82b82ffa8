"""Serves each connection in a thread of its own, and ends them all when the sandbox stops."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress

from agentboundary.errors import AgentBoundaryError

TIMEOUT_SECONDS = 30.0
_MAX_CONNECTIONS = 256

Track = Callable[[socket.socket], socket.socket]
"""Has a further socket closed along with the connection, and returns it."""
Handler = Callable[[socket.socket, Track], object]


class Acceptor:
    def __init__(self, on_notice: Callable[[str], None]) -> None:
        self.is_closed, self._on_notice, self._has_been_full = False, on_notice, False
        self._changed = threading.Condition()
        self._listeners: dict[socket.socket, threading.Thread] = {}
        self._sockets: set[socket.socket] = set()
        self._clients = 0

    def serve(self, listener: socket.socket, handler: Handler) -> None:
        """Takes the listener over."""
        self._listeners[listener] = start_thread(self._accept, listener, handler)

    def close(self) -> None:
        with self._changed:
            self.is_closed = True
            shut_down(*self._listeners, *self._sockets)
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._clients, TIMEOUT_SECONDS)
        for listener, thread in self._listeners.items():
            thread.join()
            listener.close()

    def _accept(self, listener: socket.socket, handler: Handler) -> None:
        while not self.is_closed:
            try:
                client = listener.accept()[0]
            except OSError:
                with self._changed:  # closed, or out of descriptors for the moment
                    self._changed.wait_for(lambda: self.is_closed, 0.1)
                continue
            if self._clients >= _MAX_CONNECTIONS and not self._has_been_full:
                self._has_been_full = True
                self._on_notice(
                    f"The sandbox has {_MAX_CONNECTIONS} connections open, which is its limit. Further ones wait "
                    "until some close, so have the program open fewer at a time."
                )
            with self._changed:
                self._changed.wait_for(lambda: self._clients < _MAX_CONNECTIONS or self.is_closed)
                self._clients += 1
                start_thread(self._handle, client, handler)

    def _handle(self, client: socket.socket, handler: Handler) -> None:
        held: list[socket.socket] = []

        def track(connection: socket.socket) -> socket.socket:
            with self._changed:
                held.append(connection)
                self._sockets.add(connection)
                if self.is_closed:
                    raise ConnectionAbortedError
            connection.settimeout(TIMEOUT_SECONDS)
            if connection.family != socket.AF_UNIX:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return connection

        try:
            # If its receipt cannot be written, the connection is dropped.
            with suppress(OSError, AgentBoundaryError):
                handler(track(client), track)
        finally:
            with self._changed:
                for connection in held:
                    self._sockets.discard(connection)
                    connection.close()
                self._clients -= 1
                self._changed.notify_all()


def start_thread(target: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=target, args=arguments, name="sandbox-network", daemon=True)
    thread.start()
    return thread


def shut_down(*connections: socket.socket, how: int = socket.SHUT_RDWR) -> None:
    for connection in connections:
        with suppress(OSError):
            # A TLS socket's own method drops the encryption first, and another thread may be about to send.
            socket.socket.shutdown(connection, how)
