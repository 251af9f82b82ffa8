"""Starts processes from one long-lived thread.

The parent-death signal fires when the parent *thread* ends, so a shell would die with the worker that opened it.
"""

import os
import queue
import subprocess
import threading
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

_Reply = queue.SimpleQueue["subprocess.Popen[Any] | Exception"]
_Requests = queue.SimpleQueue[tuple[Callable[[], Any], _Reply]]


def spawn(argv: Sequence[str], **options: Any) -> "subprocess.Popen[Any]":
    """Like `Popen`, with no environment and in a session of its own."""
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
