"""Waits for approvals on a thread of its own, so that a waiting call holds up no other."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from typing import Any


class Holding:
    """Runs coroutines. Each is sure to start before it is cancelled, and so to write its receipt."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._tasks: dict[object, asyncio.Task[None]] = {}
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def start(self, key: object, waiting: Coroutine[Any, Any, None]) -> None:
        def create() -> None:
            self._tasks[key] = self._loop.create_task(waiting)
            self._tasks[key].add_done_callback(lambda _: self._tasks.pop(key))

        self._loop.call_soon_threadsafe(create)

    def cancel(self, key: object) -> None:
        self._after_first_steps(lambda: key in self._tasks and self._tasks[key].cancel())

    def wait_until_idle(self, seconds: float) -> None:
        async def idle() -> None:
            await asyncio.gather(*self._tasks.values(), return_exceptions=True)

        done = threading.Event()
        asyncio.run_coroutine_threadsafe(idle(), self._loop).add_done_callback(lambda _: done.set())
        done.wait(seconds)

    def _after_first_steps(self, action: Callable[[], object]) -> None:
        self._loop.call_soon_threadsafe(self._loop.call_soon, action)
