"""Private. The process that serves all of one caller's sandboxes through a single FUSE mount."""

__all__: list[str] = []
