"""Private. The built-in adapters."""

__all__: list[str] = []
