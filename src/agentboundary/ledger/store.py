"""The protocol by which one write reaches a ledger's files. `recovery` handles a stop at any step.

1. Write a Prepare record to the journal, and fsync. It shows later that a holder of the key made the write.
2. Append the arguments. Up to 16 KiB go into the journal record; larger ones are fsynced to arguments.jsonl.
3. Append the receipts, and fsync. From here on the write has taken place.
4. Sign and publish the checkpoint. Only what is durable is signed, so no size ever has two signed roots.
5. Write a Settle record to the journal.
"""

import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NoReturn

from msgspec.structs import replace

from agentboundary._io.files import PUBLIC, fsync, size_of, write_at
from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary._io.locks import LockedFolder
from agentboundary.errors import InputError
from agentboundary.ledger.batches import SealedBatch, seal_batch
from agentboundary.ledger.entries import Entry
from agentboundary.ledger.errors import LedgerAltered, LedgerError, PolicyChanged
from agentboundary.ledger.journal import Head, Intent, Journal, Prepare, Settle, pack
from agentboundary.ledger.layout import (
    ARGUMENTS,
    CHECKPOINT,
    FORMAT,
    JOURNAL,
    MANIFEST,
    POLICIES,
    RECEIPTS,
    RECORDS,
    SET_ASIDE,
    WRITERS,
    Manifest,
    parse_manifest,
)
from agentboundary.ledger.policy_files import (
    parse_policy_file,
    policy_file,
    policy_files_in,
    policy_hash,
    read_policy_files,
)
from agentboundary.ledger.records import POLICY_SET, Record, draft_record
from agentboundary.receipt.hashes import compute_arguments_hash
from agentboundary.text import printable
from agentboundary.tlog.checkpoint import Checkpoint
from agentboundary.tlog.key_changes import parse_history
from agentboundary.tlog.merkle import MerkleTree
from agentboundary.tlog.notes import MAX_NOTE_BYTES, VerifierKey
from agentboundary.tlog.signing import Signer, keys_held

_MAX_INLINE_ARGUMENTS = 16 * 1024
_RECORD_OVERHEAD = 4096  # more than a head and a checkpoint take


class LedgerStore:
    """One ledger's files. Every method needs the folder under its lock."""

    def __init__(self, folder: LockedFolder, signer: Signer) -> None:
        self.signer = signer
        self._path = folder.path
        manifest = parse_manifest(folder.read(MANIFEST, MAX_NOTE_BYTES), str(folder.path / MANIFEST))
        self.origin = manifest.origin if manifest else f"{signer.verifier.name}/{os.urandom(12).hex()}"
        self.journal = Journal(self.journal_secret())
        self.key = keys_held(signer)[0]
        """The key that the manifest names. It is an earlier one than the signer's until the change is recorded."""
        self.earlier_keys: list[VerifierKey] = []
        """While the ledger moves to a new key, the others whose checkpoint is believed."""
        self.seen_head = Head()
        """The latest that this writer has seen, to which it never goes back."""
        if not manifest:
            self._create(folder)
        else:
            self.read_key(folder)

    @property
    def has_new_key(self) -> bool:
        return self.key != self.signer.verifier

    def journal_secret(self, key: VerifierKey | None = None) -> bytes:
        return self.signer.secret_for(f"journal 1 {self.origin}", key)

    def read_key(self, folder: LockedFolder) -> None:
        """Finds which of the signer's keys the ledger is under, and refuses one that has gone further."""
        manifest = parse_manifest(folder.read(MANIFEST, MAX_NOTE_BYTES), str(folder.path / MANIFEST))
        if not manifest or manifest.origin != self.origin:
            self.refuse(f"{MANIFEST} was edited or removed")
        history = []
        with suppress(InputError):  # a damaged history is the verifier's to report
            history = parse_history(manifest.key_changes)
        for change in history:
            if change.old == self.signer.verifier:
                raise LedgerError(
                    f"{folder.path}: your key {change.old} was retired at {change.time}. Use the new key's file"
                )
        if not (key := next((key for key in keys_held(self.signer) if str(key) == manifest.key), None)):
            raise LedgerError(
                f"{folder.path} is signed with key {printable(manifest.key, 140)}, and yours is "
                f"{self.signer.verifier}. Use that key, or another folder"
            )
        self.key = key

    def write_intents(self, folder: LockedFolder, intents: list[Intent]) -> None:
        """Makes the intents durable, after checking that the disk has room for their receipts."""
        receipt_bytes = arguments_bytes = 0
        for intent in intents:
            receipt_bytes += len(intent.draft) + 1024
            arguments_bytes += len(intent.arguments or b"") + 128
            if intent.openings or intent.secrets or intent.erased or intent.key:
                rest = intent.openings, intent.secrets, intent.erased, intent.key, intent.wait
                arguments_bytes += len(pack(rest))
        head = self.journal.head
        longest = max(head.receipts_bytes + receipt_bytes, head.arguments_bytes + arguments_bytes)
        folder.require_room(receipt_bytes + arguments_bytes, longest)
        self._make_room(folder, receipt_bytes + 2 * arguments_bytes + _RECORD_OVERHEAD)
        self.journal.write(folder, *intents, durable=True)

    def append_record(
        self, folder: LockedFolder, kind: str, content: dict[str, Any], new_policies: Iterable[bytes] = ()
    ) -> Record:
        """Makes the record's file durable, then appends its receipt. `new_policies` are files that it binds."""
        index = self.journal.head.size
        record = Record(index, draft_record(kind, content, self.origin, index), content)
        batch = seal_batch(self.journal.head, [Entry(record.receipt)])
        if len(data := record.encode()) > MAX_RECORD_BYTES:
            raise InputError(f"one record of a ledger may take at most {MAX_RECORD_BYTES // 2**20} MB")
        with folder.subfolder(RECORDS) as records:
            records.replace(f"{index}.json", data, PUBLIC)
        head = batch.head
        policy_peaks = MerkleTree(head.policy_peaks).add(new_policies).peaks
        head = replace(head, format=FORMAT, record_count=head.record_count + 1, policy_peaks=policy_peaks)
        policy_set = record.receipt["arguments_hash"] if kind == POLICY_SET else None
        self.commit(folder, batch._replace(head=head), [], policy_set)
        return record

    def record_policy_set(self, folder: LockedFolder, entries: Iterable[Mapping[str, Any]]) -> None:
        """Stores the policies that are new, and records the set unless it has a record."""
        files = self.signed_policy_files(folder)
        stored = {_identity(parse_policy_file(data) or {}): data for data in files}
        new: dict[str, bytes] = {}
        hashes: dict[str, None] = {}
        for entry in entries:
            name, data = policy_file(len(files) + len(new) + 1, entry)
            if _identity(entry) not in stored:
                stored[_identity(entry)] = new[name] = data
            elif stored[_identity(entry)] != data:
                raise PolicyChanged(
                    f"policy {entry['name']} version {entry['version']} differs from the one stored in "
                    f"{self._path}, which receipts may rest on. Give the new text a new version"
                )
            hashes[policy_hash(data)] = None
        content = {"policies": list(hashes)}
        if compute_arguments_hash(content) not in self.journal.policy_sets:
            with folder.subfolder(POLICIES) as policies:
                for name, data in new.items():
                    policies.replace(name, data, PUBLIC)
            self.append_record(folder, POLICY_SET, content, new.values())

    def commit(
        self, folder: LockedFolder, batch: SealedBatch, closes: list[str], policy_set: str | None = None
    ) -> None:
        """Appends the lines and signs the new head. `closes` names the intents that these receipts end."""
        head, receipts, arguments = batch.head, batch.receipts, batch.arguments
        arguments_file, receipts_file = self.restore_arguments(folder), folder.file(RECEIPTS)
        before = self.journal.head
        start = size_of(arguments_file)
        if start != before.arguments_bytes and start and os.pread(arguments_file, 1, start - 1) != b"\n":
            arguments = b"\n" + arguments
        inline = arguments if len(arguments) <= _MAX_INLINE_ARGUMENTS else b""
        head = replace(head, arguments_bytes=start + len(arguments))
        self._make_room(folder, len(inline) + 40 * len(closes) + _RECORD_OVERHEAD)
        self.journal.prepare(folder, Prepare(head, batch.receipts_hash, closes, start, inline, policy_set))
        text = self.checkpoint_of(head).text()  # while the disk is busy
        try:
            fsync(folder.file(JOURNAL))
            write_at(arguments_file, arguments, start)
            if arguments and not inline:
                fsync(arguments_file)
            write_at(receipts_file, receipts, before.receipts_bytes)
            fsync(receipts_file)
        except OSError:
            with suppress(OSError):
                os.ftruncate(receipts_file, before.receipts_bytes)
                self.roll_back(folder, start)
            raise
        self.settle(folder, self._sign_text(text))

    def compact_journal(self, folder: LockedFolder, room: int = 0) -> None:
        """Starts the journal afresh, which also rids it of the arguments of finished actions."""
        self.sync(folder)
        self.journal.restart(folder, self.journal.head, self.journal.checkpoint, room)

    def sync(self, folder: LockedFolder) -> None:
        """Makes durable what so far only the journal would restore."""
        fsync(self.restore_arguments(folder))
        fsync(folder.file(CHECKPOINT))

    def restore_arguments(self, folder: LockedFolder) -> int:
        """Opens arguments.jsonl, putting back from the journal any lines that a power cut took."""
        journal = self.journal
        try:
            descriptor = folder.file(ARGUMENTS)
        except FileNotFoundError:  # it was withheld, and starts again
            journal.restart(folder, replace(journal.head, arguments_bytes=0), journal.checkpoint)
            folder.replace(ARGUMENTS, b"")
            return folder.file(ARGUMENTS)
        if size_of(descriptor) < journal.head.arguments_bytes:
            for start, lines in journal.unsynced_arguments:
                if start <= size_of(descriptor) < start + len(lines):
                    if not lines.startswith(os.pread(descriptor, len(lines), start)):
                        break  # shortened on purpose
                    write_at(descriptor, lines, start)
        return descriptor

    def signed_policy_files(self, folder: LockedFolder) -> list[bytes]:
        """The policy files that the head covers, checked against it. Any further ones are set aside."""
        signed, files = (
            MerkleTree(self.journal.head.policy_peaks),
            read_policy_files(policy_files_in(folder.path)),
        )
        count, contents = signed.size, list(files.values())
        if MerkleTree().add(contents[:count]).root != signed.root:
            self.refuse(f"a file in {POLICIES}/ was edited or removed")
        for name in list(files)[count:]:
            self.set_aside(folder, "policy", files[name])
            with folder.subfolder(POLICIES) as policies:
                policies.remove(os.path.basename(name))
        return contents[:count]

    def refuse(self, cause: str) -> NoReturn:
        raise LedgerAltered(
            f"{self._path} was altered, so nothing more is written to it: {cause}. "
            "Examine it with `agentboundary verify`, then restore it or use a new folder"
        )

    def _create(self, folder: LockedFolder) -> None:
        """Makes an empty ledger. The manifest comes last, so a half-made ledger is simply made again."""
        published = folder.read(CHECKPOINT, MAX_NOTE_BYTES)
        used = folder.read(RECEIPTS, 1) or folder.read(ARGUMENTS, 1) or folder.read(MANIFEST, 1)
        if used or (published and published.split(b"\n")[1:2] != [b"0"]):
            raise LedgerAltered(
                f"{folder.path} holds records, but no readable {MANIFEST}: it is not a ledger, or an altered "
                "one. Restore that file or use a new folder"
            )
        for name in (WRITERS, SET_ASIDE, RECORDS, *([] if published else [JOURNAL])):
            if os.path.lexists(folder.path / name):
                raise LedgerError(f"{folder.path / name} is in the way; give the ledger a folder of its own")
        with folder.subfolder(POLICIES) as policies:
            if os.listdir(policies.fd):
                raise LedgerError(f"{policies.path} holds other files; give the ledger a folder of its own")
        folder.replace(RECEIPTS, b"", PUBLIC)
        folder.replace(ARGUMENTS, b"")
        folder.replace(CHECKPOINT, note := self.sign(head := Head(format=FORMAT)), PUBLIC)
        self.journal.restart(folder, head, note)
        self.write_manifest(folder)

    def write_manifest(self, folder: LockedFolder, key: VerifierKey | None = None) -> None:
        key, history = key or self.key, [change.note for change in self.signer.history]
        folder.replace(MANIFEST, Manifest(self.origin, str(key), FORMAT, history).encode(), PUBLIC)
        self.key = key

    def checkpoint_of(self, head: Head) -> Checkpoint:
        policies = MerkleTree(head.policy_peaks) if head.format == 1 else None
        return Checkpoint.of(self.origin, MerkleTree(head.peaks), policies)

    def sign(self, head: Head) -> bytes:
        return self._sign_text(self.checkpoint_of(head).text())

    def _sign_text(self, text: str) -> bytes:
        return self.signer.sign_note(text, None if self.journal.format == 1 else self.origin)

    def settle(self, folder: LockedFolder, note: bytes) -> None:
        """Publishes the checkpoint of the prepared write, and marks that write as done."""
        self.publish(folder, note)
        self.journal.write(folder, Settle(note), durable=False)
        self.seen_head = self.journal.head

    def roll_back(self, folder: LockedFolder, arguments_from: int) -> None:
        """Drops the arguments of the prepared write, and marks that write as undone."""
        with suppress(FileNotFoundError):
            arguments = folder.file(ARGUMENTS)
            os.ftruncate(arguments, min(arguments_from, size_of(arguments)))
        self.journal.write(folder, Settle(None), durable=False)

    def publish(self, folder: LockedFolder, note: bytes) -> None:
        descriptor = folder.file(CHECKPOINT)
        if size_of(descriptor) == len(note) <= 512:
            write_at(descriptor, note, 0)  # one sector, which a disk writes whole or not at all
        else:
            folder.replace(CHECKPOINT, note, PUBLIC)

    def _make_room(self, folder: LockedFolder, needed: int) -> None:
        if not self.journal.has_room(needed):
            self.compact_journal(folder, needed)

    def set_aside(self, folder: LockedFolder, kind: str, data: bytes) -> None:
        """Keeps what an unfinished write left behind, where nothing reads it."""
        with folder.subfolder(SET_ASIDE) as aside:
            aside.replace(f"{time.time_ns()}-{kind}.torn", data)


def _identity(policy: Mapping[str, Any]) -> tuple[object, object]:
    return policy.get("name"), policy.get("version")
