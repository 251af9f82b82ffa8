"""Runs pyfuse3's main loop on a blocking stand-in for trio.

This relies on pyfuse3's internals, so its version is pinned and test_pyfuse3.py checks them. With either
supported loop (trio, asyncio), unpacking small files takes 50% more CPU time and the daemon starts 45 ms later.

One thread serves at a time, so the daemon's state needs no locks. A thread with blocking work hands the
serving to a new thread, and takes it back when it is done.
"""

import os
import select
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Generator
from types import SimpleNamespace
from typing import Any, Self

from agentboundary.sandbox.filesystem.daemon.listing_cache import ListingCache

# A command's next request usually follows within microseconds, sooner than a sleeping thread wakes.
_SPIN_SECONDS = 0.00004 if len(os.sched_getaffinity(0)) > 1 else 0


class WouldBlock(Exception):
    """Raised by a handler before it changes anything: run `work` off the loop, then retry the handler."""

    def __init__(self, work: Callable[[], object], *, retry: bool = True) -> None:
        self.work, self.retry = work, retry

    def __await__(self) -> Generator[Callable[[], object], None, None]:
        yield self.work


def defer(work: Callable[[], object]) -> None:
    raise WouldBlock(work)


class _Retired(Exception):
    """Ends a thread's turn at serving. pyfuse3 takes it for a closed device."""


class _NoLock:
    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, error: object, trace: object) -> None:
        pass


class _Nursery(_NoLock):
    """Runs the only task that pyfuse3 starts."""

    def start_soon(self, function: Callable[..., Awaitable[None]], *arguments: object, name: str) -> None:
        self.task = function(*arguments)

    async def __aexit__(self, kind: object, error: object, trace: object) -> None:
        await self.task


class Loop:
    def __init__(self) -> None:
        self._poller = select.epoll()
        self._callbacks: dict[int, Callable[[], None]] = {}
        self._returning: deque[threading.Event] = deque()
        self._wake = os.eventfd(0, os.EFD_SEMAPHORE | os.EFD_CLOEXEC)
        self._device = -1
        self.listing_cache = ListingCache()
        self.watch(self._wake, self._hand_back)
        trio: Any = SimpleNamespace(
            Lock=_NoLock,
            open_nursery=_Nursery,
            ClosedResourceError=_Retired,
            lowlevel=SimpleNamespace(
                wait_readable=self._wait_for_request,
                current_task=threading.current_thread,
                current_trio_token=lambda: None,
            ),
        )
        sys.modules["trio"] = trio

    def watch(self, fd: int, callback: Callable[[], None]) -> None:
        self._callbacks[fd] = callback
        self._poller.register(fd, select.EPOLLIN)

    def unwatch(self, fd: int) -> None:
        del self._callbacks[fd]
        self._poller.unregister(fd)

    def run(self, pyfuse3_main: Callable[..., Any], on_exit: Callable[[], None]) -> None:
        self._main, self._on_exit = pyfuse3_main, on_exit
        self._serve()
        threading.Event().wait()

    def exit(self, status: int) -> None:
        # libfuse would complain of every message that the unmounting cuts off.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        self._on_exit()
        os._exit(status)

    def _run_blocking(self, work: Callable[[], object]) -> None:
        threading.Thread(target=self._serve, daemon=True).start()
        try:
            work()
        finally:
            turn = threading.Event()
            self._returning.append(turn)
            os.eventfd_write(self._wake, 1)
            turn.wait()

    def _hand_back(self) -> None:
        os.eventfd_read(self._wake)
        threading.current_thread().name = "retired"
        self._returning.popleft().set()
        raise _Retired

    def _serve(self) -> None:
        while True:
            try:
                # These bounds keep pyfuse3 from starting or ending tasks of its own accord.
                self._drive(self._main(min_tasks=2**30, max_tasks=-(2**30)))
            except BlockingIOError:
                continue  # the request was withdrawn before it could be read
            except StopIteration:
                if threading.current_thread().name == "retired":
                    return
            except BaseException:
                traceback.print_exc()
            self.exit(1)

    def _drive(self, session: Coroutine[Callable[[], object], None, None]) -> None:
        work = session.send(None)
        while True:
            try:
                self._run_blocking(work)
            except Exception as error:
                work = session.throw(error)
            else:
                work = session.send(None)

    async def _wait_for_request(self, device: int) -> None:
        if self.listing_cache.flags:
            self.listing_cache.forward_reply()
        elif device != self._device:
            self._device = device
            self._only_a_request = [(device, select.EPOLLIN)]
            self.listing_cache.attach(device)
            os.set_blocking(device, False)
            self._poller.register(device, select.EPOLLIN)
        poll = self._poller.poll
        ready = poll(0, 8)
        if not ready:
            deadline = time.monotonic() + _SPIN_SECONDS
            while not (ready := poll(0, 8)) and time.monotonic() < deadline:
                pass
        while ready != self._only_a_request:
            others = [fd for fd, _ in ready if fd != device]
            for fd in others:
                self._callbacks[fd]()
            if len(others) < len(ready):
                return
            ready = poll(-1, 8)
