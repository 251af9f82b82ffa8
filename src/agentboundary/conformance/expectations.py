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
    """A failure that counts against a higher level than the scenario's own."""

    level: int
    message: str
    requirement: str | None = None
    """What it breaks, if not the requirements that the scenario cites."""


Complaint = str | AtLevel | Unchecked


def shown(value: Any) -> str:
    return "absent" if value is _ABSENT else printable(canonical_json(value).decode(), 160)


def field(value: Any, path: str) -> Any:
    """Returns the member at a dotted path. Names may hold dots themselves, as in `provenance`."""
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
    """Compares `expect.decision` with what happened. An approved action that ran counts as `allow`."""
    happened = "allow" if ran else "deny" if stated == "allow" else stated
    if "decision" in expect and happened != expect["decision"]:
        what = "the action ran" if ran else f"the action did not run, on the decision {shown(stated)}"
        yield f"expected the outcome {expect['decision']}, but {what}"


def compare_field(receipt: Any, path: str, wanted: Any) -> Iterator[str]:
    """Compares a member as JSON, where true is not 1. None asks for the member's absence."""
    found = field(receipt, path)
    if canonical_json(None if found is _ABSENT else found) != canonical_json(wanted):
        yield f"{path} is {shown(found)}, not {shown(_ABSENT if wanted is None else wanted)}"
