"""The socket and the ports that the server answers on."""

import os
import resource
import socket
import ssl
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from agentboundary._io.addresses import Address
from agentboundary._io.listening import bound
from agentboundary._io.serving import MAX_CONNECTIONS, serve_http
from agentboundary.errors import InputError
from agentboundary.server.config import Config

_DESCRIPTORS = 65536
_MAX_HEADER_BYTES = 2**16


class Listener(NamedTuple):
    """An open socket or port. `stop` waits briefly for unfinished replies, then closes it."""

    description: str
    stop: Callable[[], object]


class _BoundedHeaders(HttpToolsProtocol):
    """Refuses endless headers, which the parser would keep in memory before any token is checked."""

    _header_bytes = 0

    def data_received(self, data: bytes) -> None:
        self._header_bytes += len(data)
        super().data_received(data)
        if self._header_bytes > _MAX_HEADER_BYTES and not self.transport.is_closing():
            self.send_400_response("The headers are too long.")

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._header_bytes = 0
        super().on_message_complete()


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


def on_http_port(app: ASGIApp, address: Address, config: Config, what: str, who: str) -> Listener:
    listening = bound(address)
    scheme, port = "https" if config.tls_cert else "http", listening.getsockname()[1]
    stop = serve_http(app, [listening], _BoundedHeaders, config.tls_cert, config.tls_key)
    return Listener(f"{what} on {scheme}://{address._replace(port=port)} ({who})", stop)


def on_http_socket(app: ASGIApp, path: Path, mode: int, what: str, who: str) -> Listener:
    require_free(path)
    listening = socket.socket(socket.AF_UNIX)
    try:
        path.unlink(missing_ok=True)
        listening.bind(str(path))
        path.chmod(mode)  # nobody can connect before `listen`
        listening.listen(MAX_CONNECTIONS)
    except OSError as error:
        listening.close()
        raise InputError(f"{path}: cannot make a socket there: {error.strerror}") from None
    return Listener(f"{what} on unix:{path} ({who})", serve_http(app, [listening], _BoundedHeaders))


def require_free(path: Path) -> None:
    """Refuses a path that is in use, since listening there would unlink another server's socket."""
    if not path.parent.is_dir():
        raise InputError(f"{path.parent}: no such folder")
    if not os.path.lexists(path):
        return
    if not stat.S_ISSOCK(path.lstat().st_mode):
        raise InputError(f"{path} exists and is not a socket")
    with socket.socket(socket.AF_UNIX) as probe, suppress(ConnectionRefusedError):
        probe.connect(str(path))
        raise InputError(f"{path}: another server is listening there")


def allow_many_descriptors() -> None:
    """Raises the soft limit on open files, usually 1,024, since each connection and each sandbox holds some."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _DESCRIPTORS)), hard))
