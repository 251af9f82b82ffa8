"""Opens the socket on which a server listens."""

import os
import socket

from agentboundary._io.addresses import Address
from agentboundary.errors import InputError


def bound(address: Address) -> socket.socket:
    try:
        listening = socket.create_server(
            address, family=socket.AF_INET6 if ":" in address.host else socket.AF_INET
        )
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise InputError(f"Cannot listen on {address}: {cause}") from None
    # Connections inherit this. Without it, a reply's second packet waits 40 ms for the first one's ACK.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening
