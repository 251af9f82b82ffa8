"""Matches paths against the rules that hide secrets, one name at a time and in any letter case.

These rules hold hundreds of patterns, and few names match any. So the patterns are indexed by their first or
last letters, which is far quicker than compiling them.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from agentboundary.policy.path_patterns import ANY_DEPTH, Pattern, literal_parts, matches

_Entry = tuple[int, int]  # a pattern's number, and the index of its next segment
_Waiting = frozenset[_Entry]
_Key = tuple[str, str]  # a segment's first letters, or else its last, or neither
_LETTERS = 3


class Clause(NamedTuple):
    """One pattern of a rule, in lower case."""

    rule: int
    pattern: Pattern
    hides: bool  # or else it is an exception


class SecretMatcher:
    def __init__(self, clauses: Iterable[Clause]) -> None:
        self.clauses = list(clauses)
        self._states: dict[tuple[_Waiting, frozenset[int], frozenset[int]], SecretState] = {}
        # Most patterns start at any depth. They wait in every state, so all states share their index.
        floats = [clause.pattern.segments[0] == ANY_DEPTH for clause in self.clauses]
        self.floating = _Index(self.clauses, ((n, 1) for n, floating in enumerate(floats) if floating))
        anchored = frozenset((n, 0) for n, floating in enumerate(floats) if not floating)
        self.root = self.state(anchored, frozenset(), frozenset())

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
        self._matcher, self.matched, self._excepted = matcher, matched, excepted
        self._indexes = (
            (matcher.floating, _Index(matcher.clauses, waiting)) if waiting else (matcher.floating,)
        )
        self.may_match = self._quick_test(False), self._quick_test(True)

    def step(self, name: str, is_directory: bool) -> "SecretState":
        clauses, name = self._matcher.clauses, name.lower()
        found: Mapping[bool, set[int]] = {True: set(), False: set(self._excepted)}
        waiting = set()
        for n, index in (entry for each in self._indexes for entry in each.candidates(name)):
            rule, pattern, hides = clauses[n]
            for after in pattern.advance(index, name):
                if after < len(pattern.segments):
                    waiting.add((n, after))
                elif is_directory == pattern.directory_only:
                    found[hides].add(rule)
        matched = self.matched | (found[True] - found[False])
        if not is_directory:
            return self._matcher.state(frozenset(), matched, frozenset())
        settled = matched | found[False]
        unsettled = frozenset(entry for entry in waiting if clauses[entry[0]].rule not in settled)
        return self._matcher.state(unsettled, matched, frozenset(found[False]))

    def _quick_test(self, is_directory: bool) -> Callable[[str], bool]:
        tests = [index.telling[is_directory] for index in self._indexes]
        return tests[0] if len(tests) == 1 else lambda name: tests[0](name) or tests[1](name)


class _Index:
    """Finds the segments that may match a name, by the letters with which they start or end."""

    def __init__(self, clauses: Sequence[Clause], entries: Iterable[_Entry]) -> None:
        self._entries: dict[_Key, list[_Entry]] = {}
        telling: Mapping[bool, dict[_Key, list[str]]] = {False: {}, True: {}}
        for n, index in entries:
            _, pattern, hides = clauses[n]
            segment = pattern.segments[index]
            self._entries.setdefault(key := _key(segment), []).append((n, index))
            names_folder = index + 1 < len(pattern.segments) or pattern.directory_only
            # An exception for a file matters only once another pattern has matched it.
            if segment != ANY_DEPTH and (names_folder or hides):
                telling[names_folder].setdefault(key, []).append(segment)
        self.telling = _quick_test(telling[False]), _quick_test(telling[True])

    def candidates(self, name: str) -> list[_Entry]:
        return [entry for key in _keys_of(name) for entry in self._entries.get(key, ())]


def _key(segment: str) -> _Key:
    parts = literal_parts(segment)
    if len(parts[0]) >= _LETTERS:
        return parts[0][:_LETTERS], ""
    return "", parts[-1][-_LETTERS:] if len(parts[-1]) >= _LETTERS else ""


def _keys_of(name: str) -> set[_Key]:
    return {(name[:_LETTERS], ""), ("", name[-_LETTERS:]), ("", "")}


def _quick_test(segments: Mapping[_Key, list[str]]) -> Callable[[str], bool]:
    heads, tails = {head for head, _ in segments}, {tail for _, tail in segments}
    keyless = ("", "") in segments

    def may_match(name: str) -> bool:
        name = name.lower()
        if name[:_LETTERS] in heads or name[-_LETTERS:] in tails or keyless:
            return any(matches(name, each) for key in _keys_of(name) for each in segments.get(key, ()))
        return False

    return may_match
