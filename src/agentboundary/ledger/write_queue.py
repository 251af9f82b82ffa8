"""Lets the actions that one process has under way share their fsyncs, and keeps those off an event loop."""

import os
import sys
import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from agentboundary.ledger.entries import Entry

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop, Future

_IDLE_SECONDS = 0.5
_GROUP_WRITES, _GROUP_BYTES = 256, 2**20


class Write:
    """One action's intent or receipt, on its way to the disk.

    `intended` says that the action had an intent before. An intent with a `key` is a detached one.
    """

    __slots__ = ("entry", "error", "future", "intended", "is_queued", "is_receipt", "key", "unfinished")

    def __init__(self, entry: Entry, *, is_receipt: bool, intended: bool, key: str | None = None) -> None:
        self.entry, self.is_receipt, self.intended, self.key = entry, is_receipt, intended, key
        self.error: Exception | None = None
        self.future: Future[None] | None = None
        self.is_queued = False
        self.unfinished = threading.Lock()
        """Held for as long as the write is queued."""

    def wait(self) -> None:
        """Returns once the write is durable, or raises what stopped it."""
        with self.unfinished:
            error, self.error = self.error, None
        if error:
            raise error

    async def finished(self) -> None:
        """Leaves asyncio's loop free until `wait` need not block. Under any other loop it returns at once."""
        if asyncio := sys.modules.get("asyncio"):  # slow to import, and loaded if it runs
            with suppress(RuntimeError):
                self.future = asyncio.get_running_loop().create_future()
        if self.future and self.is_queued:
            await self.future


Perform = Callable[[list[Write]], None]
"""Makes writes for different actions durable, and sets the `error` of each one that fails."""


class WriteQueue:
    """Performs writes in the order given, in groups, on a thread that lasts while there is work."""

    def __init__(self) -> None:
        self.process = os.getpid()
        self._waiting: SimpleQueue[tuple[Write, Perform]] = SimpleQueue()
        self._thread: threading.Thread | None = None
        self._changing, self._writing_alone = threading.Lock(), threading.Lock()
        self._last_unfinished = threading.Lock()

    def run(self, write: Write, perform: Perform) -> None:
        """Returns once the write is durable. With no other under way, it saves the trip to the thread."""
        if self._last_unfinished.locked() or self._writing_alone.locked():
            self.add(write, perform)
        else:
            with self._writing_alone:
                perform([write])
        write.wait()

    def add(self, write: Write, perform: Perform) -> None:
        with self._changing:
            if not self._thread:
                thread = threading.Thread(target=self._serve, name="agentboundary ledger", daemon=True)
                try:
                    thread.start()
                except RuntimeError:  # the interpreter is shutting down, or allows no more threads
                    return perform([write])
                self._thread = thread
            write.is_queued = write.unfinished.acquire()
            self._waiting.put((write, perform))
            self._last_unfinished = write.unfinished
        return None

    def flush(self) -> None:
        """Waits for every write that has been added."""
        with self._last_unfinished:
            pass

    def _serve(self) -> None:
        while True:
            try:
                self._write_from(*self._waiting.get(timeout=_IDLE_SECONDS))
            except Empty:
                with self._changing:
                    if self._waiting.empty():
                        self._thread = None
                        return

    def _write_from(self, write: Write, perform: Perform) -> None:
        """Performs that write and all that wait behind it."""
        group: dict[str, Write] = {}
        size = 0
        while True:
            receipt_id = write.entry.draft["receipt_id"]
            if receipt_id in group or len(group) == _GROUP_WRITES or size > _GROUP_BYTES:
                _finish(list(group.values()), perform)
                group, size = {}, 0
            group[receipt_id] = write
            size += len(write.entry.arguments or b"")
            if self._waiting.empty():
                return _finish(list(group.values()), perform)
            write = self._waiting.get()[0]


def _finish(writes: list[Write], perform: Perform) -> None:
    try:
        perform(writes)
    except Exception as error:  # its callers must not wait for ever, nor take it for durable
        for write in writes:
            write.error = error
    futures: defaultdict[AbstractEventLoop, list[Future[None]]] = defaultdict(list)
    for write in writes:
        write.is_queued = False
        write.unfinished.release()
        if write.future:
            futures[write.future.get_loop()].append(write.future)
    for loop, waiting in futures.items():
        with suppress(RuntimeError):  # the loop was closed
            loop.call_soon_threadsafe(_wake, waiting)


def _wake(futures: "list[Future[None]]") -> None:
    for future in futures:
        if not future.done():
            future.set_result(None)
