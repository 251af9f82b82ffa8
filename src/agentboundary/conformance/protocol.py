"""What the runner needs of an implementation: the messages of docs/spec/protocol.md."""

from typing import Any, Protocol

from agentboundary.errors import AgentBoundaryError

PROTOCOL_VERSION = 1

Message = dict[str, Any]


class Unsupported(AgentBoundaryError):
    """The implementation declined. The scenario is skipped, and counts toward no level."""


class ImplementationError(AgentBoundaryError):
    """It crashed, hung or broke the protocol. This is never a correct rejection."""


class Implementation(Protocol):
    @property
    def greeting(self) -> Message:
        """Its reply to `start`."""

    def ask(self, request: Message) -> Message:
        """Its reply. Raises `Unsupported` or `ImplementationError`."""

    def close(self) -> None: ...
