"""Private. Reports for people, in the terminal and as web pages."""

__all__: list[str] = []
