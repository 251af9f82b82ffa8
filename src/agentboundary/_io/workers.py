"""A pool of worker processes that is safe to start from any program.

`multiprocessing` either forks, which is unsafe beside the caller's threads, or runs the caller's
main module again, which breaks scripts without a `__main__` guard. These workers do neither, and
they end when their parent does.
"""

import pickle
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, Self, TypeVar

from agentboundary.errors import AgentBoundaryError

_T = TypeVar("_T")

_PIPE_BYTES = 2**20
_START = f"import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); from {__name__} import _serve; _serve()"


class Workers:
    """Calls `function(context, item)` in other processes. The context is sent once."""

    def __init__(self, count: int, context: object) -> None:
        # -P: never import from the current folder, which may hold the evidence.
        command = [sys.executable, "-P", "-c", _START]
        self._processes = [
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(count)
        ]
        self._threads = ThreadPoolExecutor(count)
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        for process in self._processes:
            _widen(process.stdin)
            _widen(process.stdout)
            _send(process.stdin, sys.path)
            self._idle.put(process)
        self.share(context)

    def share(self, context: object) -> None:
        """Replaces the context. No call may be under way."""
        message = pickle.dumps((None, context), pickle.HIGHEST_PROTOCOL)
        for process in self._processes:
            assert process.stdin
            with suppress(BrokenPipeError):  # the next call reports it
                process.stdin.write(message)
                process.stdin.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes:
            with suppress(OSError), process:
                pass

    def map(self, function: Callable[[Any, Any], _T], items: Iterable[Any]) -> Iterator[_T]:
        """Yields the results in order, keeping few items in flight."""
        pending: deque[Future[_T]] = deque()
        for item in items:
            pending.append(self._threads.submit(self._call, function, item))
            if len(pending) > 2 * len(self._processes):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def _call(self, function: Callable[[Any, Any], _T], item: object) -> _T:
        process = self._idle.get()
        assert process.stdout
        try:
            _send(process.stdin, (function, item))
            result: _T | Exception = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise AgentBoundaryError(
                "a worker process ended early, perhaps out of memory; free some and try again"
            ) from None
        finally:
            self._idle.put(process)
        if isinstance(result, Exception):
            raise result
        return result


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, BrokenPipeError):
        context = None
        while True:
            function, item = pickle.load(sys.stdin.buffer)
            if function is None:
                context = item
                continue
            try:
                result = function(context, item)
            except Exception as error:
                result = error
            _send(sys.stdout.buffer, result)


def _widen(pipe: Any) -> None:
    """Lets a large message pass with few switches between the processes, where the system allows that."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def _send(pipe: Any, value: object) -> None:
    pickle.dump(value, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()
