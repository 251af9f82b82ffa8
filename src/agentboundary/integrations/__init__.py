"""Puts all the tools of an agent behind a boundary. Each framework has a module with a function `guard`.

No framework is a dependency: each is imported by its own module alone.
"""

from agentboundary.integrations.answers import approval, refusal

__all__ = ["approval", "refusal"]
