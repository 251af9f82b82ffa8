"""Private. Shows a run on a terminal, or as JUnit XML."""

__all__: list[str] = []
