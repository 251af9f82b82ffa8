"""Private. Translates Claude Code hook events for the call tracker."""

__all__: list[str] = []
