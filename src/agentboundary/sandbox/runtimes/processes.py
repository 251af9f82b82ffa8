"""Lists and signals the processes of one pid namespace, by the ids that they have inside it."""

import os
import signal
from collections import defaultdict
from collections.abc import Set
from contextlib import suppress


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

    def listed(self) -> set[int]:
        """Every process in the namespace."""
        return {int(name) for name in os.listdir(self._proc) if name.isdigit()}

    def parents(self) -> dict[int, int]:
        """The parent of every living process in the namespace."""
        return {pid: parent for pid in self.listed() if (parent := self._parent(pid)) is not None}

    def pids(self) -> set[int]:
        """The root and its living descendants."""
        return {self.root, *self.started_by(self.root, set())}

    def send(self, pid: int, number: int) -> None:
        with suppress(FileNotFoundError, ProcessLookupError):
            process = os.open(str(pid), os.O_RDONLY | os.O_DIRECTORY, dir_fd=self._proc)
            try:
                signal.pidfd_send_signal(process, number)
            finally:
                os.close(process)

    def started_by(self, shell: int, earlier: Set[int]) -> list[int]:
        """The living processes that are new since `earlier` and descend from the shell or are orphans."""
        children = defaultdict(list)
        for pid, parent in self.parents().items():
            if pid not in earlier:
                children[parent].append(pid)
        found = [pid for ancestor in {shell, self.root} for pid in children.pop(ancestor, ())]
        for pid in found:
            found += children.pop(pid, ())
        return found

    def _parent(self, pid: int) -> int | None:
        try:
            with open(
                f"{pid}/stat", "rb", opener=lambda name, flags: os.open(name, flags, dir_fd=self._proc)
            ) as file:
                state, parent = file.read().rpartition(b")")[2].split()[:2]
        except (OSError, ValueError):
            return None
        return None if state == b"Z" else int(parent)
