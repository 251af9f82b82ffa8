"""Reads I-JSON (RFC 7493): UTF-8, no repeated member names, no half surrogate pairs, no NaN."""

import json
import math
from collections.abc import Callable
from typing import Any

import msgspec

from agentboundary._io.limits import MAX_DEPTH
from agentboundary.errors import InputError
from agentboundary.receipt.canonical import MAX_SAFE_INTEGER, canonical_json, encode_plain, is_plain

decode_leniently = msgspec.json.Decoder().decode
"""The fast parser. It silently drops a repeated member, so check its result with `lost_no_member`."""

DECODE_ERRORS = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_BACKSLASH = ord("\\")


class InvalidJson(InputError):
    """The text is not I-JSON. `line` counts from 1 within the text that was parsed."""

    def __init__(self, reason: str, line: int = 1) -> None:
        super().__init__(reason)
        self.line = line

    def in_file(self, name: str) -> InputError:
        """Returns the error to show when the text was the whole of that file."""
        return InputError(f"{name}:{self.line}: not valid JSON: {self}")


def parse_json(data: bytes) -> Any:
    """Parses one JSON text, keeping every integer exact."""
    return _parse(data, int)


def parse_arguments(data: bytes) -> Any:
    """Parses one JSON text that is or will be hashed.

    RFC 8785 writes large doubles as integer literals. Such a literal is read back as that double.
    Any other large integer becomes its decimal string, so that no edit hides in rounding.
    """
    return _parse(data, _hashable_integer)


def canonical_text(data: bytes) -> bytes:
    """Returns the RFC 8785 form of one JSON text."""
    _, canonical = _parse_plain(data)
    return canonical or canonical_json(_parse_strictly(data, int))


def lost_no_member(source: bytes, encoded: bytes, strings_removed: int = 0) -> bool:
    """Whether `encoded`, made from the parsed `source`, proves that no name in it was repeated.

    A dropped member takes at least two quotation marks with it, and only the escape \\u0022 could
    bring any back. `strings_removed` counts names and strings taken out on purpose.
    """
    if _BACKSLASH in source and b"\\u0022" in source:  # a search for one byte is many times faster
        return False
    return source.count(b'"') == encoded.count(b'"') + 2 * strings_removed


def _parse(data: bytes, read_integer: Callable[[str], object]) -> Any:
    value, canonical = _parse_plain(data)
    return value if canonical else _parse_strictly(data, read_integer)


def _parse_plain(data: bytes) -> tuple[Any, bytes | None]:
    """Returns the value and its canonical form, or two Nones if the strict parser is needed."""
    try:
        value = decode_leniently(data)
        if is_plain(value) and lost_no_member(data, encoded := encode_plain(value)):
            return value, encoded
    except DECODE_ERRORS:
        pass
    return None, None


def _parse_strictly(data: bytes, read_integer: Callable[[str], object]) -> Any:
    try:
        value = json.loads(
            data.decode(),
            object_pairs_hook=_object_without_repeats,
            parse_int=read_integer,
            parse_float=_finite,
            parse_constant=_finite,
        )
        # Refuses half surrogate pairs and deep nesting, leaving room for a record around arguments.
        canonical_json(value, envelopes=1)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidJson(
            f"byte 0x{data[error.start]:02x} is not UTF-8; save the file as UTF-8", line
        ) from None
    except json.JSONDecodeError as error:
        raise InvalidJson(f"{error.msg.removesuffix(' at')} at column {error.colno}", error.lineno) from None
    except RecursionError:
        raise InvalidJson(f"nested more than {MAX_DEPTH} levels deep") from None
    except ValueError as error:
        raise InvalidJson(str(error).removeprefix("not a JSON value: ")) from None
    return value


def _object_without_repeats(members: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for name, value in members:
        if name in result:
            raise ValueError(f"the member name {json.dumps(name[:80])} is repeated, so readers may disagree")
        result[name] = value
    return result


def _finite(literal: str) -> float:
    if not math.isfinite(number := float(literal)):
        raise ValueError(f"{literal[:40]} is not a number that JSON can hold")
    return number


def _hashable_integer(literal: str) -> object:
    if len(literal) < 18 and abs(number := int(literal)) <= MAX_SAFE_INTEGER:
        return number
    if len(literal) <= 22 and canonical_json(double := float(literal)) == literal.encode():
        return double
    return literal
