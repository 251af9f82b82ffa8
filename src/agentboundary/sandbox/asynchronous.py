"""The sandbox for asyncio. Each method hands the blocking one to a thread, and has no logic of its own."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine, Generator, Mapping
from concurrent.futures import Future
from functools import partial, wraps
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

from agentboundary.sandbox.commands.execution import ExecStream, Execution
from agentboundary.sandbox.core import Sandbox
from agentboundary.sandbox.runner import CommandLine
from agentboundary.sandbox.sessions import SessionWrapper
from agentboundary.sandbox.settings import Duration
from agentboundary.sandbox.types import Chunk, ExecResult

P = ParamSpec("P")
R = TypeVar("R")
Blocking = TypeVar("Blocking", Sandbox, SessionWrapper)


async def _in_thread(
    work: Callable[[], R],
    cancel: Callable[[], object] = lambda: None,
    undo: Callable[[R], object] | None = None,
) -> R:
    """A cancelled call returns only when its work has stopped, so nothing runs on unobserved."""
    outcome: Future[R] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    # A thread of its own, since a pool would make short commands queue behind long ones.
    threading.Thread(target=run, name="sandbox-async", daemon=True).start()
    waiting = asyncio.wrap_future(outcome)
    try:
        return await asyncio.shield(waiting)
    except asyncio.CancelledError:
        cancel()
        await asyncio.wait([waiting])
        if not waiting.exception() and undo:
            await _in_thread(partial(undo, waiting.result()))
        raise


class _Twin(Generic[Blocking]):
    """Properties are read from the blocking object."""

    def __init__(self, blocking: Blocking) -> None:
        self.blocking: Blocking = blocking

    def __getattr__(self, name: str) -> Any:
        return getattr(self.blocking, name)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: Any) -> None:
        await _in_thread(partial(self.blocking.__exit__, *exception))

    async def close(self) -> None:
        await _in_thread(self.blocking.close)


Twin = TypeVar("Twin", bound=_Twin[Any])


class Opening(Coroutine[Any, Any, Twin]):
    """Serves `await`, `async with` and `asyncio.create_task` alike."""

    def __init__(self, make: Callable[[], Twin]) -> None:
        self._opening = _in_thread(make, undo=lambda twin: twin.blocking.close())

    def __await__(self) -> Generator[Any, None, Twin]:
        return self._opening.__await__()

    def send(self, value: Any) -> Any:
        return self._opening.send(value)

    def throw(self, *exception: Any) -> Any:
        return self._opening.throw(*exception)

    def close(self) -> None:
        self._opening.close()

    async def __aenter__(self) -> Twin:
        self._opened = await self
        return self._opened

    async def __aexit__(self, *exception: Any) -> None:
        await self._opened.__aexit__(*exception)


class AsyncExecStream:
    def __init__(self, execution: Execution) -> None:
        self._execution = execution
        self._stream: ExecStream | None = None

    @property
    def exit_code(self) -> int | None:
        return self._stream.exit_code if self._stream else None

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Chunk:
        if (chunk := await _in_thread(self._next, self._execution.cancel)) is None:
            raise StopAsyncIteration
        return chunk

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_exception: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        if self._stream:
            await _in_thread(self._stream.close)

    def _next(self) -> Chunk | None:
        self._stream = self._stream or self._execution.stream()
        return next(self._stream, None)


def delegated(method: Callable[Concatenate[Any, P], R]) -> Callable[Concatenate[Any, P], Awaitable[R]]:
    @wraps(method)
    async def call(self: Any, /, *arguments: P.args, **options: P.kwargs) -> R:
        result = await _in_thread(partial(getattr(self.blocking, method.__name__), *arguments, **options))
        return self if result is self.blocking else result  # type: ignore[no-any-return]

    return call


def executed(
    prepare: Callable[Concatenate[Any, P], Execution],
) -> Callable[Concatenate[Any, P], Awaitable[ExecResult]]:
    async def exec(self: Any, /, *arguments: P.args, **options: P.kwargs) -> ExecResult:
        """Cancelling the task kills the command."""
        execution: Execution = self.blocking.prepare(*arguments, **options)
        return await _in_thread(execution.result, execution.cancel)

    return exec


def streamed(
    prepare: Callable[Concatenate[Any, P], Execution],
) -> Callable[Concatenate[Any, P], AsyncExecStream]:
    def exec_stream(self: Any, /, *arguments: P.args, **options: P.kwargs) -> AsyncExecStream:
        return AsyncExecStream(self.blocking.prepare(*arguments, **options))

    return exec_stream


def _opened(make: Callable[P, Sandbox]) -> Callable[P, "Opening[AsyncSandbox]"]:
    @wraps(make)
    def open_sandbox(*arguments: P.args, **options: P.kwargs) -> "Opening[AsyncSandbox]":
        return Opening(lambda: AsyncSandbox(make(*arguments, **options)))

    return open_sandbox


class AsyncSessionWrapper(_Twin[SessionWrapper]):
    exec = executed(SessionWrapper.prepare)
    exec_stream = streamed(SessionWrapper.prepare)

    async def run(self, command: str, timeout: Duration = 60, raise_on_error: bool = False) -> ExecResult:
        result = await self.exec(command, timeout)
        return result.raise_on_error() if raise_on_error else result


class AsyncSandbox(_Twin[Sandbox]):
    """`Sandbox`, with coroutines for its methods."""

    from_local = staticmethod(_opened(Sandbox.from_local))
    from_codebase = staticmethod(_opened(Sandbox.from_codebase))
    connect = staticmethod(_opened(Sandbox.connect))
    exec = executed(Sandbox.prepare)
    exec_stream = streamed(Sandbox.prepare)
    start = delegated(Sandbox.start)
    stop = delegated(Sandbox.stop)
    refresh = delegated(Sandbox.refresh)
    destroy = delegated(Sandbox.destroy)
    attach = delegated(Sandbox.attach)
    read_file = delegated(Sandbox.read_file)
    read_file_bytes = delegated(Sandbox.read_file_bytes)
    write_file = delegated(Sandbox.write_file)
    list_files = delegated(Sandbox.list_files)
    explain = delegated(Sandbox.explain)
    diff = delegated(Sandbox.diff)
    patch = delegated(Sandbox.patch)
    commit = delegated(Sandbox.commit)
    discard = delegated(Sandbox.discard)

    async def run(
        self,
        command: CommandLine,
        timeout: Duration = 60,
        env: Mapping[str, str] | None = None,
        workdir: str | None = None,
        raise_on_error: bool = False,
        stdin: str | bytes | None = None,
    ) -> ExecResult:
        result = await self.exec(command, stdin, env, workdir, timeout)
        return result.raise_on_error() if raise_on_error else result

    def session(
        self, shell: str = "/bin/sh", env: Mapping[str, str] | None = None
    ) -> Opening[AsyncSessionWrapper]:
        return Opening(lambda: AsyncSessionWrapper(self.blocking.session(shell, env)))

    async def sessions(self) -> list[AsyncSessionWrapper]:
        return [AsyncSessionWrapper(session) for session in await _in_thread(self.blocking.sessions)]
