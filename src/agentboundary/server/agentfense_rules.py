"""Turns rules in AgentFense's dialect into path rules that never grant more than AgentFense would.

There the first match decides, in an order of its own; a glob is anchored at the root and says nothing of
what a matched folder holds; and a hidden folder masks every grant below it. Here each rule becomes `exact`
rules with a priority of their own. One thing is stricter: a rule that takes access away is also applied
wherever gitignore would match it, so that `**/secrets/**` and `*.key` bite at every depth.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from agentboundary.policy.paths import PatternType, Permission, PermissionRule
from agentboundary.sandbox.errors import InvalidConfigurationError
from agentboundary.text import printable

_MAX_GRANTS = 400
_ANY_DEPTH = "**"
_LEVELS = list(Permission)
_TYPES = [PatternType.GLOB, PatternType.DIRECTORY, PatternType.FILE]
_WILDCARD = re.compile(r"[*?[\\]")
# What Go's filepath.Match and gitignore read alike.
# Before Python 3.11.5, a possessive group kept what a failed round had matched, unless it ends with `|(?!)`.
_PORTABLE = re.compile(r"(?:[^[\\*]|\\.|\*(?!\*)|\[(?!!)\^?+(?:[^\\\]-](?:-[^\\\]-])?|(?!))++\]|(?!))*+")


class _Entry(NamedTuple):
    level: int
    globs: list[str]


def translate(grants: Iterable[PermissionRule]) -> list[PermissionRule]:
    ranked = sorted(grants, key=_rank, reverse=True)
    if len(ranked) > _MAX_GRANTS:
        raise InvalidConfigurationError(
            f"{len(ranked):,} permissions are more than the limit of {_MAX_GRANTS}"
        )
    entries: list[_Entry] = []  # the weakest first
    for grant in reversed(ranked):
        level, names = _LEVELS.index(grant.permission), _names(grant)
        matched = _as_matched(grant.type, names)
        if grant.type is PatternType.GLOB and (place := _place_to_restrict(entries, level)) is not None:
            anchored = "/" in grant.pattern.rstrip("/")
            meant = _expand_final_stars(names if anchored else [_ANY_DEPTH, *names])
            entries.insert(place, _Entry(level, [glob for glob in meant if glob not in matched]))
        entries.append(_Entry(level, matched))
    return [
        PermissionRule(glob, _LEVELS[entry.level], priority=priority, exact=True)
        for priority, entry in enumerate(entries)
        for glob in entry.globs
    ]


def grants_everything(rules: list[PermissionRule]) -> bool:
    is_catch_all = any(rule.pattern == "/**/*" for rule in rules)
    return is_catch_all and all(rule.permission is Permission.WRITE for rule in rules)


def _rank(grant: PermissionRule) -> tuple[int, int, int, int]:
    """Orders rules as AgentFense does. It leaves a tie undefined, so here the stricter rule wins."""
    text = grant.pattern
    score = 100 * text.startswith("/") + 50 * (not text.startswith(_ANY_DEPTH)) + 200 * ("*" not in text)
    score += max(text.find(_ANY_DEPTH), 0)
    return grant.priority, _TYPES.index(grant.type), score, -_LEVELS.index(grant.permission)


def _names(grant: PermissionRule) -> list[str]:
    names = [name for name in grant.pattern.split("/") if name]
    if grant.type is not PatternType.GLOB:
        return [re.sub(r"[*?[\\{ ]", r"\\\g<0>", name) for name in names]
    if not names or not all(name == _ANY_DEPTH or _PORTABLE.fullmatch(name) for name in names):
        raise InvalidConfigurationError(
            f"bad pattern '{printable(grant.pattern, 80)}': it needs a name, ** must stand alone between "
            "slashes, and a class is written [a-z] or [^a-z]"
        )
    return names


def _as_matched(kind: PatternType, names: list[str]) -> list[str]:
    """Returns globs for just the paths that AgentFense matches."""
    if kind is PatternType.DIRECTORY:
        return _expand_final_stars([*names, _ANY_DEPTH])
    if names.count(_ANY_DEPTH) == 1:
        above, below = names[: names.index(_ANY_DEPTH)], names[names.index(_ANY_DEPTH) + 1 :]
        if len(below) <= 1 and not any(map(_WILDCARD.search, above)):
            return _expand_final_stars(names) + ([_glob(above)] if above and below else [])
    return [_glob("*" if name == _ANY_DEPTH else name for name in names)]


def _expand_final_stars(names: list[str]) -> list[str]:
    """Makes globs of the names. A final ** becomes two: the path before it, and all below that."""
    if names[-1] != _ANY_DEPTH:
        return [_glob(names)]
    while names[-1:] == [_ANY_DEPTH]:
        names = names[:-1]
    return [_glob([*names, _ANY_DEPTH, "*"]), *([_glob(names)] if names else [])]


def _place_to_restrict(entries: list[_Entry], level: int) -> int | None:
    """Finds the highest place where a further rule of this level can only take access away."""
    if level == 0:
        return len(entries)
    floor = max((n for n, entry in enumerate(entries) if "/**/*" in entry.globs), default=None)
    if floor is None or entries[floor].level <= level:
        return None
    return next((n for n in range(floor, len(entries)) if entries[n].level < level), len(entries))


def _glob(names: Iterable[str]) -> str:
    return "/" + "/".join(names)
