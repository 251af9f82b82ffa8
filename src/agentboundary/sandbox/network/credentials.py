"""Credentials that stay outside a sandbox: their stand-ins, their recipients, and the swap in a request."""

import base64
import ipaddress
import json
import re
import string
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from agentboundary.receipt.hashes import sha256_hex
from agentboundary.sandbox.errors import InvalidConfigurationError
from agentboundary.sandbox.network.hosts import Authority, loopback_addresses, parse_authority
from agentboundary.text import printable

_AUTHENTICATION_HEADERS = (b"authorization", b"x-api-key", b"x-goog-api-key", b"api-key", b"private-token")
# Clients tell kinds of key apart by these, so a stand-in starts like its credential.
_PUBLIC_PREFIX = re.compile(r"sk-ant-[a-z]{3}[0-9]{2}-|sk-proj-|sk-|gh[pousr]_|github_pat_|glpat-|AIza|hf_|")
_TOKEN_BYTES = f"{string.ascii_letters}{string.digits}-._~+/=%\\".encode()
_SHORTEST_TO_SEARCH = 8  # a shorter text turns up by chance


class Recipient(NamedTuple):
    """A server that may get a credential."""

    authority: Authority
    uses_tls: bool

    def is_named_by(self, host_header: bytes) -> bool:
        try:
            host, port = parse_authority(host_header.decode())
        except ValueError:
            return False
        return (host, port or _default_port(self.uses_tls)) == self.authority


@dataclass(frozen=True)
class Credential:
    name: str
    stand_in: str
    recipients: tuple[Recipient, ...]
    secret: str = field(repr=False)

    def hidden_in(self, text: str) -> str:
        if len(self.secret) >= _SHORTEST_TO_SEARCH or text.strip() == self.secret:
            return text.replace(self.secret, self.stand_in)
        return text


def make_credential(name: str, value: str, hosts: Sequence[str]) -> Credential:
    secret = value.strip()
    if not secret:
        raise InvalidConfigurationError(f"The credential {name} has no value: that variable is not set")
    if not (secret.isascii() and secret.isprintable()):
        raise InvalidConfigurationError(f"The credential {name} has characters that no HTTP header can hold")
    if not hosts:
        raise InvalidConfigurationError(f"The credential {name} names no host")
    prefix = _PUBLIC_PREFIX.findall(secret)[0]
    # It is the same in each run, since programs remember which key their user accepted.
    stand_in = f"{prefix}standin{sha256_hex(name.encode())[:32]}"
    return Credential(name, stand_in, tuple(_recipient(name, host) for host in hosts), secret)


def _recipient(name: str, text: str) -> Recipient:
    try:
        url = urlsplit(text if "://" in text else f"https://{text}")
        host, port = parse_authority(url.netloc if url.scheme in ("http", "https") else "")
    except ValueError:
        # The text is not repeated, since it may be the secret itself, given by mistake.
        raise InvalidConfigurationError(
            f"The host for the credential {name} is not HOST, HOST:PORT or a base URL, as in api.example.com"
        ) from None
    uses_tls = url.scheme == "https"
    if not (uses_tls or loopback_addresses(host)):
        raise InvalidConfigurationError(
            f"The credential {name} would cross the network unencrypted to {printable(host)}. "
            "Use https://, or a server on the loopback interface"
        )
    return Recipient(Authority(host, port or _default_port(uses_tls)), uses_tls)


def _default_port(uses_tls: bool) -> int:
    return 443 if uses_tls else 80


def may_send(recipient: Recipient, addresses: Iterable[str]) -> bool:
    return recipient.uses_tls or all(ipaddress.ip_address(address).is_loopback for address in addresses)


def _encoded_forms(secret: bytes) -> list[bytes]:
    """Returns the secret as a server may repeat it: plain, or in a URL, in JSON, in hex or in base64."""
    in_json = json.dumps(secret.decode())[1:-1]
    texts = (quote(secret), quote(secret, safe=""), in_json, in_json.replace("/", "\\/"), secret.hex())
    forms = [secret, *(text.encode() for text in (*texts, secret.hex().upper()))]
    # Within longer base64 it may start at any of three offsets. Its first and last digit may depend on its neighbours.
    for offset, skipped in enumerate((0, 2, 3)):
        padded = bytes(offset) + secret
        forms += [
            encode(padded)[skipped : len(padded) * 4 // 3]
            for encode in (base64.b64encode, base64.urlsafe_b64encode)
        ]
    return list(dict.fromkeys(forms))


class Swap:
    """Swaps stand-ins for credentials on one connection, and blanks the credentials out of its replies."""

    def __init__(self, recipient: Recipient, credentials: Sequence[Credential]) -> None:
        self.recipient = recipient
        self._secrets = {each.stand_in.encode(): each.secret.encode() for each in credentials}
        self._held, self._word_bytes = b"", _TOKEN_BYTES + b"".join(self._secrets.values())
        searched = (secret for secret in self._secrets.values() if len(secret) >= _SHORTEST_TO_SEARCH)
        self._own_forms = [form for secret in searched for form in _encoded_forms(secret)]
        self.next_request()

    def next_request(self) -> None:
        """Forgets the Basic logins that the last request had, of which a command can make any number."""
        self._forms = self._own_forms

    def header(self, name: bytes, value: bytes) -> bytes:
        """Returns the value to send. It changes only if a stand-in is the whole token, user or password."""
        if name.lower() not in _AUTHENTICATION_HEADERS:
            return value
        scheme, space, token = value.rpartition(b" ")
        if scheme.lower() != b"basic":
            return scheme + space + self._real(token) if scheme.isalpha() or not scheme else value
        with suppress(ValueError):
            given = base64.b64decode(token, validate=True).split(b":", 1)
            if (real := [self._real(part) for part in given]) != given:
                token = base64.b64encode(b":".join(real))
                self._forms = [*_encoded_forms(token), *self._forms]
        return scheme + space + token

    def blanked(self, data: bytes) -> bytes:
        for secret in self._forms:
            if (
                data.rfind(secret) >= 0
            ):  # which takes a third of the time that `replace` needs to find nothing
                data = data.replace(secret, b"*" * len(secret))
        return data

    def blanked_in_stream(self, data: bytes) -> bytes:
        """Like `blanked`, for the next piece of a body. A word at its end waits for the next piece, or `end_of_body`.

        Any word waits, since holding only the start of a credential would let a command guess it letter by letter.
        An event of a stream ends with a line break, and so is never held.
        """
        data = self.blanked(self._held + data)
        tail = data[max(0, len(data) - max(map(len, self._forms), default=1) + 1) :]
        cut = len(data) - len(tail) + len(tail.rstrip(self._word_bytes))
        self._held = data[cut:]
        return data[:cut]

    def end_of_body(self) -> bytes:
        held, self._held = self._held, b""
        return held

    def _real(self, token: bytes) -> bytes:
        return self._secrets.get(token, token)
