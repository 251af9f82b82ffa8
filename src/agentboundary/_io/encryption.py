"""Encrypts what must be on disk for a while and never in clear, with ChaCha20-Poly1305."""

import os
from hashlib import blake2b

_NONCE_BYTES = 12


def encrypt(secret: bytes, data: bytes) -> bytes:
    from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305  # seldom needed

    nonce = os.urandom(_NONCE_BYTES)
    return nonce + ChaCha20Poly1305(_key(secret)).encrypt(nonce, data, None)


def decrypt(secret: bytes, data: bytes) -> bytes:
    """The caller has authenticated the data, so a failure here is a fault."""
    from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

    return ChaCha20Poly1305(_key(secret)).decrypt(data[:_NONCE_BYTES], data[_NONCE_BYTES:], None)


def _key(secret: bytes) -> bytes:
    """The secret also serves as a MAC key, so the cipher gets one of its own."""
    return blake2b(key=secret, person=b"encryption", digest_size=32).digest()
