"""Tells a living writer's intents from a dead one's, by a lock that the kernel drops with the process."""

import os
import weakref
from contextlib import suppress
from pathlib import Path

from agentboundary._io.files import PRIVATE
from agentboundary._io.locks import LockedFolder, is_locked, lock, unlock
from agentboundary.ledger.layout import WRITERS

_here: dict[str, int] = {}  # token: process id


class Presence:
    """A locked file under writers/, until `leave` is called or this object is collected."""

    def __init__(self, folder: LockedFolder) -> None:
        self.token = os.urandom(12).hex()
        with folder.subfolder(WRITERS) as writers:
            for token in os.listdir(writers.fd):
                if not is_alive(folder.path, token):
                    writers.remove(token)
            descriptor = writers.create(self.token, PRIVATE)
        lock(descriptor)
        _here[self.token] = os.getpid()
        self.leave = weakref.finalize(self, _leave, writers.path / self.token, descriptor)


def is_here(token: str) -> bool:
    """False in a forked child, which is another writer."""
    return _here.get(token) == os.getpid()


def is_alive(ledger: Path, token: str) -> bool:
    return is_here(token) or is_locked(ledger / WRITERS / token)


def _leave(path: Path, descriptor: int) -> None:
    if _here.pop(path.name) == os.getpid():
        with suppress(OSError):
            path.unlink()
        unlock(descriptor)
