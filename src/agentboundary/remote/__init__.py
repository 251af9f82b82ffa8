"""Sandboxes on a server: the wire format, and the clients that speak it."""

from agentboundary.errors import MissingExtraError

try:
    import google.protobuf  # noqa: F401
    import grpc  # noqa: F401
except ImportError:
    raise MissingExtraError("A sandbox server or its client", "server") from None
