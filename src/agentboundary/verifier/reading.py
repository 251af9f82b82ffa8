"""Parses one record of a log or of an arguments file, and reports what is wrong with its syntax."""

import re
from collections.abc import Callable, Iterable
from hashlib import sha256
from typing import Any

from agentboundary._io.splitter import TORN, Record
from agentboundary.ledger.entries import read_plain_line
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.markers import MARKER_START_BYTES
from agentboundary.receipt.parsing import InvalidJson, parse_arguments, parse_json
from agentboundary.receipt.schema import RECEIPT_SCHEMAS, schema_problems, schema_validator
from agentboundary.verifier import rules
from agentboundary.verifier.findings import NOT_ARGUMENTS, TORN_LAST_LINE, Place, Tally
from agentboundary.verifier.observer import SeenArguments, SeenChunk
from agentboundary.verifier.private import openings_on
from agentboundary.verifier.rows import ArgumentsRow
from agentboundary.verifier.shapes import ValidReceipt, learn

InvalidReceipt = tuple[None, Any, str, bytes]
"""Like a `ValidReceipt`, with no shape, any value or None for its fields, and no bytes to be hashed."""

_NO_HASH = "0" * 64
_SHA256 = re.compile("[0-9a-f]{64}")
_UNREADABLE = object()


def read_receipt(tally: Tally, place: Place, record: Record) -> ValidReceipt | InvalidReceipt | None:
    """Reads any record, with the strict parser and the whole schema. A blank or torn one gives None."""
    if not _holds_something(tally, place, record):
        return None
    if (value := _parse_strictly(tally, place, record, parse_json, level=1)) is _UNREADABLE:
        return None, None, _NO_HASH, b""
    members = value if isinstance(value, dict) else {}
    version, stated = members.get("version"), members.get("receipt_hash")
    schema = RECEIPT_SCHEMAS.get(version) if isinstance(version, str) else None
    if schema and isinstance(record, bytes) and schema_validator(schema).is_valid(value):
        return learn(record, value)
    rules.report_invalid(tally, value, place)
    return None, value, stated if isinstance(stated, str) and _SHA256.fullmatch(stated) else _NO_HASH, b""


def read_arguments(
    tally: Tally, records: Iterable[tuple[Place, Record]], keeps_text: bool, watch: SeenChunk | None
) -> list[ArgumentsRow]:
    """Hashes the arguments on each valid line. With `keeps_text`, a row holds the arguments too."""
    is_valid, rows = schema_validator("arguments-record").is_valid, []
    for place, record in records:
        plain = read_plain_line(record) if isinstance(record, bytes) else None
        if plain and is_valid(plain[0]):
            entry, canonical = plain
        elif entry := _read_arguments_strictly(tally, place, record):
            canonical = canonical_json(entry["arguments"], envelopes=1)
        else:
            continue
        openings = (
            openings_on(entry, canonical)
            if len(entry) > 2 or canonical.find(MARKER_START_BYTES) >= 0
            else None
        )
        text = canonical if keeps_text or openings else None
        key, digest = entry["receipt_id"].lower(), sha256(canonical).hexdigest()
        rows.append(ArgumentsRow(key, digest, place, text, plain is not None, openings))
        if watch:
            watch.arguments.append(SeenArguments(key, digest, canonical, openings))
    return rows


def _read_arguments_strictly(tally: Tally, place: Place, record: Record) -> Any:
    if not _holds_something(tally, place, record):
        return None
    if (entry := _parse_strictly(tally, place, record, parse_arguments, level=3)) is _UNREADABLE:
        return None
    if problems := schema_problems("arguments-record", entry):
        tally.add("SCHEMA_INVALID", place, f"{NOT_ARGUMENTS}: {problems[0]}.", level=3)
        return None
    return entry


def _holds_something(tally: Tally, place: Place, record: Record) -> bool:
    """Whether a record is neither blank nor torn. A torn one is reported."""
    if isinstance(record, bytes):
        return bool(record.strip())
    if record == TORN:
        message = "The file ends in mid-record, as after a crash or a cut copy. What came before was checked."
        tally.add(TORN_LAST_LINE, place, message)
    return record != TORN


def _parse_strictly(
    tally: Tally, place: Place, record: Record, parse: Callable[[bytes], Any], level: int
) -> Any:
    try:
        if isinstance(record, str):
            raise InvalidJson(record)
        return parse(record.rstrip(b"\r\n"))
    except InvalidJson as error:
        message = f"Not readable as JSON: {error}. Whatever it recorded is unchecked."
        tally.add("INVALID_JSON", place + error.line - 1, message, level=level)
        return _UNREADABLE
