"""Private. Guards: the protections that apply to a path whatever the rules grant."""

__all__: list[str] = []
