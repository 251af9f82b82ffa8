"""The signing key's file: made on first use, and kept outside every ledger.

The user's own key has its public half beside it, so that verifying need not open the private one.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

from agentboundary._io.files import PUBLIC, make_folder
from agentboundary._io.locks import LockedFolder
from agentboundary._io.text import decode_text
from agentboundary.errors import InputError
from agentboundary.ledger.errors import LedgerError
from agentboundary.ledger.layout import MANIFEST, parse_manifest
from agentboundary.locations import config_directory
from agentboundary.text import printable
from agentboundary.tlog.notes import VerifierKey
from agentboundary.tlog.signing import SigningKey


def default_key_file() -> Path:
    return config_directory() / "signing-key"


def load_key(path: Path) -> SigningKey:
    try:
        key = SigningKey.parse(decode_text(path.read_bytes()))
    except ValueError:
        raise InputError(f"{path}: not a signing key, or a damaged one; restore it from a backup") from None
    if path == default_key_file() and _saved_verifier_key(path) != key.verifier:
        with suppress(OSError), LockedFolder(path.parent) as folder:  # the folder may be read-only
            folder.replace(f"{path.name}.pub", f"{key.verifier}\n".encode(), PUBLIC)
    return key


def load_or_create_key(path: Path | None = None) -> SigningKey:
    """Loads the key, making it if there is none. Processes that start together all get the same one."""
    path = path or default_key_file()
    if not path.exists():
        make_folder(path.parent, 0o700)
        with LockedFolder(path.parent) as folder:
            if not os.path.lexists(path):
                folder.replace(path.name, SigningKey(os.urandom(32)).encode())
    return load_key(path)


def key_for_ledger(ledger: Path, path: Path) -> SigningKey:
    """Loads the key to write that ledger with. A missing key is made only for a new ledger, and with a notice."""
    if path.exists():
        return load_key(path)
    # A writer makes its key before its ledger, so the second look settles a race between two first writers.
    if (ledger / MANIFEST).exists() and not path.exists():
        manifest = parse_manifest((ledger / MANIFEST).read_bytes(), str(ledger / MANIFEST))
        signer = manifest.key if manifest else "unknown"
        raise LedgerError(
            f"{ledger} is signed with key {printable(signer, 140)}, and {path} does not exist. "
            "Name that key's file, or use another folder"
        )
    key = load_or_create_key(path)
    if path != default_key_file():
        print(
            printable(f"agentboundary: {path} did not exist, so it is a new key: {key.verifier}"),
            file=sys.stderr,
        )
    return key


def own_verifier_key() -> VerifierKey | None:
    """The public half of this user's key, if they have one."""
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        return _saved_verifier_key(default_key_file()) or load_key(default_key_file()).verifier
    return None


def _saved_verifier_key(private: Path) -> VerifierKey | None:
    """The key in the .pub file, unless that is missing or the private key was replaced after it."""
    public = private.with_suffix(".pub")
    with suppress(OSError, ValueError):
        if public.stat().st_mtime_ns >= private.stat().st_ctime_ns:
            return VerifierKey.parse(decode_text(public.read_bytes()))
    return None
