"""Private. Runs commands: alone, in a shell session, as a stream or on a terminal."""

__all__: list[str] = []
