"""Copies between the caller's descriptors and a command's, since the engine can pass on no descriptor."""

import fcntl
import os
import select
from contextlib import suppress

from agentboundary.sandbox.runtimes.descriptors import MAX_PIPE_SIZE, READ_SIZE


class Copy:
    """One direction. It owns both descriptors, and closes them together, as a single pipe would."""

    def __init__(self, source: int, target: int) -> None:
        self.is_open = True
        self._source, self._target = source, target
        self._unsent = b""
        self._room: int | None = None
        for descriptor in (source, target):
            os.set_blocking(descriptor, False)

    def wanted(self) -> tuple[int, int]:
        """The descriptor and the event for which `step` is waiting."""
        waits_to_write = self._unsent or self._room is not None
        return (self._target, select.POLLOUT) if waits_to_write else (self._source, select.POLLIN)

    def step(self) -> bool:
        """Moves what it can without waiting. False if that was nothing."""
        try:
            if not self._unsent and not self._read():
                self.close()
                return False
            self._unsent = self._unsent[os.write(self._target, self._unsent) :]
        except BlockingIOError:
            return False
        except OSError:  # the reader has gone, or a terminal's other side has
            self.close()
            return False
        return True

    def wind_down(self) -> None:
        """From now on it takes only what the source already holds: another command may have it open too."""
        self._room = MAX_PIPE_SIZE

    def flush(self) -> None:
        """For a caller who waits before reading on: makes room for the rest, and hands that over."""
        with suppress(OSError):
            if self.is_open:
                fcntl.fcntl(self._target, fcntl.F_SETPIPE_SZ, 4 * READ_SIZE)
        while self.is_open and self.step():
            pass

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            os.close(self._source)
            os.close(self._target)

    def _read(self) -> bytes:
        if self._room is None:
            self._unsent = os.read(self._source, READ_SIZE)
            return self._unsent
        with suppress(BlockingIOError):
            self._unsent = os.read(self._source, min(READ_SIZE, self._room))
        self._room -= len(self._unsent)
        return self._unsent
