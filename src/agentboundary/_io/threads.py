"""Blocking work for async callers."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import TypeVar

T = TypeVar("T")


async def in_thread(
    work: Callable[[], T],
    cancel: Callable[[], object] = lambda: None,
    undo: Callable[[T], object] | None = None,
) -> T:
    """Runs `work` in a thread. If the task is cancelled, calls `cancel`, waits, and undoes any result."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    # A thread of its own, since a pool would make short work queue behind long work.
    threading.Thread(target=run, name="agentboundary async", daemon=True).start()
    waiting = asyncio.wrap_future(outcome)
    try:
        return await asyncio.shield(waiting)
    except asyncio.CancelledError:
        cancel()
        await asyncio.wait([waiting])
        if not waiting.exception() and undo:
            await in_thread(partial(undo, waiting.result()))
        raise
