"""Step 1 of verifying a log: check a chunk alone, and summarize what other chunks must be compared with.

Summaries are rows, spread over partitions by the key on which step 2 (`merge`) joins them.
"""

import gc
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, NamedTuple

from agentboundary._io.pieces import Piece
from agentboundary._io.splitter import TORN, Record
from agentboundary.ledger.records import RECORDER, is_bare_record, is_record, kind_of
from agentboundary.policy.approvals import Roster
from agentboundary.receipt.canonical import canonical_json, encode_plain, is_plain
from agentboundary.receipt.markers import MARKER_START
from agentboundary.receipt.parsing import (
    DECODE_ERRORS,
    InvalidJson,
    decode_leniently,
    lost_no_member,
    parse_arguments,
)
from agentboundary.receipt.provenance import SYNTHESIZED
from agentboundary.receipt.schema import RECEIPT_SCHEMAS, schema_problems, schema_validator
from agentboundary.verifier import rules
from agentboundary.verifier.approvals import ApprovalCheck
from agentboundary.verifier.dates import DateChange, ReceiptTimes
from agentboundary.verifier.decisions import DecisionCheck
from agentboundary.verifier.findings import (
    FINDINGS_PER_CODE,
    LINE_BITS,
    NOT_ARGUMENTS,
    TORN_LAST_LINE,
    Place,
    Tally,
)
from agentboundary.verifier.observer import SeenArguments, SeenChunk
from agentboundary.verifier.private import Erasures, openings_on
from agentboundary.verifier.recorded_sets import Group, GroupKey, RecordedSets
from agentboundary.verifier.rows import ApprovalRow, ArgumentsRow, LinkRow, ReceiptRow, Rows
from agentboundary.verifier.workspace import tells_of_a_file

_HASH_MEMBER_BYTES = len('"receipt_hash":"",\n') + 64
_NO_HASH = "0" * 64
_SHA256 = re.compile("[0-9a-f]{64}")
_UNREADABLE = object()
_MARKER_START = MARKER_START.encode()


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

    def takes_as_record(self, receipt: dict[str, Any]) -> bool:
        """Whether a valid receipt is no action."""
        if self.is_ledger:
            return self.sets is not None and is_record(receipt)
        return is_bare_record(receipt)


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
        for lines, records in piece.read():
            summary.line_counts[number] = len(lines) if isinstance(lines, range) else 0
            numbered = zip(map((number << LINE_BITS).__add__, lines), records, strict=True)
            placed = watch.watching(numbered) if watch else numbered
            if origin is None:
                _check_arguments(settings, placed, summary.tally, rows, watch)
            elif settings.schema_only:
                read, is_no_action = (
                    _read_receipts(placed, summary.tally),
                    settings.origins[origin].takes_as_record,
                )
                summary.receipts += sum(not (body and is_no_action(receipt)) for _, receipt, _, body in read)
            elif settings.origins[origin].is_copy:
                summary.ledger_pieces.append(_check_hashes(settings, origin, placed, summary.tally, watch))
            else:
                _check_receipts(settings, origin, number << LINE_BITS, placed, summary, rows, watch)
    if watch and settings.digest:
        summary.digested = settings.digest(watch)
    return summary, rows.to_shards(settings.partitions)


def _check_receipts(
    settings: CheckSettings,
    origin_number: int,
    first_place: Place,
    records: Iterable[tuple[Place, Record]],
    summary: ChunkSummary,
    rows: Rows,
    watch: SeenChunk | None,
) -> None:
    origin, tally = settings.origins[origin_number], summary.tally
    check = rules.ReceiptRules(tally, origin.decisions, settings.minimum_completeness).check
    check_approval = ApprovalCheck(tally, origin.decisions, settings.approvers).check
    has_arguments, wants_file_changes = settings.has_arguments, settings.wants_file_changes
    table, row = rows.receipts, ReceiptRow("", "", 0)
    hashes = []
    valid = claims = 0
    sets, deferred, seen = origin.sets, None, dict[int, SeenRecord]()
    runs = [groups := dict[GroupKey, Group]()]
    times = ReceiptTimes([], [], [], {}) if origin.wants_times else None
    date, expects_arguments = (
        "?" if origin.is_ledger else "",
        origin.expects_arguments,
    )  # every time starts with ""
    for place, receipt, stated_hash, body in _read_receipts(records, tally):
        hashes.append(stated_hash)
        if times:
            times.add(place, None if body is None else receipt)
        if body is None:
            # Still a receipt to its neighbours, so that damage does not also read as a deletion.
            if isinstance(receipt, dict) and isinstance(receipt.get("receipt_id"), str):
                table.append(row := ReceiptRow(receipt["receipt_id"].lower(), stated_hash, place))
            if watch:
                watch.add(place, "action", stated_hash, receipt, False)
            continue
        receipt_id = receipt["receipt_id"]
        if sha256(body).hexdigest() != stated_hash:
            rules.report_edited_receipt(tally, place, receipt_id)
        if (link := receipt.get("prior_receipt")) is None:
            summary.unlinked += 1
        elif link["receipt_hash"] == row.receipt_hash and link["receipt_id"] == row.key:
            row.successor = stated_hash[:12]
        elif not origin.is_excerpt and link["receipt_hash"] not in origin.absent_priors:
            rows.links.append(
                LinkRow(link["receipt_id"].lower(), link["receipt_hash"], place, receipt_id, stated_hash[:12])
            )
        if receipt["policy"]["name"] == RECORDER and origin.takes_as_record(receipt):
            seen[len(hashes) - 1] = SeenRecord(place, kind_of(receipt))
            runs.append(groups := {})
            table.append(row := ReceiptRow(receipt_id.lower(), stated_hash, place))
            if watch:
                watch.add(place, "record", stated_hash, receipt, True)
            continue

        valid += 1
        claim = check(receipt, place)
        if sets:
            claim, deferred = sets.gather(groups, receipt, place, claim, has_arguments)
        if not receipt["issued_at"].startswith(date):
            date = receipt["issued_at"][:10]
            summary.date_changes.append(DateChange.of(origin_number, place, receipt))
        if has_arguments:
            row = ReceiptRow(
                receipt_id.lower(),
                stated_hash,
                place,
                None,
                receipt["arguments_hash"],
                claim,
                origin_number,
                expects_arguments,
                deferred,
            )
            if "provenance" in receipt and receipt["provenance"].get("arguments_hash") == SYNTHESIZED:
                row.needs_arguments = False  # imported from a log that never had them
        else:
            row = ReceiptRow(receipt_id.lower(), stated_hash, place)
            claims += claim is not None
        table.append(row)

        votes = check_approval(receipt, place) if "approval" in receipt else ()
        if votes and receipt["execution"]["status"] != "blocked":
            rows.approvals.append(
                ApprovalRow(rules.approval_identity(receipt["approval"]), place, receipt_id)
            )
        if watch:
            watch.add(place, "action", stated_hash, receipt, True, votes)
        if wants_file_changes and tells_of_a_file(receipt):
            summary.file_changes.append(receipt)

    summary.receipts += len(hashes) - len(seen)
    if not has_arguments:
        tally.unchecked[rules.NO_ARGUMENTS] += valid
        origin.decisions.count_no_arguments(tally, claims)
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
    for place, receipt, stated_hash, body in _read_receipts(records, tally):
        if body is not None and sha256(body).hexdigest() != stated_hash:
            rules.report_edited_receipt(tally, place, receipt["receipt_id"])
        if body is not None and settings.origins[origin].takes_as_record(receipt):
            seen[len(hashes)] = SeenRecord(place, kind_of(receipt))
        hashes.append(stated_hash)
        if watch:
            watch.add(place, "copy", stated_hash, receipt, body is not None)
    return LedgerPiece(origin, bytes.fromhex("".join(hashes)), seen, [])


def _read_receipts(
    records: Iterable[tuple[Place, Any]], tally: Tally
) -> Iterator[tuple[Place, Any, str, bytes | None]]:
    """Each record's value, the hash it states and, if it is a valid receipt, the bytes to be hashed."""
    is_valid = {version: schema_validator(name).is_valid for version, name in RECEIPT_SCHEMAS.items()}
    for place, record in records:
        try:
            receipt = decode_leniently(record)
            valid = is_valid[receipt["version"]](receipt)
        except (*DECODE_ERRORS, LookupError, TypeError, ValueError):
            valid = False
        if valid:
            stated_hash = receipt.pop("receipt_hash")
            body = _canonical_body(receipt) if "completeness_score" in receipt else encode_plain(receipt)
            # Text as short as its canonical form has no room for a repeated member.
            if len(record) - len(body) == _HASH_MEMBER_BYTES or lost_no_member(record, body, 2):
                yield place, receipt, stated_hash, body
                continue
        if record == TORN:
            _report_torn(tally, place)
        elif isinstance(record, str) or record.strip():
            receipt = _parse_strictly(tally, place, record)
            stated = receipt.get("receipt_hash") if isinstance(receipt, dict) else None
            stated_hash = stated if isinstance(stated, str) and _SHA256.fullmatch(stated) else _NO_HASH
            if receipt is _UNREADABLE:
                yield place, None, stated_hash, None
            elif (
                stated
                and isinstance(v := receipt.get("version"), str)
                and v in is_valid
                and is_valid[v](receipt)
            ):
                del receipt["receipt_hash"]
                yield place, receipt, stated_hash, _canonical_body(receipt)
            else:
                rules.report_invalid(tally, receipt, place)
                yield place, receipt, stated_hash, None


def _canonical_body(receipt: dict[str, Any]) -> bytes:
    """The RFC 8785 form of a valid receipt. Only its score, its one number, can need the slow encoder."""
    score = receipt.get("completeness_score", 0)
    if score == 1 and type(score) is float:
        receipt["completeness_score"] = score = 1
    return encode_plain(receipt) if is_plain(score) else canonical_json(receipt)


def _check_arguments(
    settings: CheckSettings,
    records: Iterable[tuple[Place, Any]],
    tally: Tally,
    rows: Rows,
    watch: SeenChunk | None,
) -> None:
    is_valid = schema_validator("arguments-record").is_valid
    keeps_text = settings.keeps_arguments
    for place, record in records:
        try:
            entry = decode_leniently(record)
            canonical = encode_plain(entry["arguments"])
            sound = is_valid(entry) and is_plain(entry["arguments"]) and lost_no_member(record, canonical, 3)
        except (*DECODE_ERRORS, LookupError, TypeError, ValueError):
            sound = False
        if not sound:
            if (entry := _read_arguments_strictly(tally, place, record)) is None:
                continue
            canonical = canonical_json(entry["arguments"], envelopes=1)
        openings = None
        if _MARKER_START in canonical or not sound:
            openings = openings_on(entry, canonical)
        rows.arguments.append(
            ArgumentsRow(
                entry["receipt_id"].lower(),
                sha256(canonical).hexdigest(),
                place,
                canonical if keeps_text or openings else None,
                sound,
                openings,
            )
        )
        if watch:
            row = rows.arguments[-1]
            watch.arguments.append(SeenArguments(row.key, row.arguments_hash, canonical, openings))


def _read_arguments_strictly(tally: Tally, place: Place, record: Record) -> Any:
    if record == TORN:
        _report_torn(tally, place)
    elif isinstance(record, str) or record.strip():
        if (entry := _parse_strictly(tally, place, record, level=3)) is _UNREADABLE:
            return None
        if not (problems := schema_problems("arguments-record", entry)):
            return entry
        tally.add("SCHEMA_INVALID", place, f"{NOT_ARGUMENTS}: {problems[0]}.", level=3)
    return None


def _parse_strictly(tally: Tally, place: Place, record: Record, level: int = 1) -> Any:
    try:
        if isinstance(record, str):
            raise InvalidJson(record)
        return parse_arguments(record.rstrip(b"\r\n"))
    except InvalidJson as error:
        message = f"Not readable as JSON: {error}. Whatever it recorded is unchecked."
        tally.add("INVALID_JSON", place + error.line - 1, message, level=level)
        return _UNREADABLE


def _report_torn(tally: Tally, place: Place) -> None:
    message = "The file ends in mid-record, as after a crash or a cut copy. What came before was checked."
    tally.add(TORN_LAST_LINE, place, message)
