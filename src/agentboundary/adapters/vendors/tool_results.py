"""Reads what a tool's result says of its outcome. Many tools report an error without raising one."""

import re
from typing import Any

import msgspec

_WRAPPERS = ("output", "result", "data", "kwargs")
_PYTHON_ERRORS = re.compile(r"[ ,](isError|is_error)=True\)?\Z|'isError': True}\Z")
"""How Python's own notation for an MCP result ends."""


def decode_object(text: str | bytes | None) -> dict[str, Any]:
    """Returns the members of a JSON object, and none for any other text."""
    try:
        return msgspec.json.decode(text or "{}", type=dict[str, Any])
    except msgspec.DecodeError:
        return {}


def reports_error(result: str) -> bool:
    """Whether this text is an MCP result with `isError`, or a LangChain tool message that failed."""
    return "rror" in result and bool(_PYTHON_ERRORS.search(result[-20:]) or _is_error(decode_object(result)))


def _is_error(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    if value.get("isError") is True or ("content" in value and value.get("is_error") is True):
        return True
    if value.get("tool_call_id"):
        return value.get("status") == "error"
    return any(_is_error(value.get(name)) for name in _WRAPPERS)
