"""Picks the capability of a tool whose name the agent has changed, so that no rule for its true name is missed."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from agentboundary.policy.actions import ALLOW, DENY, IMPLICIT_DENY, PolicySet

_UNSURE = "?"


class Spelling(NamedTuple):
    """A capability as the agent's name for the tool gives it, and what else it may be."""

    capability: str
    unsure_from: int | None = None
    """From this index on, each of the characters in `unsure` may stand for a dot, or for another of them."""
    unsure: str = "_"
    also: str | None = None


def strictest_capability(spelling: Spelling, arguments: Any, policies: PolicySet) -> str:
    """Returns the agent's spelling, unless a policy names another and gives that a stricter decision."""
    others = list(dict.fromkeys(_named_spellings(spelling, policies)))
    if not others:
        return spelling.capability

    def strictness(capability: str) -> int:
        policy, decision, _ = policies.evaluate(capability, arguments)
        if decision == ALLOW or (policy is IMPLICIT_DENY and capability != spelling.capability):
            return 0
        return 3 if decision == DENY else 1 if policy.approval.takes_anyone else 2

    return max([spelling.capability, *others], key=strictness)


def _named_spellings(spelling: Spelling, policies: PolicySet) -> Iterator[str]:
    capability, start, unsure, also = spelling
    if also:
        yield also
    if start is None:
        return
    template = capability[:start] + re.sub(f"[{unsure}]", _UNSURE, capability[start:])
    for policy in policies if template != capability else ():
        for pattern in policy.entry.get("capabilities", ()):
            if (other := _fitted(pattern, template, spelling)) and other != capability:
                yield other


def _fitted(pattern: str, template: str, spelling: Spelling) -> str | None:
    """Returns the capability with its unsure characters as the pattern has them, if it then matches."""
    choices = "." + spelling.unsure
    first, *later = (
        "".join(f"([{c}{_UNSURE}])" if c in choices else re.escape(c) for c in piece)
        for piece in pattern.split("*")
    )
    stars = "".join(f"(?>.*?{piece})" for piece in later[:-1]) + (f".*{later[-1]}" if later else "")
    if not (found := re.fullmatch(first + stars, template)):
        return None
    characters = list(spelling.capability)
    for group, character in enumerate((c for c in pattern if c in choices), 1):
        characters[found.start(group)] = character
    fitted = "".join(characters)
    return fitted if all(fitted.split(".")) else None
