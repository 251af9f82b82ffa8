"""Runs blocking work in a thread of its own, for callers that must stay free."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import TypeVar

T = TypeVar("T")


def start_in_thread(function: Callable[[], T]) -> Future[T]:
    """Runs the function in a daemon thread, so that one that never returns cannot keep the program alive."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return future


async def in_thread(
    work: Callable[[], T],
    cancel: Callable[[], object] = lambda: None,
    undo: Callable[[T], object] | None = None,
) -> T:
    """Runs `work` in a thread. If the task is cancelled, calls `cancel`, waits, and undoes any result."""
    # A thread of its own, since a pool would make short work queue behind long work.
    waiting = asyncio.wrap_future(start_in_thread(work))
    try:
        return await asyncio.shield(waiting)
    except asyncio.CancelledError:
        cancel()
        await asyncio.wait([waiting])
        if not waiting.exception() and undo:
            await in_thread(partial(undo, waiting.result()))
        raise
