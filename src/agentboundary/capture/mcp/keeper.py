"""Runs an MCP server, and ends all of its processes when it exits or the proxy goes, even by SIGKILL.

This is a program of its own, which imports only the standard library: `keeper.py DESCRIPTOR COMMAND...`.
The descriptor is a socket to the proxy. The keeper writes one line to it, which is empty unless the server
could not start, and takes its closing for the order to stop.
"""

import ctypes
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress

_GRACE_SECONDS = 1.0
_IS_LINUX = sys.platform == "linux"
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


class _Processes:
    """The server and all below it. On Linux the keeper adopts their orphans; elsewhere they are a process group."""

    def __init__(self, command: list[str]) -> None:
        self.status: int | None = None
        if _IS_LINUX:
            prctl = ctypes.CDLL(None).prctl
            prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
            # It stays in the proxy's process group, where it can ask for a password at the terminal.
            self._server = subprocess.Popen(
                command, preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL), 0, 0, 0)
            )
        else:
            self._server = subprocess.Popen(command, process_group=0)

    def reap(self) -> bool:
        """Collects the children that have exited. Returns whether any process is left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._server.pid:
                    self.status = self._server.returncode = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            return not _IS_LINUX and self.send(0)
        return True

    def send(self, number: int) -> bool:
        """Signals them all. Returns whether any could be signalled."""
        was_sent = False
        for pid in _descendants() if _IS_LINUX else [-self._server.pid]:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(pid, number)
                was_sent = True
        return was_sent

    def end(self) -> None:
        if not self.reap():
            return
        self.send(signal.SIGTERM)
        deadline = time.monotonic() + _GRACE_SECONDS
        while self.reap() and time.monotonic() < deadline:
            time.sleep(0.01)
        while self.reap() and self.send(signal.SIGKILL):
            time.sleep(0.01)


def _descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as stat:
            children.setdefault(int(stat.read().rpartition(b")")[2].split()[1]), []).append(int(name))
    found = children.pop(os.getpid(), [])
    for pid in found:
        found += children.pop(pid, [])
    return found


def _keep(proxy: int, command: list[str]) -> int:
    signals, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    try:
        processes = _Processes(command)
    except OSError as error:
        os.write(proxy, f"{error.strerror}\n".encode())
        return 127
    try:
        os.setpgid(0, 0)  # a client that kills the proxy's whole group must not kill the keeper
        os.close(0)
        os.close(1)
        os.write(proxy, b"\n")
        while processes.reap() and processes.status is None:
            if proxy in select.select([proxy, signals], [], [])[0]:
                break
            if set(os.read(signals, 4096)) != {signal.SIGCHLD}:
                break
    except BrokenPipeError:
        pass  # the proxy has gone already
    finally:
        processes.end()
    status = 1 if processes.status is None else processes.status
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(_keep(int(sys.argv[1]), sys.argv[2:]))
