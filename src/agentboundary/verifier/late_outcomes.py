"""Reads a source's records of outcomes that arrived late, and lists them in the report."""

import msgspec

from agentboundary.ledger.late_outcomes import LateOutcome, parse_late_outcome
from agentboundary.ledger.records import LATE_OUTCOME, Record, record_path
from agentboundary.text import counted, printable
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
            name = source.ledger.name_of(record_path(record.leaf_index))
            if not (outcome := parse_late_outcome(record)):
                source.add("RECORD_INVALID", "This record of a late outcome is malformed.", name)
            elif found.setdefault(outcome.receipt_id, (record, outcome))[0] is not record:
                source.add("RECORD_INVALID", f"{outcome.receipt_id} already has a late outcome.", name)
        if pairs := list(found.values()):
            lines = [_in_words(*pair) for pair in pairs[-_MOST_LINES:]]
            if earlier := len(pairs) - len(lines):
                lines.insert(0, f"{counted(earlier, 'earlier one')}, then:")
            data = [_as_data(*pair) for pair in pairs]
            source.sections.append(Section("late_outcomes", "Late outcomes", lines, data))
        return origin


def _in_words(record: Record, outcome: LateOutcome) -> str:
    ending = " ".join(filter(None, [outcome.status, outcome.error_code, outcome.result_ref]))
    return printable(f"{record.receipt['issued_at']}: {outcome.receipt_id} was reported as {ending}", 400)


def _as_data(record: Record, outcome: LateOutcome) -> dict[str, object]:
    members: dict[str, object] = msgspec.to_builtins(outcome)
    return {"index": record.leaf_index, "time": record.receipt["issued_at"]} | members
