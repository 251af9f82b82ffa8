"""The server's data folder, format 1.

metadata.db      SQLite: who owns what, and each thing's description as a sandbox.v1 message
codebases/ID/    committed files
sandboxes/ID/    pending changes, as a local sandbox keeps them
ledgers/ID/      a sandbox's ledger, which outlives it
incoming/        uploads under way; emptied at each start
"""

import fcntl
import json
import os
import sqlite3
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from agentboundary._io.folder import Folder, remove_tree
from agentboundary.errors import InputError
from agentboundary.sandbox.errors import InvalidConfigurationError

_FORMAT = 1
_DATABASE = "metadata.db"
_MAX_PAGE = 1000
_MAX_PAGE_BYTES = 3 * 2**20  # stock gRPC clients refuse a reply over 4 MiB

_SCHEMA = f"""
BEGIN;
CREATE TABLE location (path TEXT NOT NULL);
CREATE TABLE codebases (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, owner TEXT NOT NULL,
    description BLOB NOT NULL
);
CREATE TABLE sandboxes (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, owner TEXT NOT NULL,
    description BLOB NOT NULL, codebase_id TEXT NOT NULL, request BLOB NOT NULL,
    due REAL, destroyed INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX codebases_by_owner ON codebases (owner);
CREATE INDEX sandboxes_by_owner ON sandboxes (destroyed, owner);
CREATE INDEX sandboxes_by_codebase ON sandboxes (codebase_id);
CREATE INDEX sandboxes_by_due ON sandboxes (due);
PRAGMA user_version = {_FORMAT};
COMMIT;
"""


class DataFolder:
    """The open data folder, locked against other servers. Safe to share between threads."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.codebases, self.sandboxes = root / "codebases", root / "sandboxes"
        self.ledgers, self.incoming = root / "ledgers", root / "incoming"
        self.admission = threading.Lock()  # held from counting rows until one is added or removed
        self._lock = threading.Lock()
        root.mkdir(0o700, parents=True, exist_ok=True)
        with ExitStack() as resources:
            try:
                fcntl.flock(resources.enter_context(Folder.at(root)).fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"{root}: another server is using this folder") from None
            try:
                self._open_database(resources)
            except sqlite3.Error as error:
                raise InputError(f"{root / _DATABASE}: {error}") from None
            for folder in (self.codebases, self.sandboxes, self.ledgers, self.incoming):
                folder.mkdir(0o700, exist_ok=True)
            with Folder.at(self.incoming) as incoming:
                remove_tree(incoming)
            self._follow_move()
            self.close = resources.pop_all().close

    def run(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            return self._database.execute(statement, values).fetchall()

    def count(self, table: str, **equal: object) -> int:
        return int(self.run(f"SELECT count(*) FROM {table} WHERE {_all_equal(equal)}", *equal.values())[0][0])

    def page(self, table: str, size: int, token: str, **equal: object) -> tuple[list[bytes], str]:
        """Returns a page of descriptions and the next page's token. A condition of None is ignored."""
        equal = {column: value for column, value in equal.items() if value is not None}
        query = f"SELECT number, description FROM {table} WHERE number > ? AND {_all_equal(equal)}"
        rows = self.run(f"{query} ORDER BY number LIMIT ?", page_position(token), *equal.values(), size + 1)
        kept, total = [], 0
        for _, description in rows[:size]:
            kept.append(description)
            if (total := total + len(description)) > _MAX_PAGE_BYTES:
                break
        return kept, str(rows[len(kept) - 1][0]) if len(kept) < len(rows) else ""

    def delete_folder(self, path: Path) -> None:
        """Moves the folder into incoming/ and deletes it. After a crash, the next start deletes the rest."""
        doomed = path.rename(self.incoming / os.urandom(12).hex())
        with Folder.at(doomed) as folder:
            remove_tree(folder)
        doomed.rmdir()

    def _open_database(self, resources: ExitStack) -> None:
        file = self.root / _DATABASE
        if not file.exists() and any(path.exists() for path in (self.codebases, self.incoming)):
            raise InputError(f"{file} is missing: restore it, or give --data a new folder")
        file.touch(0o600)
        self._database = sqlite3.connect(file, isolation_level=None, check_same_thread=False)
        resources.callback(self._database.close)
        [(version,)] = self.run("PRAGMA user_version")
        if version > _FORMAT:
            raise InputError(f"{file}: this release reads format {_FORMAT}, not {version}; upgrade it")
        self.run("PRAGMA journal_mode = WAL")
        if not version:
            self._database.executescript(_SCHEMA)

    def _follow_move(self) -> None:
        """Rewrites the sandboxes' stored paths after a move, so that a copy never writes to its original."""
        locations = self.run("SELECT path FROM location")
        if locations == [(str(self.root),)]:
            return
        for (old,) in locations:
            for file in self.sandboxes.glob("*/pending.json"):
                try:
                    settings = _moved(json.loads(file.read_bytes()), Path(old), self.root)
                except (ValueError, KeyError, TypeError):
                    continue  # it is reported when it is opened
                with Folder.at(file.parent) as folder:
                    folder.replace(file.name, json.dumps(settings, indent=1).encode())
        self.run("REPLACE INTO location (rowid, path) VALUES (1, ?)", str(self.root))


def page_size(asked: int, default: int = _MAX_PAGE) -> int:
    if asked < 0:
        raise InvalidConfigurationError("page_size cannot be negative")
    return min(asked or default, _MAX_PAGE)


def page_position(token: str) -> int:
    if token and not (token.isascii() and token.isdigit() and len(token) < 18):
        raise InvalidConfigurationError("page_token is not one that this server gave")
    return int(token or 0)


def _all_equal(columns: dict[str, object]) -> str:
    return " AND ".join(f"{column} = ?" for column in columns) or "1"


def _moved(settings: dict[str, Any], old: Path, new: Path) -> dict[str, Any]:
    def moved(path: str) -> str:
        return str(new / Path(path).relative_to(old)) if Path(path).is_relative_to(old) else path

    source, ledger = Path(settings["source"]), Path(settings["metadata"]["ledger"])
    return settings | {
        "source": str(new.joinpath(*source.parts[-2:])),
        "protected": list(map(moved, settings["protected"])),
        "metadata": settings["metadata"] | {"ledger": str(new.joinpath(*ledger.parts[-2:]))},
    }
