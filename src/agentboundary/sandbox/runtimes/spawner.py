"""Starts processes from one long-lived thread.

The parent-death signal fires when the parent *thread* ends, so a shell would die with the worker that opened it.
"""

import os
import queue
import signal
import subprocess
import threading
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

_INHERITED = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR2)
_Reply = queue.SimpleQueue["subprocess.Popen[Any] | Exception"]
_Requests = queue.SimpleQueue[tuple[Callable[[], Any], _Reply]]


def spawn(argv: Sequence[str], **options: Any) -> "subprocess.Popen[Any]":
    """Like `Popen`, with no environment, no ignored signals and a session of its own."""
    # A program started with `&` or nohup ignores some, and a shell that inherits that cannot be interrupted.
    if ignored := [number for number in _INHERITED if signal.getsignal(number) == signal.SIG_IGN]:
        options["preexec_fn"] = lambda: [signal.signal(number, signal.SIG_DFL) for number in ignored]
    start = partial(subprocess.Popen, argv, env={}, cwd="/", start_new_session=True, **options)
    if threading.current_thread() is threading.main_thread():
        return start()
    reply = _Reply()
    _requests(os.getpid()).put((start, reply))
    if isinstance(child := reply.get(), Exception):
        raise child
    return child


@cache
def _requests(_pid: int) -> _Requests:
    """Starts the thread, once for each process, since a fork loses it."""
    requests = _Requests()
    threading.Thread(target=_serve, args=(requests,), name="sandbox-spawner", daemon=True).start()
    return requests


def _serve(requests: _Requests) -> None:
    while True:
        start, reply = requests.get()
        try:
            reply.put(start())
        except Exception as error:
            reply.put(error)
