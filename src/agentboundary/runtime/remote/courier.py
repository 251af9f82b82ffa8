"""Keeps a client's open calls alive at the recorder, and delivers the outcomes that it could not take at once."""

import atexit
import logging
import os
import threading
import time
from contextlib import suppress

from agentboundary.errors import InputError
from agentboundary.runtime.model import RecorderUnavailable
from agentboundary.runtime.remote.connection import RecorderConnection
from agentboundary.runtime.remote.messages import END, RENEW, EndReply, EndRequest, RenewRequest

_RENEWALS_PER_LEASE = 4

log = logging.getLogger("agentboundary")


class Courier:
    """Belongs to one process. Its thread runs only while a call is open or an outcome is owed."""

    def __init__(self, connection: RecorderConnection) -> None:
        self.process = os.getpid()
        self._connection, self._interval = connection, 1.0
        self._open: set[str] = set()
        self._owed: dict[str, EndRequest] = {}
        self._lock, self._is_running = threading.Lock(), False
        self._has_news = threading.Event()

    def keep_alive(self, name: str, lease_seconds: float) -> None:
        if self._interval != (interval := lease_seconds / _RENEWALS_PER_LEASE):
            self._interval = interval
            if self._is_running:
                self._has_news.set()
        with self._lock:
            self._open.add(name)
            self._start()

    def forget(self, name: str) -> None:
        with self._lock:
            self._open.discard(name)

    def owe(self, request: EndRequest) -> None:
        with self._lock:
            self._open.add(request.name)
            self._owed[request.name] = request
            self._start()
        self._has_news.set()

    def flush(self) -> None:
        """Tries once more to deliver what is owed, and logs what could not be."""
        if self.process != os.getpid():
            return
        try:
            self._deliver(time.monotonic() + self._connection.timeout)
        except RecorderUnavailable as error:
            for request in filter(lambda one: one.id, self._still_owed()):
                status = request.outcome.status
                log.warning("agentboundary: action %s ended in %s, and %s", request.id, status, error)

    def _start(self) -> None:
        if not self._is_running:
            threading.Thread(target=self._run, name="recorder-courier", daemon=True).start()
            self._is_running = True
            atexit.register(self.flush)

    def _run(self) -> None:
        while True:
            self._has_news.wait(min(self._interval, 1) if self._owed else self._interval)
            self._has_news.clear()
            with self._lock:
                if not (names := list(self._open)):
                    self._is_running = False
                    atexit.unregister(self.flush)
                    return
            with suppress(RecorderUnavailable, InputError):
                deadline = time.monotonic() + min(self._interval, self._connection.timeout)
                self._connection.ask(RENEW, RenewRequest(names), dict, deadline)
                self._deliver(deadline)

    def _still_owed(self) -> list[EndRequest]:
        with self._lock:
            return list(self._owed.values())

    def _deliver(self, deadline: float) -> None:
        for request in self._still_owed():
            try:
                self._connection.ask(END, request, EndReply, deadline)
            except InputError as error:
                log.warning("agentboundary: the outcome of action %s was lost: %s", request.id, error)
            with self._lock:
                self._owed.pop(request.name, None)
                self._open.discard(request.name)
