"""Turns the lines of a block into rows of the index's two tables."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from hashlib import sha256
from typing import Any

from jsonschema_rs import JsonTextValidator

from agentboundary._io.text import strip_bom
from agentboundary.errors import InputError
from agentboundary.ledger.entries import read_plain_line
from agentboundary.ledger.records import RECORDER, is_bare_record, is_record
from agentboundary.query.blocks import Block
from agentboundary.query.members import members_in, receipt_in
from agentboundary.query.rows import Row, brief_of, receipt_cells, what_of
from agentboundary.query.sources import ARGUMENTS, RECEIPTS
from agentboundary.receipt.canonical import canonical_json, encode_plain
from agentboundary.receipt.markers import MARKER_START
from agentboundary.receipt.parsing import (
    InvalidJson,
    parse_arguments,
    parse_json,
)
from agentboundary.receipt.schema import RECEIPT_SCHEMAS, V0_1, V0_2, load_schema, validate_receipt
from agentboundary.receipt.times import SECOND, instant

_LONGEST_SIMPLE_ARGUMENTS = 2**16
_MOST_PROBLEMS = 20

COLUMNS = {
    RECEIPTS: dict.fromkeys(Row._fields[:-1], "VARCHAR")
    | dict.fromkeys(("start", "length", "line", "seconds", "fraction"), "BIGINT")
    | {"identity": "UUID", "link": "UUID"}
    | dict.fromkeys(("is_record", "has_resource", "has_error_code"), "BOOLEAN")
    | dict.fromkeys(("first_approver", "actor_type", "framework", "model"), "VARCHAR"),
    ARGUMENTS: {"start": "BIGINT", "length": "BIGINT", "link": "UUID", "is_odd": "BOOLEAN"}
    | dict.fromkeys(("receipt_id", "what", "brief", "recorded"), "VARCHAR"),
}
"""`line` counts within the block. `link` joins a receipt to arguments of its id and hash, and to no others.

`is_odd` marks arguments that only the CEL evaluator can judge. Openings, which hold private values, are left out.
"""


def extract(
    kind: str, holds_records: bool | None, block: Block, lines: Iterable[bytes]
) -> Iterator[tuple[Any, ...]]:
    """The rows of a block. What else there is to know of its lines is noted in it by the end."""
    return (
        _receipt_rows(block, lines, holds_records) if kind == RECEIPTS else _argument_rows(block.start, lines)
    )


def identity_of(line: bytes) -> str:
    """The same for each copy of a receipt, and another for a copy that was altered."""
    # A ledger's lines are sorted and compact already, and only an escape has several spellings.
    if line[:11] != b'{"actor":{"' or line[-2:] != b"}\n" or 0x5C in line:
        line = encode_plain(receipt_in(line)) + b"\n"
    return sha256(line).hexdigest()[:32]


def link_of(receipt_id: str, arguments_hash: str) -> str:
    return sha256((receipt_id.lower() + arguments_hash).encode()).hexdigest()[:32]


def read_arguments(line: bytes) -> tuple[dict[str, Any], bytes]:
    """A line's members, with its arguments in the form that is hashed, and their text. Raises InvalidJson."""
    if plain := read_plain_line(line):
        return plain
    record = parse_arguments(strip_bom(line))
    if type(record) is not dict or type(record.get("receipt_id")) is not str or "arguments" not in record:
        raise InvalidJson("not a JSON object with receipt_id and arguments")
    text = canonical_json(record["arguments"])
    return record | {"arguments": parse_arguments(text)}, text


def is_own_record(line: bytes, holds_records: bool | None) -> bool:
    """Whether `verify` takes a receipt by RECORDER for no action. `holds_records` is None for a bare log."""
    receipt = receipt_in(line)
    return is_bare_record(receipt) if holds_records is None else holds_records and is_record(receipt)


def receipt_lines(block: Block, lines: Iterable[bytes]) -> Iterator[tuple[int, int, bytes]]:
    """The number, offset and text of each line that is a valid receipt. Other lines are noted in the block."""
    is_valid, end, number, line = _validator(V0_2), block.start, 0, b"\n"
    for number, line in enumerate(lines, 1):
        start, end = end, end + len(line)
        try:
            is_usual = is_valid(line) or _validator(V0_1)(line)
        except ValueError:
            is_usual = False
        if is_usual or _is_unusual_receipt(block, number, line):
            yield number, start, line
    block.lines = number - (not line.endswith(b"\n"))


def arguments_in(end: int, lines: Iterable[bytes]) -> Iterator[tuple[int, bytes, dict[str, Any], bytes]]:
    """The offset and text of each line of arguments, with what `read_arguments` makes of it."""
    for line in lines:
        start, end = end, end + len(line)
        try:
            record, text = read_arguments(line)
        except InputError:
            continue  # its receipt then counts as one without arguments
        yield start, line, record, text


@cache
def _validator(version: str) -> Callable[[bytes], bool]:
    return JsonTextValidator(load_schema(RECEIPT_SCHEMAS[version]), validate_formats=True).is_valid


def _receipt_rows(
    block: Block, lines: Iterable[bytes], holds_records: bool | None
) -> Iterator[tuple[Any, ...]]:
    for number, start, line in receipt_lines(block, lines):
        receipt = members_in(line)
        seconds, fraction = divmod(instant(receipt.issued_at), SECOND)
        yield receipt_cells(receipt) + (  # noqa: RUF005 (unpacking is slower)
            start,
            len(line),
            number,
            seconds,
            fraction,
            identity_of(line),
            link_of(receipt.receipt_id, receipt.arguments_hash),
            receipt.policy.name == RECORDER and is_own_record(line, holds_records),
            receipt.target.resource_id is not None,
            receipt.execution.error_code is not None,
            receipt.approval and receipt.approval["approver"]["id"],
            receipt.actor.type,
            receipt.agent.framework,
            receipt.agent.model,
        )


def _is_unusual_receipt(block: Block, number: int, line: bytes) -> bool:
    """Of a line that is no receipt, it notes why, unless the line is blank or torn."""
    if not (text := strip_bom(line).strip()):
        return False
    try:
        if not (faults := validate_receipt(parse_json(text))):
            return True
        problem = f"not a receipt: {faults[0]}"
    except InvalidJson as error:
        if not line.endswith(b"\n"):
            return False
        problem = f"not JSON: {error}"
    block.unreadable += 1
    block.problems = [*block.problems[1 - _MOST_PROBLEMS :], (number, problem[:300])]
    return False


def _argument_rows(offset: int, lines: Iterable[bytes]) -> Iterator[tuple[Any, ...]]:
    for start, line, record, text in arguments_in(offset, lines):
        receipt_id, arguments, recorded = record["receipt_id"].lower(), record["arguments"], text.decode()
        is_odd = MARKER_START in recorded or len(text) > _LONGEST_SIMPLE_ARGUMENTS or _has_twins(arguments)
        link = link_of(receipt_id, sha256(text).hexdigest())
        what = what_of(arguments)
        yield start, len(line), link, is_odd, receipt_id, what, "" if what else brief_of(arguments), recorded


def _has_twins(value: Any) -> bool:
    """Whether two names in an object differ only in case, which makes selecting either an error (COND-8)."""
    if type(value) is not dict:
        return False
    for member in value.values():
        if type(member) is dict and _has_twins(member):
            return True
    return _are_twins(tuple(value))


@lru_cache(maxsize=256)
def _are_twins(names: tuple[str, ...]) -> bool:
    return len(set(map(str.casefold, names))) < len(names)
