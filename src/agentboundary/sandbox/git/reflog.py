"""Reads from a sandbox's reflogs which other refs a branch was built on.

In a subfolder's history, branches that differ only in other folders are one commit, so only a name tells them apart.
"""

import re
from collections.abc import Iterable, Iterator

from agentboundary.sandbox.git.discovery import read_text
from agentboundary.sandbox.git.record import GitFolder

MAX_SOURCES = 16
_NAMED = re.compile(r"\t(?:branch: (?:Created from|Reset to)|reset: moving to|merge) ([^\s:~^]+)")
_CHECKOUT = re.compile(r"\tcheckout: moving from (\S+) to (\S+)")
_PREFIXES = ("", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/")  # in the order that git tries them


def sources(own: GitFolder, name: str) -> list[str]:
    """Returns the host's refs that a branch was made from, reset to or merged with, also by way of other branches."""
    found = [name]
    for one in found:
        for short in _named_by(own, one):
            fitting = (start + short for start in _PREFIXES if start + short in own.record.refs)
            if (full := next(fitting, f"refs/heads/{short}")) not in found and len(found) <= MAX_SOURCES:
                found.append(full)
    return [one for one in found[1:] if one in own.record.refs]


def log_of(names: Iterable[str], value: str) -> str:
    """Returns a reflog from which `sources` reads these names."""
    return "".join(f"{value} {value} agentboundary <> 0 +0000\tmerge {name}\n" for name in names)


def _named_by(own: GitFolder, branch: str) -> Iterator[str]:
    for name in dict.fromkeys(_NAMED.findall(read_text(own.folder, f"logs/{branch}"))):
        yield from _checked_out_before(own, branch) if name == "HEAD" else [name]


def _checked_out_before(own: GitFolder, branch: str) -> list[str]:
    previous = ""
    for left, entered in _CHECKOUT.findall(read_text(own.folder, "logs/HEAD")):
        if f"refs/heads/{entered}" == branch:  # a detached HEAD is left by its id, but was entered by a name
            return [previous if re.fullmatch("[0-9a-f]{40,}", left) else left]
        previous = entered
    return []
