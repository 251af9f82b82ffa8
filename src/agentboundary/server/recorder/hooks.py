"""Answers the events that agents' hooks forward. Each token has its own calls, and its events are not trusted."""

import logging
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
from agentboundary.server.recorder.metrics import Metrics
from agentboundary.text import printable

MAX_WAITING_HOOKS = 400  # each holds one of a listener's threads

log = logging.getLogger("agentboundary")


class HookService:
    def __init__(self, boundary: Boundary, settings: HookSettings, metrics: Metrics) -> None:
        private, not_secret = checked_paths(settings.private), checked_paths(settings.not_secret)
        given = settings.environment, settings.approval_timeout, private, not_secret
        self._tracker = CallTracker(Options(Path(), None, False, None, *given), "dev", boundary=boundary)
        self._ledger, self._metrics = str(boundary.path), metrics
        self._waiting: dict[threading.Event, str] = {}
        """The owner of each call that waits for approval, by the event that ends its wait."""
        self._is_closed = False

    def answer(self, owner: str, agent: str, payload: bytes, cancelled: threading.Event) -> HookAnswer:
        """May wait for approval, until `cancelled` is set."""

        def on_wait(_notice: str) -> None:
            self._waiting[cancelled] = owner
            owners = list(self._waiting.values())
            # A token gets no more places than stay free, so none can take them all.
            if self._is_closed or owners.count(owner) > MAX_WAITING_HOOKS - len(owners):
                cancelled.set()

        def on_breach(warning: str) -> None:
            self._metrics.count("breaches")
            log.warning(
                "The ledger will fail verification, since %s reports: %s", owner, printable(warning, 500)
            )

        actor = None if owner == OPERATOR else owner
        source = EventSource(owner, actor, on_wait=on_wait, on_breach=on_breach, cancelled=cancelled)
        try:
            status, text = answer_event(agent, payload, self._tracker, source)
        finally:
            self._waiting.pop(cancelled, None)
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
