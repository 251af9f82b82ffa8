"""Words the notices about grants that other rules overrule. None of them suggests revealing a file."""

from collections.abc import Iterator

from agentboundary.policy.paths import PathRules, Position
from agentboundary.text import printable


def overruled_at(rules: PathRules, position: Position, path: str) -> Iterator[tuple[tuple[int, int], str]]:
    """Yields a notice for each grant that loses at this path, with a key that is the same for a repeat."""
    for grant, winner in position.overruled:
        lost, won = rules.rules[grant], rules.rules[winner]
        cause = f"it is a secret by its name ({won.secret})" if won.secret else f"'{won}' overrules it"
        yield (grant, winner), printable(f"The grant '{lost}' does not apply to {path}: {cause}.")


def void_grants(rules: PathRules) -> Iterator[tuple[tuple[int, int], str]]:
    """Like `overruled_at`, for the grants that lose even at the plainest path that they match."""
    for number, rule in enumerate(rules.rules):
        pattern = rules.patterns[number]
        if rules.levels[number] and pattern.segments and not rule.exact:
            names = pattern.example("name") + ["name"] * pattern.directory_only
            if ".." not in names:
                found = overruled_at(rules, rules.locate("/".join(names)), "what it names")
                yield from (notice for notice in found if notice[0][0] == number)
