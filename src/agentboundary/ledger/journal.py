"""The write-ahead log: intents of actions under way, and each write before it happens.

A record is a 4-byte length, a MessagePack value and a 16-byte tag. Each tag is a MAC over the
record and the tag before it, so only a holder of the signing key can add one. Reading stops at the
first bad tag, which is how a torn record and a forged one are both ignored. The file is padded with
zeros and written in place, which makes an fsync cheaper than that of an append.
"""

import os
from contextlib import suppress
from hashlib import blake2b, sha256
from hmac import compare_digest
from pathlib import Path
from typing import Any

import msgspec

from agentboundary._io.encryption import decrypt, encrypt
from agentboundary._io.files import fsync, size_of, start_writeback, write_at
from agentboundary._io.locks import LockedFolder
from agentboundary.ledger.entries import Entry, Fields
from agentboundary.ledger.layout import FORMAT, JOURNAL
from agentboundary.ledger.writer_lock import is_writer_alive
from agentboundary.tlog.merkle import MerkleTree

_TAG_BYTES = 16
# What the first tag covers in place of a tag before it. Release 0.1 takes a later format's journal for a forgery.
_FIRST_LINK = {1: b"", 2: b"format 2"}
_LEAST_SPARE, _MOST_SPARE = 16 * 1024, 512 * 1024


class Head(msgspec.Struct, array_like=True, frozen=True):
    """All that a writer needs to extend the ledger without reading it."""

    peaks: list[bytes] = []
    receipts_bytes: int = 0
    arguments_bytes: int = 0
    last_link: dict[str, str] | None = None
    last_line_bytes: int = 0
    last_line_hash: bytes = b""
    policy_peaks: list[bytes] = []
    format: int = 1
    """That of its checkpoint. Release 0.1 wrote heads without it."""
    record_count: int = 0

    @property
    def size(self) -> int:
        """The number of leaves: actions and records."""
        return MerkleTree(self.peaks).size


class Start(msgspec.Struct, array_like=True, tag="start"):
    """The first record. Its salt keeps the records of an earlier journal from being replayed in this one."""

    salt: bytes
    head: Head
    checkpoint: bytes
    policy_sets: list[str] = []
    """The content hash of each policy set that has a record."""
    format: int = 1


class Wait(msgspec.Struct, array_like=True, frozen=True):
    """The state of a detached action that waits for a person."""

    since: str
    deadline: float
    """In seconds since 1970."""
    timeout: float
    votes: bytes = b"[]"
    announce_at: float | None = None
    """Until a webhook has been told of it, when any process may try again."""


class Intent(msgspec.Struct, array_like=True, tag="intent"):
    """An action under way. It belongs to one writer or, if it has a key, to any process that knows the key."""

    receipt_id: str
    owner: str
    key: str | None
    draft: msgspec.Raw
    arguments: bytes | None
    openings: bytes | None = None
    secrets: bytes | None = None
    """Encrypted under the journal's key."""
    erased: Fields | None = None
    """What must be left out of the arguments whenever they are written again."""
    wait: Wait | None = None
    holder: str = ""
    """Which call of a recorder's client took the action up, if its id does not tell."""

    def unpack_draft(self) -> dict[str, Any]:
        return msgspec.msgpack.decode(self.draft, type=dict[str, Any])


class Prepare(msgspec.Struct, array_like=True, tag="prepare"):
    """A write about to happen. `arguments` holds its lines for arguments.jsonl, unless that file is fsynced."""

    head: Head
    receipts_hash: bytes
    closes: list[str]
    arguments_from: int
    arguments: bytes
    policy_set: str | None = None


class Settle(msgspec.Struct, array_like=True, tag="settle"):
    """Ends the prepared write: with its checkpoint if it took place, or with None."""

    checkpoint: bytes | None


Record = Start | Intent | Prepare | Settle

pack = msgspec.msgpack.Encoder().encode
_unpack = msgspec.msgpack.Decoder(Record).decode


class Journal:
    """The state that the journal's records add up to. Every method needs the ledger's lock."""

    def __init__(self, secret: bytes | None) -> None:
        """Without the MAC key, records are read unauthenticated and none can be written."""
        self.holders: dict[str, str] = {}
        self.forget()
        self.use_secret(secret)

    def use_secret(self, secret: bytes | None) -> None:
        """Changes the MAC key. `forget` or `restart` must follow."""
        self._keyed = blake2b(key=secret or b"", digest_size=_TAG_BYTES)
        self._checks_tags = secret is not None
        for intent in self.intents.values():
            if intent.secrets:
                intent.secrets = encrypt(secret or b"", decrypt(self._secret, intent.secrets))
        self._secret: bytes = secret or b""

    def intent_for(self, entry: Entry, owner: str, key: str | None) -> Intent:
        """Only a detached action has its secrets stored, since another process must run it."""
        receipt_id, erased = entry.draft["receipt_id"], None
        if (earlier := self.intents.get(receipt_id)) and (erased := earlier.erased) is not None:
            entry = entry.erased(erased)
        secrets = encrypt(self._secret, entry.secrets) if entry.secrets and key is not None else None
        draft = msgspec.Raw(pack(entry.draft))
        stored = entry.arguments, entry.openings, secrets, erased
        return Intent(receipt_id, owner, key, draft, *stored, holder=self.holders.get(receipt_id, ""))

    def entry_of(self, receipt_id: str) -> Entry:
        """The entry that an open intent stands for."""
        intent = self.intents[receipt_id]
        secrets = intent.secrets and decrypt(self._secret, intent.secrets)
        return Entry(intent.unpack_draft(), intent.arguments, intent.openings, secrets)

    def forget(self) -> None:
        """Drops what is known, so that the next `catch_up` reads it from disk."""
        self.format = FORMAT
        self.head = Head()
        self.policy_sets: set[str] = set()
        self.checkpoint = b""
        self.intents: dict[str, Intent] = {}
        self.detached: dict[str, Intent] = {}
        """Those of the intents that have a key, by that key. Many may wait, so no write goes through them."""
        self.owned: dict[str, Intent] = {}
        """The others, by their ids."""
        self.pending: Prepare | None = None
        self.unsynced_arguments: list[tuple[int, bytes]] = []
        self._end = self._capacity = 0
        self._tag = b""

    def catch_up(self, descriptor: int) -> bool:
        """Reads what other writers have added. Returns whether the file is an authentic journal."""
        seam = os.pread(descriptor, _TAG_BYTES + 4, self._end - _TAG_BYTES) if self._end else b""
        if seam[:_TAG_BYTES] != self._tag or not self._end:
            self.forget()
            self._capacity = size_of(descriptor)
            seam = bytes(_TAG_BYTES) + os.pread(descriptor, 4, 0)
        length = int.from_bytes(seam[_TAG_BYTES:])
        while length and self._end + 4 + length + _TAG_BYTES <= self._capacity:
            data = os.pread(descriptor, length + _TAG_BYTES + 4, self._end + 4)
            body, tag = data[:length], data[length : length + _TAG_BYTES]
            if self._checks_tags and not self._is_authentic(body, tag):
                break
            try:
                self._apply(_unpack(body), length, tag)
            except (ValueError, msgspec.DecodeError, RecursionError):
                break
            length = int.from_bytes(data[length + _TAG_BYTES :])
        return bool(self._end)

    def orphans(self, ledger: Path) -> list[Intent]:
        """The intents whose writer has died."""
        owners = {intent.owner for intent in self.owned.values()}
        dead = {owner for owner in owners if owner and not is_writer_alive(ledger, owner)}
        return [intent for intent in self.owned.values() if intent.owner in dead] if dead else []

    def has_room(self, needed: int) -> bool:
        return self._end + needed <= self._capacity

    def write(self, folder: LockedFolder, *records: Record, durable: bool) -> None:
        """Appends records, for which the caller has made room."""
        descriptor, tag, frames = folder.file(JOURNAL), self._tag, []
        for record in records:
            frame, tag = self._frame(record, tag)
            frames.append(frame)
        data = b"".join([*frames, bytes(4)])
        assert self.has_room(len(data))
        try:
            write_at(descriptor, data, self._end)
            if durable:
                fsync(descriptor)
        except OSError:
            with suppress(OSError):  # the caller is told that it failed, so nobody may act on it
                write_at(descriptor, bytes(4), self._end)
            raise
        for record, frame in zip(records, frames, strict=True):
            self._apply(record, len(frame) - 4 - _TAG_BYTES, frame[-_TAG_BYTES:])

    def prepare(self, folder: LockedFolder, prepare: Prepare) -> None:
        """Appends the record and starts its writeback. The caller fsyncs."""
        start = self._end
        self.write(folder, prepare, durable=False)
        start_writeback(folder.file(JOURNAL), start, self._end - start)

    def restart(self, folder: LockedFolder, head: Head, checkpoint: bytes, room: int = 0) -> None:
        """Replaces the file by one with only that head and the open intents."""
        content, tag = bytearray(), _FIRST_LINK[self.format]
        start = Start(os.urandom(16), head, checkpoint, list(self.policy_sets), self.format)
        records: list[Record] = [start, *self.intents.values()]
        for record in records:
            frame, tag = self._frame(record, tag)
            content += frame
        # A busy ledger gets a longer file, and so fewer restarts.
        wanted = max(min(2 * self._capacity, _MOST_SPARE) if room else 0, len(content) // 2)
        spare = max(min(wanted, folder.free_bytes() // 4), _LEAST_SPARE)
        content += bytes(room + spare)
        folder.replace(JOURNAL, content)
        del content, records  # a large commit's intents are about to be read again
        self.forget()
        self.catch_up(folder.file(JOURNAL))

    def _frame(self, record: Record, previous_tag: bytes) -> tuple[bytes, bytes]:
        body = pack(record)
        tag = self._tag_for(body, previous_tag)
        return len(body).to_bytes(4) + body + tag, tag

    def _is_authentic(self, body: bytes, tag: bytes) -> bool:
        if self._end:
            return compare_digest(tag, self._tag_for(body, self._tag))
        return any(compare_digest(tag, self._tag_for(body, link)) for link in _FIRST_LINK.values())

    def _tag_for(self, body: bytes, previous_tag: bytes) -> bytes:
        keyed = self._keyed.copy()
        keyed.update(sha256(previous_tag.ljust(_TAG_BYTES, b"\0") + body).digest())
        return keyed.digest()

    def _open(self, intent: Intent) -> None:
        if (earlier := self.intents.get(intent.receipt_id)) and earlier.key != intent.key:
            self._close(intent.receipt_id)
        self.intents[intent.receipt_id] = intent
        if intent.key is None:
            self.owned[intent.receipt_id] = intent
        else:
            self.detached[intent.key] = intent

    def _close(self, receipt_id: str) -> None:
        self.owned.pop(receipt_id, None)
        if (intent := self.intents.pop(receipt_id, None)) and intent.key is not None:
            self.detached.pop(intent.key, None)

    def _apply(self, record: Record, length: int, tag: bytes) -> None:
        if isinstance(record, Intent):
            self._open(record)
        elif isinstance(record, Prepare):
            self.pending = record
        elif isinstance(record, Settle):
            if self.pending and record.checkpoint:
                self.head, self.checkpoint = self.pending.head, record.checkpoint
                self.unsynced_arguments.append((self.pending.arguments_from, self.pending.arguments))
                if self.pending.policy_set:
                    self.policy_sets.add(self.pending.policy_set)
                for receipt_id in self.pending.closes:
                    self._close(receipt_id)
            self.pending = None
        else:
            self.head, self.checkpoint = record.head, record.checkpoint
            self.format, self.policy_sets = record.format, set(record.policy_sets)
        self._end += 4 + length + _TAG_BYTES
        self._tag = tag
