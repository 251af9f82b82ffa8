"""What the lifecycle needs from the place where receipts go."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol

from agentboundary.ledger.entries import Entry
from agentboundary.ledger.write_queue import Write
from agentboundary.receipt.builder import Receipt, seal_receipt


class Recorder(Protocol):
    """Stores receipts, the intents that precede them, and the policies that they name."""

    @property
    def origin(self) -> str:
        """The name of the ledger, which approvers sign. Empty if there is none."""

    def add_policies(self, entries: Iterable[Mapping[str, Any]]) -> None:
        """Records an ordered set of policies, unless it has that set already."""

    def policies(self) -> list[dict[str, Any]]:
        """Returns the stored policies."""

    def write_intent(self, entry: Entry, key: str | None = None, *, intended: bool = False) -> None:
        """Stores the receipt to write if the action is never finished, replacing an earlier intent."""

    def detached(self, prefix: str = "") -> dict[str, Entry]:
        """Returns the intents that wait under keys that start so."""

    def claim(self, key: str, found: Entry, entry: Entry) -> bool:
        """Makes the intent under the key this process's own, as `entry`, if it is still `found`."""

    def claim_id(self, entry: Entry) -> bool:
        """Stores the intent as this process's own, unless its id is open or has a receipt."""

    def record(self, entry: Entry, *, intended: bool) -> None:
        """Seals the draft in place and stores it."""

    def queue(self, write: Write) -> None:
        """Starts to store an intent or a receipt, without waiting for the disk."""


class MemoryRecorder:
    """Keeps chained receipts in a list, and no policies or intents."""

    origin = ""

    def __init__(self) -> None:
        self.receipts: list[Receipt] = []

    def add_policies(self, entries: object) -> None: ...

    def policies(self) -> list[dict[str, Any]]:
        return []

    def write_intent(self, entry: Entry, key: str | None = None, *, intended: bool = False) -> None: ...

    def detached(self, prefix: str = "") -> dict[str, Entry]:
        return {}

    def claim(self, key: str, found: Entry, entry: Entry) -> bool:
        return False

    def claim_id(self, entry: Entry) -> bool:
        return all(receipt["receipt_id"] != entry.draft["receipt_id"] for receipt in self.receipts)

    def record(self, entry: Entry, *, intended: bool) -> None:
        seal_receipt(entry.draft, self.receipts[-1] if self.receipts else None)
        self.receipts.append(entry.draft)

    def queue(self, write: Write) -> None:
        if write.is_receipt:
            self.record(write.entry, intended=write.intended)
