"""A helper process that a hook leaves behind, to answer its later events.

It saves only the start of Python and the imports. It forks for each event, so the event is answered as a new
process would answer it.
"""

import os
import signal
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from agentboundary.capture.hooks.answers import HookAnswer
from agentboundary.capture.hooks.connections import Answerer, serve_connection
from agentboundary.capture.hooks.payload import ends_session
from agentboundary.capture.hooks.source import PARENT, EventSource

_IDLE_SECONDS = 600


def leave_resident(path: Path, answer: Answerer, warm_up: Callable[[], object]) -> None:
    """Starts a helper that listens at the path until a session ends, the socket is removed or it has long been idle."""
    with suppress(OSError):  # the next event then starts a process of its own
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        os.chdir(path.parent)  # the whole path may be too long for an address
        listener, unnamed = socket.socket(socket.AF_UNIX), f"{path.name}.{os.getpid()}"
        listener.bind(unnamed)
        os.chmod(unnamed, 0o600)
        listener.listen(256)
        identity = os.stat(unnamed).st_ino
        os.replace(unnamed, path)
        if not os.fork():
            try:
                _leave_agent(listener)
                warm_up()
                _serve(answer, listener, path, identity)
            finally:
                os._exit(0)


def _leave_agent(listener: socket.socket) -> None:
    """Lets go of the agent's pipes, for whose end it waits."""
    os.setsid()
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nothing, descriptor)
    for descriptor in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):
            if descriptor > 2 and descriptor != listener.fileno() and os.get_inheritable(descriptor):
                os.close(descriptor)
    signal.alarm(0)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # nobody waits for the children


def _serve(answer: Answerer, listener: socket.socket, path: Path, identity: int) -> None:
    def answer_and_unlist(payload: bytes, source: EventSource) -> HookAnswer:
        if ends_session(payload):
            path.unlink(missing_ok=True)
        return answer(payload, source)

    def is_listed() -> bool:
        with suppress(OSError):
            return path.stat().st_ino == identity
        return False

    def in_child(connection: socket.socket) -> NoReturn:
        try:
            listener.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            serve_connection(connection, answer_and_unlist, PARENT)
        finally:
            os._exit(0)

    listener.settimeout(1)
    last_used, was_listed = time.monotonic(), True
    while True:
        try:
            with listener.accept()[0] as connection:
                if not os.fork():
                    in_child(connection)
            last_used = time.monotonic()
        except TimeoutError:
            if not was_listed:  # nobody can have connected since
                return
            if time.monotonic() - last_used > _IDLE_SECONDS and is_listed():
                path.unlink()
            was_listed = is_listed()
