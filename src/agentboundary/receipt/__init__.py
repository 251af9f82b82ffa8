"""Private. The receipt format: canonical JSON, hashes, schemas and provenance."""

__all__: list[str] = []
