"""Where a server listens, and the token that it asks for. A port alone means loopback."""

import ipaddress
import re
from typing import NamedTuple, Self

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
