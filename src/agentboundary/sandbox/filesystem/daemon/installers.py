"""Recognises a thread that is filling a dependency folder, for which the kernel may briefly cache the folder's name.

Asking for the name on each path costs npm and pip a third of their time or more. But while it is cached, an rmdir
or rename of the folder goes unseen and fails. So it is cached for one tick of the kernel's clock at a time, and
only for an interpreter, which takes longer than that to end, while it creates files and deletes none.
"""

import contextlib
import os

ONE_TICK = 1e-6  # the kernel rounds it up
_INTERPRETERS = ("node", "python", "pypy")
_LEAST_CREATIONS, _MOST_OTHER_CALLS, _MAX_THREADS = 30, 100, 1000
# The calls that delete, those that make a folder or a link, and where each that opens has its flags.
_DELETING, _MAKING, _OPENING = (
    (b"84 87 263".split(), b"83 86 88 258 265 266".split(), {b"2": 2, b"257": 3})
    if os.uname().machine == "x86_64"
    else ([b"35"], b"34 36 37".split(), {b"56": 3})
)


class Installers:
    """Follows the calls that lead through one folder."""

    def __init__(self) -> None:
        self._threads: dict[int, tuple[int, int]] = {}  # creations, and other calls since the last

    def is_installing(self, pid: int, call: bytes) -> bool:
        """Takes note of a line of /proc/PID/syscall."""
        words = call.split()
        creations, others = self._threads.pop(pid, (0, 0))
        if words[0] in _DELETING or others >= _MOST_OTHER_CALLS:
            return False
        if words[0] in _MAKING or (words[0] in _OPENING and int(words[_OPENING[words[0]]], 16) & os.O_CREAT):
            creations, others = creations + 1, 0
            if creations == _LEAST_CREATIONS and not _is_interpreter(pid):
                return False
        if creations:
            if len(self._threads) >= _MAX_THREADS:
                del self._threads[next(iter(self._threads))]
            self._threads[pid] = creations, others + 1
        return creations >= _LEAST_CREATIONS


def _is_interpreter(pid: int) -> bool:
    with contextlib.suppress(OSError):
        return os.path.basename(os.readlink(f"/proc/{pid}/exe")).startswith(_INTERPRETERS)
    return False
