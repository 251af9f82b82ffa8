"""Private. `agentboundary serve --ledger`: one boundary that judges and records the actions of other programs."""

__all__: list[str] = []
