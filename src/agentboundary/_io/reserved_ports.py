"""Marks a port as one that no sandbox may connect to, whatever its allow-list says.

The mark is an abstract Unix socket, so every account sees it, and it ends with the process that made it.
"""

import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager

UI_PORT = 8747
"""The usual port of `agentboundary ui`. Passkeys belong to an origin, so it must stay the same."""


@contextmanager
def reserved(port: int) -> Iterator[None]:
    if sys.platform != "linux":  # nor are there sandboxes
        yield
        return
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as mark:
        mark.bind(_name(port))
        yield


def is_reserved(port: int | None) -> bool:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as probe:
        return probe.connect_ex(_name(port)) == 0


def _name(port: int | None) -> str:
    return f"\0agentboundary/reserved-port/{port}"
