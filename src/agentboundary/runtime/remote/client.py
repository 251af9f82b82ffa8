"""A process's side of its talk with one recorder: connections, open calls, and threads for async callers."""

import asyncio
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from agentboundary.runtime.remote.connection import RecorderConnection
from agentboundary.runtime.remote.courier import Courier

T = TypeVar("T")

_THREADS = 128


class RecorderClient:
    def __init__(self, connection: RecorderConnection) -> None:
        self.connection, self.is_closed = connection, False
        self._begin_process()

    @property
    def courier(self) -> Courier:
        if self._courier.process != os.getpid():  # threads and open calls stay with the parent
            self._begin_process()
        return self._courier

    async def in_thread(self, work: Callable[[float], T]) -> T:
        """Calls `work` with its deadline. Cancelling the caller does not stop it."""
        _ = self.courier
        deadline = time.monotonic() + self.connection.timeout
        future = asyncio.get_running_loop().run_in_executor(self._threads, work, deadline)
        try:
            return await asyncio.shield(future)
        except asyncio.CancelledError:
            future.add_done_callback(lambda done: done.cancelled() or done.exception())
            raise

    def close(self) -> None:
        self.is_closed = True
        self.courier.flush()
        self.connection.close()

    def _begin_process(self) -> None:
        # Its own threads, so that an outage does not fill those that the application shares.
        self._threads = ThreadPoolExecutor(_THREADS, thread_name_prefix="recorder-client")
        self._courier = Courier(self.connection)
