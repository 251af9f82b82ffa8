"""Private. The allow-list of hosts, the proxy that enforces it, and the other ways in and out of a sandbox."""

__all__: list[str] = []
