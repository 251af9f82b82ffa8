"""The sandbox for asyncio. Each method hands the blocking one to a thread, and has no logic of its own."""

from collections.abc import Awaitable, Callable, Coroutine, Generator, Mapping
from contextlib import AbstractContextManager
from functools import partial, wraps
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

from agentboundary._io.threads import in_thread
from agentboundary.sandbox.commands.execution import ExecStream
from agentboundary.sandbox.settings import Duration
from agentboundary.sandbox.types import Chunk, CommandLine, ExecResult, PreparedCommand
from agentboundary.sandbox.workspace import SessionWrapper
from agentboundary.sdk.sandbox import Sandbox

_P = ParamSpec("_P")
_R = TypeVar("_R")
_Blocking = TypeVar("_Blocking", bound=AbstractContextManager[Any])


class AsyncWrapper(Generic[_Blocking]):
    """Wraps a blocking object, and passes its properties through."""

    def __init__(self, blocking: _Blocking) -> None:
        self.blocking: _Blocking = blocking

    def __getattr__(self, name: str) -> Any:
        return getattr(self.blocking, name)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: Any) -> None:
        await in_thread(partial(self.blocking.__exit__, *exception))


_Wrapper = TypeVar("_Wrapper", bound=AsyncWrapper[Any])


class AsyncOpener(Coroutine[Any, Any, _Wrapper]):
    """Opens a sandbox or session under `await`, `async with` or `asyncio.create_task`."""

    def __init__(self, make: Callable[[], _Wrapper]) -> None:
        self._opening = in_thread(make, undo=lambda wrapper: wrapper.blocking.close())

    def __await__(self) -> Generator[Any, None, _Wrapper]:
        return self._opening.__await__()

    def send(self, value: Any) -> Any:
        return self._opening.send(value)

    def throw(self, *exception: Any) -> Any:
        return self._opening.throw(*exception)

    def close(self) -> None:
        self._opening.close()

    async def __aenter__(self) -> _Wrapper:
        self._opened = await self
        return self._opened

    async def __aexit__(self, *exception: Any) -> None:
        await self._opened.__aexit__(*exception)


class AsyncExecStream:
    def __init__(self, execution: PreparedCommand) -> None:
        self._execution = execution
        self._stream: ExecStream | None = None

    @property
    def exit_code(self) -> int | None:
        return self._stream.exit_code if self._stream else None

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Chunk:
        if (chunk := await in_thread(self._next, self._execution.cancel)) is None:
            raise StopAsyncIteration
        return chunk

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_exception: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        if self._stream:
            await in_thread(self._stream.close)

    def _next(self) -> Chunk | None:
        self._stream = self._stream or ExecStream(self._execution)
        return next(self._stream, None)


def async_method(method: Callable[Concatenate[Any, _P], _R]) -> Callable[Concatenate[Any, _P], Awaitable[_R]]:
    @wraps(method)
    async def call(self: Any, /, *arguments: _P.args, **options: _P.kwargs) -> _R:
        result = await in_thread(partial(getattr(self.blocking, method.__name__), *arguments, **options))
        return self if result is self.blocking else result  # type: ignore[no-any-return]

    return call


def async_exec(
    prepare: Callable[Concatenate[Any, _P], PreparedCommand],
) -> Callable[Concatenate[Any, _P], Awaitable[ExecResult]]:
    async def exec(self: Any, /, *arguments: _P.args, **options: _P.kwargs) -> ExecResult:
        """Runs the command to its end. Cancelling the task kills it."""
        execution: PreparedCommand = self.blocking.prepare(*arguments, **options)
        return await in_thread(execution.result, execution.cancel)

    return exec


def async_stream(
    prepare: Callable[Concatenate[Any, _P], PreparedCommand],
) -> Callable[Concatenate[Any, _P], AsyncExecStream]:
    def exec_stream(self: Any, /, *arguments: _P.args, **options: _P.kwargs) -> AsyncExecStream:
        return AsyncExecStream(self.blocking.prepare(*arguments, **options))

    return exec_stream


def _opened(make: Callable[_P, Sandbox]) -> Callable[_P, "AsyncOpener[AsyncSandbox]"]:
    @wraps(make, updated=())
    def open_sandbox(*arguments: _P.args, **options: _P.kwargs) -> "AsyncOpener[AsyncSandbox]":
        return AsyncOpener(lambda: AsyncSandbox(make(*arguments, **options)))

    return open_sandbox


class AsyncSessionWrapper(AsyncWrapper[SessionWrapper]):
    close = async_method(SessionWrapper.close)
    exec = async_exec(SessionWrapper.prepare)
    exec_stream = async_stream(SessionWrapper.prepare)

    async def run(self, command: str, timeout: Duration = 60, raise_on_error: bool = False) -> ExecResult:
        result = await self.exec(command, timeout)
        return result.raise_on_error() if raise_on_error else result


class AsyncSandbox(AsyncWrapper[Sandbox]):
    """`Sandbox`, with coroutines for its methods."""

    from_local = staticmethod(_opened(Sandbox.from_local))
    from_codebase = staticmethod(_opened(Sandbox.from_codebase))
    connect = staticmethod(_opened(Sandbox.connect))
    exec = async_exec(Sandbox.prepare)
    exec_stream = async_stream(Sandbox.prepare)
    start = async_method(Sandbox.start)
    stop = async_method(Sandbox.stop)
    refresh = async_method(Sandbox.refresh)
    close = async_method(Sandbox.close)
    destroy = async_method(Sandbox.destroy)
    attach = async_method(Sandbox.attach)
    read_file = async_method(Sandbox.read_file)
    read_file_bytes = async_method(Sandbox.read_file_bytes)
    write_file = async_method(Sandbox.write_file)
    list_files = async_method(Sandbox.list_files)
    explain = async_method(Sandbox.explain)
    diff = async_method(Sandbox.diff)
    patch = async_method(Sandbox.patch)
    commit = async_method(Sandbox.commit)
    discard = async_method(Sandbox.discard)
    receipts = async_method(Sandbox.receipts)
    checkpoint = async_method(Sandbox.checkpoint)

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
    ) -> AsyncOpener[AsyncSessionWrapper]:
        return AsyncOpener(lambda: AsyncSessionWrapper(self.blocking.session(shell, env)))

    async def sessions(self) -> list[AsyncSessionWrapper]:
        return [AsyncSessionWrapper(session) for session in await in_thread(self.blocking.sessions)]
