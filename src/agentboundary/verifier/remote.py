"""Inputs named by a URL, read through fsspec."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, BinaryIO, NamedTuple

from agentboundary._io.storage import explained, filesystem_at, open_url
from agentboundary._io.streams import file_format
from agentboundary.errors import InputError
from agentboundary.ledger.archive import open_archive
from agentboundary.ledger.layout import ledgers_among
from agentboundary.ledger.opening import without_torn_line
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.record_file import RecordFile
from agentboundary.ledger.segments import SEGMENT_NAME

# The checkpoint and records of a segment are small, and are all that is read here.
_LISTING_BLOCK_BYTES = 2**15
_SIGNATURE_BYTES = 64


class RemoteFile(NamedTuple):
    url: str
    size: int
    open: Callable[[], BinaryIO]
    below: tuple[str, ...]
    """Its path below the folder in which it was found. Empty if the URL names the file itself."""
    etag: str | None


def remote_files(url: str) -> list[RemoteFile]:
    """The files that the URL names or its * matches, and those below the folders that it does."""
    filesystem, path = filesystem_at(url)
    with explained(url):
        filesystem.invalidate_cache()
        named, found = _listed(filesystem, path)
    files = []
    for name, details in sorted(found.items()):
        # A store's console marks a folder with an empty object.
        if details["type"] == "file" and not (name.endswith("/") and details["size"] == 0):
            address, size = filesystem.unstrip_protocol(name), details["size"]
            opener = partial(open_url, address, size)
            files.append(RemoteFile(address, size, opener, _path_below(named, name), details.get("ETag")))
    if not files:
        raise InputError(f"{url}: No such file or directory")
    return files


def _path_below(named: set[str], name: str) -> tuple[str, ...]:
    parts = name.split("/")
    ends = range(len(parts), 0, -1)
    return tuple(parts[next((end for end in ends if "/".join(parts[:end]) in named), -1) :])


def _listed(filesystem: Any, path: str) -> tuple[set[str], dict[str, Any]]:
    """The names that the path stands for, and the details of all that is at or below them."""
    if "*" not in path:
        return {path.rstrip("/")}, filesystem.find(path, detail=True)
    matches = filesystem.glob(re.sub(r"[?\[]", r"[\g<0>]", path), detail=True)  # only * is a wildcard
    found = dict(matches)
    for name, details in matches.items():
        if details["type"] == "directory":
            found |= filesystem.find(name, detail=True)
    return set(matches), found


def remote_sources(url: str) -> list[LedgerReader | RemoteFile]:
    """Like `remote_files`, with exports opened and each folder's files put together. No writer may be at work."""
    files = {file.url: file for file in remote_files(url)}
    ledgers = []
    for prefix, own in ledgers_among(files).items():
        members = {
            name: RecordFile(file.url, file.size, files.pop(file.url).open, is_remote=True)
            for name, file in own.items()
        }
        ledgers.append(folder := LedgerReader(prefix.rstrip("/"), members))
        folder.arguments_file = folder.arguments_file and without_torn_line(folder.arguments_file)
    for file in list(filter(_is_zip, files.values())):
        if ledger := _open_packed(file):
            ledgers.append(ledger)
            del files[file.url]
    return [*ledgers, *files.values()]


def _is_zip(file: RemoteFile) -> bool:
    """Goes by the content, as for a local file, so that a name can neither hide a ledger nor feign one."""
    if file.size is None:  # a web server need not state it, and a ZIP file is read from its end
        return False
    with open_url(file.url, min(file.size, _SIGNATURE_BYTES)) as head:
        return file_format(head.read(_SIGNATURE_BYTES)) == "zip"


def _open_packed(file: RemoteFile) -> LedgerReader | None:
    """Opens an export or a segment. A segment is short enough for one worker of a cluster, which can open it again."""
    packed = RecordFile(file.url, file.size, file.open)
    if not SEGMENT_NAME.fullmatch(file.url.rpartition("/")[2]):
        return open_archive(packed)
    if ledger := open_archive(packed, _LISTING_BLOCK_BYTES):

        def reopened(member: RecordFile) -> RecordFile:
            blocks = partial(_member_blocks, file, member.name, member.size)
            return RecordFile.of_blocks(member.name, member.size, blocks)._replace(is_remote_stream=True)

        ledger.receipt_file = reopened(ledger.receipt_file)
        ledger.arguments_file = ledger.arguments_file and reopened(ledger.arguments_file)
    return ledger


def _member_blocks(file: RemoteFile, name: str, size: int) -> Iterator[bytes]:
    """Reads a member of a segment that was listed earlier, and that `erase` may have rewritten since."""
    try:
        # It holds no connection, so it need not be closed.
        segment = open_archive(RecordFile(file.url, file.size, file.open))
        for member in (segment.receipt_file, segment.arguments_file) if segment else ():
            if member and (member.name, member.size) == (name, size):
                yield from member.blocks()
                return
    except InputError:
        if not _was_replaced(file):
            raise
    raise InputError(f"{file.url}: it was replaced while it was being read. Try again")


def _was_replaced(file: RemoteFile) -> bool:
    filesystem, path = filesystem_at(file.url)
    with suppress(InputError), explained(file.url):  # the error of the read itself says more
        filesystem.invalidate_cache()
        details = filesystem.info(path)
        return (details["size"], details.get("ETag")) != (file.size, file.etag)
    return False
