"""The action lifecycle, approvals, and `Boundary`, which runs both on a ledger."""

from typing import TYPE_CHECKING, Any

from agentboundary.runtime.model import ActionBlocked, Approval, ApprovalRequest, Outcome, Refusal

if TYPE_CHECKING:
    from agentboundary.runtime.boundary import Boundary

__all__ = ["ActionBlocked", "Approval", "ApprovalRequest", "Boundary", "Outcome", "Refusal"]


def __getattr__(name: str) -> Any:
    # The conformance suite uses the lifecycle alone, and need not load cryptography.
    if name != "Boundary":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from agentboundary.runtime.boundary import Boundary

    return Boundary
