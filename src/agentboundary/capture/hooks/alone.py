"""Answers events without a recorder: in the hook's own process, or in a resident helper that it leaves behind.

The helper saves only the start of Python and the imports. It forks for each event, and the child reads the
policies and opens the ledger afresh, so an event is answered as a new process would answer it.
"""

import os
import signal
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from agentboundary.capture.hooks.answers import HookAnswer, refusal
from agentboundary.capture.hooks.events import answer_event
from agentboundary.capture.hooks.payload import read_event
from agentboundary.capture.hooks.source import PARENT, EventSource
from agentboundary.capture.options import Options
from agentboundary.capture.tracker import CallTracker
from agentboundary.errors import AgentBoundaryError

_IDLE_SECONDS = 600


def answer_alone(agent: str, options: Options, payload: bytes, source: EventSource) -> HookAnswer:
    tracker = CallTracker(options, "dev")
    answer = answer_event(agent, payload, tracker, source)
    try:
        tracker.close_ledger()
    except AgentBoundaryError as error:
        return refusal(error)
    return answer


def ends_session(payload: bytes) -> bool:
    with suppress(AgentBoundaryError):
        return b'"SessionEnd"' in payload and read_event(payload).get("hook_event_name") == "SessionEnd"
    return False


def leave_resident(agent: str, options: Options, path: Path) -> None:
    """Starts a helper that listens at the path until a session ends, the socket is removed or it has long been idle."""
    with suppress(OSError):  # the next event then starts a process of its own
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        os.chdir(path.parent)  # the whole path may be too long for an address
        listener, unnamed = socket.socket(socket.AF_UNIX), f"{path.name}.{os.getpid()}"
        listener.bind(unnamed)
        listener.listen(256)
        identity = os.stat(unnamed).st_ino
        os.replace(unnamed, path)
        if not os.fork():
            try:
                _leave_agent(listener)
                _serve(agent, options, listener, path, identity)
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


def _serve(agent: str, options: Options, listener: socket.socket, path: Path, identity: int) -> None:
    from agentboundary.capture.hooks.connections import serve_connection

    def answer(payload: bytes, source: EventSource) -> HookAnswer:
        if ends_session(payload):
            path.unlink(missing_ok=True)
        return answer_alone(agent, options, payload, source)

    def is_listed() -> bool:
        with suppress(OSError):
            return path.stat().st_ino == identity
        return False

    def in_child(connection: socket.socket) -> NoReturn:
        try:
            listener.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            serve_connection(connection, answer, PARENT)
        finally:
            os._exit(0)

    _warm_up(options)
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


def _warm_up(options: Options) -> None:
    """Loads the modules and schemas that every call needs, so that the children inherit them."""
    with suppress(AgentBoundaryError, OSError):
        tracker = CallTracker(options, "dev")
        action = tracker.boundary.describe("warm.up", {"command": "true"}, system="none")
        tracker.boundary.judge(action).intent()  # it writes nothing
        tracker.close_ledger()
