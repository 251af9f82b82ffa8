"""Serves a connection from inside a sandbox: a request to the HTTP proxy, or one that was made directly."""

import socket
import ssl
import struct
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from urllib.parse import urlsplit

import h11

from agentboundary.sandbox.network.acceptor import Track
from agentboundary.sandbox.network.dialer import Dialer, Link
from agentboundary.sandbox.network.exchange import MAX_HEAD_BYTES, Exchange, HttpError
from agentboundary.sandbox.network.hosts import Authority, parse_authority
from agentboundary.sandbox.network.relay import Passage, relay

_NOT_FORWARDED = (b"host", b"connection", b"keep-alive", b"proxy-connection", b"proxy-authorization")


class Proxy:
    def __init__(self, dialer: Dialer, on_notice: Callable[[str], None]) -> None:
        self._dialer, self._on_notice = dialer, on_notice

    def serve_request(self, client: socket.socket, track: Track) -> None:
        try:
            request, early_data = _read_request(client)
            target, head = _route(request)
            link = self._dialer.connect(target, track, is_http=bool(head))
        except HttpError as error:
            client.sendall(error.response)
            return
        if not head:
            client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            self._tunnel(target, client, link, track, early_data)
            return
        passage = Passage()
        if link.swap or link.forwarder or _is_upgrade(request):
            readdress = partial(link.forwarder.readdress, target) if link.forwarder else None
            passage = Exchange(link.swap, once=True, readdress=readdress)
        passage.from_client(head + early_data)
        relay(client, link.server, passage)

    def serve_direct(self, target: Authority, client: socket.socket, track: Track) -> None:
        """Serves a program that believes that it has reached the target."""
        try:
            link = self._dialer.connect(target, track)
        except HttpError:
            # Closing now resets the connection, which no program takes for an empty reply.
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            return
        self._tunnel(target, client, link, track)

    def _tunnel(
        self, target: Authority, client: socket.socket, link: Link, track: Track, early_data: bytes = b""
    ) -> None:
        passage = Exchange(link.swap) if link.swap else Passage()
        if link.inner_tls:
            if early_data:
                self._on_notice(
                    f"A program began TLS with {target} before the proxy had answered its CONNECT."
                )
                return
            try:
                client = track(link.inner_tls.wrap_socket(client.dup(), server_side=True))
            except ssl.SSLError as error:
                if not isinstance(error, ssl.SSLEOFError):
                    self._on_notice(
                        f"A program's TLS handshake for {target} failed ({error.reason}). That host gets a "
                        "credential, so the program must use HTTP/1.1 and trust the authorities in SSL_CERT_FILE. "
                        "Java needs -Djavax.net.ssl.trustStore=/run/agentboundary/authorities.p12."
                    )
                return
        elif early_data:
            passage.from_client(early_data)
        relay(client, link.server, passage)


def _read_request(client: socket.socket) -> tuple[h11.Request, bytes]:
    """Reads a request's head. Returns it with the bytes that arrived after it."""
    parser = h11.Connection(h11.SERVER, MAX_HEAD_BYTES)
    try:
        while not isinstance(request := parser.next_event(), h11.Request):
            if not (data := client.recv(MAX_HEAD_BYTES)):
                raise ConnectionResetError
            parser.receive_data(data)
    except h11.RemoteProtocolError as error:
        raise HttpError(HTTPStatus(error.error_status_hint), f"bad request: {str(error)[:200]}") from None
    return request, parser.trailing_data[0]


def _is_upgrade(request: h11.Request) -> bool:
    return b"upgrade" in dict(request.headers)


def _route(request: h11.Request) -> tuple[Authority, bytes]:
    """Returns the request's destination and the head to send there, which is empty for a tunnel."""
    try:
        if request.method == b"CONNECT":
            host, port = parse_authority(request.target.decode())
            return Authority(host, port or 443), b""
        url = urlsplit(request.target.decode())
        named = parse_authority(url.netloc.rpartition("@")[2] if url.scheme in ("http", "ws") else "")
    except ValueError:
        raise HttpError(HTTPStatus.BAD_REQUEST, "expected CONNECT HOST:PORT or an http:// URL") from None
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    # The reply may be relayed unparsed, so the client's HTTP version must stay; h11 would write only 1.1.
    lines = [b"%s %s HTTP/%s" % (request.method, path.encode(), request.http_version)]
    # No keep-alive, since the client's next request may be for another host.
    lines += [
        f"Host: {named}".encode(),
        b"Connection: Upgrade" if _is_upgrade(request) else b"Connection: close",
    ]
    lines += [
        b": ".join(pair) for pair in request.headers.raw_items() if pair[0].lower() not in _NOT_FORWARDED
    ]
    return Authority(named.host, named.port or 80), b"\r\n".join((*lines, b"", b""))
