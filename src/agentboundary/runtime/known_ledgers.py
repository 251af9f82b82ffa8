"""Remembers the ledgers in which this user has submitted actions, so that `agentboundary approvals` finds them."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import msgspec

from agentboundary._io.files import make_folder
from agentboundary._io.locks import LockedFolder
from agentboundary.ledger.layout import holds_ledger
from agentboundary.locations import state_directory
from agentboundary.receipt.parsing import DECODE_ERRORS


class KnownLedger(NamedTuple):
    """A ledger's folder, and its key's file if that is not the user's own."""

    folder: Path
    key_file: Path | None = None


class _Stored(msgspec.Struct):
    format: int
    ledger: str
    key_file: str | None


def remember(ledger: KnownLedger) -> None:
    # Without a home that it can write, a service is answered through `--ledger`.
    with suppress(OSError, RuntimeError, UnicodeError):
        stored = _Stored(1, str(ledger.folder), str(ledger.key_file) if ledger.key_file else None)
        content, name = msgspec.json.encode(stored) + b"\n", sha256(bytes(ledger.folder)).hexdigest()[:32]
        if not (path := _folder() / f"{name}.json").exists() or path.read_bytes() != content:
            make_folder(path.parent, 0o700)
            with LockedFolder(path.parent) as folder:
                folder.replace(path.name, content)


def known_ledgers() -> list[KnownLedger]:
    """Those that are still there."""
    found = []
    for path in sorted(_folder().glob("*.json")):
        with suppress(OSError, *DECODE_ERRORS):
            stored = msgspec.json.decode(path.read_bytes(), type=_Stored)
            if holds_ledger(Path(stored.ledger)):
                found.append(
                    KnownLedger(Path(stored.ledger), Path(stored.key_file) if stored.key_file else None)
                )
    return found


def _folder() -> Path:
    return state_directory() / "waiting-in"
