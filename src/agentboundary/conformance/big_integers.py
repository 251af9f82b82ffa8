"""Writes integers beyond 2^53 - 1 in a form that no JSON parser rounds."""

from typing import Any

from agentboundary.receipt.canonical import MAX_SAFE_INTEGER

FEATURE = "big-integers"


def tagged(value: Any) -> Any:
    """A copy of the JSON value with `{"$integer": DIGITS}` in place of each such integer."""
    if isinstance(value, dict):
        return {name: tagged(member) for name, member in value.items()}
    if isinstance(value, list):
        return list(map(tagged, value))
    return {"$integer": str(value)} if isinstance(value, int) and abs(value) > MAX_SAFE_INTEGER else value
