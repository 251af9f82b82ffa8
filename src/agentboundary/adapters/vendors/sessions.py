"""What the adapters for coding agents' session logs share."""

import os
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from agentboundary.adapters.model import Action
from agentboundary.agent_results import Ending

_ABANDONED_AFTER = timedelta(days=7)


def agent_home(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


def end_as(action: Action, ending: Ending) -> None:
    """Sets the status. For a call that was stopped, that and the reason are inferred."""
    match ending:
        case "denied" | "refused":
            action.status, action.decision = "blocked", "deny" if ending == "denied" else "require-approval"
            action.infer("execution.status", "policy.decision")
        case "invalid-input" | "unknown-tool":
            action.status, action.error_code = "blocked", ending
            action.infer("execution.status", "execution.error_code")
        case _:
            action.status = ending


def left_open(action: Action, file: str) -> Action:
    """Returns a call that has no outcome yet. It gets none any more if its session has long been silent."""
    action.infer("execution.completed_at")
    with suppress(OSError):
        if time.time() - os.path.getmtime(file) > _ABANDONED_AFTER.total_seconds():
            action.status = "unknown"
    return action
