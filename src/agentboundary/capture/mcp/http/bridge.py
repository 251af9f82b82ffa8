"""Serves a client on standard input and output, as an HTTP client of the server."""

import asyncio
import time
from collections.abc import Coroutine, Mapping
from concurrent.futures import CancelledError, Future, wait
from contextlib import aclosing, closing
from typing import Any

from httpx2 import Headers

from agentboundary._version import __version__
from agentboundary.capture.mcp import messages
from agentboundary.capture.mcp.gate import MessageGate
from agentboundary.capture.mcp.http.headers import EVENT_STREAM, JSON, LAST_EVENT, SESSION, VERSION, mirrored
from agentboundary.capture.mcp.http.upstream import Forwarding, ServerAnswer, Upstream
from agentboundary.capture.mcp.messages import RequestId, member, request_id
from agentboundary.capture.mcp.running import ProxyOptions, Stop, recording
from agentboundary.capture.mcp.stdio_client import StdioClient
from agentboundary.capture.tracker import notice
from agentboundary.errors import AgentBoundaryError

_ORDER_SECONDS = 30
_GOODBYE_SECONDS = 1
_MAX_FAILED_RESUMPTIONS = 3


def run_bridge(options: ProxyOptions, url: str, headers: Mapping[str, str]) -> int:
    """Runs the proxy. Returns 0, or 128 plus the signal that ended it."""
    stop, upstream = Stop(), Upstream(url)
    with recording(options, upstream.host) as settings, closing(MessageGate(settings)) as gate:
        client = StdioClient(gate, stop)
        bridge = _Bridge(upstream, headers, gate, client, stop)
        client.start(bridge.to_server, on_end=bridge.wait_for_responses)
        stop.wait()
        gate.close()
        bridge.close()
    return stop.exit_status()


class _Bridge:
    def __init__(
        self,
        upstream: Upstream,
        headers: Mapping[str, str],
        gate: MessageGate,
        client: StdioClient,
        stop: Stop,
    ) -> None:
        self._upstream, self._gate, self._client, self._stop = upstream, gate, client, stop
        self._headers = Headers({"user-agent": f"agentboundary/{__version__}"})
        self._headers.update(headers)
        self._headers["accept"] = f"{JSON}, {EVENT_STREAM}"
        self._session: dict[str, str] = {}  # the headers that `initialize` settled
        self._running: dict[RequestId, Future[None]] = {}
        self._undelivered: set[Forwarding] = set()
        self._listening: Future[None] | None = None
        self._loop = asyncio.new_event_loop()
        stop.start_thread(self._loop.run_forever)

    def to_server(self, line: bytes) -> None:
        forwarding = Forwarding(self._upstream, self._gate, None, line.strip())
        if not forwarding.sent:
            return
        first, ids = forwarding.sent[0], list(forwarding.unanswered)
        if first.get("method") == "notifications/cancelled":
            key = request_id(member(first, "params", "requestId"))
            if key is not None and (running := self._running.get(key)):
                running.cancel()
            if not self._session:  # from 2026-07-28 on, the closed connection says it
                return
        if first.get("method") != "subscriptions/listen":
            self._undelivered.add(forwarding)
        posted = self._run(self._post(forwarding))
        posted.add_done_callback(lambda _: self._undelivered.discard(forwarding))
        if len(ids) == 1:
            self._running[ids[0]] = posted
            posted.add_done_callback(lambda _: self._running.pop(ids[0], None))
        if not ids or first.get("method") == "initialize":  # what follows must not overtake these
            wait([posted], _ORDER_SECONDS)
        if first.get("method") == "notifications/initialized" and self._session and not self._listening:
            self._listening = self._run(self._follow(Forwarding(self._upstream, self._gate, None), True))

    def wait_for_responses(self) -> None:
        while self._undelivered:
            time.sleep(0.01)

    def close(self) -> None:
        """Ends the server's session, if there is one."""
        if SESSION in self._session:
            ending = self._carry(Forwarding(self._upstream, self._gate, None), "DELETE", self._session)
            wait([self._run(ending)], _GOODBYE_SECONDS)

    def _run(self, work: Coroutine[Any, Any, Any]) -> "Future[None]":
        def report(done: "Future[None]") -> None:
            try:
                done.result()
            except CancelledError:
                pass
            except Exception as error:
                self._stop.ask(error)

        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        future.add_done_callback(report)
        return future

    async def _post(self, forwarding: Forwarding) -> None:
        first = forwarding.sent[0]
        if is_opening := first.get("method") == "initialize":
            self._session = {}
        headers = self._session
        if forwarding.is_self_contained and len(forwarding.sent) == 1:
            paths = await self._upstream.parameter_paths(first, self._headers, self._gate)
            headers = mirrored(first, paths or {})
        status = await self._carry(forwarding, "POST", headers, is_opening)
        if forwarding.is_resumable:
            await self._follow(forwarding, False)
        await forwarding.give_up()
        for error in forwarding.errors:
            self._client.send(messages.encode(error) + b"\n")
        if status >= 400 and "id" not in first:
            notice(f"the server answered a notification with HTTP status {status}")
        if status == 404 and SESSION in headers:
            self._session = {}
            raise AgentBoundaryError("the server has ended the session; connect again to start another")

    async def _follow(self, forwarding: Forwarding, is_endless: bool) -> None:
        """Resumes a stream until its responses have come, or keeps the server's own stream open."""
        failures, is_first = 0, is_endless
        while (is_endless or forwarding.unanswered) and failures < _MAX_FAILED_RESUMPTIONS:
            await asyncio.sleep(0 if is_first else forwarding.retry_seconds * 2**failures)
            position = {LAST_EVENT: forwarding.last_event_id} if forwarding.last_event_id else {}
            status, is_first = await self._carry(forwarding, "GET", self._session | position), False
            if 400 <= status < 500 and status != 409:  # 409: the server has yet to see the last one close
                return
            failures = 0 if status == 200 else failures + 1

    async def _carry(
        self, forwarding: Forwarding, method: str, more: Mapping[str, str], is_opening: bool = False
    ) -> int:
        """Makes one HTTP request, gives the client the messages in its answer, and returns the status."""
        headers, status, was_awaited = Headers(self._headers, "utf-8"), 0, bool(forwarding.unanswered)
        headers.update(Headers(more, "utf-8"))
        async with aclosing(forwarding.send(method, headers)) as parts:
            async for part in parts:
                if isinstance(part, ServerAnswer):
                    status, data = part.status, part.body or b""
                    if is_opening and SESSION in part.headers:
                        self._session[SESSION] = part.headers[SESSION]
                    is_response = was_awaited and not forwarding.errors  # those go out under the right ids
                    data = data if is_response and (method == "POST" or status == 200) else b""
                else:
                    data = part.data.encode() if part.event == "message" else b""
                revision = member(forwarding.last_response, "result", "protocolVersion")
                if is_opening and isinstance(revision, str):
                    self._session[VERSION] = revision
                if messages.read_leniently(data):
                    self._client.send(data.translate(None, b"\r\n") + b"\n")
                if was_awaited and not (forwarding.unanswered or forwarding.errors):
                    self._undelivered.discard(forwarding)
                    if method == "GET":
                        break  # some servers leave a resumed stream open
        return status
