"""Lays out an answer as a table, and writes that for a terminal or as CSV. Text stays text in both."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import Any, NamedTuple, TextIO, cast

from agentboundary.query.questions import Match
from agentboundary.query.rows import Row, without_markers
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.canonical import canonical_json, encode_plain
from agentboundary.text import printable

Cells = Sequence[str | int]

_ALWAYS_SHOWN = [
    "time",
    "receipt_id",
    "actor",
    "capability",
    "decision",
    "outcome",
    "error_code",
    "answers",
    "resource",
]
_SHOWN_IF_USED = ["on_behalf_of", "trace_id", "result", "result_error", "argument", "late_outcome"]
_ROWS_THAT_SET_WIDTHS = 1000
_WIDEST_COLUMN, _LONGEST_CELL = 48, 200
_SIGN_AT_START = re.compile(r"¦ *[-=+@]")


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Iterable[Cells]
    numbers: Sequence[str] = ()
    """The columns that hold whole numbers. All others hold text."""


def full_table(matches: Iterable[Match], with_arguments: bool) -> Table:
    columns = [*Row._fields, "file"]
    if not with_arguments:
        return Table(columns, ((*match.row, match.file) for match in matches))
    rows = ((*match.row, match.file, _arguments_text(match), match.absent) for match in matches)
    return Table([*columns, "arguments", "arguments_absent"], rows)


def brief_table(matches: Iterable[Match], with_arguments: bool) -> Table:
    """The columns that are worth a terminal's width. Only the arguments are never cut."""
    first = list(islice(matches := iter(matches), _ROWS_THAT_SET_WIDTHS))
    columns = _ALWAYS_SHOWN + [
        name for name in _SHOWN_IF_USED if any(getattr(one.row, name) for one in first)
    ]
    columns += ["what"] * any(one.row.what != one.row.resource for one in first)
    chosen = itemgetter(*map(Row._fields.index, columns))

    def rows() -> Iterator[Cells]:
        for match in chain(first, matches):
            if max(map(len, cells := chosen(match.row))) > _LONGEST_CELL:
                cells = [printable(cell, _LONGEST_CELL) for cell in cells]
            if with_arguments:
                cells = (
                    *cells,
                    f"({match.absent})" if match.absent else without_markers(_arguments_text(match)),
                )
            yield cells

    return Table(columns + ["arguments"] * with_arguments, rows())


def counts_table(fields: Sequence[str], counts: Iterable[tuple[tuple[str, ...], int]]) -> Table:
    return Table([*fields, "count"], [(*values, count) for values, count in counts], ["count"])


def write_aligned(table: Table, output: TextIO) -> None:
    rows = (row if "".join(row).isprintable() else list(map(printable, row)) for row in _as_text(table))
    first = [[printable(column.upper()) for column in table.columns], *islice(rows, _ROWS_THAT_SET_WIDTHS)]
    layout = "  ".join(
        f"%-{min(max(map(len, cells)), _WIDEST_COLUMN)}s" for cells in zip(*first, strict=True)
    )
    output.writelines((layout % tuple(row)).rstrip() + "\n" for row in chain(first, rows))


def write_csv(table: Table, output: TextIO) -> None:
    writer = csv.writer(output, lineterminator="\n")
    writer.writerows(map(_inert_row, chain([table.columns], _as_text(table))))


def write_objects(table: Table, output: TextIO) -> None:
    output.writelines(_json_line(dict(zip(table.columns, row, strict=True))) for row in table.rows)


def write_receipts(receipts: Iterable[Receipt], output: TextIO) -> None:
    output.writelines(map(_json_line, receipts))


def receipts_of(matches: Iterable[Match], with_arguments: bool) -> Iterator[Receipt]:
    for match in matches:
        assert match.receipt
        yield match.receipt | {"arguments": match.arguments} if with_arguments else match.receipt


def _json_line(value: object) -> str:
    return _visible_json(encode_plain(value).decode()) + "\n"


def _arguments_text(match: Match) -> str:
    return "" if match.absent else _visible_json(canonical_json(match.arguments).decode())


def _visible_json(text: str) -> str:
    """The same JSON, with escapes for the characters that a terminal would hide or obey."""
    if ("\x7f" not in text) if text.isascii() else text.isprintable():  # JSON has escaped the lower ones
        return text
    return "".join(
        one if one.isprintable() else "\\u007f" if one == "\x7f" else json.dumps(one)[1:-1] for one in text
    )


def _as_text(table: Table) -> Iterable[Sequence[str]]:
    return ([str(cell) for cell in row] for row in table.rows) if table.numbers else cast(Any, table.rows)


def _inert_row(row: Sequence[str]) -> Sequence[str]:
    """Most rows need no change, and one look at all their cells together shows that."""
    joined = "¦" + "¦".join(row)
    return row if joined.isprintable() and not _SIGN_AT_START.search(joined) else list(map(_inert, row))


def _inert(cell: str) -> str:
    """Keeps a spreadsheet from running the cell as a formula."""
    cell = printable(cell)
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
