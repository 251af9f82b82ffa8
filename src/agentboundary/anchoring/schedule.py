"""Anchors ledgers in the background, each time that they have grown."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from agentboundary._io.posting import ServiceError
from agentboundary.anchoring.client import anchor, keep_failure, last_anchor
from agentboundary.anchoring.services import AnchorService
from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.ledger.layout import CHECKPOINT
from agentboundary.text import printable

DEFAULT_INTERVAL = 300
CLOSING_SECONDS = 5
_LONGEST_INTERVAL = 7 * 86400

_log = logging.getLogger("agentboundary")


class Schedule:
    """Runs while it is entered. Each service has a thread of its own, so a slow one holds up nothing else."""

    def __init__(
        self, ledgers: Callable[[], Iterable[Path]], services: Sequence[AnchorService], every: float | None
    ) -> None:
        every = DEFAULT_INTERVAL if every is None else every
        if not services:
            raise InputError("anchoring on a schedule needs a witness or a time-stamping authority")
        if not 0 < every <= _LONGEST_INTERVAL:
            raise InputError(
                f"the time between anchors is above 0 and up to {_LONGEST_INTERVAL} seconds, not {every}"
            )
        self._ledgers, self._every = ledgers, every
        self._closing, self._process = threading.Event(), os.getpid()
        self._threads = [
            threading.Thread(target=self._run, args=[service], name="anchor", daemon=True)
            for service in services
        ]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        """Anchors once more, and waits a few seconds at most for that."""
        if self._process == os.getpid() and not self._closing.is_set():
            self._closing.set()
            deadline = time.monotonic() + CLOSING_SECONDS
            for thread in self._threads:
                thread.join(max(0, deadline - time.monotonic()))

    def _run(self, service: AnchorService) -> None:
        anchored: dict[Path, bytes] = {}
        failures: dict[Path, str] = {}
        while True:
            is_last_round = self._closing.is_set()
            with suppress(OSError):  # a folder of ledgers that cannot be listed now is tried again
                for ledger in self._ledgers():
                    try:
                        _anchor_if_grown(ledger, service, anchored)
                        failures.pop(ledger, None)
                    except (AgentBoundaryError, OSError) as error:
                        if failures.get(ledger) != str(error):
                            failures[ledger] = str(error)
                            _report(ledger, service, error)
            if is_last_round:
                return
            self._closing.wait(self._every)


def _anchor_if_grown(ledger: Path, service: AnchorService, anchored: dict[Path, bytes]) -> None:
    """`anchored` has the text of each ledger's checkpoint that this service saw last."""
    if ledger not in anchored and (last := last_anchor(ledger, service)):
        anchored[ledger] = last.note.text.encode()
    if ledger not in anchored or not (ledger / CHECKPOINT).read_bytes().startswith(anchored[ledger]):
        anchored[ledger] = anchor(ledger, service).note.text.encode()


def _report(ledger: Path, service: AnchorService, error: Exception) -> None:
    _log.warning("%s", printable(f"agentboundary: {ledger} was not anchored by {service.url}: {error}"))
    if isinstance(error, ServiceError):
        with suppress(AgentBoundaryError, OSError):
            keep_failure(ledger, service, error)
