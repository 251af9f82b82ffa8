"""Private. One module for each command.

Each defines `command`, has a line in cli/overview.py, and imports the rest of the package only when it runs, so that
help and shell completion are quick.
"""

__all__: list[str] = []
