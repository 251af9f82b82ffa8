"""The receipt format: canonical JSON, hashes, schemas and provenance. No I/O but reading the schemas."""
