"""Reads a source's records of outcomes that arrived late, finds their receipts, and lists them in the report."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import msgspec

from agentboundary.errors import InputError
from agentboundary.ledger.late_outcomes import INTERRUPTED, LateOutcome, is_interrupted, parse_late_outcome
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.records import LATE_OUTCOME, Record, record_path
from agentboundary.text import counted, printable
from agentboundary.verifier.authenticity import CheckpointCheck
from agentboundary.verifier.chunks import Origin
from agentboundary.verifier.extension import LedgerCheck
from agentboundary.verifier.findings import Tally
from agentboundary.verifier.result import Section

_MOST_LINES = 20


class LateOutcomeRecords(LedgerCheck):
    kinds = (LATE_OUTCOME,)

    def after_scan(self, origin: Origin, tally: Tally) -> Origin:
        source, found = self.source, dict[str, tuple[Record, LateOutcome]]()
        for record in (one for one in source.records if one.kind == LATE_OUTCOME):
            if not (outcome := parse_late_outcome(record)):
                _reject(source, record, "This record of a late outcome is malformed.")
            elif found.setdefault(outcome.receipt_id, (record, outcome))[0] is not record:
                _reject(source, record, f"{outcome.receipt_id} already has a late outcome.")
        if pairs := list(found.values()):
            lines = [_in_words(*pair) for pair in pairs[-_MOST_LINES:]]
            if earlier := len(pairs) - len(lines):
                lines.insert(0, f"{counted(earlier, 'earlier one')}, then:")
            data = [_as_data(*pair) for pair in pairs]
            source.sections.append(Section("late_outcomes", "Late outcomes", lines, data))
        return origin


def check_late_receipts(sources: Sequence[CheckpointCheck]) -> None:
    """Checks that each late outcome in these sources of one ledger follows an interrupted receipt.

    Few ledgers have any, so the lines are searched again here, and the main scan pays nothing.
    """
    stated = ((source, one, parse_late_outcome(one)) for source in sources for one in source.records)
    if not (late := {record.leaf: (source, record, one) for source, record, one in stated if one}):
        return
    parts = sorted((one for one in sources if not one.ledger.excerpt), key=lambda one: one.span.start)
    interrupted = {names: index for part in parts for names, index in _interrupted_in(part.ledger)}
    whole_until = 0
    for part in parts:
        if part.span.start <= whole_until:
            whole_until = max(whole_until, part.lines_end)
    unseen = []
    for source, record, outcome in late.values():
        index = interrupted.get((outcome.receipt_id, outcome.receipt_hash))
        if index is None and whole_until < record.leaf_index:
            unseen.append(source)
        elif index is None or index > record.leaf_index:
            message = (
                f"This late outcome names {outcome.receipt_id}, which is no earlier interrupted receipt."
            )
            _reject(source, record, message)
    if unseen:
        unseen[0].not_checked.append(
            f"the receipts of {counted(len(unseen), 'late outcome')} (not in this part)"
        )


def _interrupted_in(ledger: LedgerReader) -> Iterator[tuple[tuple[str, str], int]]:
    """Yields the id and hash of each interrupted receipt, with its index."""
    word = INTERRUPTED.encode()
    with suppress(InputError):  # the main scan has reported what cannot be read
        for line in ledger.lines():
            if word in line.data or b"\\u00" in line.data:  # JSON can escape any letter
                with suppress(InputError):
                    if (receipt := ledger.parse(line.data, line.number)) and is_interrupted(receipt):
                        yield (receipt["receipt_id"], receipt["receipt_hash"]), line.index


def _reject(source: CheckpointCheck, record: Record, message: str) -> None:
    source.add("RECORD_INVALID", message, source.ledger.name_of(record_path(record.leaf_index)))


def _in_words(record: Record, outcome: LateOutcome) -> str:
    return printable(f"{record.receipt['issued_at']}: {outcome.in_words()}", 400)


def _as_data(record: Record, outcome: LateOutcome) -> dict[str, object]:
    members: dict[str, object] = msgspec.to_builtins(outcome)
    return {"index": record.leaf_index, "time": record.receipt["issued_at"]} | members
