"""Runs pyfuse3's main loop. All use of its internals is here; it is pinned, and test_pyfuse3.py checks them.

`Loop` is a blocking stand-in for trio. With a supported loop (trio or asyncio), unpacking small files takes 50%
more CPU time and the daemon starts 45 ms later. Without `ListingCache`, a warm `git status` takes twice as long.

One thread serves at a time, so the daemon's state needs no locks. A thread with blocking work hands the
serving to a new thread, and takes it back when it is done.
"""

import contextlib
import os
import select
import struct
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Generator
from types import SimpleNamespace
from typing import Any, Self

# A command's next request usually follows within microseconds, sooner than a sleeping thread wakes.
_SPIN_SECONDS = 0.00004 if len(os.sched_getaffinity(0)) > 1 else 0
_CACHE_LISTING, _KEEP_CACHE = 8, 2
_OPEN_REPLY = struct.Struct("=24sII")  # fuse_out_header and the handle, the flags, padding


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

    async def __aexit__(self, *_: object) -> None:
        pass


class _Nursery(_NoLock):
    """Runs the only task that pyfuse3 starts."""

    def start_soon(self, function: Callable[..., Awaitable[None]], *arguments: object, name: str) -> None:
        self.task = function(*arguments)

    async def __aexit__(self, *_: object) -> None:
        await self.task


class ListingCache:
    """Adds FOPEN_CACHE_DIR, which pyfuse3 cannot set, to an OPENDIR reply by diverting it through a pipe."""

    def __init__(self) -> None:
        self.senders: set[object] = set()  # other threads that may write to libfuse's descriptor
        self.flags = 0  # not 0 while a reply is being diverted
        self._from_libfuse, self._diversion = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        self._descriptor = self._device = -1

    def attach(self, descriptor: int) -> None:
        self._descriptor, self._device = descriptor, os.dup(descriptor)

    def allow(self, *, keep: bool) -> bool:
        """Diverts the next reply, if that is safe. `keep` says that the kernel's cached listing is valid."""
        if self.senders:
            return False
        os.dup2(self._diversion, self._descriptor, inheritable=False)
        self.flags = _CACHE_LISTING | _KEEP_CACHE * keep
        return True

    def forward_reply(self) -> None:
        os.dup2(self._device, self._descriptor, inheritable=False)
        added, self.flags = self.flags, 0
        start, flags, padding = _OPEN_REPLY.unpack(os.read(self._from_libfuse, _OPEN_REPLY.size))
        with contextlib.suppress(FileNotFoundError):  # the request was aborted
            os.write(self._device, _OPEN_REPLY.pack(start, flags | added, padding))


class Loop:
    main: Callable[..., Any]  # pyfuse3's, which can be imported only once a Loop exists
    on_exit: Callable[[], None]

    def __init__(self) -> None:
        self._poller = select.epoll()
        self._callbacks: dict[int, Callable[[], None]] = {}
        self._returning: deque[threading.Event] = deque()
        self._wake = os.eventfd(0, os.EFD_SEMAPHORE | os.EFD_CLOEXEC)
        self._only_a_request: list[tuple[int, int]] = []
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

    def run(self) -> None:
        self._serve()
        threading.Event().wait()

    def exit(self, status: int) -> None:
        # libfuse would complain of every message that the unmounting cuts off.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        self.on_exit()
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
                self._drive(self.main(min_tasks=2**30, max_tasks=-(2**30)))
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
        elif not self._only_a_request:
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
