"""Private. `agentboundary serve`: local sandboxes over gRPC and REST, or a recorder over HTTP."""

__all__: list[str] = []
