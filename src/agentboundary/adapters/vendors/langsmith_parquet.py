"""LangSmith's bulk exports: Parquet files with a run in each row, whose objects are stored as JSON text."""

import glob
import os
from collections.abc import Iterator

from agentboundary.errors import InputError, MissingExtraError

_TEXTS = ("id", "name", "run_type", "status", "trace_id", "parent_run_id", "error")
_OBJECTS = ("inputs", "outputs", "extra", "parent_run_ids")
_TIMES = ("start_time", "end_time")
_ROWS_PER_FETCH = 256
_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "temp_directory": "",
    "threads": 1,  # each thread holds a whole row group
}
_FILE = "read_parquet(?, hive_partitioning = false)"


def parquet_runs(name: str) -> Iterator[bytes]:
    """Yields each row as the JSON text of a run."""
    try:
        import duckdb
    except ImportError:
        raise MissingExtraError(f"{name}: Parquet", "query") from None
    if not os.path.isfile(name):
        raise InputError(f"{name}: Parquet cannot be read from a pipe. Save it as a file")
    path = [glob.escape(os.path.abspath(name))]
    try:
        with duckdb.connect(config=_SETTINGS) as database:
            types = {row[0]: row[1] for row in database.execute(f"DESCRIBE FROM {_FILE}", path).fetchall()}
            columns = [column for column in (*_TEXTS, *_OBJECTS, *_TIMES) if column in types]
            # A member whose value is NULL is NULL as a whole, and left out.
            members = ", ".join(
                f"""'"{column}":' || {_as_json(column, types[column])}""" for column in columns
            )
            run = f"encode(concat('{{', concat_ws(',', {members or 'NULL'}), '}}'))"
            database.execute(f"SELECT {run} FROM {_FILE}", path)
            while rows := database.fetchmany(_ROWS_PER_FETCH):
                yield from (text for (text,) in rows)
    except duckdb.Error as error:
        raise InputError(f"{name}: the Parquet data cannot be read ({str(error).splitlines()[0]})") from None


def _as_json(column: str, kind: str) -> str:
    """Returns the SQL for a column's value as JSON text."""
    if column in _OBJECTS:
        return (
            f"nullif({column}::VARCHAR, '')" if kind in ("VARCHAR", "JSON") else f"to_json({column})::VARCHAR"
        )
    if kind.startswith(("TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ")):
        column = f"strftime(make_timestamp(epoch_us({column}::TIMESTAMPTZ)), '%Y-%m-%dT%H:%M:%S.%fZ')"
    return f"to_json(nullif({column}::VARCHAR, ''))::VARCHAR"
