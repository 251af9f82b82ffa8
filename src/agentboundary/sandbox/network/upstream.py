"""Reaches hosts through the user's own proxy, which HTTPS_PROXY, HTTP_PROXY and NO_PROXY describe."""

import base64
import ipaddress
import os
import re
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import unquote_to_bytes, urlsplit

from agentboundary.sandbox.network.hosts import Authority, loopback_addresses, parse_authority

_MAX_REPLY_BYTES = 65536

_Headers = list[tuple[bytes, bytes]]


class TunnelRefusedError(OSError):
    """Its text holds nothing that the proxy wrote but the status code."""


@dataclass(frozen=True)
class UpstreamProxy:
    address: Authority
    login: _Headers = field(repr=False)

    def open_tunnel(self, connection: socket.socket, target: Authority) -> None:
        lines = [
            f"CONNECT {target} HTTP/1.1".encode(),
            f"Host: {target}".encode(),
            *map(b": ".join, self.login),
        ]
        connection.sendall(b"\r\n".join((*lines, b"", b"")))
        reply = bytearray()
        # A byte at a time, since what follows the head is the server's, such as the greeting of SSH.
        while not reply.endswith((b"\n\r\n", b"\n\n")) and len(reply) < _MAX_REPLY_BYTES:
            if not (byte := connection.recv(1)):
                break
            reply += byte
        status = re.match(rb"HTTP/1\.[01] ([0-9]{3})", reply)
        if not (status and status[1].startswith(b"2")):
            raise TunnelRefusedError(
                f"your proxy answered {status[1].decode() if status else 'without HTTP'}"
            )

    def readdress(self, target: Authority, path: bytes, headers: _Headers) -> tuple[bytes, _Headers]:
        """Returns the URL and headers with which a plain HTTP request goes to this proxy."""
        site = target._replace(port=None) if target.port == 80 else target
        return f"http://{site}".encode() + path, [*headers, *self.login]


class UpstreamProxies:
    def __init__(self, on_notice: Callable[[str], None]) -> None:
        self._for_http, self._for_others = (_proxy(name, on_notice) for name in ("http_proxy", "https_proxy"))
        self._exceptions = _variable("no_proxy").lower().replace(",", " ").split()

    def choose(self, target: Authority, addresses: Sequence[str], is_http: bool) -> UpstreamProxy | None:
        """Returns None for a direct connection. The loopback interface is this machine's, never the proxy's."""
        proxy = self._for_http if is_http else self._for_others
        if not proxy or any(map(loopback_addresses, (target.host, *addresses))):
            return None
        return None if any(_covers(entry, target, addresses) for entry in self._exceptions) else proxy


def _variable(name: str) -> str:
    return os.environ.get(name, os.environ.get(name.upper(), "")).strip()


def _proxy(name: str, on_notice: Callable[[str], None]) -> UpstreamProxy | None:
    if not (text := _variable(name)):
        return None
    try:
        url = urlsplit(text if "://" in text else f"http://{text}")
        user, has_login, place = url.netloc.rpartition("@")
        host, port = parse_authority(place if url.scheme == "http" else "")
    except ValueError:
        on_notice(
            f"{name.upper()} is not http://[USER:PASSWORD@]HOST[:PORT], so the sandbox does not use it."
        )
        return None
    token = base64.b64encode(unquote_to_bytes(user if ":" in user else f"{user}:"))
    login = [(b"Proxy-Authorization", b"Basic " + token)] if has_login else []
    return UpstreamProxy(Authority(host, port or 80), login)


def _covers(entry: str, target: Authority, addresses: Sequence[str]) -> bool:
    """Whether an entry of NO_PROXY, which is `*`, a network, or a domain with or without a port, has the target."""
    with suppress(ValueError):
        network = ipaddress.ip_network(entry, strict=False)
        return any(ipaddress.ip_address(address) in network for address in addresses)
    with suppress(ValueError):
        domain, port = parse_authority(entry.removeprefix("*").removeprefix("."))
        return f".{target.host}".endswith(f".{domain}") and port in (None, target.port)
    return entry == "*"
