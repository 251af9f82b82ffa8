"""Private. The client of a recorder, which needs only the base install."""

__all__: list[str] = []
