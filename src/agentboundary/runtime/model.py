"""The values that pass through an action's lifecycle."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from agentboundary.errors import AgentBoundaryError
from agentboundary.policy.actions import Policy
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.times import format_time

SUCCESS, FAILURE, BLOCKED = "success", "failure", "blocked"

Clock = Callable[[], datetime]


def utc_now() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True)
class Action:
    """What an agent proposes. The first four members have the form that they take in a receipt."""

    actor: dict[str, str]
    agent: dict[str, str]
    tool: dict[str, str]
    target: dict[str, str]
    arguments: Any
    provenance: dict[str, str] | None = None
    is_checked: bool = field(default=False, repr=False, compare=False)
    """Set by a caller that has already made a valid receipt from the same members."""
    result_ref: str | None = None
    """For every receipt of this action whose outcome gives none, such as that of a denial."""


@dataclass(frozen=True)
class Outcome:
    """How an action ended."""

    status: str = SUCCESS
    result_ref: str | None = None
    error_code: str | None = None


@dataclass(frozen=True)
class Approval:
    """A yes. The last three members say what it was given for; each is enforced when it is set."""

    approver: dict[str, str]
    approved_at: str
    context: str | None = None
    action_id: str | None = None
    capability: str | None = None
    arguments_hash: str | None = None

    def block(self) -> dict[str, Any]:
        """The `approval` member of a receipt."""
        block = {"approver": dict(self.approver), "approved_at": self.approved_at}
        return block if self.context is None else block | {"context": self.context}


@dataclass(frozen=True)
class Refusal:
    """A no, from a person or from a check on their yes."""

    reason: str = ""
    error_code: str = "approval-refused"


Answer = Approval | Refusal | None
"""None means that nobody answered in time."""


@dataclass(frozen=True)
class ApprovalRequest:
    """An action that waits for a person. Its id is that of the receipt to come."""

    id: str
    action: Action
    arguments_hash: str
    policy: Policy
    decision: str
    requested_at: str
    clock: Clock = field(default=utc_now, repr=False, compare=False)

    @property
    def capability(self) -> str:
        return self.action.tool["capability"]

    @property
    def arguments(self) -> Any:
        return self.action.arguments

    def approve(self, approver: str | dict[str, str], note: str | None = None, **facts: str) -> Approval:
        """An approval of this action alone. The note and any facts go into the receipt."""
        context = {**facts, "receipt_id": self.id, "arguments_hash": self.arguments_hash}
        return Approval(
            {"id": approver} if isinstance(approver, str) else approver,
            format_time(self.clock()),
            canonical_json(context | {"note": note} if note else context).decode(),
            self.id,
            self.capability,
            self.arguments_hash,
        )

    def refuse(self, reason: str = "") -> Refusal:
        return Refusal(reason)


class ActionBlocked(AgentBoundaryError):
    """The action did not run. `receipt` is the record of that, and `reason` says why."""

    def __init__(self, reason: str, receipt: dict[str, Any]) -> None:
        super().__init__(reason, receipt)
        self.reason = reason
        self.receipt = receipt

    def __str__(self) -> str:
        return f"{self.receipt['tool']['capability']} was blocked: {self.reason}"
