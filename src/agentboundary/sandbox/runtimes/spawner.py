"""Starts processes from one long-lived thread.

The parent-death signal fires when the parent *thread* ends, so a shell would die with the worker that opened it.
"""

import os
import queue
import signal
import subprocess
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

from agentboundary.sandbox.errors import SandboxError
from agentboundary.sandbox.runtimes.seccomp import report_removals

_INHERITED = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR2)
_Reply = queue.SimpleQueue[Any]


class Spawner:
    """A thread that starts processes. They die when it is closed."""

    def __init__(self) -> None:
        self._requests = queue.SimpleQueue[tuple[Callable[[], Any], _Reply] | None]()
        self._pid = os.getpid()
        self._thread = threading.Thread(target=self._serve, name="sandbox-spawner", daemon=True)
        self._thread.start()

    def report_removals(self) -> int | None:
        """Returns a descriptor that must answer each rmdir and rename of the processes, if the kernel can."""
        with suppress(OSError, KeyError, SandboxError):
            return int(self._call(report_removals))
        return None

    def spawn(self, argv: Sequence[str], **options: Any) -> "subprocess.Popen[Any]":
        if self._pid != os.getpid() or not self._thread.is_alive():
            return spawn(argv, **options)
        child: subprocess.Popen[Any] = self._call(_starter(argv, options))
        return child

    def close(self) -> None:
        self._requests.put(None)
        self._thread.join()

    def _call(self, work: Callable[[], Any]) -> Any:
        self._requests.put((work, reply := _Reply()))
        if isinstance(result := reply.get(), Exception):
            raise result
        return result

    def _serve(self) -> None:
        for work, reply in iter(self._requests.get, None):
            try:
                reply.put(work())
            except Exception as error:
                reply.put(error)


def spawn(argv: Sequence[str], **options: Any) -> "subprocess.Popen[Any]":
    """Like `Popen`, with no environment, no ignored signals and a session of its own."""
    if threading.current_thread() is threading.main_thread():
        return _starter(argv, options)()
    return _shared(os.getpid()).spawn(argv, **options)


def _starter(argv: Sequence[str], options: dict[str, Any]) -> "Callable[[], subprocess.Popen[Any]]":
    # A program started with `&` or nohup ignores some, and a shell that inherits that cannot be interrupted.
    if ignored := [number for number in _INHERITED if signal.getsignal(number) == signal.SIG_IGN]:
        options["preexec_fn"] = lambda: [signal.signal(number, signal.SIG_DFL) for number in ignored]
    return partial(subprocess.Popen, argv, env={}, cwd="/", start_new_session=True, **options)


@cache
def _shared(_pid: int) -> Spawner:
    """Starts the thread, once for each process, since a fork loses it."""
    return Spawner()
