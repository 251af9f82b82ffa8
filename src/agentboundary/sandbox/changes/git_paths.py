"""The paths through which git on the host could be made to run a sandbox's code."""

import re

_CONTROL = re.compile(
    r"(?:.*/)?\.git(?:/(?:modules/.+/|worktrees/[^/]+/)?(?:config|config\.worktree|commondir|gitdir|modules"
    r"|worktrees|hooks(?:/(?![^/]*\.sample$).*)?))?",
    re.IGNORECASE | re.DOTALL,
)


def controls_git(path: str) -> bool:
    """Whether this is a hook, a configuration file, or a place that says where git finds those."""
    return _CONTROL.fullmatch(path) is not None
