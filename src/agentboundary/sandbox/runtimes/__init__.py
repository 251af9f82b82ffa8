"""Private. Confines processes, with bubblewrap or Docker."""

import importlib
import sys

from agentboundary.sandbox.errors import SandboxUnavailableError
from agentboundary.sandbox.runtimes.base import Runtime

__all__: list[str] = []

_NOT_LINUX = "The sandbox needs Linux, for FUSE and namespaces. Run it in a Linux virtual machine or WSL 2."


def require_linux() -> None:
    if sys.platform != "linux":
        raise SandboxUnavailableError(_NOT_LINUX)


def runtime_class(name: str) -> type[Runtime]:
    """Imports only the runtime that is used."""
    module = importlib.import_module(f"{__name__}.{name}")
    found: type[Runtime] = getattr(module, f"{name.capitalize()}Runtime")
    return found


def unavailable_reason(runtime: str = "bwrap") -> str | None:
    """Why no command can be confined on this machine, with the fix. None if one can."""
    return runtime_class(runtime).unavailable_reason() if sys.platform == "linux" else _NOT_LINUX
