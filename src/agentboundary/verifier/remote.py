"""Inputs named by a URL, read through fsspec."""

from collections.abc import Callable
from functools import partial
from typing import BinaryIO, NamedTuple

from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary.errors import InputError, MissingExtraError
from agentboundary.ledger.layout import ARGUMENTS, CHECKPOINT, MANIFEST, MAX_NOTE_BYTES, POLICIES, RECEIPTS
from agentboundary.ledger.policy_files import in_list_order
from agentboundary.ledger.snapshot import Member, Snapshot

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


def remote_sources(url: str) -> list[Snapshot | RemoteFile]:
    """Like `remote_files`, with the files of each ledger put together. No writer may be at work on one."""
    files = {file.url: file for file in remote_files(url)}
    sources: list[Snapshot | RemoteFile] = []
    for folder in [name.removesuffix(RECEIPTS) for name in files if name.endswith(f"/{RECEIPTS}")]:
        if folder + CHECKPOINT in files or folder + MANIFEST in files:
            own = {
                name.removeprefix(folder): files.pop(name) for name in list(files) if name.startswith(folder)
            }
            sources.append(_snapshot(folder.rstrip("/"), own))
    return [*sources, *files.values()]


def _snapshot(name: str, files: dict[str, RemoteFile]) -> Snapshot:
    def read(member: str, limit: int) -> bytes:
        with files[member].open() as file:
            return file.read(limit + 1)

    members = {member: Member(file.url, file.size, file.open) for member, file in files.items()}
    checkpoint, manifest = (read(m, MAX_NOTE_BYTES) if m in files else None for m in (CHECKPOINT, MANIFEST))
    stored = [member.removeprefix(f"{POLICIES}/") for member in files if member.startswith(f"{POLICIES}/")]
    policies = {name: read(f"{POLICIES}/{name}", MAX_RECORD_BYTES) for name in in_list_order(stored)}
    return Snapshot(name, members[RECEIPTS], members.get(ARGUMENTS), policies, checkpoint, manifest)


def _open(url: str) -> BinaryIO:
    filesystem, path = fsspec.url_to_fs(url)
    file: BinaryIO = filesystem.open(path, "rb")
    return file
