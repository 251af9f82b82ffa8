"""The note by which one signing key hands over to the next (docs/spec/keys.md)."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

from agentboundary.errors import InputError
from agentboundary.tlog.notes import Note, VerifierKey

MAX_KEY_CHANGES = 200

_HEADER = "agentboundary key change v1"
_TIME = r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]{1,6})?Z"
_TEXT = rf"{_HEADER}\nfrom (\S+)\nto (\S+)\ntime ({_TIME})\n"


class KeyChange(NamedTuple):
    """A change that both keys have signed. `parse_key_change` makes one."""

    old: VerifierKey
    new: VerifierKey
    time: str
    note: str


def key_change_text(old: VerifierKey, new: VerifierKey, moment: datetime) -> str:
    """What the two keys sign."""
    return f"{_HEADER}\nfrom {old}\nto {new}\ntime {moment.astimezone(UTC).isoformat()[:-6]}Z\n"


@lru_cache(maxsize=2 * MAX_KEY_CHANGES)  # every ledger of one holder repeats the same changes
def parse_key_change(text: str) -> KeyChange:
    """Reads the note and checks both signatures, or raises InputError."""
    note = Note.parse(text.encode(errors="replace"))
    if not (match := re.fullmatch(_TEXT, note.text)):
        raise InputError("it is not a key change")
    old, new = VerifierKey.parse(match[1]), VerifierKey.parse(match[2])
    try:
        datetime.fromisoformat(match[3])
    except ValueError:
        raise InputError(f"{match[3]} is not a time") from None
    if old.name != new.name or old.public == new.public:
        raise InputError("it does not lead to another key of the same name")
    if len(note.signatures) != 2 or not (note.is_signed_by(old) and note.is_signed_by(new)):
        raise InputError("it is not signed by exactly the old key and the new one")
    return KeyChange(old, new, match[3], text)


def parse_history(notes: object) -> list[KeyChange]:
    """Reads a list of changes in which each continues the one before, or raises InputError."""
    if not isinstance(notes, list | tuple) or not all(isinstance(note, str) for note in notes):
        raise InputError("it is not a list of key changes")
    if len(notes) > MAX_KEY_CHANGES:
        raise InputError(f"it has more than {MAX_KEY_CHANGES} key changes")
    changes = [parse_key_change(note) for note in notes]
    keys = keys_of(changes)
    if keys[:-1] != [change.old for change in changes] or len(set(keys)) < len(keys):
        raise InputError("its key changes do not lead from each key to a new one")
    return changes


def keys_of(history: Sequence[KeyChange]) -> list[VerifierKey]:
    """The keys of a history, oldest first."""
    return [history[0].old, *(change.new for change in history)] if history else []


def successors(keys: Iterable[VerifierKey], changes: Iterable[KeyChange]) -> dict[bytes, VerifierKey]:
    """By public key, those keys and all that the changes lead to, each with the one that it comes from."""
    following: dict[bytes, list[bytes]] = {}
    for change in changes:
        following.setdefault(change.old.public, []).append(change.new.public)
    sources = {key.public: key for key in keys}
    pending = list(sources)
    while pending:
        for public in following.get(old := pending.pop(), ()):
            if public not in sources:
                sources[public] = sources[old]
                pending.append(public)
    return sources


def ancestors(key: VerifierKey, changes: Iterable[KeyChange]) -> list[VerifierKey]:
    """The keys from which the changes lead to that one, nearest first."""
    before: dict[bytes, list[VerifierKey]] = {}
    for change in changes:
        before.setdefault(change.new.public, []).append(change.old)
    found = [key]
    for later in found:
        found += before.pop(later.public, ())
    return found[1:]
