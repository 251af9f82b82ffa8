"""Restates for a subfolder the ignore patterns and attributes that it inherits from the folders above it."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from agentboundary._io.folder import ancestors, join
from agentboundary.sandbox.git.discovery import read_text
from agentboundary.sandbox.git.record import GitRecord

IGNORE, ATTRIBUTES = ".gitignore", ".gitattributes"
_LONGEST_STEP = 1024  # fnmatch takes quadratic time, and a name has at most 255 bytes
# What stands before the pattern, the pattern, and what follows it.
_LINES = {
    IGNORE: re.compile(r"(!?)(.*?)((?:/|(?<! )) *+)"),
    ATTRIBUTES: re.compile(r'\s*("?)((?:(?<=")[^"]*|\S*))(.*)'),
}


def from_above(record: GitRecord, name: str) -> str:
    """Returns the lines of the files of this name above the subfolder, weakest first."""
    folders = ["", *reversed(list(ancestors(record.subfolder)))] if record.subfolder else []
    return "".join(
        restated(
            read_text(record.work_tree, join(folder, name)), name, record.subfolder[len(join(folder, "")) :]
        )
        for folder in folders
    )


def restated(text: str, syntax: str, way: str) -> str:
    """Returns the lines that can match below the path `way`, as they would be written there."""
    if not way:
        return text
    lines = []
    for line in text.removeprefix("\ufeff").splitlines():
        if line.strip() and not line.startswith("#") and (parts := _LINES[syntax].fullmatch(line)):
            lines += [f"{parts[1]}{pattern}{parts[3]}\n" for pattern in _below(parts[2], way)]
    return "".join(lines)


def _below(pattern: str, way: str) -> list[str]:
    if "/" not in pattern:
        return [pattern]
    rests = [pattern.removeprefix("/")]
    for name in way.split("/"):
        rests = list(dict.fromkeys(after for rest in rests for after in _after(rest, name)))
    return [f"/{rest}" for rest in rests]


def _after(pattern: str, name: str) -> Iterator[str]:
    """Yields what is left of a pattern once it has matched a folder's name."""
    first, _, rest = re.sub(r"\A(\*\*/)+", "**/", pattern).partition("/")
    if first == "**":
        yield pattern
        yield from _after(rest, name)
    elif (
        rest
        and len(first) <= _LONGEST_STEP
        and fnmatchcase(name, re.sub(r"\\(.)", r"[\1]", first.replace("[^", "[!")))
    ):
        yield rest
