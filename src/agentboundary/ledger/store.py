"""The write protocol, and recovery from a stop at any step of it.

1. Announce the write in the journal, and sync. This shows later that a holder of the key made it.
2. Append the arguments. A few ride in the announcement; many are synced here.
3. Append the receipts, and sync. From here on the write has taken place.
4. Write the checkpoint, which is thus never ahead of the receipts.
5. Settle the announcement.
"""

import os
import time
from contextlib import suppress
from hashlib import sha256
from typing import NoReturn

from msgspec.structs import replace

from agentboundary._io.files import PRIVATE, PUBLIC, fsync, size_of, write_at
from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary._io.locks import LockedFolder
from agentboundary.errors import InputError
from agentboundary.ledger.errors import LedgerAltered, LedgerError
from agentboundary.ledger.journal import Head, Intent, Journal, Prepare, Settle
from agentboundary.ledger.keys import SigningKey
from agentboundary.ledger.layout import (
    ARGUMENTS,
    CHECKPOINT,
    JOURNAL,
    MANIFEST,
    MAX_NOTE_BYTES,
    POLICIES,
    RECEIPTS,
    SET_ASIDE,
    WRITERS,
    Manifest,
    parse_manifest,
)
from agentboundary.ledger.merkle import Tree
from agentboundary.ledger.notes import Checkpoint, Note
from agentboundary.ledger.policy_files import read_policy_files
from agentboundary.receipt.hashes import compute_receipt_hash
from agentboundary.receipt.parsing import parse_json
from agentboundary.text import printable

_MOST_RIDING_ARGUMENTS = 16 * 1024
_RECORD_OVERHEAD = 4096  # more than a head and a checkpoint take


class Store:
    """One ledger's files. Every method needs the folder under its lock."""

    def __init__(self, folder: LockedFolder, key: SigningKey) -> None:
        self._key = key
        self._path = folder.path
        manifest = parse_manifest(folder.read(MANIFEST, MAX_NOTE_BYTES), str(folder.path / MANIFEST))
        self.origin = manifest.origin if manifest else f"{key.verifier.name}/{os.urandom(12).hex()}"
        self.journal = Journal(key, self.origin)
        self._seen_bytes = 0
        if not manifest:
            self._create(folder)
        elif manifest.key != str(key.verifier):
            raise LedgerError(
                f"{folder.path} is signed with key {printable(manifest.key, 140)}, and yours is "
                f"{key.verifier}. Use that key, or another folder"
            )

    def make_current(self, folder: LockedFolder) -> None:
        """Catches up with other writers, finishes or undoes a broken write, and checks the ledger's end."""
        journal = self.journal
        published = folder.read(CHECKPOINT, MAX_NOTE_BYTES)
        try:
            receipts = folder.file(RECEIPTS)
        except FileNotFoundError:
            self.refuse(f"{RECEIPTS} is missing")
        if not journal.catch_up(folder) or (published != journal.checkpoint and self._outruns(published)):
            self._rebuild(folder, published)
        head = journal.head
        if size_of(receipts) < head.receipts_bytes or head.receipts_bytes < self._seen_bytes:
            self.refuse(f"{RECEIPTS} has shrunk")
        last_line = os.pread(receipts, head.last_line_bytes, head.receipts_bytes - head.last_line_bytes)
        if last_line and sha256(last_line).digest() != head.last_line_hash:
            self.refuse(f"{RECEIPTS} was edited")
        if journal.pending:
            self._resolve(folder, journal.pending)
        elif size_of(receipts) > head.receipts_bytes:
            self._drop_torn_line(folder, head.receipts_bytes)
        if published != journal.checkpoint:
            self._publish(folder, journal.checkpoint)
        self._seen_bytes = journal.head.receipts_bytes

    def intend(self, folder: LockedFolder, intents: list[Intent]) -> None:
        """Also makes sure, as far as one can beforehand, that the receipts will fit."""
        receipt_bytes = arguments_bytes = 0
        for intent in intents:
            receipt_bytes += len(intent.draft) + 1024
            arguments_bytes += len(intent.arguments or b"") + 128
        head = self.journal.head
        longest = max(head.receipts_bytes + receipt_bytes, head.arguments_bytes + arguments_bytes)
        folder.require_room(receipt_bytes + arguments_bytes, longest)
        self._make_room(folder, receipt_bytes + 2 * arguments_bytes + _RECORD_OVERHEAD)
        for intent in intents:
            self.journal.write(folder, intent, durable=intent is intents[-1])

    def commit(
        self, folder: LockedFolder, head: Head, receipts: bytes, arguments: bytes, closes: list[str]
    ) -> None:
        """Takes the ledger to that head, whose length of arguments.jsonl is filled in here."""
        arguments_file, receipts_file = self.whole_arguments(folder), folder.file(RECEIPTS)
        before = self.journal.head
        start = size_of(arguments_file)
        if start != before.arguments_bytes and start and os.pread(arguments_file, 1, start - 1) != b"\n":
            arguments = b"\n" + arguments
        riding = arguments if len(arguments) <= _MOST_RIDING_ARGUMENTS else b""
        head = replace(head, arguments_bytes=start + len(arguments))
        self._make_room(folder, len(riding) + 40 * len(closes) + _RECORD_OVERHEAD)
        self.journal.announce(folder, Prepare(head, sha256(receipts).digest(), closes, start, riding))
        note = self._sign(head)  # while the disk is busy; nobody sees it before step 4
        try:
            fsync(folder.file(JOURNAL))
            write_at(arguments_file, arguments, start)
            if arguments and not riding:
                fsync(arguments_file)
            write_at(receipts_file, receipts, before.receipts_bytes)
            fsync(receipts_file)
        except OSError:
            with suppress(OSError):
                os.ftruncate(receipts_file, before.receipts_bytes)
                self._abandon(folder, start)
            raise
        self._conclude(folder, head, note)

    def tidy(self, folder: LockedFolder, room: int = 0) -> None:
        """Starts the journal afresh, which also rids it of the arguments of finished actions."""
        fsync(self.whole_arguments(folder))
        fsync(folder.file(CHECKPOINT))
        self.journal.restart(folder, self.journal.head, self.journal.checkpoint, room)

    def whole_arguments(self, folder: LockedFolder) -> int:
        """The file, with any lines put back that a power cut took. If it was withheld, it starts again."""
        journal = self.journal
        try:
            descriptor = folder.file(ARGUMENTS)
        except FileNotFoundError:
            journal.restart(folder, replace(journal.head, arguments_bytes=0), journal.checkpoint)
            folder.replace(ARGUMENTS, b"", PRIVATE)
            return folder.file(ARGUMENTS)
        if size_of(descriptor) < journal.head.arguments_bytes:
            for start, lines in journal.unsynced_arguments:
                if start <= size_of(descriptor) < start + len(lines):
                    if not lines.startswith(os.pread(descriptor, len(lines), start)):
                        break  # shortened on purpose
                    write_at(descriptor, lines, start)
        return descriptor

    def signed_policy_files(self, folder: LockedFolder) -> list[bytes]:
        """Checks them against the head, and sets aside any that follow."""
        signed, files = Tree(self.journal.head.policy_peaks), read_policy_files(folder.path / POLICIES)
        count, contents = signed.size, list(files.values())
        if Tree().add(contents[:count]).root != signed.root:
            self.refuse(f"a file in {POLICIES}/ was edited or removed")
        for name in list(files)[count:]:
            self._set_aside(folder, "policy", files[name])
            with folder.subfolder(POLICIES) as policies:
                policies.remove(name)
        return contents[:count]

    def refuse(self, cause: str) -> NoReturn:
        raise LedgerAltered(
            f"{self._path} was altered, so nothing more is written to it: {cause}. "
            "Examine it with `agentboundary verify`, then restore it or use a new folder"
        )

    def _create(self, folder: LockedFolder) -> None:
        """The manifest comes last, so a half-made ledger is simply made again."""
        published = folder.read(CHECKPOINT, MAX_NOTE_BYTES)
        used = folder.read(RECEIPTS, 1) or folder.read(ARGUMENTS, 1) or folder.read(MANIFEST, 1)
        if used or (published and published.split(b"\n")[1:2] != [b"0"]):
            raise LedgerAltered(
                f"{folder.path} holds records, but no readable {MANIFEST}: it is not a ledger, or an altered "
                "one. Restore that file or use a new folder"
            )
        for name in (WRITERS, SET_ASIDE) if published else (WRITERS, SET_ASIDE, JOURNAL):
            if os.path.lexists(folder.path / name):
                raise LedgerError(f"{folder.path / name} is in the way; give the ledger a folder of its own")
        with folder.subfolder(POLICIES) as policies:
            if os.listdir(policies.fd):
                raise LedgerError(f"{policies.path} holds other files; give the ledger a folder of its own")
        note = self._sign(Head())
        folder.replace(RECEIPTS, b"", PUBLIC)
        folder.replace(ARGUMENTS, b"", PRIVATE)
        folder.replace(CHECKPOINT, note, PUBLIC)
        self.journal.restart(folder, Head(), note)
        folder.replace(MANIFEST, Manifest(self.origin, str(self._key.verifier)).encode(), PUBLIC)

    def _checkpoint(self, head: Head) -> Checkpoint:
        tree, policies = Tree(head.peaks), Tree(head.policy_peaks)
        return Checkpoint(self.origin, tree.size, tree.root, policies.size, policies.root)

    def _sign(self, head: Head) -> bytes:
        return self._key.sign_note(self._checkpoint(head).text())

    def _conclude(self, folder: LockedFolder, head: Head, note: bytes) -> None:
        self._publish(folder, note)
        self.journal.write(folder, Settle(note), durable=False)
        self._seen_bytes = head.receipts_bytes

    def _abandon(self, folder: LockedFolder, arguments_from: int) -> None:
        with suppress(FileNotFoundError):
            arguments = folder.file(ARGUMENTS)
            os.ftruncate(arguments, min(arguments_from, size_of(arguments)))
        self.journal.write(folder, Settle(None), durable=False)

    def _publish(self, folder: LockedFolder, note: bytes) -> None:
        descriptor = folder.file(CHECKPOINT)
        if size_of(descriptor) == len(note) <= 512:
            write_at(descriptor, note, 0)  # one sector, which a disk writes whole or not at all
        else:
            folder.replace(CHECKPOINT, note, PUBLIC)

    def _make_room(self, folder: LockedFolder, needed: int) -> None:
        if not self.journal.has_room(needed):
            self.tidy(folder, needed)

    def _own_checkpoint(self, published: bytes | None) -> Checkpoint:
        if published is None:
            self.refuse("its checkpoint is missing")
        try:
            note = Note.parse(published)
            checkpoint = Checkpoint.parse(note)
        except InputError as error:
            self.refuse(f"its checkpoint is damaged ({error})")
        if not note.is_signed_by(self._key.verifier) or checkpoint.origin != self.origin:
            self.refuse("its checkpoint is not one that this key signed for this ledger")
        return checkpoint

    def _outruns(self, published: bytes | None) -> bool:
        """Whether the checkpoint is newer than the journal. An older one is what a power cut leaves."""
        if published and self.journal.pending:
            old, new = self.journal.checkpoint, self._sign(self.journal.pending.head)
            if any(published == new[:cut] + old[cut:] for cut in range(len(new))):
                return False  # half overwritten, on storage that does not write a sector whole
        found = self._own_checkpoint(published)
        known = self._checkpoint((self.journal.pending or self.journal).head)
        if found.size == known.size and found.root != known.root:
            self.refuse("its checkpoint belongs to another history")
        return found.size > known.size or found.policy_count > known.policy_count

    def _resolve(self, folder: LockedFolder, pending: Prepare) -> None:
        """Finishes the announced write if its receipts are all there, and undoes it otherwise."""
        receipts, start = folder.file(RECEIPTS), self.journal.head.receipts_bytes
        tail = os.pread(receipts, pending.head.receipts_bytes - start, start)
        if sha256(tail).digest() == pending.receipts_hash:
            self._drop_torn_line(folder, pending.head.receipts_bytes)
            fsync(receipts)
            self._conclude(folder, pending.head, self._sign(pending.head))
            return
        if self._own_checkpoint(folder.read(CHECKPOINT, MAX_NOTE_BYTES)) == self._checkpoint(pending.head):
            self.refuse(f"the end of {RECEIPTS} was cut or edited")
        self._drop_torn_line(folder, start + len(tail))
        self._cut(folder, start, tail)
        self._abandon(folder, pending.arguments_from)

    def _drop_torn_line(self, folder: LockedFolder, end: int) -> None:
        receipts = folder.file(RECEIPTS)
        tail = os.pread(receipts, min(size_of(receipts) - end, MAX_RECORD_BYTES), end)
        if b"\n" in tail.lstrip() or len(tail) == MAX_RECORD_BYTES:
            self.refuse(f"no holder of the key wrote what follows byte {end} of {RECEIPTS}")
        self._cut(folder, end, tail)

    def _cut(self, folder: LockedFolder, end: int, tail: bytes) -> None:
        if tail:
            self._set_aside(folder, "receipts", tail)
            os.ftruncate(folder.file(RECEIPTS), end)
            fsync(folder.file(RECEIPTS))

    def _set_aside(self, folder: LockedFolder, kind: str, data: bytes) -> None:
        with folder.subfolder(SET_ASIDE) as aside:
            aside.replace(f"{time.time_ns()}-{kind}.torn", data, PRIVATE)

    def _rebuild(self, folder: LockedFolder, published: bytes | None) -> None:
        """Without a current journal, only the checkpoint shows what a key holder wrote: check it all."""
        checkpoint, tree = self._own_checkpoint(published), Tree()
        end, line, receipt = 0, b"", {}
        with open(folder.file(RECEIPTS), "rb", closefd=False) as file:
            file.seek(0)
            for number in range(1, checkpoint.size + 1):
                line = file.readline(MAX_RECORD_BYTES)
                try:
                    receipt = parse_json(line)
                    if not line.endswith(b"\n") or receipt["receipt_hash"] != compute_receipt_hash(receipt):
                        raise ValueError
                    self.journal.intents.pop(receipt["receipt_id"], None)
                except (ValueError, TypeError, KeyError):
                    self.refuse(f"line {number} of {RECEIPTS} is missing or was edited")
                tree.add([bytes.fromhex(receipt["receipt_hash"])])
                end += len(line)
        policy_files = list(read_policy_files(folder.path / POLICIES).values())[: checkpoint.policy_count]
        head = Head(
            peaks=tree.peaks,
            receipts_bytes=end,
            last_link={name: receipt[name] for name in ("receipt_id", "receipt_hash")} if end else None,
            last_line_bytes=len(line),
            last_line_hash=sha256(line).digest(),
            policy_peaks=Tree().add(policy_files).peaks,
        )
        if self._checkpoint(head) != checkpoint:
            self.refuse("its receipts or policies are not those that the checkpoint signs")
        self.journal.restart(folder, head, self._sign(head))
