"""Decides which level of access path rules give a path, for the filesystem and the verifier alike."""

import fnmatch
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from agentboundary.errors import InputError
from agentboundary.policy.path_patterns import ANY_DEPTH, Pattern, parse_glob, parse_path
from agentboundary.policy.secret_names import Clause, SecretMatcher, SecretState
from agentboundary.text import printable

__all__ = ["PathRules", "PatternType", "Permission", "PermissionRule"]

MAX_RULES = 2000


class Permission(StrEnum):
    NONE = "none"
    VIEW = "view"
    READ = "read"
    WRITE = "write"


class PatternType(StrEnum):
    GLOB = "glob"
    DIRECTORY = "directory"
    FILE = "file"


NONE, VIEW, READ, WRITE = range(4)
_PERMISSIONS = tuple(Permission)
_NEEDED = {"fs.stat": VIEW, "fs.list": VIEW, "fs.read": READ, "fs.write": WRITE, "fs.delete": WRITE}
_OPTIONAL = ("exact", "unless", "secret", "also", "stand_in", "if_credential")  # stored only if set
_Choice = TypeVar("_Choice", Permission, PatternType)


@dataclass(frozen=True)
class PermissionRule:
    """Gives the paths that match a pattern a level of access."""

    pattern: str
    permission: Permission = Permission.READ
    type: PatternType = PatternType.GLOB
    priority: int = 0
    exact: bool = False  # does not cover a matched folder's contents, or grant anything in a hidden folder
    unless: str | tuple[str, ...] | None = None  # files that the pattern is not meant to match
    secret: str | None = None  # the kind of secret that the rule hides. The members below need it
    also: tuple[str, ...] = ()  # further patterns
    stand_in: bool = False  # a sandbox may make a private file in place of the hidden one
    if_credential: bool = False  # hides a file only while it holds a credential

    def __post_init__(self) -> None:
        if not isinstance(self.pattern, str):
            raise InputError(f"a rule's pattern must be text, not {self.pattern!r}")
        permission = _choice(Permission, self.pattern, "permission", self.permission)
        object.__setattr__(self, "permission", permission)
        object.__setattr__(self, "type", _choice(PatternType, self.pattern, "type", self.type))
        if type(self.priority) is not int or abs(self.priority) >= 2**31:
            raise InputError(f"rule '{printable(self.pattern)}': priority must be a 32-bit whole number")
        for name in ("also", "unless"):
            if isinstance(patterns := getattr(self, name), list):
                object.__setattr__(self, name, tuple(patterns))
        self.parse()
        if fault := self._fault():
            raise InputError(f"rule '{printable(self.pattern)}': {fault}")

    def _fault(self) -> str | None:
        for name in ("exact", "stand_in", "if_credential"):
            if type(getattr(self, name)) is not bool:
                return f"{name} must be true or false"
        if self.secret is None:
            if self.also != () or self.stand_in or self.if_credential:
                return "also, stand_in and if_credential go only with secret"
            if not isinstance(self.unless, str | None):
                return "unless must be a pattern"
            if self.unless is not None and not (parse_glob(self.unless).segments and self.parse().segments):
                return "unless cannot be, or go with, a catch-all"
            return None
        if not (isinstance(self.secret, str) and 0 < len(self.secret) <= 100):
            return "secret must be text of at most 100 characters"
        if self.permission is not Permission.NONE or self.type is not PatternType.GLOB or self.exact:
            return "secret goes only with a glob of the level none that is not exact"
        if self.stand_in and self.if_credential:
            return "stand_in cannot go with if_credential"
        for patterns in (self.also, self.exceptions):
            if not (isinstance(patterns, tuple) and all(isinstance(each, str) for each in patterns)):
                return "also and unless must be lists of patterns"
        if _has_catch_all((self.pattern, *self.also, *self.exceptions)):
            return "secret cannot go with a catch-all"
        return None

    @property
    def exceptions(self) -> tuple[str, ...]:
        return (self.unless,) if isinstance(self.unless, str) else self.unless or ()

    def clauses(self, number: int) -> Iterator[Clause]:
        """The patterns of a rule for secrets, which has this number among the rules."""
        for patterns, hides in (((self.pattern, *self.also), True), (self.exceptions, False)):
            for text in patterns:
                yield Clause(number, parse_glob(text.lower()), hides)

    def yields_to(self, grant: "PermissionRule") -> bool:
        """Whether this rule hides secrets, and the grant's own pattern spells one of them."""
        if not self.secret or grant.permission is Permission.NONE:
            return False
        names = [name.lower() for name in grant.parse().example("")]
        # A grant of a folder is judged by a file in it that has no telling name.
        path = [*names, "\0"]
        return bool(names) and any(clause.pattern.covers(path) for clause in self.clauses(0) if clause.hides)

    def __str__(self) -> str:
        kind = "" if self.type is PatternType.GLOB else f" ({self.type})"
        priority = f" (priority {self.priority})" if self.priority else ""
        if self.secret:
            return f"{self.permission} for secrets ({printable(self.secret)}){priority}"
        return f"{self.permission} {printable(self.pattern)}{kind}{priority}"

    def parse(self) -> Pattern:
        if self.type is PatternType.GLOB:
            return parse_glob(self.pattern, exact=self.exact)
        return parse_path(self.pattern, covers_contents=self.type is PatternType.DIRECTORY)

    def to_dict(self) -> dict[str, Any]:
        return {
            "pattern": self.pattern,
            "permission": self.permission.value,
            "type": self.type.value,
            "priority": self.priority,
            **{
                name: list(value) if isinstance(value, tuple) else value
                for name in _OPTIONAL
                if (value := getattr(self, name))
            },
        }

    @classmethod
    def from_dict(cls, rule: "RuleLike") -> "PermissionRule":
        if isinstance(rule, PermissionRule):
            return rule
        if not isinstance(rule, Mapping) or "pattern" not in rule:
            raise InputError(f"a rule needs a pattern and a permission, not {printable(repr(rule), 80)}")
        # A misspelt "permission" would otherwise grant reading.
        if unknown := rule.keys() - {field.name for field in fields(cls)}:
            raise InputError(f"rule {rule['pattern']!r}: unknown key {min(map(repr, unknown))}")
        return cls(**rule)


@lru_cache(64)  # a sandbox reads the same rules several times
def _has_catch_all(patterns: tuple[str, ...]) -> bool:
    return not all(parse_glob(text.lower()).segments for text in patterns)


def _choice(choices: type[_Choice], pattern: str, field: str, value: object) -> _Choice:
    try:
        return choices(value.lower() if isinstance(value, str) else "")
    except ValueError:
        raise InputError(
            f"rule '{printable(pattern)}': {field} must be one of {', '.join(choices)}, not {value!r}"
        ) from None


RuleLike = PermissionRule | Mapping[str, Any]


class Explanation(NamedTuple):
    permission: Permission
    rule: PermissionRule | None
    reason: str
    overruled: tuple[PermissionRule, ...]
    listable: bool


@lru_cache(8)  # a sandbox reads the same rules several times
def _secret_matcher(numbered: tuple[tuple[int, PermissionRule], ...]) -> SecretMatcher:
    return SecretMatcher(clause for n, rule in numbered for clause in rule.clauses(n))


class PathRules:
    """A set of rules, ready to judge paths one name at a time."""

    def __init__(self, rules: Iterable[RuleLike]) -> None:
        self.rules = tuple(map(PermissionRule.from_dict, rules))
        if len(self.rules) > MAX_RULES:
            raise InputError(f"{len(self.rules):,} path rules are more than the limit of {MAX_RULES:,}")
        self.patterns = [rule.parse() for rule in self.rules]
        self.levels = [_PERMISSIONS.index(rule.permission) for rule in self.rules]
        # An `unless` pattern is matched like a rule's, under a number of its own.
        self.exceptions: dict[int, int] = {}
        for n, rule in enumerate(self.rules):
            if rule.unless and not rule.secret:
                self.exceptions[len(self.patterns)] = n
                self.patterns.append(parse_glob(rule.exceptions[0]))
        self.exact_grants = {n for n, rule in enumerate(self.rules) if rule.exact and self.levels[n]}
        self._positions: dict[tuple[frozenset[tuple[int, int]], frozenset[int], SecretState], Position] = {}
        self._yields: dict[tuple[int, int], bool] = {}
        secret = {n: rule for n, rule in enumerate(self.rules) if rule.secret}
        if sum(len(rule.also) + len(rule.exceptions) for rule in secret.values()) > MAX_RULES:
            raise InputError(f"the rules for secrets hold more than the limit of {MAX_RULES:,} patterns")
        numbered = [(n, pattern) for n, pattern in enumerate(self.patterns) if n not in secret]
        self.root = self.position(
            frozenset((n, index) for n, p in numbered if p.segments for index in p.entered(0)),
            frozenset(n for n, p in numbered if not p.segments),
            _secret_matcher(tuple(secret.items())).root,
        )

    def locate(self, path: str, is_directory: bool = False) -> "Position":
        names = [name for name in path.split("/") if name not in ("", ".")]
        if ".." in names:
            raise InputError(f"{printable(path)}: a path in the workspace cannot hold '..'")
        position = self.root
        for depth, name in enumerate(names, 1):
            position = position.step(name, is_directory or depth < len(names))
        return position

    def explain(self, path: str, is_directory: bool = False) -> Explanation:
        is_directory = is_directory or path.endswith("/")
        position = self.locate(path, is_directory)
        listable = position is self.root or position.reach > NONE
        if not position.matched:
            return Explanation(Permission.NONE, None, "no rule matches", (), is_directory and listable)
        winner, reason = self.decide(position.matched, position.secrets)
        others = tuple(self.rules[n] for n in sorted((position.matched | position.secrets) - {winner}))
        rule = self.rules[winner]
        return Explanation(rule.permission, rule, reason, others, is_directory and listable)

    def names_folder(self, path: str) -> bool:
        """Whether some rule names exactly this folder, without wildcards."""
        matched = (self.patterns[n] for n in self.locate(path, True).matched)
        return any(pattern.literal and len(pattern.segments) == path.count("/") + 1 for pattern in matched)

    def decide(self, matched: frozenset[int], secrets: Iterable[int]) -> tuple[int, str]:
        """Like `rank`, but lets these rules for secrets lower the result."""
        winner, reason = self.rank(matched)
        top = self.rules[winner].priority
        for secret in sorted(secrets, key=lambda n: repr(self.rules[n])):
            priority = self.rules[secret].priority
            if priority < top or not self.levels[winner]:
                continue
            naming = frozenset(n for n in matched if self._names_secret(n, secret))
            if not naming:
                return secret, "its name marks it as a secret, and no grant names it as one"
            if self.levels[grant := self.rank(naming)[0]] <= self.levels[winner]:
                winner, reason = grant, "it names what a rule for secrets would hide"
        return winner, reason

    def overruled(self, matched: frozenset[int], secrets: frozenset[int]) -> list[tuple[int, int]]:
        winner, _ = self.decide(matched, secrets)
        won, is_secret = self.patterns[winner], winner in secrets
        stricter_by_design = not is_secret and any(self._names_secret(winner, n) for n in secrets)
        return [
            (n, winner)
            for n in sorted(matched)
            if self.levels[n] > self.levels[winner]
            and self.patterns[n].segments
            and not (self.rules[n].exact or stricter_by_design)
            and (is_secret or not won.is_narrower_than(self.patterns[n]))
        ]

    def _names_secret(self, grant: int, secret: int) -> bool:
        if (grant, secret) not in self._yields:
            granting, hiding = self.rules[grant], self.rules[secret]
            self._yields[grant, secret] = granting.priority == hiding.priority and hiding.yields_to(granting)
        return self._yields[grant, secret]

    def rank(self, matched: frozenset[int]) -> tuple[int, str]:
        """Picks the rule that decides among those that match. Returns its number and the reason."""
        top = max(self.rules[n].priority for n in matched)
        highest = [n for n in matched if self.rules[n].priority == top]
        narrowest = [
            n
            for n in highest
            if not any(self.patterns[other].is_narrower_than(self.patterns[n]) for other in highest)
        ]
        winner = min(narrowest, key=lambda n: (self.levels[n], self.rules[n].pattern))
        if len(narrowest) > 1:
            return winner, "it is the strictest of the matching rules that no narrower one beats"
        if len(highest) > 1:
            return winner, "it is the narrowest matching rule"
        return winner, "it has the highest priority" if len(matched) > 1 else "it is the only matching rule"

    def position(
        self, waiting: frozenset[tuple[int, int]], matched: frozenset[int], state: SecretState
    ) -> "Position":
        key = waiting, matched, state
        return self._positions.get(key) or self._positions.setdefault(key, Position(self, *key))


class Position:
    """The state of matching after one path: its level, and the patterns that may still match below it.

    `level` is the path's own. `reach` is the highest level that the path or something below it may have:
    a folder is listable if its reach is above none. `screen` is the rule that hides the file if it holds a
    credential. `stand_in` says that the file is hidden, but that a private one may take its place.
    `overruled` holds the number of each grant that loses here to a rule no narrower than it, and of that rule.
    """

    def __init__(
        self,
        rules: PathRules,
        waiting: frozenset[tuple[int, int]],
        matched: frozenset[int],
        state: SecretState,
    ) -> None:
        self._rules, self._waiting, self.matched, self._state = rules, waiting, matched, state
        self.secrets = frozenset(n for n in state.matched if not rules.rules[n].if_credential)
        self.level = self.reach = self._level(matched, self.secrets)
        self.screen: PermissionRule | None = None
        if self.level and not self._level(matched, state.matched):
            self.screen = rules.rules[rules.decide(matched, state.matched)[0]]
        strict = (n for n in state.matched if not rules.rules[n].stand_in)
        self.stand_in = not self.level and self._level(matched, strict) == WRITE
        self.overruled = rules.overruled(matched, self.secrets) if matched else []
        inherited = self._inherited()
        for n in {n for n, _ in waiting} - rules.exact_grants - rules.exceptions.keys():
            if rules.levels[n] > self.reach:
                self.reach = max(self.reach, self._level(inherited | {n}, self.secrets))
        named = {rules.patterns[n].segments[index] for n, index in waiting} - {ANY_DEPTH}
        self._matches_a_segment = re.compile("|".join(map(fnmatch.translate, sorted(named))) or "(?!)").match
        self._may_be_secret = state.may_match
        self._unmatched_child: dict[bool, Position] = {}

    def step(self, name: str, is_directory: bool) -> "Position":
        if self._matches_a_segment(name) or self._may_be_secret[is_directory](name):
            return self._step(name, is_directory)
        # Most names match no pattern segment. They all lead to the same position, which is cached.
        found = self._unmatched_child.get(is_directory)
        if found is None:
            found = self._unmatched_child[is_directory] = self._step(name, is_directory)
        return found

    def _step(self, name: str, is_directory: bool) -> "Position":
        waiting, matched = set(), set()
        for n, index in self._waiting:
            pattern = self._rules.patterns[n]
            for after in pattern.advance(index, name):
                if after == len(pattern.segments):
                    if is_directory or not pattern.directory_only:
                        matched.add(n)
                elif is_directory:
                    waiting.add((n, after))
        for exception, n in self._rules.exceptions.items():
            if exception in matched:
                matched -= {exception} if is_directory else {exception, n}
        matched |= self._inherited()
        state = self._state.step(name, is_directory)
        position = self._rules.position(frozenset(waiting), frozenset(matched), state)
        if position.level == NONE and (masked := self._rules.exact_grants):
            waiting = {(n, index) for n, index in waiting if n not in masked}
            return self._rules.position(frozenset(waiting), frozenset(matched - masked), state)
        return position

    def _level(self, matched: frozenset[int], secrets: Iterable[int]) -> int:
        return self._rules.levels[self._rules.decide(matched, secrets)[0]] if matched else NONE

    def _inherited(self) -> frozenset[int]:
        return frozenset(n for n in self.matched if self._rules.patterns[n].covers_contents)


def path_arguments(path: str, is_directory: bool = False, guard: str | None = None) -> dict[str, Any]:
    """Builds the arguments of a file receipt. `guard` names a protection that refuses more than the rules."""
    raw = os.fsencode(path)
    arguments: dict[str, Any] = {"path": raw.decode(errors="backslashreplace") or "."}
    if raw and arguments["path"].encode() != raw:
        arguments["path_hex"] = raw.hex()
    if is_directory:
        arguments["directory"] = True
    if guard:
        arguments["guard"] = guard
    return arguments


def argument_path(arguments: Mapping[str, Any]) -> str:
    """The path that `path_arguments` wrote. Raises ValueError if the arguments name none."""
    path, exact = arguments.get("path"), arguments.get("path_hex")
    if not isinstance(path, str) or not isinstance(exact, str | None):
        raise InputError("the arguments name no path")
    if exact is None:
        return path
    raw = bytes.fromhex(exact)
    if raw.decode(errors="backslashreplace") != path:
        raise InputError("the arguments' path and path_hex disagree")
    return os.fsdecode(raw)


def decide_path_action(compiled: PathRules, capability: str, arguments: object) -> str:
    """Decides a file action by path rules: 'allow' or 'deny'. Arguments that cannot be read are denied."""
    if capability not in _NEEDED or not isinstance(arguments, Mapping) or "guard" in arguments:
        return "deny"
    is_directory = arguments.get("directory") is True
    try:
        position = compiled.locate(argument_path(arguments), is_directory)
    except ValueError:
        return "deny"
    # A folder on the way to a grant can be listed, and made if the grant is to write.
    level = position.reach if is_directory and capability != "fs.delete" else position.level
    return "allow" if level >= _NEEDED[capability] else "deny"


def path_policy_entry(rules: Iterable[RuleLike]) -> dict[str, Any]:
    """Turns rules into a policy that a ledger can store. The same rules in any order give the same version."""
    from agentboundary.receipt.hashes import compute_arguments_hash  # the filesystem daemon starts without it

    ordered = sorted(set(map(PermissionRule.from_dict, rules)), key=repr)
    paths = [rule.to_dict() for rule in ordered]
    version = compute_arguments_hash({"paths": paths})[-16:]
    return {"name": "sandbox.paths", "version": version, "capabilities": ["fs.*"], "paths": paths}
