"""Private. Records running agents: one call tracker, with an MCP proxy and a Claude Code hook on top."""

__all__: list[str] = []
