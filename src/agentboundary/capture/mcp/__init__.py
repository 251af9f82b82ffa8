"""Private. A proxy that translates MCP messages for the call tracker."""

__all__: list[str] = []
