"""Keeps room on the state disk, so that receipts, a commit and a restart work after the disk has filled."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

FOR_RECEIPTS = 256 << 10
FOR_A_START = 2 << 20
EVERYTHING = sys.maxsize

_FOLDER = "reserve"
_BYTES, _LEAST_BYTES = 8 << 20, 2 << 20
_INODES, _INODES_AT_A_TIME = 24, 8
_LEFT_FREE = 128 << 10  # a command needs a little room even to delete something


def free_space(disk: os.statvfs_result) -> tuple[int, int]:
    """Returns the free bytes and inodes. A filesystem that does not count one has no end of it."""
    return (
        disk.f_bavail * disk.f_frsize if disk.f_blocks else sys.maxsize,
        disk.f_favail if disk.f_files else sys.maxsize,
    )


class Reserve:
    """Blocks and inodes that a sandbox holds in its state folder, and frees for a moment when it must write."""

    def __init__(self, state: Path) -> None:
        self._state, self._folder = state, state / _FOLDER
        self._lock = threading.RLock()
        self._loans = 0
        self._is_whole = False

    def is_short(self, needed: int) -> bool:
        """Whether the disk lacks that many bytes, or the inodes for a few files."""
        free_bytes, free_inodes = free_space(os.statvfs(self._state))
        return free_bytes < needed or free_inodes < _INODES_AT_A_TIME

    def is_spent(self) -> bool:
        """Whether too little is left to record another command."""
        self._refill()
        return not (self._is_whole or self._loans) and self._size() < _LEAST_BYTES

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

    def _refill(self) -> None:
        with self._lock, suppress(OSError):
            if not (self._loans or self._is_whole):
                self._fill()

    def _size(self) -> int:
        try:
            return os.stat(self._folder / "blocks").st_size
        except FileNotFoundError:
            return 0

    def _release(self, needed: int) -> None:
        self._is_whole = False
        os.truncate(self._folder / "blocks", max(0, self._size() - needed))
        spare = [name for name in os.listdir(self._folder) if name.isdigit()]
        for name in spare[: _INODES_AT_A_TIME if needed <= FOR_RECEIPTS else None]:
            os.unlink(self._folder / name)

    def _fill(self) -> None:
        self._folder.mkdir(0o700, exist_ok=True)
        free_bytes, free_inodes = free_space(os.statvfs(self._folder))
        with open(self._folder / "blocks", "ab") as blocks:
            if (more := min(_BYTES - blocks.tell(), free_bytes - _LEFT_FREE)) > 0:
                os.posix_fallocate(blocks.fileno(), blocks.tell(), more)
        missing = list({str(number) for number in range(_INODES)} - set(os.listdir(self._folder)))
        affordable = max(0, free_inodes - _INODES_AT_A_TIME)
        for name in missing[:affordable]:
            os.close(os.open(f"{self._folder}/{name}", os.O_CREAT | os.O_WRONLY, 0o600))
        self._is_whole = self._size() >= _BYTES and len(missing) <= affordable
