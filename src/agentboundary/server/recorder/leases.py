"""The calls that clients have open. One that is not renewed in time is taken for a client that vanished."""

import threading
import time
from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from agentboundary.runtime.attempt import Attempt

_LONGEST_TICK = 2


class Lease(Struct):
    owner: str
    """Empty for one that the last recorder left."""
    attempt: Attempt | None
    """None while the action waits for approval."""
    waits_under: str = ""
    renewed: float = 0


class Leases:
    """Counts only the time in which the recorder runs, since no client can renew while it is stopped."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._by_call: dict[str, Lease] = {}
        self._counts = Counter[str]()
        self._lock = threading.Lock()
        self._now, self._last_tick = 0.0, time.monotonic()

    def __len__(self) -> int:
        return len(self._by_call)

    def get(self, call: str) -> Lease | None:
        return self._by_call.get(call)

    def held_by(self, owner: str) -> int:
        return self._counts[owner]

    def put(self, call: str, lease: Lease) -> None:
        with self._lock:
            if earlier := self._by_call.get(call):
                self._counts[earlier.owner] -= 1
            lease.renewed, self._by_call[call] = self._now, lease
            self._counts[lease.owner] += 1

    def remove(self, call: str) -> None:
        with self._lock:
            if lease := self._by_call.pop(call, None):
                self._counts[lease.owner] -= 1

    def renew(self, calls: Iterable[str]) -> None:
        for lease in filter(None, map(self.get, calls)):
            lease.renewed = self._now

    def tick(self) -> list[str]:
        """Lets time pass, and returns the calls whose leases have run out."""
        last, self._last_tick = self._last_tick, time.monotonic()
        self._now += min(self._last_tick - last, _LONGEST_TICK, self.seconds / 2)
        with self._lock:
            return [call for call, lease in self._by_call.items() if self.has_run_out(lease)]

    def has_run_out(self, lease: Lease) -> bool:
        return self._now - lease.renewed > self.seconds
