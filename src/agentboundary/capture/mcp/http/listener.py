"""Listens for HTTP clients, and refuses the requests that are not for the gate to read."""

import logging
import re
from collections.abc import Awaitable, Callable, Collection
from contextlib import closing
from typing import Any

from httpx2 import Headers

from agentboundary._io.addresses import Address, is_loopback
from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary._io.listening import bound
from agentboundary._io.serving import http_server
from agentboundary.capture.mcp.http.conversations import Conversations
from agentboundary.capture.mcp.http.exchange import ClientExchange
from agentboundary.capture.mcp.http.headers import JSON, ambiguous_header, media_type
from agentboundary.capture.mcp.http.reply import Reply
from agentboundary.capture.mcp.http.upstream import Upstream
from agentboundary.capture.mcp.running import ProxyOptions, Stop, recording
from agentboundary.capture.tracker import notice

_PATH = "/mcp"
_MAX_CONNECTIONS = 1000
_HOST = re.compile(r"(\[[0-9a-f:.]+\]|[a-z0-9._-]+)(:[0-9]+)?")

_Receive = Callable[[], Awaitable[Any]]


def run_listener(
    options: ProxyOptions, url: str, address: Address, hosts: Collection[str], origins: Collection[str]
) -> int:
    """Runs the proxy until a signal comes, and returns 128 plus its number."""
    stop, upstream = Stop(), Upstream(url)
    with (
        recording(options, upstream.host) as settings,
        closing(Conversations(settings)) as conversations,
        bound(address) as listening,
    ):
        server = http_server(
            _Application(upstream, conversations, [address.host, *hosts], origins),
            date_header=False,
            limit_concurrency=_MAX_CONNECTIONS,
            timeout_graceful_shutdown=1,
        )
        listening.listen()
        serving = stop.start_thread(server.run, [listening])
        notice(f"listening on http://{address._replace(port=listening.getsockname()[1])}{_PATH}")
        stop.wait()
        logging.getLogger("uvicorn.error").disabled = True  # it would report each stream that it cuts
        server.should_exit = True
        serving.join(5)
    return stop.exit_status()


class _Application:
    """An ASGI application. It reads `receive` itself, since a disconnection has a meaning in MCP."""

    def __init__(
        self,
        upstream: Upstream,
        conversations: Conversations,
        hosts: Collection[str],
        origins: Collection[str],
    ) -> None:
        self._upstream, self._conversations = upstream, conversations
        self._hosts = {host.lower().strip("[]") for host in hosts} - {"0.0.0.0", "::"}
        self._origins = {origin.lower().rstrip("/") for origin in origins}

    async def __call__(self, scope: Any, receive: _Receive, send: Callable[[Any], Awaitable[None]]) -> None:
        headers, method = Headers(scope["headers"], "latin-1"), scope["method"]
        origin = headers.get("origin")
        reply = Reply(send, origin if origin and origin.lower() in self._origins else None)
        if refusal := self._refusal(method, scope["path"], headers):
            await reply.refuse(*refusal)
        elif (body := await _body(receive)) is None:
            await reply.refuse(413, f"the body is incomplete, or over {MAX_RECORD_BYTES >> 20} MiB long")
        elif body and method != "POST":
            await reply.refuse(400, f"a {method} request has no body")
        else:
            try:
                await ClientExchange(self._upstream, self._conversations, headers, reply, receive).run(
                    method, body
                )
            finally:
                await reply.end()

    def _refusal(self, method: str, path: str, headers: Headers) -> tuple[int, str] | None:
        host = _HOST.fullmatch(headers.get("host", "").lower())
        if not (host and (is_loopback(host[1]) or host[1].strip("[]") in self._hosts)):
            return 403, "its Host is not one that --allow-host names"
        if "origin" in headers and headers["origin"].lower() not in self._origins:
            return 403, "its Origin is not one that --allow-origin names"
        if path != _PATH:
            return 404, f"the endpoint is {_PATH}"
        if method not in ("POST", "GET", "DELETE", "OPTIONS"):
            return 405, "the endpoint takes POST, GET and DELETE"
        if headers.get("content-encoding", "identity").lower() != "identity":
            return 415, "a compressed body is not accepted"
        if method == "POST" and media_type(headers) != JSON:
            return 415, f"the body must be {JSON}"
        return (400, reason) if (reason := ambiguous_header(headers)) else None


async def _body(receive: _Receive) -> bytes | None:
    body = bytearray()
    while (part := await receive())["type"] == "http.request":
        body += part.get("body", b"")
        if len(body) > MAX_RECORD_BYTES:
            break
        if not part.get("more_body"):
            return bytes(body)
    return None
