"""Private. A sandbox's changes, kept in an upper layer until they are committed or discarded."""

__all__: list[str] = []
