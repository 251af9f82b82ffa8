"""Lets commands reach functions of the caller's, through Unix sockets in the read-only control folder."""

import os
import socket
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from agentboundary.sandbox.network.acceptor import Acceptor, Track
from agentboundary.sandbox.network.options import Service
from agentboundary.sandbox.runtimes.descriptors import owned


def offer_services(
    services: Mapping[str, Service], control: Path, resources: ExitStack, on_notice: Callable[[str], None]
) -> None:
    # Not the proxy's, so that a command that uses up its connections still reaches these.
    acceptor = resources.enter_context(closing(Acceptor(on_notice)))
    folder = owned(resources, os.open(control, os.O_PATH))
    for name, service in services.items():
        # Its real path may be too long for an address.
        listener = socket.create_server(
            f"/proc/self/fd/{folder}/{name}.sock", family=socket.AF_UNIX, backlog=512
        )
        acceptor.serve(listener, partial(_serve, service))


def _serve(service: Service, client: socket.socket, _track: Track) -> None:
    client.settimeout(None)
    service(client)
