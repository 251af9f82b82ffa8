"""Step 1 of verifying a log: check a chunk alone, and summarize what other chunks must be compared with.

Summaries are rows, spread over partitions by the key on which step 2 (`merge`) joins them.
"""

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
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
from agentboundary.verifier.approvals import ApprovalCheck, SeenVote
from agentboundary.verifier.dates import DateChange, ReceiptTimes
from agentboundary.verifier.decisions import DecisionCheck
from agentboundary.verifier.findings import FINDINGS_PER_CODE, LINE_BITS, Place, Tally
from agentboundary.verifier.observer import SeenChunk
from agentboundary.verifier.private import Erasures
from agentboundary.verifier.reading import read_arguments, read_receipt
from agentboundary.verifier.recorded_sets import Group, GroupKey, RecordedSets
from agentboundary.verifier.rows import ApprovalRow, LinkRow, ReceiptRow, Rows
from agentboundary.verifier.shapes import Fields, Shape, read_known, value_of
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
            check = _PieceCheck(settings, origin, summary, rows, watch)
            check.run(placed)
            check.finish(number << LINE_BITS)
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
    """What holds for each action of one shape and capability, between two records of one piece."""

    __slots__ = ("claim", "count", "findings", "group", "needs_arguments", "needs_value", "unchecked")

    def __init__(self, settings: CheckSettings, origin: Origin, example: dict[str, Any]) -> None:
        found, minimum = Tally(), settings.minimum_completeness
        self.claim = rules.ReceiptRules(found, origin.decisions, minimum).check(example, 0)
        self.findings = [(code, one.message) for code, some in found.sightings.items() for one in some]
        self.unchecked = found.unchecked
        # An import marks the hash of arguments that the vendor's log never had.
        is_made_up = example.get("provenance", {}).get("arguments_hash") == SYNTHESIZED
        self.needs_arguments = origin.expects_arguments and not is_made_up
        self.needs_value = "approval" in example or settings.wants_file_changes
        """Whether a further check needs each receipt as a dictionary."""
        self.group: Group | None = None
        self.count = 0


class _PieceCheck:
    """Checks the receipts of one piece. The methods after `run` serve the few receipts that need more."""

    def __init__(
        self, settings: CheckSettings, origin: int, summary: ChunkSummary, rows: Rows, watch: SeenChunk | None
    ) -> None:
        self._settings, self._summary, self._rows, self._watch = settings, summary, rows, watch
        self._number, self._origin = origin, settings.origins[origin]
        self._open_ids = self._origin.sets.open_ids if self._origin.sets else ()
        self._approvals = ApprovalCheck(summary.tally, self._origin.decisions, settings.approvers)
        self._hashes: list[str] = []
        self._records: dict[int, SeenRecord] = {}
        self._runs: list[dict[GroupKey, Group]] = [{}]
        self._times = ReceiptTimes([], [], [], {}) if self._origin.wants_times else None
        self._by_shape: dict[tuple[Shape, str], _Alike] = {}
        self._all_alike: list[_Alike] = []

    def run(self, records: Iterable[tuple[Place, Record]]) -> None:
        summary, tally, table, watch = self._summary, self._summary.tally, self._rows.receipts, self._watch
        hashes, times, by_shape, open_ids = self._hashes, self._times, self._by_shape, self._open_ids
        has_arguments, sets = self._settings.has_arguments, self._origin.sets
        most_samples = sets.most_samples if sets else 0
        row = ReceiptRow("", "", 0)
        # Every time starts with "", so a bare log has no changes of date.
        date = "?" if self._origin.is_ledger else ""
        for place, record in records:
            if (read := read_known(record) or read_receipt(tally, place, record)) is None:
                continue
            shape, fields, stated_hash, body = read
            hashes.append(stated_hash)
            if times:
                times.add(place, shape, fields)
            if shape is None:
                row = self._take_invalid(place, record, stated_hash, fields) or row
                continue

            receipt_id, link = fields.receipt_id, fields.prior_receipt
            if sha256(body).hexdigest() != stated_hash:
                rules.report_edited_receipt(tally, place, receipt_id)
            if link is UNSET:
                summary.unlinked += 1
            elif link.receipt_hash == row.receipt_hash and link.receipt_id == row.key:
                row.successor = stated_hash[:12]
            else:
                self._take_distant_link(place, fields, stated_hash)
            table.append(row := ReceiptRow(receipt_id.lower(), stated_hash, place))

            alike = by_shape.get((shape, fields.tool.capability))
            if alike is None or (open_ids and row.key in open_ids):
                if self._origin.takes_as_record(shape, body):
                    self._take_record(place, record, stated_hash, body)
                    continue
                alike = self._new_alike(shape, fields)
            alike.count += 1
            for code, message in alike.findings:
                tally.add(code, place, message, receipt_id)
            if (issued := fields.issued_at) != (completed := fields.execution.completed_at):
                rules.check_delay(tally, place, receipt_id, issued, completed)
            if not issued.startswith(date):
                date = issued[:10]
                summary.date_changes.append(DateChange.of(self._number, place, shape, fields))
            if has_arguments:
                row.arguments_hash, row.claim = fields.arguments_hash, alike.claim
                row.origin, row.needs_arguments = self._number, alike.needs_arguments
            if group := alike.group:
                group.last_time, group.last_place = issued, place
                group.count += 1
                if group.count <= most_samples:
                    group.samples.append((place, receipt_id))
                if group.is_deferred:
                    row.deferred = issued, group.excuse
            votes = self._check_value(place, value_of(body)) if alike.needs_value else ()
            if watch:
                watch.add(place, "action", record, stated_hash, votes)

    def finish(self, first_place: Place) -> None:
        """Adds what was counted to the chunk's summary."""
        summary, tally, all_alike = self._summary, self._summary.tally, self._all_alike
        summary.receipts += len(self._hashes) - len(self._records)
        for alike in all_alike:
            for what, count in alike.unchecked.items():
                tally.unchecked[what] += count * alike.count
        if not self._settings.has_arguments:
            tally.unchecked[rules.NO_ARGUMENTS] += sum(alike.count for alike in all_alike)
            self._origin.decisions.count_no_arguments(tally, sum(one.count for one in all_alike if one.claim))
        if self._origin.is_ledger:
            hashes = bytes.fromhex("".join(self._hashes))
            piece = LedgerPiece(self._number, hashes, self._records, self._runs, self._times, first_place)
            summary.ledger_pieces.append(piece)
        else:
            summary.bare_records += len(self._records)

    def _take_invalid(self, place: Place, record: Record, stated_hash: str, value: Any) -> ReceiptRow | None:
        """One with an id is still a receipt to its neighbours, so that damage does not also read as a deletion."""
        if self._watch:
            self._watch.add_invalid(place, "action", record, stated_hash, value)
        if not (isinstance(value, dict) and isinstance(value.get("receipt_id"), str)):
            return None
        self._rows.receipts.append(row := ReceiptRow(value["receipt_id"].lower(), stated_hash, place))
        return row

    def _take_distant_link(self, place: Place, fields: Fields, stated_hash: str) -> None:
        prior_id, prior_hash = fields.prior_receipt.receipt_id, fields.prior_receipt.receipt_hash
        if not self._origin.is_excerpt and prior_hash not in self._origin.absent_priors:
            row = LinkRow(prior_id.lower(), prior_hash, place, fields.receipt_id, stated_hash[:12])
            self._rows.links.append(row)

    def _take_record(self, place: Place, record: Record, stated_hash: str, body: bytes) -> None:
        self._records[len(self._hashes) - 1] = SeenRecord(place, kind_of(value_of(body)))
        self._runs.append({})
        self._by_shape.clear()
        if self._watch:
            self._watch.add(place, "record", record, stated_hash)

    def _new_alike(self, shape: Shape, fields: Fields) -> _Alike:
        example = shape.example_with(capability := fields.tool.capability)
        self._all_alike.append(alike := _Alike(self._settings, self._origin, example))
        if sets := self._origin.sets:
            alike.group = sets.group_for(self._runs[-1], example, fields, self._settings.has_arguments)
            alike.claim = sets.claim_for_step_2(alike.group, alike.claim)
        # Its shape alone does not tell whether a receipt is a record, or was under way at an upgrade.
        if fields.policy.name != RECORDER and fields.receipt_id.lower() not in self._open_ids:
            self._by_shape[shape, capability] = alike
        return alike

    def _check_value(self, place: Place, receipt: dict[str, Any]) -> Sequence[SeenVote]:
        votes = self._approvals.check(receipt, place) if "approval" in receipt else ()
        if votes and receipt["execution"]["status"] != "blocked":
            identity = rules.approval_identity(receipt["approval"])
            self._rows.approvals.append(ApprovalRow(identity, place, receipt["receipt_id"]))
        if self._settings.wants_file_changes and tells_of_a_file(receipt):
            self._summary.file_changes.append(receipt)
        return votes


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
            seen[len(hashes)] = SeenRecord(place, kind_of(value_of(body)))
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
