"""The content of the record that an erasure leaves."""

from collections.abc import Iterable
from typing import Annotated

import msgspec

from agentboundary.ledger.records import ERASURE, Record
from agentboundary.text import counted

ReceiptId = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\Z")]
_Text = Annotated[str, msgspec.Meta(min_length=1)]


class Erasure(msgspec.Struct, forbid_unknown_fields=True):
    receipts: list[ReceiptId]
    fields: tuple[_Text, ...]
    """Empty if the arguments were erased whole."""
    reason: _Text
    by: _Text


def parse_erasure(record: Record) -> Erasure | None:
    """What an erasure record states. None for another record, or if that is not what such a record holds."""
    try:
        return msgspec.convert(record.content, Erasure) if record.kind == ERASURE else None
    except msgspec.ValidationError:
        return None


def wholly_erased(records: Iterable[Record]) -> set[str]:
    """The ids of the receipts that these records say have lost all of their arguments."""
    erasures = filter(None, map(parse_erasure, records))
    return {receipt_id for one in erasures if not one.fields for receipt_id in one.receipts}


def what_is_erased(fields: tuple[str, ...], actions: int) -> str:
    what = f"the field{'s' * (len(fields) > 1)} {', '.join(fields)}" if fields else "the arguments"
    return f"{what} of {counted(actions, 'action')}"
