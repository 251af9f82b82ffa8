"""What the proxy does over any transport: it opens the ledger, and runs until it has a reason to stop."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from agentboundary._io.signals import WAKE_SECONDS
from agentboundary.anchoring import anchoring
from agentboundary.capture.mcp.gate import GateSettings
from agentboundary.capture.options import Options
from agentboundary.capture.tracker import CallTracker
from agentboundary.errors import AgentBoundaryError

_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class ProxyOptions(NamedTuple):
    """`name` is the user's name for the server."""

    capture: Options
    name: str | None


class Stop:
    """The first reason to stop: a signal, an error on some thread, or the end of the conversation."""

    def __init__(self) -> None:
        self._reasons: SimpleQueue[int | Exception | None] = SimpleQueue()
        self._reason: int | Exception | None = None
        for number in _STOP_SIGNALS:
            signal.signal(number, lambda number, _: self.ask(number))

    def ask(self, reason: int | Exception | None = None) -> None:
        self._reasons.put(reason)

    def wait(self) -> bool:
        """Returns whether the conversation ended by itself."""
        while True:
            with suppress(Empty):
                self._reason = self._reasons.get(timeout=WAKE_SECONDS)
                return self._reason is None

    def exit_status(self, otherwise: int = 0) -> int:
        """Returns 128 plus the signal that stopped the proxy, or raises the error that did."""
        if isinstance(self._reason, AgentBoundaryError):
            raise self._reason
        if isinstance(self._reason, Exception):
            raise AgentBoundaryError(f"the proxy stopped: {self._reason!r}") from self._reason
        return 128 + self._reason if self._reason else otherwise

    def start_thread(self, work: Callable[..., object], *arguments: Any) -> threading.Thread:
        def run() -> None:
            try:
                work(*arguments)
            except Exception as error:
                self.ask(error)

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        return thread


@contextmanager
def recording(proxy: ProxyOptions, fallback_name: str) -> Iterator[GateSettings]:
    """Opens the ledger. Bad policies or a bad ledger fail here, before the server is started or called."""
    options = proxy.capture
    tracker = CallTracker(options, "prod")
    schedule = anchoring(
        lambda: [options.ledger], options.witnesses, options.timestamps, options.anchor_every
    )
    with tracker.boundary, schedule:
        try:
            yield GateSettings(tracker, proxy.name, fallback_name)
        finally:
            tracker.close()
