"""Moves bytes both ways between two sockets as they arrive. One thread does it, as a TLS socket requires."""

import select
import socket
import ssl
from collections import deque
from contextlib import suppress

from agentboundary.sandbox.network.acceptor import shut_down

_READ_BYTES = 2**18


class Direction:
    """The bytes that wait for one of the two sockets."""

    def __init__(self) -> None:
        self.waiting = deque[memoryview]()
        self.has_ended = False  # no more will be added

    def add(self, data: bytes | None) -> None:
        if data:
            self.waiting.append(memoryview(data))


class Passage:
    """Passes bytes on unchanged. It gets b"" when a side has no more to send."""

    def __init__(self) -> None:
        self.to_server, self.to_client = Direction(), Direction()
        self.is_over = False  # nothing more is read, and the client gets what still waits

    def wants_client(self) -> bool:
        return True

    def from_client(self, data: bytes) -> None:
        self.to_server.add(data)
        self.to_server.has_ended = not data

    def from_server(self, data: bytes) -> None:
        self.to_client.add(data)
        self.to_client.has_ended = not data


class _Side:
    def __init__(self, connection: socket.socket, outgoing: Direction) -> None:
        connection.setblocking(False)
        self.connection, self.outgoing = connection, outgoing
        self.is_reading = self.is_writing = True
        self.awaited = 0  # the events without which it cannot go on

    def read(self) -> bytes | None:
        try:
            data = self.connection.recv(_READ_BYTES)
        except (BlockingIOError, ssl.SSLWantReadError):
            self.awaited |= select.POLLIN
        except ssl.SSLWantWriteError:
            self.awaited |= select.POLLOUT
        else:
            self.is_reading = bool(data)
            return data
        return None

    def write(self) -> None:
        waiting = self.outgoing.waiting
        try:
            while waiting and self.is_writing:
                waiting[0] = waiting[0][self.connection.send(waiting[0]) :]
                if not waiting[0]:
                    waiting.popleft()
        except (BlockingIOError, ssl.SSLWantWriteError):
            self.awaited |= select.POLLOUT
        except ssl.SSLWantReadError:
            self.awaited |= select.POLLIN
        except OSError:  # what it sent before it stopped listening, such as a refusal, can still be read
            self.is_writing = False
        if not self.is_writing:
            waiting.clear()
        elif self.outgoing.has_ended and not waiting:
            self.is_writing = False
            shut_down(self.connection, how=socket.SHUT_WR)


def relay(client: socket.socket, server: socket.socket, passage: Passage) -> None:
    """Returns when both sides have ended. A side is read only once the other has taken what it sent before."""
    near, far = _Side(client, passage.to_client), _Side(server, passage.to_server)
    while True:
        near.awaited = far.awaited = 0
        far.write()
        near.write()
        if (passage.is_over and not near.outgoing.waiting) or not (near.is_writing or far.is_writing):
            break
        has_read = False
        for side, other, take in ((near, far, passage.from_client), (far, near, passage.from_server)):
            is_wanted = not passage.is_over and (side is far or passage.wants_client())
            has_room = other.is_writing and not other.outgoing.waiting
            if is_wanted and has_room and side.is_reading and (data := side.read()) is not None:
                take(data)
                has_read = True
        if not has_read:
            poll = select.poll()
            for side in (near, far):
                if side.awaited:
                    poll.register(side.connection, side.awaited)
            if not (near.awaited or far.awaited):
                break
            poll.poll()
    if isinstance(client, ssl.SSLSocket):
        with suppress(OSError):
            client.unwrap()  # says that nothing was cut off
