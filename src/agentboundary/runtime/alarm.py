"""A timer that keeps the earliest of the times that it is given."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress


class Alarm:
    """Calls a function in the background. It has a thread only while it is set."""

    _timer: threading.Timer | None
    _due: float

    def __init__(self, ring: Callable[[], None]) -> None:
        self._ring, self._is_closed = ring, False
        self._forget()

    def ring_within(self, seconds: float) -> None:
        due = time.monotonic() + seconds
        with self._own_lock():
            if self._is_closed or (self._timer and self._due <= due):
                return
            if self._timer:
                self._timer.cancel()
            self._timer, timer = None, threading.Timer(seconds, self._go_off)
            timer.daemon = True
            with suppress(RuntimeError):  # the program is ending, or has too many threads
                timer.start()
                self._timer, self._due = timer, due

    def close(self) -> None:
        with self._own_lock():
            self._is_closed = True
            if self._timer:
                self._timer.cancel()

    def _go_off(self) -> None:
        with self._own_lock():
            if self._timer is threading.current_thread():
                self._timer = None
        self._ring()

    def _own_lock(self) -> threading.Lock:
        if self._process != os.getpid():  # a forked child has none of its parent's threads
            self._forget()
        return self._lock

    def _forget(self) -> None:
        self._process, self._lock, self._due = os.getpid(), threading.Lock(), 0.0
        self._timer = None
