"""Plumbing with no rules of its own: folders, locks, atomic writes, JSON and YAML streams, worker pools."""
