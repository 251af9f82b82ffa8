"""A shell that stays open between commands.

Nothing is spliced into a command or its output. Each command is a file that the shell sources, with named
pipes of its own for stdout and stderr; the shell's own stdin and stdout carry only orders and statuses.
The shell is interactive, because only then does it survive a syntax error and abandon a command on SIGINT.
If it ends all the same (`exit`, `set -e`), another takes over with its directory and variables.
"""

import os
import re
import select
import shutil
import signal
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress

from agentboundary.sandbox.commands.jobs import Job, Sink, Stream
from agentboundary.sandbox.errors import SessionClosedError, SessionError
from agentboundary.sandbox.runtimes.base import CONTROL, KILLED, WORKSPACE, Launch, Runtime
from agentboundary.sandbox.runtimes.descriptors import READ_SIZE, is_readable, owned, pipe
from agentboundary.sandbox.runtimes.processes import ProcessTable

_OPTIONS = {
    "bash": ("--norc", "--noprofile", "--noediting", "+H", "+o", "history"),
    "zsh": ("-f", "+Z", "-o", "posixbuiltins"),
}
# BusyBox's line editor takes SIGCHLD for the end of its input, so that shell reads its orders as a script.
_SUPERVISOR = """
trap : HUP INT TERM
case $(readlink -f "$(command -v "$1")" 2>/dev/null) in *busybox*) set -- "$@" /dev/stdin ;; esac
while :; do
    "$@"
    printf '\\nended %d 0\\n' $?
    while read -r order || exit; [ "$order" != restart ]; do :; done
done
"""
_SET_UP = """
[ -r {state} ] && \\command . {state}
__sandbox_save() {{ __sandbox_directory=$PWD; {{ \\export -p; \\set; }} >|{state}; }}
__sandbox_report() {{ \\command printf '\\n%s %d %d\\n' "$1" $? $$; __sandbox_busy=; __sandbox_save || :; }}
__sandbox_begin() {{ __sandbox_busy=1; \\trap '{on_abort}' USR2; return "$1"; }}
\\trap : USR2
\\trap __sandbox_save EXIT
cd "${{__sandbox_directory:-$PWD}}"
"""
# A shell that is waiting for a child ignores SIGINT unless the child dies of it, but it always runs a trap.
_ON_ABORT = r'[ -z "$__sandbox_busy" ] || { __sandbox_busy=; \trap - INT; \kill -INT $$; }'
_STATUS = re.compile(rb"^(ended|done-\d+) (\d{1,3}) (\d{1,9})\n", re.MULTILINE)
_START_SECONDS = 30.0
_ABANDON_SECONDS = 1.0


class Shell:
    """One command at a time; the caller sees to that."""

    def __init__(self, runtime: Runtime, session_id: str, program: str, env: Mapping[str, str]) -> None:
        self.session_id = session_id
        self.closing = self.closed = False  # any thread may set `closing`, to refuse further commands
        self.last_status = 0
        self.folder = runtime.layout.control / session_id
        self._program = program
        self._turn = 0
        self._heard = b""
        self._pid: int | None = None
        options = _OPTIONS.get(os.path.basename(program), ())
        argv = ["/bin/sh", "-c", _SUPERVISOR, "sh", program, *options, "+m", "-i"]
        with ExitStack() as theirs, ExitStack() as ours:
            self.folder.mkdir()
            ours.callback(shutil.rmtree, self.folder, ignore_errors=True)
            their_orders, self._orders = pipe(theirs, ours)
            self.statuses, their_statuses = pipe(ours, theirs)
            prompts = theirs.enter_context(open(os.devnull, "wb")).fileno()
            self.process = runtime.spawn(Launch(argv, env, WORKSPACE, their_orders, their_statuses, prompts))
            ours.callback(self.process.wait)
            ours.callback(self.process.kill)
            theirs.close()
            os.set_blocking(self._orders, False)
            self._set_up()
            self.table = ProcessTable(self.process.host_pid())
            ours.callback(self.table.close)
            self._resources = ours.pop_all()

    def close(self) -> None:
        self.closed = True
        self._resources.close()

    def start(self, command: str, sink: Sink) -> Job:
        self.poll_status()  # the shell may have been killed while it was idle
        if self.closing or self.closed:
            raise SessionClosedError(self.session_id)
        if self._pid is None:
            self._order("\nrestart")
            self._set_up()
        return _ShellJob(self, command, sink)

    def next_name(self) -> str:
        self._turn += 1
        return str(self._turn)

    def source(self, name: str) -> None:
        file = f"{CONTROL}/{self.session_id}/{name}"
        self._order(
            f"__sandbox_begin {self.last_status} && :; "
            f"\\command . {file} </dev/null >|{file}.stdout 2>|{file}.stderr\n__sandbox_report done-{name}"
        )

    def read_status(self) -> bool:
        """Whether the latest order has been carried out, which sets `last_status`."""
        data = os.read(self.statuses, READ_SIZE)
        if not data:
            self.last_status = self.process.wait() or KILLED
            self.close()
            return True
        heard, self._heard = self._heard + data, (self._heard + data).rpartition(b"\n")[2][-64:]
        done = False
        for word, status, pid in _STATUS.findall(heard):
            if word == b"ended":
                self._pid = None
            elif word == b"done-%d" % self._turn:
                self._pid = int(pid)
            else:
                continue
            self.last_status, done = int(status), True
        return done

    def poll_status(self, seconds: float = 0) -> bool:
        """Like `read_status`, but waits no longer than that for a report."""
        return not self.closed and is_readable(self.statuses, seconds) and self.read_status()

    def abandon(self, earlier: set[int]) -> None:
        """Kills what the current command started, and has the shell drop the rest of it."""
        if (shell := self._pid) is None:
            return
        report = f"__sandbox_report done-{self.next_name()}"
        started = time.monotonic()
        done = False
        while not self.closed:
            waited = time.monotonic() - started
            victims = self.table.started_by(shell, earlier)
            # Told before each kill, since it may only just have begun, and would go on to the next statement.
            if not done:
                self.table.send(shell, signal.SIGUSR2)
            for pid in victims:
                self.table.send(pid, signal.SIGKILL)
            if waited > 5 * _ABANDON_SECONDS:
                self.close()
            elif done and not victims:
                return
            elif not done:
                if waited > _ABANDON_SECONDS:
                    self.table.send(shell, signal.SIGKILL)
                self._order(report)  # again and again, since an interrupt empties the shell's input
                done = self.poll_status(0.05)

    def _set_up(self) -> None:
        last_status = self.last_status
        script = _SET_UP.format(state=f"/dev/shm/.{self.session_id}", on_abort=_ON_ABORT)
        self._order(f"{script}__sandbox_report done-{self.next_name()}")
        deadline = time.monotonic() + _START_SECONDS
        while self._pid is None and is_readable(self.statuses, deadline - time.monotonic()):
            if self.read_status():
                break
        if self._pid is None:
            raise SessionError(f"{self._program} did not start in the sandbox, or is not a POSIX shell")
        self.last_status = last_status

    def _order(self, line: str) -> None:
        with suppress(BrokenPipeError, BlockingIOError):  # a dead or deaf shell shows in its statuses
            os.write(self._orders, f"{line}\n".encode())


class _ShellJob(Job):
    def __init__(self, shell: Shell, command: str, sink: Sink) -> None:
        super().__init__(sink)
        self._shell = shell
        self._earlier = shell.table.listed()
        name = shell.next_name()
        with ExitStack() as until_the_end, ExitStack() as readers:
            (shell.folder / name).write_bytes(os.fsencode(command))
            until_the_end.callback((shell.folder / name).unlink, missing_ok=True)
            streams: tuple[Stream, Stream] = ("stdout", "stderr")
            for stream in streams:
                fifo = shell.folder / f"{name}.{stream}"
                os.mkfifo(fifo, 0o600)
                until_the_end.callback(fifo.unlink, missing_ok=True)
                reader = owned(readers, os.open(fifo, os.O_RDONLY | os.O_NONBLOCK))
                # A writer of our own keeps the pipe from seeming finished before the shell has opened it.
                owned(until_the_end, os.open(fifo, os.O_WRONLY))
                self._watch_output(reader, stream)
            self._files = until_the_end.pop_all()
            readers.pop_all()
        self.watched[shell.statuses] = (select.POLLIN, self._on_status)
        shell.source(name)

    def is_running(self) -> bool:
        self.ended = self.ended or self._shell.poll_status()
        return not self.ended

    def abort(self) -> None:
        self._shell.abandon(self._earlier)

    def finish(self) -> int:
        self._files.close()
        try:
            self._pass_on_the_rest()
        finally:
            for reader in self._outputs:
                if _discard(reader):
                    os.close(reader)
                else:
                    threading.Thread(target=_drain, args=(reader,), name="sandbox-drain", daemon=True).start()
        return self._shell.last_status

    def _on_status(self, _descriptor: int) -> None:
        self.ended = self._shell.read_status()


def _discard(reader: int) -> bool:
    """Whether the pipe has no writer left."""
    try:
        return not os.read(reader, READ_SIZE)
    except BlockingIOError:
        return False


def _drain(reader: int) -> None:
    """Lets a background job write on after its command has ended, without blocking or SIGPIPE."""
    while is_readable(reader, None) and not _discard(reader):
        pass
    os.close(reader)
