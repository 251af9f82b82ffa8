"""Connects a command to the caller's own input and output.

The command never gets the caller's descriptors: through /proc it could reopen a redirected file for writing,
or leave a terminal in any state. It gets pipes or a second terminal, and we relay.
"""

import os
import select
import signal
import sys
import termios
import threading
import tty
from contextlib import ExitStack, closing, suppress
from types import FrameType

from agentboundary.sandbox.commands.jobs import Command, PipedJob, start_timer
from agentboundary.sandbox.runtimes.base import Launch, Runtime
from agentboundary.sandbox.runtimes.descriptors import close_in_place, owned, read_now
from agentboundary.sandbox.runtimes.processes import ProcessTable
from agentboundary.sandbox.types import Chunk

_FORWARDED = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
_GRACE_SECONDS = 5.0


def has_terminal() -> bool:
    return os.isatty(0) and os.isatty(1) and _may_read_input()


def terminal_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in ("TERM", "COLORTERM") if name in os.environ}


class AttachedJob(PipedJob):
    """A job that relays this process's input, output and signals."""

    output_may_block = True
    may_use_standby = False  # it may need a terminal

    def __init__(self, runtime: Runtime, command: Command) -> None:
        if sys.stdout:
            sys.stdout.flush()
        self._terminal = has_terminal()
        super().__init__(runtime, command, b"", self._show)
        if threading.current_thread() is threading.main_thread():
            handlers = dict.fromkeys(_FORWARDED, self._forward) | {signal.SIGWINCH: self._resize}
            for number, handler in handlers.items():
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    self.resources.callback(signal.signal, number, signal.signal(number, handler))

    def _connect(self, command: Command, ours: ExitStack, theirs: ExitStack) -> tuple[int, Launch]:
        if not self._terminal:
            return super()._connect(command, ours, theirs)
        outer, inner = os.openpty()
        owned(ours, outer)
        owned(theirs, inner)
        modes = termios.tcgetattr(0)
        termios.tcsetattr(inner, termios.TCSANOW, modes)
        termios.tcsetwinsize(outer, termios.tcgetwinsize(0))
        ours.callback(_restore, modes)
        tty.setraw(0, termios.TCSANOW)
        self._watch_output(outer, "stdout")
        writer = owned(ours, os.dup(outer))
        stderr = inner if os.isatty(2) else self._output_pipe("stderr", ours, theirs)
        return writer, Launch(*command, inner, inner, stderr, terminal=True)

    def _on_all_sent(self) -> None:
        if _may_read_input():
            self.watched[0] = (select.POLLIN, self._on_input)
        else:
            super()._on_all_sent()

    def _on_input(self, descriptor: int) -> None:
        if (data := read_now(descriptor)) is None:
            return
        del self.watched[descriptor]
        if data:
            self._unsent = memoryview(data)
            self._on_writable(self._input)
        elif self._terminal:
            self._forward(signal.SIGHUP, None)
        else:
            super()._on_all_sent()

    def _show(self, chunk: Chunk) -> None:
        target, rest = 1 if chunk.stream == "stdout" else 2, memoryview(chunk)
        # If that stream was closed at start-up, its number now belongs to another file.
        while rest and (sys.__stdout__ if target == 1 else sys.__stderr__):
            try:
                rest = rest[os.write(target, rest) :]
            except BlockingIOError:
                select.select([], [target], [])
            except OSError:  # as after `| head`: the command should find its output closed too
                source = next(reader for reader, stream in self._outputs.items() if stream == chunk.stream)
                self.watched.pop(source, None)
                close_in_place(source)
                return

    def _resize(self, _number: int, _frame: FrameType | None) -> None:
        if self._terminal:
            with suppress(termios.error):
                termios.tcsetwinsize(self._input, termios.tcgetwinsize(0))

    def _forward(self, number: int, _frame: FrameType | None) -> None:
        if number != signal.SIGINT:
            self.resources.callback(start_timer(_GRACE_SECONDS, self.abort).cancel)
        # The interrupted code may hold the process's lock, so another thread does the work.
        threading.Thread(target=self._signal_all, args=(number,), daemon=True).start()

    def _signal_all(self, number: int) -> None:
        try:
            with closing(ProcessTable(self.process.host_pid())) as table:
                pids = table.descendants(table.root)
                for pid in pids:
                    table.send(pid, number)
        except OSError:
            pids = []
        if not pids:  # it has not begun yet
            self.process.kill()


def _may_read_input() -> bool:
    """Whether stdin may be read. A background job would be stopped for it."""
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return sys.__stdin__ is not None


def _restore(modes: list[int | list[int | bytes]]) -> None:
    # The flush keeps the terminal's replies to queries from reaching the caller's shell.
    with suppress(termios.error):
        termios.tcsetattr(0, termios.TCSAFLUSH, modes)
