"""Signed notes and verifier keys (C2SP signed-note)."""

import re
from base64 import b64decode, b64encode
from hashlib import sha256
from typing import NamedTuple

from agentboundary._io.text import decode_text, with_unix_line_ends
from agentboundary.errors import InputError
from agentboundary.text import printable

ED25519 = b"\1"
MAX_NOTE_BYTES = 256 * 1024

_KEY = re.compile(r"([^\s+]+)\+([0-9a-fA-F]{8})\+([A-Za-z0-9+/]{44})")
_SIGNATURE = re.compile(r"— ([^\s+]+) ((?:[A-Za-z0-9+/]{4})+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?)")


def base64(data: bytes) -> str:
    return b64encode(data).decode()


def normalize_pasted(data: bytes) -> bytes:
    """Undoes what mail and editors do to a pasted note or proof: a BOM, line ends, stray spaces."""
    if data.count(b"\n") + data.count(b"\r") > MAX_NOTE_BYTES:
        raise InputError("it has too many lines")
    lines = with_unix_line_ends(data).strip().splitlines()
    return b"".join(line.rstrip() + b"\n" for line in lines)


class VerifierKey(NamedTuple):
    """A named Ed25519 public key. Its text is name+id+key."""

    name: str
    public: bytes

    @property
    def id(self) -> bytes:
        return sha256(self.name.encode() + b"\n" + ED25519 + self.public).digest()[:4]

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{base64(ED25519 + self.public)}"

    @classmethod
    def parse(cls, text: str) -> "VerifierKey":
        bare = "".join(decode_text(text.encode(errors="replace")).split())  # mail wraps a line this long
        if "PRIVATE+KEY" in bare:
            raise InputError("that is a private key; pass the output of `agentboundary key show`")
        match = _KEY.fullmatch(bare) if bare.isprintable() else None
        if not match or (data := b64decode(match[3]))[:1] != ED25519:
            raise InputError(
                f"'{printable(text, 140)}' is not an Ed25519 verifier key. "
                "One has the form name+id+key, as `agentboundary key show` prints it"
            )
        key = cls(match[1], data[1:])
        if key.id.hex() != match[2].lower():
            raise InputError(
                f"verifier key {printable(text, 140)} was miscopied: its id does not fit the rest"
            )
        return key


class Note(NamedTuple):
    """A text and its signatures, which have not been checked yet."""

    text: str
    signatures: list[tuple[str, bytes]]

    @classmethod
    def parse(cls, data: bytes) -> "Note":
        if len(data) > MAX_NOTE_BYTES:
            raise InputError(f"it is larger than {MAX_NOTE_BYTES:,} bytes")
        if b"\r\n" in data:
            raise InputError("its line ends were changed to CRLF, and the signature covers them")
        if re.search(rb"[\0-\x09\x0b-\x1f]", data):
            raise InputError("it holds a control character")
        try:
            text, gap, block = data.decode().rpartition("\n\n")
        except UnicodeDecodeError:
            raise InputError("it is not UTF-8") from None
        lines = [_SIGNATURE.fullmatch(line) for line in block.removesuffix("\n").split("\n")]
        if not gap or not block.endswith("\n") or not all(lines):
            raise InputError("it does not end in a blank line and signature lines")
        return cls(text + "\n", [(line[1], b64decode(line[2])) for line in lines if line])

    def names(self, key: VerifierKey) -> bool:
        """Whether a signature claims to be by this key."""
        return bool(self._signatures_of(key))

    def is_signed_by(self, key: VerifierKey) -> bool:
        # Importing these takes 11 ms and 7 MB, which checking a bare log does not need.
        from cryptography.exceptions import InvalidSignature
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

        claimed = self._signatures_of(key)
        try:
            for signature in claimed:
                Ed25519PublicKey.from_public_bytes(key.public).verify(signature, self.text.encode())
        except InvalidSignature:
            return False
        return bool(claimed)

    def _signatures_of(self, key: VerifierKey) -> set[bytes]:
        return {data[4:] for name, data in self.signatures if name == key.name and data[:4] == key.id}
