"""Notices that commands tried to reach the network without the proxy, which fails with no word of the sandbox.

The kernel counts packets that have no route, and name lookups, which go to the loopback interface, where
nothing answers them unless hosts are allowed.
"""

import os
from contextlib import ExitStack
from pathlib import Path

from agentboundary.sandbox.runtimes.descriptors import READ_SIZE, owned

_COUNTERS = ((b"Ip:", b"OutNoRoutes"), (b"Udp:", b"NoPorts"))


def send_lookups_to_loopback(etc: Path) -> None:
    """The files come again at the end, since programs retry for minutes if the last word is the DNS error."""
    settings = etc / "nsswitch.conf"
    settings.write_text(settings.read_text().replace("hosts: files", "hosts: files dns files"))
    (etc / "resolv.conf").write_text("nameserver 127.0.0.1\n")


class DeadEnds:
    def __init__(self, pid: int, resources: ExitStack) -> None:
        """Watches the network namespace of that process, which may then end."""
        self._statistics = owned(resources, os.open(f"/proc/{pid}/net/snmp", os.O_RDONLY))
        self._count = 0

    def has_new(self) -> bool:
        rows = [line.split() for line in os.pread(self._statistics, READ_SIZE, 0).splitlines()]
        values = {
            (names[0], name): value
            for names, numbers in zip(rows[::2], rows[1::2], strict=True)
            for name, value in zip(names, numbers, strict=True)
        }
        before, self._count = self._count, sum(int(values[counter]) for counter in _COUNTERS)
        return self._count > before
