"""A witness's dated signature on a checkpoint (C2SP tlog-cosignature)."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, Self

from agentboundary.errors import InputError
from agentboundary.tlog.checkpoint import Checkpoint
from agentboundary.tlog.notes import Note, base64, key_id, parse_key_text, signature_line

_ED25519, _ML_DSA_44 = b"\4", b"\6"
_KEY_BYTES = {_ED25519: 32, _ML_DSA_44: 1312}


class WitnessKey(NamedTuple):
    """A witness's named public key. Its text is name+id+key."""

    name: str
    kind: bytes
    public: bytes

    @property
    def id(self) -> bytes:
        return key_id(self.name, self.kind + self.public)

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{base64(self.kind + self.public)}"

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(*parse_key_text(text, _KEY_BYTES, "a witness's key", "agentboundary witness"))

    def time_of(self, note: Note) -> int | None:
        """When this witness cosigned the checkpoint, in Unix seconds. Raises InputError if that is forged."""
        from cryptography.exceptions import InvalidSignature  # slow to import, as in notes

        times = []
        for signed in note.signatures_of(self.name, self.id):
            time = int.from_bytes(signed[:8])
            try:
                _verifier(self.kind, self.public)(signed[8:], self.message(note, time))
            except (InvalidSignature, ValueError):
                raise InputError(f"the cosignature of {self.name} is wrong") from None
            if not 0 < time < 2**63:
                raise InputError(f"the cosignature of {self.name} states no usable time")
            times.append(time)
        return min(times, default=None)

    def message(self, note: Note, time: int) -> bytes:
        """The bytes that this witness signs to vouch for the checkpoint at that time."""
        if self.kind == _ED25519:
            return f"cosignature/v1\ntime {time}\n{note.text}".encode()
        checkpoint = Checkpoint.parse(note)
        signer = b"subtree/v1\n\0" + _with_length(self.name) + time.to_bytes(8)
        return (
            signer
            + _with_length(checkpoint.origin)
            + bytes(8)
            + checkpoint.size.to_bytes(8)
            + checkpoint.root
        )


class Cosigner:
    """A witness's private Ed25519 key."""

    def __init__(self, name: str, seed: bytes) -> None:
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        self._private = Ed25519PrivateKey.from_private_bytes(seed)
        self.key = WitnessKey(name, _ED25519, self._private.public_key().public_bytes_raw())

    def cosign(self, note: Note, time: int) -> str:
        """The signature line, without its line feed."""
        signature = self._private.sign(self.key.message(note, time))
        return signature_line(self.key.name, self.key.id + time.to_bytes(8) + signature)


def _with_length(text: str) -> bytes:
    return bytes([len(text.encode())]) + text.encode()


@lru_cache(maxsize=64)
def _verifier(kind: bytes, public: bytes) -> Callable[[bytes, bytes], None]:
    from cryptography.hazmat.primitives.asymmetric import ed25519, mldsa

    if kind == _ED25519:
        return ed25519.Ed25519PublicKey.from_public_bytes(public).verify
    return mldsa.MLDSA44PublicKey.from_public_bytes(public).verify
