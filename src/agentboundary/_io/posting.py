"""Posts to a URL that the user named. No redirect is followed, and loopback is never reached through a proxy."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from agentboundary._io.addresses import is_loopback
from agentboundary._version import __version__
from agentboundary.errors import AgentBoundaryError
from agentboundary.text import printable

SILENCE_SECONDS = 15
MAX_ANSWER_BYTES = 64 * 1024


class ServiceError(AgentBoundaryError):
    """A service did not do what it was asked."""


class HttpAnswer(NamedTuple):
    status: int
    content_type: str
    body: bytes

    def __str__(self) -> str:
        if 300 <= self.status < 400:
            return f"it answered with a redirect ({self.status}), which is not followed; name the final URL"
        text = self.body.decode(errors="replace").strip() if self.content_type == "text/plain" else ""
        return f"it answered {self.status}" + (f": {printable(text, 200)}" if text else "")


def is_http_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return False
    return bool(is_usable and re.fullmatch("[!-~]+", text))


def post(url: str, body: bytes, headers: Mapping[str, str]) -> HttpAnswer:
    import http.client  # these load ssl, which is slow
    import urllib.error
    import urllib.request

    request = urllib.request.Request(url, body, {**headers, "User-Agent": f"agentboundary/{__version__}"})
    # Built by hand, so that it has no handler for redirects, nor for any other scheme.
    opener = urllib.request.OpenerDirector()
    opener.add_handler(
        urllib.request.HTTPSHandler() if request.type == "https" else urllib.request.HTTPHandler()
    )
    if not is_loopback(urlsplit(url).hostname or ""):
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
