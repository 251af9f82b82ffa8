"""BLAKE2b's state after its key, which yields the same MACs as the key and does not reveal it.

Journals are authenticated by secrets that keyed BLAKE2b derives from the private key, one for each ledger.
This state is what lets a retired key be deleted while the journals that it left can still be checked.
`hashlib` can neither save nor load a state, so the compression function (RFC 7693, section 3.2) is here.
"""

import struct
from collections.abc import Sequence
from math import isqrt

STATE_BYTES = 64

_BLOCK_BYTES, _DIGEST_BYTES, _MASK = 128, 32, 2**64 - 1
_IV = [isqrt(prime << 128) & _MASK for prime in (2, 3, 5, 7, 11, 13, 17, 19)]
_SIGMA = (
    "0123456789abcdef ea489fd61c02b753 b8c052fdae367194 7931dcbe265a40f8 905724afe1bc683d "
    "2c6a0b834d75fe19 c51fed4a0763928b db7ec13950f4862a 6fe9b308c2d714a5 a2847615fb9e3cd0"
)
_LANES = "048c 159d 26ae 37bf 05af 16bc 278d 349e"


def state_after_key(key: bytes) -> bytes:
    start = [_IV[0] ^ 0x01010000 ^ len(key) << 8 ^ _DIGEST_BYTES, *_IV[1:]]
    return struct.pack("<8Q", *_compress(start, key, _BLOCK_BYTES, is_last=False))


def keyed_digest(state: bytes, message: bytes) -> bytes:
    """`blake2b(message, key=key, digest_size=32)`, for a message that is not empty."""
    words: Sequence[int] = struct.unpack("<8Q", state)
    for start in range(0, len(message), _BLOCK_BYTES):
        end = min(start + _BLOCK_BYTES, len(message))
        words = _compress(words, message[start:end], _BLOCK_BYTES + end, is_last=end == len(message))
    return struct.pack("<8Q", *words)[:_DIGEST_BYTES]


def _compress(state: Sequence[int], block: bytes, bytes_so_far: int, is_last: bool) -> list[int]:
    message, work = struct.unpack("<16Q", block.ljust(_BLOCK_BYTES, b"\0")), [*state, *_IV]
    work[12] ^= bytes_so_far
    work[14] ^= _MASK if is_last else 0
    for order in (2 * _SIGMA.split())[:12]:
        words = (message[int(digit, 16)] for digit in order)
        for lane in _LANES.split():
            a, b, c, d = (int(digit, 16) for digit in lane)
            for first, second in ((32, 24), (16, 63)):
                work[a] = (work[a] + work[b] + next(words)) & _MASK
                work[d] = _rotate_right(work[d] ^ work[a], first)
                work[c] = (work[c] + work[d]) & _MASK
                work[b] = _rotate_right(work[b] ^ work[c], second)
    return [word ^ work[index] ^ work[index + 8] for index, word in enumerate(state)]


def _rotate_right(word: int, bits: int) -> int:
    return (word >> bits | word << 64 - bits) & _MASK
