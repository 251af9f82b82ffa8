"""Where a server listens, and the token that it asks for. A port alone means loopback."""

import ipaddress
import os
import re
from contextlib import suppress
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from agentboundary.errors import InputError
from agentboundary.text import printable

TOKEN_VARIABLE = "AGENTBOUNDARY_TOKEN"
TOKEN = re.compile(r"[!-~]+")


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"(?:(\[[0-9a-fA-F:.]+\]|[\w.-]*):)?([0-9]{1,5})", text)
        if not match or int(match[2]) > 65535:
            raise InputError(f"'{printable(text, 80)}' is not PORT or HOST:PORT")
        host = (match[1] or "localhost").strip("[]")
        return cls("127.0.0.1" if host.lower() == "localhost" else host, int(match[2]))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def is_loopback(host: str) -> bool:
    """Whether the host is this machine. No name is looked up, since what it resolves to can change."""
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def parse_recorder_url(url: str) -> tuple[str, str, int | None, str, bool]:
    """Returns a socket's path, or else a host, a port and a path's prefix; and whether to use TLS."""
    if url.startswith("unix:") and "\0" not in url and (path := url.removeprefix("unix:").removeprefix("//")):
        return os.path.abspath(os.path.expanduser(path)), "localhost", None, "", False
    with suppress(ValueError):
        parts = urlsplit(url)
        is_plain = not (parts.username or parts.query or parts.fragment) and TOKEN.fullmatch(url)
        if parts.hostname and is_plain and parts.scheme in ("http", "https"):
            port = parts.port
            if parts.scheme == "https" or is_loopback(parts.hostname):
                port = port or (443 if parts.scheme == "https" else 80)
                return "", parts.hostname, port, parts.path.rstrip("/"), parts.scheme == "https"
    raise InputError(
        f"a recorder is at unix:PATH, https://HOST:PORT or http:// on loopback, not '{printable(url, 100)}'"
    )
