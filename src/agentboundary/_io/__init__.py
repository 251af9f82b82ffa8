"""Private. Plumbing with no rules of its own: folders, locks, atomic writes, JSON, YAML, worker pools."""

__all__: list[str] = []
