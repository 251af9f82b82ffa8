"""Moves a ledger to its writer's new key. After a stop at any step, the next writer starts again.

1. Put the key's history into the manifest, so that an auditor can follow whatever is signed next.
2. Recover what earlier keys left. A key that a record has retired is no longer believed.
3. Sign the same checkpoint with the new key, which stops any writer that has only a copy of an old one.
4. Start a journal under the new key, with the same head and intents.
5. Append the record of the change.
6. Name the new key in the manifest.
"""

import os
from contextlib import suppress

from agentboundary._io.files import PUBLIC
from agentboundary._io.locks import LockedFolder
from agentboundary.errors import InputError
from agentboundary.ledger.layout import CHECKPOINT, JOURNAL, RECORDS
from agentboundary.ledger.records import (
    KEY_CHANGE,
    read_records,
    record_files_in,
    record_paths,
    recorded_changes,
)
from agentboundary.ledger.recovery import recover
from agentboundary.ledger.store import LedgerStore
from agentboundary.tlog.key_changes import KeyChange
from agentboundary.tlog.signing import keys_held


def sign_with_new_key(store: LedgerStore, folder: LockedFolder) -> None:
    """Steps 1 to 4."""
    journal, keys = store.journal, keys_held(store.signer)
    store.read_key(folder)
    if not store.has_new_key:  # another writer was first
        journal.use_secret(store.journal_secret())
        journal.forget()
        return
    store.write_manifest(folder)
    recorded = _key_records(folder)
    retired = {change.old for changes in recorded.values() for change in changes}
    earlier = [key for key in keys[keys.index(store.key) : -1] if key not in retired]
    # With no journal under any of them, the last one tried is the new key, under which it is rebuilt.
    for key in [*earlier, keys[-1]]:
        journal.use_secret(store.journal_secret(key))
        journal.forget()
        with suppress(FileNotFoundError):
            if journal.catch_up(folder.file(JOURNAL)):
                break
    store.earlier_keys = earlier
    try:
        recover(store, folder)
    finally:
        store.earlier_keys = []
    store.sync(folder)
    folder.replace(CHECKPOINT, note := store.sign(journal.head), PUBLIC)
    journal.use_secret(store.journal_secret())
    journal.restart(folder, journal.head, note)
    for index in recorded:
        if index >= journal.head.size:  # left by a stop in step 5
            with folder.subfolder(RECORDS) as records:
                records.remove(f"{index}.json")
                os.fsync(records.fd)


def record_new_key(store: LedgerStore, folder: LockedFolder) -> None:
    """Steps 5 and 6."""
    keys = keys_held(store.signer)
    reached = {store.key, *(changes[-1].new for changes in _key_records(folder).values())}
    if changes := store.signer.history[max(map(keys.index, reached.intersection(keys))) :]:
        store.append_record(folder, KEY_CHANGE, {"changes": [change.note for change in changes]})
    store.write_manifest(folder, keys[-1])


def _key_records(folder: LockedFolder) -> dict[int, list[KeyChange]]:
    files, found = record_files_in(folder.path), {}
    for index, record in read_records({at: files[path] for at, path in record_paths(files).items()}).items():
        if record.kind == KEY_CHANGE:
            with suppress(InputError):  # the verifier reports it
                found[index] = recorded_changes(record)
    return found
