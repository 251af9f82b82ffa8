"""RFC 8785 canonical JSON.

The `rfc8785` package defines the result. A much faster encoder serves the values for which it
gives the same bytes, which a property test holds.
"""

from typing import Any

import msgspec

from agentboundary._io.limits import MAX_DEPTH
from agentboundary.errors import InputError

MAX_SAFE_INTEGER = 2**53 - 1

encode_plain = msgspec.json.Encoder(order="sorted").encode
"""The fast encoder. Its output is canonical only if `is_plain` accepts the value."""


def canonical_json(value: object, envelopes: int = 0) -> bytes:
    """Returns the RFC 8785 form. Integers that it cannot hold exactly become decimal strings.

    `envelopes` outer levels do not count toward the limit on nesting.
    """
    try:
        if is_plain(value, -envelopes):
            return encode_plain(value)
        value = _with_json_types(value, -envelopes)
        if is_plain(value, -envelopes):
            return encode_plain(value)
        import rfc8785  # seldom needed, and saves 1 ms at each start

        return rfc8785.dumps(value)  # type: ignore[arg-type]
    except UnicodeError as error:
        raise InputError("not a JSON value: a string holds half a surrogate pair") from error
    except ValueError as error:
        raise InputError(f"not a JSON value: {error}") from error


def is_plain(value: Any, depth: int = 0) -> bool:
    """Whether the fast encoder sorts and spells this value as RFC 8785 does."""
    kind = type(value)
    if kind is dict and depth < MAX_DEPTH:
        for name, member in value.items():
            # Code point order and UTF-16 order differ only from the surrogates upward.
            if type(name) is not str or not (name.isascii() or max(name) < "\ud800"):
                return False
            if type(member) is not str and not is_plain(member, depth + 1):
                return False
        return True
    if kind is int:
        return bool(-MAX_SAFE_INTEGER <= value <= MAX_SAFE_INTEGER)
    if kind is list and depth < MAX_DEPTH:
        for item in value:  # noqa: SIM110 (a generator costs more than the check)
            if type(item) is not str and not is_plain(item, depth + 1):
                return False
        return True
    if kind is float:
        return bool(1e-4 <= abs(value) < 1e15 and not value.is_integer())
    return kind is str or kind is bool or value is None


def _with_json_types(value: object, depth: int) -> object:
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return int(value) if abs(value) <= MAX_SAFE_INTEGER else int.__repr__(value)
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) <= MAX_SAFE_INTEGER else float(value)
    if not isinstance(value, dict | list | tuple):
        raise ValueError(f"it holds a {type(value).__name__}")
    if depth >= MAX_DEPTH:
        raise ValueError(f"it is nested more than {MAX_DEPTH} levels deep")
    if not isinstance(value, dict):
        return [_with_json_types(item, depth + 1) for item in value]
    for name in value:
        if not isinstance(name, str):
            raise ValueError(f"the member name {name!r} is not a string")
    return {str.__str__(name): _with_json_types(member, depth + 1) for name, member in value.items()}
