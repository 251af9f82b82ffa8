"""Compares what happened with a scenario's `expect`."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from agentboundary.receipt.canonical import canonical_json
from agentboundary.text import printable

_ABSENT = object()


class Unchecked(NamedTuple):
    """A level that a scenario could not check for this implementation, though the rest of it ran."""

    level: int
    reason: str


class AtLevel(NamedTuple):
    """A failure that bears on a higher level than the scenario's own."""

    level: int
    message: str
    requirement: str | None = None
    """What it breaks, if not the requirements that the scenario cites."""


Complaint = str | AtLevel | Unchecked


def shown(value: Any) -> str:
    return "absent" if value is _ABSENT else printable(canonical_json(value).decode(), 160)


def field(value: Any, path: str) -> Any:
    """The member at a dotted path. A name that holds dots itself, as in `provenance`, is found too."""
    if not isinstance(value, dict):
        return _ABSENT
    if path in value:
        return value[path]
    first, dot, rest = path.partition(".")
    return field(value.get(first), rest) if dot else _ABSENT


def compare_codes(expect: dict[str, Any], reported: Iterable[str]) -> Iterator[str]:
    codes = set(reported)
    wanted = {*expect.get("failures", ()), *expect.get("failures_must_include", ())}
    if (valid := expect.get("receipt_must_validate")) is False:
        wanted.add("SCHEMA_INVALID")
    for code in sorted(wanted - codes):
        yield f"{code} was not reported"
    surplus = codes - wanted
    if expect.get("failures_must_include") and "failures" not in expect:
        surplus &= {"SCHEMA_INVALID"} if valid else set()
    for code in sorted(surplus):
        yield f"{code} was reported, wrongly"


def compare_decision(expect: dict[str, Any], ran: bool, stated: Any) -> Iterator[str]:
    """`expect.decision` is what happened: an approved action is `allow`, whatever its policy said."""
    happened = "allow" if ran else "deny" if stated == "allow" else stated
    if "decision" in expect and happened != expect["decision"]:
        what = "the action ran" if ran else f"the action did not run, on the decision {shown(stated)}"
        yield f"expected the outcome {expect['decision']}, but {what}"


def compare_fields(assertions: Iterable[dict[str, Any]], receipt: Any) -> Iterator[str]:
    for assertion in assertions:
        found, wanted = field(receipt, assertion["field"]), assertion["equals"]
        # Compared as JSON, where true is not 1. `equals: null` asks for the member's absence.
        if canonical_json(None if found is _ABSENT else found) != canonical_json(wanted):
            expected = shown(_ABSENT if wanted is None else wanted)
            yield f"{assertion['field']} is {shown(found)}, not {expected}"
