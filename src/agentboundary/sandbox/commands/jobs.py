"""Running commands: their descriptors, and how to end them."""

import os
import select
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Literal, NamedTuple

from agentboundary.sandbox.runtimes.base import Launch, Runtime
from agentboundary.sandbox.runtimes.descriptors import MAX_PIPE_SIZE, close_in_place, pipe, read_now
from agentboundary.sandbox.types import Chunk

Stream = Literal["stdout", "stderr"]
Sink = Callable[[Chunk], None]


class Job(ABC):
    """A running command. `watched` maps each descriptor to its poll events and handler."""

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
        """Relays the last output and cleans up. Returns the exit code, or None if it never started."""

    def _watch_output(self, descriptor: int, stream: Stream) -> None:
        os.set_blocking(descriptor, False)
        self._outputs[descriptor] = stream
        self.watched[descriptor] = (select.POLLIN, self._on_output)

    def _on_output(self, descriptor: int) -> int:
        if data := read_now(descriptor):
            self._sink(Chunk(data, self._outputs[descriptor]))
        elif data is not None:
            self.watched.pop(descriptor, None)
        return len(data or b"")

    def _drain_outputs(self) -> None:
        """Relays what the pipes hold now, without waiting for a background job to close them."""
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

    may_use_standby = True

    def __init__(self, runtime: Runtime, command: Command, stdin: bytes, sink: Sink) -> None:
        super().__init__(sink)
        self._unsent = memoryview(stdin)
        if self.may_use_standby and (piped := runtime.spawn_on_standby(*command)):
            self.process, self._input, self.resources = piped.process, piped.stdin, piped.pipes
            self._watch_output(piped.stdout, "stdout")
            self._watch_output(piped.stderr, "stderr")
        else:
            with ExitStack() as theirs, ExitStack() as ours:
                self._input, launch = self._connect(command, ours, theirs)
                self.process = runtime.spawn(launch)
                self.resources = ours.pop_all()
        os.set_blocking(self._input, False)
        self.watched[self.process.ended] = (select.POLLIN, self._on_end)
        self._on_writable(self._input)

    def is_running(self) -> bool:
        return self.process.is_running()

    def abort(self) -> None:
        self.process.kill()

    def finish(self) -> int | None:
        with self.resources:
            exit_code = self.process.wait()
            self._drain_outputs()
            return exit_code

    def _connect(self, command: Command, ours: ExitStack, theirs: ExitStack) -> tuple[int, Launch]:
        """Opens the streams. Returns our end of stdin, and the command to launch."""
        stdin, writer = pipe(theirs, ours)
        outputs = self._output_pipe("stdout", ours, theirs), self._output_pipe("stderr", ours, theirs)
        return writer, Launch(*command, stdin, *outputs)

    def _output_pipe(self, stream: Stream, ours: ExitStack, theirs: ExitStack) -> int:
        reader, writer = pipe(ours, theirs)
        self._watch_output(reader, stream)
        return writer

    def _on_end(self, _descriptor: int) -> None:
        self.ended = True

    def _on_writable(self, writer: int) -> None:
        self.watched[writer] = (select.POLLOUT, self._on_writable)
        try:
            self._unsent = self._unsent[os.write(writer, self._unsent) :]
        except BlockingIOError:
            return
        except OSError:  # nobody reads it any more
            del self.watched[writer]
            return
        if not self._unsent:
            del self.watched[writer]
            self._on_all_sent()

    def _on_all_sent(self) -> None:
        close_in_place(self._input)


def start_timer(seconds: float, action: Callable[[], object]) -> threading.Timer:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
    return timer
