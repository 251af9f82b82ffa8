"""The limits on the size, nesting and expansion of input."""

from agentboundary.errors import InputError

MAX_DEPTH = 128
MAX_RECORD_BYTES = 64 * 2**20
"""For one receipt, arguments record or protocol message."""
MAX_IMPORTED_BYTES = 2**31
"""For one JSON text in a vendor's log, which may be a whole export."""
MAX_DOCUMENT_BYTES = 8 * 2**20
MAX_DOCUMENT_VALUES = 100_000
"""For a file that a person writes: a policy, a scenario or settings."""

_MAX_EXPANSION = 200
_GRACE_BYTES = 256 * 2**20
_LINE_WEIGHT = 64  # a short line costs about as much to check as a long one


def unpacked_weight(data: bytes) -> int:
    """Returns how much decompressed data counts toward the limit on expansion."""
    lines = len(data) - len(data.replace(b"\n", b""))  # several times quicker than `count`
    return len(data) + _LINE_WEIGHT * lines


def check_expansion(name: str, weight: int, packed_bytes: int) -> None:
    """Raises InputError if `packed_bytes` of gzip or ZIP data expanded to too great a weight."""
    if weight > max(_GRACE_BYTES, _MAX_EXPANSION * packed_bytes):
        raise InputError(
            f"{name}: it expands more than {_MAX_EXPANSION} times, which is over the limit. "
            "If you trust it, unpack it first"
        )
