"""Runs a command in the container.

Commands share a pid namespace, so each runs under its own subreaper, docker-init. When that ends, the
command's leftover processes pass to process 1, and we kill them.
"""

import os
import select
import shutil
import signal
import termios
import threading
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from agentboundary._io import libc
from agentboundary.sandbox.errors import SandboxError, SandboxUnavailableError
from agentboundary.sandbox.runtimes.base import CONTROL, KILLED, Launch, Process
from agentboundary.sandbox.runtimes.descriptors import is_readable, owned
from agentboundary.sandbox.runtimes.docker.container import caller
from agentboundary.sandbox.runtimes.docker.engine import Engine, explained
from agentboundary.sandbox.runtimes.docker.relay import Relay
from agentboundary.sandbox.runtimes.docker.terminal import TICK_MILLISECONDS, Terminal
from agentboundary.sandbox.runtimes.processes import ProcessTable

_TIMEOUT_SECONDS = 30.0
# The wrapper opens its streams, then waits until we have a pidfd for it.
_WRAPPER = """
exec {streams}
echo >{folder}/ready && read -r _ <{folder}/go || exit
exec /sbin/docker-init -s -- /bin/sh -c 'cd "$1" || exit 126; shift; unset OLDPWD; exec "$@"' sh "$@"
"""


class Container:
    """A running container, as the host sees it."""

    def __init__(self, engine: Engine, container_id: str, control: Path, resources: ExitStack) -> None:
        """Runs a first command, through which the host opens the container's /proc and /dev/pts."""
        self.engine, self.id, self.control = engine, container_id, control
        self._resources = resources
        self._sweeping = threading.Lock()
        with open(os.devnull, "r+b") as nothing:
            streams = nothing.fileno(), nothing.fileno(), nothing.fileno()
            first = DockerProcess(self, Launch(["/bin/sh", "-c", ":"], {}, "/", *streams), first=True)
        if (status := first.wait()) != 0:
            raise SandboxError(f"Commands cannot run in the container: a first one ended with {status}")

    def kill_orphans(self) -> None:
        """Kills leftover processes. All are stopped first, so that a fork bomb cannot regrow."""
        deadline, stopped = time.monotonic() + _TIMEOUT_SECONDS, set[int]()
        with self._sweeping:
            while time.monotonic() < deadline:
                if not (orphans := set(self._table.descendants(1, self._keepers))):
                    return
                new = orphans - stopped
                for pid in new or orphans:
                    self._table.send(pid, signal.SIGSTOP if new else signal.SIGKILL)
                stopped |= new
                time.sleep(0 if new else 0.001)

    def attach(self, host_pid: int) -> None:
        root = f"/proc/{host_pid}/root"
        with suppress(OSError):
            if os.path.samefile(root + CONTROL, self.control):
                self.terminals = owned(self._resources, os.open(f"{root}/dev/pts", os.O_PATH))
                self._table = self._resources.enter_context(closing(ProcessTable(host_pid)))
                self._table.root = 1  # the table outlives this command, and serves the whole container
                self._keepers = set(self._table.descendants(1))
                return
        raise SandboxUnavailableError(
            "The container's processes cannot be seen from here. Run on the engine's own machine, "
            "not in a container that borrows its socket."
        )


class DockerProcess(Process):
    def __init__(self, container: Container, launch: Launch, first: bool = False) -> None:
        self._container = container
        self._terminal: Terminal | None = None
        with explained("The command could not be confined, so it was not run"), ExitStack() as resources:
            with ExitStack() as set_up:
                folder = container.control / f"exec-{os.urandom(8).hex()}"
                folder.mkdir()
                set_up.callback(shutil.rmtree, folder, ignore_errors=True)
                streams = self._connect(launch, folder, resources, set_up)
                ready, go = (owned(set_up, _fifo(folder / name)) for name in ("ready", "go"))
                script = _WRAPPER.format(streams=streams, folder=f"{CONTROL}/{folder.name}")
                self._start(launch, script, ready)
                if first:
                    container.attach(self._pid)
                self._pidfd = owned(resources, libc.pidfd_open(self._pid))
                self._flush_now, ended = (owned(resources, os.eventfd(0)) for _ in range(2))
                self._release(go)
            super().__init__(self._pidfd, ended, resources.pop_all())
        self._relaying = threading.Thread(target=self._relay, name="sandbox-docker", daemon=True)
        self._relaying.start()

    def host_pid(self) -> int:
        return self._pid

    def _kill(self) -> None:
        libc.pidfd_send_signal(self._pidfd, signal.SIGKILL)

    def _connect(self, launch: Launch, folder: Path, resources: ExitStack, set_up: ExitStack) -> str:
        """Sets up the relays, and returns the shell redirections for the command's ends."""
        if launch.terminal:
            self._terminal = Terminal(self._container.terminals, launch.stdin, resources)
        self._relays: list[Relay] = []
        redirections = []
        for number, theirs in enumerate((launch.stdin, launch.stdout, launch.stderr)):
            if self._terminal and theirs == launch.stdin:
                redirections.append(f"{number}>&0" if number else f"<>{self._terminal.path}")
                if number == 2:
                    continue
                ours = os.dup(self._terminal.master)
            else:
                redirections.append(f"{number}{'>' if number else '<'}{CONTROL}/{folder.name}/{number}")
                owned(set_up, _fifo(folder / str(number)))
                ours = os.open(folder / str(number), os.O_NONBLOCK | (os.O_RDONLY if number else os.O_WRONLY))
            self._relays.append(Relay(ours, os.dup(theirs)) if number else Relay(os.dup(theirs), ours))
            resources.callback(self._relays[-1].close)
        return " ".join(redirections)

    def _start(self, launch: Launch, script: str, ready: int) -> None:
        api = self._container.engine.api
        argv = ["/bin/sh", "-c", script, "sh", *map(_utf8, (launch.workdir, *launch.argv))]
        variables = [_utf8(f"{name}={value}") for name, value in launch.env.items()]
        self._id = api.exec_create(
            self._container.id, argv, stdout=False, stderr=False, user=caller(), environment=variables
        )["Id"]
        api.exec_start(self._id, detach=True)
        deadline, is_ready = time.monotonic() + _TIMEOUT_SECONDS, False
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
        """Lets the wrapper go on, and waits until its FIFOs can be unlinked."""
        os.write(go, b"\n")
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while is_readable(go) and not is_readable(self._pidfd, 0.0002):
            if time.monotonic() > deadline:
                self._kill()

    def _relay(self) -> None:
        try:
            self._relay_until(self._pidfd, self._relays)
            self._container.kill_orphans()
            stdin, *outputs = self._relays
            stdin.close()
            for output in outputs:
                output.stop_following()
            self._relay_until(self._flush_now, outputs, or_closed=True)
            for output in outputs:
                output.flush()
        finally:
            for relay in self._relays:
                relay.close()
            os.eventfd_write(self.ended, 1)

    def _relay_until(self, event: int, relays: list[Relay], or_closed: bool = False) -> None:
        while (waiting := {relay: relay.wanted() for relay in relays if relay.is_open}) or not or_closed:
            poll = select.poll()
            for wanted in [(event, select.POLLIN), *waiting.values()]:
                poll.register(*wanted)
            ready = dict(poll.poll(TICK_MILLISECONDS if self._terminal else None))
            if event in ready:
                return
            if self._terminal:
                with suppress(OSError, termios.error):
                    self._terminal.tick(self._pid)
            for relay, (descriptor, _) in waiting.items():
                if descriptor in ready:
                    relay.step()

    def _reap(self) -> int:
        os.eventfd_write(self._flush_now, 1)
        self._relaying.join()
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        with suppress(OSError):
            while time.monotonic() < deadline:
                state = self._container.engine.api.exec_inspect(self._id)
                if not state["Running"] and state["ExitCode"] is not None:
                    return int(state["ExitCode"])
                time.sleep(0.002)
        return KILLED  # the container has gone, and took the command with it


def _fifo(path: Path) -> int:
    """Creates a FIFO and opens both ends, so that no other open blocks."""
    os.mkfifo(path, 0o600)
    return os.open(path, os.O_RDWR)


def _utf8(text: str) -> str:
    """Refuses text that is not UTF-8, which the engine would silently alter."""
    try:
        return os.fsencode(text).decode()
    except UnicodeDecodeError:
        raise OSError("Docker cannot pass on an argument or a variable that is not UTF-8") from None
