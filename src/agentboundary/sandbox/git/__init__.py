"""Gives a sandbox git folders of its own, with the host's commit ids and no hidden content."""

__all__: list[str] = []
