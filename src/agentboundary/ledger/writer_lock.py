"""Tells a living writer's intents from a dead one's, by a lock that the kernel drops with the process."""

import os
import weakref
from contextlib import suppress
from pathlib import Path

from agentboundary._io.files import PRIVATE
from agentboundary._io.locks import LockedFolder, is_locked, lock, unlock
from agentboundary.errors import InputError
from agentboundary.ledger.layout import WRITERS

RECORDER_TOKEN = "recorder"
"""That of a recorder. Its actions run in other processes, so its intents wait for its next start."""

_held: dict[str, int] = {}  # token: process id


class WriterLock:
    """A locked file under writers/, until `release` is called or this object is collected."""

    def __init__(self, folder: LockedFolder, *, is_recorder: bool = False) -> None:
        self.token = RECORDER_TOKEN if is_recorder else os.urandom(12).hex()
        with folder.subfolder(WRITERS) as writers:
            if is_recorder and is_locked(writers.path / self.token):
                raise InputError(f"{folder.path}: another recorder is using this ledger; give each its own")
            for token in os.listdir(writers.fd):
                if token == self.token or not is_writer_alive(folder.path, token):
                    writers.remove(token)
            descriptor = writers.create(self.token, PRIVATE)
        lock(descriptor)
        _held[self.token] = os.getpid()
        self.release = weakref.finalize(self, _release, writers.path / self.token, descriptor)


def is_this_process(token: str) -> bool:
    """Whether this process holds that lock. A forked child does not, since it is another writer."""
    return _held.get(token) == os.getpid()


def is_writer_alive(ledger: Path, token: str) -> bool:
    """Whether any living process holds that lock, or a recorder will."""
    if token == RECORDER_TOKEN or is_this_process(token):
        return True
    return token.isalnum() and is_locked(ledger / WRITERS / token)


def _release(path: Path, descriptor: int) -> None:
    if _held.pop(path.name) == os.getpid():
        with suppress(OSError):
            path.unlink()
        unlock(descriptor)
