"""What an implementer needs after a failure: the words of each requirement, and a command for that one case."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from agentboundary.conformance.requirements import requirements
from agentboundary.conformance.runner import Result


class Advice(NamedTuple):
    quotes: dict[str, str]
    """By id, the words of each failing requirement that the specification has."""
    rerun: str

    def lines(self) -> list[str]:
        quoted = [f"{id_} ({requirements()[id_].page}): {text}" for id_, text in self.quotes.items()]
        return [*quoted, f"Run it again: {self.rerun}"]


def advice_for(result: Result, options: Sequence[str]) -> Advice:
    """`options` are those of `run` that chose the implementation."""
    known = requirements()
    return Advice(
        {id_: known[id_].text for id_ in result.failing_requirements if id_ in known},
        shlex.join(["agentboundary", "run", *options, *result.scenario.selection]),
    )
