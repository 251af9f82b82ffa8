"""Authenticates callers: reads tokens and finds the owner of each."""

import hashlib
import os
import re
import secrets
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from agentboundary._io.addresses import TOKEN, TOKEN_VARIABLE, is_loopback
from agentboundary._io.documents import read_whole
from agentboundary._io.folder import Folder
from agentboundary._io.text import decode_text
from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.server.config import Config
from agentboundary.text import counted

_TOKEN_FILE = "token"
OPERATOR = "*"
OWNER = re.compile(r"[^\x00-\x1f\x7f]{1,200}")
_PORT = re.compile(r":\d+\Z")
_MIN_TOKEN_LENGTH = 16
_MAX_FILE_BYTES = 8 * 2**20


class Unauthenticated(AgentBoundaryError):
    """The call has no token that the server knows."""


class Forbidden(AgentBoundaryError):
    """The caller may not do that."""


class Caller(NamedTuple):
    """The client of one call. `on_hangup` registers a function to run if it disconnects."""

    owner: str
    on_hangup: Callable[[Callable[[], None]], object]

    def owns(self, owner: str) -> bool:
        return self.owner in (OPERATOR, owner)

    @property
    def scope(self) -> str | None:
        """The owner whose codebases and sandboxes it sees, or None for all."""
        return None if self.owner == OPERATOR else self.owner


class Authenticator:
    """Finds the owner of a bearer token. Without tokens, everybody is the operator."""

    def __init__(self, tokens: dict[str, str] | None, description: str = "no token") -> None:
        self.is_open = tokens is None
        self.description = description
        # Digests, so that the time of a lookup does not reveal how much of a token was right.
        self._owners = {_digest(token): owner for token, owner in (tokens or {}).items()}

    @property
    def owners(self) -> set[str]:
        return set(self._owners.values())

    def take_tokens_of(self, other: "Authenticator") -> None:
        self._owners = other._owners

    def shares_a_token_with(self, other: "Authenticator") -> bool:
        return not self._owners.keys().isdisjoint(other._owners)

    def owner(self, authorization: str) -> str:
        if self.is_open:
            return OPERATOR
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() == "bearer" and (owner := self._owners.get(_digest(token.strip()))):
            return owner
        cause = "The token is not one of this server's" if token else "This server needs a bearer token"
        raise Unauthenticated(cause)

    def owner_over_http(self, headers: Mapping[str, str]) -> str:
        # Without a token, any web page could call loopback, directly or through DNS rebinding.
        if self.is_open and ("origin" in headers or not is_loopback(_PORT.sub("", headers.get("host", "")))):
            raise Forbidden("Without a token, web pages and other hosts are refused")
        return self.owner(headers.get("authorization", ""))


def tcp_authenticator(config: Config) -> Authenticator:
    if config.no_token or not (config.grpc or config.http or (config.ledger and config.tokens)):
        return Authenticator(None)
    if config.tokens:
        tokens = read_tokens(config.tokens)
        return Authenticator(tokens, f"{counted(len(tokens), 'token')} in {config.tokens}")
    if token := os.environ.get(TOKEN_VARIABLE, "").strip():
        return Authenticator({_checked(token, TOKEN_VARIABLE): OPERATOR}, f"token in ${TOKEN_VARIABLE}")
    file = config.data / _TOKEN_FILE
    if not file.exists():
        config.data.mkdir(0o700, parents=True, exist_ok=True)
        with Folder.at(config.data) as folder:
            folder.replace(_TOKEN_FILE, f"{secrets.token_urlsafe(32)}\n".encode())
    return Authenticator({_checked(_text(file).strip(), str(file)): OPERATOR}, f"token in {file}")


def read_tokens(file: Path, may_be_empty: bool = False) -> dict[str, str]:
    """Returns the owner of each token, from lines of `OWNER TOKEN`."""
    owners: dict[str, str] = {}
    for number, line in enumerate(_text(file).splitlines(), 1):
        words, place = re.sub(r"(^|\s)#.*", "", line).split(), f"{file}:{number}"
        if not words:
            continue
        if len(words) != 2 or not OWNER.fullmatch(words[0]):
            raise InputError(f"{place}: a line is an owner, a space and a token")
        if owners.setdefault(_checked(words[1], place), words[0]) != words[0]:
            raise InputError(f"{place}: another owner has the same token")
    if not (owners or may_be_empty):
        raise InputError(f"{file}: it holds no token")
    return owners


def _text(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            return decode_text(read_whole(opened, str(file), _MAX_FILE_BYTES))
    except UnicodeDecodeError as error:
        raise InputError(f"{file}: not UTF-8 text, at byte {error.start}") from None


def _checked(token: str, place: str) -> str:
    if len(token) < _MIN_TOKEN_LENGTH or not TOKEN.fullmatch(token):
        raise InputError(f"{place}: a token has {_MIN_TOKEN_LENGTH} or more ASCII characters, and no spaces")
    return token


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()
