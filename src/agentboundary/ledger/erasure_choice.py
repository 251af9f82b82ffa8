"""Chooses the actions that an erasure is about. The ids are kept in a temporary database, not in memory."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple
from uuid import UUID

from agentboundary.errors import InputError
from agentboundary.ledger.entries import Entry, Fields, arguments_line, id_on_line
from agentboundary.ledger.erasure_records import Erasure
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.tiles import read_id
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.markers import (
    MARKER_START_BYTES,
    SEALED,
    Location,
    Opened,
    covers,
    names,
    open_arguments,
)
from agentboundary.receipt.parsing import decode_leniently, parse_arguments
from agentboundary.text import printable

_TABLES = """
PRAGMA journal_mode = OFF;
CREATE TABLE erased (id TEXT, field TEXT, PRIMARY KEY (id, field)) WITHOUT ROWID;
CREATE TABLE chosen (id TEXT PRIMARY KEY, is_new INTEGER) WITHOUT ROWID;
CREATE TABLE receipts (id TEXT PRIMARY KEY, line BLOB);
"""


class ErasureRequest(NamedTuple):
    """What to erase: the actions with these ids, or those whose receipt and arguments pass `where`."""

    ids: frozenset[str]
    where: Callable[[Receipt, Any], bool] | None
    fields: Fields
    reason: str
    by: str


class ErasureIndex:
    """What is recorded as erased, and what has been chosen. It holds ids and receipts, and never an argument."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript(_TABLES)
        self.is_empty = True
        self.chosen_count = 0

    def close(self) -> None:
        self._database.close()

    def add(self, erasure: Erasure) -> None:
        rows = ((receipt_id, path) for receipt_id in erasure.receipts for path in erasure.fields or [""])
        self._database.executemany("INSERT OR IGNORE INTO erased VALUES (?, ?)", rows)
        self.is_empty = False

    def fields_of(self, receipt_id: str) -> Fields | None:
        """All that is erased of an action, or None if nothing is."""
        rows = self._database.execute("SELECT field FROM erased WHERE id = ?", (receipt_id.lower(),))
        fields = tuple(path for (path,) in rows)
        return () if "" in fields else fields or None

    def has_any(self, packed_ids: Iterable[bytes]) -> bool:
        ids = (str(UUID(bytes=packed)) for packed in packed_ids)
        return not self.is_empty and any(self.fields_of(receipt_id) is not None for receipt_id in ids)

    def choose(self, receipt_id: str, is_new: bool) -> bool:
        """Returns whether it had not been chosen before."""
        is_first = self._database.execute(
            "INSERT OR IGNORE INTO chosen VALUES (?, ?)", (receipt_id, is_new)
        ).rowcount
        self.chosen_count += is_first and is_new
        return bool(is_first)

    def chosen(self) -> Iterator[str]:
        """Those that need a record."""
        return (receipt_id for (receipt_id,) in self._database.execute("SELECT id FROM chosen WHERE is_new"))

    def hold_receipts(self, ledger: LedgerReader) -> None:
        rows = (((read_id(line.data) or "").lower(), line.data) for line in ledger.lines())
        self._database.execute("DELETE FROM receipts")
        self._database.executemany("INSERT OR IGNORE INTO receipts VALUES (?, ?)", rows)

    def receipt(self, receipt_id: str) -> Receipt | None:
        row = self._database.execute("SELECT line FROM receipts WHERE id = ?", (receipt_id,)).fetchone()
        return decode_leniently(row[0]) if row else None


class Choice:
    """Looks through each place in turn. It raises InputError if the request cannot be met in full."""

    def __init__(self, request: ErasureRequest, index: ErasureIndex) -> None:
        self._request, self.index = request, index
        self._unseen = set(request.ids)
        self._archived: set[str] = set()
        self.earlier = 0

    def among_open(self, entries: Iterable[Entry]) -> None:
        for draft, arguments, openings, _ in entries:
            receipt_id = draft["receipt_id"].lower()
            self._see(receipt_id)
            if arguments is not None:
                self._consider(receipt_id, draft, arguments_line(receipt_id, arguments, openings), "journal")

    def among(self, ledger: LedgerReader) -> None:
        if self._request.where:
            self.index.hold_receipts(ledger)
        for line in ledger.lines() if self._unseen else ():
            if (
                receipt_id := (read_id(line.data) or "").lower()
            ) in self._unseen and not ledger.is_record_line(line):
                self._see(receipt_id)
        if (file := ledger.arguments_file) and (self._request.where or self._request.fields):
            for line in file.lines():
                receipt_id = id_on_line(line.data)
                receipt = self.index.receipt(receipt_id) if self._request.where else None
                self._consider(receipt_id, receipt, line.data, f"{file.name}:{line.number}")

    def is_wanted_among(self, packed_ids: Iterable[bytes]) -> bool:
        """Whether a segment with those ids must be looked through."""
        if self._request.where:
            return True
        found = self._request.ids.intersection(str(UUID(bytes=packed)) for packed in packed_ids)
        self._archived |= found
        return bool(found)

    def require_known(self, ledger: str) -> None:
        if unknown := self._unseen - self._archived:
            raise InputError(
                f"{ledger}: no action has the id {printable(min(unknown), 60)}, so nothing was erased. "
                "`agentboundary log --json` shows the ids"
            )

    def _see(self, receipt_id: str) -> None:
        if receipt_id in self._unseen:
            self._unseen.remove(receipt_id)
            if not self._request.fields:  # whether or not its arguments are still there
                self._choose(receipt_id)

    def _consider(self, receipt_id: str, receipt: Receipt | None, line: bytes, place: str) -> None:
        ids, where, fields, _, _ = self._request
        if not (where or (fields and receipt_id in ids)):
            return
        try:
            record = parse_arguments(line)
            recorded, openings = record["arguments"], record.get("openings") or {}
            may_be_sealed = openings or MARKER_START_BYTES in line or b"\\u" in line
            opened = open_arguments(receipt_id, recorded, openings) if may_be_sealed else Opened(recorded, [])
        except (InputError, AttributeError, TypeError, KeyError) as error:
            raise InputError(
                f"{place}: this line is damaged ({error}), so nothing was erased. Erase its action whole, by id"
            ) from None
        # A value without its opening is searched as the text that is recorded.
        arguments = parse_arguments(canonical_json(opened.arguments)) if opened.closed else opened.arguments
        if where and not where(receipt or {}, arguments):
            return
        if fields and (clear := next(_unsealed(opened, fields), None)):
            raise InputError(
                f"{printable('.'.join(map(str, clear)), 80)} of action {receipt_id} was not sealed on its own, so "
                "the hash cannot be checked without it. Nothing was erased. Leave out --field, or name a sealed value"
            )
        if not fields or any(seal.kind == SEALED and covers(fields, seal.location) for seal in opened.seals):
            self._choose(receipt_id)

    def _choose(self, receipt_id: str) -> None:
        done, fields = self.index.fields_of(receipt_id), self._request.fields
        has_record = done is not None and (not done or (bool(fields) and set(fields) <= set(done)))
        if self.index.choose(receipt_id, not has_record):
            self.earlier += has_record


def _unsealed(opened: Opened, fields: Fields) -> Iterator[Location]:
    """Where the fields name a value that has no seal of its own."""
    sealed = {seal.location for seal in opened.seals if not seal.is_part}
    pending: list[tuple[Location, Any]] = [((), opened.arguments)]
    while pending:
        location, value = pending.pop()
        if any(names(path, location) for path in fields):
            yield from [] if location in sealed else [location]
        elif type(value) in (dict, list):
            members = value.items() if type(value) is dict else enumerate(value)
            pending += [((*location, step), member) for step, member in members]
