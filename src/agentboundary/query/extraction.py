"""Cuts a file of evidence into blocks, and turns each block's lines into rows of the index's two tables."""

import os
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from hashlib import sha256
from itertools import takewhile
from typing import Any, BinaryIO

import msgspec

from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary._io.pieces import ByteRange
from agentboundary._io.text import strip_bom
from agentboundary.errors import InputError
from agentboundary.ledger.record_file import RecordFile
from agentboundary.ledger.records import RECORDER, is_bare_record, is_record
from agentboundary.query.rows import Row, brief_of, receipt_cells, what_of
from agentboundary.query.sources import ARGUMENTS, RECEIPTS
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.canonical import canonical_json, encode_plain, is_plain
from agentboundary.receipt.markers import MARKER_START
from agentboundary.receipt.parsing import (
    DECODE_ERRORS,
    InvalidJson,
    decode_leniently,
    lost_no_member,
    parse_arguments,
)
from agentboundary.receipt.schema import RECEIPT_SCHEMAS, V0_2, schema_validator, validate_receipt
from agentboundary.receipt.times import SECOND, instant

BLOCK_BYTES = 16 * 2**20
_LONGEST_SIMPLE_ARGUMENTS = 2**16
_MOST_PROBLEMS = 20
_BLOCKS_WORTH_THREADS = 8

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


class Block(msgspec.Struct):
    """A run of whole lines that has been indexed."""

    start: int
    end: int
    digest: str
    lines: int = 0
    """The number of line ends in it."""
    unreadable: int = 0
    problems: list[tuple[int, str]] = []
    """The last few lines that are not receipts, by number within the block, each with the cause."""
    stored: tuple[int, int] = (0, 0)
    """The size and ctime of its file in the cache."""


def cut(file: RecordFile, start: int, size: int | None = None) -> Iterator[tuple[int, bytes | ByteRange]]:
    """Each block from `start` on, with its offset. Those of a plain file are left for a worker to read."""
    with file.open() as stream:
        if file.path:
            stream.seek(start)
        else:
            for done in range(0, start, BLOCK_BYTES):
                stream.read(min(BLOCK_BYTES, start - done))
        while start < file.size:
            end = min(start + (size or BLOCK_BYTES), file.size)
            data = b"" if file.path and stream.seek(end) else stream.read(end - start)
            rest = stream.readline(min(file.size - end, MAX_RECORD_BYTES + 1))
            if len(rest) > MAX_RECORD_BYTES:
                deque(file.lines(), 0)  # which raises an error that gives the line's number
            yield start, ByteRange(file.open, start, end + len(rest)) if file.path else data + rest
            start = end + len(rest)


def unchanged(file: RecordFile, blocks: list[Block]) -> list[Block]:
    """The blocks that still stand in the file, byte for byte, up to the first that does not."""

    def stands(block: Block, stream: BinaryIO | None = None) -> bool:
        if block.end > file.size:
            return False
        data = (
            stream.read(block.end - block.start)
            if stream
            else ByteRange(file.open, block.start, block.end).read()
        )
        return (data.endswith(b"\n") or block.end == file.size) and sha256(data).hexdigest() == block.digest

    if not file.path:
        with file.open() as stream:
            return list(takewhile(lambda block: stands(block, stream), blocks))
    if len(blocks) < _BLOCKS_WORTH_THREADS:
        return list(takewhile(stands, blocks))
    from concurrent.futures import ThreadPoolExecutor  # hashing lets other threads run

    with ThreadPoolExecutor(min(os.cpu_count() or 1, _BLOCKS_WORTH_THREADS)) as threads:
        return blocks[: [*threads.map(stands, blocks), False].index(False)]


def extract(
    kind: str, holds_records: bool | None, start: int, data: bytes
) -> tuple[Block, list[tuple[Any, ...]]]:
    lines = data.split(b"\n")
    block = Block(start, start + len(data), sha256(data).hexdigest(), len(lines) - 1)
    if kind == RECEIPTS:
        return block, list(_receipt_rows(block, lines, holds_records))
    return block, list(_argument_rows(start, lines))


def identity_of(line: bytes, receipt: Receipt) -> str:
    """The same for each copy of a receipt, and another for a copy that was altered."""
    # A ledger's lines are sorted and compact already, and only an escape has several spellings.
    is_as_written = line.startswith(b'{"actor":{"') and line.endswith(b"}") and 0x5C not in line
    return sha256(line if is_as_written else encode_plain(receipt)).hexdigest()[:32]


def link_of(receipt_id: str, arguments_hash: str) -> str:
    return sha256((receipt_id.lower() + arguments_hash).encode()).hexdigest()[:32]


def read_arguments(line: bytes) -> tuple[dict[str, Any], bytes]:
    """A line's members, with its arguments in the form that is hashed, and their text. Raises InvalidJson."""
    try:
        record = decode_leniently(line)
        if len(record) == 2 and type(record["receipt_id"]) is str and is_plain(record["arguments"]):
            text = encode_plain(record["arguments"])
            if lost_no_member(line, text, strings_removed=3):
                return record, text
    except (*DECODE_ERRORS, TypeError, KeyError):
        pass
    record = parse_arguments(strip_bom(line))
    if type(record) is not dict or type(record.get("receipt_id")) is not str or "arguments" not in record:
        raise InvalidJson("not a JSON object with receipt_id and arguments")
    text = canonical_json(record["arguments"])
    return record | {"arguments": parse_arguments(text)}, text


def is_own_record(receipt: Receipt, holds_records: bool | None) -> bool:
    """Whether `verify` takes the receipt for no action. `holds_records` is None for a bare log."""
    if receipt["policy"]["name"] != RECORDER:
        return False
    return is_bare_record(receipt) if holds_records is None else holds_records and is_record(receipt)


def receipts_in(block: Block, lines: list[bytes]) -> Iterator[tuple[int, int, bytes, Receipt]]:
    """Each receipt after its line's number, offset and text. Other lines are noted in the block."""
    is_valid, end = schema_validator(RECEIPT_SCHEMAS[V0_2]).is_valid, block.start
    for number, line in enumerate(lines, 1):
        start, end = end, end + len(line) + 1
        try:
            receipt = decode_leniently(line)
        except DECODE_ERRORS:
            receipt = None
        if is_valid(receipt) or (receipt := _unusual_receipt(block, number, line)):
            yield number, start, line, receipt


def arguments_in(end: int, lines: list[bytes]) -> Iterator[tuple[int, bytes, dict[str, Any], bytes]]:
    """The offset and text of each line of arguments, with what `read_arguments` makes of it."""
    for line in lines:
        start, end = end, end + len(line) + 1
        try:
            record, text = read_arguments(line)
        except InputError:
            continue  # its receipt then counts as one without arguments
        yield start, line, record, text


def _receipt_rows(block: Block, lines: list[bytes], holds_records: bool | None) -> Iterator[tuple[Any, ...]]:
    for number, start, line, receipt in receipts_in(block, lines):
        agent = receipt["agent"]
        yield (
            *receipt_cells(receipt),
            start,
            len(line),
            number,
            *divmod(instant(receipt["issued_at"]), SECOND),
            identity_of(line, receipt),
            link_of(receipt["receipt_id"], receipt["arguments_hash"]),
            is_own_record(receipt, holds_records),
            "resource_id" in receipt["target"],
            "error_code" in receipt["execution"],
            receipt["approval"]["approver"]["id"] if "approval" in receipt else None,
            receipt["actor"]["type"],
            agent["framework"],
            agent["model"],
        )


def _unusual_receipt(block: Block, number: int, line: bytes) -> Receipt | None:
    """Reads a receipt of another version. Of a line that is none, it notes why, unless it is blank or torn."""
    if not (line := strip_bom(line).strip()):
        return None
    try:
        receipt: Receipt = parse_arguments(line)
        if not (faults := validate_receipt(receipt)):
            return receipt
        problem = f"not a receipt: {faults[0]}"
    except InvalidJson as error:
        if number > block.lines:
            return None
        problem = f"not JSON: {error}"
    block.unreadable += 1
    block.problems = [*block.problems[1 - _MOST_PROBLEMS :], (number, problem[:300])]
    return None


def _argument_rows(offset: int, lines: list[bytes]) -> Iterator[tuple[Any, ...]]:
    for start, line, record, text in arguments_in(offset, lines):
        receipt_id, arguments, recorded = record["receipt_id"].lower(), record["arguments"], text.decode()
        is_odd = MARKER_START in recorded or len(text) > _LONGEST_SIMPLE_ARGUMENTS or _has_twins(arguments)
        link = link_of(receipt_id, sha256(text).hexdigest())
        yield start, len(line), link, is_odd, receipt_id, what_of(arguments), brief_of(arguments), recorded


def _has_twins(value: Any) -> bool:
    """Whether two names in an object differ only in case, which makes selecting either an error (COND-8)."""
    if type(value) is not dict:
        return False
    if _are_twins(tuple(value)):
        return True
    return dict in map(type, value.values()) and any(map(_has_twins, value.values()))


@lru_cache(maxsize=256)
def _are_twins(names: tuple[str, ...]) -> bool:
    return len(set(map(str.casefold, names))) < len(names)
