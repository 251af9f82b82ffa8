"""Gives each change of a commit a receipt that says what became of it."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from msgspec.structs import replace

from agentboundary.errors import AgentBoundaryError
from agentboundary.ledger.errors import LedgerError
from agentboundary.ledger.opening import read_receipts
from agentboundary.runtime.attempt import Attempt
from agentboundary.runtime.boundary import Boundary
from agentboundary.runtime.endings import SUCCEEDED, failed
from agentboundary.runtime.model import ProposedAction
from agentboundary.sandbox.changes.commit import BATCH, CommitRecorder
from agentboundary.sandbox.changes.compare import Change
from agentboundary.verifier.workspace import state_reference, tells_of_a_file

_BYTES_PER_RECEIPT = 2500
_JOURNAL_BYTES = 16 << 20  # the ledger's journal with one batch in it, and its replacement


class CommitReceipts(CommitRecorder):
    """A crash leaves the batch under way `interrupted`. Finishing the commit gives those a second receipt."""

    def __init__(
        self, boundary: Boundary, describe: Callable[[str, str, dict[str, Any], str], ProposedAction]
    ) -> None:
        self._boundary, self._describe = boundary, describe
        self._commit: dict[str, str] = {}
        self._succeeded: set[str] = set()

    def begin_commit(self, commit_id: str | None, changes: list[Change], *, resumed: bool) -> None:
        self._commit, self._succeeded = {"commit": commit_id} if commit_id else {}, set()
        if resumed:
            self._find_succeeded()
        elif len(changes) > BATCH:  # the ledger checks the room for one batch itself
            self._require_room(changes)

    @contextmanager
    def record_changes(self, changes: list[Change]) -> Iterator[dict[str, str]]:
        ledger = self._boundary.ledger
        judged = ((change, self._judge(change)) for change in changes)
        attempts = [pair for pair in judged if pair[1].arguments_hash not in self._succeeded]
        entries = intents = [attempt.intent() for _, attempt in attempts]
        error_codes: dict[str, str] = {}
        has_intents = False
        try:
            ledger.write_intents(intents)
            has_intents = True
            yield error_codes
            entries = [
                attempt.entry(
                    replace(
                        failed(error_codes[change.path]) if change.path in error_codes else SUCCEEDED,
                        result_ref=_new_state(change),
                    )
                )
                for change, attempt in attempts
            ]
            ledger.complete_intents(entries)
        except BaseException as error:
            # An intent left open would be recorded only at this writer's end, after the receipts of a retry.
            if has_intents or not isinstance(error, LedgerError):
                with suppress(AgentBoundaryError):
                    ledger.complete_intents(entries)
            raise

    def _judge(self, change: Change) -> Attempt:
        arguments = change.arguments | self._commit
        either = f"{_new_state(change)} was:{state_reference(change.theirs)}"
        return self._boundary.judge(self._describe(change.capability, arguments["path"], arguments, either))

    def _find_succeeded(self) -> None:
        """Finds the changes that already have their receipt, by the hash of their arguments."""
        for receipt, _ in read_receipts(self._boundary.path):
            if tells_of_a_file(receipt):
                is_success = receipt["execution"]["status"] == "success"
                (self._succeeded.add if is_success else self._succeeded.discard)(receipt["arguments_hash"])

    def _require_room(self, changes: list[Change]) -> None:
        needed = _JOURNAL_BYTES + sum(_BYTES_PER_RECEIPT + 2 * len(change.path) for change in changes)
        if shutil.disk_usage(self._boundary.path).free < needed:
            raise LedgerError(
                f"{self._boundary.path}: No space left for the receipts, which need {needed:,} bytes"
            )


def _new_state(change: Change) -> str:
    return state_reference(change.ours, change.arguments.get("path_hex"))
