"""Opens a pseudo-terminal in the container. Docker's own would swallow Ctrl-P."""

import fcntl
import os
import signal
import struct
import termios
import tty
from contextlib import ExitStack
from pathlib import Path

from agentboundary.sandbox.runtimes.descriptors import owned

TICK_MILLISECONDS = 50

_TIOCGPTN, _TIOCSPTLCK = 0x80045430, 0x40045431


class Terminal:
    def __init__(self, terminals: int, outer: int, owner: ExitStack) -> None:
        """Opens one in `terminals` (a /dev/pts), with the modes and size of `outer`."""
        self.master = owned(owner, os.open("ptmx", os.O_RDWR | os.O_NOCTTY, dir_fd=terminals))
        self._outer = owned(owner, os.dup(outer))
        fcntl.ioctl(self.master, _TIOCSPTLCK, bytes(4))
        self.path = f"/dev/pts/{struct.unpack('I', fcntl.ioctl(self.master, _TIOCGPTN, bytes(4)))[0]}"
        termios.tcsetattr(self.master, termios.TCSANOW, termios.tcgetattr(outer))
        self._size = termios.tcgetwinsize(outer)
        termios.tcsetwinsize(self.master, self._size)
        tty.setraw(outer, termios.TCSANOW)

    def tick(self, root: int) -> None:
        """Copies the outer size, and resumes the command after Ctrl-Z, since no shell will."""
        if (size := termios.tcgetwinsize(self._outer)) != self._size:
            self._size = size
            termios.tcsetwinsize(self.master, size)
        group = os.tcgetpgrp(self.master)
        state, parent = Path(f"/proc/{group}/stat").read_bytes().rpartition(b")")[2].split()[:2]
        if state == b"T" and int(parent) == root:
            os.killpg(group, signal.SIGCONT)
