"""Loads action policies and decides on actions. Emitters and the verifier both decide here."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import translate
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from agentboundary._io.documents import documents_in
from agentboundary.errors import InputError
from agentboundary.policy.approvals import ApprovalRules
from agentboundary.policy.kinds import KINDS
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.documents import load_document
from agentboundary.receipt.parsing import parse_arguments
from agentboundary.receipt.schema import schema_problems
from agentboundary.text import printable

ALLOW, DENY, ESCALATE, REQUIRE_APPROVAL = "allow", "deny", "escalate", "require-approval"


class Policy:
    """One version of one policy. `make_policy` checks an entry and builds one."""

    def __init__(self, entry: dict[str, Any], is_stored: bool = False) -> None:
        self.entry = entry
        self.name: str = entry["name"]
        self.version: str = entry["version"]
        self.approval = ApprovalRules(entry, f"policy {printable(self.name, 80)}")
        self.approval_max_age_seconds: float | None = entry.get("approval_max_age_seconds")
        self.condition_error: str | None = None
        self._rule: str = entry.get("rule", DENY)
        self._limit = entry.get("limit") if self._rule == ALLOW else None
        self.condition = self._by_path = None
        # Each of these imports takes some milliseconds, which a hook would pay for every event.
        if "when" in entry:
            from agentboundary.policy.conditions import Condition

            try:
                self.condition = Condition(entry["when"], has_kinds="kinds" in entry)
            except InputError as error:
                if not is_stored:
                    raise
                self.condition_error = str(error)
        if "paths" in entry:
            from agentboundary.policy.paths import PathRules, decide_path_action

            self._by_path = partial(decide_path_action, PathRules(entry["paths"]))
        self.reads_arguments = bool(self._limit or "when" in entry or self._by_path)
        covered = [
            *entry.get("capabilities", ()),
            *(c for kind in entry.get("kinds", ()) for c in KINDS[kind]),
        ]
        patterns = [translate(re.sub(r"[?\[]", r"[\g<0>]", pattern)) for pattern in covered]
        self._match = lru_cache(maxsize=1024)(re.compile("|".join(patterns) or "(?!)").match)

    def __reduce__(self) -> tuple[type["Policy"], tuple[dict[str, Any], bool]]:
        return Policy, (self.entry, self.condition_error is not None)

    def __repr__(self) -> str:
        return f"Policy({self.name!r}, version {self.version!r})"

    def covers(self, capability: str) -> bool:
        return self._match(capability) is not None

    def judge(self, capability: str, arguments: Any) -> tuple[str | None, str]:
        """The decision, or None if the policy does not match; and the reason, unless the rule alone decided."""
        if self._match(capability) is None:
            return None, "it does not cover that capability"
        if self.condition_error:
            return None, self.condition_error
        if self.condition and not (holds := self.condition.holds(capability, arguments)):
            if holds is None:
                return DENY, "its `when` condition could not be evaluated on these arguments"
            return None, "its `when` condition is false"
        return self.apply(capability, arguments)

    def apply(self, capability: str, arguments: Any) -> tuple[str, str]:
        """Like `judge`, for an action that the policy is known to match."""
        if self._by_path:
            return self._by_path(capability, arguments), ""
        if self._limit and (breach := _limit_breach(self._limit["field"], self._limit["max"], arguments)):
            return ESCALATE, breach
        return self._rule, ""

    def accepts(self, recorded: str, decision: str, arguments: Any) -> bool:
        """Whether a receipt may record that in place of this policy's decision on these arguments (DEC-2)."""
        if recorded == decision or (recorded, decision) != (ESCALATE, ALLOW) or not self._limit:
            return recorded == decision
        # The limit held, so any text among its readings is a long decimal.
        return str in map(type, _readings(arguments, self._limit["field"].casefold(), []))

    def possible_decisions(self, capability: str) -> set[str]:
        """Every decision that some arguments could get."""
        if not self.covers(capability):
            return set()
        decisions = {ALLOW, DENY} if self._by_path else {self._rule}
        return (
            decisions | ({ESCALATE} if self._limit else set()) | ({DENY} if "when" in self.entry else set())
        )


IMPLICIT_DENY = Policy({"name": "implicit.deny", "version": "0", "rule": DENY, "capabilities": ["*"]})


class Ruling(NamedTuple):
    """The policy that decided an action, its decision, and a sentence for people."""

    policy: Policy
    decision: str
    reason: str


class PolicySet:
    """Policies in the order in which they are tried."""

    def __init__(self, policies: Iterable[Policy] = ()) -> None:
        self._policies: dict[tuple[str, str], Policy] = {}
        for policy in policies:
            self.add(policy)

    def __iter__(self) -> Iterator[Policy]:
        return iter(self._policies.values())

    def __len__(self) -> int:
        return len(self._policies)

    def add(self, policy: Policy) -> None:
        known = self.get(policy.name, policy.version)
        if known is None:
            self._policies[policy.name, policy.version] = policy
        elif known.entry != policy.entry:
            raise InputError(
                f"policy {policy.name} version {policy.version} is defined twice, with different text; "
                "give one of them another name or version"
            )

    def get(self, name: str, version: str) -> Policy | None:
        if (name, version) == (IMPLICIT_DENY.name, IMPLICIT_DENY.version):
            return IMPLICIT_DENY
        return self._policies.get((name, version))

    def evaluate(self, capability: str, arguments: Any) -> Ruling:
        """Judges an action by the first policy that matches it."""
        policy, decision, detail = first_match(self._policies.values(), capability, arguments)
        if policy is IMPLICIT_DENY:
            return Ruling(policy, decision, f"no policy matches {capability}")
        reason = f"policy {policy.name} version {policy.version} says {decision}"
        return Ruling(policy, decision, f"{reason}: {detail}" if detail else reason)


def first_match(policies: Iterable[Policy], capability: str, arguments: Any) -> tuple[Policy, str, str]:
    """The first policy that matches an action, with what its `judge` returned."""
    for policy in policies:
        decision, detail = policy.judge(capability, arguments)
        if decision is not None:
            return policy, decision, detail
    return IMPLICIT_DENY, DENY, ""


PolicySource = str | os.PathLike[str] | Iterable[Mapping[str, Any] | Policy]


def make_policy(entry: Mapping[str, Any], is_stored: bool = False) -> Policy:
    """Checks an entry and compiles a private copy of it.

    An entry that `is_stored` in a ledger may have a condition that only release 0.1.0 took. It matches nothing.
    """
    copy = parse_arguments(canonical_json(dict(entry) if isinstance(entry, Mapping) else entry))
    if problems := schema_problems("policies", {"policies": [copy]}):
        raise InputError("invalid policy: " + "; ".join(str(p._replace(path=p.path[2:])) for p in problems))
    try:
        return Policy(copy, is_stored)
    except InputError as error:
        raise InputError(f"policy {copy['name']} version {copy['version']}: {error}") from None


def load_policies(source: PolicySource) -> PolicySet:
    """Loads policies from a file, from a folder of files in order of name, or from entries."""
    if not isinstance(source, str | os.PathLike):
        entries = source.get("policies", [source]) if isinstance(source, Mapping) else source
        return PolicySet(entry if isinstance(entry, Policy) else make_policy(entry) for entry in entries)
    path = Path(source)
    files = documents_in(path) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path}: no .yaml, .yml or .json policy file in this folder")
    policies = PolicySet()
    for file in files:
        for entry in load_document(file, "policies")["policies"]:
            try:
                policies.add(make_policy(entry))
            except InputError as error:
                raise InputError(f"{file}: {error}") from None
    return policies


def member_at(value: Any, path: str) -> Any:
    """The value at a dotted path through nested objects, or None."""
    for step in path.split("."):
        value = value.get(step) if isinstance(value, dict) else None
    return value


def _limit_breach(field: str, maximum: float, arguments: Any) -> str | None:
    """Why the arguments are not within a limit, if they are not."""
    for amount in _readings(arguments, field.casefold(), [member_at(arguments, field)]):
        if type(amount) is int or (type(amount) is float and math.isfinite(amount)):
            is_over: bool | None = amount > maximum
        else:
            from agentboundary.receipt.decimals import is_long_decimal_over  # a hook seldom needs `decimal`

            if (is_over := is_long_decimal_over(amount, maximum)) is None:
                return f"{field} is missing or not a number"
        if is_over:
            return f"{field} is over the limit of {maximum}"
    return None


def _readings(value: Any, path: str, found: list[Any]) -> list[Any]:
    """Adds each value that a tool could take for a case-folded path. Names may hold dots, and be in any case."""
    is_dotted = "." in path
    for name in value if isinstance(value, dict) else ():
        if (folded := name.casefold()) == path:
            found.append(value[name])
        elif is_dotted and path.startswith(folded + "."):
            _readings(value[name], path[len(folded) + 1 :], found)
    return found
