"""Helpers for raw file descriptors."""

import os
import select
from contextlib import ExitStack

READ_SIZE = 65536
MAX_PIPE_SIZE = 2**20


def owned(stack: ExitStack, descriptor: int) -> int:
    """Returns the descriptor, which the stack will close."""
    stack.callback(os.close, descriptor)
    return descriptor


def pipe(reader_owner: ExitStack, writer_owner: ExitStack) -> tuple[int, int]:
    reader, writer = os.pipe()
    return owned(reader_owner, reader), owned(writer_owner, writer)


def read_now(descriptor: int) -> bytes | None:
    """Returns what there is to read: None if nothing yet, and b"" at the end."""
    try:
        return os.read(descriptor, READ_SIZE)
    except BlockingIOError:
        return None
    except OSError:  # a pseudo-terminal whose other side has closed
        return b""


def is_readable(descriptor: int, seconds: float | None = 0) -> bool:
    poll = select.poll()
    poll.register(descriptor, select.POLLIN)
    return bool(poll.poll(None if seconds is None else max(0, seconds * 1000)))


def close_in_place(descriptor: int) -> None:
    """Closes the file but keeps its number, for the owner to close."""
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, descriptor, inheritable=False)
    os.close(nothing)
