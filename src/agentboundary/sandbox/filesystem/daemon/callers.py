"""Finds out which system call lies behind a request, which FUSE does not say."""

import os
import time
from pathlib import Path

# The numbers of bind and fchdir, which pass ESTALE on to the program.
_NOT_REPEATED = (b"49", b"81") if os.uname().machine == "x86_64" else (b"200", b"50")
# Those of mkdir, mknod, symlink and link, which pass it on if it answers the lookup of the new name.
_CREATING = b"83 258 133 259 88 266 86 265" if os.uname().machine == "x86_64" else b"34 33 36 37"
_PATIENCE_SECONDS = 0.2


def repeatable_call(pid: int) -> bytes | None:
    """Identifies the call in which a thread waits, if the kernel tries it again after ESTALE."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    try:
        while (call := Path(f"/proc/{pid}/syscall").read_bytes()).startswith(b"running"):  # about to wait
            if time.monotonic() > deadline:
                return None
            time.sleep(0)
    except OSError:
        return None
    return None if call.partition(b" ")[0] in _NOT_REPEATED else call


def creates_name(call: bytes) -> bool:
    return call.partition(b" ")[0] in _CREATING.split()
