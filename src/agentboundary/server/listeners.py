"""The socket and the ports that the server answers on."""

import os
import socket
import ssl
import stat
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import grpc
import uvicorn

from agentboundary._io.addresses import Address
from agentboundary.errors import InputError
from agentboundary.server.callers import Authenticator
from agentboundary.server.config import Config
from agentboundary.server.grpc_transport import make_server
from agentboundary.server.rest_transport import make_app
from agentboundary.server.service import MAX_CALLS, Service

_LAST_REPLIES_SECONDS = 3


class Listener(NamedTuple):
    """An open socket or port. `stop` waits briefly for unfinished replies, then closes it."""

    description: str
    stop: Callable[[], object]


def check_tls(config: Config) -> None:
    if config.tls_cert and config.tls_key:
        for file in (config.tls_cert, config.tls_key):
            file.open("rb").close()
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(
                config.tls_cert, config.tls_key, lambda: ""
            )
        except ssl.SSLError:
            raise InputError(
                f"{config.tls_cert} and {config.tls_key} are not a certificate and its unencrypted key, in PEM"
            ) from None


def on_socket(service: Service, path: Path) -> Listener:
    """Serves gRPC on a Unix socket. It changes the umask briefly, so call it before other threads make files."""
    _require_free(path)
    server = make_server(service, Authenticator(None))
    umask = os.umask(0o177)
    try:
        server.add_insecure_port(f"unix:{path}")
    except RuntimeError:
        raise InputError(f"{path}: cannot make a socket there") from None
    finally:
        os.umask(umask)
    server.start()
    return Listener(f"gRPC on unix://{path}", lambda: server.stop(_LAST_REPLIES_SECONDS).wait())


def on_grpc_port(service: Service, auth: Authenticator, address: Address, config: Config) -> Listener:
    _bound(address).close()  # gRPC would not say why it cannot bind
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
    return Listener(description, lambda: server.stop(_LAST_REPLIES_SECONDS).wait())


def on_http_port(service: Service, auth: Authenticator, address: Address, config: Config) -> Listener:
    listening = _bound(address)
    settings = uvicorn.Config(
        make_app(service, auth),
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        limit_concurrency=4 * MAX_CALLS,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_LAST_REPLIES_SECONDS,
        ssl_certfile=config.tls_cert,
        ssl_keyfile=config.tls_key,
    )
    settings.load()
    server, port = uvicorn.Server(settings), listening.getsockname()[1]
    thread = threading.Thread(target=server.run, args=([listening],), name="http", daemon=True)
    thread.start()

    def stop() -> None:
        server.should_exit = True
        thread.join()

    scheme = "https" if config.tls_cert else "http"
    return Listener(f"REST on {scheme}://{address._replace(port=port)} ({auth.description})", stop)


def _bound(address: Address) -> socket.socket:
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


def _require_free(path: Path) -> None:
    """Refuses a path that is in use, since gRPC would unlink another server's socket."""
    if not path.parent.is_dir():
        raise InputError(f"{path.parent}: no such folder")
    if not os.path.lexists(path):
        return
    if not stat.S_ISSOCK(path.lstat().st_mode):
        raise InputError(f"{path} exists and is not a socket")
    with socket.socket(socket.AF_UNIX) as probe, suppress(ConnectionRefusedError):
        probe.connect(str(path))
        raise InputError(f"{path}: another server is listening there")
