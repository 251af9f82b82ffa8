"""Private. The allow-list of hosts, and the proxy that enforces it."""

__all__: list[str] = []
