"""Finds out which system call lies behind a request, which FUSE does not say."""

import os
import time

# The numbers of bind and fchdir, which pass ESTALE on to the program.
_NOT_REPEATED = (b"49", b"81") if os.uname().machine == "x86_64" else (b"200", b"50")
# Those of mkdir, mknod, symlink and link, which pass it on if it answers the lookup of the new name.
_CREATING = b"83 258 133 259 88 266 86 265" if os.uname().machine == "x86_64" else b"34 33 36 37"
_PATIENCE_SECONDS = 0.2
_MAX_KEPT = 32
_kept: dict[int, int] = {}  # open files by thread, since opening takes several times as long as reading


def waiting_call(pid: int) -> bytes | None:
    """Returns the number and the arguments of the call in which a thread waits."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    try:
        while (call := _read_call(pid)).startswith(b"running"):  # about to wait
            if time.monotonic() > deadline:
                return None
            os.sched_yield()
    except OSError:
        return None
    return call


def repeatable_call(pid: int) -> bytes | None:
    """Identifies the call in which a thread waits, if the kernel tries it again after ESTALE."""
    call = waiting_call(pid)
    return None if not call or call.partition(b" ")[0] in _NOT_REPEATED else call


def _read_call(pid: int) -> bytes:
    if pid in _kept:
        try:
            return os.pread(_kept[pid], 256, 0)
        except OSError:  # another thread has the number now
            os.close(_kept.pop(pid))
    if len(_kept) >= _MAX_KEPT:
        os.close(_kept.pop(next(iter(_kept))))
    _kept[pid] = os.open(f"/proc/{pid}/syscall", os.O_RDONLY)
    return os.pread(_kept[pid], 256, 0)


def creates_name(call: bytes) -> bool:
    return call.partition(b" ")[0] in _CREATING.split()
