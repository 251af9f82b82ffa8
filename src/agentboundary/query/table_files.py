"""Writes a table as an Excel workbook or a Parquet file, with what was said about it."""

import os
import shutil
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from agentboundary.errors import AgentBoundaryError, MissingExtraError
from agentboundary.query.tables import Table
from agentboundary.text import counted, printable

ROWS_PER_SHEET = 1_048_575
CELL_UNITS = 32_767
"""Excel counts a cell's length in UTF-16."""

_CUT = "… [cut]"
_LIBRARIES = {"xlsx": "xlsxwriter", "parquet": "duckdb"}


def require_writer(layout: str) -> None:
    if not find_spec(_LIBRARIES[layout]):
        raise MissingExtraError(f"--format {layout}", "query")


def write_workbook(table: Table, notices: Callable[[], Sequence[str]], output: BinaryIO) -> list[str]:
    """Every cell but a count is text. Returns a sentence on any that did not fit."""
    import xlsxwriter

    with TemporaryDirectory() as scratch:
        book = xlsxwriter.Workbook(output, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        cells, rows = _Cells(book), iter(table.rows)
        row = next(rows, None)
        while row is not None or not book.worksheets():
            number = len(book.worksheets()) + 1
            sheet = book.add_worksheet("Answer" if number == 1 else f"Answer {number}")
            sheet.set_column(0, len(table.columns) - 1, 24)
            sheet.freeze_panes(1, 0)
            cells.write(sheet, 0, table.columns, cells.bold)
            at = 0
            while row is not None and at < ROWS_PER_SHEET:
                cells.write(sheet, at := at + 1, row, cells.text)
                row = next(rows, None)
            sheet.autofilter(0, 0, at, len(table.columns) - 1)
        own = [f"The rows go on over {number} sheets."] * (number > 1)
        if cells.cut:
            own.append(
                f"Cut to Excel's {CELL_UNITS:,} characters: {counted(cells.cut, 'cell')}. Other formats keep all."
            )
        about = book.add_worksheet("About")
        about.set_column(0, 0, 120)
        wrapped = book.add_format({"num_format": "@", "text_wrap": True})
        for at, sentence in enumerate([*notices(), *own]):
            cells.write(about, at, [sentence], wrapped)
        try:
            book.close()
        except xlsxwriter.exceptions.XlsxFileError as error:
            raise AgentBoundaryError(f"the workbook could not be written: {error}") from None
    return own


class _Cells:
    def __init__(self, book: Any) -> None:
        self.text, self.bold = (book.add_format({"num_format": "@", "bold": bold}) for bold in (False, True))
        self.cut = 0

    def write(self, sheet: Any, at: int, row: Sequence[str | int], style: Any) -> None:
        for column, cell in enumerate(row):
            if isinstance(cell, int):
                sheet.write_number(at, column, cell)
            elif (text := self._fitted(cell)).startswith("<r>") and text.endswith("</r>"):
                # XlsxWriter would take this for its own markup, and write it unescaped.
                sheet.write_rich_string(at, column, text[0], text[1], text[2:], style)
            elif text:
                sheet.write_string(at, column, text, style)

    def _fitted(self, text: str) -> str:
        text = text if text.isprintable() else "\n".join(map(printable, text.split("\n")))
        if len(text) <= CELL_UNITS // 2 or len(units := text.encode("utf-16-le")) <= 2 * CELL_UNITS:
            return text
        self.cut += 1
        return units[: 2 * (CELL_UNITS - len(_CUT))].decode("utf-16-le", "ignore") + _CUT


def write_parquet(table: Table, notices: Callable[[], Sequence[str]], output: BinaryIO) -> list[str]:
    """Every character is kept. The notices go in the file's metadata, under `agentboundary`."""
    import duckdb

    from agentboundary.query.cached_database import json_rows, writer
    from agentboundary.query.database import quoted

    with TemporaryDirectory() as scratch:
        packed = os.path.join(scratch, "packed")
        types = {name: "BIGINT" if name in table.numbers else "VARCHAR" for name in table.columns}
        query = json_rows(table.rows, Path(scratch, "rows"), types)
        about, target = (quoted(text, "chr(0)") for text in ("\n".join(notices()), packed))
        try:
            writer().execute(
                f"COPY ({query}) TO {target} (FORMAT parquet, KV_METADATA {{agentboundary: {about}}})"
            )
        except duckdb.Error as error:
            raise AgentBoundaryError(f"the Parquet file could not be written: {error}") from None
        with open(packed, "rb") as file:
            shutil.copyfileobj(file, output)
    return []
