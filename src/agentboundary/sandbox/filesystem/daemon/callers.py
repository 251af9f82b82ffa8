"""Finds out whether the process behind a request is removing or renaming something, which FUSE does not say."""

import os
import time

_GENERIC = {35: (1,), 38: (1, 3), 276: (1, 3)}
# The numbers of unlinkat, renameat, renameat2, rename and rmdir, and which of their arguments are paths.
_CALLS = {
    "x86_64": {263: (1,), 264: (1, 3), 316: (1, 3), 82: (0, 1), 84: (0,)},
    "aarch64": _GENERIC,
    "riscv64": _GENERIC,
}.get(os.uname().machine, {})
_PATIENCE_SECONDS = 0.2
_MAX_PATH_BYTES = 4096


def names_being_removed(pid: int) -> list[str] | None:
    """Returns the last names of the paths that a waiting thread removes or renames. None if that is unknown.

    The thread can lie, so the answer must never decide what it may do.
    """
    deadline = time.monotonic() + _PATIENCE_SECONDS
    try:
        while (call := _read(f"/proc/{pid}/syscall", 0).split())[0] == b"running":  # it is about to wait
            if time.monotonic() > deadline:
                return None
            time.sleep(0)
        addresses = [int(call[1 + index], 16) for index in _CALLS.get(int(call[0]), ())]
        paths = [_read(f"/proc/{pid}/mem", address).partition(b"\0")[0] for address in addresses]
    except (OSError, OverflowError, IndexError):
        return None
    return [os.fsdecode(path.rstrip(b"/").rpartition(b"/")[2]) for path in paths] if _CALLS else None


def _read(path: str, offset: int) -> bytes:
    fd = os.open(path, os.O_RDONLY)
    try:
        return os.pread(fd, _MAX_PATH_BYTES, offset)
    finally:
        os.close(fd)
