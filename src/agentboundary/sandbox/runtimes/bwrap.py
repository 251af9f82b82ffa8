"""Confines each command with bubblewrap.

A sandbox owns a network namespace and control groups, but no process while it is idle. Each command joins
those, enters the namespace in which the workspace is mounted, and gets its other namespaces from bwrap.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from agentboundary.sandbox.errors import SandboxError, SandboxUnavailableError
from agentboundary.sandbox.runtimes import probe
from agentboundary.sandbox.runtimes.base import HOME, Launch, Layout, Process, Runtime
from agentboundary.sandbox.runtimes.cgroups import ControlGroups
from agentboundary.sandbox.runtimes.descriptors import is_readable
from agentboundary.sandbox.runtimes.rootfs import HOSTNAME, plan_root, user_name
from agentboundary.sandbox.runtimes.seccomp import compiled_filter
from agentboundary.sandbox.runtimes.spawner import spawn

_ISOLATION = (
    *("--unshare-user", "--disable-userns", "--unshare-pid", "--unshare-ipc", "--unshare-uts"),
    *("--unshare-cgroup-try", "--cap-drop", "ALL", "--new-session", "--die-with-parent", "--as-pid-1"),
    *("--hostname", HOSTNAME, "--clearenv", "--chdir", "/"),
)
_JOIN_GROUPS = 'while [ "$1" != -- ]; do echo 0 >"$1" || exit; shift; done; shift; exec "$@"'
# The first process. Unlike bwrap's own, it is waited for: once bwrap ends, all below it has ended too.
_INIT = 'cd "$1" || exit 126; shift; unset OLDPWD; trap : INT; exec 9>&2 2>/dev/null; (exec "$@" 2>&9 9>&-); exit $?'
_HAND_OVER_LISTENER = """
import socket, sys
listener = socket.create_server(("127.0.0.1", int(sys.argv[1])), backlog=512)
socket.send_fds(socket.socket(fileno=0), [b"."], [listener.fileno()])
"""


class BwrapRuntime(Runtime):
    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self._groups = ControlGroups(layout.sandbox_id, layout.limits)
        self._network: int | None = None

    @staticmethod
    def unavailable_reason() -> str | None:
        return probe.first_problem(probe.all_checks())

    def start(self) -> None:
        self._filter = compiled_filter()
        self._bwrap = probe.program("bwrap") or "bwrap"
        self._setsid = probe.program("setsid") or "setsid"
        self._enter = list(self.layout.enter)
        self._root, search_path = plan_root(self.layout)
        user = user_name()
        self.environment = {"PATH": search_path, "HOME": HOME, "USER": user, "LOGNAME": user}
        if "PYENV_VERSION" in os.environ:  # part of which `python` the caller's PATH means
            self.environment["PYENV_VERSION"] = os.environ["PYENV_VERSION"]
        self._groups.create()
        self._network = self._make_network()
        self._enter.insert(1, f"--net=/proc/{os.getpid()}/fd/{self._network}")

    def spawn(self, launch: Launch) -> Process:
        options = [*_ISOLATION, "--uid", str(os.geteuid()), "--gid", str(os.getegid()), *self._root]
        for name, value in launch.env.items():
            options += ["--setenv", name, value]
        command = [self._setsid, "--ctty", *launch.argv] if launch.terminal else launch.argv
        status, status_writer = os.pipe()
        try:
            # The options go by descriptor, so that `ps` on the host shows no variable's value.
            with (
                _in_memory(b"".join(os.fsencode(option) + b"\0" for option in options)) as options_file,
                _in_memory(self._filter) as filter_file,
            ):
                argv = [*self._enter, self._bwrap, "--args", str(options_file), "--seccomp", str(filter_file)]
                argv += ["--json-status-fd", str(status_writer)]
                argv += ["--", "/bin/sh", "-c", _INIT, "sh", launch.workdir, *command]
                if entrances := self._groups.entrances():
                    argv = ["/bin/sh", "-c", _JOIN_GROUPS, "sh", *entrances, "--", *argv]
                child = spawn(
                    argv,
                    stdin=launch.stdin,
                    stdout=launch.stdout,
                    stderr=launch.stderr,
                    pass_fds=(options_file, filter_file, status_writer),
                )
        except BaseException:
            os.close(status)
            raise
        finally:
            os.close(status_writer)
        return _BwrapProcess(child, status)

    def listen(self, port: int) -> socket.socket:
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                helper = [*self._enter, sys.executable, "-I", "-S", "-c", _HAND_OVER_LISTENER, str(port)]
                done = subprocess.run(helper, stdin=theirs.fileno(), capture_output=True, text=True)
            if done.returncode:
                raise SandboxError(f"Cannot open the sandbox's proxy: {done.stderr.strip()}")
            return socket.socket(fileno=socket.recv_fds(ours, 1, 1, socket.MSG_CMSG_CLOEXEC)[1][0])

    def stop(self) -> None:
        self._groups.remove()
        if self._network is not None:
            os.close(self._network)
            self._network = None

    def _make_network(self) -> int:
        """A descriptor that keeps a namespace with only a loopback interface alive."""
        argv = [*self._enter, self._bwrap, "--unshare-user", "--disable-userns", "--unshare-net"]
        argv += ["--ro-bind", "/", "/", "/bin/sh", "-c", "echo $$; read -r _"]
        with spawn(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as maker:
            assert maker.stdout and maker.stderr
            if pid := maker.stdout.readline():
                return os.open(f"/proc/{int(pid)}/ns/net", os.O_RDONLY)
            said = maker.stderr.read().decode(errors="replace").strip()
        raise SandboxUnavailableError(said)


class _BwrapProcess(Process):
    def __init__(self, child: "subprocess.Popen[bytes]", status: int) -> None:
        self._child = child
        self._ended = os.pidfd_open(child.pid)
        self._status = os.fdopen(status, "rb")
        self._lock = threading.Lock()
        self._init: int | None = None
        self._killed = False
        self._exit_code: int | None = None

    def fileno(self) -> int:
        return self._ended

    def is_running(self) -> bool:
        return not is_readable(self._ended)

    def host_pid(self) -> int:
        with self._lock:
            return self._read_init()

    def kill(self) -> None:
        with self._lock, suppress(ProcessLookupError):
            if not self._status.closed and self._read_init() and self._child.poll() is None:
                self._killed = True
                os.kill(self._read_init(), signal.SIGKILL)

    def wait(self) -> int | None:
        returned = self._child.wait()
        with self._lock:
            if not self._status.closed:
                # bwrap reports an exit code only for a command that it got as far as starting.
                began = b'"exit-code"' in self._status.read() or self._killed or returned < 0
                self._exit_code = None if not began else returned if returned >= 0 else 128 - returned
                self._status.close()
                os.close(self._ended)
        return self._exit_code

    def _read_init(self) -> int:
        if self._init is None:
            self._init = json.loads(self._status.readline() or "{}").get("child-pid", 0)
        return self._init


@contextmanager
def _in_memory(content: bytes) -> Iterator[int]:
    descriptor = os.memfd_create("sandbox")
    try:
        os.pwrite(descriptor, content, 0)
        yield descriptor
    finally:
        os.close(descriptor)
