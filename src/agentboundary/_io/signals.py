"""Waits for the signal that ends a long-running command."""

import signal
import threading

WAKE_SECONDS = 0.2
"""How long the main thread may wait: a signal that reaches another thread is handled only once it wakes."""


def set_on_signal(ending: threading.Event) -> None:
    """Has SIGTERM and SIGINT set the event."""
    for number in (signal.SIGTERM, signal.SIGINT):
        # In a thread, since a signal handler may interrupt the holder of the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=ending.set, daemon=True).start())


def wait_for(ending: threading.Event) -> None:
    """Waits for the event, and lets signal handlers run meanwhile."""
    while not ending.wait(WAKE_SECONDS):
        pass
