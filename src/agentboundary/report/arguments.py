"""The arguments that go into a page: only those that were asked for, and that fit their receipt's hash."""

import json
from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

from agentboundary.receipt.markers import BadOpening, open_arguments
from agentboundary.receipt.parsing import parse_arguments
from agentboundary.report.spool import Spool, SpooledReceipt
from agentboundary.verifier.observer import SeenArguments

MOST_BYTES = 128 * 2**20

NOT_ASKED_FOR = "Arguments were left out of this file. To include them, make it again with --html-arguments."
ABSENT = {
    "withheld": "The evidence does not have these arguments.",
    "erased": "These arguments were erased, as the ledger records.",
    "altered": "The arguments in the evidence do not fit this receipt's hash, so they are not shown.",
}
_NO_ROOM = "This file had no room left for these arguments. `agentboundary log --arguments` prints them."
_OPENED = "These include private values."


class Shown(NamedTuple):
    text: str | None = None
    """JSON."""
    note: str = ""
    value: Any = None


class ChosenArguments:
    def __init__(self, spool: Spool, wanted: Collection[tuple[str, str]]) -> None:
        """`wanted` holds the id and arguments hash of each receipt in the page."""
        self.left_out: set[tuple[str, str]] = set()
        """Those for which there was no room."""
        self._erasures = spool.circumstances.erasures
        self._found: dict[tuple[str, str], SeenArguments] = {}
        self._altered: set[str] = set()
        ids, room = {receipt_id for receipt_id, _ in wanted}, MOST_BYTES
        for seen in spool.arguments() if wanted else ():
            key, size = (
                (seen.receipt_id, seen.arguments_hash),
                len(seen.canonical) + len(seen.openings or b""),
            )
            if key not in wanted:
                self._altered.update(ids & {seen.receipt_id})
            elif key in self._found and not _has_openings(seen) > _has_openings(self._found[key]):
                continue
            elif size <= room:
                self._found[key], room = seen, room - size
            elif key not in self._found:
                self.left_out.add(key)

    def of(self, entry: SpooledReceipt) -> Shown:
        """For a valid receipt."""
        erased = [erasures.fields_of(entry.receipt_id) for erasures in self._erasures]
        if () in erased:  # an older copy may still have them
            return Shown(note=ABSENT["erased"])
        if not (seen := self._found.get(key := (entry.receipt_id, entry.arguments_hash))):
            reason = "altered" if entry.receipt_id in self._altered else "withheld"
            return Shown(note=_NO_ROOM if key in self.left_out else ABSENT[reason])
        recorded = parse_arguments(seen.canonical)
        if _has_openings(seen) and not any(erased):
            with suppress(BadOpening):  # a finding says so
                opened = open_arguments(
                    entry.receipt_id, recorded, parse_arguments(seen.openings or b"")
                ).arguments
                return Shown(json.dumps(opened, ensure_ascii=False), _OPENED, recorded)
        return Shown(seen.canonical.decode(), "", recorded)


def _has_openings(seen: SeenArguments) -> bool:
    return seen.openings not in (None, b"{}", b"null")
