"""Gets sockets that belong to a sandbox's network, from a helper process that lives in it.

The helper is in none of the commands' other namespaces, so they cannot see or signal it.
"""

import os
import socket
import struct
import threading
from contextlib import suppress

from agentboundary.sandbox.errors import SandboxError

# It talks over its standard input, or over the Unix socket that its argument names. `socket` is slow to import.
HELPER = """
import _socket as s, _struct as struct, sys
peer = s.socket(s.AF_UNIX) if sys.argv[1:] else s.socket(fileno=0)
if sys.argv[1:]:
    peer.connect(sys.argv[1])
while request := peer.recv(12):
    try:
        made = s.socket(*struct.unpack("3i", request))
    except OSError as error:
        peer.send(bytes([error.errno]))
    else:
        peer.sendmsg([bytes(1)], [(s.SOL_SOCKET, s.SCM_RIGHTS, struct.pack("i", made.fileno()))])
        made.close()
"""


class InnerSockets:
    def __init__(self, helper: socket.socket) -> None:
        self._helper, self._lock = helper, threading.Lock()

    def create(self, family: int, kind: int, protocol: int = 0) -> socket.socket:
        reply = b""
        with self._lock, suppress(ConnectionError):
            self._helper.sendall(struct.pack("3i", family, kind, protocol))
            reply, descriptors = socket.recv_fds(self._helper, 1, 1)[:2]
        if not reply:
            raise SandboxError("Cannot open the sandbox's network: its helper process has ended")
        if not descriptors:
            raise OSError(reply[0], os.strerror(reply[0]))
        os.set_inheritable(descriptors[0], False)
        return socket.socket(family, kind, protocol, descriptors[0])

    def listen(self, address: str, port: int | None, kind: int = socket.SOCK_STREAM) -> socket.socket:
        listener = self.create(socket.AF_INET6 if ":" in address else socket.AF_INET, kind)
        try:
            listener.bind((address, port))
            if kind == socket.SOCK_STREAM:
                listener.listen(512)
        except OSError:
            listener.close()
            raise
        return listener

    def close(self) -> None:
        """Ends the helper, even if a forked child holds a copy of this socket."""
        with self._helper, suppress(OSError):
            self._helper.shutdown(socket.SHUT_RDWR)
