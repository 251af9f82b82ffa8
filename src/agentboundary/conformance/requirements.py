"""Reads the words of each requirement from the specification."""

import re
from functools import cache
from typing import NamedTuple

from agentboundary.bundled import SPECIFICATION

_PARAGRAPH = re.compile(r"^\*\*([A-Z]+-[0-9]+)\*\* (.*?)(?:\n\n(?!- )|\Z)", re.MULTILINE | re.DOTALL)
_LINK = re.compile(r"\[([^]]*)\]\([^)]*\)")


class Requirement(NamedTuple):
    text: str
    """Its paragraph, with any list below it, on one line. Links are reduced to their words."""
    page: str


@cache
def requirements() -> dict[str, Requirement]:
    """Every requirement by id. A user's scenario may cite an id that is not among them."""
    return {
        id_: Requirement(_LINK.sub(r"\1", " ".join(text.split())), f"docs/spec/{path.name}")
        for path in sorted(SPECIFICATION.glob("*.md"))
        for id_, text in _PARAGRAPH.findall(path.read_text(encoding="utf-8"))
    }
