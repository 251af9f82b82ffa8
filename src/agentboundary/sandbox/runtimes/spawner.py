"""Starts processes from one lasting thread.

The kernel tells a child that its parent has died when the *thread* that started it ends. A shell opened
from a worker thread would die with that worker.
"""

import os
import queue
import subprocess
import threading
from collections.abc import Sequence
from functools import cache
from typing import Any

_Reply = queue.SimpleQueue["subprocess.Popen[bytes] | Exception"]
_Requests = queue.SimpleQueue[tuple[Sequence[str], dict[str, Any], _Reply]]


def spawn(argv: Sequence[str], **options: Any) -> "subprocess.Popen[bytes]":
    """Like `Popen`, with no environment and in a session of its own."""
    if threading.current_thread() is threading.main_thread():
        return _start(argv, options)
    reply = _Reply()
    _requests(os.getpid()).put((argv, options, reply))
    if isinstance(child := reply.get(), Exception):
        raise child
    return child


def _start(argv: Sequence[str], options: dict[str, Any]) -> "subprocess.Popen[Any]":
    return subprocess.Popen(argv, env={}, cwd="/", start_new_session=True, **options)


@cache
def _requests(_pid: int) -> _Requests:
    """One queue for each process, since a fork leaves the thread behind."""
    requests = _Requests()
    threading.Thread(target=_serve, args=(requests,), name="sandbox-spawner", daemon=True).start()
    return requests


def _serve(requests: _Requests) -> None:
    while True:
        argv, options, reply = requests.get()
        try:
            reply.put(_start(argv, options))
        except Exception as error:
            reply.put(error)
