"""Finds the actions whose outcome a ledger recorded after their receipts, and puts it in the index's rows."""

from collections.abc import Sequence

from agentboundary.ledger.late_outcomes import INTERRUPTED, is_interrupted, parse_late_outcome
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.records import LATE_OUTCOME, RESERVED_PREFIX
from agentboundary.query.database import Database
from agentboundary.query.extraction import COLUMNS, identity_of
from agentboundary.query.members import members_of
from agentboundary.query.originals import Originals
from agentboundary.query.rows import LATE_CELLS, LateEnding, row_of
from agentboundary.query.sources import RECEIPTS, origin_of
from agentboundary.receipt.canonical import encode_plain


def apply_late_outcomes(database: Database, originals: Originals, ledgers: Sequence[LedgerReader]) -> str:
    """Fills in `originals.late`, and returns a query for all receipts with the cells that those change."""
    stated = [(one, record) for one in ledgers for record in one.records if record.kind == LATE_OUTCOME]
    if not stated:
        return "SELECT * FROM all_receipts"
    identity = "replace(CAST(identity AS VARCHAR), '-', '')"
    is_outcome = f"is_record AND capability = '{RESERVED_PREFIX}{LATE_OUTCOME}'"
    lines = {found for (found,) in database.rows(f"SELECT {identity} FROM all_receipts WHERE {is_outcome}")}
    endings: dict[tuple[str, str, str], LateEnding] = {}
    for ledger, record in stated:
        # A record's file counts only with its line, which a crash or a forger may not have written.
        if (late := parse_late_outcome(record)) and identity_of(encode_plain(record.receipt)) in lines:
            key = origin_of(ledger), late.receipt_id, late.receipt_hash
            endings.setdefault(key, LateEnding(late, record.receipt["issued_at"]))

    database.run("DROP TABLE IF EXISTS late")
    database.run(f"CREATE TABLE late (key VARCHAR, {', '.join(f'{name} VARCHAR' for name in LATE_CELLS)})")
    interrupted = (
        f"SELECT source, place, length, {identity} FROM all_receipts WHERE error_code = '{INTERRUPTED}'"
    )
    rows = {}
    for source, place, length, own in database.rows(interrupted):
        receipt, _ = originals.read(place, length, own, None, 0)
        ending = endings.get((originals.files[source].origin, receipt["receipt_id"], receipt["receipt_hash"]))
        if ending and is_interrupted(receipt):
            originals.late[own], row = ending, row_of(members_of(receipt), None, ending)
            rows[own] = ", ".join(map(database.text, [own, *(getattr(row, name) for name in LATE_CELLS)]))
    if rows:
        database.run(f"INSERT INTO late VALUES ({'), ('.join(rows.values())})")
    cells = (
        f"coalesce(l.{name}, r.{name}) AS {name}" if name in LATE_CELLS else f"r.{name}"
        for name in ("place", "source", *COLUMNS[RECEIPTS])
    )
    joined = f"l.key = CASE WHEN r.error_code = '{INTERRUPTED}' THEN {identity} END"
    return f"SELECT {', '.join(cells)} FROM all_receipts r LEFT JOIN late l ON {joined}"
