"""The ways of confining a process. Each is a module here that meets `base.Runtime`."""

import importlib
import sys
from typing import TYPE_CHECKING

from agentboundary.sandbox.errors import SandboxUnavailableError

if TYPE_CHECKING:
    from agentboundary.sandbox.runtimes.base import Runtime

_NOT_LINUX = "The sandbox needs Linux, for FUSE and namespaces. Run it in a Linux virtual machine or WSL 2."


def require_linux() -> None:
    if sys.platform != "linux":
        raise SandboxUnavailableError(_NOT_LINUX)


def runtime_class(name: str) -> "type[Runtime]":
    module = importlib.import_module(f"{__name__}.{name}")
    found: type[Runtime] = getattr(module, f"{name.capitalize()}Runtime")
    return found


def unavailable_reason(runtime: str = "bwrap") -> str | None:
    """Why no command can be confined on this machine, with the fix. None if one can."""
    if sys.platform != "linux":
        return _NOT_LINUX
    return runtime_class(runtime).unavailable_reason()
