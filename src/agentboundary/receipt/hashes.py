"""The two hashes in a receipt."""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any

from agentboundary.receipt.canonical import canonical_json


def sha256_hex(data: bytes) -> str:
    return sha256(data).hexdigest()


def compute_arguments_hash(arguments: object) -> str:
    """Returns the hex SHA-256 of the RFC 8785 form. Integers beyond 2^53 - 1 count as decimal strings."""
    return sha256_hex(canonical_json(arguments))


def compute_receipt_hash(receipt: Mapping[str, Any]) -> str:
    """Returns the hex SHA-256 of the RFC 8785 form of the receipt without its `receipt_hash`."""
    body = dict(receipt)
    body.pop("receipt_hash", None)
    return sha256_hex(canonical_json(body))
