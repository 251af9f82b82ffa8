"""Temporary folders for scenarios. Most of a run's time on a disk goes to syncing and removing small files."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

_MEMORY = "/dev/shm"
_ROOM_NEEDED = 2**30


@contextmanager
def scratch_folder(*, in_memory: bool) -> Iterator[Path]:
    """A folder that is removed afterwards. `in_memory` holds only if there is room and TMPDIR is not set."""
    parent = _MEMORY if in_memory and "TMPDIR" not in os.environ and _memory_has_room() else None
    with tempfile.TemporaryDirectory(prefix="agentboundary-", dir=parent) as folder:
        yield Path(folder)


@cache
def _memory_has_room() -> bool:
    return os.access(_MEMORY, os.W_OK) and shutil.disk_usage(_MEMORY).free >= _ROOM_NEEDED
