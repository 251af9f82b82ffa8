"""Action policies and path rules. The modules `paths` and `presets` are public, and the rest is private."""

__all__: list[str] = []
