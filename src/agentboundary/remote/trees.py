"""Sends and receives files, links and folders. No link is followed at either end."""

import contextlib
import os
import stat
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agentboundary._io.folder import MISSING, Folder, join
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote.methods import PIECE_BYTES
from agentboundary.sandbox.changes.review import relative_path
from agentboundary.sandbox.errors import InvalidConfigurationError
from agentboundary.text import printable

_MAX_PATH_BYTES = 3900
_MAX_NAME_BYTES = 255
_MAX_DEPTH = 128


class ReceivedEntry(NamedTuple):
    """A received file, link or folder. Use up `content` before asking for the next."""

    path: str
    mode: int
    content: Iterable[bytes]


def checked_path(path: str) -> str:
    names = os.fsencode(path).split(b"/")
    if (
        len(names) > _MAX_DEPTH
        or max(map(len, names)) > _MAX_NAME_BYTES
        or sum(map(len, names)) > _MAX_PATH_BYTES
    ):
        raise InvalidConfigurationError(
            f"{printable(path, 80)}: a path has at most {_MAX_PATH_BYTES:,} bytes and {_MAX_DEPTH} names, "
            f"and a name {_MAX_NAME_BYTES} bytes"
        )
    return relative_path(path)


def requested_paths(request: pb.ChangesRequest) -> list[str] | None:
    """Returns the workspace paths that a request names, or None for all."""
    return [relative_path(path) for path in (*request.paths, *map(os.fsdecode, request.paths_bytes))] or None


def send(root: Folder, paths: Iterable[str], under: str = "") -> Iterator[pb.TreeChunk]:
    """Packs the paths into chunks. Leaves out what is missing, and sockets, pipes and devices.

    They arrive below the folder `under`.
    """
    chunk, size = pb.TreeChunk(), 0
    for path in paths:
        for entry in _entries(root, path, join(under, path).removesuffix("/")):
            chunk.entries.append(entry)
            size += entry.ByteSize()
            if size >= PIECE_BYTES:
                yield chunk
                chunk, size = pb.TreeChunk(), 0
    yield chunk


def _entries(root: Folder, path: str, sent_as: str) -> Iterator[pb.TreeEntry]:
    with contextlib.suppress(*MISSING):
        name, mode = os.fsencode(sent_as), root.stat(path).st_mode
        if stat.S_ISDIR(mode):
            yield pb.TreeEntry(path=name, mode=mode)
        elif stat.S_ISLNK(mode):
            yield pb.TreeEntry(path=name, mode=mode, data=root.readlink(path))
        elif stat.S_ISREG(mode):
            with root.reader(path) as file:
                while len(data := file.read(PIECE_BYTES)) == PIECE_BYTES:
                    yield pb.TreeEntry(path=name, mode=mode, data=data, more=True)
                yield pb.TreeEntry(path=name, mode=mode, data=data)


def receive(chunks: Iterable[pb.TreeChunk]) -> Iterator[ReceivedEntry]:
    entries = (entry for chunk in chunks for entry in chunk.entries)

    def content(entry: pb.TreeEntry) -> Iterator[bytes]:
        yield entry.data
        while entry.more:
            if (following := next(entries, None)) is None or following.path != entry.path:
                raise InvalidConfigurationError(f"{printable(os.fsdecode(entry.path))} was cut short")
            entry = following
            yield entry.data

    for first in entries:
        yield ReceivedEntry(checked_path(os.fsdecode(first.path)), first.mode, content(first))


def stage(entry: ReceivedEntry, staging: Folder, *, durably: bool) -> str:
    """Writes a file or link under a new name in `staging`, from where a rename puts it in place."""
    name = os.urandom(12).hex()
    if stat.S_ISLNK(entry.mode):
        if not (target := b"".join(entry.content)) or b"\0" in target:
            raise InvalidConfigurationError(f"The link {printable(entry.path)} has no valid target")
        os.symlink(target, name, dir_fd=staging.fd)
        return name
    if not stat.S_ISREG(entry.mode):
        raise InvalidConfigurationError(f"{printable(entry.path)} is not a file, a folder or a link")
    descriptor = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=staging.fd)
    try:
        with open(descriptor, "wb") as file:
            for piece in entry.content:
                if piece == bytes(len(piece)):  # a sparse file keeps its holes
                    file.seek(len(piece), os.SEEK_CUR)
                else:
                    file.write(piece)
            file.truncate()
            os.fchmod(descriptor, entry.mode & 0o777)
            if durably:
                os.fsync(descriptor)
    except BaseException:
        os.unlink(name, dir_fd=staging.fd)
        raise
    return name


def install(root: Folder, path: str, staging: Folder, name: str) -> None:
    """Renames a staged file to `path`. A link there is replaced, never written through."""
    above, _, last = path.rpartition("/")
    with root.enter(above) as parent:
        os.rename(name, last, src_dir_fd=staging.fd, dst_dir_fd=parent.fd)


def set_folder_mode(root: Folder, path: str, mode: int) -> None:
    """Sets the mode, but keeps the owner's full access so that its files can still be written."""
    with Folder(root.open(path, os.O_DIRECTORY)) as folder:
        os.fchmod(folder.fd, mode & 0o777 | stat.S_IRWXU)
