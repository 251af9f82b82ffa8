"""A proxy that judges and records the tool calls of a stdio MCP server."""
