"""Runs pyfuse3's main loop. All use of its and libfuse's internals is here, and test_pyfuse3.py checks them.

`Loop` is a blocking stand-in for trio. With a supported loop (trio or asyncio), unpacking small files takes 50%
more CPU time and the daemon starts 45 ms later. Without `ListingCache`, a warm `git status` takes twice as long.

One thread serves at a time, so the daemon's state needs no locks. A thread with blocking work hands the
serving to a new thread, and takes it back when it is done.

An overlay holds locks on the disk while it asks its lower view: those of its upper folders, and the one that every
rename between two folders of that disk takes. So work that may need them goes through `disk_work`.
"""

import contextlib
import ctypes
import errno
import mmap
import os
import select
import struct
import sys
import threading
import time
import traceback
import types
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Generator, Iterator
from typing import Any, ClassVar, Self, TypeVar

from agentboundary._io import libc

T = TypeVar("T")

# A command's next request usually follows within microseconds, sooner than a sleeping thread wakes.
_SPIN_SECONDS = 0.00004 if len(os.sched_getaffinity(0)) > 1 else 0
_CACHE_LISTING, _KEEP_CACHE = 8, 2
_OPEN_REPLY = struct.Struct("=24sII")  # fuse_out_header and the handle, the flags, padding
_FALLOCATE_REQUEST = struct.Struct("=8xqqI")  # the handle, then the offset, length and mode
_REMOVEXATTR, _CREATE, _FALLOCATE, _TMPFILE, _CUSE_INIT = 24, 35, 43, 51, 4096
_OPCODE_NAMES = {_REMOVEXATTR: b"REMOVEXATTR\0", _CREATE: b"CREATE\0", _CUSE_INIT: b"CUSE_INIT\0"}
_SLOT = struct.Struct("PP")  # in libfuse's table of opcodes: the function, and its name
# These keep the GIL, which pyfuse3's handlers expect. Each takes the request, its inode and its body.
_Receiver = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.c_uint64, ctypes.c_void_p)
_NameReceiver = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.c_uint64, ctypes.c_char_p, ctypes.c_char_p)


class WouldBlock(Exception):
    """Raised by a handler before it changes anything: run `work` off the loop, then the handler again, or `then`."""

    def __init__(self, work: Callable[[], object], *, then: Callable[[], object] | None = None) -> None:
        self.work, self.then = work, then

    def __await__(self) -> Generator[Callable[[], object], None, None]:
        yield self.work


def defer(work: Callable[[], object]) -> None:
    raise WouldBlock(work)


@types.coroutine
def allow_disk_work() -> Generator[None, None, None]:
    """Suspends a handler once. Until then only a global of pyfuse3 holds it, which the next request overwrites."""
    yield


def disk_work(work: Callable[[], T]) -> T:
    """Does the work while another thread serves the lower views. Everything else waits, so the work needs no locks."""
    loop = Loop.current
    return loop.serve_views_during(work) if loop and loop.views and not loop.busy else work()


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


class ExtraRequests:
    """Gets TMPFILE and FALLOCATE, for which pyfuse3 has no handlers, to handlers that it does have.

    TMPFILE has the form of CREATE, and arrives as one with O_TMPFILE in its flags. FALLOCATE has the reply of
    REMOVEXATTR, and arrives as one whose arguments `take_allocation` returns. Two slots change in this
    process's copy of libfuse's table of opcodes, so other requests cost nothing more. If the table is not
    recognised or cannot be written, both calls fail with EOPNOTSUPP.
    """

    def __init__(self) -> None:
        self._allocation: tuple[int, ...] | None = None
        self._receivers: list[object] = []  # libfuse holds only their addresses

    def install(self) -> None:
        with contextlib.suppress(OSError):
            for table, protection in _opcode_tables():
                create, remove = (_slot(table, opcode)[0] for opcode in (_CREATE, _REMOVEXATTR))
                _fill_slot(table, _TMPFILE, create, protection)
                _fill_slot(table, _FALLOCATE, self._receiver(_NameReceiver(remove)), protection)

    def take_allocation(self) -> tuple[int, ...]:
        """Returns the offset, length and mode of the request that has just arrived."""
        allocation, self._allocation = self._allocation, None
        if allocation is None:
            raise OSError(errno.ENOSYS, "a true REMOVEXATTR")
        return allocation

    def _receiver(self, remove_attribute: Callable[..., None]) -> int:
        def receive(request: int, inode: int, body: int) -> None:
            self._allocation = _FALLOCATE_REQUEST.unpack(ctypes.string_at(body, _FALLOCATE_REQUEST.size))
            remove_attribute(request, inode, b"", b"")  # libfuse's table for io_uring takes the name last

        self._receivers.append(receiver := _Receiver(receive))
        return ctypes.cast(receiver, ctypes.c_void_p).value or 0


def _opcode_tables() -> Iterator[tuple[int, int]]:
    """Yields the address and memory protection of each table, found by the names of opcodes in it."""
    with open("/proc/self/maps", "rb") as maps:
        lines = [line.split() for line in maps if b"/libfuse3" in line]
    regions: dict[int, tuple[bytes, int]] = {}
    for span, access, *_ in lines:
        if access.startswith(b"r"):
            start, end = (int(address, 16) for address in span.split(b"-"))
            protection = (
                mmap.PROT_READ | mmap.PROT_WRITE * (b"w" in access) | mmap.PROT_EXEC * (b"x" in access)
            )
            regions[start] = ctypes.string_at(start, end - start), protection

    def is_named(table: int, opcode: int, name: bytes) -> bool:
        function, address = _slot(table, opcode)
        named = (data.startswith(name, address - at) for at, (data, _) in regions.items() if at <= address)
        return bool(function) and any(named)

    names = [start + at for start, (data, _) in regions.items() for at in _places(data, b"FALLOCATE\0")]
    for start, (data, protection) in regions.items():
        if (last := len(data) - (_CUSE_INIT + 1) * _SLOT.size) < 0:
            continue
        first_place = _FALLOCATE * _SLOT.size + _SLOT.size // 2
        for name in names:
            for at in _places(data[first_place : first_place + last + _SLOT.size], struct.pack("P", name)):
                if at <= last and all(is_named(start + at, *known) for known in _OPCODE_NAMES.items()):
                    yield start + at, protection


def _places(data: bytes, wanted: bytes) -> Iterator[int]:
    at = -1
    while (at := data.find(wanted, at + 1)) >= 0:
        yield at


def _slot(table: int, opcode: int) -> tuple[int, ...]:
    return _SLOT.unpack(ctypes.string_at(table + opcode * _SLOT.size, _SLOT.size))


def _fill_slot(table: int, opcode: int, function: int, protection: int) -> None:
    address = table + opcode * _SLOT.size
    page = ctypes.c_void_p(address - address % mmap.PAGESIZE), ctypes.c_size_t(mmap.PAGESIZE)
    libc.call("mprotect", *page, protection | mmap.PROT_WRITE)
    ctypes.c_void_p.from_address(address).value = function
    libc.call("mprotect", *page, protection)


class Loop:
    main: Callable[..., Any]  # pyfuse3's, which can be imported only once a Loop exists
    on_exit: Callable[[], None]
    current: "ClassVar[Loop | None]" = None

    def __init__(self) -> None:
        Loop.current = self
        self.views: set[object] = set()  # the lower views that are being served
        self.busy: threading.Event | None = None  # fires when the work in `disk_work` is done
        self._poller = select.epoll()
        self._callbacks: dict[int, Callable[[], None]] = {}
        self._returning: deque[threading.Event] = deque()
        self._wake = os.eventfd(0, os.EFD_SEMAPHORE | os.EFD_CLOEXEC | os.EFD_NONBLOCK)
        self._poller_while_busy = select.epoll()
        self._poller_while_busy.register(self._wake, select.EPOLLIN)
        self._only_a_request: list[tuple[int, int]] = []
        self.listing_cache = ListingCache()
        self.watch(self._wake, self._hand_back)
        trio: Any = types.SimpleNamespace(
            Lock=_NoLock,
            open_nursery=_Nursery,
            ClosedResourceError=_Retired,
            lowlevel=types.SimpleNamespace(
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

    def serve_views_during(self, work: Callable[[], T]) -> T:
        self.busy = busy = threading.Event()
        self.listing_cache.senders.add(busy)
        try:
            return self._run_blocking(work)
        finally:
            self.listing_cache.senders.remove(busy)
            self.busy = None
            busy.set()

    def _run_blocking(self, work: Callable[[], T]) -> T:
        threading.Thread(target=self._serve, daemon=True).start()
        try:
            return work()
        finally:
            turn = threading.Event()
            self._returning.append(turn)
            os.eventfd_write(self._wake, 1)
            turn.wait()

    def _hand_back(self) -> None:
        try:
            os.eventfd_read(self._wake)
        except BlockingIOError:
            return  # another thread did so during the last callback's disk work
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

    def _drive(self, session: Coroutine[Callable[[], object] | None, None, None]) -> None:
        work = session.send(None)
        while True:
            try:
                if work:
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
            self._poller_while_busy.register(device, select.EPOLLIN)
        poll = (self._poller_while_busy if self.busy else self._poller).poll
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
