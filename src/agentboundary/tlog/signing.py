"""The interface through which a ledger is signed, and the private key that implements it."""

from base64 import b64decode
from collections.abc import Sequence
from datetime import datetime
from hashlib import blake2b, sha256
from typing import NamedTuple, Protocol, Self

import msgspec

from agentboundary.tlog.key_changes import KeyChange, key_change_text, parse_history, parse_key_change
from agentboundary.tlog.key_state import STATE_BYTES, keyed_digest, state_after_key
from agentboundary.tlog.notes import ED25519, Note, VerifierKey, base64

_PREFIX = "PRIVATE+KEY+"


class Signer(Protocol):
    """Whatever holds a ledger's private key."""

    verifier: VerifierKey
    history: Sequence[KeyChange]
    """The changes that lead to this key."""

    def sign_note(self, text: str, name: str | None = None) -> bytes:
        """The signed note for this text, with the key under its own name or that one."""

    def secret_for(self, purpose: str, key: VerifierKey | None = None) -> bytes:
        """A MAC key for private records, as this key or that earlier one derives it. It reveals neither."""


class _Retired(NamedTuple):
    """All that is kept of a retired key."""

    change: str
    state: bytes


class SigningKey:
    """An Ed25519 key in memory.

    Its text starts with the line that Go's note package reads. After a rotation, a line of JSON follows.
    """

    def __init__(self, seed: bytes, name: str | None = None, retired: Sequence[_Retired] = ()) -> None:
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey  # 11 ms, as in notes

        self._seed = seed
        self._private = Ed25519PrivateKey.from_private_bytes(seed)
        public = self._private.public_key().public_bytes_raw()
        self.verifier = VerifierKey(name or f"agentboundary/{sha256(public).hexdigest()[:12]}", public)
        self._id = self.verifier.id
        self._retired = retired
        self.history: Sequence[KeyChange] = parse_history([each.change for each in retired])

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads the text form, or raises ValueError."""
        first, _, rest = text.strip().partition("\n")
        name, key_id, encoded = first.strip().removeprefix(_PREFIX).split("+", 2)
        data = b64decode(encoded, validate=True)
        retired = msgspec.convert(msgspec.json.decode(rest), list[_Retired]) if rest else []
        key = cls(data[1:], name, retired)
        if data[:1] != ED25519 or key._id.hex() != key_id:
            raise ValueError("the id does not fit the key")
        if retired and (
            key.history[-1].new != key.verifier or any(len(each.state) != STATE_BYTES for each in retired)
        ):
            raise ValueError("the history does not fit the key")
        return key

    def encode(self) -> bytes:
        first = f"{_PREFIX}{self.verifier.name}+{self._id.hex()}+{base64(ED25519 + self._seed)}\n".encode()
        return first + msgspec.json.encode(self._retired) + b"\n" if self._retired else first

    def rotated(self, seed: bytes, moment: datetime) -> Self:
        """The key with that seed, to which this one hands over. It holds nothing that signs as this one."""
        new = type(self)(seed, self.verifier.name)
        text = key_change_text(self.verifier, new.verifier, moment)
        signatures = [Note.parse(key.sign_note(text)).signatures[0] for key in (self, new)]
        change = parse_key_change(Note(text, signatures).encode().decode())
        retired = [*self._retired, _Retired(change.note, state_after_key(self._seed))]
        return type(self)(seed, self.verifier.name, retired)

    def sign_note(self, text: str, name: str | None = None) -> bytes:
        key = VerifierKey(name, self.verifier.public) if name else self.verifier
        return f"{text}\n— {key.name} {base64(key.id + self._private.sign(text.encode()))}\n".encode()

    def secret_for(self, purpose: str, key: VerifierKey | None = None) -> bytes:
        if key is None or key == self.verifier:
            return blake2b(purpose.encode(), key=self._seed, digest_size=32).digest()
        place = [change.old for change in self.history].index(key)
        return keyed_digest(self._retired[place].state, purpose.encode())


def keys_held(signer: Signer) -> list[VerifierKey]:
    """The signer's retired keys, oldest first, and then its own."""
    return [*(change.old for change in signer.history), signer.verifier]
