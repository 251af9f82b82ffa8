"""Starts the filesystem daemon, shares it between this process's sandboxes, and ends it after the last."""

import atexit
import contextlib
import json
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any

from agentboundary.sandbox.errors import SandboxError, SandboxUnavailableError
from agentboundary.sandbox.fuse_library import how_to_install, import_folder

# Isolated and without site-packages' start-up hooks: quicker, and nothing loads from the workspace.
_START = (
    "import sys; sys.path += sys.argv[3:]; from agentboundary.sandbox.filesystem.daemon.main import main; "
    "main(int(sys.argv[1]), sys.argv[2] == 'shared')"
)
_LONGEST_WAIT_SECONDS = 2_000_000  # what poll can take
_lock = threading.RLock()
_daemons: dict[bool, "Daemon"] = {}
_keepers = 0


class Daemon:
    def __init__(self, shared: bool) -> None:
        if sys.platform != "linux":
            raise SandboxUnavailableError(
                "The sandbox needs Linux. On macOS or Windows, use a Linux VM or WSL 2."
            )
        folders = []
        for package in ("agentboundary", "pyfuse3"):
            if (folder := import_folder(package)) is None:
                raise SandboxUnavailableError(how_to_install())
            folders.append(folder)
        self._socket, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs:
            arguments = [str(theirs.fileno()), "shared" if shared else "private", *folders]
            self.process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-X", f"utf8={sys.flags.utf8_mode}", "-c", _START, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                cwd="/",
                start_new_session=True,
            )
        self.users, self._shared = 0, shared
        self._mount: dict[str, Any] | None = None

    def mount(self) -> dict[str, Any]:
        """Waits for the mount, and says where it is."""
        if self._mount is None:
            greeting = self._socket.recv(1 << 16)
            self._mount = json.loads(greeting or '{"error": "The filesystem daemon could not start."}')
        if "error" in self._mount:
            raise SandboxUnavailableError(self._mount["error"])
        return self._mount

    def connect(self, descriptors: list[int]) -> "Channel":
        ours, theirs = socket.socketpair()
        with theirs, contextlib.suppress(ConnectionError):  # the first request reports a daemon that is gone
            socket.send_fds(self._socket, [b"a"], [theirs.fileno(), *descriptors])
        return Channel(ours, self.process)

    def release(self) -> None:
        with _lock:
            self.users -= 1
            kept = _keepers and self in _daemons.values() and self.process.poll() is None
            if not self.users and not kept:
                self.stop()

    def stop(self) -> None:
        if _daemons.get(self._shared) is self:
            del _daemons[self._shared]
        with self._socket, contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()


class Channel:
    """One sandbox's socket to the daemon."""

    def __init__(self, connection: socket.socket, daemon: "subprocess.Popen[bytes]") -> None:
        self._socket, self._daemon = connection, daemon
        self._lock = threading.Lock()
        self._unanswered: str | None = None  # a request whose caller gave up, or was interrupted
        self._received = bytearray()
        self._unclaimed: list[Any] = []  # late answers to "drain", which must not be lost

    def ask(self, request: str, deadline: float | None = None, **arguments: object) -> Any:
        """Returns the daemon's answer. Raises TimeoutError at `deadline`, a time on the monotonic clock."""
        with held(self._lock, deadline):
            try:
                if late := self._unanswered:
                    reply = self._answer(deadline)
                    if late == "drain":
                        self._unclaimed.append(reply)
                self._socket.settimeout(None)
                self._socket.sendall(json.dumps([request, arguments]).encode() + b"\n")
                self._unanswered = request
                reply = self._answer(deadline)
            except TimeoutError:
                raise
            except OSError:
                if self._socket.fileno() >= 0:
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        self._daemon.wait(1)  # so that the next sandbox starts a new one
                raise SandboxError(
                    "The sandbox's filesystem has stopped. Its pending changes are kept."
                ) from None
        if "error" in reply:
            raise SandboxError(f"The sandbox's filesystem failed: {reply['error']}")
        return reply["result"]

    def drain(self, deadline: float | None) -> list[Any]:
        """Returns the batches of events that have not been collected, as far as they arrive in time."""
        latest = []
        with contextlib.suppress(TimeoutError):
            latest.append(self.ask("drain", deadline))
        return [self._unclaimed.pop(0)["result"] for _ in range(len(self._unclaimed))] + latest

    def close(self) -> None:
        """Detaches the sandbox, and waits until the daemon has done so."""
        with self._lock, self._socket, contextlib.suppress(OSError):
            self._socket.settimeout(None)
            self._socket.shutdown(socket.SHUT_WR)
            while self._socket.recv(1 << 16):
                pass

    def _answer(self, deadline: float | None) -> Any:
        while not self._received.endswith(b"\n"):
            self._socket.settimeout(_seconds_until(deadline))
            if not (data := self._socket.recv(1 << 16)):
                raise ConnectionResetError
            self._received += data
        line, self._received, self._unanswered = self._received, bytearray(), None
        return json.loads(line)


@contextlib.contextmanager
def held(lock: "threading.Lock | threading.RLock", deadline: float | None) -> Iterator[None]:
    """Holds a lock, or raises TimeoutError at the deadline."""
    if not lock.acquire(timeout=_seconds_until(deadline) or -1):
        raise TimeoutError
    try:
        yield
    finally:
        lock.release()


def _seconds_until(deadline: float | None) -> float | None:
    if deadline is None or (left := deadline - time.monotonic()) > _LONGEST_WAIT_SECONDS:
        return None
    return max(left, 0.001)


def start_daemon(shared: bool = False) -> None:
    """Starts the daemon without waiting for it. Any failure is reported when it is first used."""
    with _lock, contextlib.suppress(SandboxUnavailableError):
        _running(shared)


def acquire_daemon(shared: bool) -> Daemon:
    """Returns a daemon that has mounted. The caller must release it."""
    with _lock:
        daemon = _running(shared)
        daemon.users += 1
        try:
            daemon.mount()
        except BaseException:
            daemon.release()
            raise
        return daemon


@contextlib.contextmanager
def keep_daemon() -> Iterator[None]:
    """Keeps the daemon running between sandboxes for the length of the block."""
    global _keepers
    with _lock:
        _keepers += 1
    try:
        yield
    finally:
        with _lock:
            _keepers -= 1
            if not _keepers:
                _stop_idle()


def _running(shared: bool) -> Daemon:
    daemon = _daemons.get(shared)
    if daemon is None or daemon.process.poll() is not None:
        if daemon and not daemon.users:
            daemon.stop()
        daemon = _daemons[shared] = Daemon(shared)
    return daemon


@atexit.register
def _stop_idle() -> None:
    for daemon in list(_daemons.values()):
        if not daemon.users:
            daemon.stop()


def _forget_after_fork() -> None:
    global _lock
    _lock = threading.RLock()
    for daemon in _daemons.values():
        daemon._socket.close()
    _daemons.clear()


if sys.platform == "linux":
    os.register_at_fork(after_in_child=_forget_after_fork)
