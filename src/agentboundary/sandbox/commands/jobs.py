"""A command while it runs: the descriptors to watch, and how to end it."""

import os
import select
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Literal, NamedTuple

from agentboundary.sandbox.runtimes.base import Launch, Runtime
from agentboundary.sandbox.runtimes.descriptors import MAX_PIPE_SIZE, READ_SIZE, pipe
from agentboundary.sandbox.types import Chunk

Stream = Literal["stdout", "stderr"]
Sink = Callable[[Chunk], None]


class Job(ABC):
    """Subclasses put descriptors in `watched`, each with its poll events and what to do about them."""

    output_may_block = False  # if so, a timer thread calls `is_running` and `abort` at the deadline

    def __init__(self, sink: Sink) -> None:
        self.watched: dict[int, tuple[int, Callable[[int], object]]] = {}
        self.ended = False
        self._sink = sink
        self._outputs: dict[int, Stream] = {}

    @abstractmethod
    def is_running(self) -> bool:
        """Checks the command itself, since `ended` lags while the watching thread is busy."""

    @abstractmethod
    def abort(self) -> None:
        """Kills the command and all that it started."""

    @abstractmethod
    def finish(self) -> int | None:
        """Passes on the last output and frees everything. The exit code, or None if it never began."""

    def _watch_output(self, descriptor: int, stream: Stream) -> None:
        os.set_blocking(descriptor, False)
        self._outputs[descriptor] = stream
        self.watched[descriptor] = (select.POLLIN, self._on_output)

    def _on_output(self, descriptor: int) -> int:
        try:
            data = os.read(descriptor, READ_SIZE)
        except BlockingIOError:
            return 0
        except OSError:  # how a pseudo-terminal says that its other side has closed
            data = b""
        if data:
            self._sink(Chunk(data, self._outputs[descriptor]))
        else:
            self.watched.pop(descriptor, None)
        return len(data)

    def _pass_on_the_rest(self) -> None:
        """Takes what the pipes hold now. It does not wait for their end, which a background job may put off."""
        for descriptor in self._outputs:
            room = MAX_PIPE_SIZE
            while room > 0 and descriptor in self.watched and (size := self._on_output(descriptor)):
                room -= size


class Command(NamedTuple):
    argv: Sequence[str]
    env: Mapping[str, str]
    workdir: str


class PipedJob(Job):
    """A command in processes of its own, with pipes for its input and output."""

    def __init__(self, runtime: Runtime, command: Command, stdin: bytes, sink: Sink) -> None:
        super().__init__(sink)
        self._unsent = memoryview(stdin)
        with ExitStack() as theirs, ExitStack() as ours:
            self._feed, launch = self._connect(command, ours, theirs)
            self.process = runtime.spawn(launch)
            self.resources = ours.pop_all()
        os.set_blocking(self._feed, False)
        self.watched[self.process.fileno()] = (select.POLLIN, self._on_end)
        self._on_room(self._feed)

    def is_running(self) -> bool:
        return not self.ended and self.process.is_running()

    def abort(self) -> None:
        self.process.kill()

    def finish(self) -> int | None:
        with self.resources:
            exit_code = self.process.wait()
            self._pass_on_the_rest()
            return exit_code

    def _connect(self, command: Command, ours: ExitStack, theirs: ExitStack) -> tuple[int, Launch]:
        """Our end of the command's input, and the command with its own ends."""
        stdin, feed = pipe(theirs, ours)
        outputs = self._output_pipe("stdout", ours, theirs), self._output_pipe("stderr", ours, theirs)
        return feed, Launch(*command, stdin, *outputs)

    def _output_pipe(self, stream: Stream, ours: ExitStack, theirs: ExitStack) -> int:
        reader, writer = pipe(ours, theirs)
        self._watch_output(reader, stream)
        return writer

    def _on_end(self, _descriptor: int) -> None:
        self.ended = True

    def _on_room(self, feed: int) -> None:
        self.watched[feed] = (select.POLLOUT, self._on_room)
        try:
            self._unsent = self._unsent[os.write(feed, self._unsent) :]
        except BlockingIOError:
            return
        except OSError:  # nobody reads it any more
            del self.watched[feed]
            return
        if not self._unsent:
            del self.watched[feed]
            self._on_all_sent()

    def _on_all_sent(self) -> None:
        close_in_place(self._feed)


def start_timer(seconds: float, action: Callable[[], object]) -> threading.Timer:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
    return timer


def close_in_place(descriptor: int) -> None:
    """Closes the file but keeps the number taken, so that its owner can still close that."""
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, descriptor, inheritable=False)
    os.close(nothing)
