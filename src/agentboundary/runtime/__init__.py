"""The action lifecycle, approvals, and `Boundary`, which runs both on a ledger."""

from agentboundary.runtime.endings import Outcome

__all__ = ["Outcome"]
