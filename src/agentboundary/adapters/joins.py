"""Containers of bounded size for joining records that lie near each other, in either order."""

from collections import deque
from typing import Generic, TypeVar

_REACH = 20_000
"""How far apart two records may lie and still be joined."""

_K = TypeVar("_K")
_V = TypeVar("_V")


class Recent(Generic[_K, _V]):
    """A mapping that keeps at least its latest `2 * _REACH` entries."""

    def __init__(self) -> None:
        self._new: dict[_K, _V] = {}
        self._old: dict[_K, _V] = {}

    def get(self, key: _K) -> _V | None:
        value = self._new.get(key)
        return self._old.get(key) if value is None else value

    def __setitem__(self, key: _K, value: _V) -> None:
        if len(self._new) >= 2 * _REACH:
            self._old, self._new = self._new, {}
        self._new[key] = value


class SoleValues(Recent[_K, str]):
    """Keeps one value for each key. A key that is offered two different values gets an empty one."""

    def offer(self, key: _K, value: str | None) -> None:
        if value:
            self[key] = value if self.get(key) in (None, value) else ""


class Delay(Generic[_V]):
    """Holds each item until `reach` more records were read, so that those can still add to it."""

    def __init__(self, reach: int = _REACH) -> None:
        self._reach = reach
        self._clock = 0
        self._held: deque[tuple[int, _V]] = deque()

    def hold(self, item: _V) -> None:
        self._held.append((self._clock + self._reach, item))

    def tick(self) -> list[_V]:
        """Counts one record, and returns the items that are now due."""
        self._clock += 1
        due = []
        while self._held and self._held[0][0] < self._clock:
            due.append(self._held.popleft()[1])
        return due

    def rest(self) -> list[_V]:
        held, self._held = self._held, deque()
        return [item for _, item in held]
