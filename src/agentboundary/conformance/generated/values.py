"""Hypothesis strategies for text, numbers, JSON and times that are awkward and valid.

All are built from choices among at most 100. Into any wider choice Hypothesis mixes constants from the
modules that happen to be loaded, and a seed would then not always give the same cases.
"""

from datetime import UTC, datetime, timedelta, timezone
from functools import cache, reduce
from typing import Any

from hypothesis import strategies as st

from agentboundary.receipt.canonical import MAX_SAFE_INTEGER

_FRAGMENTS = (
    *("a", "B", "z", "0", " ", ".", "/", "\\", '"', "'", "%", "*", "<", "&", ",", ":", "{", "]"),
    *("\n", "\r", "\t", "\b", "\0", "\x1f", "\x7f", "\x85", "\xa0", "\u2028", "\u2029", "\ufeff", "\u202e"),
    *("\xe9", "e\u0301", "\xdf", "\u0130", "\u212a", "\u65e5", "\ud7ff", "\ue000", "\ufb33", "\ufffd"),
    *("\U00010000", "\U0001f600", "\U0010fffd", "\\u0041", "\\n", "null", "10", "9", "__proto__", "toString"),
)
_EDGES = (
    *(0, 1, -1, 2**31, 2**32, MAX_SAFE_INTEGER, -MAX_SAFE_INTEGER, 1.0, -0.0, 0.1, 0.1 + 0.2, 1e-6, 1e-7),
    *(1e21, 1e23, 5e-324, 2.2250738585072014e-308, 1.7976931348623157e308, 2**52 - 0.5),
)
_OFFSET_MINUTES = (0, 60, -60, 330, -210, 765, 840, -720, 1, -1, 1439, -1439)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

DAY = 86_400_000
"""Instants and durations are in milliseconds, which every language can hold."""


@cache
def below(limit: int) -> st.SearchStrategy[int]:
    """Whole numbers from 0 up to the limit, which is left out."""
    if limit <= 100:
        return st.integers(0, limit - 1)
    digits = st.tuples(*[st.integers(0, 99)] * ((len(str(limit)) + 1) // 2))
    return digits.map(lambda drawn: reduce(lambda total, digit: total * 100 + digit, drawn) % limit)


def _double(digits: int, exponent: int, sign: int) -> float:
    value = sign * float(f"{digits}e{exponent}")
    # RFC 8785 writes those in between as long integers, which have a requirement of their own (LOG-7).
    return value if not MAX_SAFE_INTEGER < abs(value) < 1e21 else sign * 0.5


_SIGNS = st.sampled_from((1, -1))
_CHARACTERS = st.sampled_from(_FRAGMENTS) | below(0xD800).map(chr)

TEXT = st.lists(_CHARACTERS, max_size=6).map("".join)
NAME = st.lists(_CHARACTERS, min_size=1, max_size=6).map("".join)
WHOLE = st.builds(int.__mul__, below(100) | below(10**6) | below(MAX_SAFE_INTEGER), _SIGNS)
NUMBER = st.one_of(
    WHOLE,
    st.sampled_from(_EDGES),
    st.builds(_double, below(100) | below(10**17), st.integers(-40, 40), _SIGNS),
)
_SCALAR = st.one_of(NUMBER, TEXT, st.sampled_from((None, True, False)))


def _objects(members: st.SearchStrategy[Any]) -> st.SearchStrategy[dict[str, Any]]:
    return st.lists(st.tuples(TEXT, members), max_size=4).map(dict)


def _nested(inner: st.SearchStrategy[Any]) -> st.SearchStrategy[Any]:
    return st.one_of(inner, st.lists(inner, max_size=3), _objects(inner))


OBJECT = _objects(_nested(_nested(_SCALAR)))
INSTANT = st.builds(
    lambda day, within: (365 + day) * DAY + within,
    below(54 * 365),
    st.sampled_from((0, 1, DAY - 1)) | below(DAY),
)


@st.composite
def spelt(draw: st.DrawFn, instant: int) -> str:
    """One of the ways in which RFC 3339 writes the instant."""
    zone = timezone(timedelta(minutes=draw(st.sampled_from(_OFFSET_MINUTES))))
    text = (_EPOCH + timedelta(milliseconds=instant)).astimezone(zone).isoformat(timespec="milliseconds")
    fraction = text[20:23].rstrip("0") + "0" * draw(below(7))
    offset = draw(st.sampled_from(("Z", "z", "+00:00", "-00:00"))) if text[23:] == "+00:00" else text[23:]
    return text[:10] + draw(st.sampled_from("Tt")) + text[11:19] + "." * bool(fraction) + fraction + offset
