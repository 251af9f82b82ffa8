"""Notes: facts for which a receipt has no member, written at the end of one that holds free text (NOTE-1)."""

import re
from collections.abc import Mapping
from typing import Any

ON_BEHALF_OF, TRACE_ID, RESULT_HASH = "on_behalf_of", "trace_id", "result_hash"
RESULT_ERROR, ARGUMENT = "result_error", "argument"

_PLACES = {
    ("actor", "display_name"): (ON_BEHALF_OF,),
    ("execution", "result_ref"): (ARGUMENT, RESULT_ERROR, RESULT_HASH, TRACE_ID),
}
_START = "[ab:"
_NOTE = r"\[ab:([a-z_]+)=([^\[\]]*)\]"
_ESCAPES = {"%": "%25", "[": "%5B", "]": "%5D"}


def with_notes(text: str, notes: Mapping[str, str]) -> str:
    """Appends the notes to the text, in which nothing can then pass for a note."""
    table = str.maketrans(_ESCAPES)
    written = (f"{_START}{name}={notes[name].translate(table)}]" for name in sorted(notes))
    return " ".join(filter(None, (text.replace(_START, "%5Bab:"), *written)))


def split_notes(member: str) -> tuple[str, dict[str, str]]:
    """Returns a member's own text, and its notes."""
    if (start := member.find(_START)) < 0 or not re.fullmatch(f"{_NOTE}(?: {_NOTE})*", member[start:]):
        return member, {}
    found = re.findall(_NOTE, member[start:])
    notes = {name: text.replace("%5B", "[").replace("%5D", "]").replace("%25", "%") for name, text in found}
    return member[:start].removesuffix(" "), notes


def notes_of(receipt: Mapping[str, Any]) -> dict[str, str]:
    """Returns the notes in a receipt, or in any part of one. A note in the wrong member does not count."""
    notes: dict[str, str] = {}
    for (outer, inner), names in _PLACES.items():
        if isinstance(part := receipt.get(outer), Mapping) and isinstance(member := part.get(inner), str):
            notes |= {name: text for name, text in split_notes(member)[1].items() if name in names}
    return notes
