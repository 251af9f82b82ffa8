"""Writes to one codebase's folder, and keeps it within the limits on size and number of files."""

import fcntl
import os
import stat
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Self

from agentboundary._io.folder import MISSING, FileState, Folder, ancestors, is_directory
from agentboundary.remote import trees
from agentboundary.sandbox import Change, RefChange, errors
from agentboundary.server.config import Limits
from agentboundary.text import printable


class Usage(NamedTuple):
    size: int = 0
    files: int = 0
    folders: int = 0

    def replacing(self, old: FileState | None, new: FileState | None) -> Self:
        size, files, folders = self
        for sign, state in ((-1, old), (1, new)):
            if is_directory(state):
                folders += sign
            elif state:
                size, files = size + sign * state.size, files + sign
        return type(self)(size, files, folders)


class CodebaseFolder:
    def __init__(self, path: Path, incoming: Path, limits: Limits) -> None:
        self.path = path
        self._incoming, self._limits = incoming, limits
        self._lock = threading.RLock()
        self._usage: Usage | None = None

    @property
    def usage(self) -> Usage:
        with self._lock:
            if self._usage is None:
                usage = Usage()
                # A commit may have left a folder that even its owner cannot list.
                with self.opened() as root, suppress(PermissionError):
                    for _, status in root.walk():
                        usage = usage.replacing(None, FileState.of(status))
                self._usage = usage
            return self._usage

    def opened(self) -> Folder:
        try:
            return Folder.at(self.path)
        except FileNotFoundError:
            raise errors.CodebaseNotFoundError(self.path.name) from None

    def put(self, entries: Iterable[trees.ReceivedEntry], *, durably: bool) -> None:
        """Writes the entries, each atomically."""
        with self.opened() as root, Folder.at(self._incoming) as staging:
            for entry in entries:
                if not entry.path:
                    raise errors.InvalidConfigurationError("file_path is required")
                try:
                    self._put(root, staging, entry, durably)
                except (NotADirectoryError, IsADirectoryError):
                    raise errors.InvalidConfigurationError(
                        f"{printable(entry.path)} is a folder, or lies below a file or a link"
                    ) from None

    def commit(self, expected: list[Change], land: Callable[[], list[Change]]) -> list[Change]:
        """Calls `land` if the changes fit the limits, and updates the usage without a new walk."""
        # Folders that come and go with their files are not among the changes.
        paths = {path for change in expected for path in (change.path, *ancestors(change.path))}
        with self._lock, self.opened() as root:
            usage = wanted = self.usage
            for change in expected:
                wanted = wanted.replacing(change.theirs, change.ours)
            refs = [change for change in expected if isinstance(change, RefChange)]
            new = [change for change in refs if change.type == "repository"]
            packed = max((change.packed_bytes for change in refs if change not in new), default=0)
            packed += sum(change.packed_bytes for change in new)
            files = wanted.files + sum(change.files or 0 for change in new)
            self._require_room(wanted._replace(size=wanted.size + packed, files=files))
            before = {path: root.state(path, digest=False) for path in paths}
            self._usage = None
            changes = land()
            with suppress(PermissionError):
                # Commits also add to a git folder, by an amount that only a new walk finds.
                if all(change.path in paths and not isinstance(change, RefChange) for change in changes):
                    for path, old in before.items():
                        usage = usage.replacing(old, root.state(path, digest=False))
                    self._usage = usage
            return changes

    def _put(self, root: Folder, staging: Folder, entry: trees.ReceivedEntry, durably: bool) -> None:
        if stat.S_ISDIR(entry.mode):
            with self._exclusive(root):
                self._make_folders(root, entry.path)
                trees.set_folder_mode(root, entry.path, entry.mode)
            return
        limited = entry._replace(content=within_size(entry.content, self._limits.file_size))
        name = trees.stage(limited, staging, durably=durably or bool(root.state(entry.path, digest=False)))
        try:
            with self._exclusive(root):
                old, new = root.state(entry.path, digest=False), staging.state(name, digest=False)
                self._require_room(self.usage.replacing(old, new))
                self._make_folders(root, entry.path.rpartition("/")[0])
                usage = self.usage.replacing(old, new)
                trees.install(root, entry.path, staging, name)
                self._usage = usage
        except BaseException:
            with suppress(*MISSING):
                os.unlink(name, dir_fd=staging.fd)
            raise

    def _make_folders(self, root: Folder, path: str) -> None:
        if not is_directory(root.state(path, digest=False)):
            usage = self.usage
            self._require_room(usage._replace(folders=usage.folders + 1))
            self._usage = usage._replace(folders=usage.folders + root.make_folders(path, 0o755))

    def _require_room(self, wanted: Usage) -> None:
        """Refuses growth past a limit. Shrinking is allowed even above one."""
        now, limits = self.usage, self._limits
        if wanted.size > max(limits.codebase_size, now.size):
            raise errors.ResourceLimitExceededError("codebase_size", limits.codebase_size)
        if wanted.files + wanted.folders > max(limits.files_per_codebase, now.files + now.folders):
            raise errors.ResourceLimitExceededError("files_per_codebase", limits.files_per_codebase)

    @contextmanager
    def _exclusive(self, root: Folder) -> Iterator[None]:
        """Locks out other uploads, and any commit from its check for conflicts to its end."""
        with self._lock:
            fcntl.flock(root.fd, fcntl.LOCK_EX)
            try:
                yield
            finally:
                fcntl.flock(root.fd, fcntl.LOCK_UN)


def within_size(pieces: Iterable[bytes], limit: int, announced: int = 0) -> Iterator[bytes]:
    """Passes the pieces on. Fails if they outgrow the limit, or do not come to the announced size."""
    size = 0
    if announced > limit:
        raise errors.ResourceLimitExceededError("file_size", limit)
    for piece in pieces:
        if (size := size + len(piece)) > limit:
            raise errors.ResourceLimitExceededError("file_size", limit)
        yield piece
    if announced and size != announced:
        raise errors.InvalidConfigurationError(f"{announced:,} bytes were announced, but {size:,} came")
