"""The markers that stand for sealed values in recorded arguments, and how openings put the values back."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from agentboundary._io.limits import MAX_DEPTH
from agentboundary.errors import InputError
from agentboundary.receipt.hashes import compute_arguments_hash, sha256_hex

SEALED, SECRET = "sealed", "secret"
"""The opening of a sealed value is stored beside the arguments. That of a secret never is."""

MARKER_START = "[se"
MARKER_START_BYTES = MARKER_START.encode()

Location = tuple[str | int, ...]
"""The member names and array indexes that lead to a value."""

Openings = Mapping[str, Any]
"""Each value under its salt."""

MARKER = r"\[(sealed|secret):([0-9a-f]{64}):[0-9a-f]{16}\]"


class Hidden(str):
    """A value that is not known, or not in full. Its text is the recorded one."""

    pieces: tuple[str, ...] = ()
    """For a string that is partly known, the text before, between and after its unknown parts."""


class Seal(NamedTuple):
    """One marker in some arguments."""

    kind: str
    location: Location
    salt: str | None
    """That of its opening, if there is one."""
    is_part: bool
    """Whether it stands for only part of a string."""


class Opened(NamedTuple):
    """Arguments with the values put back that have openings, and `Hidden` in place of the others."""

    arguments: Any
    seals: list[Seal]

    @property
    def closed(self) -> list[Seal]:
        return [seal for seal in self.seals if seal.salt is None]


class BadOpening(InputError):
    """The openings do not fit the arguments."""


def commitment_to(salt: str, value: Any) -> str:
    return compute_arguments_hash({salt: value})


def make_marker(receipt_id: str, kind: str, commitment: str) -> str:
    """The last part ties it to one receipt, so that the same text anywhere else is only text."""
    tag = sha256_hex(f"{receipt_id.lower()} {kind} {commitment}".encode())[:16]
    return f"[{kind}:{commitment}:{tag}]"


def markers_in(receipt_id: str, text: str) -> Iterator[re.Match[str]]:
    found = re.finditer(MARKER, text) if MARKER_START in text else ()
    return (match for match in found if match[0] == make_marker(receipt_id, match[1], match[2]))


def open_arguments(receipt_id: str, recorded: Any, openings: Openings) -> Opened:
    """Puts the values back. Raises BadOpening unless each opening fits exactly one marker."""
    salts = {commitment_to(salt, value): salt for salt, value in openings.items()}
    used: set[str] = set()
    seals: list[Seal] = []

    def open_value(value: Any, location: Location, depth: int) -> Any:
        if depth > 2 * MAX_DEPTH:
            raise BadOpening("the sealed values are nested too deeply")
        if type(value) is dict:
            return {name: open_value(item, (*location, name), depth + 1) for name, item in value.items()}
        if type(value) is list:
            return [open_value(item, (*location, index), depth + 1) for index, item in enumerate(value)]
        if type(value) is not str or not (found := list(markers_in(receipt_id, value))):
            return value
        if found[0][0] != value:
            return open_text(value, found, location)
        if (salt := take(found[0], location, is_part=False)) is None:
            return Hidden(value)
        return open_value(openings[salt], location, depth + 1) if found[0][1] == SEALED else openings[salt]

    def open_text(text: str, found: list[re.Match[str]], location: Location) -> str:
        pieces, end = [list[str]()], 0
        for match in found:
            pieces[-1].append(text[end : match.start()])
            end = match.end()
            if (salt := take(match, location, is_part=True)) is None:
                pieces.append([])
            elif type(openings[salt]) is str:
                pieces[-1].append(openings[salt])
            else:
                raise BadOpening("a part of a string is opened by a value that is no string")
        pieces[-1].append(text[end:])
        if len(pieces) == 1:
            return "".join(pieces[0])
        hidden = Hidden(text)
        hidden.pieces = tuple(map("".join, pieces))
        return hidden

    def take(match: re.Match[str], location: Location, is_part: bool) -> str | None:
        if (salt := salts.get(match[2])) is not None:
            if salt in used:  # which would let a short line stand for a vast value
                raise BadOpening("one opening is used twice")
            used.add(salt)
        seals.append(Seal(match[1], location, salt, is_part))
        return salt

    arguments = open_value(recorded, (), 0)
    if len(used) < len(openings):
        raise BadOpening("an opening fits none of the sealed values")
    return Opened(arguments, seals)


@lru_cache(maxsize=4096)
def names(path: str, location: Location) -> bool:
    """Whether a dotted path names that value. Case is ignored, `*` is any one step, and indexes may be left out."""
    if not location:
        return False
    path, step, rest = path.casefold(), location[0], location[1:]
    for head in (str(step).casefold(), "*"):
        if (path == head and not rest) or (
            path.startswith(head + ".") and names(path[len(head) + 1 :], rest)
        ):
            return True
    return type(step) is int and names(path, rest)


def covers(paths: tuple[str, ...], location: Location) -> bool:
    """Whether one of the paths names that value, or one that holds it."""
    return any(names(path, location[:end]) for path in paths for end in range(1, len(location) + 1))
