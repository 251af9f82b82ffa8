"""The signing key's file: made on first use, readable by its owner alone, and kept outside every ledger.

The user's own key has its public half and its history beside it, so that verifying need not open it.
"""

import json
import os
import re
import stat
import sys
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from agentboundary._io.files import PRIVATE, PUBLIC, make_folder, replacing
from agentboundary._io.locks import LockedFolder, replaceable
from agentboundary._io.text import decode_text
from agentboundary.errors import InputError
from agentboundary.ledger.errors import LedgerError
from agentboundary.ledger.layout import MANIFEST, parse_manifest
from agentboundary.ledger.places import remember_secret
from agentboundary.locations import config_directory
from agentboundary.text import printable
from agentboundary.tlog.key_changes import MAX_KEY_CHANGES, KeyChange, parse_history
from agentboundary.tlog.notes import MAX_NOTE_BYTES, VerifierKey
from agentboundary.tlog.signing import Signer, SigningKey, keys_held

_NAME = r"[A-Za-z0-9][A-Za-z0-9._@:/-]{0,99}"


def default_key_file() -> Path:
    return config_directory() / "signing-key"


def load_key(path: Path) -> SigningKey:
    """Loads a key to sign with."""
    key = _read_key(path)
    _keep_private(path)
    return key


def load_or_create_key(path: Path | None = None) -> SigningKey:
    """Loads the key, making it if there is none. Processes that start together all get the same one."""
    path = path or default_key_file()
    if not path.exists():
        _write_new_key(path, None)
    return load_key(path)


def create_key(path: Path, name: str | None) -> SigningKey:
    """Makes a key under a name that says whose it is. It never replaces one."""
    if name is not None and not re.fullmatch(_NAME, name):
        raise InputError(
            "a key's name has at most 100 letters, digits and . _ @ : / -, such as example.com/payments"
        )
    if not _write_new_key(path, name):
        raise InputError(f"{path} exists already; `agentboundary key rotate` replaces a key")
    remember_secret(path)
    return load_key(path)


def rotate_key(path: Path) -> SigningKey:
    """Puts a new key in the old one's place. That is one rename, so a kill leaves one key or the other."""
    if not path.is_file():
        raise InputError(f"{path}: there is no key here to rotate")
    target = path.resolve()  # replacing a link would leave the old key behind it
    remember_secret(target)
    remember_secret(target.with_name(f".{target.name}.new"))  # a kill may leave the new key there
    try:
        with LockedFolder(target.parent) as folder, replaceable(target):
            old, status = _read_key(target, may_publish=False), target.stat()
            if len(old.history) >= MAX_KEY_CHANGES:
                raise InputError(
                    f"{path} has had {MAX_KEY_CHANGES} changes, which is the limit. "
                    "Make another key with `agentboundary key create`, for new ledgers"
                )
            with replacing(target.name, PRIVATE, folder.fd) as file:
                if status.st_uid != os.geteuid():  # root rotates a service's key
                    os.fchown(file.fileno(), status.st_uid, status.st_gid)
                file.write(old.rotated(os.urandom(32), datetime.now(UTC)).encode())
            os.fsync(folder.fd)
    except BlockingIOError:
        raise InputError(
            f"{path}: a running sandbox can see this folder, and its commands could read the new key. "
            "Stop the sandbox first, and keep the key outside every folder that one can see"
        ) from None
    except OSError as error:
        raise InputError(
            f"{path}: cannot replace the key: {error.strerror}. "
            "If it is a mounted secret, rotate a copy and store that as the secret"
        ) from error
    if status.st_nlink > 1:
        _notify(f"{path} had another hard link, which still holds the retired key; delete it")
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
        _notify(f"{path} did not exist, so it is a new key: {key.verifier}")
    return key


class KeyWatch:
    """Tells a running writer that its key was rotated. Make it before the key is loaded."""

    def __init__(self, path: Path) -> None:
        self._path = os.path.abspath(path)
        self._seen = self._version()

    def successor_of(self, signer: Signer) -> SigningKey | None:
        """The key in the file, if it is a later one. A file that is gone or holds another key changes nothing."""
        if (version := self._version()) == self._seen or not os.path.isfile(self._path):
            return None
        try:
            key = _read_key(Path(self._path))
        except (OSError, InputError):  # it may be half copied, so it is read again at the next write
            return None
        if is_later := signer.verifier in keys_held(key)[:-1]:
            _keep_private(Path(self._path))
        self._seen = version
        return key if is_later else None

    def _version(self) -> tuple[int, int, int] | None:
        try:
            status = os.stat(self._path)
        except OSError:
            return None
        return status.st_ino, status.st_ctime_ns, status.st_size


def own_public_key() -> tuple[VerifierKey, Sequence[KeyChange]] | None:
    """The public half of this user's key, and its history, if they have one."""
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        if saved := _saved_public_key(default_key_file()):
            return saved
        key = _read_key(default_key_file())
        return key.verifier, key.history
    return None


def _write_new_key(path: Path, name: str | None) -> bool:
    make_folder(path.parent, 0o700)
    with LockedFolder(path.parent) as folder:
        if is_new := not os.path.lexists(path):
            folder.replace(path.name, SigningKey(os.urandom(32), name).encode())
    return is_new


def _read_key(path: Path, may_publish: bool = True) -> SigningKey:
    try:
        with path.open("rb") as file:
            key = SigningKey.parse(decode_text(file.read(2 * MAX_NOTE_BYTES)))
    except (ValueError, RecursionError):
        raise InputError(f"{path}: not a signing key, or a damaged one; restore it from a backup") from None
    if may_publish and path == default_key_file() and _saved_public_key(path) != (key.verifier, key.history):
        with suppress(OSError), LockedFolder(path.parent) as folder:  # the folder may be read-only
            latest = _read_key(path, may_publish=False)  # a rotation may have come between
            if latest.history:
                notes = json.dumps([change.note for change in latest.history], indent=2)
                folder.replace(f"{path.name}.history", notes.encode() + b"\n", PUBLIC)
            else:
                folder.remove(f"{path.name}.history")
            folder.replace(f"{path.name}.pub", f"{latest.verifier}\n".encode(), PUBLIC)
    return key


def _saved_public_key(private: Path) -> tuple[VerifierKey, Sequence[KeyChange]] | None:
    """What the files beside the key say, unless they are missing or the key was replaced after them."""
    public, history = private.with_suffix(".pub"), private.with_suffix(".history")
    with suppress(OSError, ValueError):
        if public.stat().st_mtime_ns >= private.stat().st_ctime_ns:
            key = VerifierKey.parse(decode_text(public.read_bytes()))
            changes = parse_history(json.loads(history.read_bytes())) if history.exists() else []
            return (key, changes) if not changes or changes[-1].new == key else None
    return None


def _keep_private(path: Path) -> None:
    """Narrows a mode that lets others in. Where it cannot, only the file's group may read, as in a mount."""
    status = path.stat()
    mode = stat.S_IMODE(status.st_mode)
    if not mode & 0o077 or not stat.S_ISREG(status.st_mode) or sys.platform == "win32":
        return
    if status.st_uid == os.geteuid():
        with suppress(OSError):
            path.chmod(mode & 0o700)
    if not (now := path.stat().st_mode) & 0o077:
        _notify(
            f"{path} had mode {mode:04o}, and now only you can read it. "
            "If others may have copied it, run `agentboundary key rotate`"
        )
    elif now & 0o027:
        raise InputError(
            f"{path}: other users can read or change this signing key (mode {mode:04o}), and that cannot be "
            "mended from here. Run `chmod 600` on it as its owner, or mount the secret with mode 0400 or 0440"
        )


def _notify(text: str) -> None:
    print(printable(f"agentboundary: {text}"), file=sys.stderr)
