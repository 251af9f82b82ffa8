"""Private. The proxy in front of a Streamable HTTP server. It needs the `mcp` extra."""

__all__: list[str] = []
