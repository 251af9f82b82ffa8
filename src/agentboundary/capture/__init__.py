"""Receipts from running agents, with no change to them: an MCP proxy and a Claude Code hook."""
