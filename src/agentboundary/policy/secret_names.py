"""Matches paths against the rules that hide secrets, one name at a time and in any letter case.

These rules hold hundreds of patterns, and few names match any. So a name is first tested against the literal
parts of the patterns, which is far quicker than compiling them.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from agentboundary.policy.path_patterns import ANY_DEPTH, Pattern, literal_parts

_Waiting = frozenset[tuple[int, int]]  # a pattern's number, and the index of its next segment


class Clause(NamedTuple):
    """One pattern of a rule, in lower case."""

    rule: int
    pattern: Pattern
    hides: bool  # or else it is an exception


class SecretMatcher:
    def __init__(self, clauses: Iterable[Clause]) -> None:
        self.clauses = list(clauses)
        self._states: dict[tuple[_Waiting, frozenset[int], frozenset[int]], SecretState] = {}
        waiting = frozenset(
            (n, index) for n, clause in enumerate(self.clauses) for index in clause.pattern.entered(0)
        )
        self.root = self.state(waiting, frozenset(), frozenset())

    def state(self, waiting: _Waiting, matched: frozenset[int], excepted: frozenset[int]) -> "SecretState":
        key = waiting, matched, excepted
        return self._states.get(key) or self._states.setdefault(key, SecretState(self, *key))


class SecretState:
    """The state after one path. `matched` holds the numbers of the rules that hide it.

    `may_match[is_directory]` tests a child's name quickly. All names that fail it lead to the same state.
    """

    def __init__(
        self, matcher: SecretMatcher, waiting: _Waiting, matched: frozenset[int], excepted: frozenset[int]
    ) -> None:
        self._matcher, self._waiting, self.matched, self._excepted = matcher, waiting, matched, excepted
        self.may_match = tuple(_quick_test(self._telling_segments(folder)) for folder in (False, True))

    def step(self, name: str, is_directory: bool) -> "SecretState":
        name, waiting = name.lower(), set()
        found: Mapping[bool, set[int]] = {True: set(), False: set(self._excepted)}
        for n, index in self._waiting:
            rule, pattern, hides = self._matcher.clauses[n]
            for after in pattern.advance(index, name):
                if after < len(pattern.segments):
                    waiting.add((n, after))
                elif is_directory == pattern.directory_only:
                    found[hides].add(rule)
        matched = self.matched | (found[True] - found[False])
        if not is_directory:
            return self._matcher.state(frozenset(), matched, frozenset())
        settled = matched | found[False]
        unsettled = frozenset(
            entry for entry in waiting if self._matcher.clauses[entry[0]].rule not in settled
        )
        return self._matcher.state(unsettled, matched, frozenset(found[False]))

    def _telling_segments(self, is_directory: bool) -> Iterable[str]:
        for n, index in self._waiting:
            _, pattern, hides = self._matcher.clauses[n]
            names_file = index + 1 == len(pattern.segments) and not pattern.directory_only
            # An exception for a file matters only once another pattern has matched it.
            if pattern.segments[index] != ANY_DEPTH and (
                not names_file if is_directory else names_file and hides
            ):
                yield pattern.segments[index]


def _quick_test(segments: Iterable[str]) -> Callable[[str], bool]:
    names, heads, tails, middles = (set[str]() for _ in range(4))
    for segment in segments:
        parts = literal_parts(segment)
        longest = max(parts, key=len)
        if longest == segment:
            names.add(segment)
        elif longest == parts[0] or len(parts[0]) > 2:
            heads.add(parts[0])
        else:
            (tails if longest == parts[-1] else middles).add(longest)
    starts, ends = tuple(heads), tuple(tails)
    search = re.compile("|".join(map(re.escape, sorted(middles))) or "(?!)").search

    def may_match(name: str) -> bool:
        name = name.lower()
        return name in names or name.startswith(starts) or name.endswith(ends) or search(name) is not None

    return may_match
