"""Parses gitignore patterns into path segments, so that they can be ranked and matched one name at a time."""

import fnmatch
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from agentboundary.errors import InputError
from agentboundary.text import printable

MAX_PATTERN_LENGTH = 1024
ANY_DEPTH = "**"

_TOKEN = re.compile(r"\\.|\[[!^]?+\]?+[^\]]*\]|\*+|.", re.DOTALL)
_SPECIAL = re.compile(r"[*?[]")
_PLAIN = re.compile(r"(?:[\w.-]|\*(?!\*))+", re.ASCII)  # a segment that needs no translating
_WILDCARD = re.compile(r"\[!?+\]?+[^\]]*\]|[*?]")
_QUOTED = re.compile(r"\[([*?[])\]")


class Pattern(NamedTuple):
    """A parsed pattern. Two spellings of one pattern, such as `*.key` and `**/*.key`, are equal."""

    segments: tuple[str, ...]  # in fnmatch syntax; none at all for a catch-all
    directory_only: bool = False
    literal: bool = False  # anchored, and typed without wildcards
    covers_contents: bool = True

    def is_narrower_than(self, other: "Pattern") -> bool:
        if not other.segments:
            return bool(self.segments)
        if self.literal and not (other.literal and other.segments == self.segments):
            return other.covers(_QUOTED.sub(r"\1", segment) for segment in self.segments)
        mine, theirs = self._stem(), other._stem()
        return theirs[0] != ANY_DEPTH and len(mine) > len(theirs) and mine[: len(theirs)] == theirs

    def entered(self, index: int) -> tuple[int, ...]:
        """The segments that may match next, once those before `index` have matched."""
        return (index, index + 1) if self.segments[index] == ANY_DEPTH else (index,)

    def advance(self, index: int, name: str) -> tuple[int, ...]:
        """The segments that may match next, after segment `index` meets `name`. Past the last means a match."""
        segment = self.segments[index]
        if segment == ANY_DEPTH:
            return index, index + 1
        if not matches(name, segment):
            return ()
        return (index + 1,) if index + 1 == len(self.segments) else self.entered(index + 1)

    def example(self, star: str) -> list[str]:
        """The names of the path that the pattern spells, with `star` in place of each `*`."""
        return [
            _QUOTED.sub(r"\1", re.sub(r"(?<!\[)\*", star, segment))
            for segment in self.segments
            if segment != ANY_DEPTH
        ]

    def _stem(self) -> tuple[str, ...]:
        spelt_out = len(self.segments) > 2 and self.segments[-2:] == (ANY_DEPTH, "*")
        return self.segments[:-2] if spelt_out else self.segments

    def covers(self, names: Iterable[str]) -> bool:
        """Whether the pattern matches this path, or a folder above it."""
        if not self.segments:
            return True
        indexes = set(self.entered(0))
        for name in names:
            indexes = {after for index in indexes for after in self.advance(index, name)}
            if len(self.segments) in indexes:
                return True
        return False


CATCH_ALL = Pattern(())


@lru_cache(4096)
def literal_parts(segment: str) -> list[str]:
    """The texts before, between and after the wildcards of a segment. Every name that matches has them."""
    return _WILDCARD.split(segment)


def matches(name: str, segment: str) -> bool:
    parts = literal_parts(segment)
    if len(parts) == 1:
        return name == segment
    if not (name.startswith(parts[0]) and name.endswith(parts[-1]) and parts[1] in name):
        return False
    if segment == "*".join(parts[:2]):  # fnmatch compiles each segment that it meets, which is slow
        return len(name) >= len(segment) - 1
    return fnmatch.fnmatchcase(name, segment)


@lru_cache(4096)
def parse_glob(text: str, *, exact: bool = False) -> Pattern:
    if text.startswith(("!", "#")):
        raise _malformed(
            text, f"rules have no negation or comments; write \\{text[0]} for a name that starts so"
        )
    if text != text.strip() and not text.endswith("\\ "):
        raise _malformed(text, "it starts or ends with a space; write [ ] if that is meant")
    typed = _split(text)
    segments = [_translate(text, segment) for segment in typed]
    anchored = "/" in text.rstrip("/")
    literal = anchored and not any(_SPECIAL.search(_QUOTED.sub("", segment)) for segment in segments)
    if not anchored:
        segments.insert(0, ANY_DEPTH)
    segments = [s for i, s in enumerate(segments) if s != ANY_DEPTH or segments[i + 1 : i + 2] != [ANY_DEPTH]]
    directory_only = text.endswith("/")
    if segments[-1:] == [ANY_DEPTH]:
        segments.pop()
        directory_only = True
    elif exact and segments:
        return Pattern(tuple(segments), directory_only, literal, covers_contents=False)
    if not segments or (segments in (["*"], [ANY_DEPTH, "*"]) and not directory_only):
        return CATCH_ALL
    return Pattern(tuple(segments), directory_only, literal)


def parse_path(text: str, *, covers_contents: bool) -> Pattern:
    """Parses a literal path, in which `*` is an ordinary character."""
    segments = tuple(_SPECIAL.sub(r"[\g<0>]", name) for name in _split(text))
    if segments:
        return Pattern(segments, literal=True, covers_contents=covers_contents)
    if covers_contents:
        return CATCH_ALL
    raise _malformed(text, "it names no file")


def _split(text: str) -> list[str]:
    if not text:
        raise _malformed(text, "it is empty")
    if len(text) > MAX_PATTERN_LENGTH:
        raise _malformed(text, f"it is longer than {MAX_PATTERN_LENGTH:,} characters")
    if re.search("[\0\r\n\ud800-\udfff]", text):
        raise _malformed(text, "it holds a line break, a NUL or bytes that are not UTF-8")
    body = text.removeprefix("/").removesuffix("/")
    names = body.split("/") if body else []
    if {"", ".", ".."} & set(names):
        raise _malformed(text, "'.', '..' and '//' match nothing; start with / for the workspace's root")
    return names


def _translate(text: str, segment: str) -> str:
    if segment == ANY_DEPTH or _PLAIN.fullmatch(segment):
        return segment
    parts = []
    for token in _TOKEN.findall(segment):
        if token in ("[", "\\"):
            raise _malformed(text, "a [ is never closed" if token == "[" else "a \\ escapes nothing")
        if token[0] == "\\":
            token = _SPECIAL.sub(r"[\g<0>]", token[1])
        elif token[0] == "[":
            if "[:" in token[1:] or "\\" in token:
                raise _malformed(text, "named classes and \\ are not supported between [ and ]")
            if any(low > high for low, high in re.findall(r"(.)-(.)", token[1:-1])):
                raise _malformed(text, f"the range {printable(token)} runs backwards")
            token = token.replace("[^", "[!", 1) if token[1] == "^" else token
        parts.append("*" if token[0] == "*" else token)
    if re.search(r"(?<!\\)\{.*,.*\}", segment):
        raise _malformed(text, "{a,b} is not gitignore syntax; write one rule for each")
    return "".join(parts)


def _malformed(text: str, cause: str) -> InputError:
    return InputError(f"bad pattern '{printable(text, 80)}': {cause}")
