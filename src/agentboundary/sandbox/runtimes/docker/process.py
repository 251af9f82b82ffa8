"""A command in the container.

Commands share the container's pid namespace, so each runs under a subreaper of its own, the engine's
docker-init. Once that has ended, whatever is left of the command belongs to process 1, and is killed for it.
"""

import os
import select
import shutil
import signal
import termios
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from agentboundary.sandbox.errors import SandboxError, SandboxUnavailableError
from agentboundary.sandbox.runtimes.base import CONTROL, KILLED, Launch, Process
from agentboundary.sandbox.runtimes.descriptors import is_readable, owned
from agentboundary.sandbox.runtimes.docker.container import caller
from agentboundary.sandbox.runtimes.docker.engine import Engine, explained
from agentboundary.sandbox.runtimes.docker.relay import Copy
from agentboundary.sandbox.runtimes.docker.terminal import TICK_MILLISECONDS, Terminal
from agentboundary.sandbox.runtimes.processes import ProcessTable

_PATIENCE_SECONDS = 30.0
# It says when it has its streams, then waits, so that its pid is known while it is sure to be alive.
_WRAPPER = """
exec {streams}
echo >{folder}/ready && read -r _ <{folder}/go || exit
exec /sbin/docker-init -s -- /bin/sh -c 'cd "$1" || exit 126; shift; unset OLDPWD; exec "$@"' sh "$@"
"""


class Container:
    """A running container, as the host sees it."""

    def __init__(self, engine: Engine, container_id: str, control: Path) -> None:
        self.engine, self.id, self.control = engine, container_id, control
        self.terminals: int | None = None  # its /dev/pts
        self._table: ProcessTable | None = None
        self._keepers: set[int] = set()
        self._sweeping = threading.Lock()

    def look_inside(self) -> None:
        """Runs a first command, through which the host gets its view of the container."""
        with open(os.devnull, "r+b") as nothing:
            streams = nothing.fileno(), nothing.fileno(), nothing.fileno()
            first = DockerProcess(self, Launch(["/bin/sh", "-c", ":"], {}, "/", *streams), self._attach)
        if (status := first.wait()) != 0:
            raise SandboxError(f"Commands cannot run in the container: a first one ended with {status}")

    def close(self) -> None:
        if self._table:
            self._table.close()
        if self.terminals is not None:
            os.close(self.terminals)
        self._table = self.terminals = None

    def kill_strays(self) -> None:
        """All are stopped before any is killed, or a fork bomb would fill each place that came free."""
        deadline, stopped = time.monotonic() + _PATIENCE_SECONDS, set[int]()
        with self._sweeping:
            while self._table and time.monotonic() < deadline:
                if not (strays := set(self._table.started_by(1, self._keepers))):
                    return
                new = strays - stopped
                for pid in new or strays:
                    self._table.send(pid, signal.SIGSTOP if new else signal.SIGKILL)
                stopped |= new
                time.sleep(0 if new else 0.001)

    def _attach(self, host_pid: int) -> None:
        root = f"/proc/{host_pid}/root"
        with suppress(OSError):
            if os.path.samefile(root + CONTROL, self.control):
                self.terminals = os.open(f"{root}/dev/pts", os.O_PATH)
                self._table = ProcessTable(host_pid)
        if self._table is None:
            raise SandboxUnavailableError(
                "The container's processes cannot be seen from here. Run on the engine's own machine, "
                "not in a container that borrows its socket."
            )
        self._table.root = 1  # this table outlives the first command, and is for the whole container
        self._keepers = set(self._table.started_by(1, set()))


class DockerProcess(Process):
    def __init__(
        self, container: Container, launch: Launch, before_start: Callable[[int], None] = lambda _pid: None
    ) -> None:
        self._container = container
        self._lock = threading.Lock()
        self._terminal: Terminal | None = None
        self._exit_code: int | None = None
        self._is_freed = False
        with explained("The command could not be confined, so it was not run"), ExitStack() as resources:
            with ExitStack() as meanwhile:
                folder = container.control / f"exec-{os.urandom(8).hex()}"
                folder.mkdir()
                meanwhile.callback(shutil.rmtree, folder, ignore_errors=True)
                streams = self._connect(launch, folder, resources, meanwhile)
                ready, go = (owned(meanwhile, _fifo(folder / name)) for name in ("ready", "go"))
                self._start(
                    launch, _WRAPPER.format(streams=streams, folder=f"{CONTROL}/{folder.name}"), ready
                )
                before_start(self._pid)
                self._root = owned(resources, os.pidfd_open(self._pid))
                self._hurry, self._ended = (owned(resources, os.eventfd(0)) for _ in range(2))
                self._release(go)
            self._relaying = threading.Thread(target=self._relay, name="sandbox-docker", daemon=True)
            self._relaying.start()
            self._resources = resources.pop_all()

    def fileno(self) -> int:
        return self._ended

    def is_running(self) -> bool:
        return not is_readable(self._root)

    def host_pid(self) -> int:
        return self._pid

    def kill(self) -> None:
        with self._lock, suppress(ProcessLookupError):
            if not self._is_freed:
                signal.pidfd_send_signal(self._root, signal.SIGKILL)

    def wait(self) -> int | None:
        with self._lock:
            if not self._is_freed:
                os.eventfd_write(self._hurry, 1)
        self._relaying.join()
        with self._lock:
            if not self._is_freed:
                self._is_freed = True
                self._resources.close()
                self._exit_code = self._ask_exit_code()
        return self._exit_code

    def _connect(self, launch: Launch, folder: Path, resources: ExitStack, meanwhile: ExitStack) -> str:
        """Makes the copies, and returns the redirections that give the command its ends of them."""
        if launch.terminal:
            assert self._container.terminals is not None
            self._terminal = Terminal(self._container.terminals, launch.stdin)
            resources.callback(self._terminal.close)
        self._copies: list[Copy] = []
        redirections = []
        for number, theirs in enumerate((launch.stdin, launch.stdout, launch.stderr)):
            if self._terminal and theirs == launch.stdin:
                redirections.append(f"{number}>&0" if number else f"<>{self._terminal.path}")
                if number == 2:
                    continue
                ours = os.dup(self._terminal.master)
            else:
                redirections.append(f"{number}{'>' if number else '<'}{CONTROL}/{folder.name}/{number}")
                owned(meanwhile, _fifo(folder / str(number)))
                ours = os.open(folder / str(number), os.O_NONBLOCK | (os.O_RDONLY if number else os.O_WRONLY))
            self._copies.append(Copy(ours, os.dup(theirs)) if number else Copy(os.dup(theirs), ours))
            resources.callback(self._copies[-1].close)
        return " ".join(redirections)

    def _start(self, launch: Launch, script: str, ready: int) -> None:
        api = self._container.engine.api
        argv = ["/bin/sh", "-c", script, "sh", *map(_portable, (launch.workdir, *launch.argv))]
        variables = [_portable(f"{name}={value}") for name, value in launch.env.items()]
        self._id = api.exec_create(
            self._container.id, argv, stdout=False, stderr=False, user=caller(), environment=variables
        )["Id"]
        api.exec_start(self._id, detach=True)
        deadline, is_ready = time.monotonic() + _PATIENCE_SECONDS, False
        while time.monotonic() < deadline:
            is_ready = is_ready or is_readable(ready, 0.05)
            state = api.exec_inspect(self._id)
            if state["ExitCode"] is not None and not state["Running"]:
                break
            if is_ready and state["Pid"]:
                self._pid: int = state["Pid"]
                return
        raise OSError("the container did not start it; it may be at its limit of processes or memory")

    def _release(self, go: int) -> None:
        """Returns once the wrapper has taken the word, after which its pipes need no names."""
        os.write(go, b"\n")
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while is_readable(go) and not is_readable(self._root, 0.0002):
            if time.monotonic() > deadline:
                signal.pidfd_send_signal(self._root, signal.SIGKILL)

    def _relay(self) -> None:
        try:
            self._copy_until(self._root, self._copies)
            self._container.kill_strays()
            stdin, *outputs = self._copies
            stdin.close()
            for output in outputs:
                output.wind_down()
            self._copy_until(self._hurry, outputs, or_closed=True)
            for output in outputs:
                output.flush()
        finally:
            for copy in self._copies:
                copy.close()
            os.eventfd_write(self._ended, 1)

    def _copy_until(self, event: int, copies: list[Copy], or_closed: bool = False) -> None:
        while (waiting := {copy: copy.wanted() for copy in copies if copy.is_open}) or not or_closed:
            poll = select.poll()
            for wanted in [(event, select.POLLIN), *waiting.values()]:
                poll.register(*wanted)
            ready = dict(poll.poll(TICK_MILLISECONDS if self._terminal else None))
            if event in ready:
                return
            if self._terminal:
                with suppress(OSError, termios.error):
                    self._terminal.tick(self._pid)
            for copy, (descriptor, _) in waiting.items():
                if descriptor in ready:
                    copy.step()

    def _ask_exit_code(self) -> int:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        with suppress(OSError):
            while time.monotonic() < deadline:
                state = self._container.engine.api.exec_inspect(self._id)
                if not state["Running"] and state["ExitCode"] is not None:
                    return int(state["ExitCode"])
                time.sleep(0.002)
        return KILLED  # the container has gone, and took the command with it


def _fifo(path: Path) -> int:
    """Open at both ends, so that nobody else waits to open it."""
    os.mkfifo(path, 0o600)
    return os.open(path, os.O_RDWR)


def _portable(text: str) -> str:
    """The engine takes JSON, and would quietly replace any other bytes."""
    try:
        return os.fsencode(text).decode()
    except UnicodeDecodeError:
        raise OSError("Docker cannot pass on an argument or a variable that is not UTF-8") from None
