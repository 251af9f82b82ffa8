"""Private. What differs between the hooks of each agent. Importing this loads nothing heavy."""

from importlib import import_module
from typing import TYPE_CHECKING

from agentboundary.errors import InputError

if TYPE_CHECKING:
    from agentboundary.capture.hooks.dialects.base import Dialect

__all__ = ["AGENTS", "dialect_of"]

AGENTS = {
    "claude-code": "Claude Code",
    "codex": "Codex",
    "gemini": "Gemini CLI",
    "copilot": "Copilot CLI",
}
"""Each agent's name in commands, capabilities and receipts, with its name for people."""


def dialect_of(agent: str) -> "Dialect":
    if agent not in AGENTS:
        raise InputError(f"there is no hook for {agent!r:.40}, only for {', '.join(AGENTS)}")
    dialect: Dialect = import_module(f"{__name__}.{agent.replace('-', '_')}").DIALECT
    return dialect
