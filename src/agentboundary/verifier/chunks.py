"""Step 1 of verifying a log: check a chunk alone, and summarize what other chunks must be compared with.

Summaries are rows, spread over partitions by the key on which step 2 (`merge`) joins them.
"""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import chain
from typing import Any, NamedTuple

from msgspec import UNSET

from agentboundary._io.pieces import Piece
from agentboundary._io.splitter import Record
from agentboundary.ledger.records import RECORDER, is_bare_record, is_record, kind_of
from agentboundary.policy.approvals import Roster
from agentboundary.receipt.provenance import SYNTHESIZED
from agentboundary.verifier import rules
from agentboundary.verifier.approvals import ApprovalCheck
from agentboundary.verifier.dates import DateChange, ReceiptTimes, delay_of
from agentboundary.verifier.decisions import DecisionCheck
from agentboundary.verifier.findings import FINDINGS_PER_CODE, LINE_BITS, Place, Tally
from agentboundary.verifier.observer import SeenChunk
from agentboundary.verifier.private import Erasures
from agentboundary.verifier.reading import read_arguments, read_receipt
from agentboundary.verifier.recorded_sets import Group, GroupKey, RecordedSets
from agentboundary.verifier.rows import ApprovalRow, LinkRow, ReceiptRow, Rows
from agentboundary.verifier.shapes import Shape, read_known, value_of
from agentboundary.verifier.workspace import tells_of_a_file


class Origin(NamedTuple):
    """What is known about the receipts from one ledger, or from all bare files."""

    decisions: DecisionCheck
    is_ledger: bool = False
    is_excerpt: bool = False
    is_copy: bool = False
    """Whether another source has these receipts too, so that only their hashes need checking."""
    expects_arguments: bool = False
    sets: RecordedSets | None = None
    """Set for a ledger of format 2."""
    wants_times: bool = False
    erasures: Erasures | None = None
    """Shared by all the sources of one ledger, and filled in before step 2."""
    absent_priors: frozenset[str] = frozenset()
    """The hashes of receipts that are rightly not there, since a part of the ledger starts after each."""

    def takes_as_record(self, shape: Shape, body: bytes) -> bool:
        """Whether a valid receipt is no action."""
        if shape.example["policy"]["name"] != RECORDER:
            return False
        if self.is_ledger:
            return self.sets is not None and is_record(value_of(body))
        return is_bare_record(value_of(body))


class SeenRecord(NamedTuple):
    """A receipt with a record's shape."""

    place: Place
    kind: str


class LedgerPiece(NamedTuple):
    """What one piece of a ledger holds."""

    origin: int
    hashes: bytes
    """Those that its lines state."""
    records: dict[int, SeenRecord]
    """By position among the hashes."""
    runs: list[dict[GroupKey, Group]]
    """The actions before the first of those records, and after each."""
    times: ReceiptTimes | None = None
    place: Place = 0
    """One that comes before its first line's."""


class CheckSettings(NamedTuple):
    origins: list[Origin]
    partitions: int
    has_arguments: bool = False
    minimum_completeness: float | None = None
    digest: Callable[[SeenChunk], Any] | None = None
    """An observer's."""
    wants_file_changes: bool = False
    schema_only: bool = False
    keeps_arguments: bool = False
    """Whether some policy reads the arguments, so that their hashes are not enough."""
    findings_per_code: int = FINDINGS_PER_CODE
    approvers: Roster | None = None
    """Those whom the user trusts."""
    accepted_ids: frozenset[str] = frozenset()
    """The receipts that acceptances name, whose hashes are needed."""


class Part(NamedTuple):
    number: int
    piece: Piece
    origin: int | None
    """None for a piece of an arguments file."""


Chunk = list[Part]


@dataclass
class ChunkSummary:
    tally: Tally = field(default_factory=Tally)
    receipts: int = 0
    unlinked: int = 0
    line_counts: dict[int, int] = field(default_factory=dict)
    bare_records: int = 0
    """Ledgers' records that stand in bare logs, where their content cannot be checked."""
    ledger_pieces: list[LedgerPiece] = field(default_factory=list)
    date_changes: list[DateChange] = field(default_factory=list)
    digested: Any = None
    file_changes: list[dict[str, Any]] = field(default_factory=list)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Turns off the garbage collector, which only costs time: both steps make many containers and no cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@collector_paused()
def check_chunk(settings: CheckSettings, chunk: Chunk) -> tuple[ChunkSummary, list[bytes]]:
    """The chunk's summary, and one shard of rows for each partition."""
    summary = ChunkSummary(Tally(settings.findings_per_code))
    rows, watch = Rows(), SeenChunk() if settings.digest else None
    for number, piece, origin in chunk:
        placed = chain.from_iterable(_placed_batches(number, piece, summary.line_counts))
        if origin is None:
            rows.arguments += read_arguments(summary.tally, placed, settings.keeps_arguments, watch)
        elif settings.schema_only:
            summary.receipts += _count_actions(settings.origins[origin], placed, summary.tally)
        elif settings.origins[origin].is_copy:
            summary.ledger_pieces.append(_check_hashes(settings, origin, placed, summary.tally, watch))
        else:
            _check_receipts(settings, origin, number << LINE_BITS, placed, summary, rows, watch)
    if watch and settings.digest:
        summary.digested = settings.digest(watch)
    return summary, rows.to_shards(settings.partitions)


def _placed_batches(
    number: int, piece: Piece, line_counts: dict[int, int]
) -> Iterator[Iterator[tuple[Place, Record]]]:
    """Gives each record of a piece its place, and notes how many lines the next piece must skip."""
    line_counts[number], start = 0, number << LINE_BITS
    for lines, records in piece.read():
        if isinstance(lines, range):
            line_counts[number] += len(lines)
            yield enumerate(records, start + lines.start)
        else:
            yield zip(map(start.__add__, lines), records, strict=True)


class _Alike:
    """What holds for each action of one shape, between two records of one piece."""

    __slots__ = ("claim", "count", "delay", "findings", "group", "is_special", "needs_arguments", "unchecked")

    def __init__(self, settings: CheckSettings, origin: Origin, example: dict[str, Any]) -> None:
        found = Tally()
        self.claim = rules.ReceiptRules(found, origin.decisions, settings.minimum_completeness).check(
            example, 0
        )
        self.findings = [(code, one.message) for code, some in found.sightings.items() for one in some]
        self.unchecked = found.unchecked
        self.delay = delay_of(example)
        # An import marks the hash of arguments that the vendor's log never had.
        is_made_up = example.get("provenance", {}).get("arguments_hash") == SYNTHESIZED
        self.needs_arguments = origin.expects_arguments and not is_made_up
        self.is_special = "approval" in example or (settings.wants_file_changes and tells_of_a_file(example))
        """Whether a further check needs the whole of each receipt."""
        self.group: Group | None = None
        self.count = 0


def _check_receipts(
    settings: CheckSettings,
    origin_number: int,
    first_place: Place,
    records: Iterable[tuple[Place, Record]],
    summary: ChunkSummary,
    rows: Rows,
    watch: SeenChunk | None,
) -> None:
    origin, tally, has_arguments = settings.origins[origin_number], summary.tally, settings.has_arguments
    check_approval = ApprovalCheck(tally, origin.decisions, settings.approvers).check
    table, row = rows.receipts, ReceiptRow("", "", 0)
    hashes, seen = [], dict[int, SeenRecord]()
    runs = [groups := dict[GroupKey, Group]()]
    open_ids, most_samples = (origin.sets.open_ids, origin.sets.most_samples) if origin.sets else ((), 0)
    by_shape, all_alike = dict[Shape, _Alike](), list[_Alike]()
    times = ReceiptTimes([], [], [], {}) if origin.wants_times else None
    date = "?" if origin.is_ledger else ""  # every time starts with "", so a bare log has no date changes
    for place, record in records:
        if (read := read_known(record) or read_receipt(tally, place, record)) is None:
            continue
        shape, fields, stated_hash, body = read
        hashes.append(stated_hash)
        if shape is None:
            # Still a receipt to its neighbours, so that damage does not also read as a deletion.
            if isinstance(fields, dict) and isinstance(fields.get("receipt_id"), str):
                table.append(row := ReceiptRow(fields["receipt_id"].lower(), stated_hash, place))
            if times:
                times.add(place, None)
            if watch:
                watch.add_invalid(place, "action", record, stated_hash, fields)
            continue
        receipt_id, issued = fields.receipt_id, fields.issued_at
        key = receipt_id.lower()
        if sha256(body).hexdigest() != stated_hash:
            rules.report_edited_receipt(tally, place, receipt_id)
        if (link := fields.prior_receipt) is UNSET:
            summary.unlinked += 1
        elif link.receipt_hash == row.receipt_hash and link.receipt_id == row.key:
            row.successor = stated_hash[:12]
        elif not origin.is_excerpt and link.receipt_hash not in origin.absent_priors:
            rows.links.append(
                LinkRow(link.receipt_id.lower(), link.receipt_hash, place, receipt_id, stated_hash[:12])
            )

        if (alike := by_shape.get(shape)) is None or (open_ids and key in open_ids):
            if origin.takes_as_record(shape, body):
                seen[len(hashes) - 1] = SeenRecord(place, kind_of(shape.example))
                runs.append(groups := {})
                by_shape.clear()
                table.append(row := ReceiptRow(key, stated_hash, place))
                if times:
                    times.add(place, fields, delay_of(shape.example))
                if watch:
                    watch.add(place, "record", record, stated_hash)
                continue
            all_alike.append(alike := _Alike(settings, origin, shape.example))
            if origin.sets:
                alike.group = origin.sets.group_for(groups, shape.example, fields, has_arguments)
                alike.claim = origin.sets.claim_for_step_2(alike.group, alike.claim)
            # Its shape alone does not tell whether a receipt is a record, or was under way at an upgrade.
            if shape.example["policy"]["name"] != RECORDER and key not in open_ids:
                by_shape[shape] = alike

        alike.count += 1
        for code, message in alike.findings:
            tally.add(code, place, message, receipt_id)
        if issued != (completed := fields.execution.completed_at):
            rules.check_delay(tally, place, receipt_id, issued, completed)
        if not issued.startswith(date):
            date = issued[:10]
            summary.date_changes.append(DateChange.of(origin_number, place, fields, alike.delay))
        if times:
            times.add(place, fields, alike.delay)
        table.append(row := ReceiptRow(key, stated_hash, place))
        if has_arguments:
            row.arguments_hash, row.claim = fields.arguments_hash, alike.claim
            row.origin, row.needs_arguments = origin_number, alike.needs_arguments
        if group := alike.group:
            group.last_time, group.last_place = issued, place
            group.count += 1
            if group.count <= most_samples:
                group.samples.append((place, receipt_id))
            if group.is_deferred:
                row.deferred = issued, group.excuse

        if alike.is_special:
            receipt = value_of(body)
            votes = check_approval(receipt, place) if "approval" in receipt else ()
            if votes and receipt["execution"]["status"] != "blocked":
                rows.approvals.append(
                    ApprovalRow(rules.approval_identity(receipt["approval"]), place, receipt_id)
                )
            if watch:
                watch.add(place, "action", record, stated_hash, votes)
            if settings.wants_file_changes and tells_of_a_file(receipt):
                summary.file_changes.append(receipt)
        elif watch:
            watch.add(place, "action", record, stated_hash)

    summary.receipts += len(hashes) - len(seen)
    for alike in all_alike:
        for what, count in alike.unchecked.items():
            tally.unchecked[what] += count * alike.count
    if not has_arguments:
        tally.unchecked[rules.NO_ARGUMENTS] += sum(alike.count for alike in all_alike)
        origin.decisions.count_no_arguments(tally, sum(alike.count for alike in all_alike if alike.claim))
    if origin.is_ledger:
        summary.ledger_pieces.append(
            LedgerPiece(origin_number, bytes.fromhex("".join(hashes)), seen, runs, times, first_place)
        )
    else:
        summary.bare_records += len(seen)


def _check_hashes(
    settings: CheckSettings,
    origin: int,
    records: Iterable[tuple[Place, Record]],
    tally: Tally,
    watch: SeenChunk | None,
) -> LedgerPiece:
    """Checks only that each receipt has the hash that it states."""
    hashes: list[str] = []
    seen = {}
    for place, record in records:
        if (read := read_known(record) or read_receipt(tally, place, record)) is None:
            continue
        shape, fields, stated_hash, body = read
        if shape and sha256(body).hexdigest() != stated_hash:
            rules.report_edited_receipt(tally, place, fields.receipt_id)
        if shape and settings.origins[origin].takes_as_record(shape, body):
            seen[len(hashes)] = SeenRecord(place, kind_of(shape.example))
        hashes.append(stated_hash)
        if watch and shape:
            watch.add(place, "copy", record, stated_hash)
        elif watch:
            watch.add_invalid(place, "copy", record, stated_hash, fields)
    return LedgerPiece(origin, bytes.fromhex("".join(hashes)), seen, [])


def _count_actions(origin: Origin, records: Iterable[tuple[Place, Record]], tally: Tally) -> int:
    """Checks only the schema. Whatever is invalid counts as an action."""
    reads = filter(
        None, (read_known(record) or read_receipt(tally, place, record) for place, record in records)
    )
    return sum(not (shape and origin.takes_as_record(shape, body)) for shape, _, _, body in reads)
