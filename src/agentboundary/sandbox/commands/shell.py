"""A shell that stays open between commands.

The shell sources each command from a file, with its own FIFOs for stdout and stderr. The shell's stdin and
stdout carry only our control lines and its status reports. It is interactive, so that it survives syntax errors
and SIGINT. If it exits (`exit`, `set -e`), a new one restores its directory and variables.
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
from agentboundary.sandbox.runtimes.base import CONTROL, KILLED, Launch, Runtime
from agentboundary.sandbox.runtimes.descriptors import READ_SIZE, is_readable, owned, pipe, read_now
from agentboundary.sandbox.runtimes.processes import ProcessTable

_OPTIONS = {
    "bash": ("--norc", "--noprofile", "--noediting", "+H", "+o", "history"),
    "zsh": ("-f", "+Z", "-o", "posixbuiltins"),
}
# BusyBox's line editor mistakes SIGCHLD for end of input, so it gets a script instead.
_SUPERVISOR = """
trap : HUP INT TERM
case $(readlink -f "$(command -v "$1")" 2>/dev/null) in *busybox*) set -- "$@" /dev/stdin ;; esac
while :; do
    "$@"
    printf '\\nended %d 0\\n' $?
    while read -r order || exit; [ "$order" != restart ]; do :; done
done
"""
# `__sandbox_reenter` serves when the host has deleted the current folder and made it again, as git does.
_SET_UP = """
[ -r {state} ] && \\command . {state}
__sandbox_save() {{ __sandbox_directory=$PWD; {{ \\export -p; \\set; }} >|{state}; }}
__sandbox_report() {{ \\command printf '\\n%s %d %d\\n' "$1" $? $$; __sandbox_busy=; __sandbox_save || :; }}
__sandbox_reenter() {{ [ -d . ] || \\command cd "$PWD" 2>/dev/null || :; }}
__sandbox_begin() {{ __sandbox_reenter; __sandbox_busy=1; \\trap '{on_abort}' USR2; return "$1"; }}
\\trap : USR2
\\trap __sandbox_save EXIT
cd "${{__sandbox_directory:-$PWD}}"
"""
# A waiting shell ignores SIGINT unless its child dies of it, but it always runs a trap.
_ON_ABORT = r'[ -z "$__sandbox_busy" ] || { __sandbox_busy=; \trap - INT; \kill -INT $$; }'
_STATUS = re.compile(rb"^(ended|done-\d+) (\d{1,3}) (\d{1,9})\n", re.MULTILINE)
_START_SECONDS = 30.0
_INTERRUPT_SECONDS = 1.0


class Shell:
    """A shell in the sandbox. The caller must run one command at a time."""

    def __init__(self, runtime: Runtime, session_id: str, program: str, env: Mapping[str, str]) -> None:
        self.session_id = session_id
        self.closing = self.closed = False  # any thread may set `closing`, to refuse further commands
        self.last_status = 0
        self.folder = runtime.layout.control / session_id
        self._program = program
        self._sequence = 0
        self._partial = b""
        self._pid: int | None = None
        options = _OPTIONS.get(os.path.basename(program), ())
        argv = ["/bin/sh", "-c", _SUPERVISOR, "sh", program, *options, "+m", "-i"]
        with ExitStack() as theirs, ExitStack() as ours:
            self._resources = ours  # `_set_up` closes the shell if it dies
            self.folder.mkdir()
            ours.callback(shutil.rmtree, self.folder, ignore_errors=True)
            stdin, self._input = pipe(theirs, ours)
            self.statuses, stdout = pipe(ours, theirs)
            prompts = theirs.enter_context(open(os.devnull, "wb")).fileno()
            self.process = runtime.spawn(Launch(argv, env, str(runtime.layout.place), stdin, stdout, prompts))
            ours.callback(self.process.wait)
            ours.callback(self.process.kill)
            theirs.close()
            os.set_blocking(self._input, False)
            self._set_up()
            self.table = ProcessTable(self.process.host_pid())
            ours.callback(self.table.close)
            self._resources = ours.pop_all()

    def close(self) -> None:
        self.closed = True
        self._resources.close()

    def start(self, command: str, sink: Sink) -> Job:
        self.read_status()  # the shell may have been killed while it was idle
        if self.closing or self.closed:
            raise SessionClosedError(self.session_id)
        if self._pid is None:
            self._send("\nrestart")
            self._set_up()
        return _ShellJob(self, command, sink)

    def next_name(self) -> str:
        self._sequence += 1
        return str(self._sequence)

    def source(self, name: str) -> None:
        file = f"{CONTROL}/{self.session_id}/{name}"
        self._send(
            f"__sandbox_begin {self.last_status} && :; "
            f"\\command . {file} </dev/null >|{file}.stdout 2>|{file}.stderr\n__sandbox_report done-{name}"
        )

    def read_status(self, seconds: float = 0) -> bool:
        """Reads any reports into `last_status`. Returns whether the latest command has ended."""
        if self.closed or not is_readable(self.statuses, seconds):
            return False
        data = os.read(self.statuses, READ_SIZE)
        if not data:
            self.last_status = self.process.wait() or KILLED
            self.close()
            return True
        lines, self._partial = self._partial + data, (self._partial + data).rpartition(b"\n")[2][-64:]
        done = False
        for word, status, pid in _STATUS.findall(lines):
            if word == b"ended":
                self._pid = None
            elif word == b"done-%d" % self._sequence:
                self._pid = int(pid)
            else:
                continue
            self.last_status, done = int(status), True
        return done

    def interrupt(self, earlier: set[int]) -> None:
        """Kills what the current command started, and has the shell drop the rest of it."""
        if (shell := self._pid) is None:
            return
        report = f"__sandbox_report done-{self.next_name()}"
        started = time.monotonic()
        done = False
        while not self.closed:
            waited = time.monotonic() - started
            children = self.table.descendants(shell, earlier)
            # Signal the shell before each kill, or it could go on to the next statement.
            if not done:
                self.table.send(shell, signal.SIGUSR2)
            for pid in children:
                self.table.send(pid, signal.SIGKILL)
            if waited > 5 * _INTERRUPT_SECONDS:
                self.close()
            elif done and not children:
                return
            elif not done:
                if waited > _INTERRUPT_SECONDS:
                    self.table.send(shell, signal.SIGKILL)
                self._send(report)  # repeated, since an interrupt empties the shell's input
                done = self.read_status(0.05)

    def _set_up(self) -> None:
        last_status = self.last_status
        script = _SET_UP.format(state=f"/dev/shm/.{self.session_id}", on_abort=_ON_ABORT)
        self._send(f"{script}__sandbox_report done-{self.next_name()}")
        deadline = time.monotonic() + _START_SECONDS
        while (left := deadline - time.monotonic()) > 0 and not self.read_status(left):
            pass
        if self._pid is None:
            raise SessionError(f"{self._program} did not start in the sandbox, or is not a POSIX shell")
        self.last_status = last_status

    def _send(self, line: str) -> None:
        with suppress(BrokenPipeError, BlockingIOError):  # a dead or stuck shell is noticed by its reports
            os.write(self._input, f"{line}\n".encode())


class _ShellJob(Job):
    def __init__(self, shell: Shell, command: str, sink: Sink) -> None:
        super().__init__(sink)
        self._shell = shell
        self._earlier = shell.table.pids()
        name = shell.next_name()
        with ExitStack() as files, ExitStack() as readers:
            (shell.folder / name).write_bytes(os.fsencode(command))
            files.callback((shell.folder / name).unlink, missing_ok=True)
            streams: tuple[Stream, Stream] = ("stdout", "stderr")
            for stream in streams:
                fifo = shell.folder / f"{name}.{stream}"
                os.mkfifo(fifo, 0o600)
                files.callback(fifo.unlink, missing_ok=True)
                reader = owned(readers, os.open(fifo, os.O_RDONLY | os.O_NONBLOCK))
                # Our own writer prevents an end of file before the shell opens the pipe.
                owned(files, os.open(fifo, os.O_WRONLY))
                self._watch_output(reader, stream)
            self._files = files.pop_all()
            readers.pop_all()
        self.watched[shell.statuses] = (select.POLLIN, lambda _descriptor: self.is_running())
        shell.source(name)

    def is_running(self) -> bool:
        self.ended = self.ended or self._shell.read_status()
        return not self.ended

    def abort(self) -> None:
        self._shell.interrupt(self._earlier)

    def finish(self) -> int:
        self._files.close()
        try:
            self._drain_outputs()
        finally:
            for reader in self._outputs:
                if read_now(reader) == b"":  # no writer is left
                    os.close(reader)
                else:
                    threading.Thread(
                        target=_discard, args=(reader,), name="sandbox-drain", daemon=True
                    ).start()
        return self._shell.last_status


def _discard(reader: int) -> None:
    """Discards a background job's later output, so that it neither blocks nor gets SIGPIPE."""
    while is_readable(reader, None) and read_now(reader) != b"":
        pass
    os.close(reader)
