"""Checks what a ledger records about its archived receipts against what it lacks."""

import os
from bisect import bisect_left
from collections.abc import Iterator
from hashlib import sha256

from agentboundary.ledger.records import ARCHIVE, record_path
from agentboundary.ledger.segments import SEGMENT_NAME, Segment, chain_of_segments, name_due
from agentboundary.text import counted
from agentboundary.verifier.authenticity import CheckpointCheck
from agentboundary.verifier.extension import LedgerCheck
from agentboundary.verifier.findings import Tally


def segments_with_lost_records(source: CheckpointCheck) -> list[Segment]:
    """The segments that hold a record of which nothing is known, not even its kind."""
    return [segment for segment, lacking in _lacking_records(source) if lacking > 0]


def _lacking_records(source: CheckpointCheck) -> Iterator[tuple[Segment, int]]:
    """Each segment, with how many more records it holds than are known.

    A record's receipt that was archived is not seen, so only this count shows that its file is gone.
    """
    indexes = list(source.record_kinds)
    for segment in chain_of_segments(source.records):
        known = bisect_left(indexes, segment.end) - bisect_left(indexes, segment.start)
        yield segment, segment.end - segment.start - segment.receipts - known


class ArchiveRecords(LedgerCheck):
    kinds = (ARCHIVE,)

    def finish(self, tally: Tally) -> None:
        source, ledger = self.source, self.source.ledger
        name = os.path.basename(ledger.name)
        if SEGMENT_NAME.fullmatch(name) and name_due(ledger) != name:
            source.add(
                "RANGE_INVALID", "This is not the segment that its name says: it was swapped.", ledger.name
            )
        if ledger.excerpt:
            return
        records = [record for record in source.records if record.kind == ARCHIVE]
        segments = chain_of_segments(records)
        is_content_missing = len(records) < list(source.record_kinds.values()).count(ARCHIVE)
        if len(segments) < len(records) and not is_content_missing:
            message = "An archive record is malformed, or does not start where the one before it ended."
            source.add(
                "RECORD_INVALID", message, ledger.name_of(record_path(records[len(segments)].leaf_index))
            )
        for segment, lacking in _lacking_records(source):
            self._check_count(segment, lacking)
        recorded = {(segment.start, segment.end): segment.ids for segment in segments}
        for leaves in ledger.range.archived:
            digest = sha256()
            for block in leaves.file.blocks():
                digest.update(block)
            if (leaves.start, leaves.end) not in recorded:
                message = (
                    f"{counted(leaves.end - leaves.start, 'receipt')} went, and no record says to an archive."
                )
                source.add("LEDGER_TRUNCATED", message, ledger.receipt_file.name)
            elif digest.hexdigest() != recorded[leaves.start, leaves.end]:
                source.add("RANGE_INVALID", "This list of archived receipts was edited.", leaves.file.name)

    def _check_count(self, segment: Segment, lacking: int) -> None:
        if lacking > 0:
            message = f"{segment.file} holds {counted(lacking, 'record')} whose file is missing or edited."
            self.source.add("RECORD_MISSING", message, self.source.ledger.name, "info")
        elif lacking < 0:
            message = f"The archive record of {segment.file} counts more receipts than that range holds."
            self.source.add("RECORD_INVALID", message, self.source.ledger.name)
