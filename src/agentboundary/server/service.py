"""Maps each call of sandbox.proto to its handler, a function from a caller and a request to a reply."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from grpc import StatusCode

from agentboundary.errors import AgentBoundaryError
from agentboundary.remote.failures import details_of, status_of
from agentboundary.remote.methods import METHODS
from agentboundary.server.callers import Caller, Forbidden, Unauthenticated
from agentboundary.server.codebases import CodebaseService
from agentboundary.server.commands import CommandService
from agentboundary.server.config import Config
from agentboundary.server.data_folder import DataFolder
from agentboundary.server.ledgers import LedgerService
from agentboundary.server.sandboxes import SandboxService, log
from agentboundary.server.workspaces import WorkspaceService
from agentboundary.text import printable

_REFUSALS: dict[type, StatusCode] = {
    Unauthenticated: StatusCode.UNAUTHENTICATED,
    Forbidden: StatusCode.PERMISSION_DENIED,
}
_Handler = Callable[[Caller, Any], Any]


class ErrorReply(NamedTuple):
    code: StatusCode
    message: str
    details: dict[str, Any]


class Service:
    def __init__(self, data: DataFolder, config: Config) -> None:
        self._data_path = str(data.root)
        self.is_draining = False
        codebases = CodebaseService(data, config.limits)
        self.sandboxes = SandboxService(data, codebases, config)
        workspaces = WorkspaceService(self.sandboxes, codebases, config)
        self.commands = CommandService(self.sandboxes, workspaces, config.limits)
        parts = (codebases, self.sandboxes, workspaces, self.commands, LedgerService(data))
        self.handlers: dict[str, _Handler] = {name: _handler(name, parts) for name in METHODS}

    def error_reply(self, error: Exception) -> ErrorReply:
        """Describes an error for the client, without the server's paths or tracebacks."""
        if isinstance(error, AgentBoundaryError):
            message = printable(str(error).replace(self._data_path, "<data>"), 2000)
            return ErrorReply(_REFUSALS.get(type(error)) or status_of(error), message, details_of(error))
        if isinstance(error, OSError) and error.strerror:
            log.error("%s", printable(str(error)))
            return ErrorReply(StatusCode.INTERNAL, f"The server could not do that: {error.strerror}", {})
        log.error("A call failed", exc_info=error)
        return ErrorReply(StatusCode.INTERNAL, "The server failed; its log says why", {})


def _handler(method: str, parts: tuple[object, ...]) -> _Handler:
    name = re.sub(r"(?<=.)(?=[A-Z])", "_", method).lower()
    found: list[_Handler] = [getattr(part, name) for part in parts if hasattr(part, name)]
    (handler,) = found
    return handler
