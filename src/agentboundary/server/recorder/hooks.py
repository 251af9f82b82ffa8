"""Answers the events that agents' hooks forward. Each token has its own calls, and its events are not trusted."""

import threading
from pathlib import Path

from agentboundary.capture.hooks.answers import HookAnswer
from agentboundary.capture.hooks.events import answer_event
from agentboundary.capture.hooks.source import EventSource
from agentboundary.capture.options import Options
from agentboundary.capture.tracker import CallTracker, Fate
from agentboundary.receipt.sealing import checked_paths
from agentboundary.runtime import endings
from agentboundary.runtime.boundary import Boundary
from agentboundary.server.callers import OPERATOR
from agentboundary.server.config import HookSettings

MAX_WAITING_HOOKS = 200


class HookService:
    def __init__(self, boundary: Boundary, settings: HookSettings) -> None:
        private, not_secret = checked_paths(settings.private), checked_paths(settings.not_secret)
        given = settings.environment, settings.approval_timeout, private, not_secret
        self._tracker = CallTracker(Options(Path(), None, False, None, *given), "dev", boundary=boundary)
        self._ledger = str(boundary.path)
        self._waiting: set[threading.Event] = set()
        self._is_closed = False

    def answer(self, owner: str, agent: str, payload: bytes, cancelled: threading.Event) -> HookAnswer:
        """May wait for approval, until `cancelled` is set."""

        def on_wait(_notice: str) -> None:
            self._waiting.add(cancelled)
            if self._is_closed or len(self._waiting) > MAX_WAITING_HOOKS:
                cancelled.set()

        source = EventSource(
            owner, None if owner == OPERATOR else owner, on_wait=on_wait, cancelled=cancelled
        )
        try:
            status, text = answer_event(agent, payload, self._tracker, source)
        finally:
            self._waiting.discard(cancelled)
        return HookAnswer(status, text.replace(self._ledger, "<ledger>"))

    def end_overdue(self) -> None:
        """Ends the calls of agents that never came back. A hook is gone while its tool runs, so it has no lease."""
        self._tracker.abandon_detached(
            "hook-", lambda _, is_overdue: Fate(endings.UNKNOWN) if is_overdue else None
        )

    def close(self) -> None:
        """Blocks the calls that wait for approval."""
        self._is_closed = True
        for cancelled in self._waiting.copy():
            cancelled.set()
