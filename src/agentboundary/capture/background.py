"""An event loop on its own thread, so that a call that waits for approval holds up no other."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import wait
from typing import Any


class BackgroundLoop:
    """Runs coroutines by key. Each starts before it can be cancelled, so its clean-up always runs."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._tasks: dict[object, asyncio.Task[None]] = {}
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def start(self, key: object, coroutine: Coroutine[Any, Any, None]) -> None:
        def create() -> None:
            self._tasks[key] = self._loop.create_task(coroutine)
            self._tasks[key].add_done_callback(lambda _: self._tasks.pop(key))

        self._loop.call_soon_threadsafe(create)

    def cancel(self, key: object) -> None:
        # Scheduled twice, so that it runs after the first step of a task that was just created.
        self._loop.call_soon_threadsafe(
            self._loop.call_soon, lambda: key in self._tasks and self._tasks[key].cancel()
        )

    def wait_until_idle(self, seconds: float) -> None:
        async def idle() -> None:
            await asyncio.gather(*self._tasks.values(), return_exceptions=True)

        wait([asyncio.run_coroutine_threadsafe(idle(), self._loop)], seconds)
