"""Runs git on a repository that may be hostile: confined, without the user's settings, and within limits."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import IO

from agentboundary.sandbox.errors import SandboxError
from agentboundary.sandbox.runtimes import probe
from agentboundary.text import printable

_SYSTEM = ("/usr", "/bin", "/lib", "/lib32", "/lib64", "/nix/store", "/etc/ld.so.cache")
_ISOLATION = ("--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--dev", "/dev")
_NO_USER = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}
_USER = ("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_SYSTEM", *_NO_USER)
_ENVIRONMENT = {
    "LC_ALL": "C",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_GRAFT_FILE": "/dev/null/none",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
}
# These outrank the repository's own settings.
_SETTINGS = (
    *("core.fsmonitor=false", f"core.hooksPath={os.devnull}", "core.commitGraph=false", "safe.directory=*"),
    *("gc.auto=0", "maintenance.auto=false", "pack.threads=1", "index.threads=1", "core.preloadIndex=false"),
    *("core.bigFileThreshold=32m", "core.deltaBaseCacheLimit=64m"),
)


class GitError(SandboxError):
    """Git failed, or went past a limit."""


@dataclass(frozen=True)
class Git:
    """Git on one git folder. It sees the system's programs and the paths given here, and no network."""

    folder: Path
    readable: Sequence[Path] = ()
    writable: Sequence[Path] = ()  # `folder` is read-only unless it is, or lies in, one of these
    elsewhere: Mapping[str, Path] = field(default_factory=dict)  # read-only folders, by where git sees them
    environment: Mapping[str, str] = field(default_factory=dict)
    seconds: float = 120
    memory_bytes: int = 1 << 30
    file_bytes: int | None = None  # of any one file that it writes
    output_bytes: int = 256 << 20
    confined: bool = True  # False only for the user's own repository
    as_user: bool = False  # with the user's and the system's settings, which only unconfined git finds

    def run(self, *arguments: str, given: bytes = b"", ok: Sequence[int] = (0,)) -> bytes:
        """Returns git's output. Raises GitError unless its exit status is in `ok`."""
        with self.stream(*arguments, given=given, ok=ok) as output:
            data = output.read(self.output_bytes + 1)
            if len(data) > self.output_bytes:
                raise GitError(f"git {arguments[0]} wrote more than {self.output_bytes >> 20} MiB")
        return data

    def text(self, *arguments: str, given: bytes = b"", ok: Sequence[int] = (0,)) -> str:
        return os.fsdecode(self.run(*arguments, given=given, ok=ok)).removesuffix("\n")

    @contextmanager
    def stream(
        self, *arguments: str, given: bytes | IO[bytes] = b"", ok: Sequence[int] = (0,)
    ) -> Iterator[IO[bytes]]:
        """Gives git's output as it comes, for the caller to read to its end. `given` may be an open file."""
        with ExitStack() as stack:
            complaints = stack.enter_context(tempfile.TemporaryFile())
            if isinstance(given, bytes):
                data, given = given, stack.enter_context(tempfile.TemporaryFile())
                given.write(data)
                given.seek(0)
            child = subprocess.Popen(
                self._command(arguments),
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=complaints,
                env=self._variables(),
                cwd="/",
                start_new_session=True,
            )
            stack.enter_context(child)
            stack.callback(_kill, child)
            timer = threading.Timer(self.seconds, _kill, [child])
            timer.daemon = True
            timer.start()
            stack.callback(timer.cancel)
            assert child.stdout
            yield child.stdout
            child.stdout.close()
            if child.wait() == -signal.SIGKILL:
                raise GitError(f"git {arguments[0]} took more than {self.seconds:g} s")
            if child.returncode not in ok:
                complaints.seek(0)
                said = complaints.read(4096).decode(errors="replace").strip()
                raise GitError(f"git {arguments[0]} failed: {printable(said, 300)}")

    def _variables(self) -> dict[str, str]:
        user = {name: os.environ[name] for name in _USER if name in os.environ} if self.as_user else _NO_USER
        return {"PATH": os.defpath, "GIT_DIR": str(self.folder), **_ENVIRONMENT, **user, **self.environment}

    def _command(self, arguments: Sequence[str]) -> list[str]:
        program = git_program()
        if program is None:
            raise GitError("git is not installed")
        command = [program, *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments]
        if sys.platform == "linux":
            # The limit on data leaves out the packs that git maps.
            limits = f'ulimit -d {self.memory_bytes >> 10} 2>/dev/null; exec "$@"'
            limits = f"ulimit -f {self.file_bytes >> 9}; {limits}" if self.file_bytes else limits
            command = ["/bin/sh", "-c", limits, "sh", *command]
        if not self.confined:
            return command
        if (bwrap := probe.program("bwrap")) is None:
            raise GitError(probe.program_problem("bwrap") or "")
        mounts = list(_system_mounts(program))
        for path in (self.folder, *self.readable):
            mounts += ["--ro-bind", str(path), str(path)]
        for path in self.writable:
            mounts += ["--bind", str(path), str(path)]
        for place, path in self.elsewhere.items():
            mounts += ["--ro-bind", str(path), place]
        return [bwrap, *_ISOLATION, *mounts, "--remount-ro", "/dev", "--remount-ro", "/", "--", *command]


def git_program() -> str | None:
    """Prefers the system's git, since the caller's PATH may lead into a project."""
    found = probe.program("git") or shutil.which("git")
    return found and os.path.realpath(found)


@cache
def _system_mounts(program: str) -> tuple[str, ...]:
    mounts: list[str] = []
    for path in filter(os.path.exists, _SYSTEM):
        mounts += (
            ["--symlink", os.readlink(path), path] if os.path.islink(path) else ["--ro-bind", path, path]
        )
    if not program.startswith(_SYSTEM):
        prefix = Path(program).parent.parent
        for path in (program, f"{prefix}/lib", f"{prefix}/libexec"):
            mounts += ["--ro-bind-try", path, path]
    return tuple(mounts)


def _kill(child: "subprocess.Popen[bytes]") -> None:
    if child.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
