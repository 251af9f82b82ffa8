"""`agentboundary serve`: one service over the embedded sandbox, with gRPC and REST as its transports."""
