"""The database for large evidence: DuckDB, over one Parquet file for each block.

The files never change once they are written, so any number of processes can ask at once.
"""

import gc
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache as remembered
from hashlib import sha256
from itertools import islice, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import msgspec

from agentboundary._io.locks import LockedFolder
from agentboundary._io.pieces import ByteRange
from agentboundary._version import __version__
from agentboundary.errors import AgentBoundaryError
from agentboundary.query import cache
from agentboundary.query.blocks import BLOCK_BYTES, Block, cut, unchanged
from agentboundary.query.database import OFFSET_BITS, Progress, quoted
from agentboundary.query.extraction import COLUMNS, extract
from agentboundary.query.sources import ARGUMENTS, EvidenceFile

_LAYOUT = f"2 {__version__} {COLUMNS}"
"""Raise the number whenever a cell changes its meaning."""
_MOST_SHORT_BLOCKS = 16
_ROWS_AT_ONCE = 256
_MOST_WORKERS = 8
_BYTES_WORTH_SHARING, _BYTES_WORTH_STARTING_WORKERS = 2**20, 32 * 2**20
_SETTINGS: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}


class _Contents(msgspec.Struct):
    layout: str = ""
    stamp: list[int] | None = None
    blocks: list[Block] = []
    repeats: bool = False
    """Whether the file has the same arguments of one receipt twice."""


class _Job(NamedTuple):
    kind: str
    holds_records: bool | None
    entry: Path
    start: int
    content: bytes | ByteRange


class CachedDatabase:
    reads_json = True

    def __init__(self, is_kept: bool) -> None:
        """Without `is_kept`, nothing that was cached is read, and nothing stays."""
        self._is_kept, self.may_repeat = is_kept, True
        self._root: Path | None = None
        self._scratch: dict[tuple[str, str], Path] = {}
        self._held = ExitStack()
        self._workers: Any = None
        self._stored: list[tuple[Path, Block]] = []
        # What does not fit in memory holds arguments, so it is not spilled to a folder that erasing would miss.
        self._connection = duckdb.connect(config=_SETTINGS | {"temp_directory": ""})
        self.run("SET GLOBAL parquet_metadata_cache = true")

    def load(self, files: Sequence[EvidenceFile], opened_at: int, progress: Progress) -> list[list[Block]]:
        self._root = cache.usable_root()
        entries = list(map(self._entry, files))
        with ExitStack() as resources:
            self._workers, self._resources = None, resources
            loaded = [self._update(*pair, opened_at, progress) for pair in zip(files, entries, strict=True)]
        sources = list(enumerate(zip(files, entries, loaded, strict=True)))
        self._stored = [(entry, block) for _, (_, entry, contents) in sources for block in contents.blocks]
        self.may_repeat = any(contents.repeats for contents in loaded)
        for kind, columns in COLUMNS.items():
            selects = [
                f"SELECT start + {source << OFFSET_BITS} AS place, {source} AS source, * "
                f"FROM {_scan(entry, contents.blocks)}"
                for source, (one, entry, contents) in sources
                if one.kind == kind and contents.blocks
            ]
            self.may_repeat |= len(selects) > 1
            nothing = ", ".join(f"NULL::{type_} AS {name}" for name, type_ in columns.items())
            empty = f"SELECT 0::BIGINT AS place, 0 AS source, {nothing} WHERE FALSE"
            self.run(f"CREATE OR REPLACE VIEW all_{kind} AS {' UNION ALL '.join(selects) or empty}")
        return [contents.blocks for contents in loaded]

    def _entry(self, one: EvidenceFile) -> Path:
        if self._is_kept and self._root and one.holder:
            return cache.entry_for(self._root, one.origin, one.holder, one.kind)
        if not ((key := (one.kind, one.name)) in self._scratch and self._scratch[key].is_dir()):
            self._scratch[key] = self._held.enter_context(cache.scratch_entry(self._root, one.origin))
        return self._scratch[key]

    def _update(self, one: EvidenceFile, entry: Path, opened_at: int, progress: Progress) -> _Contents:
        """Brings an entry up to date with its file, and reads no more of that than it must."""
        with ExitStack() as held:
            if self._root:
                held.enter_context(LockedFolder(entry))
            known, layout, stamp = _Contents(), f"{_LAYOUT} {one.holds_records}", one.stamp(opened_at)
            with suppress(OSError, msgspec.DecodeError):
                known = msgspec.msgpack.decode((entry / cache.CONTENTS).read_bytes(), type=_Contents)
            blocks = list(
                takewhile(lambda b: _is_stored(entry, b), known.blocks if known.layout == layout else ())
            )
            if stamp and (known.layout, known.stamp, known.blocks) == (layout, stamp, blocks):
                return known
            full = list(takewhile(lambda block: block.end - block.start >= BLOCK_BYTES, blocks))
            blocks = unchanged(one.file, blocks if len(blocks) - len(full) < _MOST_SHORT_BLOCKS else full)
            for stale in set(entry.glob("*.*")) - {_path(entry, block) for block in blocks}:
                stale.unlink()
            progress(first := blocks[-1].end if blocks else 0)
            kept = len(blocks)
            for block in self._store_from(one, entry, first):
                blocks.append(block)
                progress(block.end - block.start)
            contents = _Contents(layout, stamp if stamp == one.stamp(opened_at) else None, blocks)
            if one.kind == ARGUMENTS:
                contents.repeats = self._has_repeats(entry, blocks, 0 if known.repeats else kept)
            (entry / cache.CONTENTS).write_bytes(msgspec.msgpack.encode(contents))
            return contents

    def _has_repeats(self, entry: Path, blocks: list[Block], distinct: int) -> bool:
        """The first `distinct` blocks are known to have none among themselves."""
        if not blocks[distinct:]:
            return False
        among_new = f"WHERE link IN (SELECT link FROM {_scan(entry, blocks[distinct:])})" if distinct else ""
        sql = f"SELECT count(DISTINCT link) < count(*) FROM {_scan(entry, blocks)} {among_new}"
        return bool(next(self.rows(sql))[0])

    def _store_from(self, one: EvidenceFile, entry: Path, first: int) -> Iterator[Block]:
        left, count = one.file.size - first, min(os.cpu_count() or 1, _MOST_WORKERS)
        if left <= (_BYTES_WORTH_SHARING if self._workers else _BYTES_WORTH_STARTING_WORKERS):
            count = 1
        # The blocks are of one size, and each worker gets as many, so that none of them waits at the end.
        rounds = max(left // (count * BLOCK_BYTES), 1)
        blocks = cut(one.file, first, -(-left // (rounds * count)))
        jobs = (_Job(one.kind, one.holds_records, entry, *block) for block in blocks)
        if count == 1:
            return map(_store, jobs)
        from agentboundary._io.workers import Workers  # later questions need none

        workers: Workers = self._workers or self._resources.enter_context(Workers(count, None))
        self._workers = workers
        return workers.map(_store_in_worker, jobs)

    def is_intact(self) -> bool:
        return all(_is_stored(entry, block) for entry, block in self._stored)

    def rows(self, sql: str) -> Iterator[Any]:
        with _explained(), self._connection.cursor() as cursor:
            cursor.execute("SET enable_progress_bar = false")
            cursor.execute(sql)
            while batch := cursor.fetchmany(2048):
                yield from batch

    def run(self, sql: str) -> None:
        list(self.rows(sql))

    def drop(self, table: str) -> None:
        self.run(f"DROP TABLE IF EXISTS {table}")

    def values(self, values: Iterable[int | str]) -> str:
        kind = "VARCHAR" if (listed := list(values)) and isinstance(listed[0], str) else "BIGINT"
        return f"""SELECT unnest(from_json({_text(json.dumps(listed))}, '["{kind}"]')) AS value"""

    def text(self, text: str) -> str:
        return _text(text)

    def like(self, column: str, pattern: str) -> str:
        escaped = re.sub(r"[%_!]", r"!\g<0>", pattern).replace("*", "%")
        return f"{column} LIKE {_text(escaped)}" + " ESCAPE '!'" * ("!" in escaped)

    def close(self) -> None:
        self._connection.close()
        self._held.close()


def _store_in_worker(_: object, job: _Job) -> Block:
    gc.disable()  # rows hold no cycles, and searching them for some takes a twentieth of the time
    return _store(job)


def _store(job: _Job) -> Block:
    """Indexes one block, and writes its file."""
    block = Block(job.start)
    rows = extract(job.kind, job.holds_records, block, block.read(job.content))
    scratch = job.entry / f"{job.start}.rows"
    try:
        query, path = json_rows(rows, scratch, COLUMNS[job.kind]), _path(job.entry, block)
        with _explained():
            writer().execute(f"COPY ({query}) TO {_text(str(path))} (FORMAT parquet)")
    finally:
        scratch.unlink(missing_ok=True)
    path.chmod(0o600)
    block.stored = (status := path.stat()).st_size, status.st_ctime_ns
    return block


def json_rows(rows: Iterable[Sequence[object]], path: Path, types: Mapping[str, str]) -> str:
    """Writes rows to a scratch file, and returns a query for them. `types` has each column's name and type."""
    longest, left, encode = 0, iter(rows), msgspec.json.Encoder().encode_lines
    with path.open("wb") as file:
        while batch := encode(islice(left, _ROWS_AT_ONCE)):
            longest = max(longest, file.write(batch))
    names = ('"' + name.replace('"', '""') + '"' for name in types)
    cells = ", ".join(
        f"cells[{at}]::{kind} AS {name}"
        for at, (name, kind) in enumerate(zip(names, types.values(), strict=True), 1)
    )
    options = "format = 'newline_delimited', records = false, columns = {cells: 'VARCHAR[]'}"
    limit = f"maximum_object_size = {max(longest, 2**20)}"
    return f"SELECT {cells} FROM read_json({_pattern(path)}, {options}, {limit})"


@remembered
def writer() -> duckdb.DuckDBPyConnection:
    """A connection for writing Parquet. With one thread it holds one group of rows at a time."""
    connection = duckdb.connect(config=_SETTINGS | {"threads": 1, "temp_directory": ""})
    return connection.execute("SET enable_progress_bar = false")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        cause = str(error).partition("\n")[0][:200]
        raise AgentBoundaryError(
            f"the cache could not be used ({cause}). Try again, or use --no-cache"
        ) from None


def _path(entry: Path, block: Block) -> Path:
    return entry / f"{block.start:015}-{sha256(block.key).hexdigest()[:16]}.parquet"


def _is_stored(entry: Path, block: Block) -> bool:
    with suppress(OSError):
        return block.stored == ((status := _path(entry, block).stat()).st_size, status.st_ctime_ns)
    return False


def _scan(entry: Path, blocks: list[Block]) -> str:
    paths = ", ".join(_pattern(_path(entry, block)) for block in blocks)
    return f"read_parquet([{paths}], hive_partitioning = false)"


def _pattern(path: str | Path) -> str:
    """DuckDB takes a path to read as a glob."""
    return _text(re.sub(r"[*?\[]", r"[\g<0>]", str(path)))


def _text(text: str) -> str:
    return quoted(text, "chr(0)")
