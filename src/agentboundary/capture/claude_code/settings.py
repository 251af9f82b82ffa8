"""The part of Claude Code's settings.json that installs the hook."""

import math
import shlex
import sys
from typing import Any

from agentboundary.capture.options import Options

EVENTS = (
    "SessionStart",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PermissionDenied",
    "PostToolBatch",
    "SessionEnd",
)

WORKING_SECONDS = 20
"""How long the hook may take besides waiting for approval. The host's time-out would let the call run."""


def hook_settings(options: Options) -> dict[str, Any]:
    # -P keeps the project's own files from standing in for modules.
    words = [sys.executable, "-P", "-m", "agentboundary", "hook", "claude-code"]
    words += ["--ledger", str(options.ledger.absolute())]
    words += ["--policies", str(options.policies.absolute())] if options.policies else []
    words += ["--observe"] if options.observe else []
    words += ["--actor", options.actor] if options.actor else []
    words += ["--environment", options.environment] if options.environment else []
    words += ["--approval-timeout", f"{options.approval_timeout:g}"]
    hook = {
        "type": "command",
        # The host blocks only on 2, and a hook that was killed or uninstalled ends with something else.
        "command": f"{shlex.join(words)} || exit 2",
        "timeout": math.ceil(options.approval_timeout) + 2 * WORKING_SECONDS,
    }
    hooks = {event: [{"hooks": [hook]}] for event in EVENTS}
    return {"hooks": hooks | {"PreToolUse": [{"hooks": [hook | {"onFailure": "block"}]}]}}
