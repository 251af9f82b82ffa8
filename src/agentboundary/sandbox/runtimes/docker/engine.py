"""Connects to the Docker engine and checks what it can enforce.

All use of docker-py's internals is here, in `attached` and `_share_connections`, for which it has no public way.
It is pinned, and test_docker_py.py checks them.
"""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from agentboundary.errors import MissingExtraError
from agentboundary.sandbox.errors import InvalidConfigurationError, SandboxError, SandboxUnavailableError
from agentboundary.sandbox.runtimes.cgroups import CPU_PERIOD, apply_limits, describe_unlimited
from agentboundary.sandbox.types import ResourceLimits
from agentboundary.text import printable

LABEL = "agentboundary.sandbox"

_OLDEST_API = (1, 41)
_REMOVAL_SECONDS = 30.0
_UNSTARTED_SECONDS = 60
# Each limit's name in a container's settings, and the engine's flag for supporting it.
_LIMITS = {
    "memory_bytes": ("Memory", "MemoryLimit"),
    "pids_limit": ("PidsLimit", "PidsLimit"),
    "cpu_quota": ("CpuQuota", "CpuCfsQuota"),
    "cpu_shares": ("CpuShares", "CPUShares"),
}


class Engine:
    """A client of the engine. An unsuitable engine raises SandboxUnavailableError."""

    def __init__(self) -> None:
        try:  # an optional extra
            from docker import APIClient
            from docker.errors import DockerException
        except ImportError:
            raise SandboxUnavailableError(str(MissingExtraError("The Docker runtime", "docker"))) from None
        self.socket = _socket_path()
        try:
            self.api: Any = APIClient(f"unix://{self.socket}", version="auto")
            _share_connections(self.api)
            self.api.trust_env = False  # ignore proxies and .netrc
            self._info = self.api.info()
        except (DockerException, OSError) as error:
            raise SandboxUnavailableError(
                f"No Docker engine answers at {self.socket}. Start it, or set DOCKER_HOST. ({_message(error)})"
            ) from None
        self.data_folder = Path(self._info["DockerRootDir"])
        if problem := self._problem():
            self.api.close()
            raise SandboxUnavailableError(problem)

    def image(self, name: str) -> dict[str, Any]:
        with explained(f"Cannot use the image {printable(name)}", InvalidConfigurationError):
            try:
                return dict(self.api.inspect_image(name))
            except OSError as error:
                if getattr(error, "status_code", None) != 404:
                    raise
                raise InvalidConfigurationError(
                    f"The engine has no image {printable(name)}. Fetch it with: docker pull {printable(name)}"
                ) from None

    def limit_settings(self, limits: ResourceLimits) -> tuple[dict[str, int], str | None]:
        """Translates the limits into container settings. Also returns a notice of the defaults that it drops."""
        settings = {}

        def enforce(limit: str, value: int) -> None:
            name, flag = _LIMITS[limit]
            if not self._info.get(flag):
                raise OSError("the Docker engine does not support it")
            settings[name] = value

        dropped = apply_limits(limits, enforce)
        if "Memory" in settings and self._info.get("SwapLimit"):
            settings["MemorySwap"] = settings["Memory"]
        if "CpuQuota" in settings:
            settings["CpuPeriod"] = CPU_PERIOD
        return settings, describe_unlimited(dropped, "the Docker engine has none", "See: docker info")

    @contextmanager
    def attached(self, container: str) -> Iterator[socket.SocketIO]:
        """Holds the container's streams open."""
        with self.api.attach_socket(container, {"stream": 1, "stdin": 1, "stdout": 1, "stderr": 1}) as stream:
            try:
                yield stream
            finally:
                with suppress(OSError, ValueError):
                    stream._response.close()  # it would keep the descriptor open until it is collected

    def remove(self, container: str) -> None:
        """Removes the container, and waits until it is gone."""
        deadline = time.monotonic() + _REMOVAL_SECONDS
        while time.monotonic() < deadline:
            try:
                self.api.remove_container(container, v=True, force=True)
                return
            except OSError as error:
                if getattr(error, "status_code", None) not in (409, 500):
                    return  # it is gone, or the engine is, and its containers end with their input
            time.sleep(0.02)
        raise SandboxError(f"The Docker engine did not remove the container {container}")

    def remove_unstarted(self) -> None:
        """Removes containers that a dead process created but never started."""
        with suppress(OSError):
            for container in self.api.containers(all=True, filters={"label": LABEL, "status": "created"}):
                if container["Created"] < time.time() - _UNSTARTED_SECONDS:
                    self.api.remove_container(container["Id"], v=True)

    def _problem(self) -> str | None:
        options = " ".join(self._info.get("SecurityOptions") or ())
        if tuple(map(int, self.api.api_version.split("."))) < _OLDEST_API:
            return "The Docker engine is too old. Install version 20.10 or newer."
        if self._info["KernelVersion"] != os.uname().release:
            return "The Docker engine runs in a virtual machine, as Docker Desktop's does. Use Docker Engine."
        if "name=rootless" in options:
            return "Rootless Docker is not supported. Use the system's engine, or the bwrap runtime."
        if "name=seccomp" not in options or "profile=unconfined" in options:
            return "The Docker engine filters no system calls. Start it with its default seccomp profile."
        return None


@contextmanager
def explained(failure: str, kind: type[SandboxError] = SandboxError) -> Iterator[None]:
    """Turns the client library's errors into ours."""
    from docker.errors import DockerException  # an optional extra

    try:
        yield
    except (DockerException, OSError) as error:
        raise kind(f"{failure}: {_message(error)}") from None


def _share_connections(api: Any) -> None:
    """Makes all requests share one pool. With one for each URL, pools in use get evicted."""
    adapter = api.get_adapter(api.base_url)
    adapter.close()
    pool = adapter.get_connection(api.base_url)
    adapter.get_connection = lambda *_: pool


def _message(error: Exception) -> str:
    return printable(str(getattr(error, "explanation", None) or error).strip(), 600)


def _socket_path() -> Path:
    host = os.environ.get("DOCKER_HOST") or "unix:///var/run/docker.sock"
    if not host.startswith("unix:///"):
        raise SandboxUnavailableError(
            f"DOCKER_HOST is {printable(host)}. The engine must be on this machine, at a unix:// socket, "
            "since it has to see the workspace."
        )
    path = Path(host.removeprefix("unix://"))
    if not os.path.exists(path):
        raise SandboxUnavailableError(f"There is no Docker engine at {path}. Start it, or set DOCKER_HOST.")
    if not os.access(path, os.R_OK | os.W_OK):
        raise SandboxUnavailableError(f"You may not use the Docker engine at {path}. Join its group, docker.")
    return path
