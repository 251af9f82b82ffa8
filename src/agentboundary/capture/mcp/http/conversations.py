"""Keeps the gates of many HTTP clients apart. Only the event loop's thread uses it."""

import asyncio
from collections import OrderedDict

from httpx2 import Headers

from agentboundary.capture.mcp.gate import GateSettings, MessageGate
from agentboundary.capture.mcp.http.headers import LAST_EVENT
from agentboundary.capture.mcp.http.upstream import Forwarding
from agentboundary.receipt.hashes import sha256_hex

_MAX_GATES = 1000
_MAX_POSITIONS = 10_000


class _Gates:
    """Gates by key. Past the limit, the one that was used longest ago is closed."""

    def __init__(self) -> None:
        self.by_key: OrderedDict[str, MessageGate] = OrderedDict()

    def get(self, key: str) -> MessageGate | None:
        if key in self.by_key:
            self.by_key.move_to_end(key)
        return self.by_key.get(key)

    async def add(self, key: str, gate: MessageGate) -> None:
        replaced = self.by_key.pop(key, None)
        self.by_key[key] = gate
        if len(self.by_key) > _MAX_GATES:
            replaced = self.by_key.popitem(last=False)[1]
        if replaced:
            await asyncio.to_thread(replaced.close)

    async def end(self, key: str) -> None:
        if gate := self.by_key.pop(key, None):
            await asyncio.to_thread(gate.close)


class Conversations:
    """Each session has a gate. Clients without one share a gate if they show the same credentials."""

    def __init__(self, settings: GateSettings) -> None:
        self._settings = settings
        self.sessions, self._sessionless = _Gates(), _Gates()
        self._positions: OrderedDict[tuple[MessageGate, str], Forwarding] = OrderedDict()

    def new_gate(self) -> MessageGate:
        return MessageGate(self._settings)

    async def without_session(self, headers: Headers) -> MessageGate:
        key = sha256_hex(repr([headers.get(name) for name in ("authorization", "x-api-key")]).encode())
        if (gate := self._sessionless.get(key)) is None:
            await self._sessionless.add(key, gate := self.new_gate())
        return gate

    async def note_position(self, forwarding: Forwarding) -> None:
        """Remembers an event of a stream without a session, since only its id says which stream is resumed."""
        self._positions[forwarding.gate, forwarding.last_event_id] = forwarding
        if len(self._positions) > _MAX_POSITIONS:
            (_, event_id), oldest = self._positions.popitem(last=False)
            if event_id == oldest.last_event_id:
                await oldest.give_up()

    def resumed(self, gate: MessageGate, headers: Headers) -> Forwarding | None:
        return self._positions.get((gate, headers.get(LAST_EVENT, "")))

    def close(self) -> None:
        """Gives every open call its receipt."""
        for gate in [*self.sessions.by_key.values(), *self._sessionless.by_key.values()]:
            gate.close()
