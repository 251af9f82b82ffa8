"""The base of the further checks that each folder, archive or proof gets. `ledgers.py` lists them."""

from typing import ClassVar

from agentboundary.verifier.authenticity import CheckpointCheck
from agentboundary.verifier.chunks import Origin
from agentboundary.verifier.dates import ReceiptTimes
from agentboundary.verifier.findings import Tally
from agentboundary.verifier.trust import Trust


class LedgerCheck:
    """One check of one source. Its methods are called in the order in which they stand here.

    It reports through `source.add`, `source.not_checked` and `source.sections`, or on a tally if a finding
    is about one receipt.
    """

    kinds: ClassVar[tuple[str, ...]] = ()
    """The kinds of record that it checks. A record of a kind that no check claims is never a pass."""

    wants_times = False
    """Set only when needed, since every receipt's time then goes through one process."""

    def __init__(self, source: CheckpointCheck, trust: Trust) -> None:
        """No receipt has been read yet. This is the time to ask for roots, with `source.keep`."""
        self.source, self.trust = source, trust

    def take_times(self, first_index: int, times: ReceiptTimes, tally: Tally) -> None:
        """Takes the times of the next leaves, records included. A copy of another source gets none."""

    def after_scan(self, origin: Origin, tally: Tally) -> Origin:
        """Returns what receipts and arguments are then compared under.

        By now the checkpoint has been checked, and `source.records` and `source.root_at` can be used.
        """
        return origin

    def finish(self, tally: Tally) -> None:
        """Called once every receipt has been checked."""
