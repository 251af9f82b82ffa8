"""Reads, writes and lists a sandbox's files through the mount, so the rules apply as to a command."""

import contextlib
import errno
import os
import stat
from collections.abc import Iterator
from typing import NamedTuple

from agentboundary._io.folder import MISSING, Folder, join

_MAX_LINKS = 40
_INSIDE = "/workspace"


def read_bytes(root: Folder, path: str, limit: int | None) -> bytes:
    with _opened(root, path, os.O_RDONLY) as fd, open(fd, "rb", closefd=False) as file:
        size = os.fstat(fd).st_size
        if limit is not None and size > limit:
            raise OSError(errno.EFBIG, f"It is larger than the limit of {limit:,} bytes", path)
        return file.read(size)


def write_bytes(root: Folder, path: str, data: bytes) -> None:
    with (
        _opened(root, path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC) as fd,
        open(fd, "wb", closefd=False) as file,
    ):
        file.write(data)


class FileEntry(NamedTuple):
    path: str
    is_directory: bool


def list_files(root: Folder, path: str, recursive: bool) -> list[FileEntry]:
    found, top = [], _resolve(root, path)
    waiting = [top]
    while waiting:
        parent = waiting.pop()
        skipped = () if parent == top else (*MISSING, PermissionError)
        with contextlib.suppress(*skipped), root.open_folder(parent) as folder:
            for entry in list(os.scandir(folder.fd)):
                found.append(FileEntry(join(parent, entry.name), entry.is_dir(follow_symlinks=False)))
                if recursive and found[-1].is_directory:
                    waiting.append(found[-1].path)
    return sorted(found)


@contextlib.contextmanager
def _opened(root: Folder, path: str, flags: int) -> Iterator[int]:
    above, _, name = _resolve(root, path).rpartition("/")
    if flags & os.O_CREAT:
        root.make_folders(above, 0o755)
    with root.enter(above) as folder:
        fd = os.open(name or ".", flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o644, dir_fd=folder.fd)
    try:
        mode = os.fstat(fd).st_mode
        if not stat.S_ISREG(mode):
            raise OSError(errno.EISDIR if stat.S_ISDIR(mode) else errno.EINVAL, "Not a regular file", path)
        yield fd
    finally:
        os.close(fd)


def _resolve(root: Folder, path: str) -> str:
    """Resolves links as a command would, but refuses any that lead out of the workspace."""
    if "\0" in path:
        raise OSError(errno.EINVAL, "A path cannot hold a NUL", path)
    waiting = (path.removeprefix(_INSIDE) if _is_inside(path) else path).split("/")[::-1]
    reached: list[str] = []
    links = 0
    while waiting:
        name = waiting.pop()
        if name == "..":
            if not reached:
                raise PermissionError(errno.EACCES, "It leads out of the workspace", path)
            reached.pop()
        elif name not in ("", "."):
            reached.append(name)
            try:
                target = os.fsdecode(root.readlink("/".join(reached)))
            except OSError:
                continue  # no link; opening it will say what else is wrong
            if (links := links + 1) > _MAX_LINKS:
                raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)
            reached.pop()
            if _is_inside(target):
                reached, target = [], target.removeprefix(_INSIDE)
            elif target.startswith("/"):
                raise PermissionError(errno.EACCES, "It leads out of the workspace", path)
            waiting += target.split("/")[::-1]
    return "/".join(reached)


def _is_inside(path: str) -> bool:
    return path == _INSIDE or path.startswith(f"{_INSIDE}/")
