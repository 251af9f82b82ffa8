"""Notices a ledger or key that has appeared, since the sandbox started, where its commands can read it."""

from collections.abc import Sequence
from pathlib import Path

from agentboundary.ledger import places
from agentboundary.sandbox.runtimes.base import Layout
from agentboundary.sandbox.runtimes.toolchains import within
from agentboundary.text import printable


class Exposure:
    def __init__(self, layout: Layout, shown: Sequence[Path], masked: Sequence[Path]) -> None:
        """`shown` are the host's folders that are bound as they are, and `masked` what is covered in them."""
        self._shown, self._served = shown, [layout.source, *layout.views]
        self._covered = [*masked, *layout.protected]
        self._revision: bytes | None = None
        self._problem: str | None = None

    def problem(self) -> str | None:
        if (revision := places.revision()) != self._revision:
            # The filesystem recognises a ledger by itself, but not a key.
            found = [path for path in places.ledgers_in(self._shown) if not within(path, self._served)]
            found += places.secrets_in([*self._shown, *self._served])
            exposed = next((str(path) for path in found if not within(path, self._covered)), None)
            self._problem = exposed and f"{printable(exposed)} now holds a ledger, a key or sandbox state"
            self._revision = revision
        return self._problem
