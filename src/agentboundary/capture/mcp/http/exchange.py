"""Carries one HTTP request of a client through the gate to the server, and the answer back."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing

from httpx2 import Headers

from agentboundary.capture.mcp import messages
from agentboundary.capture.mcp.gate import Admission, MessageGate
from agentboundary.capture.mcp.held import REMINDER_SECONDS, HeldRequest, tell_of
from agentboundary.capture.mcp.http.conversations import Conversations
from agentboundary.capture.mcp.http.headers import PARAMETER, SESSION, called_tool, mismatch, passed_on
from agentboundary.capture.mcp.http.reply import Reply
from agentboundary.capture.mcp.http.upstream import Forwarding, ServerAnswer, Upstream
from agentboundary.capture.mcp.messages import Message, member


class ClientExchange:
    def __init__(
        self,
        upstream: Upstream,
        conversations: Conversations,
        headers: Headers,
        reply: Reply,
        disconnection: Callable[[], Awaitable[object]],
    ) -> None:
        self._upstream, self._conversations, self._reply = upstream, conversations, reply
        self._headers, self._disconnection = Headers(passed_on(headers)), disconnection
        self._session: str | None = headers.get(SESSION)
        self._scope: object = None
        self._opens_session = False
        self._forwardings: list[Forwarding] = []
        self._held: list[HeldRequest] = []

    async def run(self, method: str, body: bytes) -> None:
        sent = messages.read_leniently(body)
        if (gate := await self._find_gate(sent)) is None:
            # Under an id that was never issued, a server might find a session whose requests we do not know.
            return await self._reply.refuse(404, "there is no such session; initialize a new one")
        try:
            if method == "POST":
                await self._post(gate, body, sent)
            else:
                resumed = self._conversations.resumed(gate, self._headers) if method == "GET" else None
                forwarding = resumed or Forwarding(self._upstream, gate, self._scope)
                await self._while_connected(gate, self._forward(forwarding, method), method == "GET")
        finally:
            if self._opens_session:  # the server issued none
                await asyncio.to_thread(gate.close)
        return None

    async def _find_gate(self, sent: list[Message]) -> MessageGate | None:
        if self._session is not None:
            return self._conversations.sessions.get(self._session)
        if any(one.get("method") == "initialize" for one in sent):
            self._opens_session = True
            return self._conversations.new_gate()
        self._scope = object()
        return await self._conversations.without_session(self._headers)

    async def _post(self, gate: MessageGate, body: bytes, sent: list[Message]) -> None:
        if reason := await self._header_mismatch(gate, sent):
            await asyncio.to_thread(gate.record_refusal, body, reason)
            return await self._reply.refuse(400, reason, messages.HEADER_MISMATCH, sent[0].get("id"))
        admission = await asyncio.to_thread(gate.from_client, body, self._scope, is_line=False)
        self._held = admission.held
        if admission.for_server or admission.held:
            await self._while_connected(gate, self._deliver(gate, admission), False)
        elif admission.for_client:
            codes = {member(one, "error", "code") for one in messages.read_leniently(admission.for_client)}
            is_malformed = codes <= {messages.PARSE_ERROR, messages.INVALID_REQUEST}
            await self._reply.whole(400 if is_malformed else 200, admission.for_client)
        return None

    async def _header_mismatch(self, gate: MessageGate, sent: list[Message]) -> str | None:
        """Compares the headers with the body, and drops those that repeat arguments but cannot be compared."""
        paths, parameters = None, [name for name in self._headers if name.startswith(PARAMETER)]
        if parameters and len(sent) == 1 and (tool := called_tool(sent[0])):
            paths = await self._upstream.parameter_paths(sent[0], self._headers, gate)
            if paths and mismatch(self._headers, sent, paths):  # the tool may have changed
                self._upstream.forget_tool(tool)
                paths = await self._upstream.parameter_paths(sent[0], self._headers, gate)
        for name in parameters if paths is None else ():
            del self._headers[name]
        return mismatch(self._headers, sent, paths or {})

    async def _while_connected(
        self, gate: MessageGate, work: Awaitable[None], ends_with_client: bool
    ) -> None:
        working, leaving = asyncio.ensure_future(work), asyncio.ensure_future(self._disconnection())
        try:
            await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
            if not working.done():
                await asyncio.to_thread(gate.cancel_waits, self._held)
                # Before 2026-07-28 this is no cancellation. Unless the client can resume, we hear the outcome.
                if ends_with_client or any(f.is_self_contained or f.is_resumable for f in self._forwardings):
                    working.cancel()
                await asyncio.wait([working])
            if not working.cancelled():
                working.result()
        finally:
            working.cancel()
            leaving.cancel()
            for forwarding in self._forwardings:
                if not forwarding.is_resumable:
                    await forwarding.give_up()

    async def _deliver(self, gate: MessageGate, admission: Admission) -> None:
        """Passes the server's answer on as it is, unless the proxy has something of its own to add."""
        if admission.held or admission.for_client:
            await self._reply.start_stream()
            await self._reply.message(admission.for_client)
        async with asyncio.TaskGroup() as group:
            for held in admission.held:
                group.create_task(self._wait(gate, held))
            await self._send(gate, admission.for_server)

    async def _wait(self, gate: MessageGate, held: HeldRequest) -> None:
        tell_of(held)
        released = asyncio.wrap_future(held.release)
        while not released.done():
            await self._reply.message(held.reminder())
            await asyncio.wait([released], timeout=REMINDER_SECONDS)
        await self._reply.message(released.result().for_client)
        await self._send(gate, released.result().for_server)

    async def _send(self, gate: MessageGate, body: bytes) -> None:
        if body:
            await self._forward(Forwarding(self._upstream, gate, self._scope, body), "POST")

    async def _forward(self, forwarding: Forwarding, method: str) -> None:
        self._forwardings.append(forwarding)
        async with aclosing(forwarding.send(method, self._headers)) as parts:
            async for part in parts:
                if not isinstance(part, ServerAnswer):
                    if self._scope is not None and forwarding.is_resumable and forwarding.unanswered:
                        await self._conversations.note_position(forwarding)
                    await self._reply.event(part)
                    continue
                await self._track_session(forwarding, method, part)
                if part.body is None:
                    await self._reply.start_stream(part.headers)
                elif not self._reply.is_streaming:
                    await self._reply.whole(part.status, part.body, part.headers)
                elif forwarding.last_response and (part.status < 300 or not forwarding.errors):
                    await self._reply.message(part.body)
        if self._reply.is_streaming and not forwarding.is_resumable:
            await forwarding.give_up()
            for error in forwarding.errors:
                await self._reply.message(messages.encode(error))

    async def _track_session(self, forwarding: Forwarding, method: str, answer: ServerAnswer) -> None:
        if self._opens_session and SESSION in answer.headers:
            self._opens_session = False
            await self._conversations.sessions.add(answer.headers[SESSION], forwarding.gate)
        has_expired = answer.status == 404 and method == "POST" and not forwarding.is_self_contained
        if self._session and (has_expired or (method == "DELETE" and answer.status in (200, 202, 204, 404))):
            await self._conversations.sessions.end(self._session)
