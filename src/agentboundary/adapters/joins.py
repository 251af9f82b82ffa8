"""Bounded memory for joining records that lie near each other, in either order."""

from collections import deque
from typing import Generic, TypeVar

REACH = 20_000
"""How many records apart two may lie if one only adds detail to the other."""

K = TypeVar("K")
V = TypeVar("V")


class Recent(Generic[K, V]):
    """A mapping that keeps at least its latest `2 * REACH` entries."""

    def __init__(self) -> None:
        self._new: dict[K, V] = {}
        self._old: dict[K, V] = {}

    def get(self, key: K) -> V | None:
        value = self._new.get(key)
        return self._old.get(key) if value is None else value

    def pop(self, key: K) -> V | None:
        old = self._old.pop(key, None)
        return self._new.pop(key, old)

    def __setitem__(self, key: K, value: V) -> None:
        if len(self._new) >= 2 * REACH:
            self._old, self._new = self._new, {}
        self._new[key] = value


class SoleValues(Recent[K, str]):
    """A key that was given two different values has none, since choosing one would be a guess."""

    def offer(self, key: K, value: str | None) -> None:
        if value:
            self[key] = value if self.get(key) in (None, value) else ""


class Delay(Generic[V]):
    """Holds each item until `reach` more records were read, so that those can still add to it."""

    def __init__(self, reach: int = REACH) -> None:
        self._reach = reach
        self._clock = 0
        self._held: deque[tuple[int, V]] = deque()

    def hold(self, item: V) -> None:
        self._held.append((self._clock + self._reach, item))

    def tick(self) -> list[V]:
        """Counts one record, and gives the items whose time is up."""
        self._clock += 1
        due = []
        while self._held and self._held[0][0] < self._clock:
            due.append(self._held.popleft()[1])
        return due

    def rest(self) -> list[V]:
        held, self._held = self._held, deque()
        return [item for _, item in held]
