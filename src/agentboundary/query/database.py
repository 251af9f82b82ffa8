"""The SQL database behind an index. This one is SQLite's, which lasts as long as the process.

It offers the views `all_receipts` and `all_arguments`, with the columns in `extraction.COLUMNS`, `source`, which
is the number of the file, and `place`, which is unique and in the order of files and lines.
"""

import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import translate
from functools import lru_cache
from hashlib import sha256
from typing import Any, Protocol

from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.query.blocks import Block, cut, unchanged
from agentboundary.query.extraction import COLUMNS, extract
from agentboundary.query.sources import EvidenceFile

OFFSET_BITS = 44

Progress = Callable[[int], None]
"""Takes the number of further bytes that are done."""


class Database(Protocol):
    reads_json: bool
    """Whether conditions can be narrowed in SQL."""
    may_repeat: bool
    """Whether a receipt, or its arguments, may be there more than once."""

    def load(self, files: Sequence[EvidenceFile], opened_at: int, progress: Progress) -> list[list[Block]]:
        """Makes the views show these files, and returns the blocks of each."""

    def is_intact(self) -> bool:
        """Whether what was loaded is still there."""

    def rows(self, sql: str) -> Iterator[Any]: ...

    def run(self, sql: str) -> None: ...

    def drop(self, table: str) -> None: ...

    def values(self, values: Iterable[int | str]) -> str:
        """A query with one column, `value`."""

    def text(self, text: str) -> str:
        """A literal."""

    def like(self, column: str, pattern: str) -> str:
        """A test of a column against a pattern in which only `*` is a wildcard."""

    def close(self) -> None: ...


def quoted(text: str, nul: str) -> str:
    """A text as an SQL expression, given one for the NUL character."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"{text!a:.60} is not valid Unicode") from None
    literal = "'" + text.replace("'", "''").replace("\0", f"' || {nul} || '") + "'"
    return f"({literal})" if "\0" in text else literal


@lru_cache(maxsize=256)
def matcher_of(*patterns: str) -> Callable[[str], object]:
    """A test of whether a text matches any of the patterns, in which only `*` is a wildcard."""
    return re.compile("|".join(translate(re.sub(r"[?\[]", r"[\g<0>]", one)) for one in patterns)).match


class SqliteDatabase:
    reads_json = False

    def __init__(self, tail_bytes: int | None = None) -> None:
        """With `tail_bytes`, only the lines within so many bytes of each file's end are read."""
        self._connection = sqlite3.connect("", check_same_thread=False, isolation_level=None)
        self._tail_bytes, self.may_repeat = tail_bytes, True
        self._loaded: list[tuple[tuple[str, bool | None], list[Block]]] = []
        functions: dict[str, Callable[..., Any]] = {
            "lower": _lower,
            "sha256": lambda text: sha256(text.encode()).hexdigest(),
            "fnmatch": lambda text, pattern: bool(matcher_of(pattern)(text)),
        }
        for name, function in functions.items():
            self._connection.create_function(
                name, 2 if name == "fnmatch" else 1, function, deterministic=True
            )
        self.run("PRAGMA journal_mode = OFF")
        for kind, columns in COLUMNS.items():
            self.run(f"CREATE TABLE all_{kind} (place INTEGER PRIMARY KEY, source, {', '.join(columns)})")
        self.run("CREATE INDEX links ON all_arguments (link)")

    def load(self, files: Sequence[EvidenceFile], opened_at: int, progress: Progress) -> list[list[Block]]:
        earlier, self._loaded = self._loaded, []
        self.run("BEGIN")
        try:
            for source, one in enumerate(files):
                key = one.kind + one.name, one.holds_records
                is_known = source < len(earlier) and earlier[source][0] == key
                blocks = unchanged(one.file, earlier[source][1]) if is_known else []
                self._loaded.append((key, blocks))
                self._add(source, one, blocks, progress)
            for kind in COLUMNS:
                self.run(f"DELETE FROM all_{kind} WHERE place >= {len(files) << OFFSET_BITS}")
        finally:
            self.run("COMMIT")
        return [list(blocks) for _, blocks in self._loaded]

    def _add(self, source: int, one: EvidenceFile, blocks: list[Block], progress: Progress) -> None:
        first, base = blocks[-1].end if blocks else 0, source << OFFSET_BITS
        for kind in COLUMNS:
            self.run(
                f"DELETE FROM all_{kind} WHERE place >= {base + first} AND place < {base + 2**OFFSET_BITS}"
            )
        if self._tail_bytes and one.file.path and not blocks and one.file.size > self._tail_bytes:
            with one.file.open() as stream:
                first = stream.seek(one.file.size - self._tail_bytes) + len(stream.readline(self._tail_bytes))
        columns = list(COLUMNS[one.kind])
        cells = ", ".join(f"?{number + 1}" for number in range(len(columns)))
        insert = (
            f"INSERT INTO all_{one.kind} VALUES ({base} + ?{columns.index('start') + 1}, {source}, {cells})"
        )
        for start, content in cut(one.file, first):
            block = Block(start)
            rows = extract(one.kind, one.holds_records, block, block.read(content))
            try:
                self._connection.executemany(insert, rows)
            except sqlite3.OperationalError as error:
                raise AgentBoundaryError(f"the temporary index cannot be written: {error}") from None
            blocks.append(block)
            progress(block.end - start)

    def is_intact(self) -> bool:
        return True

    def rows(self, sql: str) -> Iterator[Any]:
        try:
            return self._connection.execute(sql)
        except sqlite3.OperationalError as error:
            raise AgentBoundaryError(f"the question cannot be answered: {error}") from None

    def run(self, sql: str) -> None:
        self.rows(sql)

    def drop(self, table: str) -> None:
        with suppress(sqlite3.OperationalError):  # while other rows are being read; it goes with the database
            self._connection.execute(f"DROP TABLE IF EXISTS {table}")

    def values(self, values: Iterable[int | str]) -> str:
        rows = ",".join(f"({self.text(value) if isinstance(value, str) else value})" for value in values)
        return f"SELECT column1 AS value FROM (VALUES {rows})" if rows else "SELECT NULL AS value WHERE FALSE"

    def text(self, text: str) -> str:
        return quoted(text, "char(0)")

    def like(self, column: str, pattern: str) -> str:
        return f"fnmatch({column}, {self.text(pattern)})"

    def close(self) -> None:
        self._connection.close()


def _lower(text: str | None) -> str | None:
    """Maps each character alone, and to one character, as DuckDB does."""
    return text and (text.lower() if text.isascii() else "".join(one.lower()[0] for one in text))
