"""The ways in which an action can end, and what its receipt says for each."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from agentboundary.receipt.provenance import INFERRED, SYNTHESIZED

SUCCESS, FAILURE, BLOCKED = "success", "failure", "blocked"


class Outcome(Struct, frozen=True):
    """How an action ended. By default it succeeded, just now, and the recorder saw that happen."""

    status: str = SUCCESS
    result_ref: str | None = None
    error_code: str | None = None
    provenance: Mapping[str, str] = {}  # overrides entries in the receipt's provenance
    at: str | None = None  # when it ended, if not now
    refusal: dict[str, Any] | None = None  # who refused and why, as the receipt's `approval`


SUCCEEDED = Outcome()
TOOL_ERROR = Outcome(FAILURE, error_code="tool-error")
UNKNOWN = Outcome(
    FAILURE, None, "outcome-unknown", {"execution.status": SYNTHESIZED, "execution.error_code": SYNTHESIZED}
)

DENIED = Outcome(BLOCKED, error_code="policy-denied")
DENIED_ELSEWHERE = Outcome(BLOCKED, error_code="denied-elsewhere")
CANCELLED = Outcome(BLOCKED, error_code="cancelled")
WITHDRAWN = Outcome(BLOCKED, error_code="withdrawn")
SUPERSEDED = Outcome(BLOCKED, None, "superseded", {"execution.status": INFERRED})

_NOT_SEEN = {"execution.status": INFERRED, "execution.completed_at": INFERRED}
INTERRUPTED = Outcome(FAILURE, None, "interrupted", _NOT_SEEN)
INTERRUPTED_WAITING = Outcome(BLOCKED, None, "interrupted", _NOT_SEEN)


def failed(error_code: str) -> Outcome:
    return Outcome(FAILURE, error_code=error_code)


def blocked(error_code: str) -> Outcome:
    return Outcome(BLOCKED, error_code=error_code)


def unreported(outcome: Outcome, last_seen: str) -> Outcome:
    """Marks the outcome as one that nobody reported, and dates it when the action was last seen."""
    source = SYNTHESIZED if outcome is UNKNOWN else INFERRED
    provenance = {f"execution.{leaf}": source for leaf in ("status", "error_code", "completed_at")}
    if outcome.error_code is None:
        del provenance["execution.error_code"]
    return replace(outcome, provenance=provenance | {"issued_at": INFERRED}, at=last_seen)
