"""The interface through which a ledger is signed, and the private key that implements it."""

from base64 import b64decode
from hashlib import blake2b, sha256
from typing import Protocol, Self

from agentboundary.tlog.notes import ED25519, VerifierKey, base64

_PREFIX = "PRIVATE+KEY+"


class Signer(Protocol):
    """Whatever holds a ledger's private key."""

    verifier: VerifierKey

    def sign_note(self, text: str, name: str | None = None) -> bytes:
        """The signed note for this text, with the key under its own name or that one."""

    def secret_for(self, purpose: str) -> bytes:
        """A MAC key for private records, which reveals nothing about the signing key."""


class SigningKey:
    """An Ed25519 key in memory. Its text form is the one that Go's note package reads."""

    def __init__(self, seed: bytes, name: str | None = None) -> None:
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey  # 11 ms, as in notes

        self._seed = seed
        self._private = Ed25519PrivateKey.from_private_bytes(seed)
        public = self._private.public_key().public_bytes_raw()
        self.verifier = VerifierKey(name or f"agentboundary/{sha256(public).hexdigest()[:12]}", public)
        self._id = self.verifier.id

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads the text form, or raises ValueError."""
        name, key_id, encoded = text.strip().removeprefix(_PREFIX).split("+", 2)
        data = b64decode(encoded, validate=True)
        key = cls(data[1:], name)
        if data[:1] != ED25519 or key._id.hex() != key_id:
            raise ValueError("the id does not fit the key")
        return key

    def encode(self) -> bytes:
        return f"{_PREFIX}{self.verifier.name}+{self._id.hex()}+{base64(ED25519 + self._seed)}\n".encode()

    def sign_note(self, text: str, name: str | None = None) -> bytes:
        key = VerifierKey(name, self.verifier.public) if name else self.verifier
        return f"{text}\n— {key.name} {base64(key.id + self._private.sign(text.encode()))}\n".encode()

    def secret_for(self, purpose: str) -> bytes:
        return blake2b(purpose.encode(), key=self._seed, digest_size=32).digest()
