"""What a producer hands to a ledger, and the line that its arguments get in arguments.jsonl."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from agentboundary.errors import InputError
from agentboundary.ledger.record_file import RecordFile
from agentboundary.ledger.tiles import read_id
from agentboundary.receipt.canonical import canonical_json, encode_plain, is_plain
from agentboundary.receipt.markers import covers, open_arguments
from agentboundary.receipt.parsing import (
    DECODE_ERRORS,
    InvalidJson,
    decode_leniently,
    lost_no_member,
    parse_arguments,
)

Fields = tuple[str, ...]
"""The dotted paths of the sealed values that an erasure removes. With none, it removes the arguments whole."""

_OPENINGS = b'"openings"'
_BLOCK = 2**20


class Entry(NamedTuple):
    """A draft receipt, which the ledger seals in place, and the members of `Sealed` for its arguments."""

    draft: dict[str, Any]
    arguments: bytes | None = None
    openings: bytes | None = None
    secrets: bytes | None = None
    """Stored only for a detached action, and then encrypted."""

    def erased(self, fields: Fields) -> "Entry":
        if not fields or self.arguments is None:
            return Entry(self.draft)
        record = {"receipt_id": self.draft["receipt_id"], "arguments": parse_arguments(self.arguments)}
        kept = openings_left(record | {"openings": parse_arguments(self.openings or b"{}")}, fields)
        return Entry(self.draft, self.arguments, canonical_json(kept, envelopes=1) if kept else None)


def arguments_line(receipt_id: str, arguments: bytes, openings: bytes | None) -> bytes:
    if openings:
        return b'{"receipt_id":"%b","arguments":%b,"openings":%b}\n' % (
            receipt_id.encode(),
            arguments,
            openings,
        )
    return b'{"receipt_id":"%b","arguments":%b}\n' % (receipt_id.encode(), arguments)


def read_plain_line(line: bytes) -> tuple[dict[str, Any], bytes] | None:
    """A line's members and the canonical form of its arguments, or None if it needs the strict parser."""
    try:
        record = decode_leniently(line)
        canonical = encode_plain(arguments := record["arguments"])
        as_written = arguments_line(record["receipt_id"], canonical, None)
    except (*DECODE_ERRORS, LookupError, TypeError, AttributeError, ValueError):
        return None
    is_exact = is_plain(arguments) and (
        line == as_written
        or ((len(record) == 2 or is_plain(record)) and lost_no_member(line, encode_plain(record)))
    )
    return (record, canonical) if is_exact else None


def openings_left(record: dict[str, Any], fields: Fields) -> dict[str, Any]:
    """The openings of a parsed line that are not in or under those fields. Raises BadOpening."""
    openings = record.get("openings") or {}
    seals = open_arguments(record["receipt_id"], record["arguments"], openings).seals
    gone = {seal.salt for seal in seals if covers(fields, seal.location)}
    return {salt: value for salt, value in openings.items() if salt not in gone}


def id_on_line(line: bytes) -> str:
    """The id on a line of arguments, even a torn one. Empty if it has none, or is a receipt's."""
    if start := re.match(rb'\{"receipt_id":"([0-9a-fA-F-]{36})","arguments"', line):
        return start[1].decode().lower()
    return (read_id(line) or "").lower() if b'"arguments"' in line else ""


def erased_line(line: bytes, fields: Fields) -> bytes:
    """What is left of a line after an erasure. Of a damaged one, nothing is."""
    if not fields:
        return b""
    try:
        record = parse_arguments(line)
        if (kept := openings_left(record, fields)) == (record.get("openings") or {}):
            return line
        openings = canonical_json(kept, envelopes=1) if kept else None
        return arguments_line(record["receipt_id"], canonical_json(record["arguments"]), openings)
    except (InputError, AttributeError, TypeError, KeyError):
        return b""


def withheld(record: dict[str, Any]) -> dict[str, Any]:
    """A parsed line with null for its openings, which says that they were left out on purpose."""
    return record | {"openings": None} if record.get("openings") else record


def without_openings(file: RecordFile) -> RecordFile:
    """The file with every opening withheld, and its other lines as they are."""

    def blocks() -> Iterator[bytes]:
        with file.open() as source:
            left = file.size
            while block := source.read(min(_BLOCK, left)):
                block += source.readline(left - len(block))
                left -= len(block)
                yield b"\n".join(map(_withhold, block.split(b"\n"))) if _OPENINGS in block else block

    return RecordFile.of_blocks(file.name, file.size, blocks)


def _withhold(line: bytes) -> bytes:
    if _OPENINGS not in line:
        return line
    try:
        record = parse_arguments(line[line.find(b"{") :])
    except InvalidJson:
        return line[: line.index(_OPENINGS)]  # still damaged, for the verifier to report
    return canonical_json(withheld(record), envelopes=1) if "openings" in record else line
