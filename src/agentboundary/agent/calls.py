"""Judges and records, outside the sandbox, the tool calls that an agent reports from inside."""

import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack

from agentboundary.agent.banner import Banner
from agentboundary.capture.hooks.answers import HookAnswer, refusal
from agentboundary.capture.hooks.connections import serve_connection
from agentboundary.capture.hooks.events import answer_event, end_open_calls
from agentboundary.capture.hooks.payload import session_resource
from agentboundary.capture.hooks.source import EventSource
from agentboundary.capture.tracker import CallTracker, Fate
from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.receipt.builder import Receipt
from agentboundary.runtime.endings import UNKNOWN
from agentboundary.runtime.model import scope_prefix

MAX_EVENTS, MAX_BYTES = 200_000, 2 * 2**30  # of one run. Any command can send events, and they fill the disk
_MAX_AT_A_TIME = 32  # each is held in memory
_MAX_NAMED = 8


class ReportedCalls:
    def __init__(
        self,
        agent: str,
        tracker: CallTracker,
        source: EventSource,
        before_event: Callable[[], None],
        banner: Banner | None,
    ) -> None:
        self.events, self._banner = 0, banner
        self._agent, self._tracker, self._source, self._before_event = agent, tracker, source, before_event
        self._bytes = 0
        self._lock, self._places = threading.Lock(), threading.Semaphore(_MAX_AT_A_TIME)
        self._end_the_rest()  # of an earlier run in this sandbox, which was killed

    def serve(self, connection: socket.socket) -> None:
        def on_wait(text: str) -> None:
            if self._banner:  # without one, the waiting room's line on standard error is enough
                shown.enter_context(self._banner.waiting(text))

        with self._places, ExitStack() as shown:
            serve_connection(connection, self._answer, self._source._replace(on_wait=on_wait))

    def open_calls(self) -> list[str]:
        """Returns the receipt ids of the latest calls that have started and not ended."""
        entries = self._tracker.boundary.ledger.detached(scope_prefix(self._source.scope)).values()
        return [entry.draft["receipt_id"] for entry in entries][-_MAX_NAMED:]

    def among(self, receipts: Iterable[Receipt]) -> Iterator[Receipt]:
        """Yields the receipts of this agent's calls. Other runs may share its ledger."""
        sessions = set(map(session_resource, self._tracker.sessions.values()))
        return (receipt for receipt in receipts if receipt["target"].get("resource_id") in sessions)

    def close(self) -> None:
        """Gives a receipt to each call that is still open. The agent must be gone."""
        end_open_calls(self._agent, self._tracker, self._source)
        self._end_the_rest()

    def _end_the_rest(self) -> None:
        self._tracker.abandon_detached(scope_prefix(self._source.scope), lambda *_: Fate(UNKNOWN))

    def _answer(self, payload: bytes, source: EventSource) -> HookAnswer:
        try:
            with self._lock:
                self.events, self._bytes = self.events + 1, self._bytes + len(payload)
                if self.events > MAX_EVENTS or self._bytes > MAX_BYTES:
                    raise InputError(
                        f"one run may report {MAX_EVENTS:,} events, and {MAX_BYTES >> 30} GiB. Start another"
                    )
            self._before_event()
        except (AgentBoundaryError, OSError) as error:
            return refusal(error)
        return answer_event(self._agent, payload, self._tracker, source)
