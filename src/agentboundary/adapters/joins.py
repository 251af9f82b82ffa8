"""Containers for joining records that come in any order, in bounded memory.

`Recent` and `Delay` reach only records that lie near each other. The others reach any, and keep
what does not fit in memory in temporary files that have no name.
"""

import os
import sqlite3
import tempfile
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from itertools import chain
from typing import IO, Any, Generic, TypeVar

import msgspec

from agentboundary._io.streams import file_format

_REACH = 20_000
"""How many records count as near."""
_ITEMS_PER_BLOCK = 1024
_BYTES_PER_SEARCH, _LONGEST_WORD = 2**18, 256

_K = TypeVar("_K")
_V = TypeVar("_V")


def may_hold(files: Iterable[str], *groups: tuple[str, ...]) -> list[bool]:
    """Says of each group whether the files may hold one of its words. If not, no call need wait for such a record."""
    absent = set(groups)
    for name in files:
        if name == "-" or not os.path.isfile(name):  # a pipe can be read only once
            return [True] * len(groups)
        with open(name, "rb") as file:
            if file_format(file.peek()[:4]):
                return [True] * len(groups)
            while absent and (block := file.read(_BYTES_PER_SEARCH)):
                absent = {group for group in absent if not holds_any(block, group)}
                if len(block) == _BYTES_PER_SEARCH:
                    file.seek(-_LONGEST_WORD, os.SEEK_CUR)
    return [group not in absent for group in groups]


def holds_any(data: bytes, words: tuple[str, ...]) -> bool:
    """Searches backwards, which in CPython is three times as quick for a word that is absent."""
    for word in words:  # noqa: SIM110 (a generator would cost more than the search of a short text)
        if data.rfind(word.encode()) >= 0:
            return True
    return False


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

    def rest(self) -> Iterable[_V]:
        held, self._held = self._held, deque()
        return [item for _, item in held]


class OverflowList(Generic[_V]):
    """A list that can be added to and read through. `kind` is the type that msgspec decodes its items to."""

    def __init__(self, kind: Any, items_per_block: int | None = None) -> None:
        self._kind, self._items_per_block = kind, items_per_block or _ITEMS_PER_BLOCK
        self._items: list[_V] = []
        self._file: IO[bytes] | None = None
        self._sizes: list[int] = []

    def __bool__(self) -> bool:
        return bool(self._items or self._sizes)

    def append(self, item: _V) -> None:
        self._items.append(item)
        if len(self._items) >= self._items_per_block:
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the list)
                weakref.finalize(self, self._file.close)
            self._sizes.append(self._file.write(msgspec.msgpack.encode(self._items)))
            self._items = []

    def __iter__(self) -> Iterator[_V]:
        if self._file:
            decode = msgspec.msgpack.Decoder(list[self._kind]).decode  # type: ignore[name-defined]
            self._file.seek(0)
            for size in self._sizes:
                yield from decode(self._file.read(size))
        yield from self._items


def _either(first: _V, _: _V) -> _V:
    return first


class JoinTable(Generic[_V]):
    """A mapping from text, in which `merge` combines the values of one key. Their order must not matter to it."""

    def __init__(self, kind: Any, merge: Callable[[_V, _V], _V] = _either, is_bulky: bool = False) -> None:
        self._merge, self._capacity = merge, _ITEMS_PER_BLOCK if is_bulky else 2 * _REACH
        self._new: dict[str, _V] = {}
        self._old: dict[str, _V] = {}
        # Few imports look far back, so what leaves memory is indexed only when one does.
        self._unindexed: OverflowList[dict[str, _V]] | None = None
        self._index: sqlite3.Connection | None = None
        self._decode = msgspec.msgpack.Decoder(kind).decode

    def __bool__(self) -> bool:
        return bool(self._new or self._old)

    def add(self, key: str, value: _V) -> None:
        earlier = self._new.get(key)
        self._new[key] = value if earlier is None else self._merge(earlier, value)
        if len(self._new) >= self._capacity:
            if self._old:
                self._unindexed = self._unindexed or OverflowList(dict[str, msgspec.Raw], items_per_block=1)
                self._unindexed.append(self._old)
            self._old, self._new = self._new, {}

    def near(self, key: str) -> _V | None:
        """Returns what recent records gave. It is quick, and may miss what earlier ones did."""
        new, old = self._new.get(key), self._old.get(key)
        return old if new is None else new if old is None else self._merge(old, new)

    def get(self, key: str) -> _V | None:
        near = self.near(key)
        if near is not None and self._merge is _either:
            return near
        if self._unindexed:
            self._extend_index(self._unindexed)
        if self._index is None:
            return near
        rows = self._index.execute("SELECT value FROM entries WHERE key = ?", (key,))
        values = [self._decode(value) for (value,) in rows] + ([] if near is None else [near])
        return reduce(self._merge, values) if values else None

    def _extend_index(self, blocks: OverflowList[Any]) -> None:
        if self._index is None:
            self._index = sqlite3.connect("", check_same_thread=False)
            weakref.finalize(self, self._index.close)
            self._index.executescript("PRAGMA journal_mode = OFF; CREATE TABLE entries (key, value)")
        for block in blocks:
            self._index.executemany("INSERT INTO entries VALUES (?, ?)", block.items())
        self._index.execute("CREATE INDEX IF NOT EXISTS by_key ON entries (key)")
        self._unindexed = None


class SoleValues(JoinTable[str]):
    """Keeps one value for each key. A key that is offered two different values gets an empty one."""

    def __init__(self) -> None:
        super().__init__(str, lambda first, second: first if first == second else "")

    def offer(self, key: str, value: str | None) -> None:
        if value:
            self.add(key, value)


class Backlog(Delay[_V]):
    """Holds each item while near records are read, and then to the end unless `is_complete` says so."""

    def __init__(self, kind: Any, is_complete: Callable[[_V], bool]) -> None:
        self._is_complete = is_complete
        super().__init__(_REACH)
        self._incomplete: OverflowList[_V] = OverflowList(kind)

    def tick(self) -> list[_V]:
        """Counts one record, and returns the items to which no later record can add."""
        self._clock += 1
        held, complete = self._held, []
        while held and held[0][0] < self._clock:
            _, item = held.popleft()
            if self._is_complete(item):
                complete.append(item)
            else:
                self._incomplete.append(item)
        return complete

    def rest(self) -> Iterable[_V]:
        return chain(self._incomplete, super().rest())
