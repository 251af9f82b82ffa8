"""Finds which of a source's record files count, and reports the records that lack one."""

from collections.abc import Collection

from agentboundary.ledger.records import KEY_CHANGE, Record, is_record_at, record_path
from agentboundary.text import printable
from agentboundary.verifier.authenticity import CheckpointCheck


def check_records(source: CheckpointCheck, known_kinds: Collection[str]) -> None:
    """Sets `source.records` and `source.unsigned_records`, once every leaf has been fed."""
    ledger, checkpoint = source.ledger, source.ledger.checkpoint
    counting = {record.leaf_index: record for record in ledger.records if _is_leaf(source, record)}
    if ledger.excerpt and checkpoint and len(counting) < len(ledger.record_files):
        source.add("PROOF_INVALID", "A record in this proof was edited, or does not lead to the signed root.")
    kinds = {index: seen.kind for index, seen in source.seen_records.items()}
    kinds |= {index: record.kind for index, record in counting.items()}
    source.record_kinds = dict(sorted(kinds.items()))
    for index, kind in source.record_kinds.items():
        record, name = counting.get(index), ledger.name_of(record_path(index))
        label = f"The {printable(kind, 40)} record at index {index}"
        is_withheld = bool(ledger.excerpt and record and record.content is None)
        if index not in ledger.record_files or (is_withheld and kind == KEY_CHANGE):
            message = f"{label} is in the ledger, and the file with its content is missing."
            source.add("RECORD_MISSING", message, name, "info")
        elif record is None or (record.content is None and not is_withheld):
            source.add("RECORD_INVALID", f"{label} is not what this file holds: the file was edited.", name)
        elif checkpoint and not is_record_at(record.receipt, checkpoint.origin, index):
            source.add("RECORD_INVALID", f"{label} was written for another ledger or place.", name)
        elif checkpoint and index >= checkpoint.size:
            source.unsigned_records.append(record)
        elif checkpoint and checkpoint.format == 1:
            source.add("RECORD_INVALID", f"{label} is under a checkpoint of format 1, which has none.", name)
        elif not is_withheld:
            source.records.append(record)
        if kind not in known_kinds:
            message = f"{label} is of a kind that this release does not know, so it was not checked."
            source.add("RECORD_UNKNOWN", message, name, "info")


def _is_leaf(source: CheckpointCheck, record: Record) -> bool:
    excerpt, checkpoint = source.ledger.excerpt, source.ledger.checkpoint
    if not excerpt:
        return source.leaves.get(record.leaf_index) == record.leaf
    proof = excerpt.records[record.leaf_index]
    return bool(checkpoint and proof.holds(record.leaf, checkpoint.size, checkpoint.root))
