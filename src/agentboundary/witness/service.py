"""Decides whether to cosign a checkpoint, by the rules of C2SP tlog-witness."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from http import HTTPStatus
from pathlib import Path

from agentboundary._io.files import fsync
from agentboundary._io.locks import LockedFolder
from agentboundary._io.text import decode_text
from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.ledger.anchors import Anchor, ParsedAnchor, append_anchor
from agentboundary.tlog.checkpoint import Checkpoint, names_log_key
from agentboundary.tlog.key_changes import MAX_KEY_CHANGES, KeyChange, ancestors, parse_key_change
from agentboundary.tlog.merkle import ConsistencyProof, MerkleTree
from agentboundary.tlog.notes import Note, VerifierKey
from agentboundary.tlog.witness_protocol import AddCheckpoint, origin_hash
from agentboundary.witness.data_folder import WitnessFolder

MAX_LEDGERS = 100_000
MAX_CHECKPOINT_BYTES = 1024
MAX_CHECKPOINTS_A_MINUTE = 6000
"""For each log key. Only what is stored counts, so nobody can use up another's share by repeating a request."""
_REUSE_SECONDS = 60


class WitnessRefusal(AgentBoundaryError):
    """A request that gets no cosignature. The text is the answer's body."""

    def __init__(self, status: HTTPStatus, text: str) -> None:
        super().__init__(text)
        self.status = status


class Witness:
    """Any number of threads and processes may serve one data folder."""

    def __init__(
        self,
        data: Path,
        logs: Sequence[VerifierKey],
        name: str | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.folder = WitnessFolder(data)
        self._cosigner = self.folder.load_or_create_key(name)
        self.key = self._cosigner.key
        self._logs, self._clock = logs, clock
        self._ledger_count = sum(1 for _ in self.folder.files())
        self._minute, self._stored = 0, Counter[bytes]()

    def add_checkpoint(self, body: bytes) -> str:
        """Returns the cosignature's line once the checkpoint is on disk, or raises WitnessRefusal."""
        try:
            request = AddCheckpoint.parse(body)
            checkpoint = Checkpoint.parse(note := Note.parse(request.note))
        except InputError as error:
            raise WitnessRefusal(HTTPStatus.BAD_REQUEST, f"The request cannot be read: {error}") from None
        if len(note.text.encode()) > MAX_CHECKPOINT_BYTES:
            raise WitnessRefusal(
                HTTPStatus.BAD_REQUEST, f"The checkpoint is over {MAX_CHECKPOINT_BYTES:,} bytes"
            )
        file = self.folder.file_of(origin_hash(checkpoint.origin))
        with LockedFolder(self.folder.ledgers) as folder:
            latest = self.folder.latest(file)
            key, note = _signed_part(note, checkpoint.origin, self._keys_for(checkpoint.origin, latest))
            _check_growth(request, latest.checkpoint if latest else None, checkpoint)
            now = int(self._clock())
            if latest and self._is_fresh(latest, note, now):
                fsync(folder.file(file.name))  # the process that wrote it may have died before this step
                return latest.anchor.cosignatures[0]
            self._admit(key, now, is_new=latest is None)
            line = self._cosigner.cosign(note, now)
            append_anchor(folder, file.name, Anchor(note.encode().decode(), [line]))
            return line

    def add_key_change(self, body: bytes) -> None:
        """Takes the new key as it takes the old one, once the change is on disk, or raises WitnessRefusal."""
        try:
            change = parse_key_change(decode_text(body, "replace"))
        except InputError as error:
            raise WitnessRefusal(HTTPStatus.BAD_REQUEST, f"The request cannot be read: {error}") from None
        with LockedFolder(self.folder.ledgers):
            keys, changes = self._known_keys(change.old.name)
            if change.old not in keys:
                raise WitnessRefusal(HTTPStatus.FORBIDDEN, "This witness does not take the old key")
            if taken := self.folder.changes_from(change.old):
                if taken[0].new != change.new:
                    conflict = f"{change.old} has already handed over to another key than {change.new}"
                    raise WitnessRefusal(HTTPStatus.UNPROCESSABLE_ENTITY, conflict)
                change = taken[0]  # written again, since its writer may have died before it was durable
            elif change.new in (earlier := ancestors(change.old, changes)) or len(earlier) >= MAX_KEY_CHANGES:
                limit = f"A key cannot come back, nor change more than {MAX_KEY_CHANGES} times"
                raise WitnessRefusal(HTTPStatus.UNPROCESSABLE_ENTITY, limit)
            self.folder.keep_change(change)

    def _known_keys(self, name: str) -> tuple[list[VerifierKey], list[KeyChange]]:
        """The given keys of that name with their successors, and the changes that lead to those."""
        given = [key for key in self._logs if key.name == name]
        changes = [change for key in given for change in self.folder.changes_from(key)]
        return [*given, *(change.new for change in changes)], changes

    def _keys_for(self, origin: str, latest: ParsedAnchor | None) -> list[VerifierKey]:
        """The keys that may sign for this origin: those of its name, less any that the ledger has left behind."""
        if not (names := [key.name for key in self._logs if f"{origin}/".startswith(f"{key.name}/")]):
            raise WitnessRefusal(HTTPStatus.NOT_FOUND, "This witness knows no key for that origin")
        keys, changes = self._known_keys(max(names, key=len))
        signer = next((key for key in keys if latest and names_log_key(latest.note, key)), None)
        retired = ancestors(signer, changes) if signer else []
        return [key for key in keys if key not in retired]

    def _is_fresh(self, latest: ParsedAnchor, note: Note, now: int) -> bool:
        """Whether that very checkpoint was just cosigned. Anyone can repeat a request, and must not fill the disk."""
        return latest.note.text == note.text and now - (self.key.time_of(latest.note) or 0) < _REUSE_SECONDS

    def _admit(self, key: VerifierKey, now: int, is_new: bool) -> None:
        if self._minute != now // 60:
            self._minute, self._stored = now // 60, Counter()
        if self._stored[key.public] >= MAX_CHECKPOINTS_A_MINUTE:
            limit = f"{MAX_CHECKPOINTS_A_MINUTE:,} checkpoints a minute"
            raise WitnessRefusal(HTTPStatus.TOO_MANY_REQUESTS, f"This witness takes {limit} under one key")
        if is_new and self._ledger_count >= MAX_LEDGERS:
            raise WitnessRefusal(
                HTTPStatus.INSUFFICIENT_STORAGE, f"This witness keeps at most {MAX_LEDGERS:,} ledgers"
            )
        self._stored[key.public] += 1
        self._ledger_count += is_new


def _signed_part(note: Note, origin: str, keys: Sequence[VerifierKey]) -> tuple[VerifierKey, Note]:
    """The key that signed, and the note with only that signature."""
    names = dict.fromkeys(named for key in keys for named in (key._replace(name=origin), key))
    claimed = [key for key in names if note.signatures_of(key.name, key.id)]
    if not claimed or not all(map(note.is_signed_by, claimed)):
        raise WitnessRefusal(
            HTTPStatus.FORBIDDEN, "The checkpoint lacks a right signature by this origin's key"
        )
    key = claimed[0]
    return key, Note(note.text, [(key.name, key.id + min(note.signatures_of(key.name, key.id)))])


def _check_growth(request: AddCheckpoint, seen: Checkpoint | None, offered: Checkpoint) -> None:
    size, root = (seen.size, seen.root) if seen else (0, MerkleTree().root)
    if request.old_size > offered.size:
        raise WitnessRefusal(HTTPStatus.BAD_REQUEST, "The old size is above the checkpoint's size")
    if request.old_size != size:
        raise WitnessRefusal(HTTPStatus.CONFLICT, str(size))
    if not ConsistencyProof(size, request.proof).holds(root, offered.size, offered.root):
        raise WitnessRefusal(
            HTTPStatus.UNPROCESSABLE_ENTITY,
            f"{offered.origin} at size {offered.size} was not shown to extend what this witness saw at size {size}",
        )
