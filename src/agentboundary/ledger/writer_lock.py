"""Tells a living writer's intents from a dead one's, by a lock that the kernel drops with the process."""

import os
import weakref
from contextlib import suppress
from pathlib import Path

from agentboundary._io.files import PRIVATE
from agentboundary._io.locks import LockedFolder, is_locked, lock, unlock
from agentboundary.ledger.layout import WRITERS

_held: dict[str, int] = {}  # token: process id


class WriterLock:
    """A locked file under writers/, until `release` is called or this object is collected."""

    def __init__(self, folder: LockedFolder) -> None:
        self.token = os.urandom(12).hex()
        with folder.subfolder(WRITERS) as writers:
            for token in os.listdir(writers.fd):
                if not is_writer_alive(folder.path, token):
                    writers.remove(token)
            descriptor = writers.create(self.token, PRIVATE)
        lock(descriptor)
        _held[self.token] = os.getpid()
        self.release = weakref.finalize(self, _release, writers.path / self.token, descriptor)


def is_this_process(token: str) -> bool:
    """Whether this process holds that lock. A forked child does not, since it is another writer."""
    return _held.get(token) == os.getpid()


def is_writer_alive(ledger: Path, token: str) -> bool:
    """Whether any living process holds that lock."""
    return is_this_process(token) or (token.isalnum() and is_locked(ledger / WRITERS / token))


def _release(path: Path, descriptor: int) -> None:
    if _held.pop(path.name) == os.getpid():
        with suppress(OSError):
            path.unlink()
        unlock(descriptor)
