"""Private. `agentboundary serve`: one service over local sandboxes, with gRPC and REST as its transports."""

__all__: list[str] = []
