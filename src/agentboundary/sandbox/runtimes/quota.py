"""Holds /tmp, ~ and the scratch folders to a limit.

Linux gives an ordinary user no quota on a folder, and a tmpfs would put whole builds in memory and lose them in a
crash. So the disk's own counters are watched, which costs one system call, and the folders are measured only
when the disk has grown by enough to put them over.
"""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress

from agentboundary.sandbox.reserve import free_space
from agentboundary.sandbox.runtimes.base import SHM_NAMES, Layout, Process
from agentboundary.sandbox.runtimes.processes import ProcessTable
from agentboundary.sandbox.runtimes.usage import DiskUsage, free_unwritten, measure
from agentboundary.sandbox.settings import DEFAULT_SCRATCH_BYTES

_BYTES_FOR_A_NAME = 16 << 10
_LEAST_NAMES = 10_000
_LEAST_ROOM = 256 << 20
_SLACK_BYTES, _SLACK_NAMES = 64 << 10, 16  # what a command that cleans up may add first
_QUICK_NAMES = 500
_FASTEST_BYTES, _FASTEST_NAMES = 4 << 30, 200_000  # each second
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.001, 0.1
_REMEASURE_SECONDS = 10.0  # in case another program's deletions hide the growth


class ScratchQuota:
    def __init__(self, layout: Layout, stopping: threading.Event) -> None:
        self._folders = [
            layout.tmp,
            layout.home,
            layout.beside,
            *layout.scratch.values(),
            *(git.folder for git in layout.git),
        ]
        self._stopping, self._unjudged = stopping, layout.unjudged
        size = layout.limits.scratch_bytes or DEFAULT_SCRATCH_BYTES
        self._limit = DiskUsage(size, max(size // _BYTES_FOR_A_NAME, _LEAST_NAMES))
        self._disk = self._disk_when_measured = self._disk_usage()
        self._growth = DiskUsage()
        self._held: DiskUsage | None = None
        self._due = 0.0
        self.is_over = False  # from finding an excess until `settle`
        if (found := measure(self._folders, (), lambda usage: usage.names > _QUICK_NAMES)).is_complete:
            self._start_from(found)

    def pause(self) -> float:
        """Returns how many seconds the fastest writer needs to reach the limit."""
        size, names = self._headroom()
        return min(max(min(size / _FASTEST_BYTES, names / _FASTEST_NAMES), _SHORTEST_PAUSE), _LONGEST_PAUSE)

    def excess(self, processes: Sequence[Process], *, routine: bool) -> str | None:
        """Says which limit the commands have passed. Folders that are over it already may only shrink."""
        before, self._disk = self._disk, self._disk_usage()
        self._growth.size += max(0, self._disk.size - before.size)
        self._growth.names += max(0, self._disk.names - before.names)
        if any(_shm_names(process) > SHM_NAMES for process in processes):
            return f"/dev/shm passed its limit of {SHM_NAMES:,} files"
        if min(self._headroom()) >= 0 and not (routine and time.monotonic() >= self._due):
            return None
        held, found = self._held, self._measure(processes)
        if held is None:
            self._start_from(found)
            return None
        if found.size > max(self._limit.size, held.size + _SLACK_BYTES):
            passed = f"{self._limit.size:,} bytes"
        elif found.names > max(self._limit.names, held.names + _SLACK_NAMES):
            passed = f"{self._limit.names:,} files"
        else:
            # Above the limit, small steps must not add up.
            self._held = DiskUsage(
                min(found.size, max(self._limit.size, held.size)),
                min(found.names, max(self._limit.names, held.names)),
            )
            return None
        self._held, self.is_over = found, True
        return f"/tmp, ~ and the scratch folders passed their limit of {passed}"

    def settle(self) -> None:
        """Takes stock after the commands were stopped."""
        free_unwritten(self._folders)
        self._disk = self._disk_usage()
        self._held, self.is_over = self._measure(()), False

    def _start_from(self, held: DiskUsage) -> None:
        """Lowers the limits to what leaves a tenth of the disk's free space to other programs."""
        free_bytes, free_names = free_space(os.statvfs(self._folders[0]))
        self._limit.size = min(self._limit.size, held.size + max(free_bytes // 10 * 9, _LEAST_ROOM))
        self._limit.names = min(self._limit.names, held.names + max(free_names // 10 * 9, _LEAST_NAMES))
        self._held, self._due = held, max(self._due, time.monotonic() + _REMEASURE_SECONDS)

    def _headroom(self) -> tuple[int, int]:
        held = self._held or DiskUsage()
        return (
            max(self._limit.size - held.size, _SLACK_BYTES) - self._growth.size,
            max(self._limit.names - held.names, _SLACK_NAMES) - self._growth.names,
        )

    def _measure(self, processes: Sequence[Process]) -> DiskUsage:
        started = time.monotonic()
        deleted = _deleted_files(processes, os.stat(self._folders[0]).st_dev)
        found = measure([*self._folders, *self._unjudged()], deleted, lambda _: self._stopping.is_set())
        if not found.is_complete and self._held and not self._stopping.is_set():
            # What cannot be counted is taken to be all that the disk has gained.
            found.size = max(found.size, self._held.size + self._disk.size - self._disk_when_measured.size)
            found.names = max(
                found.names, self._held.names + self._disk.names - self._disk_when_measured.names
            )
        self._growth, self._disk_when_measured = DiskUsage(), self._disk
        self._due = time.monotonic() + max(_REMEASURE_SECONDS, 50 * (time.monotonic() - started))
        return found

    def _disk_usage(self) -> DiskUsage:
        disk = os.statvfs(self._folders[0])
        return DiskUsage((disk.f_blocks - disk.f_bfree) * disk.f_frsize, disk.f_files - disk.f_ffree)


def _deleted_files(processes: Sequence[Process], device: int) -> Iterator[os.stat_result]:
    for process in processes:
        with suppress(OSError), closing(ProcessTable(process.host_pid())) as table:
            yield from (file for file in table.deleted_files() if file.st_dev == device and not file.st_nlink)


def _shm_names(process: Process) -> int:
    """Counts the inodes of a command's /dev/shm, for which bwrap has no option."""
    with suppress(OSError):
        shm = f"/proc/{process.host_pid()}/root/dev/shm"
        disk = os.statvfs(shm)
        # Until a process has been confined, that path leads to the host's own.
        if (names := disk.f_files - disk.f_ffree) > SHM_NAMES and not os.path.samefile(shm, "/dev/shm"):
            return names
    return 0
