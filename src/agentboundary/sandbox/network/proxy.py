"""An HTTP proxy that listens inside a sandbox and connects from the host, to allowed hosts only.

A name is checked before it is resolved, so DNS cannot carry data out. Its addresses are then checked, and
only those are tried, which defeats DNS rebinding.
"""

import errno
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

from agentboundary.errors import AgentBoundaryError, MissingExtraError
from agentboundary.policy.actions import ALLOW, Policy
from agentboundary.runtime.attempt import Attempt
from agentboundary.runtime.model import ActionBlocked
from agentboundary.sandbox.network.hosts import AllowList, Authority, connection_arguments, parse_authority

try:
    import h11
except ImportError:
    raise MissingExtraError("Allowing hosts", "sandbox") from None

PORT = 31280
_MAX_CONNECTIONS = 256
_MAX_HEAD_BYTES = 65536
_RELAY_BYTES = 2**18
_TIMEOUT_SECONDS = 30.0
_MAX_NOTICES = 20
_EXPLAINED = (HTTPStatus.FORBIDDEN, HTTPStatus.BAD_GATEWAY)  # their reasons hold only a checked host name
_NOT_FORWARDED = (b"host", b"connection", b"keep-alive", b"proxy-connection", b"proxy-authorization")

_BeginConnection = Callable[[str, dict[str, Any], Policy], Attempt]


class _HttpError(Exception):
    def __init__(self, status: HTTPStatus, reason: str) -> None:
        body = f"agentboundary: {reason}\n".encode()
        # Of a refused tunnel, most programs show the status line at most.
        phrase = f"{status.phrase} (agentboundary: {reason})" if status in _EXPLAINED else status.phrase
        head = f"HTTP/1.1 {status.value} {phrase}\r\nContent-Type: text/plain\r\nConnection: close\r\n"
        self.response = f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


class Proxy:
    def __init__(
        self,
        listener: socket.socket,
        allowed: AllowList,
        begin: _BeginConnection,
        on_notice: Callable[[str], None],
    ) -> None:
        self._listener, self._allowed, self._begin = listener, allowed, begin
        self._on_notice = on_notice
        self._noticed: set[str] = set()
        self._changed = threading.Condition()
        self._sockets: set[socket.socket] = set()
        self._clients = 0
        self._closed = False
        self._acceptor = threading.Thread(target=self._accept, name="sandbox-proxy", daemon=True)
        self._acceptor.start()

    def environment(self) -> dict[str, str]:
        """Returns the proxy variables that pip, npm, git, curl and Node read."""
        listed = {pattern.host for pattern in self._allowed.patterns}
        # The sandbox's own servers are reached directly, unless the name stands for the host's.
        direct = ",".join(host for host in ("localhost", "127.0.0.1", "::1") if host not in listed)
        url = f"http://127.0.0.1:{PORT}"
        names = {"http_proxy": url, "https_proxy": url, "no_proxy": direct}
        return {**names, **{name.upper(): value for name, value in names.items()}, "NODE_USE_ENV_PROXY": "1"}

    def close(self) -> None:
        with self._changed:
            self._closed = True
            _shut_down(self._listener, *self._sockets)
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._clients, _TIMEOUT_SECONDS)
        self._acceptor.join()
        self._listener.close()

    def _accept(self) -> None:
        while not self._closed:
            try:
                client = self._listener.accept()[0]
            except OSError:
                with self._changed:  # closed, or out of descriptors for the moment
                    self._changed.wait_for(lambda: self._closed, 0.1)
                continue
            with self._changed:
                self._clients += 1
                threading.Thread(
                    target=self._serve, args=(client,), name="sandbox-proxy", daemon=True
                ).start()
                self._changed.wait_for(lambda: self._clients < _MAX_CONNECTIONS or self._closed)

    def _serve(self, client: socket.socket) -> None:
        held: list[socket.socket] = []
        try:
            # If its receipt cannot be written, the connection is dropped.
            with suppress(OSError, AgentBoundaryError):
                self._track(client, held)
                try:
                    request, early_data = _read_request(client)
                    target, head = _route(request)
                    server = self._connect(target, held)
                except _HttpError as error:
                    client.sendall(error.response)
                else:
                    if not head:
                        client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
                    server.sendall(head + early_data)
                    _relay(client, server)
        finally:
            with self._changed:
                for connection in held:
                    self._sockets.discard(connection)
                    connection.close()
                self._clients -= 1
                self._changed.notify_all()

    def _track(self, connection: socket.socket, held: list[socket.socket]) -> socket.socket:
        with self._changed:
            held.append(connection)
            self._sockets.add(connection)
            if self._closed:
                raise ConnectionAbortedError
        connection.settimeout(_TIMEOUT_SECONDS)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    def _connect(self, target: Authority, held: list[socket.socket]) -> socket.socket:
        addresses: Sequence[str] = []
        if self._allowed.judge(target).decision == ALLOW:
            with suppress(OSError):
                answers = socket.getaddrinfo(target.host, target.port, type=socket.SOCK_STREAM)
                addresses = self._allowed.narrow(target, list(dict.fromkeys(str(a[4][0]) for a in answers)))
        arguments = connection_arguments(target, addresses)
        policy = self._allowed.judge(target, addresses).policy
        try:
            attempt = self._begin(str(target), arguments, policy)
        except ActionBlocked:
            reason, advice = self._allowed.explain_refusal(target, addresses)
            self._notice(f"A connection was refused: {reason}. {advice}")
            raise _HttpError(HTTPStatus.FORBIDDEN, reason) from None
        cause = "its name does not resolve"
        with attempt:
            for address in addresses:
                try:
                    server = self._track(
                        socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET), held
                    )
                    server.connect((address, target.port))
                    attempt.finish(result_ref=str(Authority(address, target.port)))
                    return server
                except OSError as error:
                    cause = errno.errorcode.get(error.errno or errno.ETIMEDOUT, "no connection")
            attempt.finish("failure", error_code="unreachable" if addresses else "unresolved")
        reason = f"{target} cannot be reached: {cause}"
        if not self._closed:
            self._notice(f"The allowed host {reason}.")
        raise _HttpError(HTTPStatus.BAD_GATEWAY, reason)

    def _notice(self, text: str) -> None:
        """Tells the user once, since programs retry."""
        with self._changed:
            if text in self._noticed or len(self._noticed) >= _MAX_NOTICES:
                return
            self._noticed.add(text)
        self._on_notice(text)


def _read_request(client: socket.socket) -> tuple[h11.Request, bytes]:
    """Reads a request's head. Returns it with the bytes that arrived after it."""
    parser = h11.Connection(h11.SERVER, _MAX_HEAD_BYTES)
    try:
        while not isinstance(request := parser.next_event(), h11.Request):
            if not (data := client.recv(_MAX_HEAD_BYTES)):
                raise ConnectionResetError
            parser.receive_data(data)
    except h11.RemoteProtocolError as error:
        raise _HttpError(HTTPStatus(error.error_status_hint), f"bad request: {str(error)[:200]}") from None
    return request, parser.trailing_data[0]


def _route(request: h11.Request) -> tuple[Authority, bytes]:
    """Returns the request's destination and the head to send there, which is empty for a tunnel."""
    try:
        if request.method == b"CONNECT":
            host, port = parse_authority(request.target.decode())
            return Authority(host, port or 443), b""
        url = urlsplit(request.target.decode())
        named = parse_authority(url.netloc.rpartition("@")[2] if url.scheme == "http" else "")
    except ValueError:
        raise _HttpError(HTTPStatus.BAD_REQUEST, "expected CONNECT HOST:PORT or an http:// URL") from None
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    # The reply is relayed unparsed, so the client's HTTP version must stay; h11 would write only 1.1.
    lines = [b"%s %s HTTP/%s" % (request.method, path.encode(), request.http_version)]
    # No keep-alive, since the client's next request may be for another host.
    lines += [f"Host: {named}".encode(), b"Connection: close"]
    lines += [
        b": ".join(pair) for pair in request.headers.raw_items() if pair[0].lower() not in _NOT_FORWARDED
    ]
    return Authority(named.host, named.port or 80), b"\r\n".join((*lines, b"", b""))


def _relay(client: socket.socket, server: socket.socket) -> None:
    for connection in (client, server):
        connection.settimeout(None)
    upload = threading.Thread(target=_copy, args=(client, server), name="sandbox-proxy", daemon=True)
    upload.start()
    _copy(server, client)
    upload.join()


def _copy(source: socket.socket, destination: socket.socket) -> None:
    try:
        while data := source.recv(_RELAY_BYTES):
            destination.sendall(data)
        destination.shutdown(socket.SHUT_WR)
    except OSError:
        _shut_down(source, destination)


def _shut_down(*connections: socket.socket) -> None:
    for connection in connections:
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)
