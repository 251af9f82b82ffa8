"""Recognises the receipts of release 0.1.0, and the decisions that it may have reached differently.

Its conditions were not quite CEL, and it read a limit's field in one way only. See COND-9 in the specification.
"""

import re
from collections.abc import Sequence
from typing import Any

from agentboundary.policy.actions import ALLOW, Policy, member_at
from agentboundary.policy.cel.compiler import nodes
from agentboundary.policy.cel.values import Uint, walk

_ORIGIN = r"agentboundary/[0-9a-f]{12}/[0-9a-f]{24}"
# That release evaluated these as CEL does, errors included.
_UNCHANGED = "! && || ?: == != < <= > >= [] has contains startsWith endsWith"
_LARGE = 100_000


def wrote(ledger_origin: str, receipt_id: str) -> bool:
    """Whether that release judged a receipt. It alone put version 7 UUIDs in ledgers with such an origin."""
    return receipt_id[14] == "7" and re.fullmatch(_ORIGIN, ledger_origin) is not None


def may_have_decided(route: Sequence[Policy], capability: str, arguments: Any, decision: str) -> bool:
    """Whether that release could have passed over all but the last policy, and had this decision from that."""
    *earlier, named = route
    if any(p.judge(capability, arguments)[0] and not _condition_may_differ(p, arguments) for p in earlier):
        return False
    if named.judge(capability, arguments)[0] == decision:
        return True
    limit = named.entry.get("limit") if decision == ALLOW else None
    if limit and not _was_within(limit["field"], limit["max"], arguments):
        return False
    if _condition_may_differ(named, arguments):
        return True
    return bool(limit) and (not named.condition or named.condition.holds(capability, arguments) is True)


def _condition_may_differ(policy: Policy, arguments: Any) -> bool:
    """Whether the policy has a condition that may have had another result there on these arguments."""
    if policy.condition is None:
        return policy.condition_error is not None
    if re.search(r"\\|!\s*!|'''|\"\"\"", policy.entry["when"]):
        return True
    for kind, value, children, _ in nodes(policy.condition.tree):
        if kind in ("operator", "function", "method") and value not in _UNCHANGED.split():
            if value != "in" or children[1].kind != "list":
                return True
        elif kind == "map" or type(value) in (bytes, Uint):
            return True
    # Names that differ only in case are an error now, and so is too much work on large arguments.
    size = 0
    for value in walk(arguments):
        size += 1 + (len(value) if type(value) is str else sum(map(len, value)) if type(value) is dict else 0)
        if size > _LARGE or (type(value) is dict and len(set(map(str.casefold, value))) < len(value)):
            return True
    return False


def _was_within(field: str, maximum: float, arguments: Any) -> bool:
    """A member with the whole dotted name stood in for the path. One that hid something else there still fails."""
    nested = member_at(arguments, field)
    literal = arguments.get(field, nested) if isinstance(arguments, dict) else None
    amounts: list[Any] = [literal] if nested is None else [literal, nested]
    return all(type(amount) in (int, float) and amount <= maximum for amount in amounts)
