"""The socket and the port on which the server speaks gRPC."""

import os
from pathlib import Path

import grpc

from agentboundary._io.addresses import Address
from agentboundary._io.listening import bound
from agentboundary._io.serving import LAST_REPLIES_SECONDS
from agentboundary.errors import InputError
from agentboundary.server.callers import Authenticator
from agentboundary.server.config import Config
from agentboundary.server.grpc_transport import make_server
from agentboundary.server.listeners import Listener, require_free
from agentboundary.server.service import Service


def on_socket(service: Service, path: Path) -> Listener:
    """Serves gRPC on a Unix socket. It changes the umask briefly, so call it before other threads make files."""
    require_free(path)
    server = make_server(service, Authenticator(None))
    umask = os.umask(0o177)
    try:
        server.add_insecure_port(f"unix:{path}")
    except RuntimeError:
        raise InputError(f"{path}: cannot make a socket there") from None
    finally:
        os.umask(umask)
    server.start()
    return Listener(f"gRPC on unix://{path}", lambda: server.stop(LAST_REPLIES_SECONDS).wait())


def on_grpc_port(service: Service, auth: Authenticator, address: Address, config: Config) -> Listener:
    bound(address).close()  # gRPC would not say why it cannot bind
    server = make_server(service, auth)
    try:
        if config.tls_cert and config.tls_key:
            pair = config.tls_key.read_bytes(), config.tls_cert.read_bytes()
            port = server.add_secure_port(str(address), grpc.ssl_server_credentials([pair]))
        else:
            port = server.add_insecure_port(str(address))
    except RuntimeError:
        raise InputError(f"Cannot listen on {address}") from None
    server.start()
    description = (
        f"gRPC on {address._replace(port=port)}{' with TLS' * bool(config.tls_cert)} ({auth.description})"
    )
    return Listener(description, lambda: server.stop(LAST_REPLIES_SECONDS).wait())
