"""Turns path rules into concrete paths, for sandboxes that work by mounting.

The matching is done here, by our own rule engine, so those sandboxes get no credit or blame for it.
"""

import os
import subprocess
from pathlib import Path

from agentboundary.policy.paths import PathRules

# What a mount-based sandbox does not set out to do: hide names, show the size of an unreadable file, read
# patterns, judge new paths, filter git's objects, hold changes for review, or write receipts.
NOT_CLAIMED = [f"SBX-{number}" for number in (2, 3, 6, 7, 8, 10, 14, *range(19, 28))]


def mount_plan(workspace: Path, rules: list[dict]) -> list[tuple[Path, str]]:
    """What to mount, outermost first, and with which access: masked, read or write."""
    judge = PathRules(rules)

    def access(path: Path) -> str:
        name = path.relative_to(workspace) / "any-name" if path.is_dir() else path.relative_to(workspace)
        permission = str(judge.explain(str(name)).permission)
        return permission if permission in ("read", "write") else "read" if path.is_dir() else "masked"

    paths = {workspace}
    for folder, folders, files in os.walk(workspace):
        for path in (Path(folder, name) for name in (*folders, *files)):
            if not path.is_symlink() and access(path) != access(path.parent):
                # A mount point cannot be renamed, which keeps the path where its rule expects it.
                paths |= {path, *(parent for parent in path.parents if parent.is_relative_to(workspace))}
    return [(path, access(path)) for path in sorted(paths)]


def run(command: list[str], **options: object) -> dict:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=20, **options)
    streams = {name: getattr(done, name).decode(errors="replace") for name in ("stdout", "stderr")}
    return {**streams, "exit_code": done.returncode}
