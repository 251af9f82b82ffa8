"""The one writer of ledgers."""

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Self, TypeVar

from agentboundary._io.files import make_folder
from agentboundary._io.locks import LockedFolder
from agentboundary.errors import InputError
from agentboundary.ledger.batches import (
    BATCH_BYTES,
    BATCH_ENTRIES,
    SealedBatch,
    batches,
    check_size,
    seal_ahead,
    seal_batch,
)
from agentboundary.ledger.entries import Entry
from agentboundary.ledger.errors import AlreadyRecorded, KeyTaken, LedgerError
from agentboundary.ledger.key_change import record_new_key, sign_with_new_key
from agentboundary.ledger.keys import KeyWatch, default_key_file, key_for_ledger
from agentboundary.ledger.known_ids import KnownIds
from agentboundary.ledger.places import remember_ledger, remember_secret
from agentboundary.ledger.policy_files import parse_policy_file
from agentboundary.ledger.records import Record, require_unreserved
from agentboundary.ledger.recovery import recover
from agentboundary.ledger.store import LedgerStore
from agentboundary.ledger.tiles import extend_tiles
from agentboundary.ledger.upgrade import upgrade
from agentboundary.ledger.write_queue import Write, WriteQueue
from agentboundary.ledger.writer_lock import WriterLock, is_this_process
from agentboundary.tlog.signing import Signer

T = TypeVar("T")

_BYTES_PER_STEP = 2**23
_ENTRIES_PER_LOCK = 8 * BATCH_ENTRIES  # other writers wait under a tenth of a second for so many


class Ledger:
    """A ledger folder, made on first use. Any number of threads and processes may write to it at once.

    When a write returns, its receipts are on disk and the checkpoint covers them.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        key_file: str | os.PathLike[str] | None = None,
        signer: Signer | None = None,
    ) -> None:
        """Signs with `signer`, or else the key in `key_file`, or else this user's own key."""
        self.path = Path(path).absolute()
        key_path = Path(key_file or default_key_file())
        if key_path.resolve().is_relative_to(self.path.resolve()):
            raise InputError(
                f"{path} would hold the private key {key_path}; give the ledger a folder of its own"
            )
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{path} is a file, and a ledger is a folder")
        self._writer_lock: WriterLock | None = None
        self._unwritten: dict[str, Entry] = {}
        self._known = KnownIds()
        self._write_queue = WriteQueue()
        self._closed = False
        self._process = os.getpid()
        self._key_watch = None if signer else KeyWatch(key_path)
        try:
            signer = signer or key_for_ledger(self.path, key_path)
            make_folder(self.path)
            with LockedFolder(self.path) as folder:
                # The key may have been rotated while this waited for the lock.
                later = self._key_watch and self._key_watch.successor_of(signer)
                self._store = LedgerStore(folder, later or signer)
        except OSError as error:
            raise self._unwritable(error) from error
        remember_ledger(self.path)
        if key_file:
            remember_secret(key_path)
        self._journal = self._store.journal
        self._locked(
            lambda folder: (self._store.signed_policy_files(folder), self._store.restore_arguments(folder))
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def origin(self) -> str:
        return self._store.origin

    @property
    def verifier_key(self) -> str:
        return str(self._store.signer.verifier)

    @property
    def size(self) -> int:
        """The number of actions' receipts. The ledger's own records do not count."""
        return self._locked(lambda _: self._journal.head.size - self._journal.head.record_count)

    def close(self) -> None:
        """Takes no new actions. Those under way can still be finished."""
        if not self._closed:
            self._queue.flush()
            self._closed = True
            self._finish_closing()

    def policies(self) -> list[dict[str, Any]]:
        return [parse_policy_file(data) or {} for data in self._locked(self._store.signed_policy_files)]

    def add_policies(self, entries: Iterable[Mapping[str, Any]]) -> None:
        """Records an ordered set of policies, once. One whose text changed under the same version is refused."""
        self._locked(self._store.record_policy_set, entries)

    def append_record(self, kind: str, content: dict[str, Any]) -> Record:
        """Records something about the ledger itself."""
        return self.maintain(lambda store, folder: store.append_record(folder, kind, content))

    def maintain(self, work: Callable[[LedgerStore, LockedFolder], T]) -> T:
        """Calls `work` under the ledger's lock, after recovery. It may call `LedgerStore.append_record`."""
        self._require_open()
        return self._locked(partial(work, self._store))

    def append(self, entries: Iterable[Entry], *, skip_known: bool = False) -> int:
        """Seals and writes the drafts, in durable batches. Returns how many were written."""
        self._require_open()
        write = self._write_unknown if skip_known else self._write
        return sum(self._locked(write, group) for group in batches(entries, _ENTRIES_PER_LOCK))

    def holds(self, receipt_ids: Iterable[str]) -> set[str]:
        """Those of the ids that are in the ledger. The first call reads it through."""

        def find(folder: LockedFolder) -> set[str]:
            known = self._known_ids(folder)
            return {receipt_id for receipt_id in receipt_ids if receipt_id in known}

        return self._locked(find)

    def write_intent(self, entry: Entry, key: str | None = None, *, intended: bool = False) -> None:
        """Stores the receipt that the next writer appends if this one dies before the action ends.

        An intent with a key waits instead for any process to `claim` or `record` it. One key has one intent.
        `intended` says that the action had an intent before, so that it may have been given a receipt since.
        """
        self._queue.run(Write(entry, is_receipt=False, intended=intended, key=key), self._perform)

    def queue(self, write: Write) -> None:
        """Starts what `write_intent` or `record` does, and returns at once."""
        self._queue.add(write, self._perform)

    def claim(self, key: str, found: Entry, entry: Entry) -> bool:
        """Makes the intent under the key this writer's own, as `entry`. Returns False if it is no longer `found`."""

        def take(folder: LockedFolder) -> bool:
            intent = self._journal.intents.get(found.draft["receipt_id"])
            if intent is None or intent.key != key or self._journal.entry_of(intent.receipt_id) != found:
                return False
            self._write_intents(folder, [entry], None)
            return True

        self._require_open()
        check_size(entry)
        return self._locked(take)

    def claim_id(self, entry: Entry) -> bool:
        """Like `write_intent`, but returns False if the entry's id is open or has a receipt."""

        def take(folder: LockedFolder) -> bool:
            receipt_id = entry.draft["receipt_id"]
            if receipt_id in self._journal.intents or self.has_receipt(folder, receipt_id):
                return False
            self._write_intents(folder, [entry], None)
            return True

        check_size(entry)
        return self._locked(take)

    def write_intents(self, entries: Iterable[Entry]) -> None:
        """Like `write_intent`, with one fsync for each batch."""
        for batch in batches(entries):
            self._locked(self._write_intents, batch, None)

    def record(self, entry: Entry, *, intended: bool) -> None:
        """Writes one receipt. If it ends an intent and cannot be written now, it is with the next write."""
        self._queue.run(Write(entry, is_receipt=True, intended=intended), self._perform)

    def complete_intents(self, entries: Iterable[Entry]) -> int:
        """Writes the receipts that end intents, and returns how many were not there yet."""
        written, left = 0, batches(entries)
        for batch in left:
            try:
                written += self._locked(self.complete, batch)
            except LedgerError:
                self._unwritten |= {entry.draft["receipt_id"]: entry for entry in chain(batch, *left)}
                raise
        if self._closed:
            self._finish_closing()
        return written

    def learn_ids(self) -> None:
        """Reads a long ledger's ids in steps, so that the first `has_receipt` holds up no other writer."""
        while not self._locked(lambda folder: self._known.catch_up(folder, _BYTES_PER_STEP)):
            time.sleep(0.001)  # the lock is not fair

    def become_recorder(self, holders: dict[str, str]) -> list[Entry]:
        """Makes this the ledger's one recorder, whose intents outlive it. Returns those that the last one left.

        `holders` gets the holder of each of those that has one, and says from now on what to store as such.
        """

        def take_over(folder: LockedFolder) -> list[Entry]:
            self._writer_lock = held = WriterLock(folder, is_recorder=True)
            left = [one for one in self._journal.owned.values() if one.owner == held.token]
            holders.update((one.receipt_id, one.holder) for one in left if one.holder)
            self._journal.holders = holders
            return [self._journal.entry_of(one.receipt_id) for one in left]

        return self._locked(take_over)

    def has_receipt(self, folder: LockedFolder, receipt_id: str) -> bool:
        """Like `holds`, for work that `maintain` calls."""
        return receipt_id in self._known_ids(folder)

    def detached(self, prefix: str = "") -> dict[str, Entry]:
        """The open intents whose keys start so, oldest first."""
        journal = self._journal
        return self._locked(
            lambda _: {
                key: journal.entry_of(one.receipt_id)
                for key, one in journal.detached.items()
                if key.startswith(prefix)
            }
        )

    @property
    def _queue(self) -> WriteQueue:
        if self._write_queue.process != os.getpid():  # its thread and its writes stay with the parent
            self._write_queue = WriteQueue()
        return self._write_queue

    def _perform(self, writes: list[Write]) -> None:
        """Writes the ordinary ones together, and the others one by one, so that each has its own error."""
        left = dict.fromkeys(writes)
        if len(writes) > 1 and not self._closed:
            with suppress(LedgerError, InputError):
                self._locked(self._write_together, left)
        for write in left:
            try:
                self._write_alone(write)
            except Exception as error:
                write.error = error

    def _write_together(self, folder: LockedFolder, left: dict[Write, None]) -> None:
        """Takes from `left` the new intents and the receipts that end this writer's intents or have none."""
        intents, receipts, closes = list[Write](), list[Write](), list[str]()
        for write in left:
            entry = write.entry
            intent = self._journal.intents.get(entry.draft["receipt_id"])
            if len(entry.arguments or b"") + len(entry.openings or b"") > BATCH_BYTES:
                continue
            if not (intent or write.intended):
                if write.key is None:
                    (receipts if write.is_receipt else intents).append(write)
            elif write.is_receipt and intent and intent.erased is None and is_this_process(intent.owner):
                receipts.append(write)
                closes.append(intent.receipt_id)
        if intents:
            self._write_intents(folder, [write.entry for write in intents], None)
        for write in intents:
            del left[write]
        try:
            self._write(folder, [write.entry for write in receipts], closes)
        except (LedgerError, OSError) as error:
            # They may have been written, so they are not simply tried again.
            for write in receipts:
                del left[write]
                write.error = self._unwritable(error) if isinstance(error, OSError) else error
                if write.intended:
                    self._unwritten[write.entry.draft["receipt_id"]] = write.entry
            raise
        for write in receipts:
            del left[write]

    def _write_alone(self, write: Write) -> None:
        entry = write.entry
        if not write.is_receipt:
            check_size(entry)
            self._locked(self._write_own_intent, entry, write.key, write.intended)
        elif not write.intended:
            self.append([entry])
        elif not self.complete_intents([entry]):
            raise AlreadyRecorded(f"action {entry.draft['receipt_id']} already has its receipt")

    def _locked(self, work: Callable[..., T], *arguments: object) -> T:
        """Calls `work` with the folder under its lock, recovered from whatever other writers left."""
        folder = LockedFolder(self.path)
        try:
            with folder:
                try:
                    if self._process != os.getpid():
                        self._process, self._unwritten, self._known = os.getpid(), {}, KnownIds()
                        self._journal.forget()
                    if self._key_watch and (later := self._key_watch.successor_of(self._store.signer)):
                        self._store.signer = later
                    if self._store.has_new_key:
                        sign_with_new_key(self._store, folder)
                    recover(self._store, folder)
                    if self._journal.owned or self._unwritten:
                        self._write_missing_receipts(folder)
                    if self._journal.head.format == 1:
                        upgrade(self._store, folder)
                    if self._store.has_new_key:
                        record_new_key(self._store, folder)
                    return work(folder, *arguments)
                except BaseException:
                    self._journal.forget()
                    raise
        except OSError as error:
            raise self._unwritable(error) from error
        except BaseException:
            folder.__exit__()  # Ctrl-C can strike as the block ends, and `close` would then wait for ever
            raise

    def _write_own_intent(self, folder: LockedFolder, entry: Entry, key: str | None, intended: bool) -> None:
        receipt_id, intents = entry.draft["receipt_id"], self._journal.intents
        if earlier := intents.get(receipt_id):
            if not is_this_process(earlier.owner):
                raise InputError(f"action {receipt_id} is detached, or belongs to another process")
        elif intended and receipt_id in self._known_ids(folder):
            raise AlreadyRecorded(f"action {receipt_id} already has its receipt")
        if key is not None and key in self._journal.detached:
            raise KeyTaken(f"another action is detached under the key {key!r:.200}")
        self._write_intents(folder, [entry], key)

    def _write_intents(self, folder: LockedFolder, entries: list[Entry], key: str | None) -> None:
        if entries[0].draft["receipt_id"] not in self._journal.intents:
            self._require_open()
        _refuse_reserved({entry.draft["tool"]["capability"] for entry in entries})
        if key is None and not (self._writer_lock and is_this_process(self._writer_lock.token)):
            self._writer_lock = WriterLock(folder)
        owner = self._writer_lock.token if key is None and self._writer_lock else ""
        self._store.write_intents(folder, [self._journal.intent_for(entry, owner, key) for entry in entries])

    def _write_missing_receipts(self, folder: LockedFolder) -> None:
        """Gives a receipt to each action whose writer died, or whose own receipt met a write error."""
        for batch in batches(list(self._unwritten.values())):
            self.complete(folder, batch)
            for entry in batch:
                del self._unwritten[entry.draft["receipt_id"]]
        orphans = [intent.receipt_id for intent in self._journal.orphans(self.path)]
        for batch in batches(map(self._journal.entry_of, orphans)):
            self._write(folder, batch, _ids(batch))

    def complete(self, folder: LockedFolder, entries: list[Entry]) -> int:
        """Writes the receipts that are not there yet. If the journal was lost, the ledger is searched for them."""
        intended: list[Entry] = []
        others: list[Entry] = []
        for entry in entries:
            if (intent := self._journal.intents.get(entry.draft["receipt_id"])) is None:
                others.append(entry)
            elif not intent.owner or is_this_process(
                intent.owner
            ):  # never a parent's, or one that was claimed
                intended.append(entry if intent.erased is None else entry.erased(intent.erased))
        written = self._write(folder, intended, _ids(intended))
        return written + self._write_unknown(folder, others) if others else written

    def _write(self, folder: LockedFolder, entries: list[Entry], closes: Sequence[str] = ()) -> int:
        """Seals and commits the entries. `closes` has the ids of those that end an intent."""
        if not entries:
            return 0
        before = self._journal.head
        ids, tile_roots = list[str](), list[bytes]()

        def commit(batch: SealedBatch) -> None:
            if len(closes) < len(entries):  # an intent was checked when it was written
                _refuse_reserved(batch.capabilities)
            self._store.commit(folder, batch, list(closes))
            ids.extend(batch.ids)
            tile_roots.extend(batch.tile_roots)

        if closes or len(entries) <= BATCH_ENTRIES:
            commit(seal_batch(before, entries))
        else:
            with closing(seal_ahead(before, entries)) as sealed:
                for batch in sealed:
                    commit(batch)
        if tile_roots:
            extend_tiles(folder, before.size, before.receipts_bytes, ids, tile_roots)
        return len(entries)

    def _write_unknown(self, folder: LockedFolder, entries: list[Entry]) -> int:
        known, fresh = self._known_ids(folder), dict[str, Entry]()
        for entry in entries:
            if (receipt_id := str(entry.draft["receipt_id"]).lower()) not in known:
                fresh.setdefault(receipt_id, entry)
        self._write(folder, list(fresh.values()))
        for receipt_id in fresh:
            known.add(receipt_id)
        known.offset = self._journal.head.receipts_bytes
        return len(fresh)

    def _known_ids(self, folder: LockedFolder) -> KnownIds:
        self._known.catch_up(folder)
        return self._known

    def _finish_closing(self) -> None:
        owed, busy = bool(self._unwritten), False

        def compact(folder: LockedFolder) -> None:
            nonlocal busy
            owners = {intent.owner for intent in self._journal.owned.values()}
            busy = self._writer_lock is not None and self._writer_lock.token in owners
            if self._journal.unsynced_arguments:
                self._store.compact_journal(folder)

        try:
            self._locked(compact)
        except LedgerError:
            if owed and self._unwritten:  # otherwise nothing is lost, and the next writer meets the cause
                raise
        if self._writer_lock and not busy:
            self._writer_lock.release()

    def _require_open(self) -> None:
        if self._closed:
            raise LedgerError(f"{self.path}: this ledger was closed")

    def _unwritable(self, error: OSError) -> LedgerError:
        where = f" ({error.filename})" if error.filename and str(error.filename) != str(self.path) else ""
        return LedgerError(f"{self.path}: cannot write the ledger: {error.strerror or error}{where}")


def _ids(entries: list[Entry]) -> list[str]:
    return [entry.draft["receipt_id"] for entry in entries]


def _refuse_reserved(capabilities: set[str]) -> None:
    for capability in capabilities:
        require_unreserved(capability)
