"""Confines each command with bubblewrap.

A sandbox keeps a network namespace and cgroups. Each command joins those and the
workspace's mount namespace, and gets its other namespaces from bwrap.
"""

import json
import os
import re
import resource
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial

from agentboundary._io import libc
from agentboundary.sandbox.errors import SandboxUnavailableError
from agentboundary.sandbox.runtimes import probe
from agentboundary.sandbox.runtimes.base import Launch, PipedProcess, Process, Runtime
from agentboundary.sandbox.runtimes.cgroups import HOW_TO_DELEGATE, ControlGroups, describe_unlimited
from agentboundary.sandbox.runtimes.dead_ends import DeadEnds, send_lookups_to_loopback
from agentboundary.sandbox.runtimes.descriptors import owned, pipe
from agentboundary.sandbox.runtimes.inner_sockets import HELPER, InnerSockets
from agentboundary.sandbox.runtimes.old_bwrap import with_sized_shm
from agentboundary.sandbox.runtimes.rootfs import HOSTNAME, plan_root, user_environment, user_ids
from agentboundary.sandbox.runtimes.seccomp import compiled_filter
from agentboundary.sandbox.runtimes.spawner import spawn
from agentboundary.sandbox.runtimes.standby import AWAIT_COMMAND, Standby

_ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts"),
    *("--unshare-cgroup-try", "--cap-drop", "ALL", "--new-session", "--die-with-parent", "--as-pid-1"),
    *("--hostname", HOSTNAME, "--clearenv", "--chdir", "/"),
)
_JOIN_GROUPS = 'while [ "$1" != -- ]; do echo 0 >"$1" || exit; shift; done; shift; exec "$@"'
# Process 1. bwrap waits for it, unlike for its own, so no process outlives bwrap.
_INIT = 'cd "$1" || exit 126; shift; unset OLDPWD; trap : INT; exec 9>&2 2>/dev/null; (exec "$@" 2>&9 9>&-); exit $?'
# Without cgroups. Dash calls the option -p, and other shells -u.
_LIMIT_PROCESSES = "ulimit -u {0} 2>/dev/null || ulimit -p {0} || exit 126; "
# No rlimit can stand in for the one on memory: a sanitizer reserves terabytes, which RLIMIT_DATA counts too.
_FIRST_TO_BE_KILLED = "echo 1000 >/proc/self/oom_score_adj; "
_LEAST_MEMORY_FOR_STANDBY = 256 << 20


class BwrapRuntime(Runtime):
    may_change_network = True

    @staticmethod
    def unavailable_reason() -> str | None:
        return probe.first_problem(probe.bwrap_problems())

    def start(self) -> None:
        self._bwrap, self._setsid = (probe.program(name) or name for name in ("bwrap", "setsid"))
        is_old = probe.is_old_bwrap(self._bwrap)
        self._filter = compiled_filter(refuse_user_namespaces=is_old)
        self._enter = list(self.layout.enter)
        self._root, search_path, self.shown, self.masked, self._private = plan_root(self.layout)
        send_lookups_to_loopback(self.layout.own / "etc")
        planned = list(self._root)
        self._before_bwrap: list[str] = []
        if is_old:
            self._before_bwrap, self._root = with_sized_shm(self._root, self.layout.own / "shm")
        else:
            self._root.insert(0, "--disable-userns")
        self.environment = {"PATH": search_path} | user_environment(self.layout.guest)
        if "PYENV_VERSION" in os.environ:  # it selects the caller's `python`
            self.environment["PYENV_VERSION"] = os.environ["PYENV_VERSION"]
        self._groups = ControlGroups(self.layout.sandbox_id, self.layout.limits)
        self._resources.callback(self._groups.remove)
        dropped, self._init = self._groups.create(), _INIT
        if "pids_limit" in dropped and counts_processes_by_namespace():
            self._init = _LIMIT_PROCESSES.format(_within_own_limit(dropped.pop("pids_limit"))) + self._init
        if "memory_bytes" in dropped:
            self._init = _FIRST_TO_BE_KILLED * bool(os.geteuid()) + self._init
        self.unlimited = describe_unlimited(dropped, "this user has no control group", HOW_TO_DELEGATE)
        network = owned(self._resources, self._make_network())
        self._enter.insert(1, f"--net=/proc/{os.getpid()}/fd/{network}")
        # An old bwrap's /dev/shm is bound too, but from a mount that only its own command has.
        self._standby = Standby(partial(self._spawn, first=AWAIT_COMMAND), planned, self.layout.daemon_pid)
        self._resources.callback(self._standby.close)

    def spawn_on_standby(
        self, argv: Sequence[str], env: Mapping[str, str], workdir: str
    ) -> PipedProcess | None:
        with self._starting_processes() as started:
            if piped := self._standby.take(argv, env, workdir):
                started.append(piped.process)
        return piped

    def prepare_next(self) -> None:
        limits = self.layout.limits
        # A standby process counts towards the limits, and must not take what the user meant for commands.
        if not limits.pids_limit and (limits.memory_bytes or sys.maxsize) >= _LEAST_MEMORY_FOR_STANDBY:
            self._standby.replenish()

    def _spawn(self, launch: Launch, first: str = "") -> Process:
        uid, gid = user_ids(self.layout.guest)
        options = [*_ISOLATION, "--uid", str(uid), "--gid", str(gid), *self._root]
        for name, value in launch.env.items():
            options += ["--setenv", name, value]
        command = [self._setsid, "--ctty", *launch.argv] if launch.terminal else launch.argv
        with ExitStack() as theirs, ExitStack() as ours:
            status, status_writer = pipe(ours, theirs)
            # The options go by descriptor, so that `ps` on the host shows no variable's value.
            options_file = _in_memory(theirs, b"".join(os.fsencode(option) + b"\0" for option in options))
            filter_file = _in_memory(theirs, self._filter)
            argv = [
                *self._enter,
                *self._before_bwrap,
                self._bwrap,
                "--args",
                str(options_file),
                "--seccomp",
                str(filter_file),
            ]
            argv += ["--json-status-fd", str(status_writer)]
            argv += ["--", "/bin/sh", "-c", first + self._init, "sh", launch.workdir, *command]
            if join_files := self._groups.join_files():
                argv = ["/bin/sh", "-c", _JOIN_GROUPS, "sh", *join_files, "--", *argv]
            streams = {"stdin": launch.stdin, "stdout": launch.stdout, "stderr": launch.stderr}
            child = spawn(argv, pass_fds=(options_file, filter_file, status_writer), **streams)
            return _BwrapProcess(child, status, ours.pop_all())

    def tried_direct_connection(self) -> bool:
        return self._dead_ends.has_new()

    def stray_files_notice(self) -> str | None:
        return self._private.notice()

    def inner_sockets(self, resources: ExitStack) -> InnerSockets:
        ours, theirs = socket.socketpair()
        sockets = InnerSockets(ours)
        with theirs:
            argv = [*self._enter, sys.executable, "-I", "-S", "-c", HELPER]
            resources.enter_context(spawn(argv, stdin=theirs.fileno(), stdout=subprocess.DEVNULL))
        resources.callback(sockets.close)
        return sockets

    def _make_network(self) -> int:
        """Creates a loopback-only network namespace, and returns a descriptor for it."""
        argv = [*self._enter, self._bwrap, "--unshare-user", "--unshare-net"]
        argv += ["--ro-bind", "/", "/", "/bin/sh", "-c", "echo $$; read -r _"]
        with spawn(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as maker:
            assert maker.stdout and maker.stderr
            if pid := maker.stdout.readline():
                self._dead_ends = DeadEnds(int(pid), self._resources)
                return os.open(f"/proc/{int(pid)}/ns/net", os.O_RDONLY)
            error = maker.stderr.read().decode(errors="replace").strip()
        raise SandboxUnavailableError(error)


class _BwrapProcess(Process):
    def __init__(self, child: "subprocess.Popen[bytes]", status: int, resources: ExitStack) -> None:
        pidfd = owned(resources, libc.pidfd_open(child.pid))
        super().__init__(pidfd, pidfd, resources)
        self._child = child
        self._status = os.fdopen(status, "rb", closefd=False)
        self._init: int | None = None
        self._killed = False

    def host_pid(self) -> int:
        with self._lock:
            return self._read_init()

    def _kill(self) -> None:
        if (init := self._read_init()) and self.is_running():
            self._killed = True
            os.kill(init, signal.SIGKILL)

    def _reap(self) -> int | None:
        self._read_init()
        if (code := self._child.wait()) < 0:
            return 128 - code
        # bwrap reports an exit code only for a command that it got as far as starting.
        return code if self._killed or b'"exit-code"' in self._status.read() else None

    def _read_init(self) -> int:
        if self._init is None:
            self._init = json.loads(self._status.readline() or "{}").get("child-pid", 0)
        return self._init


def counts_processes_by_namespace() -> bool:
    """Whether RLIMIT_NPROC binds a command alone. Root is exempt, and before Linux 5.14 it counts all of a user's."""
    version = [int(number) for number in re.findall(r"\d+", os.uname().release)[:2]]
    return os.geteuid() != 0 and version >= [5, 14]


def _within_own_limit(processes: int) -> int:
    own = resource.getrlimit(resource.RLIMIT_NPROC)[0]
    return processes if own == resource.RLIM_INFINITY else min(processes, own)


def _in_memory(owner: ExitStack, content: bytes) -> int:
    descriptor = owned(owner, libc.memfd_create("sandbox"))
    os.pwrite(descriptor, content, 0)
    return descriptor
