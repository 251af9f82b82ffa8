"""Brings a ledger to a known state before a write: after other writers, a crash or a power cut."""

import os
from hashlib import sha256
from itertools import islice

from agentboundary._io.files import fsync, size_of, write_at
from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary._io.locks import LockedFolder
from agentboundary.errors import InputError
from agentboundary.ledger.journal import Head, Prepare
from agentboundary.ledger.layout import CHECKPOINT, JOURNAL, POLICIES, RECEIPTS
from agentboundary.ledger.policy_files import policy_files_in, policy_hash, policy_list, read_policy_files
from agentboundary.ledger.ranges import range_files_in, read_range
from agentboundary.ledger.record_file import Cursor, RecordFile
from agentboundary.ledger.records import (
    POLICY_SET,
    UPGRADE,
    Record,
    is_record_at,
    kind_of,
    read_records,
    record_files_in,
    record_path,
    record_paths,
)
from agentboundary.ledger.store import LedgerStore
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.hashes import compute_receipt_hash
from agentboundary.receipt.parsing import parse_json
from agentboundary.tlog.checkpoint import Checkpoint, is_signed_by_log_key
from agentboundary.tlog.merkle import MerkleTree
from agentboundary.tlog.notes import MAX_NOTE_BYTES, Note, normalize_pasted


def recover(store: LedgerStore, folder: LockedFolder) -> None:
    """Reads what other writers added, finishes or undoes a broken write, and checks the ledger's end."""
    journal = store.journal
    published = folder.read(CHECKPOINT, MAX_NOTE_BYTES)
    try:
        receipts = folder.file(RECEIPTS)
    except FileNotFoundError:
        store.refuse(f"{RECEIPTS} is missing")
    try:
        has_journal = journal.catch_up(folder.file(JOURNAL))
    except FileNotFoundError:
        journal.forget()
        has_journal = False
    if not has_journal or (
        published != journal.checkpoint and _is_ahead_of_journal(store, folder, published)
    ):
        _rebuild_journal(store, folder, published)
    if damage := _damage_to_end(receipts, journal.head):
        if journal.pending:
            store.refuse(damage)
        # An editor or git may have changed only the line ends, which the verifier accepts too.
        _rebuild_journal(store, folder, journal.checkpoint, damage)
    head = journal.head
    if head is not store.seen_head and head.size < store.seen_head.size:
        store.refuse(f"{RECEIPTS} has shrunk")
    if journal.pending:
        _resolve(store, folder, journal.pending)
    elif size_of(receipts) > head.receipts_bytes:
        _drop_torn_line(store, folder, head.receipts_bytes)
    if published != journal.checkpoint and not _is_cosigned(published, journal.checkpoint):
        store.publish(folder, journal.checkpoint)
    store.seen_head = journal.head


def _is_cosigned(published: bytes | None, own: bytes) -> bool:
    """Whether the published checkpoint is that one, with further signatures."""
    try:
        found, signed = Note.parse(normalize_pasted(published or b"")), Note.parse(own)
    except InputError:
        return False
    return found.text == signed.text and set(found.signatures) > set(signed.signatures)


def _damage_to_end(receipts: int, head: Head) -> str | None:
    """Says how the last line differs from the one that was written, if it does."""
    last_line = os.pread(receipts, head.last_line_bytes, head.receipts_bytes - head.last_line_bytes)
    if len(last_line) < head.last_line_bytes:
        return f"{RECEIPTS} has shrunk"
    return (
        f"{RECEIPTS} was edited" if last_line and sha256(last_line).digest() != head.last_line_hash else None
    )


def _own_checkpoint(store: LedgerStore, published: bytes | None) -> Checkpoint:
    """The published checkpoint, which must be one that this key signed for this ledger."""
    if published is None:
        store.refuse("its checkpoint is missing")
    try:
        note = Note.parse(normalize_pasted(published))
        checkpoint = Checkpoint.parse(note)
    except InputError as error:
        store.refuse(f"its checkpoint is damaged ({error})")
    keys = store.signer.verifier, *store.earlier_keys
    if not any(is_signed_by_log_key(note, key) for key in keys) or checkpoint.origin != store.origin:
        store.refuse("its checkpoint is not one that this key signed for this ledger")
    return checkpoint


def _is_ahead_of_journal(store: LedgerStore, folder: LockedFolder, published: bytes | None) -> bool:
    """Whether the checkpoint is newer than the journal. An older one is what a power cut leaves."""
    journal = store.journal
    if published and journal.pending and (new := _sign_if_written(store, folder, journal.pending)):
        old = journal.checkpoint
        if any(published == new[:cut] + old[cut:] for cut in range(len(new))):
            return False  # half overwritten, on storage that does not write a sector whole
    found = _own_checkpoint(store, published)
    known = store.checkpoint_of((journal.pending or journal).head)
    if found.size == known.size and found.root != known.root:
        store.refuse("its checkpoint belongs to another history")
    return found.size > known.size or (known.format == 1 and found.policy_count > known.policy_count)


def _prepared_bytes(store: LedgerStore, folder: LockedFolder, pending: Prepare) -> bytes:
    """What stands in receipts.jsonl where the prepared write goes."""
    start = store.journal.head.receipts_bytes
    return os.pread(folder.file(RECEIPTS), pending.head.receipts_bytes - start, start)


def _sign_if_written(store: LedgerStore, folder: LockedFolder, pending: Prepare) -> bytes | None:
    """If all the receipts of a prepared write are there, makes them durable and signs them."""
    if sha256(_prepared_bytes(store, folder, pending)).digest() != pending.receipts_hash:
        return None
    fsync(folder.file(JOURNAL))
    fsync(folder.file(RECEIPTS))
    return store.sign(pending.head)


def _resolve(store: LedgerStore, folder: LockedFolder, pending: Prepare) -> None:
    """Commits a prepared write if its receipts are all there, and rolls it back otherwise."""
    if note := _sign_if_written(store, folder, pending):
        _drop_torn_line(store, folder, pending.head.receipts_bytes)
        store.settle(folder, note)
        return
    if _own_checkpoint(store, folder.read(CHECKPOINT, MAX_NOTE_BYTES)) == store.checkpoint_of(pending.head):
        store.refuse(f"the end of {RECEIPTS} was cut or edited")
    start, tail = store.journal.head.receipts_bytes, _prepared_bytes(store, folder, pending)
    _drop_torn_line(store, folder, start + len(tail))
    _truncate(store, folder, start, tail)
    store.roll_back(folder, pending.arguments_from)


def _drop_torn_line(store: LedgerStore, folder: LockedFolder, end: int) -> None:
    receipts = folder.file(RECEIPTS)
    tail = os.pread(receipts, min(size_of(receipts) - end, MAX_RECORD_BYTES), end)
    if b"\n" in tail.lstrip() or len(tail) == MAX_RECORD_BYTES:
        store.refuse(f"no holder of the key wrote what follows byte {end} of {RECEIPTS}")
    _truncate(store, folder, end, tail)


def _truncate(store: LedgerStore, folder: LockedFolder, end: int, tail: bytes) -> None:
    if tail:
        store.set_aside(folder, "receipts", tail)
        os.ftruncate(folder.file(RECEIPTS), end)
        fsync(folder.file(RECEIPTS))


def _rebuild_journal(store: LedgerStore, folder: LockedFolder, note: bytes | None, damage: str = "") -> None:
    """Checks the whole ledger against that checkpoint, and starts a journal from that."""
    checkpoint = _own_checkpoint(store, note)
    file = RecordFile.of_descriptor(RECEIPTS, folder.file(RECEIPTS))
    tree, records = _archived_part(store, folder, file)
    end, data, link = 0, b"", None
    archived = tree.size
    try:
        for line in islice(file.lines(Cursor(archived)), max(0, checkpoint.size - archived)):
            end, data, receipt = line.end, line.data, parse_json(line.data)
            if receipt["receipt_hash"] != compute_receipt_hash(receipt):
                raise ValueError
            link = {name: receipt[name] for name in ("receipt_id", "receipt_hash")}
            store.journal.intents.pop(receipt["receipt_id"], None)
            if checkpoint.format != 1 and is_record_at(receipt, store.origin, line.index):
                records[line.index] = receipt
            tree.add([bytes.fromhex(receipt["receipt_hash"])])
    except (ValueError, TypeError, KeyError):
        store.refuse(damage or f"receipt {tree.size + 1} in {RECEIPTS} was edited")
    if archived and archived not in _recorded_ends(folder, records):
        store.refuse(f"{RECEIPTS} has shrunk, and no record says that its start was archived")
    policy_files = _signed_policy_files(store, folder, checkpoint, records)
    newline = b"\n" if data and not data.endswith(b"\n") else b""
    head = Head(
        peaks=tree.peaks,
        receipts_bytes=end + len(newline),
        last_link=link,
        last_line_bytes=len(data + newline),
        last_line_hash=sha256(data + newline).digest(),
        policy_peaks=MerkleTree().add(policy_files).peaks,
        format=checkpoint.format,
        record_count=len(records),
    )
    if store.checkpoint_of(head) != checkpoint:
        store.refuse(damage or "its receipts or policies are not those that the checkpoint signs")
    write_at(folder.file(RECEIPTS), newline, end)
    fsync(folder.file(RECEIPTS))
    store.journal.format = checkpoint.format
    store.journal.policy_sets = {
        one["arguments_hash"] for one in records.values() if kind_of(one) == POLICY_SET
    }
    store.journal.restart(folder, head, store.sign(head))


def _archived_part(
    store: LedgerStore, folder: LockedFolder, receipts: RecordFile
) -> tuple[MerkleTree, dict[int, Receipt]]:
    """The tree over the leaves that were archived, and the receipts of the records among them."""
    tree, archived = MerkleTree(), read_range(range_files_in(folder.path), receipts).archived
    stored, records = _stored_records(folder) if archived else [], {}
    for leaves in archived:
        for run in leaves.hashes(leaves.start, leaves.end):
            tree.add_packed(run)
        for record in stored:
            index = record.leaf_index
            if record.leaf in leaves.hashes(index, index + 1) and is_record_at(
                record.receipt, store.origin, index
            ):
                records[index] = record.receipt
    return tree, records


def _recorded_ends(folder: LockedFolder, receipts: dict[int, Receipt]) -> list[int]:
    """The indexes up to which the records with those receipts say that the ledger was archived."""
    from agentboundary.ledger.segments import chain_of_segments  # slow to import, and seldom needed

    counting = (one for one in _stored_records(folder) if receipts.get(one.leaf_index) == one.receipt)
    return [segment.end for segment in chain_of_segments(counting)]


def _stored_records(folder: LockedFolder) -> list[Record]:
    present = record_files_in(folder.path)
    return list(
        read_records({index: present[path] for index, path in record_paths(present).items()}).values()
    )


def _signed_policy_files(
    store: LedgerStore, folder: LockedFolder, checkpoint: Checkpoint, receipts: dict[int, Receipt]
) -> list[bytes]:
    """The policy files that the checkpoint counts, or that the records with those receipts name."""
    files = list(read_policy_files(policy_files_in(folder.path)).values())
    if checkpoint.format == 1:
        return files[: checkpoint.policy_count]
    records, named = {record.leaf_index: record for record in _stored_records(folder)}, set[str]()
    for index, receipt in receipts.items():
        if kind_of(receipt) in (UPGRADE, POLICY_SET):
            record = records.get(index)
            if not record or record.receipt != receipt or not (listed := policy_list(record)):
                store.refuse(f"{record_path(index)} was edited or removed")
            named.update(listed.policies)
    if set(map(policy_hash, files[: len(named)])) != named:
        store.refuse(f"a file in {POLICIES}/ was edited or removed")
    return files[: len(named)]
