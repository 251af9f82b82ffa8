"""A Claude Code hook that judges and records tool calls."""
