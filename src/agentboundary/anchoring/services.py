"""The witnesses and authorities that the user named, and the one way in which they are reached."""

import http.client
import ipaddress
import re
import urllib.error
import urllib.request
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal, NamedTuple, Self
from urllib.parse import unquote, urlsplit

from agentboundary._version import __version__
from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.text import printable
from agentboundary.tlog.cosignatures import WitnessKey

SILENCE_SECONDS = 15
MAX_ANSWER_BYTES = 64 * 1024

Kind = Literal["witness", "timestamp"]


class ServiceError(AgentBoundaryError):
    """A service gave no anchor."""


class HttpAnswer(NamedTuple):
    status: int
    content_type: str
    body: bytes

    def __str__(self) -> str:
        if 300 <= self.status < 400:
            return f"it answered with a redirect ({self.status}), which is not followed; name the final URL"
        text = self.body.decode(errors="replace").strip() if self.content_type == "text/plain" else ""
        return f"it answered {self.status}" + (f": {printable(text, 200)}" if text else "")


class AnchorService(NamedTuple):
    kind: Kind
    url: str
    """Without its query, which may hold a secret, and so is neither shown nor stored."""
    query: str = ""
    key: WitnessKey | None = None

    @classmethod
    def parse(cls, kind: Kind, text: str) -> Self:
        """Reads a URL. A witness's may end in # and its key, against which its answers are then checked."""
        address, _, key = text.partition("#")
        try:
            parts = urlsplit(address)
            is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_usable = False
        if is_usable and "@" in parts.netloc:
            raise InputError(f"the URL of a {kind} cannot hold a user name or password")
        if not is_usable or not re.fullmatch("[!-~]+", address) or (key and kind != "witness"):
            raise InputError(f"'{printable(text.partition('?')[0], 140)}' is not an http or https URL")
        url = address.partition("?")[0]
        url = url.rstrip("/") if kind == "witness" else url
        return cls(kind, url, parts.query, WitnessKey.parse(unquote(key)) if key else None)

    def post(self, path: str, body: bytes, content_type: str) -> HttpAnswer:
        headers = {"Content-Type": content_type, "User-Agent": f"agentboundary/{__version__}"}
        request = urllib.request.Request(self.url + path + (self.query and f"?{self.query}"), body, headers)
        # Built by hand, so that it has no handler for redirects, nor for any other scheme.
        opener = urllib.request.OpenerDirector()
        opener.add_handler(
            urllib.request.HTTPSHandler() if request.type == "https" else urllib.request.HTTPHandler()
        )
        if not _is_loopback(urlsplit(self.url).hostname):
            opener.add_handler(urllib.request.ProxyHandler())
        try:
            with opener.open(request, timeout=SILENCE_SECONDS) as response:
                answer = HttpAnswer(
                    response.status, response.headers.get_content_type(), response.read(MAX_ANSWER_BYTES + 1)
                )
        except (OSError, ValueError, http.client.HTTPException) as error:
            cause = error.reason if isinstance(error, urllib.error.URLError) else error
            reason = getattr(cause, "strerror", None) or str(cause) or type(cause).__name__
            raise ServiceError(f"it could not be reached: {printable(reason, 200)}") from None
        if len(answer.body) > MAX_ANSWER_BYTES:
            raise ServiceError(f"its answer is over {MAX_ANSWER_BYTES:,} bytes")
        return answer


def parse_services(witnesses: str | Iterable[str], timestamps: str | Iterable[str]) -> list[AnchorService]:
    named: dict[Kind, str | Iterable[str]] = {"witness": witnesses, "timestamp": timestamps}
    services = (
        AnchorService.parse(kind, text)
        for kind, texts in named.items()
        for text in ([texts] if isinstance(texts, str) else texts)
    )
    return list(dict.fromkeys(services))


def _is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    return False
