"""Private. Mounts the workspace as commands see it: the host's folder, under the rules, plus their changes."""

__all__: list[str] = []
