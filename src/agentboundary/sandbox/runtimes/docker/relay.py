"""Relays a command's streams, since the engine cannot pass descriptors."""

import fcntl
import os
import select
from contextlib import suppress

from agentboundary.sandbox.runtimes.descriptors import MAX_PIPE_SIZE, READ_SIZE


class Relay:
    """Copies in one direction. It owns both descriptors, and closes them together."""

    def __init__(self, source: int, target: int) -> None:
        self.is_open = True
        self._source, self._target = source, target
        self._unsent = b""
        self._room: int | None = None
        for descriptor in (source, target):
            os.set_blocking(descriptor, False)

    def wanted(self) -> tuple[int, int]:
        """Returns the descriptor and poll event that `step` waits for."""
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

    def stop_following(self) -> None:
        """Reads only what the source holds now, since another command may keep it open."""
        self._room = MAX_PIPE_SIZE

    def flush(self) -> None:
        """Enlarges the target pipe and writes the rest, for a caller that is not reading yet."""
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
