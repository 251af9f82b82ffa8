"""Builds the part of Claude Code's settings.json that installs the hook."""

import math
import shlex
import sys
from typing import Any

from agentboundary.capture.options import Options

_EVENTS = (
    "SessionStart",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PermissionDenied",
    "PostToolBatch",
    "SessionEnd",
)

WORKING_SECONDS = 20
"""The hook blocks a call after this long, besides any wait for approval: a time-out would let it run."""


def hook_settings(options: Options) -> dict[str, Any]:
    # -P keeps the project's own files from standing in for modules.
    words = [sys.executable, "-P", "-m", "agentboundary", "hook", "claude-code"]
    words += ["--ledger", str(options.ledger.absolute())]
    words += ["--policies", str(options.policies.absolute())] if options.policies else []
    words += ["--observe"] if options.observe else []
    words += ["--actor", options.actor] if options.actor else []
    words += ["--environment", options.environment] if options.environment else []
    words += [f"--private={path}" for path in options.private]
    words += [f"--not-secret={path}" for path in options.not_secret]
    words += ["--webhook", options.webhook] if options.webhook else []
    words += ["--webhook-secret-file", str(options.webhook_secret)] if options.webhook_secret else []
    words += ["--approval-timeout", f"{options.approval_timeout:g}"]
    hook = {
        "type": "command",
        # The host blocks only on 2, and a hook that was killed or uninstalled ends with something else.
        "command": f"{shlex.join(words)} || exit 2",
        "timeout": math.ceil(options.approval_timeout) + 2 * WORKING_SECONDS,
    }
    hooks = {event: [{"hooks": [hook]}] for event in _EVENTS}
    return {"hooks": hooks | {"PreToolUse": [{"hooks": [hook | {"onFailure": "block"}]}]}}
