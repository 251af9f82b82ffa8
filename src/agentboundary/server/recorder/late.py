"""Keeps the outcome of an action whose receipt already says `interrupted` (FMT-14)."""

import threading
from typing import Any

import msgspec

from agentboundary.ledger.late_outcomes import LateOutcome, is_interrupted, parse_late_outcome
from agentboundary.ledger.ledger_tree import LedgerTree
from agentboundary.ledger.opening import open_ledger
from agentboundary.ledger.records import LATE_OUTCOME
from agentboundary.ledger.writer import Ledger
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.sealing import ONLY_SECRETS
from agentboundary.runtime.endings import Outcome
from agentboundary.runtime.results import result_reference


class LateOutcomes:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._lock = ledger, threading.Lock()
        self._recorded: set[str] | None = None

    def keep(self, receipt: Receipt, outcome: Outcome) -> bool:
        """Records the outcome, unless the receipt has one or a record does. Returns whether it did."""
        if not is_interrupted(receipt):
            return False
        receipt_id = receipt["receipt_id"]
        status: Any = outcome.status
        result = result_reference(None, outcome.result_ref, ONLY_SECRETS) or None
        late = LateOutcome(receipt_id, receipt["receipt_hash"], status, outcome.error_code, result)
        with self._lock:
            # After a failed write, only the ledger can tell whether it took place.
            recorded, self._recorded = self._read() if self._recorded is None else self._recorded, None
            if is_new := receipt_id not in recorded:
                self._ledger.append_record(LATE_OUTCOME, msgspec.to_builtins(late))
                recorded.add(receipt_id)
            self._recorded = recorded
        return is_new

    def _read(self) -> set[str]:
        leaves = self._ledger.maintain(lambda store, _: store.journal.head.size)
        with open_ledger(self._ledger.path) as reader:
            tree = LedgerTree(reader)
            found = ((one, parse_late_outcome(one)) for one in reader.records if one.leaf_index < leaves)
            # A crash can leave the file of a record that was never appended.
            return {late.receipt_id for one, late in found if late and tree.prove(one.leaf_index, one.leaf)}
