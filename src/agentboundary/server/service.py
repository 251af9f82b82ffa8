"""Every call of sandbox.proto, as a function from a caller and a message to a reply. Transports add nothing."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from grpc import StatusCode

from agentboundary.errors import AgentBoundaryError
from agentboundary.remote.failures import details_of, status_of
from agentboundary.remote.methods import METHODS
from agentboundary.server.callers import Caller
from agentboundary.server.codebases import Codebases
from agentboundary.server.commands import Commands
from agentboundary.server.config import Config
from agentboundary.server.evidence import Evidence
from agentboundary.server.sandboxes import Sandboxes, log
from agentboundary.server.store import Store
from agentboundary.server.work import Work
from agentboundary.text import printable

MAX_CALLS = 512
"""How many calls one listener serves at a time."""

Handler = Callable[[Caller, Any], Any]


class Failure(NamedTuple):
    code: StatusCode
    message: str
    details: dict[str, Any]


class Service:
    def __init__(self, store: Store, config: Config) -> None:
        self._data = str(store.root)
        self.is_draining = False
        codebases = Codebases(store, config.limits)
        self.sandboxes = Sandboxes(store, codebases, config)
        work = Work(self.sandboxes, codebases, config)
        self.commands = Commands(self.sandboxes, work, config.limits)
        parts = (codebases, self.sandboxes, work, self.commands, Evidence(store))
        self.handlers: dict[str, Handler] = {name: _handler(name, parts) for name in METHODS}

    def failure(self, error: Exception) -> Failure:
        """What a client may know of an error."""
        if isinstance(error, AgentBoundaryError):
            message = printable(str(error).replace(self._data, "<data>"), 2000)
            return Failure(status_of(error), message, details_of(error))
        if isinstance(error, OSError) and error.strerror:
            log.error("%s", printable(str(error)))
            return Failure(StatusCode.INTERNAL, f"The server could not do that: {error.strerror}", {})
        log.error("A call failed", exc_info=error)
        return Failure(StatusCode.INTERNAL, "The server failed; its log says why", {})


def _handler(method: str, parts: tuple[object, ...]) -> Handler:
    name = re.sub(r"(?<=.)(?=[A-Z])", "_", method).lower()
    found: list[Handler] = [getattr(part, name) for part in parts if hasattr(part, name)]
    (handler,) = found
    return handler
