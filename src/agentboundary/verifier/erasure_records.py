"""Reads a source's erasure records, and lists them in the report."""

from agentboundary.ledger.erasure_records import Erasure, parse_erasure, what_is_erased
from agentboundary.ledger.records import ERASURE, Record, record_path
from agentboundary.text import counted, printable
from agentboundary.verifier.chunks import Origin
from agentboundary.verifier.extension import LedgerCheck
from agentboundary.verifier.findings import Tally
from agentboundary.verifier.result import Section

_MOST_LINES = 20


class ErasureRecords(LedgerCheck):
    kinds = (ERASURE,)

    def after_scan(self, origin: Origin, tally: Tally) -> Origin:
        source, found = self.source, list[tuple[Record, Erasure]]()
        for record in source.records:
            if erasure := parse_erasure(record):
                found.append((record, erasure))
            elif record.kind == ERASURE:
                name = source.ledger.name_of(record_path(record.leaf_index))
                source.add("RECORD_INVALID", "This erasure record is malformed.", name)
        if found:
            assert origin.erasures is not None
            origin.erasures.add(erasure for _, erasure in found)
            lines = [_in_words(*pair) for pair in found[-_MOST_LINES:]]
            lines[:0] = [f"{counted(len(found) - len(lines), 'earlier one')}, then:"] * (
                len(found) > len(lines)
            )
            source.sections.append(
                Section("erasures", "Erasures", lines, [_as_data(*pair) for pair in found])
            )
        return origin


def _in_words(record: Record, erasure: Erasure) -> str:
    what = what_is_erased(erasure.fields, len(erasure.receipts))
    return printable(f"{record.receipt['issued_at']}: {what}, by {erasure.by}. Reason: {erasure.reason}", 400)


def _as_data(record: Record, erasure: Erasure) -> dict[str, object]:
    return {
        "index": record.leaf_index,
        "time": record.receipt["issued_at"],
        "receipts": len(erasure.receipts),
        "fields": erasure.fields,
        "reason": erasure.reason,
        "by": erasure.by,
    }
