"""The private folder in which indexes of large evidence are kept. Any of it can be deleted at any time."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from tempfile import mkdtemp

from agentboundary._io.files import PRIVATE
from agentboundary._io.locks import is_locked, lock, unlock
from agentboundary.locations import cache_directory

MAX_BYTES = 4 * 2**30
MAX_IDLE_SECONDS = 30 * 86400
CONTENTS = "contents"

_HOLDER, _IN_USE = "holder", "in-use"
_SECONDS_TO_SET_UP = 60


def usable_root() -> Path | None:
    """The folder, if it is this user's own and can be written to."""
    root = _root()
    with suppress(OSError, AttributeError):  # Windows has no getuid
        root.mkdir(0o700, parents=True, exist_ok=True)
        if not root.is_symlink() and root.stat().st_uid == os.getuid():
            root.chmod(0o700)
            return root
    return None


def entry_for(root: Path, origin: str, holder: str, member: str) -> Path:
    """The entry of one file of evidence, which `holder` is or contains."""
    entry = root / (_prefix_of(origin) + _digest(f"{holder}\0{member}")[:32])
    entry.mkdir(0o700, exist_ok=True)
    status = os.stat(holder)
    (entry / _HOLDER).write_bytes(b"%d %d %b" % (status.st_ino, status.st_size, os.fsencode(holder)))
    return entry


@contextmanager
def scratch_entry(root: Path | None, origin: str) -> Iterator[Path]:
    """An entry for this process alone. If the process is killed, `sweep` removes it."""
    with ExitStack() as held:
        entry = Path(mkdtemp(prefix=_prefix_of(origin), dir=root))
        held.callback(shutil.rmtree, entry, ignore_errors=True)
        if root:
            lock(descriptor := os.open(entry / _IN_USE, os.O_RDWR | os.O_CREAT, PRIVATE))
            held.callback(unlock, descriptor)
        yield entry


def forget(origin: str) -> None:
    """Removes all that is kept of a ledger and its copies, and of bare logs, which may be copies too."""
    for prefix in (_prefix_of(origin), _prefix_of("")):
        for entry in _root().glob(prefix + "*"):
            shutil.rmtree(entry, ignore_errors=True)
            with suppress(FileNotFoundError):  # again, for a file that a running question has just added
                shutil.rmtree(entry)


def sweep() -> None:
    """Removes entries whose file is gone or replaced, as erasing does, then idle ones, until the rest fit."""
    kept = []
    for entry in _root().glob("*-*"):
        with suppress(OSError):  # another process may be at it too
            if (used := _last_use(entry)) is None:
                shutil.rmtree(entry)
            else:
                kept.append((used, sum(file.stat().st_size for file in entry.iterdir()), entry))
    room = MAX_BYTES
    for _, size, entry in sorted(kept, reverse=True):
        if (entry / _HOLDER).exists() and (room := room - size) < 0:
            shutil.rmtree(entry, ignore_errors=True)


def _last_use(entry: Path) -> float | None:
    """None if the entry is of no further use. One without a holder is the scratch folder of some process."""
    if not (entry / _HOLDER).exists():
        used = entry.stat().st_mtime
        return used if time.time() - used < _SECONDS_TO_SET_UP or is_locked(entry / _IN_USE) else None
    used = (entry / _HOLDER).stat().st_mtime
    if not (described := (entry / _HOLDER).read_bytes()):  # it is being written
        return used
    with suppress(OSError, ValueError):
        inode, size, holder = described.split(b" ", 2)
        status = os.stat(holder)
        if (
            status.st_ino == int(inode)
            and status.st_size >= int(size)
            and time.time() - used < MAX_IDLE_SECONDS
        ):
            return used
    return None


def _prefix_of(origin: str) -> str:
    """Starts the name of every entry of one ledger, whichever copy it was made from."""
    return _digest(origin)[:16] + "-"


def _root() -> Path:
    return cache_directory() / "queries"


def _digest(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()
