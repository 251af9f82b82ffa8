"""Writes the answer to one HTTP request of a client: a whole body, or a stream of events."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from httpx2 import Headers, ServerSentEvent

from agentboundary.capture.mcp import messages
from agentboundary.capture.mcp.http.headers import EVENT_STREAM, JSON, passed_on

_KEEP_ALIVE_SECONDS = 10


class Reply:
    """Writing does nothing once the client has gone."""

    def __init__(self, send: Callable[[Any], Awaitable[None]], origin: str | None) -> None:
        self._send, self._origin = send, origin
        self._keeping_alive: asyncio.Task[None] | None = None
        self._is_ended = False
        self._last_event_id = ""

    @property
    def is_streaming(self) -> bool:
        return self._keeping_alive is not None

    async def whole(self, status: int, body: bytes, headers: Headers | None = None) -> None:
        self._is_ended = True
        length = [] if status == 204 else [(b"content-length", b"%d" % len(body))]
        await self._start(status, self._own(JSON) if headers is None else headers, length)
        await self._send({"type": "http.response.body", "body": body})

    async def refuse(
        self, status: int, reason: str, code: int = messages.INVALID_REQUEST, to: Any = None
    ) -> None:
        error = messages.error_response(to, code, f"agentboundary refused this request: {reason}")
        await self.whole(status, messages.encode(error))

    async def start_stream(self, headers: Headers | None = None) -> None:
        """Begins the stream, unless it has begun."""
        if not self.is_streaming:
            self._keeping_alive = asyncio.create_task(self._keep_alive())
            headers = Headers(self._own(EVENT_STREAM) if headers is None else headers)
            headers.update({"content-type": EVENT_STREAM, "x-accel-buffering": "no"})
            headers.setdefault("cache-control", "no-cache")
            await self._start(200, headers, [])

    async def event(self, event: ServerSentEvent) -> None:
        lines = [f"event: {event.event}"]
        if event.id != self._last_event_id:
            self._last_event_id = event.id
            lines.append(f"id: {event.id}")
        if event.retry is not None:
            lines.append(f"retry: {event.retry}")
        lines += [f"data: {line}" for line in event.data.split("\n")]
        await self._write("\n".join(lines).encode() + b"\n\n")

    async def message(self, data: bytes) -> None:
        """Writes JSON as an event."""
        if data:
            await self._write(b"event: message\ndata: %b\n\n" % data.translate(None, b"\r\n"))

    async def end(self) -> None:
        if self._keeping_alive:
            self._keeping_alive.cancel()
            await self._send({"type": "http.response.body"})
        elif not self._is_ended:
            await self.refuse(503, "the session has ended", messages.NO_RESPONSE)

    def _own(self, content_type: str) -> Headers:
        origin = {"access-control-allow-origin": self._origin} if self._origin else {}
        return Headers({"content-type": content_type, **origin})

    async def _start(self, status: int, headers: Headers, more: list[tuple[bytes, bytes]]) -> None:
        await self._send(
            {"type": "http.response.start", "status": status, "headers": passed_on(headers) + more}
        )

    async def _write(self, data: bytes) -> None:
        await self._send({"type": "http.response.body", "body": data, "more_body": True})

    async def _keep_alive(self) -> None:
        while True:
            await asyncio.sleep(_KEEP_ALIVE_SECONDS)
            await self._write(b":\n\n")
