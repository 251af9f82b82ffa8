"""Signed notes and verifier keys (C2SP signed-note)."""

import re
from base64 import b64decode, b64encode
from collections.abc import Mapping
from hashlib import sha256
from typing import NamedTuple

from agentboundary._io.text import decode_text, with_unix_line_ends
from agentboundary.errors import InputError
from agentboundary.text import printable

ED25519 = b"\1"
MAX_NOTE_BYTES = 256 * 1024

_BASE64 = "(?:[A-Za-z0-9+/]{4})+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?"
_KEY = re.compile(rf"([^\s+]+)\+([0-9a-fA-F]{{8}})\+({_BASE64})")
_SIGNATURE = re.compile(rf"— ([^\s+]+) ({_BASE64})")


def base64(data: bytes) -> str:
    return b64encode(data).decode()


def normalize_pasted(data: bytes) -> bytes:
    """Undoes what mail and editors do to a pasted note or proof: a BOM, line ends, stray spaces."""
    if data.count(b"\n") + data.count(b"\r") > MAX_NOTE_BYTES:
        raise InputError("it has too many lines")
    lines = with_unix_line_ends(data).strip().splitlines()
    return b"".join(line.rstrip() + b"\n" for line in lines)


def key_id(name: str, typed_key: bytes) -> bytes:
    """The four bytes with which a key's signatures start."""
    return sha256(name.encode() + b"\n" + typed_key).digest()[:4]


def signature_line(name: str, signature: bytes) -> str:
    return f"— {name} {base64(signature)}"


def parse_key_text(
    text: str, lengths: Mapping[bytes, int], what: str, command: str
) -> tuple[str, bytes, bytes]:
    """Splits name+id+key into the name, the type and the public key. `lengths` has the types to accept."""
    bare = "".join(decode_text(text.encode(errors="replace")).split())  # mail wraps a line this long
    if "PRIVATE+KEY" in bare:
        raise InputError(f"that is a private key; pass the output of `{command}`")
    match = _KEY.fullmatch(bare) if bare.isprintable() else None
    if not match or lengths.get((data := b64decode(match[3]))[:1]) != len(data) - 1:
        raise InputError(
            f"'{printable(text, 140)}' is not {what}. One has the form name+id+key, as `{command}` prints it"
        )
    if key_id(match[1], data).hex() != match[2].lower():
        raise InputError(f"verifier key {printable(text, 140)} was miscopied: its id does not fit the rest")
    return match[1], data[:1], data[1:]


class VerifierKey(NamedTuple):
    """A named Ed25519 public key. Its text is name+id+key."""

    name: str
    public: bytes

    @property
    def id(self) -> bytes:
        return key_id(self.name, ED25519 + self.public)

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{base64(ED25519 + self.public)}"

    @classmethod
    def parse(cls, text: str) -> "VerifierKey":
        name, _, public = parse_key_text(
            text, {ED25519: 32}, "an Ed25519 verifier key", "agentboundary key show"
        )
        return cls(name, public)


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
        return bool(self.signatures_of(key.name, key.id))

    def is_signed_by(self, key: VerifierKey) -> bool:
        # Importing these takes 11 ms and 7 MB, which checking a bare log does not need.
        from cryptography.exceptions import InvalidSignature
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

        claimed = self.signatures_of(key.name, key.id)
        try:
            for signature in claimed:
                Ed25519PublicKey.from_public_bytes(key.public).verify(signature, self.text.encode())
        except InvalidSignature:
            return False
        return bool(claimed)

    def signatures_of(self, name: str, identifier: bytes) -> set[bytes]:
        """The signatures that claim to be by the key with that name and id."""
        return {data[4:] for signer, data in self.signatures if signer == name and data[:4] == identifier}

    def encode(self) -> bytes:
        return "\n".join([self.text, *(signature_line(*each) for each in self.signatures), ""]).encode()
