"""Refuses a capability of the wrong form, and a policy whose pattern could match no other."""

import re

from agentboundary.errors import InputError
from agentboundary.policy.actions import Policy, PolicySet, PolicySource, load_policies

_CAPABILITY = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*")


def checked_policies(source: PolicySource | PolicySet | None) -> PolicySet:
    policies = source if isinstance(source, PolicySet) else load_policies(source or ())
    for policy in policies:
        _require_matchable(policy)
    return policies


def require_capability(capability: str) -> None:
    if not _CAPABILITY.fullmatch(capability):
        raise InputError(f"a capability is lower-case words joined by dots, not {capability!r:.80}")


def _require_matchable(policy: Policy) -> None:
    """Refuses a pattern such as `shell.Bash`: it never matches, so a laxer entry would decide."""
    for pattern in policy.entry.get("capabilities", ()):
        if not _CAPABILITY.fullmatch(pattern.replace("*", "a")):
            raise InputError(
                f"policy {policy.name} version {policy.version}: {pattern!r:.80} can never match, "
                "since a capability is lower-case words joined by dots"
            )
