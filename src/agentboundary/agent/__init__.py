"""Private. Runs a coding agent in a sandbox, with its key outside and a receipt for each tool call."""

__all__: list[str] = []
