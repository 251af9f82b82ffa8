"""Refuses a new path rule whose `unless` would not leave out what it seems to.

An exception takes single files away from those that the pattern matches by name. It does nothing inside a
folder that the pattern matches. Stored rules keep that meaning, so they are not checked.
"""

from agentboundary.errors import InputError
from agentboundary.policy.path_patterns import ANY_DEPTH, Pattern, matches, parse_glob
from agentboundary.policy.paths import PermissionRule
from agentboundary.text import printable


def require_working_exceptions(rule: PermissionRule) -> None:
    for text in rule.exceptions:
        if rule.secret:
            advice = None if _works_for_secret(rule, parse_glob(text.lower())) else _grant_instead(rule, text)
        else:
            advice = _advice(rule, text)
        if advice:
            raise InputError(
                printable(f"rule '{rule.pattern}': unless '{text}' would not leave that out, since {advice}")
            )


def _advice(rule: PermissionRule, text: str) -> str | None:
    pattern, exception = rule.parse(), parse_glob(text)
    name, excepted = pattern.segments[-1], exception.segments[-1]
    if pattern.directory_only or (pattern.covers_contents and name == "*"):
        return _grant_instead(rule, text)
    if exception.directory_only or excepted == "*":
        files = _glob(*_folder(exception), ANY_DEPTH, name)
        return f"it matches only files, and not what a folder holds. Write unless '{files}'"
    picks_names = matches(exception.example("\0")[-1], name) or (name[:2], excepted[-1]) == ("*.", "*")
    return None if picks_names or not pattern.covers_contents else _grant_instead(rule, text)


def _works_for_secret(rule: PermissionRule, exception: Pattern) -> bool:
    hidden = [clause.pattern for clause in rule.clauses(0) if clause.hides]
    if exception.directory_only:
        above = exception.example("\0")[:-1]
        return not any(pattern.directory_only and pattern.covers(above) for pattern in hidden)
    return not all(pattern.directory_only for pattern in hidden)


def _grant_instead(rule: PermissionRule, text: str) -> str:
    if "/" not in text.rstrip("/"):
        text = _glob(*_folder(rule.parse()), ANY_DEPTH, text)
    return (
        "a rule that matches a folder covers all that it holds. Drop unless, and add a rule for "
        f"'{text}' with priority {rule.priority + 1} and the permission that it should have"
    )


def _folder(pattern: Pattern) -> tuple[str, ...]:
    return pattern.segments[:-1] if pattern.segments[-1] == "*" else pattern.segments


def _glob(*segments: str) -> str:
    return "/".join(("", *segments)).replace("/**/**/", "/**/")
