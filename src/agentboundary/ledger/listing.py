"""Selects a ledger's receipts, and lays them out as a table, JSON Lines or CSV."""

import csv
import heapq
import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from fnmatch import translate
from itertools import chain, islice
from typing import Any, TextIO

from agentboundary.errors import InputError
from agentboundary.receipt.approvals import APPROVE, Vote, read_answers, vote_in_words
from agentboundary.receipt.canonical import encode_plain
from agentboundary.receipt.notes import (
    ARGUMENT,
    ON_BEHALF_OF,
    RESULT_ERROR,
    RESULT_HASH,
    TRACE_ID,
    split_notes,
)
from agentboundary.receipt.times import format_time, instant
from agentboundary.text import printable

Receipt = dict[str, Any]


def _note(outer: str, inner: str, name: str) -> Callable[[Receipt], str]:
    return lambda receipt: split_notes(receipt[outer].get(inner, ""))[1].get(name, "")


COLUMNS: dict[str, Callable[[Receipt], str]] = {
    "time": lambda receipt: receipt["issued_at"],
    "receipt_id": lambda receipt: receipt["receipt_id"],
    "actor": lambda receipt: receipt["actor"]["id"],
    "capability": lambda receipt: receipt["tool"]["capability"],
    "decision": lambda receipt: receipt["policy"]["decision"],
    "status": lambda receipt: receipt["execution"]["status"],
    "error_code": lambda receipt: receipt["execution"].get("error_code", ""),
    "approver": lambda receipt: ", ".join(
        vote["approver"]["id"] for vote in _votes(receipt) if vote["answer"] == APPROVE
    ),
    "resource": lambda receipt: receipt["target"].get("resource_id", ""),
    "system": lambda receipt: receipt["target"]["system"],
    "environment": lambda receipt: receipt["target"]["environment"],
    "tool": lambda receipt: receipt["tool"]["name"],
    "policy": lambda receipt: receipt["policy"]["name"],
    "policy_version": lambda receipt: receipt["policy"]["version"],
    "answers": lambda receipt: "; ".join(
        vote_in_words(vote["approver"]["id"], vote["answer"], "signature" in vote) for vote in _votes(receipt)
    ),
    "note": lambda receipt: "; ".join(
        str(vote["facts"]["note"]) for vote in _votes(receipt) if "note" in vote.get("facts", ())
    ),
    "on_behalf_of": _note("actor", "display_name", ON_BEHALF_OF),
    "trace_id": _note("execution", "result_ref", TRACE_ID),
    "result": lambda receipt: split_notes(receipt["execution"].get("result_ref", ""))[0],
    "result_hash": _note("execution", "result_ref", RESULT_HASH),
    "result_error": _note("execution", "result_ref", RESULT_ERROR),
    "argument": _note("execution", "result_ref", ARGUMENT),
}
_TABLE_COLUMNS = [*list(COLUMNS)[:7], "answers", "resource"]
_TABLE_COLUMNS_IF_USED = ["on_behalf_of", "trace_id", "result", "result_error", "argument"]
_ROWS_THAT_SET_WIDTHS = 1000
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def parse_moment(text: str, now: datetime) -> int:
    """A date, a time (in UTC unless it has an offset), or an age such as 90m."""
    try:
        if age := re.fullmatch(r"([0-9]+)([smhd])", text):
            return instant(format_time(now - timedelta(**{_UNITS[age[2]]: int(age[1])})))
        moment = datetime.fromisoformat(text.upper())
        return instant(format_time(moment if moment.tzinfo else moment.replace(tzinfo=UTC)))
    except (ValueError, OverflowError):
        examples = "2026-06-15, 2026-06-15T14:00:00Z or 2h"
        raise InputError(f"'{printable(text, 60)}' is not a time; write it like {examples}") from None


def select(
    receipts: Iterable[Receipt], since: int | None, until: int | None, wanted: Mapping[str, Sequence[str]]
) -> Iterator[Receipt]:
    """`wanted` gives, for a column, patterns of which one must match. Only `*` is a wildcard."""
    tests = [(COLUMNS[column], _matcher(patterns)) for column, patterns in wanted.items() if patterns]
    for receipt in receipts:
        if tests and not all(matches(cell(receipt)) for cell, matches in tests):
            continue
        if since is not None and instant(receipt["issued_at"]) < since:
            continue
        if until is None or instant(receipt["issued_at"]) < until:
            yield receipt


def merged(ledgers: Sequence[Iterable[Receipt]], last: int | None) -> Iterable[Receipt]:
    """Interleaves several ledgers' receipts by time. Each ledger's own order is kept."""
    if len(ledgers) == 1:
        return ledgers[0]
    receipts = heapq.merge(*ledgers, key=lambda receipt: instant(receipt["issued_at"]))
    return receipts if last is None else deque(receipts, min(last, sys.maxsize))


def write_table(receipts: Iterable[Receipt], output: TextIO) -> None:
    sample = list(islice(receipts := iter(receipts), _ROWS_THAT_SET_WIDTHS))
    columns = _TABLE_COLUMNS + [name for name in _TABLE_COLUMNS_IF_USED if any(map(COLUMNS[name], sample))]
    cells = [COLUMNS[column] for column in columns]
    rows = ([printable(cell(receipt), 200) for cell in cells] for receipt in chain(sample, receipts))
    first = [[column.upper() for column in columns], *islice(rows, _ROWS_THAT_SET_WIDTHS)]
    layout = "  ".join(f"{{:{min(max(map(len, column)), 48)}}}" for column in zip(*first, strict=True))
    output.writelines(layout.format(*row).rstrip() + "\n" for row in chain(first, rows))


def write_json_lines(receipts: Iterable[Receipt], output: TextIO) -> None:
    output.writelines(encode_plain(receipt).decode() + "\n" for receipt in receipts)


def write_csv(receipts: Iterable[Receipt], output: TextIO) -> None:
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(COLUMNS)
    writer.writerows([_as_text(cell(receipt)) for cell in COLUMNS.values()] for receipt in receipts)


def _votes(receipt: Receipt) -> list[Vote]:
    try:
        return read_answers(receipt["approval"]).votes if "approval" in receipt else []
    except InputError:
        return []  # `verify` says what is wrong with them


def _matcher(patterns: Sequence[str]) -> Callable[[str], object]:
    return re.compile(
        "|".join(translate(re.sub(r"[?\[]", r"[\g<0>]", pattern)) for pattern in patterns)
    ).match


def _as_text(cell: str) -> str:
    """Keeps a spreadsheet from running the cell as a formula."""
    cell = printable(cell)
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
