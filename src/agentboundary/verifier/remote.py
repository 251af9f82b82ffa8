"""Inputs named by a URL, read through fsspec."""

from collections.abc import Callable
from functools import partial
from typing import BinaryIO, NamedTuple

from agentboundary.errors import InputError, MissingExtraError
from agentboundary.ledger.layout import ledgers_among
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.record_file import RecordFile

try:
    import fsspec
except ImportError as error:
    raise MissingExtraError("Reading from a URL", "cluster") from error


class RemoteFile(NamedTuple):
    url: str
    size: int
    open: Callable[[], BinaryIO]
    is_named: bool
    """False for a file that was found in a folder."""


def remote_files(url: str) -> list[RemoteFile]:
    """The file at the URL, those that its * matches, or those below it."""
    try:
        filesystem, path = fsspec.url_to_fs(url)
        found = filesystem.glob(path, detail=True) if "*" in path else filesystem.find(path, detail=True)
    except Exception as error:  # each filesystem raises its own
        raise InputError(f"{url}: {error}") from error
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
    """Like `remote_files`, with the files of each ledger put together. No writer may be at work on one."""
    files = {file.url: file for file in remote_files(url)}
    ledgers = []
    for prefix, own in ledgers_among(files).items():
        members = {
            name: RecordFile(file.url, file.size, files.pop(file.url).open) for name, file in own.items()
        }
        ledgers.append(LedgerReader(prefix.rstrip("/"), members))
    return [*ledgers, *files.values()]


def _open(url: str) -> BinaryIO:
    filesystem, path = fsspec.url_to_fs(url)
    file: BinaryIO = filesystem.open(path, "rb")
    return file
