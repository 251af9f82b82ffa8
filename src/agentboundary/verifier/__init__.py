"""Private. The checks on one receipt and across a log, behind `agentboundary.verify`."""

__all__: list[str] = []
