"""Private. The classes that `agentboundary.sandbox` exports for local and remote sandboxes alike."""

__all__: list[str] = []
