"""Lists and signals the processes of one pid namespace, by their pids inside it."""

import os
from collections import defaultdict
from collections.abc import Iterator, Set
from contextlib import suppress

from agentboundary._io import libc


class ProcessTable:
    def __init__(self, host_pid: int) -> None:
        with open(f"/proc/{host_pid}/status") as status:
            # The process that adopts the command's orphans. It is 1 unless commands share the namespace.
            self.root = next(int(line.split()[-1]) for line in status if line.startswith("NSpid:"))
        self._proc = os.open(f"/proc/{host_pid}/root/proc", os.O_RDONLY | os.O_DIRECTORY)
        # Until a process has been confined, that path leads to the host's own table.
        if os.path.samestat(os.fstat(self._proc), os.stat("/proc")):
            self.close()
            raise ProcessLookupError(host_pid)

    def close(self) -> None:
        os.close(self._proc)

    def pids(self) -> set[int]:
        return {int(name) for name in os.listdir(self._proc) if name.isdigit()}

    def send(self, pid: int, number: int) -> None:
        with suppress(FileNotFoundError, ProcessLookupError):
            process = os.open(str(pid), os.O_RDONLY | os.O_DIRECTORY, dir_fd=self._proc)
            try:
                libc.pidfd_send_signal(process, number)
            finally:
                os.close(process)

    def deleted_files(self) -> Iterator[os.stat_result]:
        """Yields the status of each deleted file that a process holds open."""
        for pid in self.pids():
            folder = f"/proc/self/fd/{self._proc}/{pid}/fd"
            with suppress(OSError):
                for number in os.listdir(folder):
                    with suppress(OSError):
                        if os.readlink(f"{folder}/{number}").endswith(" (deleted)"):
                            yield os.stat(f"{folder}/{number}")

    def descendants(self, parent: int, excluded: Set[int] = frozenset()) -> list[int]:
        """Lists the live descendants of `parent`, and orphans, leaving out the `excluded` subtrees."""
        children = defaultdict(list)
        for pid in self.pids() - excluded:
            children[self._parent(pid)].append(pid)
        found = [pid for ancestor in {parent, self.root} for pid in children.pop(ancestor, ())]
        for pid in found:
            found += children.pop(pid, ())
        return found

    def _parent(self, pid: int) -> int | None:
        try:
            with open(os.open(f"{pid}/stat", os.O_RDONLY, dir_fd=self._proc), "rb") as file:
                state, parent = file.read().rpartition(b")")[2].split()[:2]
        except (OSError, ValueError):
            return None
        return None if state == b"Z" else int(parent)
