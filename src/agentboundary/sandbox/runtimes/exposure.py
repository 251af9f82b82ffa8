"""Notices a ledger or key that has appeared, since the sandbox started, where its commands can read it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from agentboundary._io.locks import kept_in_place
from agentboundary.ledger import places
from agentboundary.sandbox.runtimes.base import Layout
from agentboundary.sandbox.runtimes.toolchains import within
from agentboundary.text import printable


@contextmanager
def keys_kept_in_place(layout: Layout, shown: Sequence[Path]) -> Iterator[None]:
    """Makes `key rotate` refuse each hidden key. Its new file has another name, and the rename lifts a mask."""
    with ExitStack() as held:
        for path in filter(os.path.isfile, places.secrets_in([*shown, layout.source, *layout.views])):
            with suppress(FileNotFoundError, PermissionError):  # no command can read it either
                held.enter_context(kept_in_place(path))
        yield


class Exposure:
    def __init__(self, layout: Layout, shown: Sequence[Path], masked: Sequence[Path]) -> None:
        """`shown` are the host's folders that are bound as they are, and `masked` what is covered in them."""
        self._shown, self._served = shown, [layout.source, *layout.views]
        self._covered = [*masked, *layout.protected]
        self._masked_keys = {path: _inode(path) for path in places.secrets_in(shown) if path in masked}
        self._revision: bytes | None = None
        self._problem: str | None = None

    def problem(self) -> str | None:
        for path, inode in self._masked_keys.items():
            if _inode(path) not in (inode, None):  # a mask covers a file, and not its name
                return f"{printable(str(path))} was replaced, and is no longer hidden"
        if (revision := places.revision()) != self._revision:
            # The filesystem recognises a ledger by itself, but not a key.
            found = [path for path in places.ledgers_in(self._shown) if not within(path, self._served)]
            found += places.secrets_in([*self._shown, *self._served])
            exposed = next((str(path) for path in found if not within(path, self._covered)), None)
            self._problem = exposed and f"{printable(exposed)} now holds a ledger, a key or sandbox state"
            self._revision = revision
        return self._problem


def _inode(path: Path) -> int | None:
    with suppress(OSError):
        return path.stat().st_ino
    return None
