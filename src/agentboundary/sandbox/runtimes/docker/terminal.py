"""A pseudo-terminal of the container's, behind the caller's. Docker's own would swallow Ctrl-P."""

import fcntl
import os
import signal
import struct
import termios
import tty
from pathlib import Path

TICK_MILLISECONDS = 50

_TIOCGPTN, _TIOCSPTLCK = 0x80045430, 0x40045431


class Terminal:
    def __init__(self, terminals: int, outer: int) -> None:
        """`terminals` is the container's /dev/pts. The new one takes over the modes and size of `outer`."""
        self.master = os.open("ptmx", os.O_RDWR | os.O_NOCTTY, dir_fd=terminals)
        self._outer = os.dup(outer)
        fcntl.ioctl(self.master, _TIOCSPTLCK, bytes(4))
        self.path = f"/dev/pts/{struct.unpack('I', fcntl.ioctl(self.master, _TIOCGPTN, bytes(4)))[0]}"
        termios.tcsetattr(self.master, termios.TCSANOW, termios.tcgetattr(outer))
        self._size = termios.tcgetwinsize(outer)
        termios.tcsetwinsize(self.master, self._size)
        tty.setraw(outer, termios.TCSANOW)

    def close(self) -> None:
        os.close(self.master)
        os.close(self._outer)

    def tick(self, root: int) -> None:
        """Follows the outer size, and undoes a Ctrl-Z that stopped the command itself: no shell would."""
        if (size := termios.tcgetwinsize(self._outer)) != self._size:
            self._size = size
            termios.tcsetwinsize(self.master, size)
        group = os.tcgetpgrp(self.master)
        state, parent = Path(f"/proc/{group}/stat").read_bytes().rpartition(b")")[2].split()[:2]
        if state == b"T" and int(parent) == root:
            os.killpg(group, signal.SIGCONT)
