"""The interface through which the runner sends the messages of docs/spec/protocol.md."""

from typing import Any, Protocol

from agentboundary.errors import AgentBoundaryError

PROTOCOL_VERSION = 1

Message = dict[str, Any]


class Unsupported(AgentBoundaryError):
    """The implementation declined. The scenario is skipped, and counts toward no level."""


class ImplementationError(AgentBoundaryError):
    """The implementation crashed, hung or broke the protocol. That never counts as a rejection."""


class Implementation(Protocol):
    @property
    def greeting(self) -> Message:
        """Its reply to `start`."""

    def ask(self, request: Message) -> Message:
        """Sends a request and returns the reply. Raises `Unsupported` or `ImplementationError`."""

    def close(self) -> None: ...


def is_in_process(implementation: Implementation) -> bool:
    """Whether it sees every folder that the runner does. A program may be given only the usual temporary one."""
    return getattr(implementation, "is_in_process", False)
