"""The evidence that the page may ask for: what the command was given, and this user's own ledgers."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentboundary.errors import InputError
from agentboundary.ledger.layout import RECEIPTS, holds_ledger
from agentboundary.locations import state_directory
from agentboundary.runtime.known_ledgers import known_ledgers
from agentboundary.server.ui.site import Call

_MOST_LISTED = 200


class Ledgers:
    """`sandboxes` lists the pending sandboxes."""

    def __init__(self, paths: Sequence[str], sandboxes: Callable[[], list[dict[str, Any]]]) -> None:
        self.given, self._sandboxes = list(paths), sandboxes
        self._offered: set[str] = set()

    def calls(self) -> list[Call]:
        return [Call("ledgers", lambda _: {"given": self.given, "ledgers": self._list()[:_MOST_LISTED]})]

    def require(self, path: str) -> str:
        """Refuses a path that was never on offer, so that the page cannot have any file read."""
        if path not in self._offered and all(one["path"] != path for one in self._list()):
            raise InputError("This is not one of the ledgers on offer. Give its path to `agentboundary ui`.")
        return path

    def _list(self) -> list[dict[str, Any]]:
        """Those of running sandboxes come first, then those given, and then the latest."""
        sandboxes = {one["ledger"]: one for one in reversed(self._sandboxes()) if one.get("ledger")}
        given = list(map(os.path.abspath, self.given))
        own = [*(state_directory() / "ledgers").glob("*"), *(one.folder for one in known_ledgers())]
        found = []
        for path in dict.fromkeys([*given, *sandboxes, *map(str, own)]):
            with suppress(OSError):
                if os.path.isdir(path) and holds_ledger(Path(path)):
                    written_at = int(os.stat(os.path.join(path, RECEIPTS)).st_mtime * 1000)
                    found.append({"path": path, "written_at": written_at, "sandbox": sandboxes.get(path)})
                    self._offered.add(path)

        def rank(one: dict[str, Any]) -> tuple[bool, bool, int]:
            return not (one["sandbox"] or {}).get("is_running"), one["path"] not in given, -one["written_at"]

        return sorted(found, key=rank)
