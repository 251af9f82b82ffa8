"""Private. Translates the hook events of coding agents for the call tracker, and installs the hooks."""

__all__: list[str] = []
