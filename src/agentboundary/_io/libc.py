"""Makes the system calls that Python does not wrap, or that builds for an old C library, such as conda's, leave out."""

import ctypes
import os

_libc = ctypes.CDLL(None, use_errno=True)
_PIDFD_SEND_SIGNAL, _PIDFD_OPEN = 424, 434  # the same on every processor
_MFD_CLOEXEC = 1
_RENAME_EXCHANGE = 2


def call(name: str, *arguments: object) -> int:
    result: int = getattr(_libc, name)(*arguments)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{name}: {os.strerror(number)}")
    return result


def filesystem_type(fd: int) -> int:
    buffer = (ctypes.c_long * 32)()
    call("fstatfs", fd, buffer)
    return int(buffer[0]) & 0xFFFFFFFF


def exchange(folder: int, one: str, other: str) -> None:
    """Swaps two paths below an open folder in one step."""
    call("renameat2", folder, os.fsencode(one), folder, os.fsencode(other), _RENAME_EXCHANGE)


def memfd_create(name: str) -> int:
    return call("memfd_create", name.encode(), _MFD_CLOEXEC)


def pidfd_open(pid: int) -> int:
    return call("syscall", _PIDFD_OPEN, pid, 0)


def pidfd_send_signal(pidfd: int, number: int) -> None:
    call("syscall", _PIDFD_SEND_SIGNAL, pidfd, int(number), None, 0)
