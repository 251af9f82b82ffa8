"""What an implementer needs after a failure: the words of each requirement, and a command for that one case."""

import os
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from agentboundary.conformance.requirements import requirements
from agentboundary.conformance.runner import Result


class Advice(NamedTuple):
    quotes: dict[str, str]
    """By id, the words of each requirement at stake that the specification has."""
    rerun: str

    def lines(self) -> list[str]:
        quoted = [f"{id_} ({requirements()[id_].page}): {text}" for id_, text in self.quotes.items()]
        return [*quoted, f"Run it again: {self.rerun}"]


def advice_for(result: Result, options: Sequence[str]) -> Advice:
    """`options` are those of `run` that chose the implementation."""
    known = requirements()
    # Format 2 keeps the rules for logs and ledgers. Its grade does not blame them, yet the fault may lie there.
    kept = [id_ for id_ in result.scenario.requirements if id_.startswith(("LOG-", "LED-"))]
    return Advice(
        {id_: known[id_].text for id_ in (*result.failing_requirements, *kept) if id_ in known},
        " ".join(map(_quoted, ["agentboundary", "run", *options, *result.scenario.selection])),
    )


def _quoted(word: str) -> str:
    """Reports spell out invisible characters, so those are given in a form that a shell reads back."""
    if word.isprintable():
        return shlex.quote(word)
    plain = (chr(b) if 32 <= b < 127 and b not in b"'\\" else f"\\{b:03o}" for b in os.fsencode(word))
    return f"$'{''.join(plain)}'"
