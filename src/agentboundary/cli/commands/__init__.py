"""Private. One module for each command.

Each defines `command`, and imports the rest of the package only when run, since `--help` loads them all.
"""

__all__: list[str] = []
