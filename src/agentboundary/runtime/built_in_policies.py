"""The policies under which the package records what no user's policy decided."""

from agentboundary.policy.actions import DENY, Policy


def built_in_policy(name: str, rule: str, description: str, version: str = "1") -> Policy:
    """Builds a policy that covers every capability. Ledgers store its text, so new text needs a new name."""
    entry = {"name": f"agentboundary.{name}", "version": version, "description": description, "rule": rule}
    return Policy(entry | {"capabilities": ["*"]})


# No receipt can say "ran without the approval it needed". As a denial, it fails verification.
UNAPPROVED = built_in_policy("unapproved", DENY, "An action that needs approval is denied without one.")
