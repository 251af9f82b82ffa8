"""The connection to the engine, and what it can enforce."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from agentboundary.errors import MissingExtraError
from agentboundary.sandbox.errors import InvalidConfigurationError, SandboxError, SandboxUnavailableError
from agentboundary.sandbox.runtimes.cgroups import default_limits
from agentboundary.sandbox.types import ResourceLimits
from agentboundary.text import printable

LABEL = "agentboundary.sandbox"

_OLDEST_API = (1, 41)
_REMOVAL_SECONDS = 30.0
_UNSTARTED_SECONDS = 60
# Each limit's name in a container's settings, and the engine's word for whether it can enforce it.
_LIMITS = {
    "memory_bytes": ("Memory", "MemoryLimit"),
    "pids_limit": ("PidsLimit", "PidsLimit"),
    "cpu_quota": ("CpuQuota", "CpuCfsQuota"),
    "cpu_shares": ("CpuShares", "CPUShares"),
}


class Engine:
    """Connecting raises SandboxUnavailableError, with the fix, for an engine that will not do."""

    def __init__(self) -> None:
        try:
            from docker import APIClient
            from docker.errors import DockerException
        except ImportError:
            raise SandboxUnavailableError(str(MissingExtraError("The Docker runtime", "docker"))) from None
        self.socket = _socket_path()
        try:
            self.api: Any = APIClient(f"unix://{self.socket}", version="auto")
            _share_connections(self.api)
            self.api.trust_env = False  # no proxy or .netrc has a say in a local socket
            self._facts = self.api.info()
        except (DockerException, OSError) as error:
            raise SandboxUnavailableError(
                f"No Docker engine answers at {self.socket}. Start it, or set DOCKER_HOST. ({_said(error)})"
            ) from None
        self.data_folder = Path(self._facts["DockerRootDir"])
        if problem := self._problem():
            self.close()
            raise SandboxUnavailableError(problem)

    def close(self) -> None:
        self.api.close()

    def image(self, name: str) -> dict[str, Any]:
        with explained(f"Cannot use the image {printable(name)}", InvalidConfigurationError):
            try:
                found: dict[str, Any] = self.api.inspect_image(name)
            except OSError as error:
                if getattr(error, "status_code", None) != 404:
                    raise
                raise InvalidConfigurationError(
                    f"The engine has no image {printable(name)}. Fetch it with: docker pull {printable(name)}"
                ) from None
        return found

    def limit_settings(self, limits: ResourceLimits) -> dict[str, int]:
        """Limits that were not asked for get defaults where the engine can enforce them."""
        requested, settings = limits.to_dict(), {}
        for limit, value in (default_limits() | requested).items():
            if limit in _LIMITS and self._facts.get(_LIMITS[limit][1]):
                settings[_LIMITS[limit][0]] = value
            elif limit in _LIMITS and limit in requested:
                raise InvalidConfigurationError(
                    f"The limit {limit}={value} cannot be enforced here: the Docker engine does not support it"
                )
        if "Memory" in settings:
            settings["ShmSize"] = settings["Memory"]
            if self._facts.get("SwapLimit"):
                settings["MemorySwap"] = settings["Memory"]
        return settings | ({"CpuPeriod": 100_000} if "CpuQuota" in settings else {})

    def remove(self, container: str) -> None:
        """Returns once it is gone, whether this request or the engine's own removal did that."""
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
        """A container removes itself once it has run. These were made by a process that died before that."""
        with suppress(OSError):
            for container in self.api.containers(all=True, filters={"label": LABEL, "status": "created"}):
                if container["Created"] < time.time() - _UNSTARTED_SECONDS:
                    self.api.remove_container(container["Id"], v=True)

    def _problem(self) -> str | None:
        options = " ".join(self._facts.get("SecurityOptions") or ())
        if tuple(map(int, self.api.api_version.split("."))) < _OLDEST_API:
            return "The Docker engine is too old. Install version 20.10 or newer."
        if self._facts["KernelVersion"] != os.uname().release:
            return "The Docker engine runs in a virtual machine, as Docker Desktop's does. Use Docker Engine."
        if "name=rootless" in options:
            return "Rootless Docker is not supported. Use the system's engine, or the bwrap runtime."
        if "name=seccomp" not in options or "profile=unconfined" in options:
            return "The Docker engine filters no system calls. Start it with its default seccomp profile."
        return None


@contextmanager
def explained(failure: str, kind: type[SandboxError] = SandboxError) -> Iterator[None]:
    """Turns the client library's errors into ours."""
    from docker.errors import DockerException

    try:
        yield
    except (DockerException, OSError) as error:
        raise kind(f"{failure}: {_said(error)}") from None


def _share_connections(api: Any) -> None:
    """The library keeps a pool for each URL, so each command would open new ones and evict some in use."""
    adapter = api.get_adapter(api.base_url)
    adapter.close()
    pool = adapter.get_connection(api.base_url)
    adapter.get_connection = lambda *_: pool


def _said(error: Exception) -> str:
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
