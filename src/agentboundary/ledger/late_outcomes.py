"""The content of the record that says how an action ended, after its receipt said `interrupted`."""

from typing import Annotated, Literal

import msgspec

from agentboundary.ledger.erasure_records import ReceiptId
from agentboundary.ledger.records import LATE_OUTCOME, Record
from agentboundary.receipt.builder import Receipt

INTERRUPTED = "interrupted"


class LateOutcome(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """An action's receipt, and what its `execution` would have said."""

    receipt_id: ReceiptId
    receipt_hash: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]
    status: Literal["success", "failure", "blocked"]
    error_code: str | None = None
    result_ref: str | None = None

    def in_words(self) -> str:
        ending = " ".join(filter(None, [self.status, self.error_code, self.result_ref]))
        return f"{self.receipt_id} was reported as {ending}"


def is_interrupted(receipt: Receipt) -> bool:
    """Whether the action may have run when its process was lost, and so can have a late outcome."""
    execution = receipt["execution"]
    return (execution["status"], execution.get("error_code")) == ("failure", INTERRUPTED)


def parse_late_outcome(record: Record) -> LateOutcome | None:
    """What such a record states. None for another record, or if that is not what such a record holds."""
    try:
        return msgspec.convert(record.content, LateOutcome) if record.kind == LATE_OUTCOME else None
    except msgspec.ValidationError:
        return None
