"""The signing key: made on first use, and kept outside every ledger."""

import os
from base64 import b64decode
from contextlib import suppress
from hashlib import blake2b, sha256
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from agentboundary._io.files import PRIVATE, make_folder
from agentboundary._io.locks import LockedFolder
from agentboundary.errors import InputError
from agentboundary.ledger.notes import ED25519, VerifierKey, base64
from agentboundary.locations import config_directory

_PREFIX = "PRIVATE+KEY+"


class SigningKey:
    """An Ed25519 key, stored in the text form that Go's note package reads."""

    def __init__(self, seed: bytes, name: str | None = None) -> None:
        self._seed = seed
        self._private = Ed25519PrivateKey.from_private_bytes(seed)
        public = self._private.public_key().public_bytes_raw()
        self.verifier = VerifierKey(name or f"agentboundary/{sha256(public).hexdigest()[:12]}", public)
        self._id = self.verifier.id

    def sign_note(self, text: str) -> bytes:
        signature = base64(self._id + self._private.sign(text.encode()))
        return f"{text}\n— {self.verifier.name} {signature}\n".encode()

    def secret_for(self, purpose: str) -> bytes:
        """A key for authenticating private records, which reveals nothing about this one."""
        return blake2b(purpose.encode(), key=self._seed, digest_size=32).digest()

    def encode(self) -> bytes:
        return f"{_PREFIX}{self.verifier.name}+{self._id.hex()}+{base64(ED25519 + self._seed)}\n".encode()


def default_key_file() -> Path:
    return config_directory() / "signing-key"


def load_key(path: Path) -> SigningKey:
    try:
        name, key_id, encoded = path.read_text("utf-8-sig").strip().removeprefix(_PREFIX).split("+", 2)
        data = b64decode(encoded, validate=True)
        key = SigningKey(data[1:], name)
        if data[:1] != ED25519 or key.verifier.id.hex() != key_id:
            raise ValueError
    except ValueError:
        raise InputError(f"{path}: not a signing key, or a damaged one; restore it from a backup") from None
    return key


def load_or_create_key(path: Path | None = None) -> SigningKey:
    """Of several processes that find no key, one makes it and all use that one."""
    path = path or default_key_file()
    if not path.exists():
        make_folder(path.parent, 0o700)
        with LockedFolder(path.parent) as folder:
            if not os.path.lexists(path):
                folder.replace(path.name, SigningKey(os.urandom(32)).encode(), PRIVATE)
    return load_key(path)


def own_verifier_key() -> VerifierKey | None:
    """This user's key, if they have one."""
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        return load_key(default_key_file()).verifier
    return None
