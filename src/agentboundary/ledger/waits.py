"""Detached actions that wait for a person, each with its deadline and the votes so far.

All of that is one intent in the journal, so one write changes it, and only a holder of the key can.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from agentboundary._io.locks import LockedFolder
from agentboundary.ledger.batches import check_size
from agentboundary.ledger.entries import Entry
from agentboundary.ledger.journal import Intent, Journal, Wait
from agentboundary.ledger.opening import open_ledger
from agentboundary.ledger.store import LedgerStore
from agentboundary.ledger.writer import Ledger
from agentboundary.receipt.ids import derived_receipt_id
from agentboundary.receipt.parsing import parse_json
from agentboundary.tlog.signing import keys_held

T = TypeVar("T")

KEY_PREFIX = "submitted:"
"""What sets these apart from the keys of other detached actions."""


class Held(NamedTuple):
    """A waiting action, as it was stored when it was read."""

    key: str
    entry: Entry
    wait: Wait
    is_erased: bool = False

    @property
    def receipt_id(self) -> str:
        return str(self.entry.draft["receipt_id"])


class Waits:
    """Reads and changes what waits in one ledger. A change returns False if another worker's came first."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._id_secret, self._has_learnt_ids = "", False

    def receipt_id_for(self, key: str) -> str:
        """The id follows from the key, so the ledger itself shows for ever that a key was used."""
        if not self._id_secret:
            signer = self._ledger.maintain(lambda store, _: store.signer)
            self._id_secret = signer.secret_for("submitted 1", keys_held(signer)[0]).hex()
        return derived_receipt_id(self._id_secret, self._ledger.origin, key)

    def under(self, key: str) -> Held | None:
        return self._read(lambda journal: _held(journal, journal.detached.get(KEY_PREFIX + key)))

    def look_up(self, key: str) -> Held | bool:
        """Returns what waits under the key, or else whether anything ever did."""
        if not self._has_learnt_ids:
            self._ledger.learn_ids()
            self._has_learnt_ids = True
        receipt_id = self.receipt_id_for(key)

        def look_up(store: LedgerStore, folder: LockedFolder) -> Held | bool:
            if intent := store.journal.intents.get(receipt_id):
                return _held(store.journal, intent) or True
            return self._ledger.has_receipt(folder, receipt_id)

        return self._ledger.maintain(look_up)

    def with_id(self, receipt_id: str) -> Held | None:
        return self._read(lambda journal: _held(journal, journal.intents.get(receipt_id)))

    def every(self, prefix: str = "") -> list[Held]:
        """Those that wait under keys that start so, oldest first."""
        start = KEY_PREFIX + prefix
        found = self._read(
            lambda journal: [
                _held(journal, one) for key, one in journal.detached.items() if key.startswith(start)
            ]
        )
        return [held for held in found if held]

    def states(self) -> dict[str, Wait]:
        """Those that wait, by their receipts' ids. The time is up for one whose arguments were erased."""
        return self._read(
            lambda journal: {
                one.receipt_id: one.wait if one.erased is None else replace(one.wait, deadline=0)
                for one in journal.detached.values()
                if one.wait
            }
        )

    def count(self) -> int:
        """How many actions are detached, whatever for."""
        return self._read(lambda journal: len(journal.detached))

    def count_under(self, prefixes: Sequence[str]) -> int:
        """How many wait under keys that start in one of those ways."""
        starts = tuple(KEY_PREFIX + prefix for prefix in prefixes)
        return self._read(lambda journal: sum(key.startswith(starts) for key in journal.detached))

    def add(self, held: Held) -> bool:
        """Stores an action, unless its id is open or has a receipt."""

        def add(store: LedgerStore, folder: LockedFolder) -> bool:
            if held.receipt_id in store.journal.intents or self._ledger.has_receipt(folder, held.receipt_id):
                return False
            return _store(held, store, folder)

        return self._ledger.maintain(add)

    def revise(self, found: Held, held: Held) -> bool:
        return self._ledger.maintain(
            lambda store, folder: _is_stored(found, store) and _store(held, store, folder)
        )

    def end(self, endings: Sequence[tuple[Held, Entry]]) -> int:
        """Writes the receipt of each that is still as it was found, and returns how many were."""

        def end(store: LedgerStore, folder: LockedFolder) -> int:
            return self._ledger.complete(
                folder, [entry for found, entry in endings if _is_stored(found, store)]
            )

        return self._ledger.maintain(end)

    def receipt(self, receipt_id: str) -> dict[str, Any] | None:
        """Returns None if the action is still under way, or its receipt was archived."""
        if self._read(lambda journal: receipt_id in journal.intents):
            return None
        own_id = b'"receipt_id":"%b","target":{' % receipt_id.encode()
        with open_ledger(self._ledger.path) as reader:
            lines = (line for _, line in reader.receipt_file.lines_backward() if own_id in line)
            return next(map(parse_json, lines), None)

    def _read(self, work: Callable[[Journal], T]) -> T:
        return self._ledger.maintain(lambda store, _: work(store.journal))


def _is_stored(found: Held, store: LedgerStore) -> bool:
    return _held(store.journal, store.journal.intents.get(found.receipt_id)) == found


def _held(journal: Journal, intent: Intent | None) -> Held | None:
    if not (intent and intent.wait and intent.key):
        return None
    entry = journal.entry_of(intent.receipt_id)
    return Held(intent.key.removeprefix(KEY_PREFIX), entry, intent.wait, intent.erased is not None)


def _store(held: Held, store: LedgerStore, folder: LockedFolder) -> bool:
    check_size(held.entry)
    intent = store.journal.intent_for(held.entry, "", KEY_PREFIX + held.key)
    store.write_intents(folder, [replace(intent, wait=held.wait)])
    return True
