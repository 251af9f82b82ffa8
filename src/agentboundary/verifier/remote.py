"""Inputs named by a URL, read through fsspec."""

from collections.abc import Callable
from functools import partial
from typing import BinaryIO, NamedTuple

from agentboundary._io.storage import explained, filesystem_at, open_url
from agentboundary.errors import InputError
from agentboundary.ledger.archive import open_archive
from agentboundary.ledger.layout import ledgers_among
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.record_file import RecordFile
from agentboundary.ledger.segments import SEGMENT_NAME

_LISTING_BLOCK_BYTES = (
    2**15
)  # the checkpoint and records of a segment are small, and are all that is read here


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
            address, size = filesystem.unstrip_protocol(name), details["size"]
            files.append(
                RemoteFile(address, size, partial(open_url, address, size), "*" in path or name == path)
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
        if ledger := _open_packed(RecordFile(file.url, file.size, file.open)):
            ledgers.append(ledger)
            del files[file.url]
    return [*ledgers, *files.values()]


def _open_packed(packed: RecordFile) -> LedgerReader | None:
    """Opens an export or a segment. A segment is short enough for one worker of a cluster, which can open it again."""
    if not SEGMENT_NAME.fullmatch(packed.name.rpartition("/")[2]):
        return open_archive(packed)
    if ledger := open_archive(packed, _LISTING_BLOCK_BYTES):

        def reopened(file: RecordFile) -> RecordFile:
            return file._replace(open=partial(_open_member, packed, file.name), is_remote_stream=True)

        ledger.receipt_file = reopened(ledger.receipt_file)
        ledger.arguments_file = ledger.arguments_file and reopened(ledger.arguments_file)
    return ledger


def _open_member(packed: RecordFile, name: str) -> BinaryIO:
    segment = open_archive(packed)  # it holds no connection, so it need not be closed
    for file in (segment.receipt_file, segment.arguments_file) if segment else ():
        if file and file.name == name:
            return file.open()
    raise InputError(f"{packed.name}: it was replaced while it was being read. Try again")
