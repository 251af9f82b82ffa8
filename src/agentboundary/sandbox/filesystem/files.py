"""Reads, writes and lists a sandbox's files through the mount, so the rules apply as to a command."""

import contextlib
import errno
import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import IO, NamedTuple

from agentboundary._io.folder import MISSING, Folder, join
from agentboundary.sandbox.runtimes.place import below_project

_MAX_LINKS = 40


class FileEntry(NamedTuple):
    path: str
    is_directory: bool


class MountedFiles(ABC):
    place: Path  # the project's path inside

    @abstractmethod
    def _root(self) -> Folder: ...

    def read_bytes(self, path: str, *, limit: int | None = None) -> bytes:
        with self._open(path, os.O_RDONLY, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            if limit is not None and size > limit:
                raise OSError(errno.EFBIG, f"It is larger than the limit of {limit:,} bytes", path)
            return file.read(size)

    def write_bytes(self, path: str, data: bytes) -> None:
        with self._open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, "wb") as file:
            file.write(data)

    def list_files(self, path: str = "", recursive: bool = False) -> list[FileEntry]:
        with self._root() as root:
            found, waiting = [], [top := resolve(root, self.place, path)]
            for parent in waiting:
                skipped = () if parent == top else (*MISSING, PermissionError)
                with contextlib.suppress(*skipped), root.open_folder(parent) as folder:
                    for entry in list(os.scandir(folder.fd)):
                        found.append(FileEntry(join(parent, entry.name), entry.is_dir(follow_symlinks=False)))
                        if recursive and found[-1].is_directory:
                            waiting.append(found[-1].path)
        return sorted(found)

    def _open(self, path: str, flags: int, mode: str) -> IO[bytes]:
        with self._root() as root:
            resolved = resolve(root, self.place, path)
            if flags & os.O_CREAT:
                root.make_folders(resolved.rpartition("/")[0], 0o755)
            fd = root.open(resolved, flags)
        if not stat.S_ISREG(kind := os.fstat(fd).st_mode):
            os.close(fd)
            raise OSError(errno.EISDIR if stat.S_ISDIR(kind) else errno.EINVAL, "Not a regular file", path)
        return open(fd, mode)


def resolve(root: Folder, place: Path, path: str, may_follow: Callable[[str], bool] = bool) -> str:
    """Resolves links as a command would, but refuses any that lead out of the workspace."""
    if "\0" in path:
        raise OSError(errno.EINVAL, "A path cannot hold a NUL", path)
    rest = below_project(path, place)
    waiting = (path if rest is None else rest).split("/")[::-1]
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
            if not may_follow("/".join(reached)):
                continue
            if (links := links + 1) > _MAX_LINKS:
                raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)
            reached.pop()
            if (rest := below_project(target, place)) is not None:
                reached, target = [], rest
            elif target.startswith("/"):
                raise PermissionError(errno.EACCES, "It leads out of the workspace", path)
            waiting += target.split("/")[::-1]
    return "/".join(reached)
