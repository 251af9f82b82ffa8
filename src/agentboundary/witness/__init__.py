"""Private. The witness that an auditor runs: its rules, its data folder and its HTTP server."""

__all__: list[str] = []
