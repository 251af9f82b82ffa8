"""Makes the system calls that Python does not wrap."""

import ctypes
import os

_libc = ctypes.CDLL(None, use_errno=True)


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
