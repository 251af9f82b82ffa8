"""Private. One module for each kind of scenario, whose `play` runs one and yields what was wrong."""

__all__: list[str] = []
