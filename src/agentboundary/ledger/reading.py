"""Reads a ledger's receipts in order, without verifying them."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary._io.text import strip_bom
from agentboundary.errors import InputError
from agentboundary.ledger.snapshot import Member, Snapshot, require_snapshot
from agentboundary.receipt.parsing import DECODE_ERRORS, InvalidJson, decode_leniently, parse_arguments
from agentboundary.receipt.schema import RECEIPT_SCHEMAS, V0_2, schema_validator, validate_receipt

Selection = Callable[[Iterable[dict[str, Any]]], Iterator[dict[str, Any]]]


def numbered_lines(member: Member) -> Iterator[tuple[int, bytes]]:
    """Each line that is not blank, with its number."""
    with member.open() as file:
        left, number = member.size, 0
        while line := file.readline(min(left, MAX_RECORD_BYTES + 1)):
            left, number = left - len(line), number + 1
            if len(line) > MAX_RECORD_BYTES:
                raise InputError(
                    f"{member.name}:{number}: the line is over {MAX_RECORD_BYTES // 2**20} MB long"
                )
            if not line.isspace():
                yield number, strip_bom(line)


def parse_receipt(member: Member, number: int, line: bytes) -> dict[str, Any] | None:
    """None for a torn last line."""
    with suppress(*DECODE_ERRORS):
        receipt: dict[str, Any] = decode_leniently(line)
        if schema_validator(RECEIPT_SCHEMAS[V0_2]).is_valid(receipt):
            return receipt
    try:
        strict: dict[str, Any] = parse_arguments(line)
    except InvalidJson as error:
        if not line.endswith(b"\n") and len(line) <= MAX_RECORD_BYTES:
            return None
        raise InputError(f"{member.name}:{number}: not JSON: {error}") from None
    if problems := validate_receipt(strict):
        raise InputError(f"{member.name}:{number}: not a receipt: {problems[0]}")
    return strict


def last_receipts(path: str | os.PathLike[str], count: int, select: Selection) -> list[dict[str, Any]]:
    """The last so many that `select` lets through, oldest first. A folder is read from its end."""
    with require_snapshot(path) as snapshot:
        member = snapshot.receipts
        if member.path:
            with suppress(InputError):  # reading forward meets the same line, and knows its number
                lines = (line for _, line in member.lines_backward() if not line.isspace())
                receipts = filter(None, (parse_receipt(member, 0, line) for line in lines))
                return list(islice(select(receipts), count))[::-1]
        return list(deque(select(receipt for receipt, _ in _read(snapshot, False)), count))


def read_receipts(
    path: str | os.PathLike[str], with_arguments: bool = False
) -> Iterator[tuple[dict[str, Any], Any]]:
    """Each receipt, with its arguments if they are asked for and stored, and otherwise None."""
    return _read(require_snapshot(path), with_arguments)  # a bad path fails now, not at the first receipt


def _read(snapshot: Snapshot, with_arguments: bool) -> Iterator[tuple[dict[str, Any], Any]]:
    with snapshot:
        arguments = _Arguments(snapshot.arguments) if with_arguments and snapshot.arguments else None
        for number, line in numbered_lines(snapshot.receipts):
            if receipt := parse_receipt(snapshot.receipts, number, line):
                yield receipt, arguments.take(receipt["receipt_id"].lower()) if arguments else None


def parse_arguments_line(member: Member, number: int, line: bytes) -> tuple[str, Any]:
    """A receipt's id and its arguments."""
    try:
        record = parse_arguments(line)
        return str(record["receipt_id"]).lower(), record["arguments"]
    except (InvalidJson, TypeError, KeyError):
        raise InputError(f"{member.name}:{number}: not a JSON object with receipt_id and arguments") from None


class _Arguments:
    """Reads ahead only as far as it must, which is one line while every receipt has its arguments."""

    def __init__(self, member: Member) -> None:
        self._records = (parse_arguments_line(member, *numbered) for numbered in numbered_lines(member))
        self._passed: dict[str, Any] = {}

    def take(self, receipt_id: str) -> Any:
        while receipt_id not in self._passed and (record := next(self._records, None)):
            self._passed[record[0]] = record[1]
        return self._passed.pop(receipt_id, None)
