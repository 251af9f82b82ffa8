"""Receipt ids (RFC 9562)."""

import os
import time
from hashlib import sha256

from agentboundary.receipt.canonical import encode_plain


def new_receipt_id() -> str:
    """Returns a version 8 UUID with the layout of version 7: the time in milliseconds, then random bits.

    The version is what tells these receipts from those of release 0.1.0, so it must not be 7 (COND-9).
    """
    return _uuid(f"{time.time_ns() // 1_000_000:012x}{os.urandom(10).hex()}", "8")


def derived_receipt_id(*parts: str) -> str:
    """Returns a version 8 UUID that is the same whenever the parts are."""
    return _uuid(sha256(encode_plain(parts)).hexdigest(), "8")


def _uuid(digits: str, version: str) -> str:
    variant = "89ab"[int(digits[16], 16) & 3]
    return f"{digits[:8]}-{digits[8:12]}-{version}{digits[13:16]}-{variant}{digits[17:20]}-{digits[20:32]}"
