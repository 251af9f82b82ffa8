"""Gets the records out of text that programs really write and that is not quite JSON."""

import json
import re
from collections.abc import Callable, Iterator

NOT_FINITE = rb'"\u0000not finite: '
"""Starts the string that stands in for NaN or an infinity, which Python writes as bare words."""

_ESCAPE = re.compile(rb"\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f]..)|.)", re.IGNORECASE)
_BARE_WORD = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|(NaN|-?Infinity)')
_STAND_IN = re.compile(re.escape(NOT_FINITE) + rb'(NaN|-?Infinity)"')
_GAP = re.compile(r"[\s\0]*+")
_RECORD_END = re.compile(r"\s*(?:[{\0]|\Z)")
_MOST_BROKEN_OBJECTS = 100

_scan = json.JSONDecoder().raw_decode


def mended(text: bytes) -> bytes:
    """Replaces NaN and the infinities, and the half emoji at which JavaScript programs cut long results."""
    if b"NaN" in text or b"Infinity" in text:
        text = _BARE_WORD.sub(lambda found: NOT_FINITE + found[1] + b'"' if found[1] else found[0], text)
    return _ESCAPE.sub(lambda found: rb"\ufffd" if found[1] else found[0], text)


def with_bare_words(text: bytes) -> bytes:
    """Puts NaN and the infinities back."""
    return _STAND_IN.sub(rb"\1", text) if NOT_FINITE in text else text


def split_line(line: bytes, is_record: Callable[[bytes], bool]) -> Iterator[bytes]:
    """Yields the whole objects that share a line, and what lies between them.

    An object that follows a stub could be a part of it, so it counts only if `is_record` says so.
    """
    text, taken, broken = line.decode("latin-1"), 0, 0  # one character for each byte
    start = text.find('{"')
    while start >= 0 and broken < _MOST_BROKEN_OBJECTS:
        try:
            end = _scan(text, start)[1]
        except (ValueError, RecursionError):
            end, broken = start + 1, broken + 1
        else:
            follows_stub = not _GAP.fullmatch(text, taken, start)
            is_member = text[max(0, start - 3) : start].rstrip().endswith('":')
            if not follows_stub or (
                _RECORD_END.match(text, end) and not is_member and is_record(line[start:end])
            ):
                yield from filter(bytes.strip, (line[taken:start], line[start:end]))
                taken = end
        start = text.find('{"', end)
    yield from filter(bytes.strip, (line[taken:],))
