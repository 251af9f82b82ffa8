"""Confines the next command's process ahead of time, since that takes most of a short command's time.

A standby process is confined as any other is, and serves one command. Until then its first process waits for
the command's words on its standard input. It is dropped if a process started now would differ from it.
"""

import os
import re
import select
import shlex
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial

from agentboundary.sandbox.runtimes.base import Launch, PipedProcess, Process
from agentboundary.sandbox.runtimes.descriptors import READ_SIZE, close_in_place, is_readable, owned, pipe

# Reports that it is confined, then replaces its arguments by one line of quoted words. "$1" is a newline.
AWAIT_COMMAND = 'echo; read -r __sandbox_words || exit; eval "set -- $__sandbox_words"; '
_PLAIN_TEXT = re.compile(r"[\t -~]*")  # what every shell reads alike, in every locale
_BINDS = ("--bind", "--ro-bind")
_INHERITED_STATUS = re.compile(rb"(?m)^(?:Umask|Uid|Gid|Groups|Cpus_allowed):.*")
_IDLE_SECONDS = 30.0
_SET_UP_SECONDS = 0.25  # a command waits no longer for a process that is still being confined

_places = threading.Semaphore(4)  # for so many sandboxes at a time, which bounds the memory
_open_inputs: set[int] = set()

Start = Callable[[Launch], Process]


class Standby:
    """A sandbox's standby processes: one, or two while commands come faster than one is confined."""

    def __init__(self, start: Start, root: Sequence[str], namespace_of: int) -> None:
        """`start` runs AWAIT_COMMAND first. It binds what `root` names in the mount namespace of that pid."""
        self._confine = partial(_Waiting, start, _binds(root), f"/proc/{namespace_of}")
        self._changed = threading.Condition()
        self._waiting: deque[_Waiting] = deque()
        self._env: Mapping[str, str] | None = None
        self._wanted = self._missing = 0
        self._closed = False
        self._keeper: threading.Thread | None = None

    def take(self, argv: Sequence[str], env: Mapping[str, str], workdir: str) -> PipedProcess | None:
        """Starts the command in a standby process. Returns None if there is none that fits."""
        line = " ".join(map(shlex.quote, (workdir, *argv))).replace("\n", "'\"$1\"'")
        # A longer line might arrive in part.
        if len(line) >= select.PIPE_BUF or not _PLAIN_TEXT.fullmatch(line):
            return None
        with self._changed:
            # Only a second command with the same variables suggests a third.
            self._wanted, self._env = int(env == self._env), dict(env)
            if is_hurried := self._missing > 0:
                self._changed.wait_for(lambda: self._waiting or not self._missing, _SET_UP_SECONDS)
            if not self._waiting:
                return None
            waiting = self._waiting.popleft()
            if is_hurried or not waiting.is_confined():
                self._wanted *= 2
        with ExitStack() as unused:
            unused.callback(waiting.drop)
            with suppress(OSError):
                if waiting.is_confined(_SET_UP_SECONDS) and waiting.is_current(env):
                    started = waiting.run(line)
                    unused.pop_all()
                    return started
        return None

    def replenish(self) -> None:
        """Has the processes for the next commands confined in the background."""
        with self._changed:
            if self._closed or len(self._waiting) >= self._wanted:
                return
            if self._keeper is None:
                if not _places.acquire(blocking=False):
                    return
                keeper = threading.Thread(target=self._keep, name="sandbox-standby", daemon=True)
                try:
                    keeper.start()
                except RuntimeError:  # no more threads, or the interpreter is ending
                    _places.release()
                    return
                self._keeper = keeper
            self._missing = self._wanted - len(self._waiting)
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed, keeper = True, self._keeper
            self._changed.notify_all()
        if keeper:
            keeper.join()

    def _keep(self) -> None:
        try:
            with suppress(OSError):  # the next command then starts as usual, and reports the cause
                while (env := self._next_order()) is not None:
                    waiting = self._confine(env)
                    with self._changed:
                        self._waiting.append(waiting)
                        self._missing = max(0, self._missing - 1)
                        self._changed.notify_all()
        finally:
            with self._changed:
                while self._waiting:
                    self._waiting.pop().drop()
                self._keeper, self._missing = None, 0
                self._changed.notify_all()
                _places.release()

    def _next_order(self) -> Mapping[str, str] | None:
        """Waits until a process is missing, and returns its variables. Returns None once idle or closed."""
        with self._changed:
            is_due = self._changed.wait_for(lambda: self._missing or self._closed, _IDLE_SECONDS)
            return self._env if is_due and not self._closed else None


class _Waiting:
    """A confined process that has no command yet."""

    def __init__(self, start: Start, binds: Mapping[str, str], outside: str, env: Mapping[str, str]) -> None:
        self._env, self._inherited = env, _inherited_state()
        self._binds, self._outside = binds, outside
        with ExitStack() as theirs, ExitStack() as ours:
            self._host_mounts = owned(ours, os.open(f"{outside}/mountinfo", os.O_RDONLY))
            stdin, self._stdin = pipe(theirs, ours)
            _open_inputs.add(self._stdin)
            ours.callback(_open_inputs.discard, self._stdin)
            (self._stdout, stdout), (self._stderr, stderr) = pipe(ours, theirs), pipe(ours, theirs)
            self._process = start(Launch([], env, "\n", stdin, stdout, stderr))
            self._pipes = ours.pop_all()

    def is_confined(self, seconds: float = 0) -> bool:
        return is_readable(self._stdout, seconds) and self._process.is_running()

    def is_current(self, env: Mapping[str, str]) -> bool:
        """Whether a process that is started now would have the same variables, limits and mounts."""
        mount_changes = select.poll()
        mount_changes.register(self._host_mounts, select.POLLPRI)
        is_same = (env, _inherited_state()) == (self._env, self._inherited)
        return is_same and not mount_changes.poll(0) and self._has_its_binds()

    def run(self, line: str) -> PipedProcess:
        if os.read(self._stdout, 1) != b"\n":
            raise BrokenPipeError
        os.write(self._stdin, f"{line}\n".encode())
        return PipedProcess(self._process, self._stdin, self._stdout, self._stderr, self._pipes)

    def drop(self) -> None:
        with self._pipes:
            self._process.kill()
            self._process.wait()

    def _has_its_binds(self) -> bool:
        """Whether each target still shows its source. The host may have replaced or moved either."""
        with ExitStack() as stack:
            outside, inside = (
                owned(stack, os.open(f"{process}/root", os.O_PATH))
                for process in (self._outside, f"/proc/{self._process.host_pid()}")
            )
            return all(
                os.path.samestat(os.stat(f".{source}", dir_fd=outside), os.stat(f".{target}", dir_fd=inside))
                for target, source in self._binds.items()
            )


def _binds(root: Sequence[str]) -> dict[str, str]:
    """Maps each target among bwrap's arguments to its source."""
    return {root[at + 2]: root[at + 1] for at, word in enumerate(root) if word in _BINDS}


def _own_file(name: str) -> bytes:
    with open(f"/proc/self/{name}", "rb", buffering=0) as file:
        return file.read(READ_SIZE)


def _inherited_state() -> list[object]:
    """Reads what a child takes over from this process."""
    status, limits, groups = map(_own_file, ("status", "limits", "cgroup"))
    return [_INHERITED_STATUS.findall(status), limits, groups, os.getpriority(os.PRIO_PROCESS, os.getpid())]


def _close_inputs() -> None:
    """A forked child that held a copy would keep the command from ever seeing the end of its input."""
    while _open_inputs:
        close_in_place(_open_inputs.pop())


os.register_at_fork(after_in_child=_close_inputs)
