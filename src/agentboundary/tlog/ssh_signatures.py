"""Checks the signatures that `ssh-keygen -Y sign` makes (OpenSSH's PROTOCOL.sshsig and PROTOCOL.u2f)."""

import hashlib
from base64 import b64decode, b64encode
from functools import lru_cache
from typing import Any

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature
from cryptography.hazmat.primitives.serialization import load_ssh_public_key

from agentboundary.errors import InputError
from agentboundary.text import printable

KEY_TYPES = (
    "ssh-ed25519",
    "ssh-rsa",
    "ecdsa-sha2-nistp256",
    "ecdsa-sha2-nistp384",
    "ecdsa-sha2-nistp521",
    "sk-ssh-ed25519@openssh.com",
    "sk-ecdsa-sha2-nistp256@openssh.com",
)
LEAST_RSA_BITS = 2048

_MAGIC = b"SSHSIG"
_HEADER = _MAGIC + (1).to_bytes(4)
_MESSAGE_HASHES = {b"sha256": hashlib.sha256, b"sha512": hashlib.sha512}
_RSA_HASHES = {b"rsa-sha2-256": hashes.SHA256(), b"rsa-sha2-512": hashes.SHA512()}
_CURVE_HASHES = {256: hashes.SHA256(), 384: hashes.SHA384(), 521: hashes.SHA512()}
_USER_PRESENT = 0x01


class SshKey:
    """A public key. `text` has no comment, and `number` is the same however the key is written."""

    def __init__(self, blob: bytes) -> None:
        (self._type,), _ = _split(blob, 1)
        if (kind := self._type.decode("latin-1")) not in KEY_TYPES:
            raise InputError(f"a key of the type {printable(kind, 60)} cannot sign approvals")
        self.text = f"{kind} {b64encode(blob).decode()}"
        self.fingerprint = "SHA256:" + b64encode(hashlib.sha256(blob).digest()).decode().rstrip("=")
        try:
            self._key = key = load_ssh_public_key(self.text.encode())
        except (ValueError, NotImplementedError, UnsupportedAlgorithm):
            raise InputError(f"the {kind} key is damaged") from None
        if isinstance(key, rsa.RSAPublicKey):
            if key.key_size < LEAST_RSA_BITS:
                raise InputError(f"an RSA key needs {LEAST_RSA_BITS} bits, and this has {key.key_size}")
            self.number = key.public_numbers().n
        elif isinstance(key, ec.EllipticCurvePublicKey):
            self.number = key.public_numbers().x
        else:
            assert isinstance(key, ed25519.Ed25519PublicKey)
            self.number = int.from_bytes(key.public_bytes_raw())
        self._application = None
        if kind.startswith("sk-"):
            self._application = _split(blob, 4 if "ecdsa" in kind else 3)[0][-1]

    def verify(self, signature: bytes, data: bytes) -> None:
        (algorithm, value), token_state = _split(signature, 2)
        key: Any = self._key  # its type's name says what it is, and faster than its abstract classes do
        if algorithm not in (_RSA_HASHES if self._type == b"ssh-rsa" else [self._type]):
            raise InputError(f"its algorithm, {printable(algorithm.decode('latin-1'), 60)}, is not accepted")
        if len(token_state) != (0 if self._application is None else 5):  # the flags and a counter
            raise InputError("it is damaged")
        if self._application is not None:
            if not token_state[0] & _USER_PRESENT:
                raise InputError("nobody touched the security key")
            data = hashlib.sha256(self._application).digest() + token_state + hashlib.sha256(data).digest()
        if self._type == b"ssh-rsa":
            padded = value.rjust((key.key_size + 7) // 8, b"\0")
            key.verify(padded, data, padding.PKCS1v15(), _RSA_HASHES[algorithm])
        elif b"ecdsa" in self._type:
            pair = encode_dss_signature(*map(int.from_bytes, _exactly(value, 2)))
            key.verify(pair, data, ec.ECDSA(_CURVE_HASHES[key.key_size]))
        else:
            key.verify(value, data)


_key_in = lru_cache(maxsize=1024)(SshKey)


def parse_ssh_key(line: str) -> SshKey:
    """Parses a line of a `.pub` file."""
    kind, encoded, *_ = [*line.split(), "", ""]
    if not (key := _key_in(_decode(encoded))).text.startswith(kind + " "):
        raise InputError(f"the key is not of the type {printable(kind, 60)}")
    return key


def without_armour(signature: str) -> str:
    """Returns the base64 of a signature as `ssh-keygen` prints it, in one line."""
    text = signature.strip().removeprefix("-----BEGIN SSH SIGNATURE-----")
    return "".join(text.removesuffix("-----END SSH SIGNATURE-----").split())


def ssh_signer(signature: str, namespace: str, message: bytes) -> SshKey:
    """Returns the key that signed the message. Raises InputError if the signature is not right."""
    if not (data := _decode(signature)).startswith(_HEADER):
        raise InputError("it is not an SSH signature")
    blob, purpose, _, hash_name, value = _exactly(data[len(_HEADER) :], 5)
    if purpose != namespace.encode():
        raise InputError(f"it is not in the namespace {namespace}")
    if hash_name not in _MESSAGE_HASHES:
        raise InputError("its hash is neither sha256 nor sha512")
    parts = purpose, b"", hash_name, _MESSAGE_HASHES[hash_name](message).digest()
    key = _key_in(blob)
    try:
        key.verify(value, _MAGIC + b"".join([len(part).to_bytes(4) + part for part in parts]))
    except InvalidSignature:
        raise InputError("it is forged, or was made for something else") from None
    return key


def _decode(text: str) -> bytes:
    try:
        return b64decode(text, validate=True)
    except ValueError:
        raise InputError("it is not base64") from None


def _split(data: bytes, count: int) -> tuple[list[bytes], bytes]:
    """Returns the first so many length-prefixed strings, and the rest."""
    strings, end = [], 0
    for _ in range(count):
        start = end + 4
        end = start + int.from_bytes(data[end:start])
        strings.append(data[start:end])
    if end > len(data):
        raise InputError("it is cut short")
    return strings, data[end:]


def _exactly(data: bytes, count: int) -> list[bytes]:
    strings, rest = _split(data, count)
    if rest:
        raise InputError("it is damaged")
    return strings
