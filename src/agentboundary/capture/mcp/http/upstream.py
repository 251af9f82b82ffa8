"""Sends what the gate admitted to the server, and shows the gate each answer before anyone else sees it."""

import asyncio
import uuid
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Any, NamedTuple

import httpx2
from httpx2 import Headers, ServerSentEvent

from agentboundary._io.addresses import is_loopback
from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary.capture.mcp import messages
from agentboundary.capture.mcp.gate import MessageGate
from agentboundary.capture.mcp.http import headers as http_headers
from agentboundary.capture.mcp.http.headers import EVENT_STREAM, JSON, ParameterPaths, media_type
from agentboundary.capture.mcp.messages import META, Message, member, request_id
from agentboundary.errors import InputError
from agentboundary.runtime.endings import UNKNOWN, Outcome, failed

_TIMEOUT = httpx2.Timeout(None, connect=15).as_dict()  # a tool may take any time
_NOT_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
_LISTING_SECONDS = 15
_MAX_TOOLS = 10_000


class ServerAnswer(NamedTuple):
    """The server's HTTP answer. If `body` is None, events follow."""

    status: int
    headers: Headers
    body: bytes | None


class Upstream:
    """The server. No redirect is followed, no cookie is kept, and loopback is never reached through a proxy."""

    def __init__(self, url: str) -> None:
        try:
            self._url = httpx2.URL(url)
            self.host = self._url.host
            limits = httpx2.Limits(max_connections=None)
            self._client = httpx2.AsyncClient(
                limits=limits,
                transport=httpx2.AsyncHTTPTransport(limits=limits) if is_loopback(self.host) else None,
            )
        except httpx2.InvalidURL:  # its text may quote part of a password
            raise InputError(
                "--url, or a proxy variable such as HTTPS_PROXY, is not a valid URL. "
                "In a password, write / as %2F, ? as %3F and # as %23"
            ) from None
        except (ValueError, ImportError, OSError) as error:
            raise InputError(f"cannot use --url with these proxy and TLS settings: {error}") from None
        self._tools: dict[str, ParameterPaths] = {}

    async def open(self, method: str, headers: Headers, body: bytes) -> httpx2.Response:
        headers = Headers(headers)
        headers["accept-encoding"] = "identity"
        if body:
            headers["content-type"] = JSON  # with no charset, since the gate read UTF-8
        request = httpx2.Request(
            method, self._url, headers=headers, content=body or None, extensions={"timeout": _TIMEOUT}
        )
        try:
            return await self._client.send(request, stream=True)
        finally:
            self._client.cookies.clear()

    def learn_tools(self, response: Message) -> None:
        tools = member(response, "result", "tools")
        for tool in tools if isinstance(tools, list) else ():
            if isinstance(name := member(tool, "name"), str):
                self._tools[name] = http_headers.parameter_paths(tool.get("inputSchema"))
        while len(self._tools) > _MAX_TOOLS:
            del self._tools[next(iter(self._tools))]

    def forget_tool(self, tool: str) -> None:
        self._tools.pop(tool, None)

    async def parameter_paths(
        self, call: Message, headers: Headers, gate: MessageGate
    ) -> ParameterPaths | None:
        """Says which arguments of a call go in headers. For a tool not yet seen, it asks as that client."""
        if (tool := http_headers.called_tool(call)) is None:
            return None
        meta = {key: value for key, value in call["params"]["_meta"].items() if key.startswith(META)}
        params: dict[str, Any] | None = {"_meta": meta}
        own = Headers([pair for pair in headers.raw if not pair[0].lower().startswith(b"mcp-")])
        with suppress(TimeoutError):
            async with asyncio.timeout(_LISTING_SECONDS):
                while params and tool not in self._tools:
                    request = {
                        "jsonrpc": "2.0",
                        "id": uuid.uuid4().hex,
                        "method": "tools/list",
                        "params": params,
                    }
                    own.update(http_headers.mirrored(request, {}))
                    listing = Forwarding(self, gate, object(), messages.encode(request))
                    async with aclosing(listing.send("POST", own)) as parts:
                        async for _ in parts:
                            pass
                    cursor = member(listing.last_response, "result", "nextCursor")
                    params = {"_meta": meta, "cursor": cursor} if cursor else None
        return self._tools.get(tool)


class Forwarding:
    """One body on its way to the server, or one stream from it, with every connection that resumes it."""

    def __init__(self, upstream: Upstream, gate: MessageGate, scope: object, body: bytes = b"") -> None:
        self._upstream, self.gate, self._scope = upstream, gate, scope
        self._body = body.translate(None, b"\r\n")  # a gateway to a stdio server must find one message in it
        self.sent = messages.read_leniently(body)
        requests = ((request_id(one.get("id")), one) for one in self.sent if "method" in one)
        self.unanswered = {key: one for key, one in requests if key is not None}
        self.is_self_contained = any(map(http_headers.stated_revision, self.sent))
        """Whether it is of 2026-07-28 or later, where closing the connection cancels the request."""
        self.last_response: Message | None = None
        self.last_event_id = ""
        self.retry_seconds = 1.0
        self.errors: list[Message] = []
        """An error response for each request that was given up."""
        self._problem = "the server ended its answer without a response"

    @property
    def is_resumable(self) -> bool:
        return bool(self.last_event_id) and not self.is_self_contained

    async def send(
        self, method: str, headers: Headers
    ) -> AsyncGenerator[ServerAnswer | ServerSentEvent, None]:
        """Yields the answer and then any events. A failure is an answer with status 502, or the stream's end."""
        is_post, is_streaming, outcome = method == "POST", False, UNKNOWN
        try:
            async with aclosing(await self._upstream.open(method, headers, self._body * is_post)) as response:
                status = response.status_code
                if status == 200 and media_type(response.headers) == EVENT_STREAM:
                    is_streaming, response.encoding = True, "utf-8-sig"
                    yield ServerAnswer(status, response.headers, None)
                    async for event in httpx2.EventSource(response, MAX_RECORD_BYTES):
                        await self._observe(event.data.encode())
                        self.last_event_id = event.id or self.last_event_id
                        if event.retry is not None:
                            self.retry_seconds = min(max(event.retry, 10), 3_600_000) / 1000
                        yield event
                    return
                if 400 <= status < 500 or status in (307, 308):
                    outcome = failed(f"http-error:{status}")
                if 300 <= status < 400:
                    raise InputError(
                        f"it is a redirect ({status}), which is not followed; give --url the final URL"
                    )
                answer = ServerAnswer(status, response.headers, await _whole_body(response))
            self._problem = f"the server answered with HTTP status {status} and no response"
            await self._observe(answer.body or b"")
        except (httpx2.HTTPError, InputError) as error:
            outcome = failed("unreachable") if isinstance(error, _NOT_SENT) else outcome
            self._problem = f"no usable answer came from {self._upstream.host}: {_cause(error)}"
            if is_streaming:
                return
            only_id = self.sent[0].get("id") if len(self.sent) == 1 else None
            answer = ServerAnswer(502, Headers({"content-type": JSON}), messages.encode(self._error(only_id)))
        if is_post:
            await self.give_up(outcome)
        yield answer

    async def give_up(self, outcome: Outcome = UNKNOWN) -> None:
        """Writes the receipts of the requests that have had no response."""
        left, self.unanswered = self.unanswered, {}
        if left:
            ids = await asyncio.to_thread(self.gate.give_up, left, self._scope, outcome)
            self.errors += [self._error(left[key]["id"]) for key in ids]

    def _error(self, message_id: Any) -> Message:
        # A client decides on falling back to an older revision by the server's error, which may have no id.
        stray = self.last_response
        if (
            stray
            and stray.get("id") in (None, "server-error")
            and type(member(stray, "error", "code")) is int
        ):
            return stray | {"id": message_id}
        return messages.error_response(message_id, messages.NO_RESPONSE, f"agentboundary: {self._problem}")

    async def _observe(self, data: bytes) -> None:
        if found := messages.read_leniently(data):
            await asyncio.to_thread(self.gate.from_server, found, self._scope)
        for response in (one for one in found if "method" not in one):
            self.last_response, key = response, request_id(response.get("id"))
            if key is None:
                continue
            request = self.unanswered.pop(key, None) or self.unanswered.pop(messages.alternate_id(key), {})
            if request.get("method") == "tools/list":
                self._upstream.learn_tools(response)
            elif member(response, "error", "code") == messages.HEADER_MISMATCH:
                self._upstream.forget_tool(http_headers.called_tool(request) or "")


def _cause(error: Exception) -> str:
    if isinstance(error, httpx2.ProxyError):
        return f"your proxy refused the connection ({error})"
    if isinstance(error, httpx2.LocalProtocolError):  # its text could quote a header
        return type(error).__name__
    return str(error) or type(error).__name__


async def _whole_body(response: httpx2.Response) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > MAX_RECORD_BYTES:
            raise InputError(f"it is over {MAX_RECORD_BYTES >> 20} MiB long")
    return bytes(body)
