"""The limit on what compressed input may expand to."""

from agentboundary.errors import InputError

MAX_EXPANSION = 200
_GRACE_BYTES = 256 * 2**20
_BYTES_A_LINE_COUNTS_FOR = 64  # a short line costs about as much to check as a long one


def unpacked_weight(data: bytes) -> int:
    return len(data) + _BYTES_A_LINE_COUNTS_FOR * data.count(b"\n")


def check_expansion(name: str, weight: int, packed_bytes: int) -> None:
    if weight > max(_GRACE_BYTES, MAX_EXPANSION * packed_bytes):
        raise InputError(
            f"{name}: it expands more than {MAX_EXPANSION} times, which is over the limit. "
            "If you trust it, unpack it first"
        )
