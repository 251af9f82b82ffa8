"""Remembers where this user keeps ledgers and secrets, so that a sandbox can hide them without searching.

The record mirrors each path as folders, so a question about one folder reads only what is known below it.
"""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from agentboundary.ledger.layout import holds_ledger
from agentboundary.locations import config_directory, state_directory

_LEDGER, _SECRET = ".is-a-ledger", ".is-a-secret"


def remember_ledger(folder: Path) -> None:
    _remember(folder, _LEDGER)


def remember_secret(path: Path) -> None:
    """Records a key's file, or a folder of sandbox state."""
    _remember(path, _SECRET)


def ledgers_in(folders: Iterable[Path]) -> list[Path]:
    """Lists the known ledgers at or below these resolved paths."""
    return [path for path in _marked(folders, _LEDGER) if os.access(path, os.X_OK) and holds_ledger(path)]


def secrets_in(folders: Iterable[Path]) -> list[Path]:
    """Lists the known keys and state folders at or below these resolved paths."""
    return [path for path in _marked(folders, _SECRET) if os.path.exists(path)]


def secrets_above(paths: Iterable[Path]) -> list[Path]:
    """Lists the known state folders that hold these resolved paths."""
    root = f"{_record()}/root"
    return [above for path in paths for above in path.parents if os.path.exists(f"{root}{above}/{_SECRET}")]


def revision() -> bytes:
    """Returns a value that changes whenever a place is recorded."""
    with suppress(OSError):
        return (_record() / "revision").read_bytes()
    return b""


def _record() -> Path:
    return state_directory() / "places"


def _remember(path: Path, mark: str) -> None:
    # A program with no home, or none that it can write, runs no sandbox either.
    with suppress(OSError, RuntimeError):
        real, always_hidden = path.resolve(), (state_directory(), config_directory())
        if sys.platform != "linux" or any(real.is_relative_to(own.resolve()) for own in always_hidden):
            return
        _record().mkdir(0o700, parents=True, exist_ok=True)
        mirrored = Path(f"{_record()}/root{real}")
        mirrored.mkdir(parents=True, exist_ok=True)
        (mirrored / mark).touch()
        with open(os.open(_record() / "revision", os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.write(os.urandom(8))


def _marked(folders: Iterable[Path], mark: str) -> list[Path]:
    root = f"{_record()}/root"
    return [
        Path(mirrored.removeprefix(root))
        for folder in folders
        for mirrored, _, files in os.walk(f"{root}{folder}")
        if mark in files
    ]
