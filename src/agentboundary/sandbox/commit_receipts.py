"""Gives each change of a commit a receipt that says what became of it."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from msgspec.structs import replace

from agentboundary._io.folder import join
from agentboundary.errors import AgentBoundaryError
from agentboundary.ledger.errors import LedgerError
from agentboundary.ledger.opening import read_receipts
from agentboundary.policy.actions import ALLOW, Policy
from agentboundary.runtime.attempt import Attempt
from agentboundary.runtime.boundary import Boundary, local_backend_of
from agentboundary.runtime.endings import SUCCEEDED, failed
from agentboundary.runtime.model import ProposedAction
from agentboundary.sandbox.changes.commit import BATCH, CommitRecorder
from agentboundary.sandbox.changes.compare import Change
from agentboundary.sandbox.changes.refs import GitCommit, RefChange
from agentboundary.verifier.workspace import state_reference, tells_of_a_file

_COMMIT, _REF = "git.commit", "git.ref"
# Only what the path rules have let through gets this far.
_GIT_POLICY = {"name": "sandbox.git", "version": "1", "rule": ALLOW, "capabilities": [_COMMIT, _REF]}
_MAX_LISTED_PATHS = 100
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
        judged = ((change, self._judge(change, is_first=change is changes[0])) for change in changes)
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

    @contextmanager
    def record_refs(self, repository: str, changes: list[RefChange]) -> Iterator[None]:
        """Gives each new commit a receipt, and then each ref. After a crash, they get a second one."""
        place = {"repository": _text(repository) or "."}
        actions = [
            self._describe(_COMMIT, commit.id, place | _commit_arguments(commit), f"git:{commit.id}")
            for commit in dict.fromkeys(commit for change in changes for commit in change.commits)
        ]
        for change in changes:
            name = _text(change.landed_on or "")
            arguments = place | {"ref": name, "from": _text(change.path), "id": change.new}
            actions.append(
                self._describe(_REF, _text(join(repository, name)), arguments, f"git:{change.new}")
            )
        ledger, policy = self._boundary.ledger, Policy(_GIT_POLICY)
        attempts = [local_backend_of(self._boundary).judge(action, policy) for action in actions]
        entries = [attempt.intent() for attempt in attempts]
        ledger.write_intents(entries)
        try:
            yield
        except BaseException:
            with suppress(AgentBoundaryError):
                ledger.complete_intents(entries)
            raise
        ledger.complete_intents([attempt.entry(SUCCEEDED) for attempt in attempts])

    def _judge(self, change: Change, *, is_first: bool) -> Attempt:
        """The actions of a batch differ only where any text fits the schema, so one check serves them all."""
        arguments = change.arguments | self._commit
        either = f"{_new_state(change)} was:{state_reference(change.theirs)}"
        action = self._describe(change.capability, arguments["path"], arguments, either)
        return local_backend_of(self._boundary).judge(
            action if is_first else replace(action, is_validated=True)
        )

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


def _commit_arguments(commit: GitCommit) -> dict[str, Any]:
    paths = [_text(path) for path in commit.paths[:_MAX_LISTED_PATHS]]
    return {"id": commit.id, "parents": list(commit.parents), "paths": paths, "path_count": len(commit.paths)}


def _text(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")


def _new_state(change: Change) -> str:
    return state_reference(change.ours, None if change.path.isascii() else change.arguments.get("path_hex"))
