"""Named sets of path rules, and how a user's rules combine with one."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from agentboundary.errors import InputError
from agentboundary.policy.known_secrets import SECRETS
from agentboundary.policy.path_exceptions import require_working_exceptions
from agentboundary.policy.paths import Permission, PermissionRule, RuleLike
from agentboundary.text import printable

__all__ = [
    "DEFAULT_PRESET",
    "PRESETS",
    "extend_preset",
    "get_preset",
    "get_preset_dicts",
    "list_presets",
    "register_preset",
    "resolve_rules",
]

PRESET_VIEW_ONLY = "view-only"
PRESET_READ_ONLY = "read-only"
PRESET_FULL_ACCESS = "full-access"
PRESET_DEVELOPMENT = "development"
PRESET_AGENT_SAFE = "agent-safe"
DEFAULT_PRESET = PRESET_AGENT_SAFE


def _rules(permission: Permission, *patterns: str) -> list[PermissionRule]:
    return [PermissionRule(pattern, permission) for pattern in patterns]


PRESETS: dict[str, list[PermissionRule]] = {
    PRESET_VIEW_ONLY: _rules(Permission.VIEW, "**/*") + SECRETS,
    PRESET_READ_ONLY: _rules(Permission.READ, "**/*") + SECRETS,
    PRESET_FULL_ACCESS: _rules(Permission.WRITE, "**/*"),
    PRESET_DEVELOPMENT: _rules(Permission.WRITE, "**/*") + SECRETS,
    PRESET_AGENT_SAFE: _rules(Permission.READ, "**/*")
    + _rules(Permission.WRITE, "/output/**", "/tmp/**")
    + SECRETS,
}


def list_presets() -> list[str]:
    return sorted(PRESETS)


def get_preset(name: str) -> list[PermissionRule]:
    if name not in PRESETS:
        raise InputError(f"there is no preset '{printable(name)}'; choose from {', '.join(list_presets())}")
    return list(PRESETS[name])


def get_preset_dicts(name: str) -> list[dict[str, Any]]:
    return [rule.to_dict() for rule in get_preset(name)]


def register_preset(name: str, rules: Iterable[RuleLike]) -> None:
    if name in PRESETS:
        raise InputError(f"there is already a preset '{printable(name)}'")
    PRESETS[name] = _new_rules(rules)


def _new_rules(given: Iterable[RuleLike] | None) -> list[PermissionRule]:
    rules = [PermissionRule.from_dict(rule) for rule in given or ()]
    for rule in rules:
        require_working_exceptions(rule)
    return rules


def resolve_rules(preset: str | None, permissions: Iterable[RuleLike] | None = None) -> list[PermissionRule]:
    """Combines a preset's rules with the user's. A user's rule replaces the preset's of the same pattern."""
    own = _new_rules(permissions)
    replaced = {rule.parse() for rule in own if not rule.secret}
    kept = [] if preset is None else get_preset(preset)
    # A rule for secrets has many patterns, and yields by itself to a grant that names one.
    return [rule for rule in kept if (rule not in own if rule.secret else rule.parse() not in replaced)] + own


def extend_preset(
    base: str, additions: Iterable[RuleLike] | None = None, overrides: Iterable[RuleLike] | None = None
) -> list[PermissionRule]:
    """Adds rules to a preset's. Additions are ranked like any rule, and overrides get the highest priority."""
    rules = resolve_rules(base, additions)
    top = max((rule.priority for rule in rules), default=0)
    lifted = _new_rules(overrides)
    return rules + [rule if rule.priority > top else replace(rule, priority=top + 100) for rule in lifted]
