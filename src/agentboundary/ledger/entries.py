"""What a producer hands to a ledger."""

from typing import Any, NamedTuple


class Entry(NamedTuple):
    """A draft receipt, which the ledger seals in place, and the canonical JSON of its arguments."""

    draft: dict[str, Any]
    arguments: bytes | None = None
