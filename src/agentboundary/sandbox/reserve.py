"""Keeps room on the state disk, so that receipts, a commit and a restart work after the disk has filled.

reserve/blocks    a fixed amount, which the sandbox's owner takes and lends
reserve/commit    an amount for each pending change, which the filesystem takes before it makes the change
reserve/0, 1...   empty files, for their inodes
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from agentboundary._io.folder import Folder

FOR_RECEIPTS = 256 << 10
FOR_A_START = 2 << 20

_FOLDER, _BLOCKS, _COMMIT = "reserve", "blocks", "commit"
_BYTES, _LEAST_BYTES = 8 << 20, 2 << 20
_INODES, _INODES_AT_A_TIME = 24, 8
_LEFT_FREE = 128 << 10  # a command needs a little room even to delete something
_BYTES_FOR_A_CHANGE = 6 << 10  # its receipt, its arguments and its step in the commit's journal
_BYTES_FOR_AN_INTENT, _MOST_INTENTS = 16 << 10, 1024  # the ledger's journal holds one batch of those
_CHANGES_AT_A_TIME = 128


def free_space(disk: os.statvfs_result) -> tuple[int, int]:
    """Returns the free bytes and inodes. A filesystem that does not count one has no end of it."""
    return (
        disk.f_bavail * disk.f_frsize if disk.f_blocks else sys.maxsize,
        disk.f_favail if disk.f_files else sys.maxsize,
    )


class Reserve:
    """Blocks and inodes that a sandbox holds in its state folder, and frees for a moment when it must write."""

    def __init__(self, state: Path, *, top_up: bool = False) -> None:
        """With `top_up`, the end of the first loan fills the reserve, even if nothing was lent."""
        self._state, self._folder = state, state / _FOLDER
        self._lock = threading.RLock()
        self._loans = 0
        self._is_whole = not top_up
        self._lent_of_commit = 0

    def is_short(self, needed: int) -> bool:
        """Whether the disk lacks that many bytes, or the inodes for a few files."""
        free_bytes, free_inodes = free_space(os.statvfs(self._state))
        return free_bytes < needed or free_inodes < _INODES_AT_A_TIME * (1 if needed < FOR_A_START else 8)

    def is_spent(self) -> bool:
        """Whether too little is left to record another command."""
        self._refill()
        return not (self._is_whole or self._loans) and self._size(_BLOCKS) < _LEAST_BYTES

    @contextmanager
    def lent(self, needed: int) -> Iterator[None]:
        """Frees that much if the disk lacks it, and afterwards takes back what the block has not used."""
        with self._lock:
            self._loans += 1
            with suppress(OSError):  # the block's own writes report what is wrong
                if self.is_short(needed):
                    self._release(needed)
        try:
            yield
        finally:
            with self._lock:
                self._loans -= 1
                self._refill()

    def all_lent(self) -> AbstractContextManager[None]:
        """Like `lent`, for as much as a commit may need."""
        return self.lent(2 * (_BYTES + self._size(_COMMIT)))

    def _size(self, name: str) -> int:
        try:
            return os.stat(self._folder / name).st_size
        except FileNotFoundError:
            return 0

    def _release(self, needed: int) -> None:
        os.truncate(self._folder / _BLOCKS, max(0, self._size(_BLOCKS) - needed))
        self._is_whole = False
        if needed > _BYTES and (size := self._size(_COMMIT)):
            os.truncate(self._folder / _COMMIT, 0)
            self._lent_of_commit = size
        spare = [name for name in os.listdir(self._folder) if name.isdigit()]
        for name in spare[: _INODES_AT_A_TIME if needed < FOR_A_START else None]:
            os.unlink(self._folder / name)

    def _refill(self) -> None:
        with self._lock, suppress(OSError):
            if self._loans or self._is_whole:
                return
            self._folder.mkdir(0o700, exist_ok=True)
            self._grow(_BLOCKS, _BYTES)
            if self._lent_of_commit:
                self._grow(_COMMIT, self._lent_of_commit)
                self._lent_of_commit = 0
            missing = list({str(number) for number in range(_INODES)} - set(os.listdir(self._folder)))
            affordable = max(0, free_space(os.statvfs(self._folder))[1] - _INODES_AT_A_TIME)
            for name in missing[:affordable]:
                os.close(os.open(f"{self._folder}/{name}", os.O_CREAT | os.O_WRONLY, 0o600))
            self._is_whole = self._size(_BLOCKS) >= _BYTES and len(missing) <= affordable

    def _grow(self, name: str, size: int) -> None:
        free_bytes = free_space(os.statvfs(self._folder))[0]
        with open(self._folder / name, "ab") as file:
            if (more := min(size - file.tell(), free_bytes - _LEFT_FREE)) > 0:
                os.posix_fallocate(file.fileno(), file.tell(), more)


class CommitReserve:
    """The part of the reserve that grows with the number of changes. The fixed part covers the first few."""

    def __init__(self, home: Folder) -> None:
        self._home, self._steps = home, 0

    def reset(self, changes: int) -> None:
        """Fits it to the changes that are pending, as far as the disk allows."""
        self._steps = changes // _CHANGES_AT_A_TIME
        with suppress(OSError):
            if self._steps or self._home.state(f"{_FOLDER}/{_COMMIT}", digest=False):
                self._resize(self._steps)

    def cover(self, changes: int) -> None:
        """Takes the room for that many changes, or raises the disk's error."""
        if (steps := changes // _CHANGES_AT_A_TIME) > self._steps:
            self._resize(steps)
            self._steps = steps

    def _resize(self, steps: int) -> None:
        changes = steps * _CHANGES_AT_A_TIME
        size = changes * _BYTES_FOR_A_CHANGE + min(changes, _MOST_INTENTS) * _BYTES_FOR_AN_INTENT
        self._home.make_folders(_FOLDER, 0o700)
        with open(self._home.open(f"{_FOLDER}/{_COMMIT}", os.O_WRONLY | os.O_CREAT), "ab") as file:
            if size > file.tell():
                os.posix_fallocate(file.fileno(), file.tell(), size - file.tell())
            else:
                file.truncate(size)
