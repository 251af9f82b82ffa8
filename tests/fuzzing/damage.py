"""Damages valid input at random: as bytes, as JSON, and inside its base64."""

import json
import re
from base64 import b64decode, b64encode

TOKENS = [
    *(bytes([byte]) for byte in b"\0\n\r\t \"'\\/*?!#%&+-.,:;=@[]{}()<>|09e\x7f\x80\xff"),
    *(
        text.encode()
        for text in ("\ufeff", "\u2028", "\u0130", "\u0663", "\xb2", "\U0001f600", "\r\n", "\n\n")
    ),
    *(
        b"\\ud800",
        b"\\u0000",
        b"\xed\xa0\x80",
        b"\xff\xff\xff\xff",
        b"null",
        b"NaN",
        b"1e999",
        b"-1",
        b"..",
        b"**",
    ),
    *(
        b"9" * 20,
        b"9" * 5000,
        b"&a ",
        b"*a",
        b"!!binary ",
        b"<<: ",
        b"0000-00-00",
        b"9999-12-31T23:59:60-23:59",
    ),
]
VALUES = [None, True, 0, -1, 1.5, 2**63, 10**30, 1e308, "", "x", "\0", "\ud800", "../x", [], [[]], [None], {}]
VALUES += [{"": {}}, "0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59"]
_BASE64 = re.compile(rb"[A-Za-z0-9+/]{24,}={0,2}")


def damaged(data, random):
    for _ in range(random.choice([1, 1, 1, 2, 4])):
        data = random.choice([_as_bytes, _as_bytes, _as_json, _as_json, _in_base64])(data, random)
    return data


def _as_bytes(data, random):
    start = random.randint(0, len(data))
    end = start + random.choice([0, 1, 1, 2, 5, 20, len(data)])
    part, token = data[start:end], random.choice(TOKENS)
    # Long repeats bring out deep recursion, and patterns that backtrack without end.
    repeats = random.choice([2, 50, 3000])
    middles = [b"", token, part + token, random.randbytes(len(part[:8])), (part[:20] or token[:20]) * repeats]
    return data[:start] + random.choice(middles) + data[end:]


def _as_json(data, random):
    lines = data.split(b"\n")
    at = random.randrange(len(lines))
    for before, text, after in (([], data, []), (lines[:at], lines[at], lines[at + 1 :])):
        try:
            return b"\n".join([*before, json.dumps(_changed(json.loads(text), random)).encode(), *after])
        except (ValueError, RecursionError):
            continue
    return _as_bytes(data, random)


def _changed(value, random):
    if isinstance(value, str) and random.random() < 0.5:
        return damaged(value.encode(errors="replace"), random).decode(errors="replace")
    if not (isinstance(value, dict | list) and value) or random.random() < 0.1:
        return random.choice(VALUES)
    key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if random.random() < 0.1:
        del value[key]
    else:
        value[key] = _changed(value[key], random)
    return value


def _in_base64(data, random):
    if not (runs := [run for run in _BASE64.finditer(data) if len(run[0]) % 4 == 0]):
        return _as_bytes(data, random)
    run = random.choice(runs)
    return data[: run.start()] + b64encode(damaged(b64decode(run[0]), random)) + data[run.end() :]
