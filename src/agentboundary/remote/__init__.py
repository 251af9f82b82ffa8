"""Private. The sandbox server's wire format and client. `agentboundary.sandbox` exports the client."""

from agentboundary.errors import MissingExtraError

__all__: list[str] = []

try:
    import google.protobuf  # noqa: F401
    import grpc  # noqa: F401
except ImportError:
    raise MissingExtraError("A sandbox server or its client", "server") from None
