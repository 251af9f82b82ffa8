"""Inputs named by a URL, read through fsspec."""

from collections.abc import Callable
from functools import partial
from typing import BinaryIO, NamedTuple

from agentboundary._io.storage import explained, filesystem_at
from agentboundary.errors import InputError
from agentboundary.ledger.archive import open_archive
from agentboundary.ledger.layout import ledgers_among
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.record_file import RecordFile


class RemoteFile(NamedTuple):
    url: str
    size: int
    open: Callable[[], BinaryIO]
    is_named: bool
    """False for a file that was found in a folder."""


def remote_files(url: str) -> list[RemoteFile]:
    """The file at the URL, those that its * matches, or those below it."""
    filesystem, path = filesystem_at(url)
    with explained(url):
        filesystem.invalidate_cache()
        found = filesystem.glob(path, detail=True) if "*" in path else filesystem.find(path, detail=True)
    files = []
    for name, details in sorted(found.items()):
        if details["type"] == "file":
            address = filesystem.unstrip_protocol(name)
            files.append(
                RemoteFile(address, details["size"], partial(_open, address), "*" in path or name == path)
            )
    if not files:
        raise InputError(f"{url}: No such file or directory")
    return files


def remote_sources(url: str) -> list[LedgerReader | RemoteFile]:
    """Like `remote_files`, with exports opened and each folder's files put together. No writer may be at work."""
    files = {file.url: file for file in remote_files(url)}
    ledgers = []
    for prefix, own in ledgers_among(files).items():
        members = {
            name: RecordFile(file.url, file.size, files.pop(file.url).open, is_remote=True)
            for name, file in own.items()
        }
        ledgers.append(LedgerReader(prefix.rstrip("/"), members))
    for file in [file for file in files.values() if file.url.lower().endswith(".zip")]:
        if ledger := open_archive(RecordFile(file.url, file.size, file.open)):
            ledgers.append(ledger)
            del files[file.url]
    return [*ledgers, *files.values()]


def _open(url: str) -> BinaryIO:
    filesystem, path = filesystem_at(url)
    file: BinaryIO = filesystem.open(path, "rb")
    return file
